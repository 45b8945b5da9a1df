"""Deciding what kind of column a column is, and what its values are."""

from __future__ import annotations

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables.notation import parse_amount
from neurorules.formats.tables.quantities import (
    Quantities,
    check_units,
    has_dates,
    missing_entries,
    read_dates,
    read_numbers,
)
from neurorules.formats.tables.table import Cells, Table
from neurorules.formats.tables.text import BOOLEAN_LETTERS, BOOLEAN_WORDS, as_text, shown
from neurorules.language.matching import fold
from neurorules.language.vocabulary import Column, Kind, Value, plain_number
from neurorules.words import listed

KINDS = ("boolean", "categorical", "numeric", "date", "text")
"""What a user can declare a column to be. Text is categorical, with each cell exactly as it is spelt."""

MAX_INTEGER_CODES = 10
# With this share of numbers, a word in the column is more likely a slip than a category.
_MOSTLY = 0.8
_FEW_ROWS = 5
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", re.ASCII)


def input_column(table: Table, position: int, kind: str | None, labels: np.ndarray | None) -> Column:
    """A column of the given kind, or of the kind that its cells suggest. It has no predicate yet."""
    cells = table.columns[position]
    if kind is None and cells.categorical:
        return _worded(table, position, labels, booleans=True)
    if kind == "text":
        return _verbatim(table, position)
    if kind == "boolean":
        return _forced_boolean(table, position)
    if kind in ("date", "numeric"):
        return Column(table.header[position], "", Kind.NUMERIC, date=kind == "date")
    numbers = _numbers_of(table, position) if kind is None else read_numbers(table, position)
    if not numbers.other.any() and numbers.found.any() and not _are_codes(cells, numbers):
        check_units(table, position, numbers, training=True)
        return _of_numbers(table.header[position], numbers, categorical=kind is not None)
    if kind is None:
        if numbers.other.any() and _mostly(cells, numbers):
            _check_words_among_numbers(table, position, numbers)
        if has_dates(cells) and _mostly(cells, read_dates(table, position)):
            return Column(table.header[position], "", Kind.NUMERIC, date=True)
    return _worded(table, position, labels, booleans=kind is None)


def target_column(table: Table, position: int, kind: str | None) -> Column:
    """The target, whose values are the classes as the user spelt them. Every row must have a label."""
    name, cells = table.header[position], table.columns[position]
    where = f"{table.name}: the target {shown(name)}"
    if kind in ("numeric", "date"):
        raise DataError(f"{where} cannot be {kind}: rules predict classes")
    if kind in ("text", "boolean"):
        return input_column(table, position, kind, None)
    column = _classes(table, position, booleans=kind is None)
    if kind is None:
        _check_for_a_measure(column, cells, where)
    return column


def text_among_numbers(
    table: Table, position: int, numbers: Quantities, *, training: bool = False, noun: str = "number"
) -> DataError:
    cells = table.columns[position]
    count = int(cells.counts()[numbers.other].sum())
    message = f"{table.place(position, numbers.other)} is not a {noun}"
    message += f", nor are {count - 1:,} more cells" if count > 2 else ""
    message += f", in a column of {noun}s. Correct it, or name it as a missing cell (--missing)"
    amount = parse_amount(as_text(cells.entries[numbers.other][0]), ".")
    if amount and amount.word and noun == "number":
        message += f", or give its unit a factor (--unit {amount.unit}=FACTOR)"
    return DataError(message + (", or give the column the kind categorical (--kind)." if training else "."))


def _classes(table: Table, position: int, *, booleans: bool) -> Column:
    counts = _with_plain_numbers(_spelling_counts(table, position))
    spellings = boolean_spellings(counts) if booleans else None
    # `class(yes)` reads better than a bare `class`.
    if spellings and str(spellings[1]).lower() != "yes":
        return Column(table.header[position], "", Kind.BOOLEAN, spellings)
    return _categorical(table, position, counts, None)


def _with_plain_numbers(counts: Counter[str]) -> Counter[str]:
    """1.0 is 1: pandas saves a column of integers so once a cell is missing."""
    plain: Counter[str] = Counter()
    for text, count in counts.items():
        whole = text[:-2] if text.endswith(",0") and text[:-2].lstrip("-").isdecimal() else text
        plain[str(as_category(whole))] += count
    return plain


