"""Formulas as clauses for a SAT solver. A literal is a variable's number, or its negative."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from pysat.solvers import Solver

from neurorules.errors import LimitError
from neurorules.logic.formula import FALSE, TRUE, Choice, Formula, Input, Ref, fold

_CONFLICT_BUDGET = 2_000_000
# PySAT's own handler of Ctrl-C raises its own error, and leaves the process deaf to the next one. So the
# solver runs without it, in slices between which Python sees the signal.
_CONFLICTS_PER_SLICE = 2_000


class Clauses:
    """An incremental SAT problem. Equal gates share one literal, and `TRUE` and `FALSE` are literals too.

    All its solves share one budget of conflicts, and end at `deadline`, a time of `time.monotonic`.
    """

    def __init__(self, deadline: float = math.inf) -> None:
        self._deadline = deadline
        self._solver = Solver(name="glucose4", bootstrap_with=[[TRUE]])
        self._last_variable = TRUE
        self._gates: dict[frozenset[int], int] = {}
        self._model: list[int] | None = None

    def variable(self) -> int:
        self._last_variable += 1
        return self._last_variable

    def require_any(self, literals: Iterable[int]) -> None:
        self._solver.add_clause(list(literals) or [FALSE])

    def require_at_most(self, count: int, literals: Sequence[int], *, when: int = TRUE) -> None:
        if count >= len(literals):
            return
        if count == 1 and len(literals) <= 8:
            for one, other in combinations(literals, 2):
                self.require_any([-when, -one, -other])
            return
        # Sinz's sequential counter: `reached[k]` holds once k of the literals so far do.
        reached = [TRUE, *[FALSE] * count]
        for literal in literals:
            self.require_any([-when, -literal, -reached[count]])
            before, reached = reached, [TRUE, *(self.variable() for _ in range(count))]
            for k in range(1, count + 1):
                self.require_any([-before[k], reached[k]])
                self.require_any([-literal, -before[k - 1], reached[k]])

    def one_of(self, count: int) -> list[int]:
        """New literals, of which exactly one holds."""
        if count == 1:
            return [TRUE]
        if count == 2:
            return [-(literal := self.variable()), literal]
        literals = [self.variable() for _ in range(count)]
        self.require_any(literals)
        self.require_at_most(1, literals)
        return literals

    def all_of(self, literals: Iterable[int]) -> int:
        inputs = frozenset(literals) - {TRUE}
        if FALSE in inputs or any(-literal in inputs for literal in inputs):
            return FALSE
        if len(inputs) <= 1:
            return next(iter(inputs), TRUE)
        if inputs not in self._gates:
            self._gates[inputs] = gate = self.variable()
            self.require_any([gate, *(-literal for literal in inputs)])
            for literal in inputs:
                self.require_any([-gate, literal])
        return self._gates[inputs]

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of(-literal for literal in literals)

    def differ(self, first: int, second: int) -> int:
        return self.any_of([self.all_of([first, -second]), self.all_of([-first, second])])

    def encode(
        self, formula: Formula, refs: Sequence[Ref], leaf: Callable[[Choice | Input], int]
    ) -> list[int]:
        """A literal for each reference into a formula with no cycle, given one for each leaf."""
        return fold(formula, refs, leaf, self.all_of, self.any_of)

    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        self._model, assumed = None, list(assumptions)
        while time.monotonic() < self._deadline:
            self._solver.conf_budget(_CONFLICTS_PER_SLICE)
            if (satisfiable := self._solver.solve_limited(assumed, expect_interrupt=True)) is not None:
                return bool(satisfiable)
            if self._solver.accum_stats()["conflicts"] > _CONFLICT_BUDGET:
                raise LimitError(f"the SAT solver found no answer within {_CONFLICT_BUDGET:,} conflicts")
        raise LimitError("the time is up")

    def core(self) -> set[int]:
        """Some of the last assumptions that cannot hold together, after `solve` found no solution."""
        return set(self._solver.get_core() or ())

    def holds(self, literal: int) -> bool:
        """A literal's value in the last solution. Read values before adding clauses."""
        if self._model is None:
            self._model = self._solver.get_model()
        index = abs(literal) - 1
        # The solver has not heard of a variable that no clause mentions.
        return (index < len(self._model) and self._model[index] > 0) == (literal > 0)
