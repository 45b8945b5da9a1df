"""One class against the rest: counting rows, and the description length that ranks rule sets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurorules.learn.rules.bits import WORD, Body, ConceptBits, unpack

SMALL_TABLE = 50
"""Below this many rows hardly any rule pays for its description, so literals get cheaper in proportion."""

# The nats that it costs to have any rule at all. Without it, one table of pure noise in five gets a rule.
_FIRST_RULE = 4.0
_CACHED_WORDS = 2**15
_CALL_OVERHEAD = 60_000
_BYTE_LIMIT = 255
_HIGHEST_ERROR_RATE = 0.4


@dataclass
class Meter:
    """Work done, in word operations. Budgets count these and not seconds, so one seed gives one result."""

    spent: float = 0.0


def error_cost(errors: float, rows: float) -> float:
    """The nats that it takes to point out the wrong rows: log C(rows, errors), made to rise past a half."""
    named = min(max(errors, 0.0), rows / 2)
    return math.lgamma(rows + 1) - math.lgamma(named + 1) - math.lgamma(rows - named + 1) + errors - named


class Task:
    """Find the rows of class `label` among the `active` ones.

    A literal must remove at least the share `worth` of the errors that remain, however sure its gain is.
    """

    def __init__(self, bits: ConceptBits, label: int, active: np.ndarray, worth: float, meter: Meter) -> None:
        self.bits, self.label, self.active, self.worth, self.meter = bits, label, active, worth, meter
        layout = bits.layout
        own = layout.labels == label
        self._weights = np.column_stack([own * layout.weights, ~own * layout.weights]).astype(np.float32)
        self.positives, negatives = self.weigh(active).tolist()
        self.rows = self.positives + negatives
        self._discount = min(1.0, layout.total / SMALL_TABLE)

    def weigh(self, masks: np.ndarray) -> np.ndarray:
        """For masks of shape (..., words), the weight of the class's rows and of the others: (..., 2)."""
        return (np.bitwise_count(masks).astype(np.float32) @ self._weights).astype(np.float64)

    def narrow(self, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a literal leaves of a mask: the class's weight and the others', as (masks, literals)."""
        concepts = len(self.bits.truths)
        weights = np.empty((2, len(masks), concepts, 2))
        weights[..., 0] = self._count(masks).transpose(2, 0, 1)
        weights[..., 1] = self.weigh(masks).T[..., None] - weights[..., 0]
        hits, misses = np.maximum(weights, 0).reshape(2, len(masks), 2 * concepts)
        return hits, misses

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
        return max(self._discount, self.worth * errors * self._slope(errors) / self.bits.usual_cost)

    def _count(self, masks: np.ndarray) -> np.ndarray:
        truths = self.bits.truths
        self.meter.spent += _CALL_OVERHEAD + 20 * len(masks) * len(truths)
        if truths.size <= _CACHED_WORDS // 4:
            self.meter.spent += len(masks) * truths.size
            return self.weigh(masks[:, None] & truths)
        sparse = np.bitwise_count(masks).sum(axis=1) < len(self.active) * WORD / 10
        by_row = self.bits.by_row if truths.size > _CALL_OVERHEAD else None
        return np.array(
            [
                self._count_rows(mask, by_row) if few and by_row is not None else self._count_words(mask)
                for mask, few in zip(masks, sparse, strict=True)
            ]
        )

    def _count_words(self, mask: np.ndarray) -> np.ndarray:
        truths = self.bits.truths
        self.meter.spent += truths.size
        step = max(1, _CACHED_WORDS // len(mask))
        return np.concatenate([self.weigh(truths[i : i + step] & mask) for i in range(0, len(truths), step)])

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
