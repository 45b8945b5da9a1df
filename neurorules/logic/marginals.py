"""The probabilities of some nodes of a formula. A small one is done without NumPy, which is slow to load."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from neurorules.language.parser import collector_paused
from neurorules.language.syntax import Struct
from neurorules.logic.diagram import ALWAYS, NEVER, DiagramBuilder
from neurorules.logic.formula import Formula, Ref
from neurorules.logic.graph import COMPILE_BUDGET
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
    race = OrderRace(formula, roots, evidence, budget, names)
    if builder := race.try_first_order():
        *joint, of_evidence = _evaluate(formula, builder)
        return joint, of_evidence
    from neurorules.logic.circuit import log_probabilities, log_weights
    from neurorules.logic.circuit.compiler import finish_compiling

    circuit = finish_compiling(race, reused=False)
    logs, total = log_probabilities(circuit, log_weights(circuit, formula))
    return logs.tolist(), float(total)


def _evaluate(formula: Formula, builder: DiagramBuilder) -> list[float]:
    diagram, logs = builder.diagram, {NEVER: -math.inf, ALWAYS: 0.0}
    weights = [outcome_probabilities(formula, variable) for variable in builder.order]
    for node in diagram.reachable(builder.results):
        own, branches = weights[diagram.levels[node]], diagram.branches[node]
        terms = [math.log(own[outcome]) + logs[child] for outcome, child in branches.items() if own[outcome]]
        peak = max(terms, default=-math.inf)
        logs[node] = peak if peak == -math.inf else peak + math.log(sum([math.exp(t - peak) for t in terms]))
    return [min(logs[node], 0.0) for node in builder.results]


def first_contradiction(formula: Formula, evidence: Sequence[Ref], budget: int = COMPILE_BUDGET) -> int:
    """The index of the first piece of evidence that those before it rule out; `len(evidence)` if none."""

    def is_impossible(last: int) -> bool:
        return log_marginals(formula, (), evidence[: last + 1], budget=budget)[1] == -math.inf

    return bisect_left(range(len(evidence)), True, key=is_impossible)
