"""Recursive rules. Steps are proposed from what the labels show one call away, and judged by running them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neurorules.learn.relations.refinement import CALL_WORK, Refiner, applied, tuples_of
from neurorules.learn.relations.search import Search
from neurorules.learn.relations.selection import greedy
from neurorules.relational.joins import ANY, Body, Literal, Matches, TooLarge, covering
from neurorules.relational.recursion import Calls, Step
from neurorules.relational.relations import EVERY_WORLD, WORLDS, Keys

_MOST_ROWS = 60_000
_MOST_CALLS = 3_000_000
_STEPS_TRIED = 16
_BASES_TRIED = 24
_FEW_CALLS = 20_000
_NARROWED = 5
_MOST_STEPS = 4
# Of two steps that say the same, the one that moves the first argument is the usual one.
_BACKWARD_STEP = 0.05
_PROPOSING_WORK = 6e7
_RUNNING_WORK = 2e8


class Theory(NamedTuple):
    """Rules for the target, the examples that they cover, and the description length of it all."""

    bases: list[Body]
    steps: list[Step]
    cover: np.ndarray
    cost: float


def with_recursion(search: Search, known_bases: Sequence[Body], known_steps: Sequence[Step]) -> Theory:
    """The shortest theory found, less the known rules. It is the search's own unless recursion pays."""
    best = Theory(search.rules, [], search.union(search.chosen), search.cost)
    recursion = _Recursion(search, known_bases, known_steps)
    steps = recursion.proposals()
    limit = search.budget.spent + _RUNNING_WORK
    leader = recursion.run([]) if known_steps else None
    for _ in range(_MOST_STEPS):
        taken, tried = leader.steps if leader else [], []
        for step in steps:
            if search.budget.out_of_time or search.budget.spent > limit:
                break
            if step not in taken and (theory := recursion.run([*taken, step])):
                tried.append(theory)
        tried.sort(key=lambda theory: theory.cost)
        if not tried or (leader and tried[0].cost >= leader.cost):
            break
        leader, steps = tried[0], [theory.steps[-1] for theory in tried]
        if not search.objective.errors(leader.cover):
            break
    # Known steps also run on the search's rules, so only a theory that was run with them has a true cost.
    return (
        leader
        if leader and (known_steps or (leader.cost < best.cost and (leader.bases or known_bases)))
        else best
    )


