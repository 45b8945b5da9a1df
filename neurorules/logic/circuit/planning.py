"""The order in which to eliminate a factor graph's variables. It decides how large the tables grow."""

from __future__ import annotations

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeAlias

from neurorules.logic.circuit.factors import HOLDS, FactorGraph, Rule

_Neighbours: TypeAlias = dict[int, set[int]]
# The lowest goes first. It is told whether the variable is in a table that already has three.
_Score: TypeAlias = Callable[[_Neighbours, int, bool], tuple[float, ...]]

_WIDEST = 40
_RESTARTS = 100
# Where this many orders all need over this share of the most rows, the others will do little better.
_MOST_FAILURES, _HOPELESS_SHARE = 11, 0.1
# Planning for one variable takes about as long as this many rows.
_ROWS_PER_PLANNED_VARIABLE = 1000
# How many more rows a table has for each atom that awaits a rule, and for each one in a cycle.
_OPEN_ATOM, _IN_CYCLE = 1.5, 1.7
# How many more pairs a join has for each atom that both sides derive.
_SHARED_ATOM, _SHARED_DIRECTED = 1.2, 1.75
# In a directed cycle, each arc adds rows, and the rules of one variable take about this many passes.
_ARC, _PASSES = 1.27, 6
_TRUE = frozenset([HOLDS])


class _Contents(NamedTuple):
    """How many of each atom's rules a table holds, and which atom of a directed cycle could derive which.

    An arc leads from an atom to its source, or to None where it needs none.
    """

    rules: Counter[int]
    arcs: set[tuple[int, int | None]]

    def joined(self, other: _Contents) -> _Contents:
        return _Contents(self.rules + other.rules, self.arcs | other.arcs)

    def without(self, variable: int) -> _Contents:
        heads = [head for head, source in self.arcs if source == variable]
        sources = [source for head, source in self.arcs if head == variable]
        arcs = {arc for arc in self.arcs if variable not in arc}
        arcs.update((head, source) for head in heads for source in sources if head != source)
        return _Contents(Counter({atom: n for atom, n in self.rules.items() if atom != variable}), arcs)


