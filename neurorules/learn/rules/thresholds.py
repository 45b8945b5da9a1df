"""Where a numeric column may be cut. A threshold is a short number, and the shorter, the cheaper."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_ENOUGH_CUTS = 1000
_SAMPLE = 100_000
_MOST_DIGITS = 17
_WIDE_GAP = 0.05
# Neighbouring thresholds pick out nearly the same rows, so n of them fit chance as n**0.6 others would.
_INDEPENDENCE = 0.6
_MIDDLE = 0.2
_QUANTILES = 10
_SPREAD_CUTS = 5
_SUPERVISED_CUTS = 10


class Cuts(NamedTuple):
    """Ascending thresholds, at most one between two neighbouring values, and the nats that each takes."""

    values: np.ndarray
    costs: np.ndarray

    def bins(self, cells: np.ndarray) -> np.ndarray:
        """How many thresholds each cell is above. A missing cell comes after all the others."""
        return np.where(np.isnan(cells), len(self.values) + 1, np.searchsorted(self.values, cells))

    def centred(self, value: float, cells: np.ndarray) -> float:
        """The cheapest threshold in the middle of the gap that `value` lies in, if there is one."""
        below, above = cells[cells <= value], cells[cells > value]
        if not len(below) or not len(above):
            return value
        low, high = below.max() / 2, above.min() / 2
        distances = np.abs(self.values / 2 - (low / 2 + high / 2)) / (high - low)
        middle = np.flatnonzero(distances <= _MIDDLE)
        return float(self.values[middle[(self.costs + distances)[middle].argmin()]]) if len(middle) else value


def possible_cuts(cells: np.ndarray) -> Cuts:
    """The shortest number in each gap between values. It costs the log of how many are as short."""
    cells = cells[:: max(1, len(cells) // _SAMPLE)]
    distinct = np.unique(cells[np.isfinite(cells)])
    if len(distinct) < 2:
        return Cuts(np.empty(0), np.empty(0))
    low, high = _ranges(distinct)
    values, costs = np.full(len(low), np.nan), np.zeros(len(low))
    for digits in range(_MOST_DIGITS + 1):
        waiting = np.flatnonzero(np.isnan(values))
        values[waiting] = _rounded_between(low[waiting], high[waiting], digits)
        found = np.count_nonzero(~np.isnan(values))
        costs[waiting] = _INDEPENDENCE * np.log(max(2, int(found)))
        if found >= min(len(values), _ENOUGH_CUTS):
            break
    kept = ~np.isnan(values)
    # Printing and reading back removes the dust that scaling leaves on very large and very small numbers.
    return Cuts(np.array([float(f"{value:.{max(digits, 1)}g}") for value in values[kept]]), costs[kept])


def _ranges(distinct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cut in a wide gap keeps to its middle half, since new rows will fall near both edges."""
    quarters = np.diff(distinct / 4)
    margin = np.where(quarters > max(_WIDE_GAP * quarters.sum(), 1.5 * quarters.min()), quarters, 0)
    return distinct[:-1] + margin, distinct[1:] - margin


def _rounded_between(low: np.ndarray, high: np.ndarray, digits: int) -> np.ndarray:
    """In each range [low, high), the number of this many significant digits nearest the middle, or NaN."""
    if digits == 0:
        return np.where((low <= 0) & (high > 0), 0.0, np.nan)
    if digits == _MOST_DIGITS:
        return low
    middle = low / 2 + high / 2
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(middle)))
        up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
        nearest, below = (snap(middle * up / down) * down / up for snap in (np.round, np.floor))
    fallback = np.where((low <= below) & (below < high), below, np.nan)
    return np.where((low <= nearest) & (nearest < high), nearest, fallback)


def first_cuts(cuts: Cuts, cells: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[int]:
    """The cuts that the search starts with. Those that rules come to use are made exact later.

    Quantiles cover the bulk of the rows, evenly spaced cuts the tail of a column that is mostly zero,
    and cuts chosen by the labels its narrow bands.
    """
    count = len(cuts.values)
    if count <= _QUANTILES + _SPREAD_CUTS + _SUPERVISED_CUTS:
        return list(range(count))
    sample = slice(None, None, max(1, len(cells) // _SAMPLE))
    classes = labels.max() + 1
    histogram = np.bincount(
        cuts.bins(cells[sample]) * classes + labels[sample], weights[sample], (count + 2) * classes
    ).reshape(-1, classes)[:-1]
    share = histogram.sum(axis=1).cumsum()[:-1] / (histogram.sum() or 1)
    chosen = {
        *_cheapest_near(cuts, share, _QUANTILES),
        *_cheapest_near(cuts, np.arange(count) / count, _SPREAD_CUTS),
        *_best_splits(histogram),
    }
    return sorted(chosen)


def _cheapest_near(cuts: Cuts, share: np.ndarray, count: int) -> list[int]:
    marks = (np.arange(count) + 0.5) / count
    return (np.abs(share - marks[:, None]) * 6 * count + cuts.costs / _INDEPENDENCE).argmin(axis=1).tolist()


def _best_splits(histogram: np.ndarray) -> list[int]:
    """Split the bins where the labels' entropy falls most, again and again."""
    totals = np.vstack([np.zeros(histogram.shape[1]), histogram.cumsum(axis=0)])

    def split(start: int, stop: int) -> list[tuple[float, int, int, int]]:
        if stop - start < 2:
            return []
        inner = totals[start + 1 : stop]
        after = entropy(inner - totals[start]) + entropy(totals[stop] - inner)
        gain = float(entropy(totals[stop] - totals[start]) - after.min())
        return [(gain, start, start + 1 + int(after.argmin()), stop)]

    options, chosen = split(0, len(histogram)), list[int]()
    while options and len(chosen) < _SUPERVISED_CUTS and max(options)[0] > 1:
        _, start, middle, stop = options.pop(options.index(max(options)))
        chosen.append(middle - 1)
        options += split(start, middle) + split(middle, stop)
    return chosen


def entropy(counts: np.ndarray) -> np.ndarray:
    """The nats that the labels take, for class counts along the last axis."""
    return _times_log(counts.sum(axis=-1)) - _times_log(counts).sum(axis=-1)


def _times_log(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1e-9))
