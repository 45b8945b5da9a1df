"""Finding a vocabulary's columns in a table, and typing their cells as `Rows`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables.kinds import as_category, text_among_numbers
from neurorules.formats.tables.notation import number_as_date
from neurorules.formats.tables.quantities import (
    Quantities,
    check_units,
    missing_entries,
    read_dates,
    read_numbers,
)
from neurorules.formats.tables.table import Table
from neurorules.formats.tables.text import (
    BOOLEAN_LETTERS,
    BOOLEAN_WORDS,
    NO_NUMBER_WORDS,
    as_text,
    shown,
    tidy,
)
from neurorules.language.matching import fold, value_key
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, plain_number
from neurorules.tabular.rows import MISSING, Rows
from neurorules.words import counted, listed

_TRUTHS = {word: truth for pair in (*BOOLEAN_WORDS, *BOOLEAN_LETTERS) for truth, word in enumerate(pair)}


def encode(table: Table, vocabulary: Vocabulary, *, only: Sequence[Column] | None = None) -> Rows:
    """The rows of a table that has the vocabulary's columns, in any order and among others.

    A value that the vocabulary lacks draws a warning, and is appended to its column's values in the
    result's `vocabulary`. So it equals no known value, and a number still compares as it should.
    `only` lists the columns that a model reads; the others need not be there, and are left out.
    """
    wanted = vocabulary.columns if only is None else only
    columns, cells = [], {}
    for column, position in zip(wanted, _input_positions(table, vocabulary, wanted), strict=True):
        extended, cells[column.predicate] = encode_column(table, position, column, new_rows=True)
        if unseen := extended.values[len(column.values) :]:
            _warn_of_unseen(table, column, unseen, "the model does not know")
        columns.append(extended)
    return Rows(Vocabulary(tuple(columns), vocabulary.target), cells, len(table))


def has_labels(table: Table, vocabulary: Vocabulary) -> bool:
    """Whether the table has the target, with a label in some row."""
    position = _find_target(table, vocabulary)
    return position is not None and not missing_entries(table, position).all()


def encode_labels(table: Table, vocabulary: Vocabulary) -> np.ndarray:
    """Each row's class, as an index into the target's values; `MISSING` if it has none or an unknown one."""
    target, position = _target_position(table, vocabulary)
    extended, labels = encode_column(table, position, target)
    if unseen := extended.values[len(target.values) :]:
        if not ((labels != MISSING) & (labels < len(target.values))).any():
            raise DataError(
                f"{table.name}: the classes in {shown(target.name)} ({listed([*map(shown, unseen)])}) "
                f"are not the model's ({listed([*map(shown, target.values)])})"
            )
        _warn_of_unseen(table, target, unseen, "the model never predicts")
    return np.where(labels < len(target.values), labels, MISSING).astype(np.int64)


def labelled(table: Table, vocabulary: Vocabulary) -> Table:
    """The rows that have a label. Any others draw a warning."""
    target, position = _target_position(table, vocabulary)
    return without_unlabelled(
        table, position, encode_column(table, position, target)[1] == MISSING, warn=True
    )


def without_unlabelled(table: Table, position: int, unlabelled: np.ndarray, *, warn: bool) -> Table:
    name = shown(table.header[position])
    if unlabelled.all():
        raise DataError(f"{table.name}: the target {name} is empty in every row")
    if warn and unlabelled.any():
        message = f"{table.name}: leaving out {counted(int(unlabelled.sum()), 'row')} with no {name}"
        warnings.warn(f"{message} ({table.unit} {listed(table.lines[unlabelled], 3)})", NeurorulesWarning, 3)
    return table.take(np.flatnonzero(~unlabelled)) if unlabelled.any() else table


def encode_column(
    table: Table, position: int, column: Column, *, new_rows: bool = False
) -> tuple[Column, np.ndarray]:
    """The column with any new values appended, and its cells as `Rows` holds them."""
    codes = table.columns[position].codes
    if column.kind is Kind.NUMERIC:
        numbers = _quantities(table, position, column)
        timed = column.time or (column.date and bool((numbers % 1 > 0).any()))
        return replace(column, time=timed), numbers[codes]
    if column.kind is Kind.BOOLEAN:
        return column, _truths(table, position, column, new_rows)[codes]
    values, indices = _categories(table, position, column)
    return replace(column, values=values), indices[codes]


def _quantities(table: Table, position: int, column: Column) -> np.ndarray:
    numbers = read_numbers(table, position, measures=not column.date)
    if column.date:
        dates = read_dates(table, position)
        serials = np.flatnonzero(numbers.found & ~dates.found)
        dates.values[serials] = [number_as_date(number) for number in numbers.values[serials].tolist()]
        numbers = Quantities(dates.values, dates.other & ~dates.found)
    if numbers.other.any():
        raise text_among_numbers(table, position, numbers, noun="date" if column.date else "number")
    _check_finite(table, position, numbers)
    check_units(table, position, numbers)
    return numbers.values


def _check_finite(table: Table, position: int, numbers: Quantities) -> None:
    if (infinite := np.isinf(numbers.values)).any():
        raise DataError(
            f"{table.place(position, infinite)} is infinite, and a rule can only compare finite numbers. "
            "Put a large number there, or name it as a missing cell (--missing)."
        )


def _truths(table: Table, position: int, column: Column, new_rows: bool) -> np.ndarray:
    words = _TRUTHS | {fold(as_text(value)): truth for truth, value in enumerate(column.values)}
    numbers = read_numbers(table, position)
    truths = np.array([words.get(fold(text), MISSING) for text in table.columns[position].texts()], np.int8)
    truths[missing_entries(table, position)] = MISSING
    for truth in (0, 1):
        truths[numbers.values == truth] = truth
    if (wrong := (truths == MISSING) & (numbers.found | numbers.other)).any():
        false, true = map(shown, column.values)
        message = f"{table.place(position, wrong)} is neither {false} nor {true}, in a Boolean column"
        if not new_rows:
            raise DataError(message)
        warnings.warn(f"{message}. Such a cell counts as missing.", NeurorulesWarning, stacklevel=2)
    return truths


def _categories(table: Table, position: int, column: Column) -> tuple[tuple[Value, ...], np.ndarray]:
    """Match each entry by its exact spelling, else by its number, else loosely."""
    values = list(column.values)
    exact = {tidy(as_text(value)): index for index, value in enumerate(values)}
    exact |= {value: index for index, value in enumerate(values) if isinstance(value, str)}
    texts, missing = table.columns[position].texts(), missing_entries(table, position)
    indices = np.array([exact.get(text, MISSING) for text in texts], dtype=np.int32)
    unmatched = np.flatnonzero((indices == MISSING) & ~missing).tolist()
    if not unmatched:
        return column.values, indices
    numbers = read_numbers(table, position)
    only_numbers = bool(values) and not any(isinstance(value, str) for value in values)
    if only_numbers:
        _check_finite(table, position, numbers)
        check_units(table, position, numbers)
    loose = {value_key(value): index for index, value in reversed(list(enumerate(values)))}
    truths = [_TRUTHS.get(fold(as_text(value))) if isinstance(value, str) else None for value in values]
    if sorted(truths, key=str) == [0, 1]:  # TRUE is `yes` in a list of no and yes, as in a Boolean column
        loose = {
            word: truths.index(truth) for pair in BOOLEAN_WORDS[1:] for truth, word in enumerate(pair)
        } | loose
    for entry in unmatched:
        number = plain_number(numbers.values[entry].item()) if np.isfinite(numbers.values[entry]) else None
        value = (
            number if number is not None and (only_numbers or number in loose) else as_category(texts[entry])
        )
        if only_numbers and number is None and fold(texts[entry]) in NO_NUMBER_WORDS:
            continue
        if value_key(value) not in loose:
            loose[value_key(value)] = len(values)
            values.append(value)
        indices[entry] = loose[value_key(value)]
    if only_numbers and numbers.other.any():
        raise text_among_numbers(table, position, numbers)
    return tuple(values), indices


def _warn_of_unseen(table: Table, column: Column, unseen: Sequence[Value], consequence: str) -> None:
    message = f"{table.name}, column {shown(column.name)}: {consequence} {listed([*map(shown, unseen)], 4)}"
    warnings.warn(message + table.encoding_advice(unseen, column.values), NeurorulesWarning, stacklevel=3)


def _input_positions(table: Table, vocabulary: Vocabulary, columns: Sequence[Column]) -> list[int]:
    """Where the table has each of `columns`, which are some of the vocabulary's."""
    table = _named(table, vocabulary)
    wanted = {column.name for column in (*vocabulary.columns, vocabulary.target) if column}
    taken = {position for position, name in enumerate(table.header) if name in wanted}
    positions, absent = [], []
    for column in columns:
        position = _locate(table, column, taken)
        if position is None:
            absent.append(column.name)
        else:
            positions.append(position)
            taken.add(position)
    if absent:
        raise table.absent(absent, ", which the model needs", taken)
    return positions


