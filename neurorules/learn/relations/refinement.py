"""Scores every literal that could extend a body. One matrix product counts all over the same variables."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neurorules.language.syntax import Signature
from neurorules.learn.relations.space import NEGATION_COST, Conditions, Space
from neurorules.learn.rules.thresholds import Cuts
from neurorules.relational.joins import ANY, EQUAL, UNEQUAL, Body, Literal, Matches
from neurorules.relational.relations import WORLDS

_ABOVE, _AT_LEAST, _AT_MOST = Signature(">", 2), Signature(">=", 2), Signature("=<", 2)
# What a call to NumPy costs, in the rows that it could have handled.
CALL_WORK = 2000


@dataclass(frozen=True, eq=False)
class Sample:
    """The examples that one search runs on.

    `weights` has four rows: each example's weight as a positive, and as a negative; a random number, whose
    sum tells apart bodies that cover different examples; and 1 for the seeds, of which a body must cover one.
    A `plain` search uses no constant, threshold or negation.
    """

    atoms: np.ndarray
    weights: np.ndarray
    plain: bool = False


class Options(NamedTuple):
    """Literals to add to `body`. `counts` has the sums of the sample's weights, one column for each."""

    body: Body
    counts: np.ndarray
    costs: np.ndarray
    literal: Callable[[int], Literal]


class Refiner:
    """The options for one body, whose bindings are `matches`. `work` counts what they took."""

    def __init__(self, space: Space, sample: Sample, body: Body, matches: Matches) -> None:
        self._space, self._body, self._matches, self._plain = space, body, matches, sample.plain
        self._origins = space.origins(body)
        self.types = {variable: space.type_of(place) for variable, place in self._origins.items()}
        self._starts = np.flatnonzero(np.diff(matches.examples, prepend=-1, append=-1))
        self._weights = sample.weights[:, matches.examples[self._starts[:-1]]]
        self._chances = np.bitwise_count(matches.worlds).astype(np.float32) / WORLDS
        self._totals = np.add.reduceat(self._chances, self._starts[:-1])
        self.counts = self._weights @ np.minimum(self._totals, 1)
        self.work = CALL_WORK + len(matches) * len(self.types)

    def options(self, fresh: Collection[int] | None = None) -> Iterator[Options]:
        """Those that test one of the `fresh` variables, or else all."""
        wanted = set(self.types if fresh is None else fresh)
        for types, conditions in self._space.conditions.items():
            for chosen in tuples_of(types, self.types):
                if wanted.intersection(chosen):
                    yield from self._conditions(conditions.plain if self._plain else conditions, chosen)
        cuts = {variable: self._space.cuts(place) for variable, place in self._origins.items()}
        for variable in sorted(wanted):
            if not self._plain and (own := cuts[variable]):
                yield self._thresholds(variable, own)
        tests = []
        for first, second in permutations(self.types, 2):
            if self.types[first] == self.types[second] and wanted.intersection((first, second)):
                if first < second:
                    tests += [
                        Literal(each, (first, second))
                        for each in (UNEQUAL, EQUAL)[: 1 + (second < self._space.target.arity)]
                    ]
                if cuts[first] and cuts[second] and not self._plain:
                    tests += [Literal(ordering, (first, second)) for ordering in (_ABOVE, _AT_LEAST)]
        if tests:
            yield self._comparisons(tests)

    def _conditions(self, conditions: Conditions, chosen: tuple[int, ...]) -> Iterator[Options]:
        keys = conditions.keys.find([self._matches.columns[variable] for variable in chosen])
        self.work += CALL_WORK + len(keys) * len(chosen)
        if keys.min() == conditions.keys.count:
            return
        shape = (len(self._totals), conditions.keys.count + 1)
        proofs = sparse.csr_array((self._chances, keys, self._starts), shape) @ conditions.truths
        proofs = proofs.toarray() if sparse.issparse(proofs) else proofs
        self.work += 2 * CALL_WORK + (len(keys) + 3 * len(proofs)) * proofs.shape[1] // 16
        failures = (self._totals[:, None] - proofs) * conditions.negatable
        counts = self._weights @ np.minimum(np.concatenate([proofs, failures], axis=1), 1)
        costs = np.concatenate([conditions.costs, conditions.costs + NEGATION_COST])
        yield Options(self._body, counts, costs, partial(_condition, conditions.literals, chosen))

    def _thresholds(self, variable: int, cuts: Cuts) -> Options:
        """An example passes `X > cut` if its largest X does, and `X =< cut` if its smallest does."""
        numbers = self._space.database.constants.values[self._matches.columns[variable]]
        weights, size = self._weights * np.minimum(self._totals, 1), len(cuts.values)
        self.work += 4 * CALL_WORK + len(numbers) + 10 * size
        largest, smallest = (
            cuts.bins(end.reduceat(numbers, self._starts[:-1])) for end in (np.fmax, np.fmin)
        )
        above = [np.bincount(largest, own, size + 2)[size:0:-1].cumsum()[::-1] for own in weights]
        at_most = [np.bincount(smallest, own, size + 2)[:size].cumsum() for own in weights]

        def literal(index: int) -> Literal:
            side, cut = divmod(index, size)
            return self._space.threshold(
                (_ABOVE, _AT_MOST)[side], variable, float(cuts.values[cut]), cuts.costs[cut]
            )

        costs = np.tile(cuts.costs, 2) + self._space.literal_cost(Literal(_ABOVE, (variable, ANY)))
        return Options(self._body, np.concatenate([above, at_most], axis=1), costs, literal)

    def _comparisons(self, tests: list[Literal]) -> Options:
        self.work += len(tests) * (CALL_WORK // 2 + len(self._matches) // 2)
        passes = np.array([self._matches.passes(test, self._space.database) for test in tests])
        proofs = np.add.reduceat(passes * self._chances, self._starts[:-1], axis=1)
        costs = np.array(list(map(self._space.literal_cost, tests)))
        return Options(self._body, self._weights @ np.minimum(proofs, 1).T, costs, tests.__getitem__)

    def openings(self) -> Iterator[Literal]:
        """The literals that bring in new variables."""
        for types, openings in self._space.openings.items():
            for chosen, (literal, outputs) in product(tuples_of(types, self.types), openings):
                args = list(applied(literal, chosen).args)
                for offset, position in enumerate(outputs):
                    args[position] = max(self.types) + 1 + offset
                yield literal._replace(args=tuple(args))


def tuples_of(types: tuple[str, ...], variables: Mapping[int, str]) -> Iterator[tuple[int, ...]]:
    """The ways to pick distinct variables of these types."""
    choices = ([variable for variable, own in variables.items() if own == name] for name in types)
    return (chosen for chosen in product(*choices) if len(set(chosen)) == len(chosen))


def applied(literal: Literal, chosen: tuple[int, ...]) -> Literal:
    return literal._replace(args=tuple(chosen[arg] if arg >= 0 else arg for arg in literal.args))


def _condition(literals: list[Literal], chosen: tuple[int, ...], index: int) -> Literal:
    negated, own = divmod(index, len(literals))
    return applied(literals[own], chosen)._replace(negated=bool(negated))
