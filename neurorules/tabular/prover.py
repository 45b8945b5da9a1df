"""Finds a row that meets given conditions, or proves that there is none."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from neurorules.errors import LimitError
from neurorules.language.syntax import Struct
from neurorules.logic.clauses import Clauses
from neurorules.logic.formula import FALSE, TRUE, Choice, Formula, Input, Ref
from neurorules.tabular.conditions import columns_read, holds
from neurorules.tabular.model import UNKNOWN, GuardedModel, decide, guard_bounds, target_of
from neurorules.tabular.space import Region, RowSpace

PROOF_STEPS = 5_000

Row: TypeAlias = dict[str, float]
"""A cell for each column that is read, as `Rows` holds it."""


class Prover:
    """A SAT problem over a row: each column takes exactly one of its options.

    Decisions and arithmetic are added lazily. A solution that gets either wrong is answered with
    a clause that rules out that mistake, until a solution stands or none is left.
    """

    def __init__(self, space: RowSpace, steps: int | None = None, deadline: float = math.inf) -> None:
        self.space = space
        self.clauses = Clauses(deadline)
        self.options = {name: self.clauses.one_of(len(options)) for name, options in space.options.items()}
        self._steps = PROOF_STEPS if steps is None else steps
        self._arithmetic = {condition: self._arithmetic_literal(condition) for condition in space.arithmetic}
        self._conditions = dict(self._arithmetic)
        self._checks: list[Callable[[], list[int] | None]] = []

    def literal(self, condition: Struct) -> int:
        if condition not in self._conditions:
            (predicate,) = columns_read(condition)
            self._conditions[condition] = self.among(predicate, self.space.satisfying(condition))
        return self._conditions[condition]

    def among(self, predicate: str, allowed: np.ndarray) -> int:
        """The literal for a column taking one of the allowed options. Equal sets get equal literals."""
        if (2 * allowed.sum(), allowed[0]) > (len(allowed), False):
            return -self.among(predicate, ~allowed)
        return self.clauses.any_of(self.options[predicate][index] for index in np.flatnonzero(allowed))

    def literals(
        self, formula: Formula, refs: Sequence[Ref], chosen: Callable[[Choice], bool] = lambda _: True
    ) -> list[int]:
        def leaf(node: Choice | Input) -> int:
            return (
                self.literal(node.condition) if isinstance(node, Input) else TRUE if chosen(node) else FALSE
            )

        return self.clauses.encode(formula, refs, leaf)

    def decisions(self, model: GuardedModel) -> list[int]:
        """For each class, the literal that the model decides on it. Fuzzy inputs may leave that open."""
        guards = self.literals(model.formula, model.guards)
        classes = self.clauses.one_of(len(target_of(model).values))
        self._checks.append(partial(self._correction, model, guards, classes))
        # Most rules settle the class alone. One batch finds them all.
        for truth, sign in ((1, 1), (0, -1)) if 0 < len(guards) <= 2000 else ():
            alone = np.where(np.eye(len(guards), dtype=bool), truth, UNKNOWN).astype(np.int8)
            for guard, decision in zip(guards, decide(model, *guard_bounds(model, alone)), strict=True):
                if decision != UNKNOWN:
                    self.clauses.require_any([-sign * guard, classes[decision]])
        return classes

    def avoiding(self, literals: Sequence[int], is_excluded: Callable[[np.ndarray], np.ndarray]) -> int:
        """A literal which, if assumed, keeps these literals from taking truths that are excluded.

        `is_excluded` judges (cases, literals) of 1, 0 or `UNKNOWN`, and may exclude only what it is sure of.
        """
        assumed = self.clauses.variable()

        def check() -> list[int] | None:
            if not self.clauses.holds(assumed):
                return None
            truths = np.array([self.clauses.holds(literal) for literal in literals], np.int8)
            if not is_excluded(truths[None])[0]:
                return None
            return [-assumed, *_denial(literals, truths, is_excluded)]

        self._checks.append(check)
        return assumed

    def find(self, *assumptions: int) -> Row | None:
        """A row for which all these literals hold. A `LimitError` means that the question stays open."""
        doubtful = False
        this_search = self.clauses.variable() if self._arithmetic else TRUE
        while self.clauses.solve([this_search, *assumptions]):
            lemmas = [lemma for check in self._checks if (lemma := check())]
            if not lemmas:
                picks = {name: self._picked(options) for name, options in self.options.items()}
                row, conflict, certain = self._realise(picks)
                if row is not None:
                    return row
                doubtful |= not certain
                lemmas = [conflict if certain else [-this_search, *conflict]]
            self._steps -= 1 if not doubtful else 50
            if self._steps < 0:
                raise LimitError("the proof needs more steps than its budget allows")
            for lemma in lemmas:
                self.clauses.require_any(lemma)
        if doubtful:
            raise LimitError("the arithmetic across columns is beyond the prover")
        return None

    def is_possible(self, *assumptions: int) -> bool:
        """As `find`, but where the solver's word is enough it spares reading the row off."""
        if self._checks or self._arithmetic:
            return self.find(*assumptions) is not None
        return self.clauses.solve(assumptions)

    def _picked(self, literals: list[int]) -> int:
        return next(index for index, literal in enumerate(literals) if self.clauses.holds(literal))

    def _correction(self, model: GuardedModel, guards: list[int], classes: list[int]) -> list[int] | None:
        truths = np.array([self.clauses.holds(guard) for guard in guards], np.int8)

        def decided(cases: np.ndarray) -> np.ndarray:
            return decide(model, *guard_bounds(model, cases))

        (decision,) = decided(truths[None])
        if decision == UNKNOWN or self.clauses.holds(classes[decision]):
            return None
        return [classes[decision], *_denial(guards, truths, lambda cases: decided(cases) == decision)]

    def _arithmetic_literal(self, condition: Struct) -> int:
        literal = self.clauses.variable()
        for predicate in columns_read(condition):
            self.clauses.require_any(
                [-literal, -self.among(predicate, np.isnan(self.space.options[predicate]))]
            )
        return literal

    def _realise(self, picks: dict[str, int]) -> tuple[Row | None, list[int], bool]:
        """The row of a solution; or else a clause against it, and whether that clause is sure to hold."""
        row = {name: self.space.options[name][index].item() for name, index in picks.items()}
        wanted = {
            condition: self.clauses.holds(literal)
            for condition, literal in self._arithmetic.items()
            if not any(np.isnan(row[name]) for name in columns_read(condition))
        }
        names = {name for condition in wanted for name in columns_read(condition)}
        bounds = {name: self.space.regions[name][picks[name]] for name in sorted(names)}
        if (found := self._first_to_meet(wanted, row, _guesses(bounds)) if wanted else row) is not None:
            return found, [], True
        from neurorules.tabular.arithmetic import solve_arithmetic  # z3 is slow to load, and seldom needed

        proposals, core = solve_arithmetic(wanted, bounds)
        inside = [{name: bounds[name].nearest(numbers[name]) for name in bounds} for numbers in proposals]
        if (found := self._first_to_meet(wanted, row, inside)) is not None:
            return found, [], True
        conflict = []
        everything: list[Struct | str] = [*wanted, *bounds]
        for culprit in everything if core is None else core:
            if isinstance(culprit, str):
                conflict.append(-self.options[culprit][picks[culprit]])
            else:
                conflict.append(self._arithmetic[culprit] * (-1 if wanted[culprit] else 1))
                # A comparison is also false where a cell is missing, which the core does not cover.
                conflict += [self.among(n, np.isnan(self.space.options[n])) for n in columns_read(culprit)]
        return None, conflict, core is not None

    def _first_to_meet(self, wanted: dict[Struct, bool], row: Row, changes: list[Row]) -> Row | None:
        rows = self.space.stack([row | change for change in changes])
        met = np.all([holds(condition, rows) == truth for condition, truth in wanted.items()], axis=0)
        return row | changes[met.argmax()] if met.any() else None


