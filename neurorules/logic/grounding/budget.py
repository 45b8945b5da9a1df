"""Counts the work of grounding, and stops it in time. A step takes a few microseconds."""

from __future__ import annotations

from collections import Counter, defaultdict

from neurorules.errors import LimitError, SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Signature
from neurorules.logic.grounding.rules import Predicate
from neurorules.logic.grounding.terms import Compound, Values

DEFAULT_BUDGET = 2_000_000

NODE_STEPS = 3
GROUP_STEPS = 6

# A larger program gets the budget once for each so many clauses: its size alone is no sign of a runaway.
_CLAUSES_PER_BUDGET = 20_000
_SYMBOLS_WALKED_PER_STEP = 16


class Budget:
    def __init__(self, program: Program, steps: int) -> None:
        if steps < 1:
            raise SettingError(f"the budget for grounding has to be at least 1 step, not {steps}")
        self._name = program.source.name
        self._limit = max(steps, steps * len(program.clauses) // _CLAUSES_PER_BUDGET)
        self._work: dict[Predicate, int] = defaultdict(int)
        self.spent = 0

    def spend(self, predicate: Predicate, steps: int) -> None:
        self._work[predicate] += steps
        self.spent += steps
        if self.spent > self._limit:
            work: Counter[Signature] = Counter()
            for each, spent in self._work.items():
                work[each.signature] += spent
            ((culprit, _),) = work.most_common(1)
            raise LimitError(
                f"{self._name}: grounding takes more than {self._limit:,} steps, above all in {culprit}. "
                "If its recursion has an end, raise the budget with --max-steps (max_steps= in Python)."
            )


def copying_steps(terms: Values) -> int:
    """Terms with variables are copied whole. Ground ones are shared."""
    return sum([2 * term.size for term in terms if type(term) is Compound and term.open])


def walking_steps(terms: Values) -> int:
    """What a built-in may spend on reading its arguments."""
    steps = 0
    for term in terms:
        if type(term) is Compound:
            steps += 1 + term.size // _SYMBOLS_WALKED_PER_STEP
    return steps
