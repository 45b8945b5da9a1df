"""The rules without recursion: search for candidates, select among all so far, and again on what is left."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from neurorules.learn.relations.beam import Beam, Budget
from neurorules.learn.relations.refinement import CALL_WORK, Sample
from neurorules.learn.relations.selection import Objective, greedy, select
from neurorules.learn.relations.space import Space
from neurorules.relational.joins import ANY, TESTS, Body, TooLarge, covering, in_running_order

_SAMPLED = (400, 400, 800)
_WIDTH = 12
_BARGAIN = 0.3
_PATIENCE = 4
_BODY_WORK = 3e6
_SEED_WORK = 3e7
_WORK = 6e8
MOST_ROUNDS = 30


class Search:
    """Holds the `bodies` of all candidates, and the indices of the `chosen` ones."""

    def __init__(
        self, space: Space, atoms: np.ndarray, objective: Objective, budget: Budget, rng: np.random.Generator
    ) -> None:
        self.space, self.atoms, self.objective, self.budget, self.rng = space, atoms, objective, budget, rng
        self.bodies: list[Body] = []
        self.chosen: list[int] = []
        self._covers: list[np.ndarray] = []
        self._costs: list[float] = []
        self._by_cover: dict[bytes, int] = {}
        self._tried: set[frozenset[object]] = set()
        self._tempting = np.zeros(len(atoms), bool)

    @property
    def rules(self) -> list[Body]:
        return [self.bodies[index] for index in self.chosen]

    @property
    def cost(self) -> float:
        return self.objective.cost(self.union(self.chosen), sum(self._costs[index] for index in self.chosen))

    def union(self, chosen: Sequence[int]) -> np.ndarray:
        return np.bitwise_or.reduce([self.objective.fixed, *(self._covers[index] for index in chosen)])

    def run(self, advance: Callable[[], None]) -> None:
        idle, fewest = 0, np.inf
        for _ in range(MOST_ROUNDS):
            if idle >= self._patience() or self.budget.out_of_time or self.budget.spent > _WORK:
                break
            before = self.cost
            self._search_broadly(idle)
            self._search_from_seeds(idle)
            while self._select():
                pass
            errors = self.objective.errors(self.union(self._most_exact()))
            idle = 0 if self.cost < before - 0.1 or errors < 0.7 * fewest else idle + 1
            fewest = min(fewest, errors)
            advance()

    def _patience(self) -> int:
        """How many rounds may bring nothing. A few literals that leave no error are hard to better."""
        if self.objective.errors(self.union(self.chosen)):
            return _PATIENCE
        return min(_PATIENCE, sum(map(len, self.rules)) // 2)

    def _search_broadly(self, idle: int) -> None:
        """For the positives that the rules leave, or, once that has failed, for those of some rules too."""
        errors = self.objective.errors(self.union(self.chosen))
        dropped = []
        if idle or not errors:
            dropped = self.rng.permutation(self.chosen)[
                : 1 + self.rng.integers(1 + len(self.chosen) // 2)
            ].tolist()
        roots: list[Body] = [()]
        for index in dropped * (idle % 2):
            roots += [self.bodies[index], *self._shortened(self.bodies[index])]
        sample = self.sample(self.union([index for index in self.chosen if index not in dropped]))
        self._beam(sample, roots, self.objective.price(errors / 2) / 2, _WIDTH * (1 + idle // 2))
        self._select()

    def _search_from_seeds(self, idle: int) -> None:
        """Small exact rules are lost in a broad search. A narrow one looks for each, around one positive."""
        limit = self.budget.spent + _SEED_WORK
        while self.budget.spent < limit and not self.budget.out_of_time:
            exact = self._most_exact()
            if (idle and self.rng.random() < 0.5) or not self.objective.errors(self.union(exact)):
                # Rules that fit by chance hide the positives that a true rule would explain.
                exact = [index for index in exact if index in self.chosen or self.rng.random() < 0.5]
            cover = self.union(exact)
            # Among constants and thresholds some always fit by chance, and they crowd a narrow beam.
            sample = replace(self.sample(cover, seeded=True), plain=self.rng.random() < 0.5)
            if not sample.weights[0].any():
                return
            self._beam(
                sample, [()], _BARGAIN * self.objective.price(self.objective.errors(cover) / 2), _WIDTH // 2
            )
            self.budget.spent += CALL_WORK * 100 + len(self.atoms)

    def _beam(self, sample: Sample, roots: list[Body], price: float, width: int) -> None:
        if sample.weights[0].any():
            self._add(
                Beam(self.space, sample, price, self.budget, self.rng).run(roots, width, width * _BODY_WORK)
            )

    def _most_exact(self) -> list[int]:
        """The chosen rules, and all that add positives and no negative. Together they may come to pay."""
        if not self.bodies:
            return []
        prices = 1 + 0.01 * np.array(self._costs)
        return greedy(self.objective, np.array(self._covers), prices, self.chosen, strictness=100)

    def _select(self) -> bool:
        """Choose afresh, and say whether the choice has variants that are new."""
        if self.bodies:
            covers, costs = np.array(self._covers), np.array(self._costs)
            self.chosen = select(self.objective, covers, costs, self.chosen, self.rng)
        return self._add(
            variant for body in self.rules for variant in (*self._shortened(body), *self._turned(body))
        )

    def _add(self, bodies: Iterable[Body]) -> bool:
        """Of the bodies that cover the same examples, the cheapest is kept."""
        before = len(self._tried)
        for body in list(bodies):
            ordered = self.runnable(body)
            if not ordered or frozenset(ordered) in self._tried or (self.budget.out_of_time and self.chosen):
                continue
            self._tried.add(frozenset(ordered))
            self.budget.spent += len(ordered) * (CALL_WORK + min(len(self.atoms), 10_000))
            try:
                worlds = covering(ordered, self.atoms, self.space.database)
            except TooLarge:
                continue
            cover, cost = self.objective.cover(worlds), self.space.cost(ordered)
            hits, misses = self.objective.counts(cover)
            if hits > misses:
                self._tempting |= worlds != 0
                index = self._by_cover.setdefault(cover.tobytes(), len(self.bodies))
                if index == len(self.bodies):
                    self._covers.append(cover)
                    self._costs.append(cost)
                    self.bodies.append(ordered)
                elif cost < self._costs[index]:
                    self.bodies[index], self._costs[index] = ordered, cost
        return len(self._tried) > before

    def runnable(self, body: Body) -> Body | None:
        ordered = in_running_order(body, self.space.target.arity)
        return ordered if ordered is not None and self.space.allows(ordered) else None

    def _shortened(self, body: Body) -> Iterator[Body]:
        """The body less one literal, and less those that then hang on nothing."""
        for at, literal in enumerate(body):
            shorter = self.runnable(body[:at] + body[at + 1 :])
            if shorter is None:
                bound, kept = set(range(self.space.target.arity)), []
                for other in body:
                    needs = other.variables if other.negated or other.predicate in TESTS else ()
                    if other != literal and bound.intersection(other.variables) and bound.issuperset(needs):
                        kept.append(other)
                        bound.update(other.variables)
                shorter = self.runnable(tuple(kept))
            if shorter:
                yield shorter

    def _turned(self, body: Body) -> Iterator[Body]:
        """The body with the arguments of one literal swapped, or with `_` for a constant."""
        for at, literal in enumerate(body):
            if literal.predicate in TESTS:
                continue
            variants = [tuple(max(arg, ANY) for arg in literal.args)]
            if len(literal.args) == 2 and len(set(self.space.types[literal.predicate])) == 1:
                variants.append(literal.args[::-1])
            yield from ((*body[:at], literal._replace(args=args), *body[at + 1 :]) for args in variants)

    def sample(self, cover: np.ndarray, *, seeded: bool = False) -> Sample:
        """The examples outside a cover, weighted. Negatives that a candidate covers are sampled apart."""
        left, labels = 1 - self.objective.shares(cover), self.objective.labels
        picks, weights = [], []
        strata = (labels, ~labels & self._tempting, ~labels & ~self._tempting)
        for stratum, size in zip(strata, _SAMPLED, strict=True):
            members = np.flatnonzero(stratum & (left > 0))
            picks.append(self.rng.permutation(members)[:size])
            weights.append(left[picks[-1]] * max(1, len(members) / size))
        picked, weight = np.concatenate(picks), np.concatenate(weights)
        marks = self.rng.integers(1, 2**12, len(picked))
        seeds = np.arange(len(picked)) < (1 if seeded else len(picks[0]))
        rows = [weight * labels[picked], weight * ~labels[picked], marks, seeds]
        return Sample(self.atoms[picked], np.array(rows, np.float32))
