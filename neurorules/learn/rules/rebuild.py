"""The rules of one class, by ruin and rebuild: drop some, grow new ones, keep the set if it is shorter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from neurorules.learn.rules.bits import Body, ConceptBits
from neurorules.learn.rules.grow import Found, Terms, grow, polish, stem_masks
from neurorules.learn.rules.task import Task

_STRICT = 4.0
_FEW_ROWS = 2000
_MOST_PASSES = 4
# Few rules are soon searched through: patience is at most so many rounds, and one more for two rules.
# A round renews it if it shortens the description by this share. Rules that compete for room take longer.
_QUICK, _THOROUGH = (3, 3e-3), (20, 1e-3)


class SizeLimits(NamedTuple):
    rules: float = math.inf
    literals: float = math.inf

    def left_after(self, bits: ConceptBits, bodies: Sequence[Body]) -> SizeLimits:
        return SizeLimits(self.rules - len(bodies), self.literals - sum(map(bits.size, bodies)))

    @property
    def exceeded(self) -> bool:
        return self.rules < 0 or self.literals < 0


def cheapest_cut(task: Task, bodies: list[Body], *, whole_rule: bool) -> tuple[float, list[Body]]:
    """Drop the rule or literal that is missed least. Gives the errors added for each, and the rules left."""
    cuts = []
    for index, (body, free) in enumerate(zip(bodies, left_by_others(task, bodies), strict=True)):
        others = bodies[:index] + bodies[index + 1 :]
        gain, *stem_gains = task.weigh(stem_masks(task, body, free)) @ (1, -1)
        cuts.append((gain / (1 if whole_rule else max(1, task.bits.size(body))), others))
        if not whole_rule and len(body) > 1:
            for place, stem_gain in enumerate(stem_gains):
                loss = (gain - stem_gain) / task.bits.size(body[place : place + 1])
                cuts.append((loss, [*others, body[:place] + body[place + 1 :]]))
    return min(cuts, key=lambda cut: cut[0], default=(math.inf, bodies))


def left_by_others(task: Task, bodies: Sequence[Body]) -> list[np.ndarray]:
    """For each rule, the active rows that no other rule covers."""
    covers = [task.bits.cover(body, task.active) for body in bodies]
    once, twice = np.zeros_like(task.active), np.zeros_like(task.active)
    for cover in covers:
        twice |= once & cover
        once |= cover
    return [(task.active & ~once) | (cover & ~twice) for cover in covers]


class Rebuilder:
    """Holds the best `bodies` so far and their `cost`."""

    def __init__(
        self, task: Task, limits: SizeLimits, rng: np.random.Generator, start: Iterable[Body] = ()
    ) -> None:
        self.task, self.limits, self.rng = task, limits, rng
        self.bodies: list[Body] = []
        self.cost = task.cost([])
        self._rounds = 0
        # What a nat of literals is worth where the limits bind, and not the description length.
        self._scarcity = 0.0
        self._polished: dict[tuple[Body, float, float, int], Found] = {}
        if start := [self._allowed(body) for body in start]:
            self._offer(self._settle(self._adopt(start)))

    def run(self, patience: int, work: float, *, thorough: bool = False) -> Rebuilder:
        """Go on until `patience` rounds bring no progress, or the `work` is spent.

        A search with no rules to start from has one round whatever the budget.
        """
        limit, idle = self.task.meter.spent + work, 0
        least, progress = _THOROUGH if thorough or self.limits != SizeLimits() else _QUICK
        while idle < min(patience, least + len(self.bodies) / 2) and not self._unbeatable():
            if self.task.meter.spent >= limit and (self._rounds or self.bodies):
                break
            before = self.cost
            self._offer(self._settle(self._rebuild(self._ruin())))
            self._rounds += 1
            idle = 0 if self.cost < before * (1 - progress) else idle + 1
        return self

    def _allowed(self, literals: Iterable[int]) -> Body:
        return tuple(sorted(literal for literal in literals if self.task.costs[literal] < np.inf))

    def _unbeatable(self) -> bool:
        return sum(map(self.task.bits.size, self.bodies)) <= 1 and not self.task.errors(self.bodies)

    def _offer(self, bodies: list[Body]) -> None:
        if (cost := self.task.cost(bodies)) <= self.cost:
            self.bodies, self.cost = bodies, cost

    def _price(self, bodies: list[Body]) -> float:
        return self.task.price(self.task.errors(bodies))

    def _adopt(self, start: list[Body]) -> list[Body]:
        """Keep the starting rules that pay as they are, then whatever can be made of the others."""
        task, bits = self.task, self.task.bits
        terms = Terms(min(self._price(start), self._price([])) / 2)
        kept, doubtful, free = [], [], task.active
        for body in start:
            cover = bits.cover(body, free)
            if task.weigh(cover) @ (1, -1) > terms.price * bits.cost(body):
                kept.append(body)
                free = free & ~cover
            else:
                doubtful.append(body)
        for body in doubtful:
            if (found := polish(task, body, free, terms)).gain > 0:
                kept.append(found.body)
                free = free & ~bits.cover(found.body, free)
        return kept

    def _ruin(self) -> list[Body]:
        """Drop rules at random, or one rule with those most like it, or the least precise ones."""
        bodies, rng = self.bodies, self.rng
        if not bodies:
            return []
        doom = rng.random(len(bodies))
        if self._rounds % 5 == 4:
            return [body for body, lot in zip(bodies, doom, strict=True) if lot < 0.1]
        match rng.integers(3):
            case 0:
                groups = [{self.task.bits.groups[literal >> 1] for literal in body} for body in bodies]
                chosen = groups[rng.integers(len(bodies))]
                doom += [len(chosen & other) for other in groups]
            case 1:
                covers = np.array([self.task.bits.cover(body, self.task.active) for body in bodies])
                hits, misses = self.task.weigh(covers).T
                doom *= (misses + 0.1) / (hits + misses + 1)
        dropped = rng.integers(1, max(2, round(0.4 * len(bodies))) + 1)
        return [bodies[index] for index in np.argsort(-doom, kind="stable")[dropped:]]

    def _rebuild(self, bodies: list[Body]) -> list[Body]:
        # On few rows, rules that only pay together need a lower price to get in one by one.
        bargains = (0.25, 0.5, 1.0) if self.task.rows < _FEW_ROWS else (0.6, 1.0)
        price = max(self._price(self.bodies), self._scarcity) * self.rng.choice(bargains)
        # A wide rule with many errors hides the precise rules beneath it, so those sometimes go first.
        if self._rounds % 2 == 0:
            odds = self.task.positives / max(self.task.rows - self.task.positives, 1)
            strictness = _STRICT * (max(1, odds) if self._rounds % 4 else 1)
            bodies = self._cover(bodies, Terms(price, strictness))
        return self._cover(bodies, Terms(price))

    def _cover(self, bodies: list[Body], terms: Terms) -> list[Body]:
        task, bodies = self.task, list(bodies)
        free = task.active & ~task.bits.covered(bodies, task.active)
        failures = 0
        while failures < (2 if terms.strictness == 1 else 1) and len(bodies) < 2 * min(self.limits) + 2:
            stems = self._stems(bodies) if failures else [()]
            found = polish(task, grow(task, free, terms, self.rng, stems).body, free, terms)
            if found.gain > 0:
                bodies.append(found.body)
                free = free & ~task.bits.cover(found.body, free)
            failures = 0 if found.gain > 0 else failures + 1
        return bodies

    def _stems(self, bodies: list[Body]) -> list[Body]:
        """Parts of the rules at hand, with a literal turned round here and there: rules come in families."""
        stems = set()
        for index in self.rng.permutation(len(bodies))[:8]:
            lots = self.rng.random(len(bodies[index]))
            parts = (
                literal ^ int(lot < 0.2)
                for literal, lot in zip(bodies[index], lots, strict=True)
                if lot < 0.7
            )
            stems.add(self._allowed(parts))
        return sorted(stems) or [()]

    def _settle(self, bodies: list[Body]) -> list[Body]:
        """Polish each rule against the others, and cut the set down to the limits."""
        bodies = self._polish_all(bodies, self._price(bodies), SizeLimits())
        scarcity = 0.0
        while (left := self.limits.left_after(self.task.bits, bodies)).exceeded:
            loss, bodies = cheapest_cut(self.task, bodies, whole_rule=left.rules < 0)
            scarcity = loss / self.task.bits.usual_cost if left.rules >= 0 else 0.0
            if not self.limits.left_after(self.task.bits, bodies).exceeded:
                # Where no rule survives the cuts, a shorter one may still fit: polishing builds it up.
                seeds = bodies or [()] * (min(self.limits) >= 1)
                bodies = self._polish_all(seeds, self._price(bodies), self.limits)
        self._scarcity = (self._scarcity + scarcity) / 2
        return bodies

    def _polish_all(self, bodies: list[Body], price: float, limits: SizeLimits) -> list[Body]:
        terms = Terms(float(f"{price:.2g}"))
        for _ in range(_MOST_PASSES):
            before = set(bodies)
            bodies = [bodies[index] for index in self.rng.permutation(len(bodies))]
            frees = left_by_others(self.task, bodies)
            for index in reversed(range(len(bodies))):
                room = limits.left_after(self.task.bits, bodies[:index] + bodies[index + 1 :]).literals
                found = self._polish(bodies[index], frees[index], terms, room)
                if found.gain <= 0 or found.body != bodies[index]:
                    bodies[index : index + 1] = [found.body] if found.gain > 0 else []
                    frees = left_by_others(self.task, bodies)
            if set(bodies) == before:
                break
        return bodies

    def _polish(self, body: Body, free: np.ndarray, terms: Terms, room: float) -> Found:
        key = (body, terms.price, room, int(free.sum()))
        if key not in self._polished:
            self._polished[key] = polish(self.task, body, free, terms, room)
        return self._polished[key]
