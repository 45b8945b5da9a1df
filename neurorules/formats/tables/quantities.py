"""Reading a whole column as numbers or as dates, with one notation for all its cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from neurorules.errors import DataError
from neurorules.formats.tables.notation import (
    DATE_ORDERS,
    DECIMALS,
    MAGNITUDES,
    MEASURES,
    Amount,
    parse_amount,
    parse_date,
    parse_number,
    unit_key,
)
from neurorules.formats.tables.table import Cells, Habits, Table
from neurorules.formats.tables.text import MISSING_WORDS, NO_NUMBER_WORDS, shown
from neurorules.language.matching import fold

_SAMPLE = 200
# A two-digit year is from 1969 on to POSIX, and from 1930 on to spreadsheets.
_POSIX_YEARS, _SPREADSHEET_YEARS = 1969, 1930


@dataclass(frozen=True, eq=False)
class Quantities:
    """For each entry of a column, its number, or NaN; `other` marks those that are no missing cell either.

    If the numbers are in units that do not go together, `clash` gives two entries that show it.
    """

    values: np.ndarray
    other: np.ndarray
    clash: tuple[int, int] | None = None

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(self.values)


_numbers: WeakKeyDictionary[Table, dict[tuple[int, bool], Quantities]] = WeakKeyDictionary()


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


def read_numbers(table: Table, position: int, *, measures: bool = False) -> Quantities:
    """With `measures`, `5 kg` is a number too. Several steps need a column's numbers, so they are kept."""
    known = _numbers.setdefault(table, {})
    if (key := (position, measures and bool(read_numbers(table, position).other.any()))) not in known:
        known[key] = _read_numbers(table, *key)
        known[key].values.flags.writeable = False
    return known[key]


def _read_numbers(table: Table, position: int, measures: bool) -> Quantities:
    cells, missing = table.columns[position], missing_entries(table, position)
    if not cells.is_text:
        return Quantities(np.where(missing, np.nan, cells.entries), np.zeros_like(missing))
    decimal = _decimal_mark(table, position)
    if (plain := _plain_numbers(cells.entries[~missing], decimal)) is not None:
        values = np.full(len(missing), np.nan)
        values[~missing] = plain
        return Quantities(values, np.zeros_like(missing))
    texts = cells.texts()
    parsed = {text: _amount(text, decimal) for text in dict.fromkeys(compress(texts, ~missing))}
    factors = {unit_key(unit): factor for unit, factor in table.layout.units.items()}
    units = {amount.unit for amount in parsed.values() if amount}
    words = {*factors, *(MEASURES if len(units) > 1 else units - MAGNITUDES)} if measures else set()
    amounts = {text: each for text, each in parsed.items() if each and (not each.word or each.unit in words)}
    clash = _clash(amounts, factors)
    if len(units) == 1:
        factors.pop("", None)  # a factor for plain numbers holds only beside a unit
    numbers = {
        text: each.times(factors.get(each.unit, 0.01 if each.unit == "%" else 1))
        for text, each in amounts.items()
    }
    found = _quantities(texts, missing, numbers)
    return replace(found, clash=(texts.index(clash[0]), texts.index(clash[1]))) if clash else found


def _clash(amounts: Mapping[str, Amount], factors: Mapping[str, float]) -> tuple[str, str] | None:
    """Two texts whose units differ, with no factor given for either. Zero is zero in any unit."""
    firsts: dict[str, str] = {}
    for text, amount in amounts.items():
        if (amount.unit or amount.number) and amount.unit not in factors:
            firsts.setdefault(amount.unit, text)
    # People leave out a unit that they have named before. But 30 beside 55% could be 0.3 or 30,
    # and beside 300,000, 1.2m is no length.
    if "%" not in firsts and "m" not in firsts:
        firsts.pop("", None)
    first, second, *_ = *firsts.values(), "", ""
    return (first, second) if second else None


def check_units(table: Table, position: int, numbers: Quantities, *, training: bool = False) -> None:
    if numbers.clash:
        texts = table.columns[position].texts()
        units = [
            amount.unit
            for entry in numbers.clash
            if (amount := _amount(texts[entry], _decimal_mark(table, position)))
        ]
        if set(units) == {"%", ""}:
            advice = (
                "Say whether the plain numbers are per cent too (--unit none=0.01) or not (--unit none=1)"
            )
        elif "" in units:
            advice = f"Say what one {max(units)} is as a plain number (--unit {max(units)}=FACTOR)"
        else:
            advice = f"Say how many {units[0]} make one {units[1]} (--unit {units[1]}=FACTOR)"
        advice += ", or give the column the kind text (--kind)" if training else ""
        place = table.place(position, np.arange(len(texts)) == numbers.clash[1])
        raise DataError(f"{place} is not in the unit of {shown(texts[numbers.clash[0]])}. {advice}.")


def read_dates(table: Table, position: int) -> Quantities:
    texts = table.columns[position].texts()
    order = table.layout.dates or DATE_ORDERS.evident(texts) or table.habits.dates
    if order is None and any(ambiguous := [DATE_ORDERS.is_ambiguous(text) for text in texts]):
        raise DataError(
            f"{table.place(position, np.array(ambiguous))} could have the day or the month first. "
            "Say which (--dates dmy or --dates mdy)."
        )
    missing, start = missing_entries(table, position), table.layout.years_from
    dates = {text: parse_date(text, order or "dmy", start or _POSIX_YEARS) for text in set(texts)}
    found = _quantities(texts, missing, dates)
    for entry in np.flatnonzero(found.values >= (_SPREADSHEET_YEARS + 100) * 10_000) if start is None else ():
        if parse_date(texts[entry], order or "dmy", _SPREADSHEET_YEARS) != (late := found.values[entry]):
            place, year = table.place(position, np.arange(len(texts)) == entry), int(late // 10_000)
            raise DataError(
                f"{place} could be in {year - 100} or in {year}. Say in which year the two-digit years "
                "start, as in --years-from 1930 or --years-from 2000."
            )
    return found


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


def _amount(text: str, decimal: str) -> Amount | None:
    if text.lstrip("+-").lower() in ("inf", "infinity", "∞"):
        return Amount(np.inf, "", word=False)
    return parse_amount(text, decimal)


def _quantities(texts: list[str], missing: np.ndarray, numbers: Mapping[str, float | None]) -> Quantities:
    others = {text for text in set(texts) if numbers.get(text) is None and fold(text) not in NO_NUMBER_WORDS}
    values = np.array([numbers.get(text) for text in texts], dtype=np.float64)
    values[missing] = np.nan
    return Quantities(values, np.array([text in others for text in texts], dtype=bool) & ~missing)
