"""Choosing among candidate rules the set with the shortest description of itself and its errors."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from neurorules.learn.rules.task import error_cost
from neurorules.relational.relations import EVERY_WORLD, WORLDS

_FIRST_RULE = 4.0
_SMALL = 100
_EXACT_DISCOUNT = 0.55
_RESTARTS = 30
_HIGHEST_ERROR_RATE = 0.35


class Objective:
    """The description length, in nats. A cover is a bit set over the examples, or over examples and worlds.

    `fixed` has the worlds in which the known rules cover each example.
    """

    def __init__(self, labels: np.ndarray, fixed: np.ndarray, *, certain: bool) -> None:
        self.labels, self._certain = labels, certain
        self._unit = 1.0 if certain else 1 / WORLDS
        self._positive, self._negative = (self.cover(own * EVERY_WORLD) for own in (labels, ~labels))
        self.fixed = self.cover(fixed)
        # On few examples hardly any rule pays for its description, so literals get cheaper in proportion.
        self._discount = min(1.0, len(labels) / _SMALL)

    def cover(self, worlds: np.ndarray) -> np.ndarray:
        if not self._certain:
            return worlds
        return np.packbits(np.append(worlds != 0, np.zeros(-len(worlds) % 64, bool))).view(np.uint64)

    def shares(self, cover: np.ndarray) -> np.ndarray:
        """The share of the worlds in which each example is covered."""
        if self._certain:
            return np.unpackbits(cover.view(np.uint8), count=len(self.labels)).astype(float)
        return np.bitwise_count(cover) / WORLDS

    def counts(self, covers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positives and the negatives in each cover."""
        hits, misses = (
            np.bitwise_count(covers & own).sum(axis=-1) for own in (self._positive, self._negative)
        )
        return hits * self._unit, misses * self._unit

    def errors(self, cover: np.ndarray) -> float:
        hits, misses = self.counts(cover | self.fixed)
        return float(self.labels.sum() - hits + misses)

    def cost(self, cover: np.ndarray, rule_cost: float) -> float:
        errors = self.errors(cover)
        if not rule_cost and not self.fixed.any():
            errors = min(errors, len(self.labels) - errors)
        # Noise is never explained whole, so rules that leave next to no error are trusted at a lower price.
        trust = 1 - _EXACT_DISCOUNT / (1 + errors / 2)
        described = self._discount * trust * (rule_cost + _FIRST_RULE * (rule_cost > 0))
        return error_cost(errors, len(self.labels)) + 2 * math.log1p(errors) + described

    def price(self, errors: float) -> float:
        """How many errors one nat of literals has to remove, near this number of errors."""
        rate = min((errors + 1) / (len(self.labels) + 2), _HIGHEST_ERROR_RATE)
        return self._discount / math.log((1 - rate) / rate)


def select(
    objective: Objective,
    covers: np.ndarray,
    costs: np.ndarray,
    start: Sequence[int],
    rng: np.random.Generator,
) -> list[int]:
    """Ruin and rebuild over the candidates, from the set `start`."""

    def union(chosen: Sequence[int]) -> np.ndarray:
        return np.bitwise_or.reduce(covers[list(chosen)]) | objective.fixed

    def total(chosen: Sequence[int]) -> float:
        return objective.cost(union(chosen), costs[list(chosen)].sum())

    def pruned(chosen: list[int]) -> list[int]:
        while chosen:
            shorter = min((chosen[:at] + chosen[at + 1 :] for at in range(len(chosen))), key=total)
            if total(shorter) > total(chosen):
                break
            chosen = shorter
        return chosen

    best = list(start)
    for attempt in range(_RESTARTS):
        lots = rng.random(len(best)) < rng.choice([0.2, 0.5, 1.0]) * (attempt > 0)
        kept = [rule for rule, dropped in zip(best, lots, strict=True) if not dropped]
        banned = [rule for rule in best if rule not in kept and rng.random() < 0.5]
        price = objective.price(objective.errors(union(best)))
        bargains = np.where(
            np.isin(np.arange(len(costs)), banned), np.inf, price * costs * rng.choice([0.1, 0.3, 1])
        )
        chosen = greedy(objective, covers, bargains, kept, rng.choice([1, 3, 100]))
        best = min(best, pruned(greedy(objective, covers, price * costs, chosen, 1)), key=total)
    return best


def greedy(
    objective: Objective, covers: np.ndarray, prices: np.ndarray, start: Sequence[int], strictness: float
) -> list[int]:
    """Add candidates while one's new positives outweigh its price, plus `strictness` for each negative."""
    chosen = list(start)
    while True:
        hits, misses = objective.counts(covers & ~(np.bitwise_or.reduce(covers[chosen]) | objective.fixed))
        gains = hits - strictness * misses - prices
        if gains.max(initial=0) <= 0:
            return chosen
        chosen.append(int(gains.argmax()))
