"""Every possible row, made finite: cells that no condition tells apart count as one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurorules.language.dates import date_after, date_at_least, date_at_most, date_before, date_text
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

PROOF_PIECES = (8, 64, 1024)
"""Into how many pieces a proof cuts each fuzzy slope, first and on further tries."""

_ANY_DATE = 20000101.0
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

    def beside(self, edge: float, share: float) -> float:
        """A number inside, very near to one of the edges."""
        if math.isinf(edge) or edge in self:
            return self.example() if math.isinf(edge) else edge
        length = self.high - self.low if math.isfinite(self.high - self.low) else max(1, abs(edge))
        return self.nearest(edge + (length if edge == self.low else -length) * share)


@dataclass(frozen=True)
class DateRegion(Region):
    """Only the real days in a stretch or, with `time`, the seconds. Its ends are such dates, or open."""

    time: bool = False

    @classmethod
    def within(cls, region: Region, time: bool) -> DateRegion | None:
        first = (date_at_least if region.has_low else date_after)(region.low, time)
        last = (date_at_most if region.has_high else date_before)(region.high, time)
        if first not in region:
            return None
        low, high = (
            end if math.isinf(end) else float(date)
            for end, date in ((region.low, first), (region.high, last))
        )
        return cls(low, high, math.isfinite(low), math.isfinite(high), time)

    def example(self) -> float:
        return self.nearest(self.low if self.has_low else self.high if self.has_high else _ANY_DATE)

    def nearest(self, number: float, decimals: int = 0) -> float:
        return float(date_at_least(min(max(number, self.low), self.high), self.time))


def regions(column: Column, thresholds: Iterable[Cut]) -> list[Region]:
    """In rising order. Neighbours differ in the outcome of some threshold."""
    tests = [threshold for threshold in set(thresholds) if math.isfinite(threshold.value)]
    pieces: list[Region] = []
    for low, high in pairwise([-math.inf, *sorted({test.value for test in tests}), math.inf]):
        if math.nextafter(low, math.inf) < high:
            pieces.append(Region(low, high))
        if high < math.inf:
            pieces.append(Region(high, high, True, True))
    if column.date:
        time = column.time or any(" " in (date_text(test.value) or "") for test in tests)
        pieces = [dates for piece in pieces if (dates := DateRegion.within(piece, time))]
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
            column.predicate: regions(column, thresholds[column.predicate])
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
        first, zero, date = (np.broadcast_to(cell, count) for cell in (0, 0.0, _ANY_DATE))
        fillers = {
            column.predicate: date if column.date else zero if column.kind is Kind.NUMERIC else first
            for column in self.vocabulary.columns
        }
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


def space_of(
    *models: GuardedModel, also: Sequence[Struct] = (), pieces: int = 1, vocabulary: Vocabulary | None = None
) -> RowSpace:
    """The rows as these models tell them apart. Each slope of a fuzzy input is cut into about `pieces`."""
    vocabulary = vocabulary or merge(models[0].vocabulary, models[-1].vocabulary)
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
