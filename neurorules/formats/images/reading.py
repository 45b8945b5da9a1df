"""Examples from an archive, or from a table with one column of image files for each slot."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from neurorules.errors import DataError, FileError
from neurorules.files import PathLike
from neurorules.formats.images.arrays import ImageExamples, read_archive
from neurorules.formats.images.pictures import SUFFIXES, read_picture, stack_pictures
from neurorules.formats.tables import Table, encode_labels, read_table
from neurorules.formats.tables.encoding import without_unlabelled
from neurorules.formats.tables.kinds import target_column
from neurorules.formats.tables.quantities import missing_entries, read_numbers
from neurorules.language.vocabulary import Value, Vocabulary, plain_number

_MOSTLY = 0.9


def read_examples(
    path: PathLike,
    *,
    labelled: bool | None,
    target: str | None = None,
    shape: Sequence[int] | None = None,
    columns: Sequence[str] = (),
    open_table: Callable[[Path], Table] = read_table,
) -> ImageExamples:
    """Read an `.npz` archive or a table. File names count from the table's own folder.

    With `labelled` None, labels are read if every example has one.
    For a table, `target` names the label column, `shape` is the (channels, height, width) to resize to,
    and `columns` gives the slots' order if the table has columns of those names.
    """
    if Path(path).suffix.lower() in (".npz", ".npy"):
        return read_archive(path, labelled=labelled)
    table = open_table(Path(path))
    slots = image_columns(table, target, columns)
    labels = None
    if labelled:
        target = table.header[
            table.position(target, " to predict") if target else _label_column(table, slots)
        ]
        table, labels = _labels(table, target)
    elif labelled is None and target is not None and table.has(target):
        with suppress(DataError), warnings.catch_warnings(action="ignore"):
            kept, labels = _labels(table, table.header[table.position(target)])
            labels = labels if len(kept) == len(table) else None
    inputs = _pixels(table, slots, Path(path).parent, shape)
    return ImageExamples(inputs, labels, target, tuple(table.header[slot] for slot in slots))


def image_columns(table: Table, target: str | None, expected: Sequence[str] = ()) -> list[int]:
    found = [
        position
        for position, cells in enumerate(table.columns)
        if position != (table.find(target) if target else None)
        and 2 * cells.counts() @ [text.lower().endswith(SUFFIXES) for text in cells.texts()] > len(table)
    ]
    if not found:
        raise DataError(f"{table.name}: no column names image files ({', '.join(SUFFIXES[:4])}, ...)")
    named = [
        position for name in expected if (position := table.find(name)) in found and position is not None
    ]
    return named if expected and len(named) == len(expected) else found


def _label_column(table: Table, slots: list[int]) -> int:
    """The one other column that is not empty."""
    others = [p for p in range(len(table.header)) if p not in slots and not missing_entries(table, p).all()]
    if len(others) != 1:
        choice = f"one of {', '.join(table.header[p] for p in others)}" if others else "but there is none"
        raise DataError(f"{table.name}: say with --target which column holds the label, {choice}")
    return others[0]


def _labels(table: Table, target: str) -> tuple[Table, list[Value]]:
    """The rows that have a label, and their labels."""
    position = table.position(target)
    missing = missing_entries(table, position)[table.columns[position].codes]
    table = without_unlabelled(table, position, missing, warn=True)
    numbers, cells = read_numbers(table, position), table.columns[position]
    if cells.counts()[numbers.found].sum() > _MOSTLY * len(table):
        # A law needs numbers, so here a stray word is a slip and no class of its own.
        if (odd := ~np.isfinite(numbers.values)).any():
            raise DataError(f"{table.place(position, odd)} is not a number, but the other labels are")
        return table, [plain_number(number) for number in numbers.values[cells.codes].tolist()]
    column = target_column(table, position, "categorical")
    return table, [column.values[code] for code in encode_labels(table, Vocabulary((), column))]


def _pixels(table: Table, slots: list[int], folder: Path, shape: Sequence[int] | None) -> np.ndarray:
    """Each file is read once, however many examples use it."""
    indices: dict[str, int] = {}
    pictures: list[Image.Image] = []
    for position in slots:
        for entry, name in enumerate(table.columns[position].texts()):
            if name not in indices:
                indices[name] = len(pictures)
                pictures.append(picture_in(table, position, entry, folder))
    columns = [table.columns[position] for position in slots]
    chosen = [np.array([indices[name] for name in cells.texts()])[cells.codes] for cells in columns]
    return stack_pictures(pictures, shape, table.name)[np.stack(chosen, axis=1)]


def picture_in(table: Table, position: int, entry: int, folder: Path, max_side: int = 128) -> Image.Image:
    """The picture that one of a column's distinct cells names."""
    entries = table.columns[position].entries
    name = str(entries[entry])
    try:
        if not name:
            raise DataError("the name of an image file is missing")
        # A table may come from Windows, or from a script that wrote paths from where it ran.
        places = [base / spelt for base in (folder, Path()) for spelt in (name, name.replace("\\", "/"))]
        return read_picture(next((place for place in places if os.path.isfile(place)), places[0]), max_side)
    except (DataError, FileError) as error:
        raise DataError(f"{table.place(position, np.arange(len(entries)) == entry)}: {error}") from None