def _check_for_a_measure(column: Column, cells: Cells, where: str) -> None:
    count, rows = len(column.values), len(cells.codes)
    numbers = [value for value in column.values if not isinstance(value, str)]
    examples = listed([shown(value) for value in column.values], 3)
    has_fractions = any(isinstance(number, float) for number in numbers)
    many, sparse = count > MAX_INTEGER_CODES, count > max(rows / 2, 2)
    if (many and sparse) or (has_fractions and (many or sparse)):
        what = "is continuous" if numbers else "does not look like a column of classes"
        raise DataError(
            f"{where} {what}: it has {count:,} values in {rows:,} rows ({examples}). Rules predict classes: "
            "group the values first, or give the target the kind categorical (--kind)."
        )
    if len(numbers) > 2 * MAX_INTEGER_CODES:
        message = f"{where} has {count:,} different numbers. Each is a class of its own, with no order."
        warnings.warn(message, NeurorulesWarning, stacklevel=2)


def _numbers_of(table: Table, position: int) -> Quantities:
    """`5 kg` is a number among many such. A few, as in `36 months` and `60 months`, are categories."""
    cells, numbers = table.columns[position], read_numbers(table, position)
    if numbers.other.any() and any(parse_amount(text, mark) for text in cells.texts(20) for mark in ".,"):
        measures = read_numbers(table, position, measures=True)
        if _mostly(cells, measures) and _is_measure(np.unique(measures.values[measures.found])):
            return measures
    return numbers


def _of_numbers(name: str, numbers: Quantities, *, categorical: bool) -> Column:
    distinct = np.unique(numbers.values[numbers.found])
    if not categorical and _is_measure(distinct):
        return Column(name, "", Kind.NUMERIC)
    values = tuple(map(plain_number, distinct.tolist()))
    if not categorical and set(values) <= {0, 1}:
        return Column(name, "", Kind.BOOLEAN)
    return Column(name, "", Kind.CATEGORICAL, values)


def _is_measure(distinct: np.ndarray) -> bool:
    return len(distinct) > MAX_INTEGER_CODES or not all(number.is_integer() for number in distinct.tolist())


def _check_words_among_numbers(table: Table, position: int, numbers: Quantities) -> None:
    """Among a few whole numbers, a word may well be a category, as in 2, 4 and "more"."""
    if _is_measure(np.unique(numbers.values[numbers.found])):
        raise text_among_numbers(table, position, numbers, training=True)
    if table.columns[position].counts()[numbers.other].sum() == 1:
        place = table.place(position, numbers.other)
        warnings.warn(f"{place} is the only word among numbers, and becomes a category", NeurorulesWarning, 2)


def _are_codes(cells: Cells, numbers: Quantities) -> bool:
    """Whether reading as numbers would spoil digits, as in the postcode 01234 or a long account number."""
    if not cells.is_text:
        return False
    whole = cells.entries[numbers.values == np.round(numbers.values)]
    padded = whole[np.strings.startswith(whole, "0")]
    if (np.strings.isdigit(padded) & (np.strings.str_len(padded) > 2)).any():
        return True
    long = cells.entries[np.abs(numbers.values) >= 2**53]
    return bool(np.strings.isdigit(long).any()) and len(set(cells.texts())) <= MAX_INTEGER_CODES


def _mostly(cells: Cells, quantities: Quantities) -> bool:
    counts = cells.counts()
    found = counts[quantities.found].sum()
    return bool(found and found >= _MOSTLY * (found + counts[quantities.other].sum()))


def _worded(table: Table, position: int, labels: np.ndarray | None, *, booleans: bool) -> Column:
    counts = _spelling_counts(table, position)
    if booleans and counts and (spellings := boolean_spellings(counts)):
        # A spreadsheet saves true as TRUE, and that must not change the program.
        words = tuple(word.lower() if isinstance(word, str) else word for word in spellings)
        return Column(table.header[position], "", Kind.BOOLEAN, words)
    return _categorical(table, position, counts, labels)


def _verbatim(table: Table, position: int) -> Column:
    texts = set(table.columns[position].texts()) - {"", *table.layout.missing}
    return Column(table.header[position], "", Kind.CATEGORICAL, _in_order(texts))


