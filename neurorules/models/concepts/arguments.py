"""Concepts, labels and their names as users pass them: tensors, arrays, lists or DataFrames."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from neurorules.errors import DataError, SettingError
from neurorules.formats.images import checked_labels
from neurorules.language.naming import predicate_names
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary
from neurorules.words import listed


def as_tensor(name: str, values: Any) -> Tensor:
    """Numbers of any shape, with no gradient. Floating-point numbers become single precision."""
    if not isinstance(values, Tensor):
        try:
            array = np.asarray(values)
            array = array.astype(np.float32) if array.dtype == object else array
            values = torch.from_numpy(np.require(array, requirements=["C", "W"]))
        except (TypeError, ValueError):
            raise DataError(f"{name} must be one array of numbers, with none missing") from None
    return values.detach().float() if values.is_floating_point() else values.detach()


def as_degrees(
    name: str, values: Any, examples: int, concepts: int | None = None, *, gaps: bool = False
) -> Tensor:
    """Truth degrees of shape (examples, concepts), on the CPU. With `gaps`, NaN means not labelled."""
    if gaps and hasattr(values, "isna") and values.isna().any(axis=None):
        values = values.astype(object).where(values.notna(), np.nan)
    degrees = as_tensor(name, values).float().cpu()
    expected = f"shape ({examples}, {concepts or 'columns'})"
    if degrees.dim() != 2 or degrees.shape != (examples, concepts or max(1, degrees.shape[1])):
        raise DataError(f"{name} must have {expected}, not {tuple(degrees.shape)}")
    if len(outside := (~((degrees >= 0) & (degrees <= 1) | (degrees.isnan() & gaps))).nonzero()):
        example, column = outside[0].tolist()
        found = degrees[example, column].item()
        advice = "; write 0 for false" if found == -1 else ""
        raise DataError(
            f"{name} must hold truth degrees in [0, 1], with {expected}, "
            f"but {name}[{example}, {column}] is {'NaN' if np.isnan(found) else f'{found:g}'}{advice}"
        )
    return degrees


def as_embeddings(values: Any, size: int | None = None) -> Tensor:
    embeddings = as_tensor("embeddings", values).float()
    expected = f"shape (examples, concepts, {size or 'embedding_size'})"
    if embeddings.dim() != 3 or 0 in embeddings.shape[1:] or size not in (None, embeddings.shape[2]):
        raise DataError(f"embeddings must have {expected}, not {tuple(embeddings.shape)}")
    check_finite("embeddings", embeddings, expected)
    return embeddings


def check_finite(name: str, values: Tensor, expected: str) -> None:
    if values.is_floating_point() and not values.sum().isfinite() and not values.isfinite().all():
        example = int((~values.isfinite()).nonzero()[0, 0])
        raise DataError(f"{name}[{example}] holds NaN or an infinity; {name} must be finite, with {expected}")


def has_many_labels(labels: Any) -> bool:
    shape = getattr(labels, "shape", None) or np.asarray(labels, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def label_values(labels: Any, count: int, name: str = "labels") -> list[Value]:
    # NumPy would turn the numbers of a list that also has words into text.
    mixed = isinstance(labels, list | tuple) and any(isinstance(label, str) for label in labels)
    return checked_labels(np.array(labels, dtype=object) if mixed else labels, count, name)


def class_indices(labels: Any, count: int, classes: Sequence[Value]) -> np.ndarray:
    """Each label's place among the classes. Classes named in words may also be given by number."""
    places: dict[Value, int] = {value: place for place, value in enumerate(classes)}
    if all(isinstance(value, str) for value in classes):
        places.update({place: place for place in range(len(classes))})
    values = label_values(labels, count)
    if unknown := next((f"labels[{i}] is {v!r}" for i, v in enumerate(values) if v not in places), None):
        raise DataError(f"{unknown}, but the classes are {listed([repr(value) for value in classes], 12)}")
    return np.array([places[value] for value in values], dtype=np.int64)


def column_names(values: Any) -> list[str] | None:
    """The columns of a DataFrame, unless they are only numbered."""
    columns = list(getattr(values, "columns", ()))
    return columns if columns and all(isinstance(column, str) for column in columns) else None


def in_order(name: str, values: Any, columns: Sequence[str] | None) -> Any:
    """A DataFrame's columns by name. Anything else is taken as it stands."""
    if not columns or (own := column_names(values)) is None:
        return values
    if absent := [column for column in columns if column not in own]:
        raise DataError(f"{name} has no column {listed(absent)}")
    return values[list(columns)]


def checked_names(setting: str, names: Any, count: int, prefix: str) -> tuple[str, ...]:
    if names is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    _check_distinct(setting, names, count)
    return tuple(names)


def checked_classes(names: Any, count: int) -> tuple[Value, ...]:
    """A layer with one output has two classes: that output false, and true."""
    if names is None:
        return tuple(range(max(2, count)))
    classes = label_values(list(names), len(names), "class_names")
    _check_distinct("class_names", classes, max(2, count))
    return tuple(classes)


def _check_distinct(setting: str, names: Sequence[Value], count: int) -> None:
    if len(names) != count:
        raise SettingError(f"{setting} must hold {count} names, not {len(names)}")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise SettingError(f"{setting} holds {repeated[0]!r} twice")


def concept_vocabulary(concepts: Sequence[str], target: str, classes: Sequence[Value]) -> Vocabulary:
    """Each concept is a Boolean column, so programs over concepts run on a table of them."""
    if target in concepts:
        raise SettingError(f"{target!r} names both a concept and the target: rename one of them")
    head, *predicates = predicate_names([target, *concepts])
    kind = Kind.BOOLEAN if tuple(classes) == (0, 1) else Kind.CATEGORICAL
    columns = (Column(name, atom, Kind.BOOLEAN) for name, atom in zip(concepts, predicates, strict=True))
    return Vocabulary(tuple(columns), Column(target, head, kind, tuple(classes)))
