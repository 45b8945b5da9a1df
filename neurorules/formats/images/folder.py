"""A folder of images with a table of their attributes, as CelebA comes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from neurorules.errors import DataError, FileError, NeurorulesWarning, SettingError
from neurorules.files import PathLike, decode, read_bytes
from neurorules.formats.images.reading import image_columns, picture_in
from neurorules.formats.tables import Table, as_table, encode_labels, infer_vocabulary, labelled, read_table
from neurorules.formats.tables.quantities import missing_entries, read_numbers
from neurorules.formats.tables.text import BOOLEAN_WORDS
from neurorules.language.matching import fold
from neurorules.progress import progress_bar
from neurorules.words import listed

_WORDS = {word: float(truth) for pair in BOOLEAN_WORDS for truth, word in enumerate(pair)}
# Far enough above `size` that a long picture still fills the square.
_WIDEST = 8
_SAMPLE = 9
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True, eq=False)
class AttributedImages:
    """The three arguments of `learn_concepts`. `images` is bytes, of shape (examples, 3, size, size).

    `concepts` and `labels` are indexed by file name. With several targets, `labels` is a DataFrame.
    """

    images: np.ndarray = field(repr=False)
    concepts: pd.DataFrame
    labels: pd.Series | pd.DataFrame


def read_image_folder(
    folder: PathLike,
    attributes: PathLike,
    *,
    target: str | Sequence[str],
    concepts: Sequence[str] | None = None,
    size: int = 64,
    progress: bool = True,
) -> AttributedImages:
    """Read the images that a table names, each cropped to its central square and scaled to `size`.

    The table has one column of file names, counted from `folder`. `concepts` defaults to all its other
    columns but the `target`; their cells are 1 and 0, 1 and -1, true and false, or yes and no, and empty
    where the concept is not labelled.
    A list of such columns as `target` makes a multi-label task.
    """
    if not isinstance(size, int | np.integer) or size < 1:
        raise SettingError(f"size must be a whole number of at least 1, not {size!r}")
    if not os.path.isdir(folder):
        raise FileError(f"cannot read images from {folder}: it is not a folder")
    table = _read_attributes(attributes)
    files, shape = image_columns(table, None)[0], (3, size, size)
    return attributed_images(table, files, Path(folder), target, concepts, shape, progress=progress)


def attributed_images(
    table: Table,
    files: int,
    folder: Path,
    target: str | Sequence[str],
    concepts: Sequence[str] | None,
    shape: Sequence[int],
    *,
    progress: bool,
) -> AttributedImages:
    """`files` is the position of the column that names them."""
    targets = [
        table.position(name, " to predict") for name in ([target] if isinstance(target, str) else target)
    ]
    if concepts is None:
        chosen = _concept_columns(table, [p for p in range(len(table.header)) if p not in (files, *targets)])
    else:
        chosen = [table.position(name) for name in ([concepts] if isinstance(concepts, str) else concepts)]
    if not chosen or not targets or set(chosen) & set(targets):
        raise SettingError(f"{table.name}: there must be a target and a concept, and no column can be both")
    if isinstance(target, str):
        table, labels = _classes(table, targets[0])
    else:
        labels = read_truths(table, targets, gaps=False)
    names = np.array(table.columns[files].texts(), dtype=object)[table.columns[files].codes]
    known = read_truths(table, chosen).set_axis(names)
    return AttributedImages(
        read_pixels(table, files, folder, shape, progress=progress), known, labels.set_axis(names)
    )


def _read_attributes(path: PathLike) -> Table:
    """CelebA's own `list_attr_celeba.txt` has a count, then a header with no name for the files' column."""
    name = os.fspath(path)
    text = decode(read_bytes(path), name) if name.lower().endswith(".txt") else ""
    if len(lines := [line.split() for line in text.splitlines() if line.strip()]) > 2:
        count, header, *rows = lines
        if "".join(count).isdecimal() and all(len(row) == len(header) + 1 for row in rows):
            columns = dict(zip(["file", *header], map(list, zip(*rows, strict=True)), strict=True))
            return replace(as_table(columns, name=name), lines=np.arange(len(rows)) + 3, unit="line")
    return read_table(path)


def _concept_columns(table: Table, others: list[int]) -> list[int]:
    """A column with no truth value at all, such as one of remarks, is not meant as a concept."""
    idle = [position for position in others if np.isnan(_entry_truths(table, position)).all()]
    if filled := [table.header[position] for position in idle if any(table.columns[position].texts())]:
        message = f"{table.name}: left out {listed(filled)}, where no cell is true or false"
        warnings.warn(message, NeurorulesWarning, stacklevel=3)
    return [position for position in others if position not in idle]


def _entry_truths(table: Table, position: int) -> np.ndarray:
    """1, 0 or NaN for each distinct cell."""
    numbers = read_numbers(table, position).values
    words = [_WORDS.get(fold(text), np.nan) for text in table.columns[position].texts()]
    return np.where(np.isin(numbers, (-1, 0, 1)), numbers > 0, words)


def read_truths(table: Table, positions: list[int], *, gaps: bool = True) -> pd.DataFrame:
    """Boolean columns. With `gaps`, one that has a missing cell holds 1, 0 and NaN."""
    columns = {}
    for position in positions:
        cells, numbers = table.columns[position], read_numbers(table, position).values
        truths = _entry_truths(table, position)
        if (unread := np.isnan(truths) & ~(missing_entries(table, position) & gaps)).any():
            raise DataError(
                f"{table.place(position, unread)} is neither true nor false. "
                "Write 1 or 0, or leave the column out by naming the concepts."
            )
        if {-1, 0, 1} <= set(numbers):
            raise DataError(
                f"{table.place(position, numbers == -1)} is unclear, as the column also has 0 and 1"
            )
        columns[table.header[position]] = truths[cells.codes].astype(
            float if np.isnan(truths).any() else bool
        )
    return pd.DataFrame(columns)


def _classes(table: Table, position: int) -> tuple[Table, pd.Series]:
    """Rows with no label are dropped, with a warning."""
    name = table.header[position]
    vocabulary = infer_vocabulary(
        replace(table, header=(name, "_"), columns=(table.columns[position],) * 2), name
    )
    table = labelled(table, vocabulary)
    assert vocabulary.target is not None
    values = vocabulary.target.values
    values = tuple(max(int(value), 0) for value in values) if set(values) == {-1, 1} else values
    return table, pd.Series([values[code] for code in encode_labels(table, vocabulary)], name=name)


def own_side(table: Table, position: int, folder: Path, largest: int) -> int:
    """The median of the first pictures' shorter sides, up to `largest`."""
    entries = table.columns[position].codes[:_SAMPLE]
    sides = [min(picture_in(table, position, entry, folder, _WIDEST * largest).size) for entry in entries]
    return min(int(np.median(sides)), largest) if sides else largest


def read_pixels(
    table: Table, position: int, folder: Path, shape: Sequence[int], *, progress: bool
) -> np.ndarray:
    """Bytes of shape (rows, *shape), where that is ([channels,] height, width). Pictures are cropped."""
    channels, height, width = (1, *shape)[-3:]
    if channels not in _MODES or len(shape) > 3:
        raise DataError(f"{table.name}: image files cannot give inputs of shape {tuple(shape)}")
    images = np.empty((len(table), channels, height, width), np.uint8)
    with progress_bar("Reading images", len(table), enabled=progress) as advance:
        for row, entry in enumerate(table.columns[position].codes):
            picture = picture_in(table, position, entry, folder, _WIDEST * max(height, width))
            fitted = ImageOps.fit(
                picture.convert(_MODES[channels]), (width, height), Image.Resampling.BILINEAR
            )
            images[row] = np.atleast_3d(np.asarray(fitted)).transpose(2, 0, 1)
            advance()
    return images.reshape(len(table), *shape)
