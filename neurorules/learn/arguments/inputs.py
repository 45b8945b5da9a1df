"""Input arguments as the search sees them: one test of one column each, and those that a column offers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from neurorules.language.vocabulary import Column, Kind
from neurorules.learn.arguments.settings import LINES
from neurorules.tabular.column_tests import HEIGHTS, Membership
from neurorules.tabular.rows import MISSING, Rows

_OPPOSITES = (("is", "is_not"), ("above", "at_most"), ("rising", "falling"))
OPPOSITE = dict(_OPPOSITES) | {right: left for left, right in _OPPOSITES}

_MOST_CATEGORIES = 128
_MOST_CUTS = 128
_MOST_CORNERS = 12
_BIN_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_FEWEST_FUZZY_VALUES = 6


class Input(NamedTuple):
    """`column` indexes the vocabulary, and `corners` are numbers in the sense of `numbers_of`.

    `shape` is `is`, `is_not`, `missing`, `above`, `at_most`, `between` or a fuzzy shape.
    """

    column: int
    shape: str
    corners: tuple[float, ...] = ()

    def degrees(self, numbers: np.ndarray) -> np.ndarray:
        match self.shape:
            case "is":
                return numbers == self.corners[0]
            case "is_not":
                return numbers != self.corners[0]
            case "missing":
                return np.isnan(numbers)
            case "above":
                return numbers > self.corners[0]
            case "at_most":
                return numbers <= self.corners[0]
            case "between":
                return (numbers > self.corners[0]) & (numbers <= self.corners[1])
        return Membership(self.shape, "", self.corners).degrees(numbers)

    @property
    def fuzzy(self) -> bool:
        return self.shape in HEIGHTS

    def opposite(self) -> Input:
        """The complementary test, where one test can say it."""
        return self._replace(shape=OPPOSITE.get(self.shape, self.shape))


def is_numbered(column: Column) -> bool:
    """Whether a condition may compare this column's cells."""
    return column.kind is not Kind.BOOLEAN and not any(isinstance(value, str) for value in column.values)


def numbers_of(rows: Rows, column: Column) -> np.ndarray:
    """A column's cells as floats, with NaN for a missing one. A word stands as its place among the values."""
    cells = rows.cells[column.predicate]
    return (
        rows.numbers(column.predicate) if is_numbered(column) else np.where(cells == MISSING, np.nan, cells)
    )


