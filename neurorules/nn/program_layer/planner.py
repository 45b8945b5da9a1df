"""Chooses how to evaluate each shape of query, and keeps the plans in a cache of bounded size."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from neurorules.errors import LimitError, NeurorulesError
from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, Term, variables
from neurorules.logic.grounding import ground_questions
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.open_numbers import LARGEST_LABEL
from neurorules.nn.program_layer.plans import Budgets, CircuitPlan, Plan
from neurorules.nn.program_layer.running import Runner
from neurorules.nn.program_layer.sampling import SampledPlan
from neurorules.nn.program_layer.shapes import (
    Shape,
    can_leave_open,
    label_of,
    left_open,
    parse_goal,
    with_facts,
)

# A unit is about 200 bytes, the cost of one product of a circuit.
_CACHE_UNITS = 500_000
_UNITS_PER_PLAN = 100


class Method(Enum):
    CIRCUIT = auto()
    TRIAL_CIRCUIT = auto()
    OPEN_NUMBERS = auto()
    SAMPLED = auto()
    RUN = auto()


class Recipe(NamedTuple):
    """All that a plan is made from. With `labelled`, the goal's last argument is left open."""

    method: Method
    shape: Shape
    labelled: bool = False


class Route(NamedTuple):
    """`label` is the query's last argument, if the recipe leaves that open."""

    recipe: Recipe
    label: Term | None
    is_ground: bool


class _Cache:
    """Drops what was used longest ago."""

    def __init__(self, capacity: int) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._capacity = self._room = capacity

    def __reduce__(self) -> tuple[type[_Cache], tuple[int]]:
        """A copy, or a saved layer, starts with nothing."""
        return _Cache, (self._capacity,)

    def get(self, key: Hashable) -> Any:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        self._room += self._entries.pop(key, (None, 0))[1] - size
        while self._room < 0 and self._entries:
            self._room += self._entries.popitem(last=False)[1][1]
        self._entries[key] = value, size


class Planner:
    """`samples` is 0 if every answer has to be exact."""

    def __init__(
        self, program: Program, learned: LearnedProbabilities | None, budgets: Budgets, samples: int
    ) -> None:
        self.program, self.learned, self.budgets, self.samples = program, learned, budgets, samples
        self._plans = _Cache(_CACHE_UNITS)
        self._notes = _Cache(_CACHE_UNITS // 10)

    def route(self, shape: Shape) -> Route:
        if route := self._notes.get(shape):
            return route
        goal = parse_goal(shape.goal)
        label, is_ground = label_of(goal), not variables(goal)
        recipe = next(filter(self._works, self._recipes(shape, goal, label, is_ground)))
        route = Route(recipe, label if recipe.labelled else None, is_ground)
        # The first label of a shape will share the circuit that a second one brings.
        if label is None or route.label is not None:
            self._note(shape, shape, route)
        return route

    def plan(self, recipe: Recipe) -> Plan | Runner:
        if (plan := self._plans.get(recipe)) is None:
            plan = self._make(recipe)
            self._plans.put(recipe, plan, _UNITS_PER_PLAN + plan.size + _units(recipe.shape))
        return plan

    def has_plan(self, recipe: Recipe) -> bool:
        return self._plans.get(recipe) is not None

    def _recipes(self, shape: Shape, goal: Struct, label: Term | None, is_ground: bool) -> Iterator[Recipe]:
        """The ways to an answer, best first."""
        opened = shape if label is None else shape._replace(goal=str(left_open(goal)))
        may_share = (
            label is not None
            and (self.samples > 0 or self._has_other_label(opened, label))
            and self._can_open(goal, shape)
        )
        if may_share:
            yield Recipe(Method.TRIAL_CIRCUIT, opened, labelled=True)
        if self.samples and isinstance(label, Number) and abs(label.value) <= LARGEST_LABEL:
            yield Recipe(Method.OPEN_NUMBERS, opened, labelled=True)
        yield Recipe(Method.TRIAL_CIRCUIT, shape)
        if self.samples:
            methods = [Method.OPEN_NUMBERS] * is_ground + [Method.SAMPLED, Method.RUN]
            yield from (Recipe(method, shape) for method in methods)
            return
        if may_share:
            yield Recipe(Method.CIRCUIT, opened, labelled=True)
        yield Recipe(Method.CIRCUIT, shape)

    def _has_other_label(self, opened: Shape, label: Term) -> bool:
        """A circuit for all answers costs more than one for a single answer, so it waits for a second."""
        labels = {label, *(self._notes.get(("labels", opened)) or ())}
        self._note(("labels", opened), opened, list(labels)[:2])
        return len(labels) > 1

    def _can_open(self, goal: Struct, shape: Shape) -> bool:
        if (verdict := self._notes.get(key := ("can open", goal.signature, shape.facts))) is None:
            verdict = can_leave_open(with_facts(self.program, shape.facts), goal.signature)
            self._note(key, shape, verdict)
        return verdict

    def _works(self, recipe: Recipe) -> bool:
        if self.has_plan(recipe):
            return True
        if self._notes.get(failure := recipe._replace(shape=recipe.shape.family())):
            return False
        try:
            self.plan(recipe)
        except NeurorulesError as error:
            if recipe.method is Method.CIRCUIT and not recipe.labelled and isinstance(error, LimitError):
                raise too_large(error) from None
            # Leaving something open can fail where the query as it was asked does not.
            if not (recipe.labelled or recipe.method is Method.OPEN_NUMBERS or isinstance(error, LimitError)):
                raise
            self._note(failure, failure.shape, True)
            return False
        return True

    def _make(self, recipe: Recipe) -> Plan | Runner:
        method, shape, labelled = recipe
        program, goal = with_facts(self.program, shape.facts), parse_goal(shape.goal)
        if method is Method.RUN:
            return Runner(program, goal, self.learned, self.budgets.grounding)
        budgets = self.budgets if method is Method.CIRCUIT else self.budgets.trial()
        if method in (Method.OPEN_NUMBERS, Method.SAMPLED):
            numbers = method is Method.OPEN_NUMBERS
            return SampledPlan(
                program, goal, self.learned, budgets.grounding, self.samples, open_numbers=numbers
            )
        questions = ground_questions(program, [goal], budget=budgets.grounding)
        if labelled and any(map(variables, questions.answers[0])):
            raise LimitError("an answer holds for every label")
        return CircuitPlan(program, questions, self.learned, budgets.compiling, labelled=labelled)

    def _note(self, key: Hashable, shape: Shape, value: Any) -> None:
        self._notes.put(key, value, _units(shape))


def too_large(error: LimitError) -> LimitError:
    return LimitError(f"{error} For an estimate, make the layer with approximate=True.")


def _units(shape: Shape) -> int:
    return 5 + (len(shape.goal) + len(shape.facts)) // 100
