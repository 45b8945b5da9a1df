"""The state of a training run in one safetensors file, with all but its tensors as JSON in the header."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from neurorules.errors import DataError
from neurorules.files import PathLike, check_destination, read_bytes, replacing
from neurorules.learn.training.distributed import join_group

_KEY = "neurorules-checkpoint"
_VERSION = 2


class Checkpoint:
    """Keeps a state for each named stage of a run. With no `path` it keeps nothing.

    A state is any nest of dictionaries, lists, tuples, tensors, numbers and text, such as a `state_dict`.
    `run` is whatever fixes the result: the data as tensors, and the settings. A file from another run is
    refused and left as it is. Under `torchrun` every process reads the file and the leader writes it.
    """

    def __init__(self, path: PathLike | None, *run: object) -> None:
        self.path = path
        self._run = "" if path is None else _fingerprint(run)
        self._stages: dict[str, Any] = {}
        if path is not None:
            check_destination(path)
            if os.path.isfile(path) and os.path.getsize(path):
                self._stages = _read(path, self._run)

    def load(self, stage: str) -> Any:
        """What the stage last saved, with its tensors on the CPU, or None."""
        return self._stages.get(stage)

    def save(self, stage: str, state: object) -> None:
        if self.path is None:
            return
        tensors: dict[str, Tensor] = {}
        packed = _pack({**self._stages, stage: state}, tensors)
        self._stages = _unpack(packed, tensors)
        if join_group().leads:
            header = json.dumps({"version": _VERSION, "run": self._run, "stages": packed})
            with replacing(self.path) as file:
                file.write(safetensors.torch.save(tensors, {_KEY: header}))


def _read(path: PathLike, run: str) -> dict[str, Any]:
    content = read_bytes(path)
    try:
        tensors = safetensors.torch.load(content)
        # The library gives a header only from a path. It is JSON, after eight bytes that hold its length.
        length = int.from_bytes(content[:8], "little")
        header = json.loads(json.loads(content[8 : 8 + length])["__metadata__"][_KEY])
        version, owner = header["version"], header["run"]
        stages = dict(_unpack(header["stages"], tensors)) if version == _VERSION else {}
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise DataError(
            f"{path}: this is not a checkpoint, or it is damaged. Remove it, or name another file."
        ) from None
    if version != _VERSION:
        raise DataError(
            f"{path}: another release of neurorules wrote this checkpoint. Remove it to start afresh."
        )
    if owner != run:
        raise DataError(
            f"{path}: this checkpoint is from a run with other data or settings. "
            "Repeat those, or remove it to start afresh."
        )
    return stages


def _pack(state: object, tensors: dict[str, Tensor]) -> Any:
    """JSON has neither tuples nor whole numbers as keys, and an optimiser's state has both."""
    match state:
        case Tensor():
            name = str(len(tensors))
            tensors[name] = state.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
            return {"tensor": name}
        case Mapping():
            return {"mapping": [[key, _pack(value, tensors)] for key, value in state.items()]}
        case tuple():
            return {"tuple": _pack(list(state), tensors)}
        case list():
            return [_pack(item, tensors) for item in state]
    return state


def _unpack(packed: Any, tensors: Mapping[str, Tensor]) -> Any:
    match packed:
        case {"tensor": name}:
            return tensors[name]
        case {"mapping": pairs}:
            return {key: _unpack(value, tensors) for key, value in pairs}
        case {"tuple": items}:
            return tuple(_unpack(items, tensors))
        case list():
            return [_unpack(item, tensors) for item in packed]
    return packed


def _fingerprint(run: tuple[object, ...]) -> str:
    digest = hashlib.sha256()
    for part in run:
        if isinstance(part, Tensor):
            digest.update(part.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
            part = (tuple(part.shape), part.dtype)
        digest.update(f"{part!r}\n".encode())
    return digest.hexdigest()
