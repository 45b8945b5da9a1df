"""The probabilities of some nodes of a formula. A small one is done without NumPy, which is slow to load."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import chain
from types import MappingProxyType

from neurorules.language.parser import collector_paused
from neurorules.language.syntax import Struct
from neurorules.logic.diagram import ALWAYS, NEVER, DiagramBuilder
from neurorules.logic.formula import Formula, Ref
from neurorules.logic.graph import COMPILE_BUDGET, Variable
from neurorules.logic.independent import log_sum, merge_independent
from neurorules.logic.orders import OrderRace
from neurorules.logic.weights import outcome_probabilities


@collector_paused()
def log_marginals(
    formula: Formula,
    roots: Sequence[Ref],
    evidence: Sequence[Ref] = (),
    *,
    budget: int = COMPILE_BUDGET,
    names: Mapping[Ref, Struct] = MappingProxyType({}),
) -> tuple[list[float], float]:
    """The log probability of each root together with the evidence, and that of the evidence alone.

    The weights must be `Fixed`. `budget` and `names` are those of `compile_circuit`.
    """
    formula, merged = merge_independent(formula, [*roots, *evidence])

    def log_weights(variable: Variable) -> Sequence[float]:
        if isinstance(variable, int) and variable in merged:
            return merged[variable]
        return [math.log(each) if each else -math.inf for each in outcome_probabilities(formula, variable)]

    race = OrderRace(formula, roots, evidence, budget, names)
    if (builder := race.try_quickly()) is None:
        import numpy as np

        from neurorules.logic.circuit import Circuit, log_probabilities
        from neurorules.logic.circuit.compiler import first_success

        if isinstance(found := first_success(race, reused=False), Circuit):
            weights = np.fromiter(chain.from_iterable(map(log_weights, found.variables)), dtype=np.float64)
            logs, total = log_probabilities(found, weights)
            return logs.tolist(), float(total)
        builder = found
    *joint, of_evidence = _evaluate(builder, list(map(log_weights, builder.order)))
    return joint, of_evidence


def _evaluate(builder: DiagramBuilder, weights: Sequence[Sequence[float]]) -> list[float]:
    diagram, logs = builder.diagram, {NEVER: -math.inf, ALWAYS: 0.0}
    for node, branches in diagram.reachable(builder.results).items():
        own = weights[diagram.levels[node]]
        logs[node] = log_sum([own[outcome] + logs[child] for outcome, child in branches.items()])
    return [min(logs[node], 0.0) for node in builder.results]


def first_contradiction(formula: Formula, evidence: Sequence[Ref], budget: int = COMPILE_BUDGET) -> int:
    """The index of the first piece of evidence that those before it rule out; `len(evidence)` if none."""

    def is_impossible(last: int) -> bool:
        return log_marginals(formula, (), evidence[: last + 1], budget=budget)[1] == -math.inf

    return bisect_left(range(len(evidence)), True, key=is_impossible)
