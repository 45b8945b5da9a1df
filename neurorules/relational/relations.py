"""Each predicate of the background knowledge as one table of rows, with indexes for joins.

Uncertain facts are drawn in 64 possible worlds, one to each bit of a word. A conjunction is then a bitwise
and, and a union a bitwise or, however the proofs share their facts.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurorules.language.syntax import Clause, Number, Signature, Struct, variables
from neurorules.relational.facts import Facts
from neurorules.relational.listing import conclusions

WORLDS = 64
EVERY_WORLD = np.uint64(2**WORLDS - 1)


class Keys:
    """Numbers the distinct tuples of some columns. `of_rows` has each row's number."""

    def __init__(self, columns: Sequence[np.ndarray]) -> None:
        self._levels: list[np.ndarray] = []
        self.of_rows = np.zeros(len(columns[0]), np.int64)
        for column in columns:
            level, self.of_rows = np.unique(self.of_rows << 32 | column, return_inverse=True)
            self._levels.append(np.append(level, np.iinfo(np.int64).max))
        self.count = len(level)
        first = self._levels[0][:-1]
        self._first = np.full(first.max(initial=0) + 2, len(first), np.int32)
        self._first[first] = np.arange(len(first))

    def find(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Each tuple's number, or `count` where there is no such tuple."""
        found = self._first.take(columns[0], mode="clip").astype(np.int64)
        for level, column in zip(self._levels[1:], columns[1:], strict=True):
            keys = found << 32 | column
            found = np.searchsorted(level, keys)
            found[level[found] != keys] = len(level) - 1
        return found


class Index(NamedTuple):
    """The rows with key `k` are `order[starts[k] : starts[k + 1]]`, and one of them holds in `worlds[k]`."""

    keys: Keys
    order: np.ndarray
    starts: np.ndarray
    worlds: np.ndarray


class Relation:
    """Distinct `rows`, the `worlds` in which each holds, and whether all of them are `certain`."""

    def __init__(self, rows: np.ndarray, worlds: np.ndarray, *, certain: bool) -> None:
        keys = Keys(_columns(rows, range(rows.shape[1])))
        self.rows = np.empty((keys.count, rows.shape[1]), np.int64, order="F")
        self.rows[keys.of_rows] = rows
        self.worlds = np.zeros(keys.count, np.uint64)
        np.bitwise_or.at(self.worlds, keys.of_rows, worlds)
        self.certain = certain
        self._indexes: dict[tuple[int, ...], Index] = {}

    def index(self, positions: tuple[int, ...]) -> Index:
        if positions not in self._indexes:
            keys = Keys(_columns(self.rows, positions))
            starts = np.append(0, np.bincount(keys.of_rows, minlength=keys.count + 1).cumsum())
            worlds = np.zeros(keys.count + 1, np.uint64)
            np.bitwise_or.at(worlds, keys.of_rows, self.worlds)
            self._indexes[positions] = Index(keys, np.argsort(keys.of_rows, kind="stable"), starts, worlds)
        return self._indexes[positions]


def _columns(rows: np.ndarray, positions: Sequence[int]) -> list[np.ndarray]:
    return [rows[:, position] for position in positions] or [np.zeros(len(rows), np.int64)]


class Database(dict[Signature, Relation]):
    """Makes a predicate's table when it is first asked for. Rules are run to list their conclusions.

    A predicate whose atoms cannot be listed raises the engine's error.
    """

    def __init__(self, facts: Facts, seed: int = 0) -> None:
        self.facts, self.constants = facts, facts.constants
        self._rng = np.random.default_rng(seed)
        self._draws: dict[int, np.ndarray] = {}

    def __missing__(self, signature: Signature) -> Relation:
        stated = self._stated.get(signature, [])
        if not all(map(_is_uncertain_fact, stated)):
            return self.tabulate(signature, conclusions(self.facts, signature))
        drawn = [pair for clause in stated for pair in self._drawn(clause, signature)]
        return self._store(signature, drawn, self.facts.plain.get(signature), certain=not stated)

    def tabulate(self, signature: Signature, chances: Mapping[Struct, float]) -> Relation:
        """Make a predicate's table from its atoms and their probabilities."""
        drawn = [
            (atom, self._worlds(self._draw() < chance) if chance < 1 else EVERY_WORLD)
            for atom, chance in chances.items()
        ]
        return self._store(signature, drawn, None, certain=min(chances.values(), default=1) == 1)

    def _store(
        self,
        signature: Signature,
        drawn: list[tuple[Struct, np.uint64]],
        plain: np.ndarray | None,
        *,
        certain: bool,
    ) -> Relation:
        rows = np.array([list(map(self.constants.of, atom.args)) for atom, _ in drawn], np.int64)
        rows = rows.reshape(len(drawn), signature.arity)
        worlds = np.array([each for _, each in drawn], np.uint64)
        if plain is not None:
            rows, worlds = np.concatenate([plain, rows]), np.append(np.full(len(plain), EVERY_WORLD), worlds)
        self[signature] = Relation(rows, worlds, certain=certain)
        return self[signature]

    @cached_property
    def _stated(self) -> dict[Signature, list[Clause]]:
        clauses = defaultdict(list)
        for clause in self.facts.program.clauses:
            for signature in {head.atom.signature for head in clause.heads}:
                clauses[signature].append(clause)
        return clauses

    def _draw(self) -> np.ndarray:
        """Evenly spread numbers in random order, so that a fact holds in its very share of the worlds."""
        return (self._rng.permutation(WORLDS) + self._rng.random()) / WORLDS

    @staticmethod
    def _worlds(holds: np.ndarray) -> np.uint64:
        return np.packbits(holds).view(np.uint64)[0]

    def _drawn(self, clause: Clause, signature: Signature) -> Iterator[tuple[Struct, np.uint64]]:
        """The heads of one clause exclude each other, so they share one draw."""
        if id(clause) not in self._draws:
            self._draws[id(clause)] = self._draw()
        draw, low = self._draws[id(clause)], 0.0
        for head in clause.heads:
            assert isinstance(head.probability, Number)
            high = low + head.probability.value
            if head.atom.signature == signature:
                yield head.atom, self._worlds((low <= draw) & (draw < high))
            low = high


def _is_uncertain_fact(clause: Clause) -> bool:
    numbered = all(isinstance(head.probability, Number) and not head.negated for head in clause.heads)
    return numbered and not clause.body and not variables(clause)
