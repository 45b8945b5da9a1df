"""`subquery`: a probability that is worked out while grounding, so that a rule can test it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from neurorules.language.syntax import Signature
from neurorules.logic.formula import FALSE, Fixed, Formula, Input, Ref
from neurorules.logic.grounding.arithmetic import stored
from neurorules.logic.grounding.builder import prune
from neurorules.logic.grounding.builtins import list_items
from neurorules.logic.grounding.conversion import shown
from neurorules.logic.grounding.instances import instances
from neurorules.logic.grounding.refusals import Refusal, Unsupported
from neurorules.logic.grounding.rules import Rule
from neurorules.logic.grounding.solver import Solver
from neurorules.logic.grounding.terms import NIL, Value, name_and_args, renamed_apart
from neurorules.logic.marginals import log_marginals

_SUBQUERY = Signature("subquery", 2)
_MOST_NESTED = 40
# Compiling even a small formula takes as long as so many steps.
_STEPS = 50


class Subqueries:
    """Each depth of nesting has a solver of its own, as the one above it is in the middle of a search."""

    def __init__(self, new_solver: Callable[[], Solver]) -> None:
        self._new_solver = new_solver
        self._solvers: list[Solver] = []
        self._depth = 0

    def __call__(self, goal: Value, probability: Value, *evidence: Value) -> list[Rule]:
        """The facts of `subquery/2` or `subquery/3`. The program's own evidence plays no part."""
        # The variables of a call are also those in which every table writes its answers.
        goal, given = renamed_apart((goal, evidence[0] if evidence else NIL))
        seen = list_items(given, "subquery/3")
        for term in (goal, *seen):
            if name_and_args(term) is None:
                raise Refusal(f"subquery needs a goal, not {shown(term)}")
        if self._depth == _MOST_NESTED:
            raise Refusal(f"subqueries nest more than {_MOST_NESTED} deep", "does this one lead to itself?")
        if self._depth == len(self._solvers):
            self._solvers.append(self._new_solver())
        solver = self._solvers[self._depth]
        self._depth += 1
        try:
            answers = instances(solver, goal, None) or {goal: FALSE}
            observed = [ref for term in seen for ref in instances(solver, term, None).values() or [FALSE]]
        finally:
            self._depth -= 1
        formula, moved = prune(solver.builder, [*answers.values(), *observed], solver.source)
        walked = len(solver.builder.nodes) // 8 if solver.builder.reserved else 0
        solver.spend(solver.database.predicate(_SUBQUERY), _STEPS + 2 * len(formula.nodes) + walked)
        found = _probabilities(formula, [*map(moved, answers.values())], [*map(moved, observed)])
        facts = ((atom, stored(p)) for atom, p in zip(answers, found, strict=True))
        return [Rule((*renamed_apart(fact), *evidence), ()) for fact in facts]


def _probabilities(formula: Formula, roots: Sequence[Ref], evidence: Sequence[Ref]) -> list[float]:
    is_open = any(type(node) is Input for node in formula.nodes)
    if is_open or not all(isinstance(group.weights, Fixed) for group in formula.groups):
        raise Unsupported(
            "a subquery cannot depend on a column, a network or t(...)", "its probability has to be known now"
        )
    joint, of_evidence = log_marginals(formula, roots, evidence)
    if of_evidence == -math.inf:
        raise Refusal("the evidence of this subquery is contradictory")
    return [min(1.0, math.exp(log - of_evidence)) for log in joint]
