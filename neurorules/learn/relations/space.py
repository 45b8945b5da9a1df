"""The literals that a rule may have, and the nats that each takes to describe."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neurorules.language.syntax import Signature
from neurorules.learn.rules.thresholds import Cuts, possible_cuts
from neurorules.relational.bias import Bias
from neurorules.relational.joins import ANY, EQUAL, ORDERINGS, TESTS, UNEQUAL, Body, Literal, constant
from neurorules.relational.relations import WORLDS, Database, Keys

MAX_BODY = 8
MAX_VARS = 9

NEGATION_COST = 1.5
_ARGUMENT_COST = 0.5
_BACKWARD_COST = 0.01
# Two variables mostly stand for two things, so one example is reason enough to say that they do.
_DISTINCT_COST = 2.0
# With fewer predicates a literal would cost less than one noisy example does, and be added to excuse it.
_FEWEST_NAMES = 15
# A table with more columns is read a few columns at a time.
_NARROW = 4
_FEW_VALUES = 12
_MOST_CONSTANTS = 32
_DENSE_CELLS = 2**24

Place = tuple[Signature, int]


@dataclass(frozen=True, eq=False)
class Conditions:
    """All the literals over variables of some types. In each, argument `k` stands for the k-th variable.

    `truths` has a row for each tuple that `keys` finds and one for all others, and a column for each literal.
    """

    literals: list[Literal]
    costs: np.ndarray
    keys: Keys
    truths: np.ndarray | sparse.csr_array
    negatable: np.ndarray

    @cached_property
    def plain(self) -> Conditions:
        """Those with no constant, and not to be negated."""
        kept = np.flatnonzero([min(literal.args) >= ANY for literal in self.literals])
        literals = [self.literals[index] for index in kept]
        return Conditions(
            literals, self.costs[kept], self.keys, self.truths[:, kept], np.zeros(len(kept), bool)
        )


class Opening(NamedTuple):
    """A literal that brings in new variables at `outputs`. Its other arguments are as in `Conditions`."""

    literal: Literal
    outputs: tuple[int, ...]


class Space:
    """`types` covers the `target` and the predicates that bodies may call."""

    def __init__(
        self,
        database: Database,
        target: Signature,
        atoms: np.ndarray,
        types: Mapping[Signature, tuple[str, ...]],
        bias: Bias,
    ) -> None:
        self.database, self.target, self.types = database, target, types
        self.predicates = [signature for signature in types if signature != target]
        self.max_body, self.max_vars = bias.max_body or MAX_BODY, bias.max_vars or MAX_VARS
        self.certain = all(database[signature].certain for signature in self.predicates)
        self._inputs, self._atoms = bias.inputs, atoms
        self._naming_cost = math.log(max(len(self.predicates), _FEWEST_NAMES) + 1)
        self._constant_costs: dict[Place | int, float] = {}
        self._cuts: dict[Place, Cuts | None] = {}

    def column(self, place: Place) -> np.ndarray:
        signature, position = place
        return (self._atoms if signature == self.target else self.database[signature].rows)[:, position]

    @cached_property
    def domains(self) -> dict[str, np.ndarray]:
        """The values of each type."""
        columns = defaultdict(list)
        for signature, names in self.types.items():
            for position, name in enumerate(names):
                columns[name].append(self.column((signature, position)))
        return {name: np.unique(np.concatenate(parts)) for name, parts in columns.items()}

    def anchor(self, position: int) -> Literal | None:
        """A literal that holds of every value that this argument of the head can have, and so lists them."""
        name = self.type_of((self.target, position))
        for signature in sorted(self.predicates, key=lambda each: len(self.database[each].rows)):
            if signature not in self._inputs and self.database[signature].certain:
                for place in (p for p, own in enumerate(self.types[signature]) if own == name):
                    if len(np.unique(self.column((signature, place)))) == len(self.domains[name]):
                        args = (position if p == place else ANY for p in range(signature.arity))
                        return Literal(signature, tuple(args))
        return None

    def origins(self, body: Body) -> dict[int, Place]:
        """The argument at which each variable is first bound."""
        found = {position: (self.target, position) for position in range(self.target.arity)}
        for literal in body:
            for position, arg in enumerate(literal.args):
                if arg >= 0:
                    found.setdefault(arg, (literal.predicate, position))
        return found

    def type_of(self, place: Place) -> str:
        return self.types[place[0]][place[1]]

    def allows(self, body: Body) -> bool:
        """Whether a body in running order keeps to the bias."""
        bound, unnamed = set(range(self.target.arity)), 0
        for literal in body:
            if not self._has_inputs(literal, bound):
                return False
            bound.update(literal.variables)
            unnamed += literal.args.count(ANY) * (literal.predicate.arity <= _NARROW)
        return len(body) <= self.max_body and len(bound) + unnamed <= self.max_vars

    def in_calling_order(self, body: Body) -> Body | None:
        """The order to print: from the head's first argument onward, with a recursive call as late as may be.

        None if no order gives each literal the arguments that it needs.
        """
        bound, reached = set(range(self.target.arity)), {0}
        waiting, ordered = list(body), list[Literal]()
        while waiting:
            ready = [each for each in waiting if self._can_call(each, bound)]
            if not ready:
                return None
            ordered.append(
                min(
                    ready,
                    key=lambda each: (each.predicate == self.target, reached.isdisjoint(each.variables)),
                )
            )
            waiting.remove(ordered[-1])
            bound.update(ordered[-1].variables)
            reached.update(ordered[-1].variables)
        return tuple(ordered)

    def _can_call(self, literal: Literal, bound: set[int]) -> bool:
        if literal.negated or literal.predicate in TESTS:
            return bound.issuperset(literal.variables) and self._has_inputs(literal, bound)
        return not bound.isdisjoint(literal.variables) and self._has_inputs(literal, bound)

    def _has_inputs(self, literal: Literal, bound: set[int]) -> bool:
        given = (literal.args[position] for position in self._inputs.get(literal.predicate, ()))
        return all(arg < ANY or arg in bound for arg in given)

    def cost(self, body: Body) -> float:
        """Of bodies that say the same, one that reads from the head's first argument onward costs least."""
        depths = {0: 0}
        for _ in body:
            for literal in body:
                if known := [depths[variable] for variable in literal.variables if variable in depths]:
                    depths = dict.fromkeys(literal.variables, min(known) + 1) | depths
        orders = ([depths.get(variable, 0) for variable in literal.variables] for literal in body)
        return sum(map(self.literal_cost, body)) + _BACKWARD_COST * sum(o != sorted(o) for o in orders)

    def literal_cost(self, literal: Literal) -> float:
        if literal.predicate == UNEQUAL:
            return _DISTINCT_COST
        cost = (
            self._naming_cost
            + _ARGUMENT_COST * min(len(literal.args), _NARROW)
            + NEGATION_COST * literal.negated
        )
        for position, arg in enumerate(literal.args):
            if arg < ANY:
                cost += self._constant_costs.get(
                    arg if literal.predicate in TESTS else (literal.predicate, position), 0
                )
        return cost

    def cuts(self, place: Place) -> Cuts | None:
        """The thresholds for an argument that holds measurements. Numbers that name things have none."""
        if place not in self._cuts:
            signature, position = place
            numbers = self.database.constants.values[self.column(place)]
            names_things = any(
                self.types[each][:1] == (self.type_of(place),) for each in self.predicates if each.arity > 1
            )
            is_value = (
                signature != self.target and position > 0 and self.types[signature][0] != self.type_of(place)
            )
            measured = (is_value or not names_things) and np.isnan(numbers).sum() < len(numbers) / 2
            self._cuts[place] = cuts if measured and len((cuts := possible_cuts(numbers)).values) else None
        return self._cuts[place]

    def threshold(self, ordering: Signature, variable: int, cut: float, cost: float) -> Literal:
        assert ordering in ORDERINGS
        arg = constant(self.database.constants.of_text(repr(int(cut) if cut.is_integer() else cut)))
        self._constant_costs[arg] = cost
        return Literal(ordering, (variable, arg))

    @cached_property
    def conditions(self) -> dict[tuple[str, ...], Conditions]:
        """By the types of the variables that they test."""
        entries = defaultdict(list)
        for signature, given in self._calls():
            relation = self.database[signature]
            types = tuple(self.types[signature][position] for position in given)
            chances = np.bitwise_count(relation.worlds) / WORLDS
            args = tuple(given.index(p) if p in given else ANY for p in range(signature.arity))
            if (needed := self._inputs.get(signature, frozenset())) <= set(given):
                entries[types].append((Literal(signature, args), relation.rows[:, given], chances))
            for position in sorted(set(range(signature.arity)) - set(given)):
                for value in self._constants((signature, position)) if needed <= {*given, position} else ():
                    rows = np.flatnonzero(relation.rows[:, position] == value)
                    literal = Literal(signature, (*args[:position], constant(value), *args[position + 1 :]))
                    entries[types].append((literal, relation.rows[rows][:, given], chances[rows]))
        for name in self.types[self.target]:
            if len(values := self.domains[name]) <= _FEW_VALUES:
                for value in values.tolist():
                    self._constant_costs[constant(value)] = math.log(len(values))
                    entries[name,].append(
                        (Literal(EQUAL, (0, constant(value))), np.array([[value]]), np.ones(1))
                    )
        return {types: self._tabulated(found) for types, found in entries.items()}

    @cached_property
    def openings(self) -> dict[tuple[str, ...], list[Opening]]:
        """By the types of the variables that they start from."""
        found = defaultdict(list)
        for signature, given in self._calls():
            args = tuple(given.index(p) if p in given else ANY for p in range(signature.arity))
            free = tuple(position for position, arg in enumerate(args) if arg == ANY)
            if free and not self.strays(signature, given):
                for outputs in [free] if signature.arity <= _NARROW else combinations(free, 1):
                    types = tuple(self.types[signature][position] for position in given)
                    found[types].append(Opening(Literal(signature, args), outputs))
        return dict(found)

    def strays(self, signature: Signature, given: list[int]) -> bool:
        """Whether a call leads from a common value, such as a colour, back to all the things that have it.

        Those have nothing to do with the example, and the ones that do are reached another way.
        """
        if 0 in given:
            return False
        relation = self.database[signature]
        keys = relation.index(tuple(given)).keys.count
        reached = {*self.types[self.target], *(name for names in self.types.values() for name in names[1:])}
        return (
            keys <= _MOST_CONSTANTS and len(relation.rows) > 6 * keys and self.types[signature][0] in reached
        )

    def _calls(self) -> Iterator[tuple[Signature, list[int]]]:
        """Each predicate, with each set of arguments at which it may be given variables."""
        for signature in self.predicates:
            positions = range(signature.arity)
            if signature.arity <= _NARROW:
                sets = [list(each) for size in positions for each in combinations(positions, size + 1)]
            else:
                uses = [name for names in self.types.values() for name in names]
                links = [
                    p
                    for p in positions
                    if uses.count(self.types[signature][p]) > 1 and not self.cuts((signature, p))
                ]
                sets = [list(each) for size in (1, 2) for each in combinations(links or [0], size)]
            yield from ((signature, given) for given in sets)

    def _constants(self, place: Place) -> list[int]:
        """The values that an argument may be fixed to: all of a few, or the common ones among many."""
        values, counts = np.unique(self.column(place), return_counts=True)
        self._constant_costs[place] = math.log(len(values) + 1)
        if len(values) <= _FEW_VALUES:
            return values.tolist() if len(values) > 1 else []
        if place[1] == 0 or self.cuts(place):
            return []
        common = np.argsort(-counts, kind="stable")[:_MOST_CONSTANTS]
        return values[common[counts[common] >= max(3, counts.sum() / 200)]].tolist()

    def _tabulated(self, entries: list[tuple[Literal, np.ndarray, np.ndarray]]) -> Conditions:
        literals, tuples, chances = zip(*entries, strict=True)
        keys = Keys(list(np.concatenate(tuples).T))
        columns = np.repeat(np.arange(len(literals)), list(map(len, tuples)))
        shape = (keys.count + 1, len(literals))
        truths = sparse.csr_array((np.concatenate(chances), (keys.of_rows, columns)), shape, np.float32)
        np.minimum(truths.data, 1, out=truths.data)
        return Conditions(
            list(literals),
            np.array(list(map(self.literal_cost, literals))),
            keys,
            truths.toarray() if math.prod(shape) <= _DENSE_CELLS else truths,
            np.array([literal.predicate not in TESTS for literal in literals]),
        )
