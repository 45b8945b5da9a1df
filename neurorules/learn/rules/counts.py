"""M of N: a helper predicate that counts how many of some conditions hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from neurorules.language.printer import comment
from neurorules.language.syntax import Clause, Head, Number, Struct, Term, Variable, chain
from neurorules.language.vocabulary import Column, Kind
from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.bits import Body
from neurorules.learn.rules.task import Task
from neurorules.learn.rules.thresholds import entropy
from neurorules.tabular.column_tests import Condition, OneOf, Threshold, binding, goals, size, truths
from neurorules.tabular.rows import Rows

_FEWEST_MEMBERS = 3
# Grounding the definition takes a step for each way that its members can hold.
_MOST_MEMBERS = 10
_WIDTH = 24
_ROWS = 2000
_CONCEPTS = 80


@dataclass(frozen=True)
class Count:
    predicate: str
    members: tuple[Condition, ...]
    cost: float

    @property
    def column(self) -> Column:
        return Column(self.predicate, self.predicate, Kind.CATEGORICAL, tuple(range(len(self.members) + 1)))

    @property
    def size(self) -> int:
        return len(self.members)

    def cells(self, rows: Rows) -> np.ndarray:
        return np.sum([truths(concept, rows) == positive for concept, positive in self.members], axis=0)

    def clause(self) -> Clause:
        """`count(Count) :- (a, N_1 = 1 ; \\+ a, N_1 = 0), ..., Count is N_1 + ...`"""
        variables: dict[Column, Variable] = {}
        head = binding(self.column, variables)
        tallies = [Variable(f"N_{number}") for number in range(1, self.size + 1)]
        body: list[Term] = []
        for (concept, positive), tally in zip(self.members, tallies, strict=True):
            if isinstance(concept, Threshold) and concept.column not in variables:
                body.append(binding(concept.column, variables))
            met = [*goals([(concept, positive)], variables), Struct("=", (tally, Number(1)))]
            unmet = [*goals([(concept, not positive)], variables), Struct("=", (tally, Number(0)))]
            body.append(chain(";", [chain(",", met), chain(",", unmet)]))
        total = reduce(lambda left, right: Struct("+", (left, right)), list[Term](tallies))
        return Clause(
            (Head(head),),
            (*body, Struct("is", (head.args[0], total))),
            above=("", comment(f"How many of these {self.size} conditions hold.")),
        )


def propose_counts(
    predicate: str, space: ConceptSpace, task: Task, bodies: Sequence[Body], rng: np.random.Generator
) -> Iterator[Count]:
    for literals in dict.fromkeys([_recurring(space, bodies), _by_beam(space, task, rng)]):
        if _FEWEST_MEMBERS <= len(literals) <= _MOST_MEMBERS:
            members = [_plainly(space, literal) for literal in literals]
            # Counting the failures says as much, and may need fewer negations.
            turned = [_plainly(space, literal ^ 1) for literal in literals]
            plainer = max(members, turned, key=lambda conditions: sum(positive for _, positive in conditions))
            yield Count(
                predicate, tuple(plainer), sum(space.bits.costs[literal & ~1] for literal in literals)
            )


def _plainly(space: ConceptSpace, literal: int) -> Condition:
    concept, positive = space.concepts[literal >> 1], not literal & 1
    if not positive and isinstance(concept, OneOf) and space.bits.costs[literal] == np.inf:
        return OneOf(concept.column, (1 - concept.indices[0],)), True
    return concept, positive


def _recurring(space: ConceptSpace, bodies: Sequence[Body]) -> Body:
    """The literals that come back in rule after rule, as they do where rules spell out an M of N."""
    uses = Counter(literal for body in bodies for literal in body)
    own = space.examples.rows.vocabulary.by_predicate
    chosen: dict[Column, int] = {}
    for literal in sorted(
        uses, key=lambda literal: (uses[literal & ~1] + uses[literal | 1], uses[literal] // 2, -literal)
    )[::-1]:
        concept = space.concepts[literal >> 1]
        simple = isinstance(concept, OneOf) or (
            isinstance(concept, Threshold) and not concept.column.optional
        )
        if (
            simple
            and size(concept) == 1
            and concept.column.predicate in own
            and uses[literal] >= max(3, max(uses.values()) / 3)
        ):
            chosen.setdefault(concept.column, literal)
    return tuple(sorted(chosen.values()))


def _by_beam(space: ConceptSpace, task: Task, rng: np.random.Generator) -> Body:
    """The literals whose count says most about the class, for what they cost."""
    concepts = telling_concepts(space, task, _CONCEPTS, rarest=0.05)
    if len(concepts) < _FEWEST_MEMBERS:
        return ()
    rows = task.sample(_ROWS, rng)
    table = space.bits.table(concepts, rows)
    table = np.stack([table, 1 - table], axis=2).reshape(len(rows), -1)
    literals = (2 * concepts[:, None] + (0, 1)).ravel()
    columns = np.repeat([space.concepts[index].column.predicate for index in concepts], 2)
    costs = space.bits.costs[literals & ~1]
    own, weights = space.examples.labels[rows] == task.label, space.examples.weights[rows]
    beam: list[Body] = [()]
    best: tuple[float, Body] = (np.inf, ())
    for members in range(1, _MOST_MEMBERS + 1):
        scores = np.array(
            [_entropies(table, body, own, weights) + costs[list(body)].sum() + costs for body in beam]
        )
        for row, body in zip(scores, beam, strict=True):
            row[np.isin(columns, columns[list(body)])] = np.inf
        ranked = np.argsort(scores, axis=None, kind="stable")[: min(6 * _WIDTH, np.isfinite(scores).sum())]
        children = [_canonical((*beam[i // len(literals)], i % len(literals))) for i in ranked.tolist()]
        if not children or members > len(best[1]) + 4:
            break
        beam = list(dict.fromkeys(children))[:_WIDTH]
        if members >= _FEWEST_MEMBERS:
            best = min(best, (scores.min(), beam[0]))
    return tuple(sorted(literals[list(best[1])].tolist()))


def _canonical(literals: Body) -> Body:
    """A set and the set of its negations give the same count, turned round."""
    return tuple(sorted(literal ^ (min(literals) & 1) for literal in literals))


def _entropies(table: np.ndarray, body: Body, own: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The entropy of the class given the count, after adding each literal of `table` to `body`."""
    cells = np.zeros((2 * (len(body) + 1), len(table)), np.float32)
    cells[2 * table[:, list(body)].sum(axis=1).astype(np.intp) + own, np.arange(len(table))] = weights
    moved = cells @ table
    counts = np.zeros((len(cells) + 2, table.shape[1]))
    counts[:-2] = cells.sum(axis=1, keepdims=True) - moved
    counts[2:] += moved
    return entropy(counts.T.reshape(table.shape[1], -1, 2)).sum(axis=1)


def telling_concepts(space: ConceptSpace, task: Task, most: int, rarest: float) -> np.ndarray:
    """The table's own simple concepts that say most about the class, with one threshold for each column.

    Each holds, and fails, on at least the share `rarest` of the rows.
    """
    hits, misses = (weights[0, ::2] for weights in task.narrow(task.active[None]))
    share = (hits + misses) / max(task.rows, 1e-9)
    signal = np.abs(hits - share * task.positives) / np.sqrt(np.maximum(share * (1 - share), 1e-9))
    own = space.examples.rows.vocabulary.by_predicate
    chosen: dict[object, int] = {}
    for index in np.argsort(-signal, kind="stable").tolist():
        concept = space.concepts[index]
        if concept.column.predicate not in own or not rarest <= share[index] <= 1 - rarest:
            continue
        if isinstance(concept, Threshold) and not concept.column.optional:
            if not concept.column.values:
                chosen.setdefault(concept.column, index)
        elif isinstance(concept, OneOf) and len(concept.indices) == 1:
            mirrored = len(concept.column.values) == 2 and not concept.column.optional
            chosen.setdefault(concept.column if mirrored else concept, index)
    return np.array(list(chosen.values())[:most], np.intp)