class _Recursion:
    def __init__(self, search: Search, known_bases: Sequence[Body], known_steps: Sequence[Step]) -> None:
        self._search, self._space, self._objective = search, search.space, search.objective
        self._known_bases, self._known_steps = known_bases, known_steps
        self._sample = search.sample(np.zeros_like(self._objective.fixed))
        self._price = self._objective.price(self._objective.errors(search.union(search.chosen)) / 2)
        self._positives = Keys(list(search.atoms[self._objective.labels].T))
        self._literals, seldom_wrong = self._single_literals()
        self._bases = list(dict.fromkeys([*search.rules, *seldom_wrong]))

    def run(self, steps: list[Step]) -> Theory | None:
        """The best theory with these steps. What several bases cover is the union of what each does."""
        try:
            calls = Calls([*self._known_steps, *steps], self._search.atoms, self._space.database, _MOST_CALLS)
            known = [np.zeros(len(calls.atoms), np.uint64), *self._holding(self._known_bases, calls).values()]
            holding = self._holding(self._bases, calls) | self._narrowed(calls)
        except TooLarge:
            self._search.budget.spent += 10 * _MOST_CALLS
            return None
        bases, covers = list(holding), self._covers([np.bitwise_or.reduce(known), *holding.values()], calls)
        costs = np.array([0, *map(self._space.cost, bases)])
        step_cost = sum(
            self._space.cost(self._whole(step)) + _BACKWARD_STEP * (step.call[0] == 0) for step in steps
        )
        theories = []
        for strictness in (1, 100):
            chosen = greedy(self._objective, covers, self._price * costs, [0], strictness)
            for kept in (chosen[:size] for size in range(1, len(chosen) + 1)):
                cover = np.bitwise_or.reduce(covers[kept])
                cost = self._objective.cost(cover, step_cost + costs[kept].sum())
                theories.append(Theory([bases[index - 1] for index in kept[1:]], steps, cover, cost))
        return min(theories, key=lambda theory: theory.cost)

    def _holding(self, bodies: Sequence[Body], calls: Calls) -> dict[Body, np.ndarray]:
        """The worlds in which each body holds of each atom that is called."""
        self._search.budget.spent += len(bodies) * (4 * CALL_WORK + len(calls.atoms))
        return {body: covering(body, calls.atoms, self._space.database) for body in bodies}

    def _narrowed(self, calls: Calls) -> dict[Body, np.ndarray]:
        """Bases of two literals, of which the first reaches the most positives and the second narrows it."""
        if len(calls.atoms) > _FEW_CALLS or not self._literals:
            return {}
        singles = self._holding(self._literals, calls)
        hits, misses = self._objective.counts(self._covers(list(singles.values()), calls))
        broad = [self._literals[index] for index in np.lexsort((misses, -hits))[:_NARROWED] if misses[index]]
        pairs = ((first, second) for first in broad for second in singles if first != second)
        return {a + b: singles[a] & singles[b] for a, b in pairs if self._space.allows(a + b)}

    def _covers(self, holdings: list[np.ndarray], calls: Calls) -> np.ndarray:
        """What each base covers through the calls. Where all is certain, each takes one world of a run."""
        together = WORLDS if self._space.certain else 1
        covers = []
        for start in range(0, len(holdings), together):
            self._search.budget.spent += 10 * CALL_WORK + len(calls)
            batch = holdings[start : start + together]
            masks = [np.uint64(1 << bit) if together > 1 else EVERY_WORLD for bit in range(len(batch))]
            reached = calls.covering(np.bitwise_or.reduce(list(map(np.bitwise_and, batch, masks))))
            covers += [self._objective.cover(reached & mask) for mask in masks]
        return np.array(covers)

    def proposals(self) -> list[Step]:
        """The steps whose call, where it is known to hold, best predicts the head, and the shortest."""
        limit, ranked = self._search.budget.spent + _PROPOSING_WORK, list[tuple[float, Step]]()
        for body, matches in self._paths():
            if self._search.budget.out_of_time or self._search.budget.spent > limit:
                break
            types = {v: self._space.type_of(place) for v, place in self._space.origins(body).items()}
            for call in tuples_of(self._space.types[self._space.target], types):
                if self._uses_all(body, call) and self._is_allowed(step := Step(body, call)):
                    ranked += self._evidence(step, matches)
        ranked.sort(key=lambda pair: -pair[0])
        shortest = [step for gain, step in ranked if len(step.body) == 1]
        return list(dict.fromkeys([*(step for _, step in ranked[:_STEPS_TRIED]), *shortest[:_STEPS_TRIED]]))

    def _paths(self) -> Iterator[tuple[Body, Matches]]:
        """Bodies of one literal that brings in variables, and then of two."""
        level: list[tuple[Body, Matches]] = [((), Matches.of(self._sample.atoms))]
        for _ in range(2):
            shorter, level = level, []
            for body, matches in shorter:
                for literal in Refiner(self._space, self._sample, body, matches).openings():
                    self._search.budget.spent += CALL_WORK + len(matches)
                    try:
                        joined = matches.join(literal, self._space.database, _MOST_ROWS)
                    except TooLarge:
                        continue
                    if len(joined):
                        level += [((literal,), joined)] * (not body)
                        yield (*body, literal), joined

    def _uses_all(self, body: Body, call: tuple[int, ...]) -> bool:
        """Whether each literal brings in a variable that a later one, or the call, uses."""
        bound = set(range(self._space.target.arity))
        for at, literal in enumerate(body):
            later = {*call, *(variable for each in body[at + 1 :] for variable in each.variables)}
            if not later & (set(literal.variables) - bound):
                return False
            bound.update(literal.variables)
        return True

    def _evidence(self, step: Step, matches: Matches) -> Iterator[tuple[float, Step]]:
        """The step's gain, and that of the step with the one test that helps it most."""
        called = np.column_stack([matches.columns[variable] for variable in step.call])
        moves = (called != self._sample.atoms[matches.examples]).any(axis=1)
        if not moves.any():
            return
        holds = self._positives.find(list(called.T)) < self._positives.count
        for body in [*self._known_bases, *self._search.rules[:3]]:
            self._search.budget.spent += len(body) * (CALL_WORK + len(called))
            try:
                holds |= covering(body, called, self._space.database) != 0
            except TooLarge:
                continue
        cost = self._price * self._space.cost(step.body)
        if not (holds & moves).any():
            yield -cost, step
            return
        refiner = Refiner(self._space, self._sample, step.body, matches.take(np.flatnonzero(holds & moves)))
        gain = refiner.counts[0] - 2 * refiner.counts[1]
        yield gain - cost, step
        if refiner.counts[0] > refiner.counts[1] / 4 > self._price:
            for options in refiner.options():
                gains = options.counts[0] - 2 * options.counts[1] - self._price * options.costs
                guarded = Step((*step.body, options.literal(int(gains.argmax()))), step.call)
                if gains.max() > max(gain, 0) and self._is_allowed(guarded):
                    yield gains.max() - cost, guarded
        self._search.budget.spent += refiner.work

    def _single_literals(self) -> tuple[list[Body], list[Body]]:
        """The cheapest, and those that are seldom wrong. A base case may well hold of no example at all."""
        head = dict(enumerate(self._space.types[self._space.target]))
        literals = [
            applied(literal, chosen)
            for types, conditions in self._space.conditions.items()
            for chosen in tuples_of(types, head)
            for literal in conditions.literals
        ]
        literals += [each._replace(negated=True) for each in literals if ANY in each.args]
        bodies: list[Body] = sorted(((literal,) for literal in literals), key=self._space.cost)
        ranked = []
        for body in bodies:
            holds = covering(body, self._sample.atoms, self._space.database) != 0
            hits, misses = self._sample.weights[:2] @ holds
            if misses <= hits + 1:
                ranked.append((misses - hits + self._space.cost(body) / 10, body))
        return bodies[:_BASES_TRIED], [body for _, body in sorted(ranked)[:_BASES_TRIED]]

    def _is_allowed(self, step: Step) -> bool:
        ordered = self._space.in_calling_order(self._whole(step))
        return ordered is not None and self._space.allows(ordered)

    def _whole(self, step: Step) -> Body:
        return (*step.body, Literal(self._space.target, step.call))
