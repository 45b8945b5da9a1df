"""Workbooks and Parquet files, whose readers are optional dependencies."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from neurorules.errors import DataError, FileError, NeurorulesWarning
from neurorules.formats.tables.delimited import Record
from neurorules.formats.tables.memory import as_table
from neurorules.formats.tables.table import Layout, Table
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.matching import find_name
from neurorules.words import listed

_COVER_LINES = 5


def workbook_records(file: BinaryIO, name: str, sheet: str | None) -> Iterator[Record]:
    """The rows of the named sheet, or of the first visible one that holds a table."""
    calamine = _extra("python_calamine", "excel", f"{name}: reading a workbook")
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(file)
        rows = workbook.get_sheet_by_name(_choose_sheet(workbook, calamine, name, sheet))
    except calamine.CalamineError as error:
        raise DataError(f"{name}: the workbook is damaged or has a password ({error})") from None
    first = rows.start[0] + 1 if rows.start else 1
    return ((line, [as_text(cell) for cell in row]) for line, row in enumerate(rows.to_python(), first))


def _choose_sheet(workbook: Any, calamine: Any, name: str, wanted: str | None) -> str:
    names: list[str] = workbook.sheet_names
    if wanted is not None:
        if (position := find_name(wanted, names)) is not None:
            return names[position]
        raise DataError(
            f"{name}: there is no sheet {shown(wanted)}. The sheets are {listed([*map(shown, names)])}."
        )
    filled = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible and workbook.get_sheet_by_name(sheet.name).start
    ]
    if not filled:
        raise DataError(f"{name}: the workbook is empty")
    if len(filled) > 1:
        filled.sort(key=lambda each: _is_cover(workbook.get_sheet_by_name(each)))
        others = listed([shown(sheet) for sheet in filled[1:]])
        message = f"{name}: reading the sheet {shown(filled[0])}, not {others}. Choose one with --sheet."
        warnings.warn(message, NeurorulesWarning, 2)
    return filled[0]


def _is_cover(sheet: Any) -> bool:
    return bool(sheet.height < 2 or (sheet.width < 2 and sheet.height <= _COVER_LINES))


def parquet_chunks(file: BinaryIO, name: str, layout: Layout, size: int) -> Iterator[tuple[Table, float]]:
    """Each chunk, and the share of the rows that has been read with it."""
    arrow = _extra("pyarrow", "parquet", f"{name}: reading Parquet")
    start = 1
    try:
        source = importlib.import_module("pyarrow.parquet").ParquetFile(file)
        # pandas stores an unnamed index as a column.
        names = [column for column in source.schema_arrow.names if not column.startswith("__index_level_")]
        for batch in filter(len, source.iter_batches(size, columns=names)):
            lines = np.arange(start, start + len(batch))
            table = replace(as_table(batch, name=name), lines=lines, layout=replace(layout, header=True))
            yield table, lines[-1] / source.metadata.num_rows
            start += len(batch)
    except (arrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise DataError(f"{name}: the Parquet file is damaged ({error})") from None


def _extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise FileError(
            f'{purpose} needs an extra. In the neurorules folder, run: pip install ".[{extra}]"'
        ) from None
