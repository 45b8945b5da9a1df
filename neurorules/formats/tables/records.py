"""Finding the header and the rows among a file's records, past titles, gaps, units and totals."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables.delimited import Record, extent, filled
from neurorules.formats.tables.notation import parse_number
from neurorules.formats.tables.text import MISSING_WORDS
from neurorules.language.matching import fold
from neurorules.words import counted

_SAMPLE_RECORDS = 100
_TOTALS = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}


def split_header(
    records: Iterator[Record], where: str, has_header: bool
) -> tuple[list[str], Iterator[Record]]:
    """The column names, which are empty if there is no header, and the rows, each as wide as the names.

    `where` starts a message about a record: "data.csv, line".
    """
    opening = list(islice(dropwhile(lambda record: not filled(record[1]), records), _SAMPLE_RECORDS))
    sample = [record for record in opening if filled(record[1])]
    if not sample:
        return [], iter(())
    start = _first_of_table(sample, has_header)
    line, first = sample[start]
    if start and not has_header:
        message = f"{where} {line}: the table starts here; the text above it is skipped"
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    names = first if has_header else [""] * len(first)
    below = opening[opening.index(sample[start]) + has_header :]
    return names, _data_rows(chain(below, records), names, where)


def _first_of_table(sample: list[Record], has_header: bool) -> int:
    # A title is short, so of two widths that are equally common the greater is the table's.
    widths = Counter(len(cells) for _, cells in sample)
    width = max(widths, key=lambda width: (widths[width] * min(width, 4), width))
    span = max(extent(cells) for _, cells in sample if len(cells) == width)
    for index, (line, cells) in enumerate(sample[:-1]):
        gap = sample[index + 1][0] > line + 1
        if has_header:
            above = _is_title(cells, width, span, gap) or _names_groups(cells, sample[index + 1][1], span)
        else:
            above = len(cells) < width and (len(cells) == 1 or cells[0].startswith("#"))
        if not above:
            return index
    # Without a row below it, the last record is more likely a ragged row than a header.
    return 0


def _is_title(cells: list[str], width: int, span: int, gap_below: bool) -> bool:
    if extent(cells) >= span:
        return False
    is_remark = cells[0].lstrip().startswith("#") and cells[0].strip() != "#" and len(cells) != width
    is_detail = filled(cells) <= 2 and (gap_below or ":" in cells[0])
    return is_remark or is_detail or filled(cells) * 2 <= span


def _names_groups(cells: list[str], below: list[str], span: int) -> bool:
    """Merged cells above the header leave a row with gaps, above one that has only distinct words."""
    words = {cell for cell in below if re.search(r"[^\W\d]", cell)}
    return filled(cells) < span - 1 and len(words) == span


def _data_rows(records: Iterator[Record], names: list[str], where: str) -> Iterator[Record]:
    rows = _as_wide_as(names, records, where)
    opening = list(islice(rows, _SAMPLE_RECORDS))
    sample = [cells for _, cells in opening if filled(cells) and cells != names]
    if opening and opening[0][1] in sample[:1] and _holds_units(sample[0], sample[1:]):
        _skip(where, opening.pop(0)[0], "holds units")
    rows = _without_fillers(chain(opening, rows), names, sample, where)
    return _without_totals(rows, sample, where)


def _as_wide_as(names: list[str], records: Iterator[Record], where: str) -> Iterator[Record]:
    width, needed = len(names), extent(names) or len(names)
    for record in records:
        line, cells = record
        if len(cells) == width:
            yield record
        elif not filled(cells):
            continue
        elif len(cells) >= needed and extent(cells) <= width:
            yield line, (cells + [""] * width)[:width]
        else:
            reference = "the header" if any(names) else "the first row"
            advice = " Put quotes around a cell that contains the delimiter." if len(cells) > width else ""
            found = counted(len(cells), "cell")
            raise DataError(f"{where} {line}: this row has {found}, but {reference} has {width}.{advice}")


def _holds_units(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row has words only, and only above columns of numbers."""
    if len(first) < 2 or len(below) < 3 or all(cell.strip() in MISSING_WORDS for cell in first):
        return False
    for cell, column in zip(first, zip(*below, strict=True), strict=True):
        present = [text for text in column if text.strip() not in MISSING_WORDS]
        if cell.strip() and (_is_number(cell) or not present or not all(map(_is_number, present))):
            return False
    return True


def _is_number(text: str) -> bool:
    return any(parse_number(text.strip(), mark) is not None for mark in ".,")


def _without_fillers(
    rows: Iterator[Record], names: list[str], sample: list[list[str]], where: str
) -> Iterator[Record]:
    """Skip repeats of the header and rows of bare delimiters, unless other rows have each of their cells."""
    columns = [{row[position].strip() for row in sample} for position in range(len(names))]
    lone = len(names) == 1
    empty_is_a_row = lone or all("" in column for column in columns)
    header_is_a_row = lone or all(name.strip() in column for name, column in zip(names, columns, strict=True))
    gap, warned = 0, False
    for record in rows:
        line, cells = record
        if not (cells[0].strip() or empty_is_a_row or filled(cells)):
            gap = gap or line
        elif cells == names and not header_is_a_row:
            _skip(where, line, "repeats the header")
        else:
            # Below the last row they are harmless. Above it, they shift a row's prediction off its line.
            if gap and not warned:
                _skip(where, gap, "is empty")
                warned = True
            yield record


def _without_totals(rows: Iterator[Record], sample: list[list[str]], where: str) -> Iterator[Record]:
    held = next(rows, None)
    if held is None:
        return
    for record in rows:
        yield held
        held = record
    line, cells = held
    word, *rest = [fold(cell) for cell in cells if cell.strip()] or [""]
    if word in _TOTALS and len(sample) > 2 and not re.search(r"[^\W\d]", "".join(rest)):
        is_a_value = any(fold(cell) == word for row in sample if row is not cells for cell in row)
        if not is_a_value:
            _skip(where, line, "holds totals")
            return
    yield held


def _skip(where: str, line: int, reason: str) -> None:
    warnings.warn(f"{where} {line}: this row {reason}, and is skipped", NeurorulesWarning, stacklevel=2)
