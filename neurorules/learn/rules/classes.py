"""Rules for all the classes: which class needs none, and which wins where rules overlap."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from neurorules.learn.rules.bits import Body, ConceptBits
from neurorules.learn.rules.rebuild import Rebuilder, SizeLimits, cheapest_cut
from neurorules.learn.rules.task import Meter, Pricing, Task, error_cost

Stages: TypeAlias = dict[int, list[Body]]
"""Each class's rules. A row goes to the first class that has a rule for it."""

MANY_CLASSES = 25
"""With more, the steps that search every class again and again are left out."""

_REORDERINGS = 2
_RACE = 2
# Rules are nearly exact if their errors are at most this share of the smaller class.
_NEARLY_EXACT = 0.1
# With up to so many classes, three are tried as the default. With more, the choice matters less.
_FEW_CLASSES = 4


class Effort(NamedTuple):
    """When a search stops: after `patience` rounds without progress, or after `work` word operations."""

    patience: int
    work: float

    def shared(self, parts: int) -> Effort:
        return Effort(
            min(self.patience, max(3, round(2 * self.patience / math.sqrt(parts + 3)))), self.work / parts
        )


class Solution(NamedTuple):
    stages: Stages
    default: int
    cost: float

    @property
    def bodies(self) -> list[Body]:
        return [body for bodies in self.stages.values() for body in bodies]