def _denial(
    literals: Sequence[int], truths: np.ndarray, suffices: Callable[[np.ndarray], np.ndarray]
) -> list[int]:
    """The clause that one of the truths must change, over as few of them as suffice."""
    needed = essential(len(literals), lambda kept: suffices(np.where(kept, truths, UNKNOWN)))
    return [-literals[i] if truths[i] else literals[i] for i in np.flatnonzero(needed).tolist()]


def _guesses(bounds: dict[str, Region]) -> list[Row]:
    """No change, then short numbers ever further from each region's example. They often spare the solver."""
    random = np.random.default_rng(0)
    steps = np.repeat([1, 0.1, 10, 1000], 50)[:, None] * random.integers(-9, 10, (200, len(bounds)))
    return [{}] + [
        {
            name: region.nearest(round(region.example() + step, 6))
            for (name, region), step in zip(bounds.items(), own, strict=True)
        }
        for own in steps.tolist()
    ]


def essential(count: int, suffices: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A set of items that suffices, from which none can be dropped, as a mask.

    `suffices` judges a batch of masks, and must accept the full set and every superset of an accepted one.
    """
    kept = np.ones(count, bool)
    doubtful = np.flatnonzero(suffices(~np.eye(count, dtype=bool))) if count else np.empty(0, int)
    while len(doubtful):
        trials = np.tile(kept, (len(doubtful), 1))
        trials[:, doubtful] = ~np.tri(len(doubtful), dtype=bool)
        dropped = int(np.argmin([*suffices(trials), False]))
        kept[doubtful[:dropped]] = False
        doubtful = doubtful[dropped + 1 :]
    return kept
