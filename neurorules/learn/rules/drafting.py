"""From the concepts of a table to a draft: search, then add exact thresholds, value sets and helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from neurorules.language.naming import predicate_names
from neurorules.language.vocabulary import Column, Kind
from neurorules.learn.rules.binarise import ConceptSpace, thresholds_at
from neurorules.learn.rules.bits import Body, unpack
from neurorules.learn.rules.classes import MANY_CLASSES, Effort, RuleSearch, Solution, Stages
from neurorules.learn.rules.counts import propose_counts
from neurorules.learn.rules.draft import Draft, Helper, draft_of
from neurorules.learn.rules.grow import stem_masks
from neurorules.learn.rules.known import KnownRules
from neurorules.learn.rules.parity import parity_rules
from neurorules.learn.rules.rebuild import Rebuilder, SizeLimits, cheapest_cut, left_by_others
from neurorules.learn.rules.search import FULL_EFFORT
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.rules.sums import propose_sums
from neurorules.learn.rules.task import Task
from neurorules.learn.rules.thresholds import Cuts
from neurorules.tabular.column_tests import Concept, OneOf, numbers

_FOLLOW_UP = Effort(patience=8, work=5e9)
_GLANCE = Effort(patience=2, work=1e9)
_REFINEMENTS = 3
_HELPERS_PER_CLASS = 2
# Unless the user names a size, a literal must remove this share of the errors that remain.
_WORTH = 0.002
# And where a class has more rules than this, each must remove this share.
_READABLE_RULES, _RULE_WORTH = 12, 0.01
# A helper is harder to read than a plain test, so it must shorten the description by this share.
_HELPER_MARGIN = 0.03

STEPS = 3
"""How often a `Drafter` calls `advance`, at most."""


@dataclass
class Drafter:
    """One run of the search on one table. It chooses the default class and the order of the others."""

    space: ConceptSpace
    settings: RuleSettings
    known: KnownRules
    rng: np.random.Generator
    advance: Callable[[], None]
    _helpers: list[Helper] = field(default_factory=list, init=False)

    @property
    def limits(self) -> SizeLimits:
        return SizeLimits(self.settings.max_rules or np.inf, self.settings.max_literals or np.inf)

    def draft(self, start: Draft) -> Draft:
        """Search afresh, with the rules of `start` as suggestions."""
        self.space, stages = start.placed_in(self.space)
        solution = self._with_parities(self._solve(stages, FULL_EFFORT))
        self.advance()
        solution = self._refined(solution)
        if self.settings.helpers and (stages := self._with_helpers(solution)) != solution.stages:
            solution = self._refined(self._improve(solution._replace(stages=stages)))
        return self._finished(solution)

    def carry_on(self, start: Draft) -> Draft:
        """Fit a finished draft to more rows, with its helpers, its default and its order of classes."""
        self.space, stages = start.placed_in(self.space)
        self._helpers = list(start.helpers)
        solution = self._improve(Solution(stages, start.default, np.inf))
        self.advance()
        return self._finished(self._refined(solution))

    def _finished(self, solution: Solution) -> Draft:
        stages = dict(solution.stages)
        for label, task in self._search().tasks(stages) if self.limits == SizeLimits() else ():
            while len(stages[label]) > _READABLE_RULES:
                loss, fewer = cheapest_cut(task, stages[label], whole_rule=True)
                if loss >= _RULE_WORTH * task.errors(stages[label]):
                    break
                stages[label] = fewer
        return draft_of(self.space, solution._replace(stages=stages), self._helpers)

    def _search(self, space: ConceptSpace | None = None, *more: Helper) -> RuleSearch:
        defined = sum(helper.size for helper in (*self._helpers, *more))
        limits = self.limits._replace(literals=self.limits.literals - defined)
        return RuleSearch(
            (space or self.space).bits,
            self.rng,
            limits,
            worth=_WORTH if self.limits == SizeLimits() else 0.0,
            favourite=1 if self.space.examples.target.kind is Kind.BOOLEAN else None,
        )

    def _solve(self, start: Stages, effort: Effort) -> Solution:
        if self.known.order and self.known.default is not None:
            stages = {label: start.get(label, []) for label in self.known.order}
            return self._search().improve(stages, self.known.default, effort)
        return self._search().solve(start, effort, self.known.default)

    def _improve(self, solution: Solution) -> Solution:
        return self._search().improve(solution.stages, solution.default, _FOLLOW_UP)

    def _with_parities(self, solution: Solution) -> Solution:
        """Where the rules explain little, the class may be a parity."""
        if len(solution.stages) != 1:
            return solution
        ((label, task),) = self._search().tasks(solution.stages)
        explains_little = task.errors(solution.bodies) > task.rows / 4
        if not (found := parity_rules(self.space, task, self.rng) if explains_little else []):
            return solution
        # Turning one literal round in each rule gives the other class's rules.
        start = {label: found, solution.default: [(first ^ 1, *rest) for first, *rest in found]}
        return min(solution, self._solve(start, _FOLLOW_UP), key=lambda solution: solution.cost)

    def _refined(self, solution: Solution) -> Solution:
        for _ in range(_REFINEMENTS):
            space = self.space.with_concepts(_refinements(self.space, self._search(), solution.stages))
            if space is self.space:
                break
            self.space, before = space, solution.cost
            if (solution := self._improve(solution)).cost >= before:
                break
        self.advance()
        return solution

    def _with_helpers(self, solution: Solution) -> Stages:
        stages = dict(solution.stages)
        for label in stages if len(stages) < MANY_CLASSES else ():
            for _ in range(_HELPERS_PER_CLASS):
                if not self._add_helper(label, stages):
                    break
        return stages

    def _add_helper(self, label: int, stages: Stages) -> bool:
        """Adopt the proposal that shortens the class's description most, its own definition included."""
        task = self._search().task_of(label, stages)
        to_beat = task.cost(stages[label]) * (1 - _HELPER_MARGIN) - task.bits.usual_cost
        best: tuple[Helper, ConceptSpace, list[Body]] | None = None
        for helper in self._proposals(task, stages[label]) if to_beat > 3 * task.bits.usual_cost else ():
            if helper.cost >= to_beat:
                continue
            space = self.space.with_columns({helper.column: helper.cells(self.space.examples.rows)})
            cost, bodies = self._try(self._search(space, helper), label, stages)
            is_used = any(literal >= len(task.bits.costs) for body in bodies for literal in body)
            if is_used and cost + helper.cost < to_beat:
                to_beat, best = cost + helper.cost, (helper, space, bodies)
        if best is not None:
            helper, self.space, stages[label] = best
            self._helpers.append(helper)
        return best is not None

    def _proposals(self, task: Task, bodies: list[Body]) -> Iterator[Helper]:
        count, score = predicate_names(
            ["count", "score"], [*self.known.taken, *self.space.examples.rows.cells]
        )
        yield from propose_counts(count, self.space, task, bodies, self.rng)
        yield from propose_sums(score, self.space, task, self.rng)

    def _try(self, search: RuleSearch, label: int, stages: Stages) -> tuple[float, list[Body]]:
        """A short search for one class, from nothing and from the rules that it has."""
        limits = search.left_after({**stages, label: []})
        if limits.exceeded:
            return np.inf, []
        task = search.task_of(label, stages)
        effort = _GLANCE.shared(len(stages))
        tries = [Rebuilder(task, limits, self.rng, start).run(*effort) for start in ([], stages[label])]
        return min((found.cost, found.bodies) for found in tries)


