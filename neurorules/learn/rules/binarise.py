"""From the columns of a table to the concepts of the search."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from neurorules.language.vocabulary import Column, Kind
from neurorules.learn.rules.bits import ConceptBits, Layout, pack_all, unpack
from neurorules.learn.rules.search import NEGATION_COST
from neurorules.learn.rules.thresholds import Cuts, first_cuts, possible_cuts
from neurorules.learn.tables import Examples
from neurorules.tabular.column_tests import (
    Concept,
    Known,
    OneOf,
    Present,
    Threshold,
    is_ordered,
    numbers,
    size,
    truths,
)
from neurorules.tabular.rows import MISSING

_MOST_VALUES = 200


@dataclass(frozen=True, eq=False)
class ConceptSpace:
    """The concepts of a table, as objects and as bits. New ones go to the end, so rules keep their meaning.

    `examples` stand in the order of the bits. Their rows may have cells for more than the vocabulary's
    columns: helpers are columns too.
    """

    examples: Examples
    concepts: tuple[Concept, ...]
    bits: ConceptBits
    cuts: Mapping[Column, Cuts] = field(default_factory=dict)

    def with_columns(self, cells: Mapping[Column, np.ndarray]) -> ConceptSpace:
        """Add columns, whose `cells` are in the order of `examples`, and their first concepts."""
        examples = self.examples.with_cells({column.predicate: values for column, values in cells.items()})
        cuts = {c: possible_cuts(numbers(c, examples.rows)) for c in cells if is_ordered(c)}
        space = replace(self, examples=examples, cuts={**self.cuts, **cuts})
        return space.with_concepts(concept for column in cells for concept in space._first_concepts(column))

    def with_concepts(self, concepts: Iterable[Concept]) -> ConceptSpace:
        present = set(self.concepts)
        new = [concept for concept in dict.fromkeys(concepts) if concept not in present]
        if not new:
            return self
        bits, rows = self.bits, self.examples.rows
        places = {predicate: place for place, predicate in enumerate(rows.cells)}
        wider = ConceptBits(
            bits.layout,
            np.vstack([bits.truths, pack_all(bits.layout, (truths(concept, rows) for concept in new))]),
            np.append(bits.costs, [self._costs(concept) for concept in new]),
            np.append(bits.sizes, [size(concept) for concept in new]),
            np.append(
                bits.groups,
                [_group(concept, places, len(self.concepts) + i) for i, concept in enumerate(new)],
            ),
        )
        return replace(self, concepts=(*self.concepts, *new), bits=wider)

    @property
    def column_cost(self) -> float:
        """The nats that it takes to name a column and a sign."""
        return math.log(2 * max(1, len(self.examples.rows.vocabulary.columns)))

    def _first_concepts(self, column: Column) -> Iterator[Concept]:
        examples = self.examples
        if column.kind is Kind.BOOLEAN:
            yield OneOf(column, (1,))
            return
        if column.kind is Kind.CATEGORICAL:
            cells = examples.rows.cells[column.predicate]
            counts = np.bincount(cells[cells != MISSING], examples.weights[cells != MISSING])
            commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES])
            yield from (OneOf(column, (int(index),)) for index in commonest if counts[index])
        if column in self.cuts:
            cuts = self.cuts[column]
            for index in first_cuts(cuts, numbers(column, examples.rows), examples.labels, examples.weights):
                yield from thresholds_at(column, cuts.values[index])
        if column.optional:
            yield Present(column)

    def _costs(self, concept: Concept) -> tuple[float, float]:
        """Of the concept and of its negation. Of two literals that say the same, the plainer costs less."""
        column, cost, negatable = concept.column, self.column_cost, True
        match concept:
            case Known():
                # The user has said that it matters.
                cost /= 2
            case OneOf(_, indices) if column.kind is Kind.CATEGORICAL:
                either_or = len(column.values) == 2 and not column.optional
                cost = len(indices) * (cost + (0 if either_or else math.log(len(column.values))))
                negatable = len(indices) == 1 and not either_or
            case Threshold(_, value) if column.kind is Kind.NUMERIC:
                cuts = self.cuts[column]
                cost += cuts.costs[np.abs(cuts.values - value).argmin()] if len(cuts.values) else 0
                return cost, math.inf if column.optional else cost
            case Threshold():
                cost += math.log(len(column.values)) + 2 * NEGATION_COST
                negatable = not column.optional
            case Present():
                cost += 1
        return cost, cost + NEGATION_COST if negatable else math.inf


def binarise(examples: Examples, helpers: Sequence[Known | Column] = ()) -> ConceptSpace:
    """The concepts of the vocabulary's columns, then those of the user's `helpers`."""
    layout = Layout(examples.labels, examples.weights)
    ordered = examples.take(layout.order)
    # The rows that only fill a word are copies, and must not count.
    ordered = replace(ordered, weights=ordered.weights * unpack(layout.valid))
    nothing = ConceptBits(layout, pack_all(layout, ()), np.empty(0), np.empty(0, int), np.empty(0, int))
    cells = ordered.rows.cells
    return (
        ConceptSpace(ordered, (), nothing)
        .with_columns({column: cells[column.predicate] for column in ordered.rows.vocabulary.columns})
        .with_concepts(helper for helper in helpers if isinstance(helper, Known))
        .with_columns({helper: cells[helper.predicate] for helper in helpers if isinstance(helper, Column)})
    )


def thresholds_at(column: Column, value: float) -> list[Threshold]:
    """Where cells may be missing, `=<` is not the negation of `>`, so it is a concept of its own."""
    return [Threshold(column, float(value), above) for above in (True, False)[: 1 + column.optional]]


def _group(concept: Concept, places: Mapping[str, int], index: int) -> int:
    """The thresholds of a column are variants of each other; its values are not."""
    return (
        -1 - 2 * places[concept.column.predicate] - concept.above if isinstance(concept, Threshold) else index
    )
