"""Interval arithmetic on how a quantity changes from one row to another.

An interval is an array whose first axis holds a lower and an upper bound.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NO_DROP = 1e-12
"""A probability that falls by no more than this has only been rounded differently."""


class Shift(NamedTuple):
    """Bounds on a quantity before and after a step, and on its change. None says that it does not change.

    Bounds on the change are much tighter than the difference of the other two, as most of a row stays put.
    """

    before: np.ndarray
    after: np.ndarray
    change: np.ndarray | None = None

    def complement(self) -> Shift:
        change = None if self.change is None else -self.change[::-1]
        return Shift(1 - self.before[::-1], 1 - self.after[::-1], change)

    def narrowed(self) -> Shift:
        """With a change that lies between the bounds before and after."""
        if self.change is None:
            return self
        least, most = minus(self.after, self.before)
        return self._replace(change=np.minimum(np.maximum(self.change, least), most))


def minus(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left - right[::-1]


def scaled(interval: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """The product with an interval that has no negative number."""
    ends = interval * factor, interval * factor[::-1]
    return np.stack([np.minimum(ends[0][0], ends[1][0]), np.maximum(ends[0][1], ends[1][1])])


def times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    products = left[:, None] * right
    return np.stack([products.min(axis=(0, 1)), products.max(axis=(0, 1))])


def product(factors: Sequence[Shift]) -> Shift:
    """Of quantities that are never negative. Those that stay put come last, where they blur the least."""
    (before, after, change), *others = sorted(factors, key=lambda factor: factor.change is None)
    for other in others:
        if change is not None:
            change = scaled(change, other.after) + (
                0 if other.change is None else scaled(other.change, before)
            )
        before, after = before * other.before, after * other.after
    return Shift(before, after, change)
