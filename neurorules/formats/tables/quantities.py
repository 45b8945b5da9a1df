"""Reading a whole column as numbers or as dates, with one notation for all its cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from neurorules.errors import DataError
from neurorules.formats.tables.notation import DATE_ORDERS, DECIMALS, parse_date, parse_number
from neurorules.formats.tables.table import Cells, Habits, Table
from neurorules.formats.tables.text import MISSING_WORDS, NO_NUMBER_WORDS
from neurorules.language.matching import fold

_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Quantities:
    """For each entry of a column, its number, or NaN; `other` marks those that are no missing cell either."""

    values: np.ndarray
    other: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(self.values)


_numbers: WeakKeyDictionary[Table, dict[int, Quantities]] = WeakKeyDictionary()


def missing_entries(table: Table, position: int) -> np.ndarray:
    """Which entries are a missing cell, whatever the column's kind."""
    entries, extra = table.columns[position].entries, table.layout.missing
    if not table.columns[position].is_text:
        return np.isnan(entries) | np.isin(entries, _missing_numbers(table))
    words = {*MISSING_WORDS, *extra, *map(str, _missing_numbers(table))}
    missing = np.strings.str_len(entries) <= max(map(len, words))
    missing[missing] = [text in words for text in entries[missing].tolist()]
    return missing


def _missing_numbers(table: Table) -> list[float]:
    """If -999 is a missing cell, so is -999.0."""
    return [number for word in table.layout.missing if (number := parse_number(word, ".")) is not None]


def read_numbers(table: Table, position: int) -> Quantities:
    """Finding a column's kind, screening it and encoding it all need this, so it is done once."""
    known = _numbers.setdefault(table, {})
    if position not in known:
        known[position] = _read_numbers(table, position)
        known[position].values.flags.writeable = False
    return known[position]


def _read_numbers(table: Table, position: int) -> Quantities:
    cells, missing = table.columns[position], missing_entries(table, position)
    if not cells.is_text:
        return Quantities(np.where(missing, np.nan, cells.entries), np.zeros_like(missing))
    decimal = _decimal_mark(table, position)
    if (plain := _plain_numbers(cells.entries[~missing], decimal)) is not None:
        values = np.full(len(missing), np.nan)
        values[~missing] = plain
        return Quantities(values, np.zeros_like(missing))
    return _parse_each(cells, missing, lambda text: _number_or_infinity(text, decimal))


def read_dates(table: Table, position: int) -> Quantities:
    texts = table.columns[position].texts()
    order = table.layout.dates or DATE_ORDERS.evident(texts) or table.habits.dates
    if order is None and any(ambiguous := [DATE_ORDERS.is_ambiguous(text) for text in texts]):
        raise DataError(
            f"{table.place(position, np.array(ambiguous))} could have the day or the month first. "
            "Say which (--dates dmy or --dates mdy)."
        )
    missing = missing_entries(table, position)
    return _parse_each(table.columns[position], missing, lambda text: parse_date(text, order or "dmy"))


def has_dates(cells: Cells) -> bool:
    """A quick look that spares most columns the slow reading as dates."""
    return any(parse_date(text, "dmy") or parse_date(text, "mdy") for text in cells.texts(_SAMPLE))


def learn_habits(habits: Habits, columns: Sequence[Cells]) -> Habits:
    """Add what these columns show about the file's decimal mark and order of dates."""
    each = max(5, min(_SAMPLE, 50 * _SAMPLE // len(columns)))
    texts = [text for cells in columns if cells.is_text for text in cells.texts(each)]
    decimal = habits.decimal or DECIMALS.evident(texts)
    return replace(habits, decimal=decimal, dates=habits.dates or DATE_ORDERS.evident(texts))


def _decimal_mark(table: Table, position: int) -> str:
    """The user's word counts first, then the column's own cells, the other columns and the delimiter."""
    cells, habits = table.columns[position], table.habits
    if mark := table.layout.decimal or DECIMALS.evident(cells.texts(_SAMPLE)):
        return mark
    marked = (np.strings.find(cells.entries, ".") >= 0) | (np.strings.find(cells.entries, ",") >= 0)
    texts = cells.entries[marked].tolist()
    if mark := DECIMALS.evident(texts):
        return mark
    if habits.delimiter == "," and habits.decimal != ",":
        return "."
    # Between commas, another column's "1,2" may be a list, and is too little to make 1.234 a thousand.
    if habits.decimal and habits.delimiter != ",":
        return habits.decimal
    usual, unusual = ",." if habits.delimiter in ";," else ".,"
    marked[marked] = [unusual in text and DECIMALS.is_ambiguous(text) for text in texts]
    if marked.any():
        raise DataError(
            f"{table.place(position, marked)} could have a decimal mark or a thousands separator. "
            "Say which mark is the decimal one (--decimal . or --decimal ,)."
        )
    return usual


def _plain_numbers(texts: np.ndarray, decimal: str) -> np.ndarray | None:
    """The fast path, for a column that Python reads as we do. Python also takes 1_000 for a number."""
    for misread in "_." if decimal == "," else "_":
        if (np.strings.find(texts, misread) >= 0).any():
            return None
    try:
        with np.errstate(over="ignore"):
            numbers = (np.strings.replace(texts, ",", ".") if decimal == "," else texts).astype(np.float64)
    except ValueError:
        return None
    return None if np.isnan(numbers).any() else numbers


def _number_or_infinity(text: str, decimal: str) -> float | None:
    if text.lstrip("+-").lower() in ("inf", "infinity", "∞"):
        return np.inf
    return parse_number(text, decimal)


def _parse_each(cells: Cells, missing: np.ndarray, parse: Callable[[str], float | None]) -> Quantities:
    texts = cells.texts()
    parsed = {text: parse(text) for text in set(texts)}
    others = {text for text, value in parsed.items() if value is None and fold(text) not in NO_NUMBER_WORDS}
    values = np.array([parsed[text] for text in texts], dtype=np.float64)
    values[missing] = np.nan
    return Quantities(values, np.array([text in others for text in texts], dtype=bool) & ~missing)