class Plan:
    """The best of the greedy orders tried so far, and `rows`, an estimate of its work.

    `order` has the variables, each with those that share its last table. It is None until an order is found
    that needs fewer than `most_rows`.
    """

    def __init__(self, model: FactorGraph, most_rows: float) -> None:
        self.model = model
        self.order: _Neighbours | None = None
        self.rows = self._most_rows = most_rows
        scopes = {factor.scope for factor in model.factors} | {(variable,) for variable, _ in model.roots}
        self._neighbours: _Neighbours = {variable: set() for variable in sorted(set().union(*scopes))}
        for scope in scopes:
            for variable in scope:
                self._neighbours[variable].update(other for other in scope if other != variable)
        self._directed = _directed_atoms(model)
        self._scores = _scores(self._neighbours)
        self._spent = self._failures = 0

    def improve(self, patience: float) -> None:
        """Try orders for half the time that the best one would take, or that `patience` rows would."""
        while 2 * self._spent <= min(self.rows, patience):
            if self._failures == _MOST_FAILURES or (score := next(self._scores, None)) is None:
                return
            self._spent += _ROWS_PER_PLANNED_VARIABLE * len(self._neighbours) + 1
            if (order := self._greedy(score)) is not None and (rows := self._estimate(order)) < self.rows:
                self.order, self.rows = order, rows
            self._failures += self.rows > _HOPELESS_SHARE * self._most_rows

    def discard(self) -> None:
        """Forget the best order. `improve` goes on with those that it has not tried."""
        self.order, self.rows, self._spent = None, self._most_rows, 0

    def _greedy(self, score: _Score) -> _Neighbours | None:
        graph = {variable: set(others) for variable, others in self._neighbours.items()}
        scores = {variable: score(graph, variable, False) for variable in graph}
        heap = sorted((value, variable) for variable, value in scores.items())
        front: set[int] = set()
        order: _Neighbours = {}
        while graph:
            value, variable = heapq.heappop(heap)
            if variable in order or value != scores[variable]:
                continue
            others = order[variable] = graph.pop(variable)
            if len(others) > _WIDEST or self._values(others) > self.rows:
                return None
            if len(others) > 2:
                front |= others
            changed = set(others)
            for other in others:
                graph[other].discard(variable)
                for new in others - graph[other] - {other}:
                    changed |= graph[other] & graph[new]
                    graph[other].add(new)
            for other in changed:
                scores[other] = score(graph, other, other in front)
                heapq.heappush(heap, (scores[other], other))
        return order

    def _estimate(self, order: _Neighbours) -> float:
        """A join has a row for each value of its variables, and each way in which its sides derive atoms."""
        places = {variable: place for place, variable in enumerate(order)}
        # For each variable, its own factors, and then each table that it gets.
        tables = {variable: [_Contents(Counter(), set())] for variable in order}
        for rule in self.model.factors:
            if isinstance(rule, Rule) and rule.head is not None:
                own = tables[min(rule.scope, key=places.__getitem__)][0]
                own.rules[rule.head] += 1
                if rule.head in self._directed:
                    own.arcs.add((rule.head, rule.through))
        rows = 0.0
        for variable, others in order.items():
            own, *sides = tables.pop(variable)
            # In a cycle its own rules join last, one at a time. They multiply nothing, but each is a pass.
            is_last = not self.model.recursive.isdisjoint(own.rules)
            sides = sorted(sides if is_last else [own, *sides], key=self._derivations)
            whole, pairs = sides.pop() if sides else own, 0.0
            for side in reversed(sides):
                whole, pairs = whole.joined(side), max(pairs, self._pairs(whole, side))
            if is_last and whole is not own:
                whole = whole.joined(own)
            passes = _PASSES if own.arcs else 1
            rows += max(pairs, passes * self._derivations(whole)) * self._values([variable, *others])
            if others:
                tables[min(others, key=places.__getitem__)].append(whole.without(variable))
        return rows

    def _pairs(self, left: _Contents, right: _Contents) -> float:
        """Most rows are those in which the atoms that both sides derive are true."""
        shared = (left.rules.keys() & right.rules.keys()) - self._directed
        linked = set(chain(*left.arcs)).intersection(chain(*right.arcs)) - {None}
        skew = _SHARED_ATOM ** len(shared) * _SHARED_DIRECTED ** len(linked)
        return skew * self._derivations(left) * self._derivations(right)

    def _values(self, variables: Iterable[int]) -> int:
        return math.prod(len(self.model.domains[variable]) for variable in variables)

    def _derivations(self, table: _Contents) -> float:
        """How many rows the table needs for each value of its variables."""
        recursive, counts = self.model.recursive.intersection(table.rules), self.model.rule_counts
        awaiting = sum(count < counts[atom] for atom, count in table.rules.items() if atom not in recursive)
        return _OPEN_ATOM**awaiting * _IN_CYCLE ** len(recursive - self._directed) * _ARC ** len(table.arcs)


def _directed_atoms(model: FactorGraph) -> set[int]:
    """The atoms with a recursive rule that does not work both ways, as a road does."""
    links = {
        (rule.head, rule.through, rule.fires, frozenset(rule.body.items()) - {(rule.through, _TRUE)})
        for rule in model.factors
        if isinstance(rule, Rule) and rule.head is not None and rule.through is not None
    }
    return {head for head, through, *rest in links if (through, head, *rest) not in links}


def _scores(neighbours: _Neighbours) -> Iterator[_Score]:
    """The fewest new edges suits trees, and one front that sweeps the graph suits grids."""
    yield lambda graph, variable, _: (_fill(graph, variable), len(graph[variable]))
    ranks = _breadth_first(neighbours, reversed(_breadth_first(neighbours, neighbours)))
    yield _sweep(ranks)
    yield lambda graph, variable, _: (len(graph[variable]) > 2, variable)
    generator = random.Random(0)
    for _ in range(_RESTARTS):
        yield lambda graph, variable, _: (_fill(graph, variable) * generator.uniform(1, 1.5),)
        yield _sweep(_breadth_first(neighbours, generator.sample(list(neighbours), len(neighbours))))


def _fill(graph: _Neighbours, variable: int) -> float:
    if len(others := graph[variable]) > _WIDEST:
        return math.inf
    return sum(len(others - graph[other]) - 1 for other in others)


def _sweep(ranks: dict[int, int]) -> _Score:
    def score(graph: _Neighbours, variable: int, is_in_front: bool) -> tuple[float, ...]:
        width = len(graph[variable])
        return (width if is_in_front or width <= 2 else math.inf), ranks[variable]

    return score


def _breadth_first(neighbours: _Neighbours, starts: Iterable[int]) -> dict[int, int]:
    ranks: dict[int, int] = {}
    for start in starts:
        for variable in (found := [start]):
            if variable not in ranks:
                ranks[variable] = len(ranks)
                found += neighbours[variable]
    return ranks
