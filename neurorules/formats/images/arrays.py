"""Inputs and labels as arrays or an `.npz` archive, checked before any work. Nothing is ever unpickled."""

from __future__ import annotations

import io
import re
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from neurorules.errors import DataError
from neurorules.files import PathLike, read_bytes
from neurorules.language.vocabulary import Value, plain_number

_CHANNELS = (1, 3, 4)
_FAULTS = (ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, tokenize.TokenError)
_ADVICE = "save it with numpy.savez(path, inputs=..., labels=...)"


@dataclass(frozen=True)
class ImageExamples:
    """`inputs` is (examples, slots, channels, height, width). A table also names its columns."""

    inputs: np.ndarray
    labels: list[Value] | None
    target: str | None = None
    columns: tuple[str, ...] = ()


def checked_inputs(inputs: Any, name: str, *, images: bool = True) -> np.ndarray:
    """An array of finite numbers, (examples, slots, ...). Images get one channel axis, after the slots."""
    array = _array(inputs, name)
    if array.dtype.kind not in "biuf":
        raise DataError(f"{name} must hold numbers, not {array.dtype}")
    if array.ndim not in (4, 5) if images else array.ndim < 3:
        form = "examples × slots × [channels ×] height × width" if images else "examples × slots × ..."
        hint = "; for one image in each example, add an axis: images[:, None]" if array.ndim == 3 else ""
        raise DataError(f"{name} must have the shape {form}, not {array.shape}{hint}")
    if not array.size:
        raise DataError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype != np.uint8:
        with np.errstate(over="ignore"):
            array = array.astype(np.float32, copy=False)
        finite = np.isfinite(array).reshape(len(array), -1).all(axis=1)
        if not finite.all():
            raise DataError(f"{name}: example {finite.argmin() + 1} holds NaN or an infinity")
    if images and array.ndim == 4:
        array = array[:, :, None]
    elif images and array.shape[2] > max(_CHANNELS) and array.shape[4] in _CHANNELS:
        array = np.moveaxis(array, 4, 2)
    return np.require(array, requirements=["C", "W"])


def checked_labels(labels: Any, count: int, name: str) -> list[Value]:
    """One number or text for each example. True and false become 1 and 0."""
    array = _array(labels, name)
    if array.shape not in ((count,), (count, 1)):
        raise DataError(
            f"{name} must hold one label for each of {count:,} examples, but has the shape {array.shape}"
        )
    if array.dtype.kind == "f":
        # By way of its text, so that a single-precision 0.1 stays 0.1.
        array = array.astype(str).astype(np.float64)
    return [_label(label, f"{name}: example {row}") for row, label in enumerate(array.ravel().tolist(), 1)]


def _label(label: object, place: str) -> Value:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, str) and label:
        return label
    if isinstance(label, int) or (isinstance(label, float) and np.isfinite(label)):
        return plain_number(label)
    raise DataError(f"{place} has the label {label!r}, which is neither a number nor text")


def _array(values: Any, name: str) -> np.ndarray:
    if hasattr(values, "detach"):  # a torch tensor, on any device
        values = (values.float() if values.is_floating_point() else values).detach().cpu()
    try:
        return np.asarray(values)
    except ValueError:
        raise DataError(f"{name} must be one array, but its parts differ in shape") from None


def read_archive(path: PathLike, *, labelled: bool | None) -> ImageExamples:
    with _opened(path) as archive:
        inputs = checked_inputs(_member(archive, "inputs", path), f"{path}: inputs")
        if labelled is False:
            return ImageExamples(inputs, None)
        try:
            labels = checked_labels(_member(archive, "labels", path), len(inputs), f"{path}: labels")
        except DataError:
            if labelled:
                raise
            return ImageExamples(inputs, None)
    if all(isinstance(label, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return ImageExamples(inputs, list(map(int, labels)))
    return ImageExamples(inputs, labels)


def read_arrays(path: PathLike, required: Sequence[str], optional: Sequence[str]) -> dict[str, np.ndarray]:
    with _opened(path) as archive:
        names = [*required, *(name for name in optional if name in archive.files)]
        return {name: _member(archive, name, path) for name in dict.fromkeys(names)}


def _opened(path: PathLike) -> NpzFile:
    content = read_bytes(path)
    try:
        return NpzFile(io.BytesIO(content), allow_pickle=False)
    except _FAULTS:
        raise DataError(f"{path}: this is not an .npz archive, or it was cut short; {_ADVICE}") from None


def _member(archive: NpzFile, name: str, path: PathLike) -> np.ndarray:
    if name not in archive.files:
        found = ", ".join(map(repr, archive.files)) or "nothing"
        raise DataError(f"{path}: there is no array named {name!r}. The archive holds {found}; {_ADVICE}")
    try:
        return archive[name]
    except MemoryError:
        raise DataError(f"{path}: {name} is too large for this machine's memory") from None
    except _FAULTS as error:
        if "allow_pickle" in str(error):
            raise DataError(
                f"{path}: {name} holds Python objects, which only running code could load. "
                "Save it as numbers, or as text with .astype(str)."
            ) from None
        raise DataError(f"{path}: {name} is damaged ({error})") from None
