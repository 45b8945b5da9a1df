"""One class against the rest: counting rows, and the description length that ranks rule sets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurorules.learn.rules.bits import WORD, Body, ConceptBits, unpack

SMALL_TABLE = 50
"""Below this many rows hardly any rule pays for its description, so literals get cheaper in proportion."""

# The nats that it costs to have any rule at all. Without it, one table of pure noise in five gets a rule.
_FIRST_RULE = 4.0
_CACHED_WORDS = 2**16
_CALL_OVERHEAD = 60_000
_BYTE_LIMIT = 255
_HIGHEST_ERROR_RATE = 0.4


@dataclass
class Meter:
    """Work done, in word operations. Budgets count these and not seconds, so one seed gives one result."""

    spent: float = 0.0


class Pricing(NamedTuple):
    """A literal costs its description times `discount`.

    It must also remove the share `worth` of the errors that remain, however sure its gain is.
    """

    discount: float = 1.0
    worth: float = 0.0


def error_cost(errors: float, rows: float) -> float:
    """The nats that it takes to point out the wrong rows: log C(rows, errors), made to rise past a half."""
    named = min(max(errors, 0.0), rows / 2)
    return math.lgamma(rows + 1) - math.lgamma(named + 1) - math.lgamma(rows - named + 1) + errors - named


class Task:
    """Find the rows of class `label` among the `active` ones. `costs` are those of this class's literals."""

    def __init__(
        self,
        bits: ConceptBits,
        label: int,
        active: np.ndarray,
        costs: np.ndarray,
        pricing: Pricing,
        meter: Meter,
    ) -> None:
        self.bits, self.label, self.active, self.meter = bits, label, active, meter
        self.costs = costs
        layout = bits.layout
        own = layout.labels == label
        self._weights = np.column_stack([own * layout.weights, ~own * layout.weights]).astype(np.float32)
        self.positives, negatives = self.weigh(active).tolist()
        self.rows = self.positives + negatives
        self._discount, self._worth = min(pricing.discount, layout.total / SMALL_TABLE), pricing.worth

    def weigh(self, masks: np.ndarray) -> np.ndarray:
        """For masks of shape (..., words), the weight of the class's rows and of the others: (..., 2)."""
        return (np.bitwise_count(masks).astype(np.float32) @ self._weights).astype(np.float64)

    def narrow(self, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a literal leaves of a mask: the class's weight and the others', as (masks, literals)."""
        counts = self._count(masks)
        weights = np.empty((*counts.shape, 2))
        weights[..., 0] = counts
        weights[..., 1] = np.maximum(self.weigh(masks).astype(np.float32)[..., None] - counts, 0)
        weights = weights.reshape(len(masks), 2, -1)
        return weights[:, 0], weights[:, 1]

    def sample(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """The places of some active rows."""
        return np.sort(rng.permutation(np.flatnonzero(unpack(self.active)))[:most])

    def errors(self, bodies: Sequence[Body]) -> float:
        hits, misses = self.weigh(self.bits.covered(bodies, self.active))
        return max(0.0, self.positives - hits + misses)

    def cost(self, bodies: Sequence[Body], errors: float | None = None) -> float:
        """The description length of the rules and of their errors."""
        errors = self.errors(bodies) if errors is None else errors
        rules = self._stretch(errors) * sum(map(self.bits.cost, bodies))
        return error_cost(errors, self.rows) + rules + self._discount * _FIRST_RULE * any(bodies)

    def price(self, errors: float) -> float:
        """How many errors one nat of literals has to remove, near this number of errors."""
        return self._stretch(errors) / self._slope(errors)

    def _slope(self, errors: float) -> float:
        rate = min((errors + 1) / (self.rows + 2), _HIGHEST_ERROR_RATE)
        return math.log((1 - rate) / rate)

    def _stretch(self, errors: float) -> float:
        return max(self._discount, self._worth * errors * self._slope(errors) / self.bits.usual_cost)

    def _count(self, masks: np.ndarray) -> np.ndarray:
        """The same for the concepts alone, as (masks, 2, concepts)."""
        by_word = self.bits.by_word
        self.meter.spent += _CALL_OVERHEAD + 20 * len(masks) * by_word.shape[1]
        if len(masks) * by_word.size <= _CACHED_WORDS:
            self.meter.spent += len(masks) * by_word.size
            return self._weights.T @ np.bitwise_count(masks[:, :, None] & by_word).astype(np.float32)
        sparse = np.bitwise_count(masks).sum(axis=1) < np.count_nonzero(masks, axis=1) * WORD / 10
        by_row = self.bits.by_row if by_word.size > _CALL_OVERHEAD else None
        return np.array(
            [
                self._count_rows(mask, by_row).T if few and by_row is not None else self._count_words(mask)
                for mask, few in zip(masks, sparse, strict=True)
            ]
        )

    def _count_words(self, mask: np.ndarray) -> np.ndarray:
        by_word, words = self.bits.by_word, np.flatnonzero(mask)
        self.meter.spent += len(words) * by_word.shape[1]
        counts, step = np.zeros((2, by_word.shape[1]), np.float32), max(1, _CACHED_WORDS // by_word.shape[1])
        for start in range(0, len(words), step):
            some = words[start : start + step]
            both = by_word.take(some, axis=0)
            both &= mask[some, None]
            counts += self._weights[some].T @ np.bitwise_count(both).astype(np.float32)
        return counts

    def _count_rows(self, mask: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        """Add up the few rows of a sparse mask, eight concepts to a word, in chunks that fit a byte."""
        rows = np.flatnonzero(unpack(mask))
        self.meter.spent += _CALL_OVERHEAD / 2 + len(rows) * by_row.shape[1]
        if not len(rows):
            return np.zeros((len(self.bits.truths), 2))
        runs = self.bits.layout.runs[rows // WORD]
        opens_chunk = np.ones(len(rows), bool)
        opens_chunk[1:] = runs[1:] != runs[:-1]
        opens_chunk[::_BYTE_LIMIT] = True
        starts = np.flatnonzero(opens_chunk)
        counts = np.add.reduceat(by_row.take(rows, axis=0), starts).view(np.uint8)
        return (counts.T @ self._weights[rows[starts] // WORD])[: len(self.bits.truths)]
