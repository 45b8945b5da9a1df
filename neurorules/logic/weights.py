"""The outcomes of each random variable, and the weights that a program gives them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from neurorules.language.program import Source
from neurorules.language.syntax import Clause, Head, Learnable, Number, Struct, Term
from neurorules.language.syntax import Variable as LogicVariable
from neurorules.logic.formula import Fixed, Formula, Predicted
from neurorules.logic.graph import Variable

# What ProbLog lets a disjunction exceed 1 by.
_EXCESS = 1e-12


def remainder(probabilities: Sequence[float]) -> float:
    """The probability that no atom is picked. The rounding in ten times 0.1 does not count as one."""
    left = 1 - math.fsum(probabilities)
    return left if left > (len(probabilities) > 1) * sys.float_info.epsilon else 0.0


def outcome_count(formula: Formula, variable: Variable) -> int:
    """One outcome for each atom, and one more unless an atom is always picked."""
    if not isinstance(variable, int):
        return 2
    group = formula.groups[variable]
    match group.weights:
        case Predicted(distribution=True):
            return len(group.atoms)
        case Fixed(probabilities) if not remainder(probabilities):
            return len(group.atoms)
    return len(group.atoms) + 1


def outcome_probabilities(formula: Formula, variable: Variable) -> tuple[float, ...]:
    """The probability of each outcome, where the formula gives the numbers."""
    if not isinstance(variable, int) or not isinstance(own := formula.groups[variable].weights, Fixed):
        raise KeyError(variable)
    return (*own.probabilities, left) if (left := remainder(own.probabilities)) else own.probabilities


def starting_probabilities(clause: Clause, source: Source) -> tuple[float, ...]:
    """Each head's probability before training. The `t(_)` heads share evenly what the others leave.

    A lone `t(_)` takes half of that, since it could not move if it took all.
    """
    stated = [_stated_probability(head, source) for head in clause.heads]
    total = math.fsum(probability or 0 for probability in stated)
    if total > 1 + _EXCESS:
        raise source.error(clause, f"the probabilities of this disjunction add up to {total:g}, above 1")
    learnable = sum(isinstance(head.probability, Learnable) for head in clause.heads)
    shares = stated.count(None) + (learnable == 1)
    return tuple(max(1 - total, 0) / shares if probability is None else probability for probability in stated)


def _stated_probability(head: Head, source: Source) -> float | None:
    start = head.probability.start if isinstance(head.probability, Learnable) else head.probability
    if isinstance(head.probability, Learnable) and isinstance(start, LogicVariable):
        return None
    value = _fraction(start) if isinstance(start, Number | Struct) else None
    if value is None or not 0 <= value <= 1:
        raise source.error(
            head,
            f"in a clause with t(...), the probability of {head.atom} must be a number from 0 to 1",
            "Write t(0.3), t(1/3), or t(_) for no particular start.",
        )
    return value


def _fraction(term: Term) -> float | None:
    match term:
        case Number(value):
            return float(value)
        case Struct("/", (Number(numerator), Number(denominator))) if denominator:
            return numerator / denominator
    return None
