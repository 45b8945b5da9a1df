"""From the concepts of a table to a draft: search, then add exact thresholds, value sets and helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from neurorules.language.naming import predicate_names
from neurorules.language.vocabulary import Column, Kind
from neurorules.learn.rules.binarise import ConceptSpace, thresholds_at
from neurorules.learn.rules.bits import Body, unpack
from neurorules.learn.rules.classes import MANY_CLASSES, Effort, RuleSearch, Solution, Stages
from neurorules.learn.rules.counts import propose_counts
from neurorules.learn.rules.draft import Draft, Helper, centred, draft_of
from neurorules.learn.rules.grow import stem_masks
from neurorules.learn.rules.known import KnownRules
from neurorules.learn.rules.likelihood import likely_rules
from neurorules.learn.rules.monotone import barred_literals
from neurorules.learn.rules.parity import parity_rules
from neurorules.learn.rules.rebuild import Rebuilder, SizeLimits, cheapest_cut, left_by_others
from neurorules.learn.rules.search import FULL_EFFORT
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.rules.sums import propose_sums
from neurorules.learn.rules.task import Pricing, Task
from neurorules.learn.rules.thresholds import Cuts
from neurorules.tabular.column_tests import Concept, OneOf, numbers

_FOLLOW_UP = Effort(patience=3, work=5e9)
_GLANCE = Effort(patience=1, work=1e9)
_REFINEMENTS = 3
_HELPERS_PER_CLASS = 2
# Where the user names a size, literals get these discounts until the room is used.
_CHEAPER = (0.5, 0.25)
# Unless the user names a size, a literal must remove this share of the errors that remain.
_WORTH = 0.002
# For log loss, this much of that share is enough: small gains still rank.
_WEAK_WORTH = 0.3
# Where a class has more rules than this, each must remove this share.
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
        solution = self._sized(solution)
        return self._drafted(self._ranking(solution, either_way=True) if self.settings.weak else solution)

    def carry_on(self, start: Draft) -> Draft:
        """Fit a finished draft to more rows, with its helpers, its default and its order of classes."""
        self.space, stages = start.placed_in(self.space)
        self._helpers = list(start.helpers)
        solution = Solution(stages, start.default, np.inf)
        if self.settings.weak:
            return self._drafted(self._ranking(solution))
        solution = self._improve(solution)
        self.advance()
        return self._drafted(self._sized(self._refined(solution)))

    def _drafted(self, solution: Solution) -> Draft:
        return centred(draft_of(self.space, solution, self._helpers), self.space)

    def _sized(self, solution: Solution) -> Solution:
        """Use the room that the user gave, or else keep it readable."""
        search = self._search()
        if self.limits == SizeLimits():
            return self._readable(solution)
        for discount in () if self.settings.weak else _CHEAPER:
            if min(search.left_after(solution.stages)) > 0:
                search = replace(search, pricing=Pricing(discount))
                solution = search.improve(solution.stages, solution.default, _FOLLOW_UP)
        return solution

    def _readable(self, solution: Solution) -> Solution:
        stages = dict(solution.stages)
        for label, task in self._search().tasks(stages, solution.default):
            while len(stages[label]) > _READABLE_RULES:
                loss, fewer = cheapest_cut(task, stages[label], whole_rule=True)
                if loss >= _RULE_WORTH * task.errors(stages[label]):
                    break
                stages[label] = fewer
        return solution._replace(stages=stages)

    def _ranking(self, start: Solution, *, either_way: bool = False) -> Solution:
        """Go on to rules for log loss. Of two classes, the other one may be the easier to describe."""
        search = self._search()
        search = replace(search, pricing=Pricing(worth=_WEAK_WORTH * search.pricing.worth))
        found = likely_rules(search, start)
        if either_way and len(start.stages) == 1 and self.known.default is None:
            turned = likely_rules(search, Solution({start.default: []}, min(start.stages), np.inf))
            return turned if turned.cost < found.cost - 2.5 * search.bits.usual_cost else found
        return found

    def _search(self, space: ConceptSpace | None = None, *more: Helper) -> RuleSearch:
        space, helpers = space or self.space, [*self._helpers, *more]
        defined = sum(helper.size for helper in helpers)
        limits = self.limits._replace(literals=self.limits.literals - defined)
        return RuleSearch(
            space.bits,
            self.rng,
            limits,
            Pricing(1.0, _WORTH if self.limits == SizeLimits() else 0.0),
            favourite=1 if self.space.examples.target.kind is Kind.BOOLEAN else None,
            barred=barred_literals(space, self.known, helpers),
        )

    def _solve(self, start: Stages, effort: Effort) -> Solution:
        if self.known.order and self.known.default is not None:
            stages = {label: start.get(label, []) for label in self.known.order}
            return self._search().improve(stages, self.known.default, effort, rough=True)
        return self._search().solve(start, effort, self.known.default)

    def _improve(self, solution: Solution, effort: Effort = _FOLLOW_UP) -> Solution:
        return self._search().improve(solution.stages, solution.default, effort)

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
            space = self.space.with_concepts(_refinements(self.space, self._search(), solution))
            if space is self.space:
                break
            merged = _with_sets(space, len(self.space.concepts), solution.stages)
            self.space, before = space, solution.cost
            starts = [solution.stages, merged] if merged != solution.stages else [merged]
            tries = (self._improve(solution._replace(stages=start), _GLANCE) for start in starts)
            solution = min(tries, key=lambda each: each.cost)
            if solution.cost >= before - space.bits.usual_cost / 2:
                break
        self.advance()
        return solution

    def _with_helpers(self, solution: Solution) -> Stages:
        stages = dict(solution.stages)
        for label in stages if len(stages) < MANY_CLASSES else ():
            for _ in range(_HELPERS_PER_CLASS):
                if not self._add_helper(dict(self._search().tasks(stages))[label], stages):
                    break
        return stages

    def _add_helper(self, task: Task, stages: Stages) -> bool:
        """Adopt the proposal that shortens the class's description most, its own definition included."""
        label = task.label
        to_beat = task.cost(stages[label]) * (1 - _HELPER_MARGIN) - task.bits.usual_cost
        best: tuple[Helper, ConceptSpace, list[Body]] | None = None
        for helper in self._proposals(task, stages[label]) if to_beat > 3 * task.bits.usual_cost else ():
            if helper.cost >= to_beat:
                continue
            space = self.space.with_columns({helper.column: helper.cells(self.space.examples.rows)})
            cost, bodies = self._try(self._search(space, helper), task, stages)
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

    def _try(self, search: RuleSearch, task: Task, stages: Stages) -> tuple[float, list[Body]]:
        """A short search for one class with a new helper, from nothing and from the rules that it has."""
        limits = search.left_after({**stages, task.label: []})
        if limits.exceeded:
            return np.inf, []
        task, effort = search.task(task.label, task.active), _GLANCE.shared(len(stages))
        tries = [Rebuilder(task, limits, self.rng, start).run(*effort) for start in ([], stages[task.label])]
        return min((found.cost, found.bodies) for found in tries)


def _refinements(space: ConceptSpace, search: RuleSearch, solution: Solution) -> Iterator[Concept]:
    """For each rule, the best threshold or value set to put in the place of each literal, or to add."""
    examples, bits, stages = space.examples, space.bits, solution.stages
    columns = dict.fromkeys(concept.column for concept in space.concepts)
    with_sets = [column for column in columns if column.kind is Kind.CATEGORICAL and len(column.values) > 3]
    bins = cache(lambda column: space.cuts[column].bins(numbers(column, examples.rows)))
    for label, task in search.tasks(stages, solution.default):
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


def _with_sets(space: ConceptSpace, first_new: int, stages: Stages) -> Stages:
    """Each new set in the place of its single values, so that rules which differ in that value become one."""
    sets = {
        OneOf(concept.column, (index,)): 2 * place
        for place, concept in enumerate(space.concepts[first_new:], first_new)
        if isinstance(concept, OneOf)
        for index in concept.indices
    }
    swaps = {2 * place: sets[concept] for place, concept in enumerate(space.concepts) if concept in sets}
    return {
        label: list(dict.fromkeys(tuple(sorted(swaps.get(each, each) for each in body)) for body in bodies))
        for label, bodies in stages.items()
    }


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
