"""Concepts as bit sets over the rows, so that one machine word tests 64 rows.

Inside the search a literal is a number: twice its concept's index, plus one if it is negated.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

Body: TypeAlias = tuple[int, ...]
"""A conjunction: its literals' numbers, in ascending order."""

WORD = 64
_MOST_EXACT_WEIGHTS = 32
_WEIGHT_STEP = 1.1
_LARGEST_ROW_TABLE = 2**27


class Layout:
    """Places the rows so that the 64 rows of a word share one class and one weight.

    A weighted count is then a population count for each word, times the word's weight.
    `order` gives the row at each bit; the bits that only fill a word are off in `valid`.
    """

    def __init__(self, labels: np.ndarray, weights: np.ndarray) -> None:
        _, runs, sizes = np.unique(
            _weight_levels(weights) * (labels.max() + 1) + labels, return_inverse=True, return_counts=True
        )
        words = -(-sizes // WORD)
        padding = words * WORD - sizes
        places = np.arange(len(labels)) + np.repeat(np.cumsum(padding) - padding, sizes)
        self.order = np.zeros(words.sum() * WORD, np.intp)
        self.order[places] = np.argsort(runs, kind="stable")
        self.valid = pack(np.bincount(places, minlength=len(self.order)) > 0)
        self.runs = np.repeat(np.arange(len(sizes)), words)
        self.labels = labels[self.order[::WORD]]
        self.weights = (np.bincount(runs, weights) / sizes)[self.runs]
        self.total = float(weights.sum())
        self.classes: list[int] = np.unique(labels).tolist()

    def weigh(self, mask: np.ndarray) -> float:
        return float(np.bitwise_count(mask) @ self.weights)

    def rows_of(self, label: int) -> np.ndarray:
        return np.where(self.labels == label, self.valid, 0)


def _weight_levels(weights: np.ndarray) -> np.ndarray:
    """Each distinct weight pads its own words, so among many, those within a tenth share their mean."""
    distinct, levels = np.unique(weights, return_inverse=True)
    if len(distinct) <= _MOST_EXACT_WEIGHTS:
        return levels
    return np.unique(np.floor(np.log(weights) / np.log(_WEIGHT_STEP)), return_inverse=True)[1]


def pack(truths: np.ndarray) -> np.ndarray:
    return np.packbits(truths, bitorder="little").view(np.uint64)


def unpack(masks: np.ndarray) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(masks).view(np.uint8), axis=-1, bitorder="little").view(bool)


def pack_all(layout: Layout, concepts: Iterable[np.ndarray]) -> np.ndarray:
    """Shape (concepts, words), from each concept's truths in the layout's order."""
    return np.array([pack(truths) for truths in concepts], np.uint64).reshape(-1, len(layout.valid))


@dataclass(frozen=True, eq=False)
class ConceptBits:
    """The concepts that rules may use.

    `costs` has the description length of each literal in nats; an infinite one is never used.
    For each concept, `sizes` says how many literals a reader sees in it, and `groups` is the same
    for near variants, such as the thresholds of one column.
    """

    layout: Layout
    truths: np.ndarray
    costs: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray

    def literal(self, literal: int) -> np.ndarray:
        truths = self.truths[literal >> 1]
        return ~truths if literal & 1 else truths

    def cover(self, body: Iterable[int], within: np.ndarray) -> np.ndarray:
        for literal in body:
            within = within & self.literal(literal)
        return within

    def covered(self, bodies: Iterable[Body], within: np.ndarray) -> np.ndarray:
        union = np.zeros_like(within)
        for body in bodies:
            union |= self.cover(body, within)
        return union

    def table(self, concepts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Shape (rows, concepts), of zeros and ones."""
        words = self.truths[np.ix_(concepts, rows // WORD)]
        return ((words >> (rows % WORD).astype(np.uint64)) & np.uint64(1)).T.astype(np.float32)

    def cost(self, body: Body) -> float:
        """A rule with no literal still has to be stated."""
        return sum(map(self._cost_list.__getitem__, body)) if body else self.usual_cost

    def size(self, body: Body) -> int:
        return int(sum(self.sizes[literal >> 1] for literal in body))

    @cached_property
    def _cost_list(self) -> list[float]:
        return self.costs.tolist()

    @cached_property
    def usual_cost(self) -> float:
        usable = self.costs[np.isfinite(self.costs)]
        return float(np.median(usable)) if len(usable) else 1.0

    @cached_property
    def by_word(self) -> np.ndarray:
        """Shape (words, concepts). NumPy is fastest along the last axis, and small tables have few words."""
        return np.ascontiguousarray(self.truths.T)

    @cached_property
    def by_row(self) -> np.ndarray | None:
        """One byte for each row and concept, eight to a word; None where that would take too much memory."""
        width = -(-len(self.truths) // 8) * 8
        if width * len(self.layout.order) > _LARGEST_ROW_TABLE:
            return None
        table = np.zeros((len(self.layout.order), width), np.uint8)
        table[:, : len(self.truths)] = unpack(self.truths).T
        return table.view(np.uint64)
