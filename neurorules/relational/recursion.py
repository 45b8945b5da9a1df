"""Linear recursion: the atoms that the examples lead to, and truth carried back from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurorules.language.syntax import Signature
from neurorules.relational.joins import ANY, MAX_ROWS, Body, Matches, TooLarge, bindings, in_running_order
from neurorules.relational.relations import Database

_MOST_LEVELS = 2000


class Step(NamedTuple):
    """A recursive rule: the head holds if the body does, and the head's own predicate holds of `call`."""

    body: Body
    call: tuple[int, ...]


def as_step(body: Body, head: Signature) -> Step | None:
    """The body as a step, if it calls the head's predicate once, on arguments that the rest binds."""
    recursive = [literal for literal in body if literal.predicate == head]
    if len(recursive) != 1 or recursive[0].negated or ANY in recursive[0].args:
        return None
    rest = in_running_order(tuple(literal for literal in body if literal.predicate != head), head.arity)
    bound = {*range(head.arity), *(variable for literal in rest or () for variable in literal.variables)}
    return (
        Step(rest, recursive[0].args)
        if rest is not None and bound.issuperset(recursive[0].variables)
        else None
    )


class Calls:
    """The graph of recursive calls. `atoms` lists all that the `asked` ones reach, in some order."""

    def __init__(
        self, steps: Sequence[Step], asked: np.ndarray, database: Database, limit: int = 5 * MAX_ROWS
    ) -> None:
        self._shape = (len(database.constants),) * asked.shape[1]
        if np.prod(self._shape, dtype=float) >= 2.0**63:
            raise TooLarge
        seen = frontier = _distinct(self._packed(asked.T))
        callers, callees, worlds = [seen[:0]], [seen[:0]], [np.empty(0, np.uint64)]
        for _ in range(_MOST_LEVELS):
            start, before = Matches.of(self._unpacked(frontier)), len(callees)
            for step in steps:
                for matches in bindings(step.body, start, database, step.call):
                    callers.append(frontier[matches.examples])
                    callees.append(self._packed([matches.values(arg) for arg in step.call]))
                    worlds.append(matches.worlds)
                    if (limit := limit - len(matches)) < 0:
                        raise TooLarge
            called = _distinct(np.concatenate([seen[:0], *callees[before:]]))
            places = np.searchsorted(seen, called)
            fresh = seen.take(places, mode="clip") != called
            frontier, seen = called[fresh], np.insert(seen, places[fresh], called[fresh])
            if not len(frontier):
                break
        else:
            raise TooLarge
        self.atoms = self._unpacked(seen)
        self._asked = np.searchsorted(seen, self._packed(asked.T))
        callee = np.searchsorted(seen, np.concatenate(callees))
        order = np.argsort(callee, kind="stable")
        self._starts = np.searchsorted(callee[order], np.arange(len(seen) + 1))
        self._callers = np.searchsorted(seen, np.concatenate(callers))[order]
        self._worlds = np.concatenate(worlds)[order]

    def __len__(self) -> int:
        return len(self._callers)

    def covering(self, base: np.ndarray) -> np.ndarray:
        """The worlds in which each asked atom holds, given those in which each of `atoms` holds by itself."""
        holds = base.copy()
        changed = np.flatnonzero(holds)
        while len(changed):
            first = self._starts[changed]
            counts = self._starts[changed + 1] - first
            edges = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
            callers = self._callers[edges]
            gained = np.repeat(holds[changed], counts) & self._worlds[edges] & ~holds[callers]
            np.bitwise_or.at(holds, callers, gained)
            changed = _distinct(callers[gained != 0])
        return holds[self._asked]

    def _packed(self, columns: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return np.asarray(np.ravel_multi_index(tuple(columns), self._shape))

    def _unpacked(self, keys: np.ndarray) -> np.ndarray:
        return np.column_stack(np.unravel_index(keys, self._shape))


def _distinct(keys: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hash table is many times slower on millions of distinct keys."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]
