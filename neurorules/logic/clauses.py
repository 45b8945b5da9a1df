"""Formulas as clauses for a SAT solver. A literal is a variable's number, or its negative."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import pysolvers  # type: ignore[import-not-found]
from pysat.card import CardEnc, EncType
from pysat.solvers import Solver

from neurorules.errors import LimitError
from neurorules.logic.formula import FALSE, TRUE, Choice, Formula, Input, Ref, fold

_CONFLICT_BUDGET = 2_000_000


class Clauses:
    """An incremental SAT problem. Equal gates share one literal, and `TRUE` and `FALSE` are literals too."""

    def __init__(self) -> None:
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
            clauses = [[-a, -b] for a, b in combinations(literals, 2)]
        else:
            encoding = CardEnc.atmost(list(literals), count, self._last_variable, encoding=EncType.seqcounter)
            clauses, self._last_variable = encoding.clauses, max(self._last_variable, encoding.nv)
        for clause in clauses:
            self.require_any([-when, *clause])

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
        self._model = None
        self._solver.conf_budget(_CONFLICT_BUDGET)
        try:
            satisfiable = self._solver.solve_limited(list(assumptions))
        except pysolvers.error as error:  # how PySAT reports the Ctrl-C that it has caught
            raise KeyboardInterrupt from error
        if satisfiable is None:
            raise LimitError(f"the SAT solver found no answer within {_CONFLICT_BUDGET:,} conflicts")
        return bool(satisfiable)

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
