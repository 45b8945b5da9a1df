"""Splitting a text file into records, whatever its delimiter."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TypeAlias

from neurorules.errors import DataError, LimitError

Record: TypeAlias = tuple[int, list[str]]
"""The line on which a record starts, and its cells."""

_MAX_LINE = 1 << 22
_SAMPLE_LINES = 100
# No character at all. It is added as a last line, which a quote that is still open swallows.
_END = "\uffff"
# Where two fit alike, the earlier wins: a comma is also a decimal mark.
_DELIMITERS = "\t;,|"
_R_HEADER = re.compile(r'"[^"]+"(?: "[^"]+")+\s*')
_FENCE = re.compile(r"```\w*\s*")


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def extent(cells: list[str]) -> int:
    """How many cells there are up to the last that is filled."""
    return max((position for position, cell in enumerate(cells, 1) if cell.strip()), default=0)


def split_records(lines: Iterator[str], name: str, delimiter: str | None) -> tuple[str, Iterator[Record]]:
    """The delimiter, and the records as they are read."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (hint := re.fullmatch(r'"?sep=(.)"?\n', sample[0], re.IGNORECASE)):
        delimiter, sample[0] = delimiter or hint[1], "\n"
    if sample and _FENCE.fullmatch(sample[0]):
        sample, lines = list(_unfenced(sample)), _unfenced(lines)
    if sample and _R_HEADER.fullmatch(sample[0]):
        sample, lines = list(map(_joined_times, sample)), map(_joined_times, lines)
    of_r = _delimiter_of_r(sample, delimiter or " " + _DELIMITERS)
    delimiter = of_r or delimiter or _find_delimiter(sample)
    lines = chain(sample, lines)
    if delimiter == " ":
        lines = (_plain_quotes(line.strip(" \n")) + "\n" for line in lines)
    if not of_r:
        return delimiter, _records(lines, name, delimiter)
    records = (record for record in _records(map(_plain_quotes, lines), name, delimiter) if record[1])
    return delimiter, chain(islice(records, 1), ((line, cells[1:]) for line, cells in records))


def text_lines(blocks: Iterable[str], name: str) -> Iterator[str]:
    rest, count = "", 0
    for text in blocks:
        *lines, rest = (rest + text).split("\n")
        count += len(lines)
        if len(rest) >= _MAX_LINE:
            raise LimitError(f"{name}, line {count + 1}: the line is longer than {_MAX_LINE:,} characters")
        yield from [line + "\n" for line in lines]
    yield from filter(None, [rest])


def _unfenced(lines: Iterable[str]) -> Iterator[str]:
    """A table that was pasted from Markdown keeps the fence around it."""
    return ("\n" if _FENCE.fullmatch(line) else line for line in lines)


def _delimiter_of_r(sample: list[str], delimiters: str) -> str | None:
    """R's `write.table` starts each row with a name, which has no cell in the header."""
    lines = [_plain_quotes(line.strip(" \n")) for line in sample[:20] if line.strip()]
    for delimiter in delimiters:
        with suppress(csv.Error, ValueError):
            header, *rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            names = {row[0] for row in rows if len(row) == len(header) + 1}
            if len(names) < len(rows) or not any(row[-1] for row in rows):
                continue
            # A stray comma or space in each row looks alike, so something else must point to R.
            quoted = lines[0] == delimiter.join('"' + cell.replace('"', '""') + '"' for cell in header)
            if delimiter == " " and not re.search(f"[{_DELIMITERS}]", lines[0]):
                is_evident = any(cell[-1:].isdigit() for cell in rows[0])
            else:
                is_evident = delimiter == "\t"
            if (quoted and all(line[0] == '"' for line in lines)) or (is_evident and len(header) > 1):
                return delimiter
    return None


def _joined_times(line: str) -> str:
    """R puts no quotes around a date and its time, though a space is also its delimiter."""
    return re.sub(r"(?<![^ ])(\d{4}-\d\d-\d\d) (?=\d\d:\d\d)", r"\1T", line)


def _plain_quotes(line: str) -> str:
    """R writes a quote inside a cell behind a backslash."""
    return re.sub(r'\\"(?![ \t,;]"|$)', '""', line) if "\\" in line else line


def _find_delimiter(sample: list[str]) -> str:
    lines = [line for line in sample if line.strip() and not line.startswith("#")] or sample
    fits = {delimiter: _fit(lines, delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    if lines and _R_HEADER.fullmatch(lines[0]):
        return " "  # R's header, above rows that may have decimal commas
    if fits[best] > len(lines) / 2 or (lines and best in lines[0] and fits[best]):
        return best
    # Every line must agree, or the words of a single column would pass for columns.
    if len(lines) > 2 and _fit([line.strip() for line in lines], " ") == len(lines):
        return " "
    return next((delimiter for delimiter in _DELIMITERS if lines and delimiter in lines[0]), ",")


def _fit(lines: list[str], delimiter: str) -> int:
    """How many lines this delimiter splits into the same number of cells, two or more."""
    widths: Counter[int] = Counter()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    with suppress(csv.Error):
        for cells in reader:
            if len(cells) > 1:
                widths[len(cells)] += reader.line_num - start
            start = reader.line_num
    return max(widths.values(), default=0)


def _records(lines: Iterable[str], name: str, delimiter: str) -> Iterator[Record]:
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    start, last = 1, [_END]
    try:
        for cells in reader:
            if reader.line_num != start and _swallows_rows(cells, delimiter):
                raise DataError(f'{name}, line {start}: a quote (") opens here and is not closed')
            if cells != last:
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise DataError(
            f"{name}, line {start}: a cell is longer than {csv.field_size_limit():,} characters. "
            'Is a quote (") left open?'
        ) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Tell a stray quote from a cell with line breaks: the lines that it takes in are whole rows."""
    taken = cells[-1].split("\n")[1:]
    whole = (
        len(taken) > 1 and len(cells) > 2 and all(line.count(delimiter) == len(cells) - 1 for line in taken)
    )
    return whole or cells[-1].endswith(_END)
