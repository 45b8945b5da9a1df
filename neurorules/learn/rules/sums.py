"""A helper predicate that adds up numeric columns, with short weights found by logistic regression."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neurorules.language.printer import comment
from neurorules.language.syntax import Clause, Head, Number, Struct, Term, Variable
from neurorules.language.vocabulary import Column, Kind, plain_number
from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.task import Task, error_cost
from neurorules.tabular.column_tests import binding, numbers
from neurorules.tabular.rows import Rows

_MOST_TERMS = 10
_ROWS = 5000
_NEWTON_STEPS = 8
_RIDGE = 0.1
# What a weight of one and of two significant digits costs, in nats.
_WEIGHT_COSTS = {1: 1.5, 2: 3.0}
# The weights are fitted to the likelihood and not picked to remove errors, so they fit less chance.
_DISCOUNT = 0.5


@dataclass(frozen=True)
class Sum:
    predicate: str
    terms: tuple[tuple[Column, float], ...]
    cost: float

    @property
    def column(self) -> Column:
        optional = any(column.optional for column, _ in self.terms)
        return Column(self.predicate, self.predicate, Kind.NUMERIC, optional=optional)

    @property
    def size(self) -> int:
        return len(self.terms)

    def cells(self, rows: Rows) -> np.ndarray:
        """Added from left to right, as the clause does, so that the rounding is the same."""
        total = np.zeros(len(rows))
        for column, weight in self.terms:
            total = total + weight * numbers(column, rows)
        return total

    def clause(self) -> Clause:
        variables: dict[Column, Variable] = {}
        head = binding(self.column, variables)
        body = [binding(column, variables) for column, _ in self.terms]
        (column, weight), *rest = self.terms
        total = _times(weight, variables[column])
        for column, weight in rest:
            total = Struct("+" if weight > 0 else "-", (total, _times(abs(weight), variables[column])))
        return Clause(
            (Head(head),),
            (*body, Struct("is", (head.args[0], total))),
            above=("", comment(f"A weighted sum of {self.size} columns.")),
        )


def _times(weight: float, variable: Variable) -> Term:
    return variable if weight == 1 else Struct("*", (Number(plain_number(weight)), variable))


def propose_sums(predicate: str, space: ConceptSpace, task: Task, rng: np.random.Generator) -> Iterator[Sum]:
    """The sum whose best threshold describes the class most briefly."""
    every = space.examples.rows.vocabulary.columns
    columns = [column for column in every if column.kind is Kind.NUMERIC and not column.date]
    if len(columns) < 2:
        return
    rows = task.sample(_ROWS, rng)
    cells = np.column_stack([space.examples.rows.cells[column.predicate][rows] for column in columns])
    own, weights = space.examples.labels[rows] == task.label, space.examples.weights[rows]
    if own.all() or not own.any():
        return
    standard, spreads = _standardised(cells)
    options = []
    for chosen, slopes in _forward_selection(standard, own, weights):
        for rounded, digits in _roundings(slopes / spreads[chosen]):
            cost = _DISCOUNT * len(chosen) * (space.column_cost + _WEIGHT_COSTS[digits])
            errors = _fewest_errors(cells[:, chosen] @ rounded, own, weights) * task.rows / weights.sum()
            terms = sorted(
                zip(chosen, rounded.tolist(), strict=True), key=lambda term: (term[1] < 0, term[0])
            )
            helper = Sum(predicate, tuple((columns[index], weight) for index, weight in terms), cost)
            options.append((error_cost(errors, task.rows) + cost, helper))
    if options:
        yield min(options, key=lambda option: option[0])[1]


def _standardised(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Missing cells stand at the mean. A column whose numbers are too large to square is left out."""
    present = np.abs(cells) < 1e100
    counts = np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, cells - np.where(present, cells, 0).sum(axis=0) / counts, 0)
    spreads = np.sqrt((centred**2).sum(axis=0) / counts)
    spreads[spreads < 1e-100] = np.inf
    return centred / spreads, spreads


def _forward_selection(
    cells: np.ndarray, own: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Add the column with the best score test, again and again. Yield the columns and slopes from two on."""
    chosen: list[int] = []
    slopes = np.zeros(1)
    while len(chosen) <= min(_MOST_TERMS, cells.shape[1]):
        design = np.column_stack([np.ones(len(cells)), cells[:, chosen]])
        for _ in range(_NEWTON_STEPS):
            chances = (1 + np.tanh(design @ slopes / 2)) / 2
            residuals, curvature = weights * (own - chances), weights * chances * (1 - chances)
            hessian = (design.T * curvature) @ design + _RIDGE * np.eye(len(slopes))
            step = np.linalg.solve(hessian, design.T @ residuals - _RIDGE * slopes)
            slopes = slopes + step / max(1, np.abs(step).max() / 2)
        if len(chosen) >= 2:
            yield list(chosen), slopes[1:]
        shared = (design.T * curvature) @ cells
        variances = curvature @ cells**2 - (shared * np.linalg.solve(hessian, shared)).sum(axis=0) + _RIDGE
        scores = (residuals @ cells) ** 2 / variances
        scores[chosen] = 0
        if scores.max() < 4:
            return
        chosen.append(int(scores.argmax()))
        slopes = np.append(slopes, 0)


def _roundings(slopes: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """The slopes with one of the first at 1 or 2, to one and to two significant digits."""
    if not slopes.all():
        return
    for digits in _WEIGHT_COSTS:
        for unit in [*np.sort(np.abs(slopes[:3])), np.abs(slopes[:3]).min() / 2]:
            rounded = np.array([float(f"{slope / unit:.{digits}g}") for slope in slopes])
            # ProbLog keeps 15 decimal places of a number.
            if np.abs(rounded).min() > 1e-12:
                yield rounded, digits


def _fewest_errors(sums: np.ndarray, own: np.ndarray, weights: np.ndarray) -> float:
    """Of a rule that takes the rows whose sum is above the best threshold."""
    present = np.flatnonzero(~np.isnan(sums))
    order = present[np.argsort(-sums[present])]
    gains = np.where(own, weights, -weights)[order].cumsum()
    return float(weights[own].sum() - gains[np.diff(sums[order], append=-np.inf) < 0].max(initial=0))
