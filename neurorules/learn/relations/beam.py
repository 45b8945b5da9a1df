"""A beam search for candidate rules.

A literal that only brings in a variable gains nothing, so each is tried together with every test of that
variable, and a few are kept for another level on trust.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from neurorules.learn.relations.refinement import CALL_WORK, Options, Refiner, Sample
from neurorules.learn.relations.space import Space
from neurorules.relational.joins import ANY, Body, Literal, Matches, TooLarge, in_running_order

_MOST_ROWS = 120_000
_MOST_OPENINGS = 30
_CANDIDATES = 20
_STRICT = 5.0
# A body stays in the beam while its best possible gain is this share of the best gain so far.
_HOPE = 0.5


@dataclass
class Budget:
    """Work counts rows and not seconds, so one seed gives one result, short of the time limit."""

    deadline: float
    spent: float = 0.0

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline


class Beam:
    """Looks for bodies that cover the sample's positives. A nat of literals is worth `price` examples."""

    def __init__(
        self, space: Space, sample: Sample, price: float, budget: Budget, rng: np.random.Generator
    ) -> None:
        self._space, self._sample, self._price, self._budget, self._rng = space, sample, price, budget, rng
        positives, negatives, *_ = sample.weights.sum(axis=1)
        self._base_rate = positives / (positives + negatives)
        # How much the beam cares for coverage, beside precision, differs from search to search.
        self._breadth = rng.choice([0.3, 0.5, 0.8])
        self._best_gain = 0.0
        self._covers = Counter[float]()
        self._seen: set[frozenset[Literal]] = set()
        self._found: dict[float, dict[Body, float]] = {1.0: {}, _STRICT: {}}

    def run(self, roots: Sequence[Body], width: int, work: float) -> list[Body]:
        """The best bodies by gain, and the best where a covered negative counts `_STRICT` times."""
        beam, limit = list(roots), self._budget.spent + work
        for level in range(self._space.max_body):
            share = self._budget.spent + (limit - self._budget.spent) / max(1, 4 - level)
            options, opened = list[Options](), list[tuple[float, Body]]()
            for body in beam:
                if self._budget.out_of_time or (options and self._budget.spent > share):
                    break
                options += self._expand(body, opened)
            if not options:
                break
            refined = self._best(options, width)
            trusted = [body for _, body in sorted(opened, key=lambda pair: -pair[0])[: width // 2]]
            beam = [
                body for at in range(width) for body in (*refined[2 * at : 2 * at + 2], *trusted[at : at + 1])
            ]
        ranked = (sorted(found, key=found.__getitem__, reverse=True) for found in self._found.values())
        return list(dict.fromkeys(body for bodies in ranked for body in bodies[:_CANDIDATES]))

    def _expand(self, body: Body, opened: list[tuple[float, Body]]) -> Iterator[Options]:
        if frozenset(body) in self._seen or len(body) >= self._space.max_body:
            return
        self._seen.add(frozenset(body))
        if (matches := self._matches(body)) is None:
            return
        refiner = Refiner(self._space, self._sample, body, matches)
        yield from refiner.options()
        self._budget.spent += refiner.work
        if len(body) + 2 > self._space.max_body:
            return
        children = []
        for literal in refiner.openings():
            longer = (*body, literal)
            if self._space.allows(longer) and (joined := self._joined(matches, literal)) is not None:
                child = Refiner(self._space, self._sample, longer, joined)
                self._budget.spent += child.work
                if (
                    child.counts[3]
                    and self._hopeful(child.counts[0], self._space.cost(longer))
                    and not _repeats(matches, joined)
                ):
                    children.append((child.counts[0] * self._rng.uniform(0.8, 1), longer, child))
                    children = sorted(children, key=lambda each: -each[0])[:_MOST_OPENINGS]
        for _, longer, child in children:
            child.work = 0
            yield from child.options(child.types.keys() - refiner.types.keys())
            self._budget.spent += child.work
            promise = self._promise(child.counts[0], child.counts[1], self._space.cost(longer))
            opened.append((float(promise) * self._rng.uniform(0.7, 1), longer))

    def _matches(self, body: Body) -> Matches | None:
        matches: Matches | None = Matches.of(self._sample.atoms)
        for literal in in_running_order(body, self._space.target.arity) or body:
            matches = matches and self._joined(matches, literal)
        return matches

    def _joined(self, matches: Matches, literal: Literal) -> Matches | None:
        self._budget.spent += CALL_WORK + len(matches)
        try:
            return matches.join(literal, self._space.database, _MOST_ROWS) or None
        except TooLarge:
            return None

    def _hopeful(self, hits: np.ndarray, costs: np.ndarray | float) -> np.ndarray:
        return hits - self._price * costs > _HOPE * self._best_gain

    def _promise(self, hits: np.ndarray, misses: np.ndarray, costs: np.ndarray | float) -> np.ndarray:
        precision = (hits + 2 * self._base_rate) / (hits + misses + 2)
        return np.maximum(hits - self._price * costs / 2, 0) ** self._breadth * (
            precision - 0.9 * self._base_rate
        )

    def _best(self, options: list[Options], width: int) -> list[Body]:
        """Note the best of these refinements as candidates, and give those most worth refining further."""
        hits, misses, marks, seeded = np.concatenate([each.counts for each in options], axis=1)
        body_costs = {body: self._space.cost(body) for body in {each.body for each in options}}
        costs = np.concatenate([each.costs + body_costs[each.body] for each in options])
        ends = np.cumsum([len(each.costs) for each in options])

        def top(
            scores: np.ndarray, count: int, covers: Counter[float], alike: int
        ) -> Iterator[tuple[Body, float]]:
            """At most `alike` bodies with the same cover, and few that differ in one literal only."""
            siblings, bodies = Counter[int](), set[frozenset[Literal]]()
            leaders = np.argpartition(-scores, min(200 * count, len(scores) - 1))[: 200 * count]
            for index in leaders[np.lexsort((costs[leaders], -scores[leaders].astype(np.float32)))].tolist():
                group = int(np.searchsorted(ends, index, "right"))
                if scores[index] == -np.inf or len(bodies) == count:
                    return
                if covers[marks[index]] < alike and siblings[group] < 4:
                    own = options[group]
                    literal = own.literal(index - ends[group] + len(own.costs))
                    body = (*own.body, literal)
                    if self._space.allows(body) and literal not in own.body and frozenset(body) not in bodies:
                        covers[marks[index]] += 1
                        siblings[group] += 1
                        bodies.add(frozenset(body))
                        yield body, scores[index]

        for strictness, found in self._found.items():
            gains = hits - strictness * misses - self._price * costs
            found.update(top(np.where(gains > 0, gains, -np.inf), _CANDIDATES, Counter(), 1))
        self._best_gain = gains[seeded > 0].max(initial=self._best_gain)
        worth = (seeded > 0) & (misses > 0.01) & self._hopeful(hits, costs + 2)
        promising = top(np.where(worth, self._promise(hits, misses, costs), -np.inf), width, self._covers, 2)
        return [self._with_names(body) for body, _ in promising]

    def _with_names(self, body: Body) -> Body:
        """Variables in place of the last literal's `_`, so that later literals can speak of them."""
        last = body[-1]
        given = [position for position, arg in enumerate(last.args) if arg != ANY]
        if last.negated or last.args.count(ANY) not in (1, 2) or self._space.strays(last.predicate, given):
            return body
        unused = iter(range(max(self._space.origins(body)) + 1, 2**31))
        return (
            *body[:-1],
            last._replace(args=tuple(next(unused) if arg == ANY else arg for arg in last.args)),
        )


def _repeats(matches: Matches, joined: Matches) -> bool:
    """Whether the new variables only ever equal old ones."""
    new = (column for variable, column in joined.columns.items() if variable not in matches.columns)
    return all(any(np.array_equal(column, joined.columns[old]) for old in matches.columns) for column in new)
