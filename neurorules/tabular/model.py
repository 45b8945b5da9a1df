"""What a rule program and an argument graph have in common: they decide the rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from neurorules.language.syntax import Clause
from neurorules.language.vocabulary import Column, Vocabulary
from neurorules.logic.formula import Formula, Ref
from neurorules.tabular.column_tests import Membership
from neurorules.tabular.conditions import truths
from neurorules.tabular.intervals import Shift
from neurorules.tabular.rows import Rows

UNKNOWN = -1
"""A guard whose truth is left open, or a decision that the known guards do not settle."""

# Probabilities this close are a tie, so that rounding cannot decide a class.
TIE = 1e-12


class TableModel(Protocol):
    """Gives each row a probability for each class, in the order of the target's values."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    def probabilities(self, rows: Rows) -> np.ndarray:
        """Shape (rows, classes)."""
        ...


class GuardedModel(TableModel, Protocol):
    """A model that sees a row only through its inputs: its guards, and then its fuzzy memberships.

    A guard is a crisp condition on the cells, a node of `formula` that rests on `Input` leaves alone.
    That is what makes a proof over all possible rows finite.
    """

    additive: bool
    """It adds up many small effects. Bounds then settle a question sooner than a SAT solver does."""

    @property
    def formula(self) -> Formula: ...

    @property
    def guards(self) -> tuple[Ref, ...]: ...

    @property
    def memberships(self) -> Sequence[Membership]: ...

    def leads(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """From bounds of shape (cases, inputs), the most that each class may lead the others by.

        A class with no positive lead is not predicted. Where the bounds meet, just one class has it.
        """
        ...

    def drop(self, label: int, inputs: Sequence[Shift], *, jump: bool) -> np.ndarray:
        """For each case, a number that is positive if the class's probability may fall as the inputs shift.

        Unless it is a `jump`, the step runs along a slope of fuzzy inputs, and may start and end anywhere
        within the bounds. The changes are then those of the longest such step.
        """
        ...

    @property
    def definitions(self) -> Sequence[Clause]:
        """The helpers that a goal may call. In them, the target's atom means that its class is predicted."""
        ...

    def over(self, vocabulary: Vocabulary) -> Self:
        """The same model, for rows with more columns or values."""
        ...


def most_probable(probabilities: np.ndarray) -> np.ndarray:
    """Each row's class. A tie goes to the class listed first."""
    return np.argmax(probabilities >= probabilities.max(axis=1, keepdims=True) - TIE, axis=1)


def predicted(model: TableModel, rows: Rows) -> np.ndarray:
    return most_probable(model.probabilities(rows))


def target_of(model: TableModel) -> Column:
    assert model.vocabulary.target is not None
    return model.vocabulary.target


def inputs_of(model: GuardedModel, rows: Rows) -> np.ndarray:
    """Shape (rows, inputs)."""
    degrees = [fuzzy.degrees(rows.numbers(fuzzy.column)) for fuzzy in model.memberships]
    return np.column_stack([truths(model.formula, model.guards, rows), *degrees])


def guard_bounds(model: GuardedModel, guards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on the inputs, from (cases, guards) of 1, 0 or `UNKNOWN`. A membership may have any degree."""
    unknown = np.full((len(guards), len(model.memberships)), UNKNOWN, np.int8)
    inputs = np.hstack([guards, unknown])
    return inputs == 1, inputs != 0


def decide(model: GuardedModel, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The class that all inputs between these bounds give, or `UNKNOWN`."""
    possible = model.leads(low, high) > 0
    return np.where(possible.sum(axis=1) == 1, possible.argmax(axis=1), UNKNOWN)


def leads_between(low: np.ndarray, high: np.ndarray, settled: np.ndarray, doubt: float = 0) -> np.ndarray:
    """`GuardedModel.leads`, from bounds on the classes' scores, which may be off by `doubt`.

    `settled` is the class of each case whose scores are exact, and `UNKNOWN` for the others.
    """
    classes, leader = np.arange(low.shape[1]), low.argmax(axis=1)[:, None]
    second = np.where(classes == leader, -np.inf, low).argmax(axis=1)[:, None]
    rival = np.where(classes == leader, second, leader)
    leads = high - np.take_along_axis(low, rival, axis=1) + np.where(classes < rival, TIE, -TIE) + doubt
    exact = np.where(classes == settled[:, None], np.maximum(leads, TIE), np.minimum(leads, 0))
    return np.where(settled[:, None] == UNKNOWN, leads, exact)
