"""Reading a table from a file, whole or in chunks."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from neurorules.errors import DataError, LimitError, NeurorulesWarning, SettingError
from neurorules.files import PathLike, expected_encodings, text_blocks
from neurorules.formats.tables.delimited import split_records, text_lines
from neurorules.formats.tables.extras import parquet_chunks, workbook_records
from neurorules.formats.tables.notation import parse_number
from neurorules.formats.tables.quantities import learn_habits
from neurorules.formats.tables.records import split_header
from neurorules.formats.tables.sources import Source, open_source
from neurorules.formats.tables.structured import ARFF_START, JSON_START, Records, arff_records, json_records
from neurorules.formats.tables.table import Cells, Habits, Layout, Table, distinct_names

_MAX_COLUMNS = 100_000
# A character of JSON takes about the memory of this many cells.
_JSON_COST = 2
_CHUNK_ROWS = 50_000
# A chunk of a wide table has fewer rows, so that its cells take about 60 MB while they are strings.
_CHUNK_CELLS = 1_000_000


def read_table(path: PathLike, layout: Layout | None = None) -> Table:
    """Read delimited text, ARFF or JSON (compressed or not), a workbook or Parquet. "-" is standard input."""
    layout = layout or Layout()
    chunks, cells = [], 0
    for chunk, share in _read(os.fspath(path), layout, _CHUNK_ROWS):
        chunks.append(chunk)
        cells += len(chunk) * len(chunk.header)
        if cells / share > layout.max_cells:
            raise LimitError(
                f"{chunk.name}: the table has about {cells / share:,.0f} cells, and at most "
                f"{layout.max_cells:,} are held in memory. Take a sample of the rows, or raise the limit "
                "(--max-cells)."
            )
    columns = tuple(Cells.joined(parts) for parts in zip(*(chunk.columns for chunk in chunks), strict=True))
    return replace(chunks[-1], columns=columns, lines=np.concatenate([chunk.lines for chunk in chunks]))


def read_chunks(path: PathLike, layout: Layout | None = None, *, size: int = _CHUNK_ROWS) -> Iterator[Table]:
    """Read a table in pieces of at most `size` rows. Only a workbook or JSON is in memory whole."""
    if size < 1:
        raise SettingError(f"a chunk needs at least one row, not {size}")
    return (chunk for chunk, _ in _read(os.fspath(path), layout or Layout(), size))


def _read(path: str, layout: Layout, size: int) -> Iterator[tuple[Table, float]]:
    """Each chunk, and the share of the file that has been read with it."""
    name = "standard input" if path == "-" else path
    with open_source(path, name, layout.max_cells) as source:
        if source.format == "parquet":
            parts = parquet_chunks(source.stream, name, layout, size)
        else:
            chunks = _chunks(_records(source, name, layout), name, layout, size)
            parts = ((chunk, source.share_read()) for chunk in chunks)
        first = next(parts, None)
        if first is None:
            raise DataError(f"{name}: the table has a header but no rows")
        yield first
        yield from parts


def _records(source: Source, name: str, layout: Layout) -> Records:
    if source.format == "workbook":
        records, unit, habits = workbook_records(source.stream, name, layout.sheet), "row", Habits()
    else:
        blocks = _text(source, name, layout.encoding)
        blocks = chain([start := next(blocks)], blocks)
        if JSON_START.match(start):
            return json_records(blocks, name, layout.max_cells // _JSON_COST)
        if ARFF_START.match(start):
            return arff_records(text_lines(blocks, name), name)
        delimiter, records = split_records(text_lines(blocks, name), name, layout.delimiter)
        unit, habits = "line", Habits(delimiter)
    names, rows = split_header(records, f"{name}, {unit}", layout.header)
    _warn_of_numeric_header(names, name)
    return Records(names, rows, unit, habits)


def _text(source: Source, name: str, encoding: str | None) -> Iterator[str]:
    try:
        blocks = text_blocks(source.stream, encoding)
        if len(re.findall(r"[\x01-\x08\x0e-\x19]", start := next(blocks))) > len(start) // 100:
            raise UnicodeError
        yield start
        yield from blocks
    except UnicodeError:
        kinds = f"a workbook, a Parquet file or text in {expected_encodings(encoding)}"
        raise DataError(f"{name}: this is not a table: it is not {kinds}") from None


def _chunks(records: Records, name: str, layout: Layout, size: int) -> Iterator[Table]:
    names, habits = records.names, records.habits
    if not names:
        raise DataError(f"{name}: the file is empty")
    if len(names) > _MAX_COLUMNS:
        raise LimitError(f"{name}: the table has {len(names):,} columns, and the limit is {_MAX_COLUMNS:,}")
    header, size = distinct_names(names), max(1, min(size, _CHUNK_CELLS // len(names)))
    while True:
        # One flat list: a list for each row would keep the garbage collector busy.
        lines: list[int] = []
        texts: list[str] = []
        for line, cells in islice(records.rows, size):
            lines.append(line)
            texts += cells
        if not lines:
            return
        columns = tuple(
            replace(Cells.of_texts(texts[position :: len(names)]), categorical=position in records.nominal)
            for position in range(len(names))
        )
        habits = learn_habits(habits, columns)
        yield Table(name, header, columns, np.array(lines), records.unit, layout, habits)


def _warn_of_numeric_header(names: list[str], name: str) -> None:
    numbers = [number for text in names if (number := parse_number(text.strip(), ".")) is not None]
    # Columns are often named 0, 1, 2 or by year.
    if len(numbers) * 3 > len(names) and (np.diff(numbers) <= 0).any():
        message = (
            f"{name}: the header looks like a row of data. If the file has no header, say so (--no-header)."
        )
        warnings.warn(message, NeurorulesWarning, 2)
