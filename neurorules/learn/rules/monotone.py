"""The literals that a class's rules must do without, if a probability is to follow a column one way."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from neurorules.language.vocabulary import Kind
from neurorules.learn.properties import Direction
from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.counts import Count
from neurorules.learn.rules.draft import Helper
from neurorules.learn.rules.known import KnownRules
from neurorules.tabular.column_tests import Concept, Known, OneOf, Present, Threshold


def barred_literals(
    space: ConceptSpace, known: KnownRules, helpers: Sequence[Helper]
) -> dict[int, np.ndarray]:
    """For each class, a mask of the literals."""
    barred: dict[int, np.ndarray] = {}
    for direction in known.properties.directions:
        slope = _slopes(direction, known, helpers)
        slopes = np.outer([slope(concept) for concept in space.concepts], (1, -1)).ravel()
        for label in space.bits.layout.classes:
            barred[label] = barred.get(label, False) | ~direction.allows(label, slopes)
    return barred


def _slopes(direction: Direction, known: KnownRules, helpers: Sequence[Helper]) -> Callable[[Concept], float]:
    """How a concept moves as the column rises: 1 up, -1 down, 0 not at all, and NaN either way."""
    columns = dict.fromkeys(known.reading(direction.predicate), math.nan) | {direction.predicate: 1.0}

    def slope(concept: Concept) -> float:
        inner = columns.get(concept.atom.name if isinstance(concept, Known) else concept.column.predicate, 0)
        return inner and inner * _along_its_column(concept)

    for helper in helpers:
        if isinstance(helper, Count):
            parts = [slope(concept) * (1 if positive else -1) for concept, positive in helper.members]
        else:
            parts = [weight for column, weight in helper.terms if column.predicate == direction.predicate]
        # A helper reads each column once.
        columns[helper.predicate] = float(np.sign(sum(parts)))
    return slope


def _along_its_column(concept: Concept) -> float:
    match concept:
        case Threshold(_, _, above):
            return 1 if above else -1
        case Present():
            return 0
        case OneOf(column, (index,)) if column.kind is Kind.BOOLEAN:
            return 1 if index else -1
        case OneOf(column, (index,)) if len(column.values) == 2:
            return 1 if column.values[index] == max(column.values) else -1
    return math.nan