def _refinements(space: ConceptSpace, search: RuleSearch, stages: Stages) -> Iterator[Concept]:
    """For each rule, the best threshold or value set to put in the place of each literal, or to add."""
    examples, bits = space.examples, space.bits
    columns = dict.fromkeys(concept.column for concept in space.concepts)
    with_sets = [column for column in columns if column.kind is Kind.CATEGORICAL and len(column.values) > 3]
    bins = cache(lambda column: space.cuts[column].bins(numbers(column, examples.rows)))
    for label, task in search.tasks(stages):
        gains = np.where(examples.labels == label, examples.weights, -examples.weights)
        price = task.price(task.errors(stages[label]))
        for body, free in zip(stages[label], left_by_others(task, stages[label]), strict=True):
            tested = [space.concepts[literal >> 1].column for literal in body]
            for column, mask in zip(tested, stem_masks(task, body, free)[1:], strict=True):
                if column.kind is Kind.NUMERIC:
                    rows = np.flatnonzero(unpack(mask))
                    yield from _best_thresholds(
                        column, space.cuts[column], bins(column)[rows], gains[rows], price
                    )
            for column in with_sets:
                rest = [literal for literal, other in zip(body, tested, strict=True) if other != column]
                # Among all active rows, a set can take the place of several rules that differ in one value.
                for within in (free, task.active) if column in tested else (free,):
                    rows = np.flatnonzero(unpack(bits.cover(rest, within)))
                    cells = examples.rows.cells[column.predicate][rows]
                    yield from _best_set(column, cells, gains[rows], price * bits.usual_cost)


def _best_thresholds(
    column: Column, cuts: Cuts, bins: np.ndarray, gains: np.ndarray, price: float
) -> list[Concept]:
    if not len(cuts.values):
        return []
    by_bin = np.bincount(bins, gains, len(cuts.values) + 2)[:-1]
    below = by_bin.cumsum()[:-1]
    found: list[Concept] = []
    for gain in (below, by_bin.sum() - below):
        net = gain - price * cuts.costs
        ties = np.flatnonzero(net >= net.max() - 1e-9)
        if gain[ties[0]] > max(0, by_bin.sum()):
            found += thresholds_at(column, cuts.values[ties[len(ties) // 2]])
    return found


def _best_set(column: Column, cells: np.ndarray, gains: np.ndarray, price: float) -> list[Concept]:
    """The values that pay for their place, unless it is shorter to negate the others."""
    by_value = np.bincount(cells.astype(np.intp) + 1, gains, len(column.values) + 1)[1:]
    chosen = np.flatnonzero(by_value > price)
    return [OneOf(column, tuple(chosen.tolist()))] if 1 < len(chosen) < len(column.values) - 1 else []