def _target_position(table: Table, vocabulary: Vocabulary) -> tuple[Column, int]:
    position = _find_target(table, vocabulary)
    if vocabulary.target is None:
        raise DataError(f"{table.name}: the model names no target, so the rows have no labels")
    if position is None:
        raise table.absent([vocabulary.target.name], ", the target")
    return vocabulary.target, position


def _find_target(table: Table, vocabulary: Vocabulary) -> int | None:
    if vocabulary.target is None:
        return None
    table, inputs = _named(table, vocabulary), {column.name for column in vocabulary.columns}
    return _locate(table, vocabulary.target, {i for i, name in enumerate(table.header) if name in inputs})


def _locate(table: Table, column: Column, taken: set[int]) -> int | None:
    position = table.find(column.name, taken)
    return table.find(column.predicate, taken) if position is None and column.predicate else position


def _named(table: Table, vocabulary: Vocabulary) -> Table:
    """Give the columns of a table with no header the names that they had in training."""
    if table.layout.header:
        return table
    names, target = tuple(column.name for column in vocabulary.columns), vocabulary.target
    if len(table.header) == len(names) and not set(names) <= set(table.header):
        return replace(table, header=names)
    if target is None:
        return table
    if target.name in table.header and not _holds_classes(table, table.header.index(target.name), target):
        # New rows come without the target, so each later column has moved one to the left.
        numbered = (*table.header, f"column{len(table.header) + 1}")
        return replace(table, header=tuple(name for name in numbered if name != target.name))
    if len(table.header) == len(names) + 1 and set(names).isdisjoint(table.header):
        ends = [end for end in (len(names), 0) if _holds_classes(table, end, target)]
        if len(ends) == 1:
            return replace(table, header=(*names[: ends[0]], target.name, *names[ends[0] :]))
    return table


def _holds_classes(table: Table, position: int, target: Column) -> bool:
    """Whether most cells of a column are a class, or are left for one."""
    cells, classes = table.columns[position], {fold(as_text(value)) for value in target.values}
    fits = missing_entries(table, position) | [fold(t).removesuffix(".0") in classes for t in cells.texts()]
    return bool(cells.counts()[fits].sum() * 2 > len(table))