@dataclass(frozen=True)
class RuleSearch:
    """The search over one set of concepts. Of two classes, the `favourite` gets the rules if it is close.

    `barred` marks, for some classes, the literals that their rules must not use.
    """

    bits: ConceptBits
    rng: np.random.Generator
    limits: SizeLimits = field(default_factory=SizeLimits)
    pricing: Pricing = field(default_factory=Pricing)
    favourite: int | None = None
    barred: Mapping[int, np.ndarray] = field(default_factory=dict)
    meter: Meter = field(default_factory=Meter)

    def solve(self, start: Stages, effort: Effort, default: int | None = None) -> Solution:
        """Unless the `default` is given, leave without rules the class that is hardest to describe."""
        classes = self.bits.layout.classes
        others = [label for label in classes if label != default]
        if len(others) > (2 if default is None else 1):
            return self.order_classes(start, effort, default)
        if default is not None:
            return self.improve({label: start.get(label, []) for label in others}, default, effort)
        return self._either_way(start, effort) if len(classes) == 2 else Solution({}, classes[0], 0.0)

    def order_classes(self, start: Stages, effort: Effort, default: int | None) -> Solution:
        """Rules for many classes. A class that comes late need not exclude the rows of the earlier ones."""
        brief = Effort(min(1, effort.patience), effort.work / 4)
        alone = self._against_the_rest(start, brief)
        hardest = sorted(alone, key=lambda label: (-alone[label].cost, -alone[label].task.positives))
        clearest = sorted(alone, key=lambda label: alone[label].cost / (alone[label].task.cost([]) + 1))
        defaults = [default] if default is not None else hardest[: 3 if len(alone) <= _FEW_CLASSES else 1]
        tries = (
            self.improve(
                {label: alone[label].bodies for label in clearest if label != each}, each, brief, rough=True
            )
            for each in defaults
        )
        best = min(tries, key=lambda solution: solution.cost)
        default = best.default
        for _ in range(_REORDERINGS if len(alone) <= MANY_CLASSES else 0):
            stages = self._reordered(best)
            if list(stages) == list(best.stages):
                break
            best = min(
                best, self.improve(stages, default, brief, rough=True), key=lambda solution: solution.cost
            )
        return self.improve(self._from_the_last(best, brief), default, effort)

    def _from_the_last(self, solution: Solution, effort: Effort) -> Stages:
        """Late classes choose first, or an early one would take their rows for just beating the default."""
        stages, each = dict(solution.stages), effort.shared(len(solution.stages))
        for label in reversed(stages) if len(stages) < MANY_CLASSES else ():
            task = dict(self.tasks(stages, solution.default))[label]
            stages[label] = self._rebuilt(task, stages[label], self.limits, each).bodies
        return stages

    def improve(self, start: Stages, default: int, effort: Effort, *, rough: bool = False) -> Solution:
        """Search on from these rules, with the order of the classes and the default as they are.

        While the rules are `rough`, a class must leave alone the rows of all the later ones.
        """
        each, stages = effort.shared(max(1, len(start))), dict(start)
        for label, task in self.tasks(stages, None if rough else default):
            stages[label] = self._rebuilt(task, stages[label], self.limits, each).bodies
        if self.left_after(stages).exceeded:
            self._cut_to_limits(stages, default)
            for label, task in self.tasks(stages, default):
                room = self.left_after({**stages, label: []})
                stages[label] = self._rebuilt(task, stages[label], room, each).bodies
        return self.scored(stages, default)

    def scored(self, stages: Stages, default: int) -> Solution:
        if len(stages) == 1:
            ((label, task),) = self.tasks(stages)
            return Solution(stages, default, task.cost(stages[label]))
        errors = self.errors(stages, default)
        literals = sum(self.bits.cost(body) for bodies in stages.values() for body in bodies)
        corrections = error_cost(errors, self.bits.layout.total) + errors * math.log(max(1, len(stages)))
        return Solution(stages, default, corrections + self.pricing.discount * literals)

    def errors(self, stages: Stages, default: int) -> float:
        layout = self.bits.layout
        left, right = layout.valid, 0.0
        for label, bodies in stages.items():
            taken = self.bits.covered(bodies, left)
            right += layout.weigh(taken & layout.rows_of(label))
            left = left & ~taken
        return layout.total - right - layout.weigh(left & layout.rows_of(default))

    def tasks(self, stages: Stages, default: int | None = None) -> Iterator[tuple[int, Task]]:
        """Each class's task, on the rows that the earlier classes leave as `stages` then stands.

        Given the `default`, it leaves out the rows that the later classes get wrong anyway. A rule then
        needs only to be right more often than they are, as a tree's leaf does.
        """
        layout = self.bits.layout
        contested = dict.fromkeys(stages, layout.valid)
        if default is not None:
            right = layout.rows_of(default)
            for label in reversed(stages):
                own, taken = layout.rows_of(label), self.bits.covered(stages[label], layout.valid)
                contested[label], right = own | right, right & ~taken | own & taken
        left = layout.valid
        for label in list(stages):
            yield label, self.task(label, left & contested[label])
            left = left & ~self.bits.covered(stages[label], left)

    def task(self, label: int, active: np.ndarray) -> Task:
        costs = np.where(self.barred.get(label, False), np.inf, self.bits.costs)
        return Task(self.bits, label, active, costs, self.pricing, self.meter)

    def _rebuilt(self, task: Task, start: Sequence[Body], limits: SizeLimits, effort: Effort) -> Rebuilder:
        return Rebuilder(task, limits, self.rng, start).run(*effort)

    def _against_the_rest(self, start: Stages, effort: Effort) -> dict[int, Rebuilder]:
        layout = self.bits.layout
        each = effort.shared(len(layout.classes))
        return {
            label: self._rebuilt(self.task(label, layout.valid), start.get(label, ()), self.limits, each)
            for label in layout.classes
        }

    def _either_way(self, start: Stages, effort: Effort) -> Solution:
        """Let both classes try, and give the rest of the effort to the one whose rules are shorter."""
        rivals = self._against_the_rest(start, Effort(min(_RACE, effort.patience), effort.work / 12))
        first, second = rivals
        favourite = first if rivals[first].task.positives < 0.9 * rivals[second].task.positives else second
        slack = 0.5
        if self.favourite is not None and all(any(rival.bodies) for rival in rivals.values()):
            favourite, slack = self.favourite, 2.5 * self.bits.usual_cost

        def standing(rival: Rebuilder) -> float:
            return rival.cost - slack * (rival.task.label == favourite)

        winner, loser = sorted(rivals.values(), key=standing)
        errors = winner.run(effort.patience, effort.work).task.errors(winner.bodies)
        # Nearly exact rules may only mirror the other class's exact ones, which a short race can miss.
        if 0 < errors <= _NEARLY_EXACT * min(winner.task.positives, loser.task.positives):
            winner = min(winner, loser.run(effort.patience, effort.work / 12, thorough=True), key=standing)
        label = winner.task.label
        return Solution({label: winner.bodies}, first + second - label, winner.cost)

    def _reordered(self, solution: Solution) -> Stages:
        """Widen each class's rules over the rows that others get right, and see who wins the overlaps."""
        bits, layout = self.bits, self.bits.layout
        own = {label: layout.rows_of(label) for label in solution.stages}
        right = {label: bits.covered(bodies, own[label]) for label, bodies in solution.stages.items()}
        explained = np.bitwise_or.reduce([np.zeros_like(layout.valid), *right.values()])
        wide: Stages = {}
        for label, bodies in solution.stages.items():
            task = self.task(label, layout.valid & ~explained | own[label])
            wide[label] = Rebuilder(task, self.limits, self.rng, bodies).run(1, 0).bodies
        labels = list(wide)
        covers = np.array([bits.covered(wide[label], layout.valid) for label in labels])
        wins = np.array(
            [
                np.bitwise_count(covers & covers[i] & own[label]) @ layout.weights
                for i, label in enumerate(labels)
            ]
        )
        margins, waiting, order = np.maximum(wins - wins.T, 0), list(range(len(labels))), []
        while waiting:
            order.append(waiting.pop(int(margins[np.ix_(waiting, waiting)].sum(axis=0).argmin())))
        return {labels[index]: wide[labels[index]] for index in order}

    def left_after(self, stages: Stages) -> SizeLimits:
        return self.limits.left_after(self.bits, [body for bodies in stages.values() for body in bodies])

    def _cut_to_limits(self, stages: Stages, default: int) -> None:
        while (left := self.left_after(stages)).exceeded:
            tasks = dict(self.tasks(stages, default))
            cuts = {
                label: cheapest_cut(tasks[label], stages[label], whole_rule=left.rules < 0)
                for label in stages
            }
            label = min(cuts, key=lambda label: cuts[label][0])
            stages[label] = cuts[label][1]