class Candidates:
    """Rows fall into levels: categories, or the ranges between cuts. `table[i, level]` is input i there."""

    def __init__(self, place: int, column: Column, numbers: np.ndarray, forms: Collection[str]) -> None:
        self._place, self._is_date = place, column.date
        self._fuzzy = can_be_fuzzy(column, numbers)
        missing = np.isnan(numbers)
        present = numbers[~missing]
        self.distinct, counts = np.unique(present, return_counts=True)
        self.inputs: list[Input] = []
        if column.kind is Kind.NUMERIC:
            cuts = self._cuts(present)
            self.levels = np.where(missing, len(cuts) + 1, np.searchsorted(cuts, numbers))
        else:
            common = np.sort(self.distinct[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]])
            self.inputs += self._categories(column, common.tolist(), negated=len(common) + missing.any() > 2)
            cuts = common[:-1].tolist()
            rare = np.where(missing, len(common) + 1, len(common))
            self.levels = np.where(np.isin(numbers, common), np.searchsorted(common, numbers), rare)
        if is_numbered(column) and len(self.distinct) > (1 if column.kind is Kind.NUMERIC else 3):
            self.inputs += self._ordered(present, cuts, forms)
        if missing.any() and len(present) and column.kind is not Kind.BOOLEAN:
            self.inputs.append(Input(place, "missing"))
        self.table = self._tabulate(numbers)
        self.squares = self.table**2
        # Alone, a negated category says nothing that the category does not.
        self.stands_alone = np.array([each.shape != "is_not" for each in self.inputs], dtype=bool)
        self.is_bin = np.array([each.shape == "between" for each in self.inputs], dtype=bool)

    @property
    def fine_steps(self) -> list[int]:
        """Moves, in distinct values, that reach between two cuts; none where every value has a cut."""
        spacing = len(self.distinct) / self.table.shape[1]
        return [3**power for power in range(12) if spacing > 1 and 3**power <= 2 * spacing]

    def moved(self, corner: float, steps: int) -> float:
        """The cut that lies `steps` distinct values away from `corner`."""
        gap = int(np.searchsorted(self.distinct, corner, side="right")) - 1 + steps
        return self._cut_after(min(max(gap, 0), len(self.distinct) - 2))

    def _cut_after(self, gap: int) -> float:
        low, high = self.distinct[gap : gap + 2].tolist()
        return low if self._is_date else round_between(low, high)

    def _cuts(self, present: np.ndarray) -> list[float]:
        gaps = np.arange(len(self.distinct) - 1)
        most = min(_MOST_CUTS, max(8, len(present) // 16))
        if len(gaps) > most:
            # Quantiles of the distinct values serve a column that is mostly zero.
            shares = np.linspace(0, 1, most // 2 + 2)[1:-1]
            by_rows = np.searchsorted(self.distinct, np.quantile(present, shares, method="lower"))
            gaps = np.union1d(np.minimum(by_rows, gaps[-1]), (shares * len(gaps)).astype(int))
        return [self._cut_after(gap) for gap in gaps.tolist()]

    def _categories(self, column: Column, values: list[float], *, negated: bool) -> Iterator[Input]:
        if column.kind is Kind.BOOLEAN:
            values, negated = [1.0], True
        for value in values:
            yield Input(self._place, "is", (value,))
            if negated:
                yield Input(self._place, "is_not", (value,))

    def _ordered(self, present: np.ndarray, cuts: list[float], forms: Collection[str]) -> Iterator[Input]:
        crisp = {"thresholds", "bins"} & set(forms) or ({"thresholds"} if not self._fuzzy else set())
        # With no thresholds to learn, the bins are fixed, and the two outermost ones are open.
        if "thresholds" in crisp:
            spans = [span for width in _BIN_WIDTHS for span in zip(cuts, cuts[width:], strict=False)]
        else:
            cuts = self._bin_edges(present)
            spans = list(pairwise(cuts))
        if crisp:
            yield from (Input(self._place, shape, (cut,)) for cut in cuts for shape in ("above", "at_most"))
        if "bins" in crisp:
            yield from (Input(self._place, "between", span) for span in spans)
        if self._fuzzy and ("fuzzy" in forms or LINES in forms):
            count = min(_MOST_CORNERS, max(3, round(math.sqrt(len(present)) / 3)))
            corners = self._corners(present, 2 if LINES in forms else count)
            for pair in combinations(corners, 2):
                yield from (Input(self._place, shape, pair) for shape in ("rising", "falling"))
            yield from (Input(self._place, "triangle", triple) for triple in combinations(corners, 3))

    def _bin_edges(self, present: np.ndarray) -> list[float]:
        """Five bins with about as many rows in each."""
        quintiles = np.quantile(present, [0.2, 0.4, 0.6, 0.8], method="lower")
        return sorted({self.moved(value, 0) for value in quintiles})

    def _corners(self, present: np.ndarray, count: int) -> list[float]:
        shares = np.linspace(0, 1, count)
        corners = np.unique(np.quantile(present, shares, method="nearest"))
        if len(corners) <= count // 2:
            corners = np.unique(np.quantile(self.distinct, shares, method="nearest"))
        digits = 2 - math.floor(math.log10(np.diff(corners).min()))
        return sorted({round(corner, digits) for corner in corners.tolist()})

    def _tabulate(self, numbers: np.ndarray) -> np.ndarray:
        """Each input at the middle row of each level. An empty level reads as missing and is never used."""
        order = np.lexsort((numbers, self.levels))
        sizes = np.bincount(self.levels)
        middles = np.where(sizes > 0, numbers[order[np.cumsum(sizes) - (sizes + 1) // 2]], np.nan)
        degrees = [each.degrees(middles) for each in self.inputs]
        return np.array(degrees, dtype=np.float32).reshape(len(self.inputs), len(sizes))


def can_be_fuzzy(column: Column, numbers: np.ndarray) -> bool:
    """A date's number, YYYYMMDD, jumps at the end of each month, so a slope over it would mean nothing."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    spread = len(distinct) >= _FEWEST_FUZZY_VALUES and np.abs(distinct).max() < 1e300
    spread = spread and np.diff(distinct).min() > 1e-300  # or a slope would overflow
    return is_numbered(column) and not column.date and bool(spread)


def round_between(low: float, high: float) -> float:
    """A short number that separates two neighbouring values: low <= it < high."""
    gap, middle = high - low, low / 2 + high / 2
    if not math.isfinite(gap) or (gap == 1 and low.is_integer()):
        return low
    coarsest = -math.ceil(math.log10(gap)) - 1
    for digits in range(coarsest, coarsest + 4):
        if low < (cut := round(middle, digits)) < high and abs(cut - middle) <= gap / 4:
            return cut
    return low
