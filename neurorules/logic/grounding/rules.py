"""Clauses in the form that the solver runs: predicates, rules and the steps of a body.

A step's `node` is its place in the program. Steps of the list library have none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from neurorules.language.syntax import Node, Signature, Struct
from neurorules.logic.grounding.builtins import Solutions, Verdict
from neurorules.logic.grounding.choices import Lottery
from neurorules.logic.grounding.terms import Compound, Symbol, Value, Values, Var, is_open, is_symbolic

_FEW_RULES = 4


class Call(NamedTuple):
    predicate: Predicate
    args: Values
    node: Node | None


class Negation(Call):
    """A call that has to fail."""


class Collect(NamedTuple):
    """`findall` and its kin. The predicate's first argument is the template."""

    predicate: Predicate
    args: Values
    result: Value
    each_proof: bool
    may_be_empty: bool
    node: Node | None


class Apply(NamedTuple):
    """`call`: the goal is known only when the step runs."""

    goal: Value
    extra: Values
    node: Node | None


class Test(NamedTuple):
    function: Callable[..., Verdict]
    args: Values
    node: Node | None


class Relation(NamedTuple):
    function: Callable[..., Solutions]
    args: Values
    node: Node | None


class Choose(NamedTuple):
    """The last step of a probabilistic rule: its lottery has to pick this head."""

    lottery: Lottery
    head: int
    node: Node | None


class Observe(NamedTuple):
    """The only step of an input atom."""

    atom: Struct
    node: None = None


Step: TypeAlias = Call | Negation | Collect | Apply | Test | Relation | Choose | Observe


class Rule(NamedTuple):
    head: Values
    body: tuple[Step, ...]


@dataclass(eq=False, slots=True)
class Predicate:
    """Rules that are loaded on first use.

    A disjunction or a negated conjunction in a body becomes a predicate too, under the signature of the
    clause that it stands in.
    """

    signature: Signature
    load: Callable[[], Sequence[Rule]]
    _rules: Sequence[Rule] | None = field(default=None, init=False)
    _index: _Index | None = field(default=None, init=False)

    def candidates(self, args: Values) -> Sequence[Rule]:
        """The rules whose heads may unify with `args`, in the program's order."""
        if self._rules is None:
            self._rules = self.load()
            if len(self._rules) > _FEW_RULES and args:
                self._index = _Index([rule.head for rule in self._rules])
        if self._index is None:
            return self._rules
        return [self._rules[position] for position in self._index.matches(args)]


# An argument's position, or the positions of an argument and of a term directly inside it.
_Place: TypeAlias = int | tuple[int, int]
_Places: TypeAlias = tuple[_Place, ...]
_Features: TypeAlias = dict[_Place, Hashable]


def _features(args: Values) -> _Features:
    """What a term that unifies has to share. A symbolic number, like a variable, rules nothing out."""
    found: _Features = {}
    for position, arg in enumerate(args):
        if type(arg) is Compound:
            found[position] = (arg.name, len(arg.args))
            for inner, part in enumerate(arg.args):
                if not is_open(part) and not is_symbolic(part):
                    found[position, inner] = part
        elif type(arg) is not Var and type(arg) is not Symbol:
            found[position] = arg
    return found


class _Index:
    """Finds the heads that may match a call, by whichever arguments both have bound.

    Heads that are bound in the same places form a family, with a hash table for each pattern of call.
    """

    def __init__(self, heads: Sequence[Values]) -> None:
        self._families: dict[_Places, list[tuple[int, _Features]]] = defaultdict(list)
        self._tables: dict[tuple[_Places, _Places], dict[tuple[Hashable, ...], list[int]]] = {}
        for position, features in enumerate(map(_features, heads)):
            self._families[tuple(features)].append((position, features))

    def matches(self, args: Values) -> list[int]:
        """The positions of the heads that may unify with `args`, in ascending order."""
        call = _features(args)
        found: list[int] = []
        for family, heads in self._families.items():
            places = tuple([place for place in family if place in call])
            if (table := self._tables.get((family, places))) is None:
                table = self._tables[family, places] = defaultdict(list)
                for position, head in heads:
                    table[tuple([head[place] for place in places])].append(position)
            found += table.get(tuple([call[place] for place in places]), ())
        return sorted(found)
