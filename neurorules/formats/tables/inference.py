"""Finding the vocabulary of a table, and the columns not to trust: row ids and leaks."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.formats.tables.encoding import encode_column, without_unlabelled
from neurorules.formats.tables.kinds import KINDS, input_column, target_column
from neurorules.formats.tables.quantities import missing_entries
from neurorules.formats.tables.table import Table
from neurorules.formats.tables.text import shown
from neurorules.language.naming import predicate_names
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.tabular.rows import MISSING
from neurorules.words import listed

_MIN_ROWS = 20
_MIN_ROWS_IF_NAMED = 5
# More than anyone has years or ages in a row.
_LONG_RUN = 500
_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uuid|guid)|id[\W_].*|index|idx|key|record|serial|row|row.?(?:no|num|number|id)"
    r"|no\.?|nr\.?|#|unnamed: \d+)|.*[a-z](?:Id|ID)"
)


def infer_vocabulary(
    table: Table,
    target: str | None = None,
    *,
    kinds: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
) -> Vocabulary:
    """Decide the kind and the values of each column, from the rows that have a label.

    `kinds` overrides the kind of the columns that it names, with one of `KINDS`. The columns in `ignore`
    are left out, and so, with a warning, are row ids and empty columns whose kind is not given.
    """
    declared = declared_kinds(table, kinds)
    skipped = {
        table.position(name, " to ignore") for name in ([ignore] if isinstance(ignore, str) else ignore)
    }
    if target is None:
        return vocabulary_for(table, None, None, declared, skipped)
    position = table.position(target, " to take as the target")
    if position in skipped:
        raise SettingError(f"the target {shown(table.header[position])} cannot also be ignored")
    cells, kind = table.columns[position], declared.get(position)
    missing = cells.entries == "" if kind == "text" and cells.is_text else missing_entries(table, position)
    table = without_unlabelled(table, position, missing[cells.codes], warn=False)
    column = target_column(table, position, kind)
    labels = encode_column(table, position, column)[1].astype(np.int64)
    if labels.min() == labels.max():
        raise DataError(
            f"{table.name}: the target {shown(column.name)} has only one class, "
            f"{shown(column.values[labels[0]])}. Learning needs at least two."
        )
    return vocabulary_for(table, column, labels, declared, skipped | {position})


def declared_kinds(table: Table, kinds: Mapping[str, str] | None) -> dict[int, str]:
    """The kinds that the user gave, by the column's position."""
    for name, kind in (kinds or {}).items():
        if kind not in KINDS:
            raise SettingError(f"the kind of {shown(name)} must be one of {', '.join(KINDS)}, not {kind!r}")
    return {table.position(str(name), " to give a kind"): kind for name, kind in (kinds or {}).items()}


def vocabulary_for(
    table: Table,
    target: Column | None,
    labels: np.ndarray | None,
    kinds: Mapping[int, str],
    skipped: set[int],
) -> Vocabulary:
    """The vocabulary of all columns but the `skipped`, for a target whose `labels` are known already."""
    # Names are given out before any column is dropped, so that dropping one never renames another.
    names = list(table.header)
    if target and target.name not in names:
        names.append(target.name)
    predicates = dict(zip(names, predicate_names(names), strict=True))
    positions = [position for position in range(len(table.header)) if position not in skipped]
    columns, empty, ids, leaking = [], [], [], []
    for position in positions:
        column, cells = encode_column(
            table, position, input_column(table, position, kinds.get(position), labels)
        )
        missing = missing_cells(column, cells)
        if missing.all():
            # A delimiter at the end of each line makes an empty column that nobody means.
            empty += [] if column.name == f"column{len(table.header)}" else [column.name]
            continue
        screened = position not in kinds and len(positions) > 1
        if screened and _is_row_id(column, cells, named=table.layout.header):
            ids.append(column.name)
            continue
        columns.append(replace(column, predicate=predicates[column.name], optional=bool(missing.any())))
        if screened and labels is not None and _leaks(column, cells, labels):
            leaking.append(column.name)
    _warn(table, empty, "leaving out {}, with no value in any row")
    _warn(
        table,
        ids,
        "leaving out {} as a row id: nearly every row has its own value. To keep it, give its kind (--kind).",
    )
    _warn(table, leaking, "{} alone gives the class of the rows. If that is a leak, leave it out (--ignore).")
    if not columns:
        raise DataError(f"{table.name}: no column is left to learn from, besides the target")
    return Vocabulary(tuple(columns), target and replace(target, predicate=predicates[target.name]))


def _warn(table: Table, names: list[str], message: str) -> None:
    if names:
        columns = listed([shown(name) for name in names])
        subject = f"the column {columns}" if len(names) == 1 else f"each of the columns {columns}"
        warnings.warn(f"{table.name}: {message.format(subject)}", NeurorulesWarning, stacklevel=4)


def _is_row_id(column: Column, cells: np.ndarray, *, named: bool) -> bool:
    """Whether a column tells rows apart and nothing more. `named` says that the user wrote the header."""
    present = cells[~missing_cells(column, cells)]
    distinct, named_so = len(np.unique(present)), _ID_NAME.fullmatch(column.name) is not None
    if column.date or len(present) < (_MIN_ROWS_IF_NAMED if named_so else _MIN_ROWS):
        return False
    if column.kind is Kind.NUMERIC and (present != np.round(present)).any():
        return False
    if named_so and distinct >= 0.95 * len(present):
        return True
    if column.kind is not Kind.NUMERIC:
        return distinct >= _MIN_ROWS and distinct > len(present) / 2
    # pandas and R save their row numbers in a first column with no name, shuffled as the rows are.
    if named and column.name == "column1" and distinct == len(cells):
        return True
    return bool(named and (cells[0] in (0, 1) or len(cells) > _LONG_RUN) and (np.diff(cells) == 1).all())


def _leaks(column: Column, cells: np.ndarray, labels: np.ndarray) -> bool:
    """Whether this column alone gives the class of every row, give or take a few slips."""
    if len(labels) < _MIN_ROWS:
        return False
    classes = int(labels.max()) + 1
    errors_allowed = (len(labels) - np.bincount(labels).max()) // 500
    if column.kind is Kind.NUMERIC:
        return _splits_by_thresholds(cells, labels, classes)
    groups = cells - MISSING
    if len(column.values) > max(len(labels) / 5, classes):
        return False
    pairs, counts = np.unique(groups.astype(np.int64) * classes + labels, return_counts=True)
    best = np.zeros(len(column.values) + 1, dtype=np.int64)
    np.maximum.at(best, pairs // classes, counts)
    return bool(len(labels) - best.sum() <= errors_allowed)


def _splits_by_thresholds(cells: np.ndarray, labels: np.ndarray, classes: int) -> bool:
    # A missing cell is a range of its own: a date of death leaks by being there at all.
    cells = np.where(np.isnan(cells), -np.inf, cells)
    lowest, highest = np.full(classes, np.inf), np.full(classes, -np.inf)
    np.minimum.at(lowest, labels, cells)
    np.maximum.at(highest, labels, cells)
    order = np.argsort(lowest)
    return bool((highest[order][:-1] < lowest[order][1:]).all())


def missing_cells(column: Column, cells: np.ndarray) -> np.ndarray:
    return np.isnan(cells) if column.kind is Kind.NUMERIC else cells == MISSING
