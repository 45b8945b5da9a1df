"""From a formula to a circuit, by a decision diagram or by variable elimination, whichever suits it.

A diagram follows what the formula means, so it stays small where rules leave few cases to tell apart.
Elimination follows how the formula is connected, and its cost is known beforehand.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType

from neurorules.errors import LimitError
from neurorules.language.syntax import Struct
from neurorules.logic.circuit.arrays import Circuit, CircuitWriter, flatten
from neurorules.logic.circuit.elimination import Elimination
from neurorules.logic.circuit.factors import FactorGraph, NonlinearRecursionError
from neurorules.logic.circuit.planning import Plan
from neurorules.logic.components import components
from neurorules.logic.diagram import DiagramBuilder, OutOfStepsError
from neurorules.logic.formula import TRUE, Formula, Ref
from neurorules.logic.graph import COMPILE_BUDGET, Graph, without_cycles
from neurorules.logic.orders import OrderRace

# The budget allows elimination this many rows for each step, which is about as much memory.
_ROWS_PER_STEP = 3
# In the time of one step for each variable order, elimination makes about this many rows.
_ROWS_PER_TRIAL_STEP = 40
# A plan's estimate knows nothing of the rows that cannot occur, so it may be far too high.
_OVERESTIMATE = 100
# A diagram that is evaluated many times is worth this many steps for each row that it saves.
_STEPS_PER_REUSED_ROW = 8
_UNROLLING_BUDGET = 20_000
_MOST_PASSES = 200
_ATTEMPTS = 3


def compile_circuit(
    formula: Formula,
    roots: Sequence[Ref],
    *,
    evidence: Sequence[Ref] = (),
    budget: int = COMPILE_BUDGET,
    names: Mapping[Ref, Struct] = MappingProxyType({}),
    reused: bool = True,
) -> Circuit:
    """A circuit for the probability of each root together with all the evidence, and of the evidence alone.

    With `reused`, a small circuit counts for more than a quick one. Raises `LimitError` once both methods
    have used `budget` steps. Its message takes the predicate from `names`.
    """
    result = first_success(OrderRace(formula, roots, evidence, budget, names), reused=reused)
    if isinstance(result, Circuit):
        return result
    return flatten(result.diagram, result.order, result.results)


def first_success(race: OrderRace, *, reused: bool) -> Circuit | DiagramBuilder:
    """The methods take turns, so that neither takes much longer than the other would have."""
    if builder := race.try_first_order():
        return builder
    eliminator = Eliminator(race)
    for steps in [race.trial] if reused else [race.trial // 8, race.trial // 2, race.trial]:
        rows = _ROWS_PER_TRIAL_STEP * steps
        if not reused and eliminator.plan(rows) <= rows and (circuit := eliminator.run()):
            return circuit
        if builder := race.try_each_order(steps):
            return builder
    estimate = eliminator.plan(_ROWS_PER_STEP * race.budget)
    # An elimination that passes the budget has wasted about as long as a third of the steps take.
    before = min(estimate / _ROWS_PER_TRIAL_STEP, race.budget / 3)
    if builder := race.follow_leader(_STEPS_PER_REUSED_ROW * estimate if reused else before):
        return builder
    while estimate < math.inf:
        if circuit := eliminator.run():
            return circuit
        estimate = eliminator.plan(_ROWS_PER_STEP * race.budget)
    if builder := race.follow_leader(math.inf):
        return builder
    raise race.refusal()


class Eliminator:
    """Variable elimination, in one pass for all roots or, where that is cheaper, in one for each family."""

    def __init__(self, race: OrderRace) -> None:
        self._race = race
        self._most_rows = _ROWS_PER_STEP * race.budget
        self._plans: dict[tuple[Ref, ...], Plan | None] = {}
        self._passes: list[tuple[Ref, ...]] = []
        self._attempts = _ATTEMPTS

    def plan(self, patience: float) -> float:
        """Plan for no longer than `patience` rows take. Returns the estimated rows."""
        if not self._attempts:
            return math.inf
        self._passes = [tuple(self._race.roots)]
        rows = self._estimate(self._passes[0], patience / 2)
        if rows > patience / 2 and 1 < len(families := _families(self._race)) <= _MOST_PASSES:
            apart = 0.0
            for family in families:
                if (apart := apart + self._estimate(family, patience / len(families))) >= rows:
                    return rows
            self._passes, rows = families, apart
        return rows

    def _estimate(self, roots: tuple[Ref, ...], patience: float) -> float:
        if roots not in self._plans:
            model = self._model(roots)
            self._plans[roots] = None if model is None else Plan(model, _OVERESTIMATE * self._most_rows)
        if (plan := self._plans[roots]) is None:
            return math.inf
        plan.improve(patience)
        return math.inf if plan.order is None else plan.rows

    def _model(self, roots: Sequence[Ref]) -> FactorGraph | None:
        graph, evidence, weights = self._race.graph, self._race.evidence, self._writer.weights
        if len(roots) == 1 and not evidence:  # as evidence, it rules rows out and needs no pass back
            roots, evidence = (), roots
        with suppress(NonlinearRecursionError):
            return FactorGraph(graph, roots, evidence, weights)
        try:
            formula, refs = without_cycles(graph.formula, [*roots, *evidence], budget=_UNROLLING_BUDGET)
        except LimitError:
            return None
        return FactorGraph(Graph(formula, refs), refs[: len(roots)], refs[len(roots) :], weights)

    @cached_property
    def _writer(self) -> CircuitWriter:
        return CircuitWriter(self._race.graph.formula, self._race.graph.variables.values())

    def run(self) -> Circuit | None:
        """None if there is no plan, or if the rows pass the budget. Then `plan` may find another order."""
        values: dict[Ref, int] = {}
        rows_left, total = self._most_rows, TRUE
        for roots in self._passes:
            if (plan := self._plans[roots]) is None or plan.order is None:
                return None
            try:
                elimination = Elimination(plan.model, plan.order, self._writer, rows_left)
                found, total = elimination.run()
            except OutOfStepsError:
                # Where the estimate was too high as well, another order will do no better.
                self._attempts = self._attempts - 1 if plan.rows < rows_left else 0
                plan.discard()
                del self._writer
                return None
            if not plan.model.roots:  # a lone root has become the evidence
                found = [total] * len(roots)
            values.update(zip(roots, found, strict=True))
            rows_left = elimination.rows_left
        return self._writer.circuit(
            [values[root] for root in self._race.roots], total if self._race.evidence else TRUE
        )


def _families(race: OrderRace) -> list[tuple[Ref, ...]]:
    """The roots, in sets that share only choices and the gates just above them, as paths to each town do."""
    graph = race.graph
    linked: dict[int, list[int]] = {node: [] for node in graph.children}
    for node, children in graph.children.items():
        for child in children:
            if graph.heights[child] > 2 or child in graph.cycles:
                linked[node].append(child)
                linked[child].append(node)
    numbers = {node: n for n, nodes in enumerate(components(linked, linked.__getitem__)) for node in nodes}
    families: dict[int, list[Ref]] = {}
    for root in race.roots:
        families.setdefault(numbers[abs(root)], []).append(root)
    return list(map(tuple, families.values()))
