"""Tests on a column, as learners and `minimise` build them: their truths on rows, and their goals in a rule.

The truths follow ProbLog on a row's facts. A missing cell has no fact, so it makes no concept true,
and every negated concept true.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from neurorules.language.dates import cell_term, date_at_most
from neurorules.language.naming import variable_name
from neurorules.language.syntax import Number, Struct, Term, Variable, chain, negation
from neurorules.language.vocabulary import Column, Kind
from neurorules.tabular.rows import MISSING, Rows


@dataclass(frozen=True)
class OneOf:
    """The cell holds one of these values, given by index. Most often there is just one."""

    column: Column
    indices: tuple[int, ...]


@dataclass(frozen=True)
class Threshold:
    """The cell is above `value`, or else at most `value`."""

    column: Column
    value: float
    above: bool = True


@dataclass(frozen=True)
class Present:
    column: Column


@dataclass(frozen=True)
class Known:
    """An atom that the user's own rules define. `column` holds its truth on each row."""

    column: Column
    atom: Struct


HEIGHTS = {
    "rising": (0, 1),
    "falling": (1, 0),
    "triangle": (0, 1, 0),
    "trapezoid": (0, 1, 1, 0),
}
"""Each fuzzy shape's degree at its corners. It is linear between them and flat beyond."""


@dataclass(frozen=True)
class Membership:
    """`rising(age, 20, 45)`: 0 up to 20, 1 from 45 on. `column` is a predicate, and `corners` increase."""

    shape: str
    column: str
    corners: tuple[float, ...]

    @property
    def term(self) -> Struct:
        return Struct(self.shape, (Struct(self.column), *map(Number, self.corners)))

    @property
    def segments(self) -> list[tuple[tuple[float, int], tuple[float, int]]]:
        """Neighbouring corners, each with its degree."""
        return list(pairwise(zip(self.corners, HEIGHTS[self.shape], strict=True)))

    def degrees(self, numbers: np.ndarray) -> np.ndarray:
        """A missing cell, NaN, has degree 0."""
        return np.nan_to_num(np.interp(numbers, self.corners, HEIGHTS[self.shape]))

    def bounds(self, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest degree between two numbers. Every shape has a single peak."""
        peak = self.corners[HEIGHTS[self.shape].index(1)]
        return np.minimum(self.degrees(lows), self.degrees(highs)), self.degrees(np.clip(peak, lows, highs))


Concept: TypeAlias = OneOf | Threshold | Present | Known
Condition: TypeAlias = tuple[Concept, bool]
"""A concept, and whether it must hold or fail."""


def is_ordered(column: Column) -> bool:
    """Whether rules may compare the column's cells with a number."""
    if column.kind is Kind.CATEGORICAL:
        return len(column.values) > 2 and not any(isinstance(value, str) for value in column.values)
    return column.kind is Kind.NUMERIC


def numbers(column: Column, rows: Rows) -> np.ndarray:
    """The cells of an ordered column, with NaN where one is missing."""
    if column.predicate in rows.vocabulary.by_predicate:
        return rows.numbers(column.predicate)
    return rows.cells[column.predicate].astype(float, copy=False)  # a helper's cells are its numbers


def truths(concept: Concept, rows: Rows) -> np.ndarray:
    cells = rows.cells[concept.column.predicate]
    match concept:
        case OneOf(_, (index,)):
            return cells == index
        case OneOf(_, indices):
            return np.isin(cells, indices)
        case Threshold(column, value, above):
            return numbers(column, rows) > value if above else numbers(column, rows) <= value
        case Present(column):
            return ~np.isnan(cells) if column.kind is Kind.NUMERIC else cells != MISSING
    return cells == 1


def size(concept: Concept) -> int:
    """How many literals the concept counts as."""
    return len(concept.indices) if isinstance(concept, OneOf) else 1


def goals(conditions: list[Condition], variables: dict[Column, Variable]) -> list[Term]:
    """A conjunction as ProbLog goals. `variables` has the clause's variables, and gains the new ones."""
    body: list[Term] = []
    for concept, positive in conditions:
        if isinstance(concept, Threshold):
            if concept.column not in variables:
                body.append(binding(concept.column, variables))
            # Only the thresholds of a column with no missing cell are ever negated.
            operator = ">" if concept.above == positive else "=<"
            body.append(Struct(operator, (variables[concept.column], _bound(concept))))
        else:
            body.append(_goal(concept) if positive else negation(_goal(concept)))
    return body


def _bound(threshold: Threshold) -> Term:
    """A cut between two dates, such as 20240150, is written as the last date before it."""
    column, value = threshold.column, threshold.value
    return cell_term(column, date_at_most(value, column.time) if column.date else value)


def binding(column: Column, variables: dict[Column, Variable]) -> Struct:
    """`age(Age)`, with a variable that the clause does not have yet."""
    name = variable_name(column.predicate)
    while Variable(name) in variables.values():
        name += "_"
    variables[column] = Variable(name)
    return Struct(column.predicate, (variables[column],))


def _goal(concept: OneOf | Present | Known) -> Term:
    match concept:
        case Known(_, atom):
            return atom
        case OneOf(column, indices) if column.kind is Kind.CATEGORICAL:
            return chain(";", (column.atom(column.values[index]) for index in indices))
        case Present(column):
            return Struct(column.predicate, (Variable("_"),))
    return concept.column.atom()
