"""The bindings of a rule's body for many examples at once. Adding a literal is a join."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from neurorules.language.syntax import Signature
from neurorules.relational.relations import EVERY_WORLD, Database

MAX_ROWS = 2_000_000
ANY = -1
"""An argument that takes any value and binds nothing: `_`."""

EQUAL, UNEQUAL, IS_NUMBER = Signature("=", 2), Signature("\\=", 2), Signature("number", 1)
ORDERINGS: dict[Signature, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    Signature(">", 2): np.greater,
    Signature(">=", 2): np.greater_equal,
    Signature("<", 2): np.less,
    Signature("=<", 2): np.less_equal,
}
TESTS = frozenset({EQUAL, UNEQUAL, IS_NUMBER, *ORDERINGS})


class TooLarge(Exception):
    """A join would have more rows than it may."""


def constant(number: int) -> int:
    """The argument that stands for a numbered constant, and the other way round."""
    return -2 - number


class Literal(NamedTuple):
    """An argument is a variable from 0 up, `ANY`, or a `constant`. The head's variables come first."""

    predicate: Signature
    args: tuple[int, ...]
    negated: bool = False

    @property
    def variables(self) -> list[int]:
        return [arg for arg in self.args if arg >= 0]


Body: TypeAlias = tuple[Literal, ...]


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each binding: its example (ascending), each variable's value, and its worlds."""

    examples: np.ndarray
    columns: dict[int, np.ndarray]
    worlds: np.ndarray

    @classmethod
    def of(cls, atoms: np.ndarray) -> Matches:
        columns = {position: np.ascontiguousarray(column) for position, column in enumerate(atoms.T)}
        return cls(np.arange(len(atoms)), columns, np.full(len(atoms), EVERY_WORLD))

    def __len__(self) -> int:
        return len(self.examples)

    def values(self, arg: int) -> np.ndarray:
        return self.columns[arg] if arg >= 0 else np.full(len(self), constant(arg))

    def take(self, rows: np.ndarray) -> Matches:
        columns = {variable: column[rows] for variable, column in self.columns.items()}
        return Matches(self.examples[rows], columns, self.worlds[rows])

    def within(self, worlds: np.ndarray) -> Matches:
        """The rows that hold in some of these worlds, and only there."""
        narrowed = Matches(self.examples, self.columns, self.worlds & worlds)
        return narrowed if narrowed.worlds.all() else narrowed.take(np.flatnonzero(narrowed.worlds))

    def join(
        self,
        literal: Literal,
        database: Database,
        limit: int = MAX_ROWS,
        needed: Collection[int] | None = None,
    ) -> Matches:
        """The bindings that also satisfy the literal. Unless a new variable is `needed`, it adds no rows."""
        if literal.predicate in TESTS:
            return self.take(np.flatnonzero(self.passes(literal, database)))
        relation = database[literal.predicate]
        given = {place: arg for place, arg in enumerate(literal.args) if arg < ANY or arg in self.columns}
        index = relation.index(tuple(given))
        keys = index.keys.find(
            [self.values(arg) for arg in given.values()] or [np.zeros(len(self), np.int64)]
        )
        new = {arg: place for place, arg in enumerate(literal.args) if arg >= 0 and place not in given}
        if literal.negated:
            return self.within(~index.worlds[keys])
        if not (new if needed is None else new.keys() & needed):
            return self.within(index.worlds[keys])
        first = index.starts[keys]
        counts = index.starts[keys + 1] - first
        if counts.sum() > limit:
            raise TooLarge
        own = np.repeat(np.arange(len(self)), counts)
        rows = index.order[np.arange(len(own)) + (first - counts.cumsum() + counts)[own]]
        joined = self.take(own)
        joined.columns.update({variable: relation.rows[rows, place] for variable, place in new.items()})
        return joined if relation.certain else joined.within(relation.worlds[rows])

    def passes(self, test: Literal, database: Database) -> np.ndarray:
        """Which rows pass one of the `TESTS`."""
        sides, numbers = [self.values(arg) for arg in test.args], database.constants.values
        if test.predicate == IS_NUMBER:
            return ~np.isnan(numbers[sides[0]])
        if test.predicate in ORDERINGS:
            return ORDERINGS[test.predicate](numbers[sides[0]], numbers[sides[1]])
        return (sides[0] == sides[1]) == (test.predicate == EQUAL)


def bindings(
    body: Body, start: Matches, database: Database, needed: Collection[int] | None = None
) -> Iterator[Matches]:
    """The bindings that extend `start`, in parts of at most `MAX_ROWS` rows, with the `needed` variables."""
    pending, rows = [(0, start)], 0
    while pending:
        done, matches = pending.pop()
        if done == len(body) or not len(matches):
            yield from [matches] * bool(len(matches))
            continue
        later = (
            None if needed is None else {*needed, *(v for each in body[done + 1 :] for v in each.variables)}
        )
        try:
            pending.append((done + 1, matches.join(body[done], database, MAX_ROWS, later)))
        except TooLarge:
            if len(matches) == 1:
                raise
            pending += [
                (done, matches.take(half)) for half in np.array_split(np.arange(len(matches)), 2)[::-1]
            ]
        # Splitting bounds the memory, and this bounds the time.
        if (rows := rows + len(pending[-1][1])) > 20 * MAX_ROWS + 200 * len(start):
            raise TooLarge


def covering(body: Body, atoms: np.ndarray, database: Database) -> np.ndarray:
    """For each atom, the worlds in which the body holds."""
    worlds = np.zeros(len(atoms), np.uint64)
    for matches in bindings(body, Matches.of(atoms), database, needed=()):
        np.bitwise_or.at(worlds, matches.examples, matches.worlds)
    return worlds


def counting(body: Body, atoms: np.ndarray, database: Database, worlds: int = 1) -> np.ndarray:
    """How many bindings each atom has in each of the first worlds: shape (atoms, worlds).

    ProbLog gives a probabilistic rule one chance for each binding, also of the variables written `_`.
    """
    unused = iter(range(1 + max([atoms.shape[1], *(v for each in body for v in each.variables)]), 2**31))
    named = tuple(
        each
        if each.negated
        else each._replace(args=tuple(next(unused) if a == ANY else a for a in each.args))
        for each in body
    )
    counts = np.zeros((len(atoms), worlds))
    for matches in bindings(named, Matches.of(atoms), database):
        for world in range(worlds):
            counts[:, world] += np.bincount(matches.examples, matches.worlds >> world & 1, len(atoms))
    return counts


def in_running_order(body: Body, arity: int) -> Body | None:
    """The literals with each test right after its variables are bound. None if one hangs on nothing."""
    bound, waiting, ordered = set(range(arity)), list(body), list[Literal]()
    while waiting:
        ready = [each for each in waiting if bound.issuperset(each.variables)]
        joins = [each for each in waiting if not each.negated and each.predicate not in TESTS]
        if not (ready := ready or [each for each in joins if bound.intersection(each.variables)][:1]):
            return None
        ordered += ready
        bound.update(ready[0].variables)
        waiting = [each for each in waiting if each not in ready]
    return tuple(ordered)
