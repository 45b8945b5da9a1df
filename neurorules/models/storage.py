"""The `.nrm` file: a ZIP of a manifest, a program, and the weights of the network that feeds it.

Nothing in it is ever run or unpickled. `VERSION` rises only when an older release would misread a file;
a reader skips members and manifest keys that it does not know. The manifest names the kind of model, and one
that does not is a symbol model's.
"""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from neurorules.errors import DataError
from neurorules.files import ZIP_SIGNATURE, PathLike, check_ending, decode, read_bytes, replacing
from neurorules.language.parser import parse_program
from neurorules.language.program import Program

FORMAT = "neurorules-model"
VERSION = 1

_MANIFEST, _PROGRAM, _TABLE, _WEIGHTS = "manifest.json", "program.nr", "table.nr", "weights.safetensors"
_MAX_BYTES = {_MANIFEST: 1 << 20, _PROGRAM: 1 << 26, _TABLE: 1 << 26, _WEIGHTS: 1 << 31}
# Trained weights hardly compress, so a member that swells more than this is not what it claims to be.
_MAX_EXPANSION = 200
# A fixed date makes equal models equal files.
_DATE = (1980, 1, 1, 0, 0, 0)


@dataclass(frozen=True)
class ModelFile:
    """`network` holds its settings, as JSON. `table` is the rules that a lifted `program` replaced.

    `path` is where it was read from, for messages.
    """

    kind: str
    program: Program
    network: Mapping[str, Any] = field(default_factory=dict)
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)
    table: Program | None = None
    path: PathLike = "<model>"


def write_model_file(path: PathLike, model: ModelFile) -> None:
    check_ending(path, "a model with its networks", ".nrm", ".zip")
    manifest = {"format": FORMAT, "version": VERSION, "written_by": metadata.version("neurorules")}
    manifest |= {"kind": model.kind, "network": dict(model.network)}
    members = {
        _MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n",
        _PROGRAM: str(model.program).encode(),
        _WEIGHTS: safetensors.numpy.save(
            {name: array.copy(order="C") for name, array in model.weights.items()}
        ),
    }
    if model.table is not None:
        members[_TABLE] = str(model.table).encode()
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name, _DATE)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content)


def read_model_program(path: PathLike) -> Program:
    return _Archive(path).program(_PROGRAM)


def read_model_file(path: PathLike) -> ModelFile:
    archive = _Archive(path)
    if not isinstance(network := archive.manifest.get("network"), dict):
        raise damaged(path, "its manifest describes no network")
    try:
        weights = safetensors.numpy.load(archive.read(_WEIGHTS))
    except (SafetensorError, KeyError, TypeError) as error:
        raise damaged(path, f"{_WEIGHTS} cannot be read ({error})") from None
    table = archive.program(_TABLE) if _TABLE in archive.members.namelist() else None
    kind = str(archive.manifest.get("kind", "symbols"))
    return ModelFile(kind, archive.program(_PROGRAM), network, weights, table, path)


@contextmanager
def reading_settings(stored: ModelFile) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError, OverflowError, AttributeError) as error:
        raise damaged(stored.path, f"the network's settings cannot be used ({error})") from None


def damaged(path: PathLike, cause: str) -> DataError:
    return DataError(f"{path}: this model file is damaged: {cause}")


class _Archive:
    def __init__(self, path: PathLike) -> None:
        content = read_bytes(path)
        try:
            self.members = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            if content.startswith(ZIP_SIGNATURE):
                raise damaged(path, "its index cannot be read; was it copied whole?") from None
            raise DataError(f"{path}: this is not a neurorules model: a .nrm file is a ZIP archive") from None
        self.path, self.size = path, len(content)
        self.manifest = self._manifest()

    def _manifest(self) -> dict[str, Any]:
        if _MANIFEST not in self.members.namelist():
            raise DataError(f"{self.path}: this is not a neurorules model: the archive has no {_MANIFEST}")
        content = self.read(_MANIFEST)
        try:
            manifest = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise damaged(self.path, f"{_MANIFEST} is not JSON ({error})") from None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise DataError(f"{self.path}: this is not a neurorules model: its manifest is of another format")
        version = manifest.get("version")
        if not isinstance(version, int) or version < 1:
            raise damaged(self.path, f"{version!r} is not a format version")
        if version > VERSION:
            raise DataError(
                f"{self.path}: this model is in format {version}, and this release reads up to format "
                f"{VERSION}. Upgrade neurorules to {manifest.get('written_by', 'its writer')} or later."
            )
        return manifest

    def program(self, member: str) -> Program:
        name = f"{self.path}/{member}"
        return parse_program(decode(self.read(member), name), name)

    def read(self, name: str) -> bytes:
        if name not in self.members.namelist():
            raise damaged(self.path, f"it has no {name}")
        member = self.members.getinfo(name)
        if member.file_size > min(_MAX_BYTES[name], _MAX_EXPANSION * self.size):
            raise damaged(self.path, f"{name} claims to unpack to {member.file_size:,} bytes")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(self.path, f"{name} is packed by a method other than deflate")
        try:
            with self.members.open(member) as stream:
                # Asking for the stated size bounds the work, whatever the packed bytes would give.
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
            raise damaged(self.path, f"{name} cannot be unpacked ({error})") from None
