"""Tables from what is already in memory: DataFrames, arrays, dictionaries and lists."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neurorules.errors import DataError
from neurorules.formats.tables.quantities import learn_habits
from neurorules.formats.tables.table import Cells, Habits, Layout, Table, distinct_names
from neurorules.formats.tables.text import as_text
from neurorules.words import counted


def as_table(data: Any, *, name: str = "the table") -> Table:
    """A DataFrame, a dictionary of columns, a list of dictionaries, or a 2-D array or list, as a table.

    Columns with no name are `x0`, `x1` and so on, as in scikit-learn. Text is read as it is in a file.
    """
    if isinstance(data, Table):
        return data
    names, columns = _columns(data, name)
    if not columns:
        raise DataError(f"{name} has no columns")
    cells = tuple(_cells(column, name) for column in columns)
    lengths = sorted({len(column.codes) for column in cells})
    if len(lengths) > 1:
        raise DataError(f"{name}: the columns differ in length, from {lengths[0]:,} to {lengths[-1]:,} cells")
    if lengths == [0]:
        raise DataError(f"{name} has no rows")
    named = names is not None and not all(isinstance(label, int | np.integer) for label in names)
    header = (
        distinct_names(map(as_text, names)) if names and named else tuple(f"x{i}" for i in range(len(cells)))
    )
    lines = np.arange(1, lengths[0] + 1)
    return Table(name, header, cells, lines, "row", Layout(header=named), learn_habits(Habits(), cells))


def _columns(data: Any, name: str) -> tuple[list[Any] | None, list[Any]]:
    if isinstance(data, str | os.PathLike):
        raise DataError(
            f"{name} is the path {os.fspath(data)!r}, not a table. Read it first, with read_table."
        )
    if hasattr(data, "toarray"):
        raise DataError(f"{name} is a sparse matrix, which is not supported. Convert it with .toarray().")
    # On the type, since a DataFrame's columns are attributes too.
    if step := next((step for step in ("collect", "compute") if hasattr(type(data), step)), None):
        kind = type(data).__name__
        raise DataError(f"{name} is a {kind} that holds no rows yet. Call .{step}() on it first.")
    if hasattr(data, "columns") and hasattr(data, "iloc"):
        return list(data.columns), [data.iloc[:, position] for position in range(data.shape[1])]
    if hasattr(data, "column_names"):
        return list(data.column_names), list(data.columns)
    if hasattr(data, "columns"):
        return list(data.columns), [data[label].to_list() for label in data.columns]
    if isinstance(data, Mapping):
        return list(data), list(data.values())
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        names = list(dict.fromkeys(label for row in data for label in row))
        return names, [[row.get(label) for row in data] for label in names]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names), [data[label] for label in data.dtype.names]
    return None, list(_matrix(data, name).T)


def _matrix(data: Any, name: str) -> np.ndarray:
    if isinstance(data, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in data):
        for number, row in enumerate(data, 1):
            if len(row) != len(data[0]):
                cells = counted(len(row), "cell")
                raise DataError(
                    f"{name}, row {number}: this row has {cells}, but the first has {len(data[0])}"
                )
    matrix = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if matrix.shape == (0,):
        raise DataError(f"{name} has no rows")
    # The wording of the next two messages is what scikit-learn asks of an estimator.
    if matrix.ndim != 2:
        raise DataError(
            f"{name} must have rows and columns, but its shape is {matrix.shape}. Reshape your data: "
            "reshape(-1, 1) for a single column, or reshape(1, -1) for a single row."
        )
    if matrix.shape[1] == 0:
        raise DataError(f"{name} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required.")
    return matrix


def _cells(column: Any, name: str) -> Cells:
    dtype = getattr(column, "dtype", None)
    if hasattr(column, "to_pylist"):  # Arrow
        kind = str(column.type)
        if kind.startswith(("int", "uint", "float", "double", "halffloat")):
            return _array_cells(column.to_numpy(zero_copy_only=False))
        column, dtype = column.to_pylist(), "category" if kind.startswith("dictionary") else None
    if getattr(dtype, "kind", "") == "c":
        raise DataError(f"{name}: Complex data not supported")
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return _array_cells(np.asarray(column))
    if isinstance(column, str) or not hasattr(column, "__iter__"):
        raise DataError(f"{name}: a column must be a list of cells, not {column!r}")
    if hasattr(column, "iloc"):
        column = column.to_numpy(dtype=object, na_value=None) if column.hasnans else column.tolist()
    cells = Cells.of_texts([as_text(value) for value in column])
    return replace(cells, categorical=str(dtype) == "category")


def _array_cells(array: np.ndarray) -> Cells:
    """A column of numbers or truth values."""
    entries, codes = np.unique(array, return_inverse=True)
    if array.dtype.kind == "b" or (array.dtype.kind in "iu" and (np.abs(entries) >= 2**53).any()):
        return replace(Cells.of_texts([str(entry) for entry in entries]), codes=codes.astype(np.int32))
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        entries = entries.astype(str)  # so that a float32 0.1 is the 0.1 of a file
    return Cells(entries.astype(np.float64), codes.astype(np.int32))
