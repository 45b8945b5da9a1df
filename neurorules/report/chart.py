"""Where a curve's marks go, in percent: the plot stretches to any width while its text keeps its size."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import count

from neurorules.models.curve import Curve, Point

_MOST_TICKS = 6


@dataclass(frozen=True)
class Chart:
    """`sizes` and `accuracies` are the ticks. `levels` are named horizontal lines."""

    marks: tuple[tuple[float, float, Point], ...]
    sizes: dict[int, float]
    accuracies: dict[int, float]
    levels: dict[str, tuple[float, float]]


def chart(curve: Curve, baseline: float | None) -> Chart:
    named = {"commonest class": baseline, "the law": curve.law}
    levels = {name: level for name, level in named.items() if level is not None}
    percents = [100 * value for value in (*(point.accuracy for point in curve.points), *levels.values())]
    rise = _step(max(max(percents) - min(percents), 4))
    top = min(100, rise * (math.floor(max(percents) / rise) + 1))
    bottom = max(0, min(rise * math.floor(min(percents) / rise), top - rise))
    largest = max(1, curve.points[-1].size)

    def x(size: int) -> float:
        return round(100 * size / largest, 2)

    def y(percent: float) -> float:
        return round(100 * (top - percent) / (top - bottom), 2)

    return Chart(
        tuple((x(point.size), y(100 * point.accuracy), point) for point in curve.points),
        {size: x(size) for size in range(0, largest + 1, _step(largest * 0.7))},
        {percent: y(percent) for percent in range(bottom, top + 1, rise)},
        {name: (value, y(100 * value)) for name, value in levels.items()},
    )


def _step(span: float) -> int:
    """The smallest of 1, 2, 5, 10, ... that covers the span in a few ticks."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(step for step in steps if span / step <= _MOST_TICKS)
