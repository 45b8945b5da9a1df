"""What each part of a model is worth: its coverage, and the accuracy of the model cut down to the best parts.

A label is an index into the classes, or negative where there is none.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from neurorules.errors import InferenceError, LimitError
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Struct
from neurorules.tabular.explain import SILENT

_MOST_POINTS = 16
_RANKING_ROWS = 20_000


@dataclass(frozen=True)
class Coverage:
    """A rule fires on `support` rows. Of those, `judged` have a label, and it is `right` on so many."""

    support: int
    judged: int = 0
    right: int = 0

    @property
    def precision(self) -> float | None:
        return self.right / self.judged if self.judged else None


def coverage(said: np.ndarray, labels: np.ndarray | None) -> Coverage:
    """`said` is the class that one rule gives each row, or `SILENT`."""
    fires = said != SILENT
    if labels is None:
        return Coverage(int(fires.sum()))
    judged = fires & (labels >= 0)
    return Coverage(int(fires.sum()), int(judged.sum()), int((judged & (said == labels)).sum()))


def sampled(said: np.ndarray, labels: np.ndarray | None, most: int) -> dict[int, bool]:
    """A spread of the rows on which a rule fires, and whether it is wrong on each. Its errors come last."""
    fires = said != SILENT
    wrong = fires & (False if labels is None else (labels >= 0) & (said != labels))
    errors, others = np.flatnonzero(wrong), np.flatnonzero(fires & ~wrong)
    errors = errors[spread(len(errors), math.ceil(most * len(errors) / max(1, fires.sum())))]
    rows = [*others[spread(len(others), most - len(errors))], *errors]
    return {int(row): bool(wrong[row]) for row in rows}


def accuracy(predictions: np.ndarray, labels: np.ndarray) -> float:
    return float((predictions == labels)[labels >= 0].mean())


@dataclass(frozen=True)
class Point:
    """`added` are the parts that the point before lacks, by their places in the list of rules, from 1."""

    size: int
    accuracy: float
    added: tuple[int, ...]


@dataclass(frozen=True)
class Curve:
    """`law` is the accuracy of the law that replaced these rules, if one did."""

    points: tuple[Point, ...]
    law: float | None = None


def measure(
    order: Sequence[int], accuracy_with: Callable[[Sequence[int]], float], costs: Sequence[int] | None = None
) -> Curve:
    """Run the model with ever longer beginnings of `order`. A part's size is its cost, or else 1."""
    points, before = [], 0
    for count in _counts(len(order)):
        # What is left of a cyclic graph need not converge. The curve then has one point less.
        with suppress(InferenceError, LimitError):
            size = count if costs is None else sum(costs[part] for part in order[:count])
            added = tuple(part + 1 for part in order[before:count])
            points.append(Point(size, accuracy_with(order[:count]), added))
            before = count
    return Curve(tuple(points))


def _counts(parts: int) -> list[int]:
    """Every count for a small model. For a large one they lie closer at the start, where the curve bends."""
    if parts < _MOST_POINTS:
        return list(range(parts + 1))
    return sorted({math.ceil(parts * (step / (_MOST_POINTS - 1)) ** 2) for step in range(_MOST_POINTS)})


def most_useful_first(said: np.ndarray, right_without: np.ndarray, labels: np.ndarray) -> list[int]:
    """Order rules greedily: next comes the one that gains most rows among those that no earlier one took.

    `said` is (rules, rows): each rule's class or `SILENT`. `right_without` marks the rows that need no rule.
    """
    judged = np.flatnonzero(labels >= 0)
    rows = judged[spread(len(judged), _RANKING_ROWS)]
    said = said[:, rows]
    fires = said != SILENT
    worth = fires * ((said == labels[rows]).astype(np.int8) - right_without[rows])
    gains, untaken = worth.sum(axis=1, dtype=float), np.ones(len(rows), bool)
    order = []
    for _ in said:
        order.append(best := int(gains.argmax()))
        gains -= worth[:, fires[best] & untaken].sum(axis=1)
        gains[best] = -np.inf
        untaken &= ~fires[best]
    return order


def silenced(program: Program, clauses: Collection[Clause]) -> Program:
    """These clauses fail, but stay: a class with no clause at all would become the default."""
    chosen = set(map(id, clauses))  # by identity, since a program may state one rule twice
    statements = (
        replace(each, body=(Struct("fail"),)) if isinstance(each, Clause) and id(each) in chosen else each
        for each in program.statements
    )
    return replace(program, statements=tuple(statements))


def spread(count: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced places among `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
