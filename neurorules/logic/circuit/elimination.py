"""Variable elimination on sparse tables, recorded as a circuit. One pass back gives every root.

A table has a row for each state of its variables that can occur, packed into one integer. An atom's value is
guessed, and a row in which it is true survives only once a rule has derived it. For an atom in a cycle, the
row records which other atoms of the table would derive it, so that no cycle supports itself. The work is
linear in the number of factors and exponential in the treewidth.

The pass back is that of Darwiche, "A differential approach to inference in Bayesian networks".
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from neurorules.logic.circuit.arrays import CircuitWriter, Indices
from neurorules.logic.circuit.factors import HOLDS, ONE, Conditional, FactorGraph, Rule
from neurorules.logic.diagram import OutOfStepsError

_BITS = 62
_ROWS_PER_JOIN = 100  # the fixed cost of a join
_COLUMNS_PER_ROW = 8  # this many sets of sources cost as much as the rest of a row
_DERIVED = 1  # in a set of sources: the atom needs no other


@dataclass(eq=False)
class _Table:
    """`values` are the circuit's values for the rows, and `height` is their layer.

    `awaited` counts the rules that each atom still has in other tables. `sources` has, for an atom in a cycle
    and each row, the set of atoms that would derive it.
    """

    scope: frozenset[int]
    states: Indices
    values: Indices
    height: int = 0
    awaited: dict[int, int] = field(default_factory=dict)
    sources: dict[int, Indices] = field(default_factory=dict)
    holds_a_root: bool = False


class _Join(NamedTuple):
    """Each side has a table and its row in each product. `is_first` marks where a row of `result` begins."""

    result: _Table
    is_first: np.ndarray
    sides: tuple[tuple[_Table, Indices], tuple[_Table, Indices]]


class Elimination:
    """Raises `OutOfStepsError` rather than make more than `most_rows` rows."""

    def __init__(
        self, model: FactorGraph, order: dict[int, set[int]], writer: CircuitWriter, most_rows: int
    ) -> None:
        self.rows_left = most_rows
        self._model, self._order, self._writer = model, order, writer
        self._joins: list[_Join] = []
        # A variable's field holds its value and, above that, whether a rule has derived it.
        self._widths = {v: max(model.domains[v], default=0).bit_length() for v in order}
        flagged = model.rule_counts.keys() - model.recursive
        self._shifts = self._allot({v: width + (v in flagged) for v, width in self._widths.items()}, _BITS)
        self._source_shifts = self._allot(dict.fromkeys(model.recursive, 1), _BITS // 2, first=1)
        self._source_type = np.min_scalar_type(1 << max(self._source_shifts.values(), default=0))

    def _allot(self, widths: dict[int, int], bits: int, first: int = 0) -> dict[int, int]:
        """The lowest bit of each variable's field. Variables that meet in a table do not overlap."""
        shifts: dict[int, int] = {}
        for variable in filter(widths.__contains__, reversed(self._order)):
            others = self._order[variable] & widths.keys()
            taken = sum((2 ** widths[other] - 1) << shifts[other] for other in others)
            shifts[variable] = next(s for s in count(first) if not taken >> s & 2 ** widths[variable] - 1)
            if shifts[variable] + widths[variable] > bits:
                raise OutOfStepsError
        return shifts

    def run(self) -> tuple[list[int], int]:
        """The values of the roots together with the evidence, and that of the evidence alone."""
        probes = {variable: self._probe(variable) for variable, _ in self._model.roots}
        factors = (
            self._rule(f) if isinstance(f, Rule) else self._conditional(f) for f in self._model.factors
        )
        places = {variable: place for place, variable in enumerate(self._order)}
        buckets: list[list[_Table]] = [[] for _ in range(len(places) + 1)]

        def file(table: _Table) -> None:
            buckets[min(map(places.__getitem__, table.scope), default=-1)].append(table)

        for table in (*probes.values(), *factors):
            file(table)
        for variable, bucket in zip(places, buckets, strict=False):
            file(self._join_all(bucket, variable))
        total = self._join_all(buckets[-1], None)
        outside = self._pass_back(total)
        roots = []
        for variable, values in self._model.roots:
            rest, height = outside[probes[variable]]
            terms = rest[[value in values for value in self._model.domains[variable]]]
            roots.append(self._writer.total(terms, height + 1))
        return roots, self._writer.total(total.values, total.height + 1)

    def _probe(self, variable: int) -> _Table:
        """A table of ones. The total's derivative by one of them is the probability of that value."""
        table = self._conditional(Conditional((variable,), [(v, ONE) for v in self._model.domains[variable]]))
        table.holds_a_root = True
        return table

    def _conditional(self, factor: Conditional) -> _Table:
        self._spend(len(factor.rows))
        rows = np.array(factor.rows, dtype=np.int64).reshape(-1, len(factor.scope) + 1)
        units = np.array([1 << self._shifts[variable] for variable in factor.scope], dtype=np.int64)
        return _Table(frozenset(factor.scope), rows[:, :-1] @ units, rows[:, -1].astype(np.int32))

    def _rule(self, rule: Rule) -> _Table:
        holding, failing = [0], list[int]()
        for variable, wanted in rule.body.items():
            domain, shift = self._model.domains[variable], self._shifts[variable]
            self._spend(len(domain) * (len(holding) + len(failing)))
            failing = [state | value << shift for state in failing for value in domain]
            failing += [state | value << shift for state in holding for value in domain - wanted]
            holding = [state | value << shift for state in holding for value in wanted]
        idle = [(state, ONE) for state in failing] + [(s, weight) for s in holding for weight in rule.fails]
        if (head := rule.head) is None:
            states, values = np.array(idle, dtype=np.int64).reshape(-1, 2).T
            return _Table(frozenset(rule.scope), states, values.astype(np.int32))
        shift, is_recursive = self._shifts[head], head in self._model.recursive
        derived = HOLDS << shift | (0 if is_recursive else self._flag(head))
        source = _DERIVED if rule.through is None else 1 << self._source_shifts[rule.through]
        rows = [(s | value << shift, weight, 0) for s, weight in idle for value in self._model.domains[head]]
        rows += [(state | derived, rule.fires, source) for state in holding]
        states, values, sources = np.array(rows, dtype=np.int64).T
        awaited = {head: self._model.rule_counts[head] - 1}
        columns = {head: sources.astype(self._source_type)} if is_recursive else {}
        return _Table(frozenset(rule.scope), states, values.astype(np.int32), 0, awaited, columns)

    def _flag(self, atom: int) -> int:
        return 1 << self._shifts[atom] + 1

    def _mask(self, variables: Iterable[int]) -> int:
        return sum((2 ** self._widths[variable] - 1) << self._shifts[variable] for variable in variables)

    def _spend(self, rows: int) -> None:
        self.rows_left -= rows
        if self.rows_left < 0:
            raise OutOfStepsError

    def _join_all(self, tables: list[_Table], eliminated: int | None) -> _Table:
        """In a cycle, the largest takes in the others: two large ones multiply their derivations."""
        by_scope: dict[frozenset[int], list[_Table]] = defaultdict(list)
        for table in tables:
            by_scope[table.scope].append(table)
        if len(by_scope) < 3 or not any(table.sources for table in tables):
            return self._join_smallest_first(tables, eliminated)
        tables = [self._join_smallest_first(own, None) if own[1:] else own[0] for own in by_scope.values()]
        joined, *others = sorted(tables, key=lambda table: -len(table.states))
        while others:
            new_variables = [len(table.scope - joined.scope) for table in others]
            nearest = others.pop(new_variables.index(min(new_variables)))
            joined = self._join(nearest, joined, None if others else eliminated)
        return joined

    def _join_smallest_first(self, tables: list[_Table], eliminated: int | None) -> _Table:
        """So a large table is gone through once."""
        while len(tables) < 2:
            tables.append(self._conditional(Conditional((), [(ONE,)])))
        ties = count()
        heap = sorted((len(table.states), next(ties), table) for table in tables)
        while len(heap) > 1:
            left, right = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
            joined = self._join(left, right, None if heap else eliminated)
            heapq.heappush(heap, (len(joined.states), next(ties), joined))
        return heap[0][2]

    def _join(self, left: _Table, right: _Table, eliminated: int | None) -> _Table:
        left_rows, right_rows = self._pairs(left, right)
        states: Indices = left.states[left_rows] | right.states[right_rows]
        sources = {atom: column[left_rows] for atom, column in left.sources.items()}
        for atom, column in right.sources.items():
            sources[atom] = column[right_rows] | sources[atom] if atom in sources else column[right_rows]
        self._close(sources, left.scope & right.scope, eliminated)
        awaited = left.awaited | right.awaited
        for atom in left.awaited.keys() & right.awaited.keys():
            awaited[atom] = left.awaited[atom] + right.awaited[atom] - self._model.rule_counts[atom]
        spent = 0 if eliminated is None else self._mask([eliminated])
        kept = np.ones(len(states), dtype=bool)
        for atom in [atom for atom, rules in awaited.items() if not rules]:
            is_derived = sources[atom] if atom in sources else states & self._flag(atom)
            kept &= (is_derived != 0) | (states & self._mask([atom]) == 0)
            if atom not in sources:
                spent |= self._flag(atom)
            if atom not in sources or atom == eliminated:
                del awaited[atom]
                sources.pop(atom, None)
        states &= ~spent
        rows, is_first = _sorted_groups(states, list(sources.values()), np.flatnonzero(kept))
        left_rows, right_rows, firsts = left_rows[rows], right_rows[rows], rows[is_first]
        height = max(left.height, right.height) + 1
        result = _Table(
            (left.scope | right.scope) - {eliminated},
            states[firsts],
            self._writer.sums(left.values[left_rows], right.values[right_rows], is_first, height),
            height,
            awaited,
            {atom: column[firsts] for atom, column in sources.items()},
            left.holds_a_root or right.holds_a_root,
        )
        if result.holds_a_root:
            sides = (left, left_rows.astype(np.int32)), (right, right_rows.astype(np.int32))
            self._joins.append(_Join(result, is_first, sides))
        left.sources = right.sources = {}  # the pass back does not need them
        return result

    def _pairs(self, left: _Table, right: _Table) -> tuple[Indices, Indices]:
        """The rows of two tables that agree on their shared variables. `left` is the smaller."""
        mask = self._mask(left.scope & right.scope)
        order = (left.states & mask).argsort()
        keys, wanted = left.states[order] & mask, right.states & mask
        stops = keys.searchsorted(wanted, "right")
        counts = stops - keys.searchsorted(wanted)
        total, columns = int(counts.sum()), len(left.sources | right.sources)
        self._spend(_ROWS_PER_JOIN + total + total * columns // _COLUMNS_PER_ROW)
        places = np.arange(total) + (stops - counts.cumsum()).repeat(counts)
        return order[places], np.arange(len(wanted)).repeat(counts)

    def _close(self, sources: dict[int, Indices], shared: frozenset[int], eliminated: int | None) -> None:
        """Follow derivations from one table into the other, which they can only do at a shared atom."""
        if not sources:
            return
        shifts = self._source_shifts
        sets = np.stack(list(sources.values()))
        for row, atom in enumerate(sources):
            if atom in shared:
                sets |= sets[row] * (sets >> shifts[atom] & 1)
        gone = 1 << shifts[eliminated] if eliminated in shifts else 0
        sets &= ~np.array([[1 << shifts[atom] | gone] for atom in sources], dtype=sets.dtype)
        sources.update(zip(sources, np.where(sets & _DERIVED, _DERIVED, sets), strict=True))

    def _pass_back(self, total: _Table) -> dict[_Table, tuple[Indices, int]]:
        """For each table that holds a root, the total's derivative by each of its rows, and their layer."""
        outside = {total: (np.full_like(total.values, ONE), 0)}
        while self._joins:
            result, starts, sides = self._joins.pop()
            derivatives, height = outside.pop(result)
            above = derivatives[starts.cumsum() - 1]
            for (table, rows), (other, other_rows) in (sides, sides[::-1]):
                if table.holds_a_root:
                    order, is_first = _sorted_groups(rows, (), np.flatnonzero(above))
                    own, layer = np.zeros_like(table.values), max(height, other.height) + 1
                    factors = above[order], other.values[other_rows[order]]
                    own[rows[order[is_first]]] = self._writer.sums(*factors, is_first, layer)
                    outside[table] = own, layer
        return outside


def _sorted_groups(keys: Indices, columns: Sequence[Indices], rows: Indices) -> tuple[Indices, np.ndarray]:
    """`rows` in an order that brings equal ones together, and whether each is the first of its kind."""
    keys = keys[rows]
    used = int(keys.max(initial=0)).bit_length() if columns else 0
    for column in columns:
        if used + (bits := int(column.max(initial=0)).bit_length()) > _BITS:
            distinct, keys = np.unique(keys, return_inverse=True)
            used = len(distinct).bit_length()
        keys, used = keys << bits | column[rows], used + bits
    order = keys.argsort()
    keys = keys[order]
    is_first = np.ones(len(keys), dtype=bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return rows[order], is_first