def _forced_boolean(table: Table, position: int) -> Column:
    counts = _with_plain_numbers(_spelling_counts(table, position))
    # Any other word is reported, with its line, when the column is encoded.
    spellings = boolean_spellings(counts, (*BOOLEAN_WORDS, *BOOLEAN_LETTERS)) or (0, 1)
    return Column(table.header[position], "", Kind.BOOLEAN, spellings)


def _spelling_counts(table: Table, position: int) -> Counter[str]:
    """How many rows hold each spelling that is no missing cell."""
    cells, present = table.columns[position], ~missing_entries(table, position)
    counts: Counter[str] = Counter()
    for text, count in compress(zip(cells.texts(), cells.counts().tolist(), strict=True), present):
        counts[text] += count
    return counts


def boolean_spellings(
    counts: Counter[str], pairs: Sequence[tuple[str, str]] = BOOLEAN_WORDS
) -> tuple[Value, Value] | None:
    """The column's commonest words for false and true, if it has no others."""
    words = sorted(counts, key=lambda text: (counts[text], text))
    places = {word: (pair, truth) for pair in pairs for truth, word in enumerate(pair)}
    if not all(fold(text) in places for text in words):
        return None
    usual = places[fold(words[-1])][0] if words else pairs[0]
    own = {places[fold(text)][1]: text for text in words}
    return as_category(own.get(0, usual[0])), as_category(own.get(1, usual[1]))


def as_category(text: str) -> Value:
    """A number where the text is plainly one, as 4 is among 2, 4 and "more"; but not 007 or +1."""
    return plain_number(float(text)) if _PLAIN_NUMBER.fullmatch(text) else text


def _in_order(values: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(sorted(set(values), key=lambda v: (1, fold(v), v) if isinstance(v, str) else (0, v, "")))


def _categorical(table: Table, position: int, counts: Counter[str], labels: np.ndarray | None) -> Column:
    """One category for each group of like spellings, unless the labels tell them apart (`Aa` and `aa`)."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for text in sorted(counts, key=lambda text: (counts[text], not text.endswith("."), text), reverse=True):
        groups[fold(text)].append(text)
    kept, merged = [], []
    cells = table.columns[position]
    for commonest, *others in groups.values():
        spellings = [commonest, *others]
        if others and (
            _case_matters(spellings, counts) if labels is None else _labels_differ(cells, spellings, labels)
        ):
            kept += others
        else:
            merged += [f"{shown(other)} as {shown(commonest)}" for other in others]
        kept.append(commonest)
    if merged:
        warnings.warn(
            f"{table.name}, column {shown(table.header[position])}: reading {listed(merged, 3)}. "
            "To keep them apart, give the column the kind text (--kind).",
            NeurorulesWarning,
            stacklevel=2,
        )
    # Among words, 1.1 and 1.10 are two versions, not one number.
    fractions = Counter[Value](value for value in map(as_category, kept) if isinstance(value, float))
    values = (text if fractions[as_category(text)] > 1 else as_category(text) for text in kept)
    return Column(table.header[position], "", Kind.CATEGORICAL, _in_order(values))


def _case_matters(spellings: list[str], counts: Counter[str]) -> bool:
    """Whether common spellings differ in a way that no habit explains: `hid` and `hId`, or `a` and `A`."""
    common = {text for text in spellings if counts[text] >= max(_FEW_ROWS, counts[spellings[0]] / 3)}
    is_odd = (
        len(text) == 1 or text not in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in common
    )
    return len(common) > 1 and len({text.lower() for text in common}) == 1 and any(is_odd)


def _labels_differ(cells: Cells, spellings: list[str], labels: np.ndarray) -> bool:
    """A chi-squared test, ten standard deviations out, on the spellings that have a few rows."""
    classes = int(labels.max()) + 1
    rows = ((cells.entries == spelling)[cells.codes] for spelling in spellings)
    observed = np.array([np.bincount(labels[mask], minlength=classes) for mask in rows])
    observed = observed[observed.sum(axis=1) >= _FEW_ROWS]
    observed = observed[:, observed.sum(axis=0) > 0]
    if min(observed.shape) < 2:
        return False
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    freedom = (observed.shape[0] - 1) * (observed.shape[1] - 1)
    return bool(((observed - expected) ** 2 / expected).sum() > freedom + 10 * np.sqrt(2 * freedom))
