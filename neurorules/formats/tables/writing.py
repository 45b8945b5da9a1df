"""Writing CSV in which users' text stays text when a spreadsheet opens it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from neurorules.files import PathLike, check_ending, replacing
from neurorules.formats.tables.table import Table
from neurorules.formats.tables.text import FORMULA_STARTS, as_text

# A signed number, a range such as -5-10, or a bare sign: none can call a function or name a cell.
_HARMLESS = re.compile(r"[-+]+|[-+][\d.,]+(?:[eE][-+]?\d+|[-+][\d.,]*|%)?")
_BATCH = 10_000


def safe_cell(value: object) -> str:
    """A value as text, behind an apostrophe if a spreadsheet would run it. `read_table` drops that again."""
    text = as_text(value)
    if (
        text.startswith(FORMULA_STARTS) or text.lstrip().startswith(FORMULA_STARTS)
    ) and not _HARMLESS.fullmatch(text):
        return "'" + text
    return text


def csv_text(records: Iterable[Iterable[object]]) -> str:
    """One line for each record."""
    buffer = io.StringIO()
    plain = csv.writer(buffer, lineterminator="\n")
    quoted = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for record in records:
        cells = [safe_cell(value) for value in record]
        # Unquoted, these would start a new cell, and perhaps a formula, where they are the delimiter.
        (quoted if re.search(r"[;\t\r]", "".join(cells)) else plain).writerow(cells)
    return buffer.getvalue()


def write_csv(path: PathLike, header: Sequence[str], records: Iterable[Iterable[object]]) -> None:
    """Write UTF-8, whole or not at all."""
    check_ending(path, "CSV", ".csv")
    remaining = chain([header], records)
    with replacing(path) as file:
        while batch := list(islice(remaining, _BATCH)):
            file.write(csv_text(batch).encode())


def write_table(path: PathLike, table: Table) -> None:
    """Write a table's cells as they are spelt."""
    columns = [np.array(cells.texts(), dtype=object)[cells.codes] for cells in table.columns]
    write_csv(path, table.header, zip(*columns, strict=True))
