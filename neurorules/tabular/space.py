"""Every possible row, made finite: cells that no condition tells apart count as one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurorules.language.syntax import Number, Struct
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.tabular.conditions import (
    COMPARISONS,
    cell,
    cell_column,
    columns_read,
    holds,
    is_comparison,
    open_conditions,
)
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.rows import MISSING, Rows
from neurorules.tabular.vocabulary import merge

_BATCH = 2**15
_MIRRORED = {"<": ">", "=<": ">=", ">": "<", ">=": "=<"}


class Cut(NamedTuple):
    """`cell <operator> value`"""

    predicate: str
    operator: str
    value: float


def as_cut(condition: Struct) -> Cut | None:
    """A comparison of one cell with one number, whichever way round it is written."""
    if is_comparison(condition):
        left, right = condition.args
        if (predicate := cell_column(left)) is not None and isinstance(right, Number):
            return Cut(predicate, condition.name, float(right.value))
        if (predicate := cell_column(right)) is not None and isinstance(left, Number):
            return Cut(predicate, _MIRRORED.get(condition.name, condition.name), float(left.value))
    return None


@dataclass(frozen=True)
class Region:
    low: float
    high: float
    has_low: bool = False
    has_high: bool = False

    def __contains__(self, number: float) -> bool:
        above = number > self.low or (self.has_low and number == self.low)
        return above and (number < self.high or (self.has_high and number == self.high))

    def example(self) -> float:
        """A short number inside, beside a threshold."""
        edge = self.low if self.has_low or math.isinf(self.high) else self.high
        return self.nearest(0.0 if math.isinf(edge) else edge)

    def nearest(self, number: float, decimals: int = 0) -> float:
        """The number inside that is closest to this one, with no more decimals than the edge needs."""
        edge = min(max(number, self.low), self.high)
        if edge in self:
            return edge
        inward = 1 if edge == self.low else -1
        for places in range(decimals, 17):
            if round(edge, places) == edge and (step := round(edge + inward * 10.0**-places, places)) in self:
                return step
        return math.nextafter(edge, inward * math.inf)


def regions(thresholds: Iterable[Cut]) -> list[Region]:
    """In rising order. Neighbours differ in the outcome of some threshold."""
    tests = [threshold for threshold in set(thresholds) if math.isfinite(threshold.value)]
    pieces = []
    for low, high in pairwise([-math.inf, *sorted({test.value for test in tests}), math.inf]):
        if math.nextafter(low, math.inf) < high:
            pieces.append(Region(low, high))
        if high < math.inf:
            pieces.append(Region(high, high, True, True))
    values = {name: np.array([test.value for test in tests if test.operator == name]) for name in COMPARISONS}
    merged: list[Region] = []
    previous = None
    for piece in pieces:
        example = piece.example()
        outcomes = [COMPARISONS[operator](example, own).tobytes() for operator, own in values.items()]
        if outcomes == previous:
            merged[-1] = replace(merged[-1], high=piece.high, has_high=piece.has_high)
        else:
            merged.append(piece)
        previous = outcomes
    return merged


class RowSpace:
    """The rows of a vocabulary, as a set of conditions sees them.

    `options` has, for each column that is read, one cell for each value or region, and a missing cell
    last if the column is optional. `arithmetic` holds the conditions that regions do not settle, such
    as `A > B`.
    """

    def __init__(self, vocabulary: Vocabulary, conditions: Iterable[Struct]) -> None:
        self.vocabulary = vocabulary
        self.conditions = list(dict.fromkeys(conditions))
        self.arithmetic: list[Struct] = []
        read: set[str] = set()
        thresholds: defaultdict[str, list[Cut]] = defaultdict(list)
        for condition in self.conditions:
            read.update(columns_read(condition))
            if (threshold := as_cut(condition)) is not None:
                thresholds[threshold.predicate].append(threshold)
            elif is_comparison(condition):
                self.arithmetic.append(condition)
        self.columns = tuple(column for column in vocabulary.columns if column.predicate in read)
        self.regions: dict[str, list[Region]] = {
            column.predicate: regions(thresholds[column.predicate])
            for column in self.columns
            if column.kind is Kind.NUMERIC
        }
        self.options = {column.predicate: self._options(column) for column in self.columns}
        self.size = math.prod(map(len, self.options.values()))

    def _options(self, column: Column) -> np.ndarray:
        if column.kind is Kind.NUMERIC:
            examples = [region.example() for region in self.regions[column.predicate]]
            return np.array(examples + [np.nan] * column.optional)
        # A missing Boolean cell is no different from a false one.
        may_be_missing = (column.optional and column.kind is Kind.CATEGORICAL) or not column.values
        return np.array([*range(len(column.values)), *[MISSING] * may_be_missing], np.int32)

    def satisfying(self, condition: Struct) -> np.ndarray:
        """Which options of its one column meet a condition."""
        (predicate,) = columns_read(condition)
        options = self.options[predicate]
        return holds(condition, Rows(self.vocabulary, {predicate: options}, len(options)))

    def rows(self, cells: Mapping[str, np.ndarray], count: int) -> Rows:
        """Whole rows from some columns. The others take their first value, or 0."""
        zero, first = np.broadcast_to(0.0, count), np.broadcast_to(0, count)
        fillers = {c.predicate: zero if c.kind is Kind.NUMERIC else first for c in self.vocabulary.columns}
        return Rows(self.vocabulary, {**fillers, **cells}, count)

    def stack(self, rows: Sequence[Mapping[str, float]]) -> Rows:
        cells = {
            name: np.array([row[name] for row in rows], options.dtype)
            for name, options in self.options.items()
        }
        return self.rows(cells, len(rows))

    def every_row(self) -> Iterator[Rows]:
        for start in range(0, self.size, _BATCH):
            numbers = np.arange(start, min(start + _BATCH, self.size))
            cells, count = {}, len(numbers)
            for predicate, options in self.options.items():
                numbers, picks = np.divmod(numbers, len(options))
                cells[predicate] = options[picks]
            yield self.rows(cells, count)

    def sample(self, count: int) -> Rows:
        """The same rows on every call."""
        random = np.random.default_rng(0)
        cells = {
            name: options[random.integers(len(options), size=count)] for name, options in self.options.items()
        }
        return self.rows(cells, count)


def space_of(*models: GuardedModel, also: Sequence[Struct] = (), pieces: int = 1) -> RowSpace:
    """The rows as these models tell them apart. Each slope of a fuzzy input is cut into about `pieces`."""
    vocabulary = merge(models[0].vocabulary, models[-1].vocabulary)
    tests = [*(test for model in models for test in open_conditions(model.formula, model.guards)), *also]
    cuts: dict[str, set[float]] = {}
    for fuzzy in (each for model in models for each in model.memberships):
        found = cuts.setdefault(fuzzy.column, set())
        found.update(fuzzy.corners)
        for left, right in pairwise(fuzzy.corners):
            digits = -math.floor(math.log10((right - left) / pieces))
            found.update(round(cut, digits) for cut in np.linspace(left, right, pieces + 1)[1:-1].tolist())
    for cut in filter(None, map(as_cut, tests)):
        cuts.get(cut.predicate, set()).add(cut.value)
    for predicate, found in cuts.items():
        column = vocabulary.by_predicate[predicate]
        tests += [Struct(name, (cell(column), Number(float(x)))) for x in found for name in (">=", ">")]
    return RowSpace(vocabulary, tests)
