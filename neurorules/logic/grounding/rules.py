"""Clauses in the form that the solver runs: predicates, rules and the steps of a body.

A step's `node` is its place in the program. Steps of the libraries have none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from neurorules.language.syntax import Node, Signature, Struct
from neurorules.logic.formula import Group
from neurorules.logic.grounding.builtins import Solutions, Verdict
from neurorules.logic.grounding.choices import Lottery
from neurorules.logic.grounding.terms import Compound, Symbol, Value, Values, Var, is_open, is_symbolic

_FEW_RULES = 4
_NOT_CONSTANT = frozenset({Var, Compound, Symbol})


class Call(NamedTuple):
    predicate: Predicate
    args: Values
    node: Node | None


class Negation(Call):
    """A call that has to fail."""


class Possible(Call):
    """A call whose answers count as certain."""


class Collect(NamedTuple):
    """`findall` and its kin. The predicate's first argument is the template."""

    predicate: Predicate
    args: Values
    result: Value
    each_proof: bool
    may_be_empty: bool
    node: Node | None


class Apply(NamedTuple):
    """`call`: the goal is known only when the step runs. If `lenient`, an undefined one fails."""

    goal: Value
    extra: Values
    node: Node | None
    lenient: bool = False


class Test(NamedTuple):
    name: str
    function: Callable[..., Verdict]
    args: Values
    node: Node | None


class Equation(NamedTuple):
    """A built-in whose first argument is a function of its second."""

    function: Callable[[Value], Value]
    args: Values
    node: Node | None


class Relation(NamedTuple):
    name: str
    function: Callable[..., Solutions]
    args: Values
    node: Node | None


class Choose(NamedTuple):
    """The last step of a probabilistic rule: its lottery has to pick this head."""

    lottery: Lottery
    head: int
    node: Node | None


class Draw(NamedTuple):
    """The only step of a probabilistic fact with no variables: its group has to pick this atom."""

    group: Group
    atom: int
    node: None = None


class Observe(NamedTuple):
    """The only step of an input atom."""

    atom: Struct
    node: None = None


Step: TypeAlias = Call | Collect | Apply | Test | Equation | Relation | Choose | Draw | Observe


class Rule(NamedTuple):
    head: Values
    body: tuple[Step, ...]


@dataclass(eq=False, slots=True)
class Predicate:
    """Rules that are loaded on first use.

    A disjunction or a negated conjunction in a body becomes a predicate too, under the signature of the
    clause that it stands in. `library` is empty for the program's own.
    """

    signature: Signature
    load: Callable[[], Sequence[Rule]]
    library: str = ""
    _rules: Sequence[Rule] | None = field(default=None, init=False)
    _index: _Index | None = field(default=None, init=False)
    _is_plain: bool | None = field(default=None, init=False)

    def candidates(self, args: Values) -> Sequence[Rule]:
        """The rules whose heads may unify with `args`, in the program's order."""
        rules = self._rules or self._loaded()
        if len(rules) <= _FEW_RULES or not (call := _features(args)):
            return rules
        if self._index is None:
            self._index = _Index([rule.head for rule in rules])
        return list(map(rules.__getitem__, self._index.matches(call)))

    def is_plain(self) -> bool:
        """Whether it consists of distinct facts over constants, so that its calls need no table."""
        if self._is_plain is None:
            rules = self._loaded()
            facts = {
                head
                for head, body in rules
                if (not body or type(body[0]) is Draw) and _NOT_CONSTANT.isdisjoint(map(type, head))
            }
            self._is_plain = len(facts) == len(rules)
        return self._is_plain

    def _loaded(self) -> Sequence[Rule]:
        if self._rules is None:
            self._rules = self.load()
        return self._rules


class Computed(Predicate):
    """A built-in whose rules are worked out for each call."""

    def __init__(self, signature: Signature, rules_for: Callable[..., Sequence[Rule]]) -> None:
        super().__init__(signature, tuple)
        self._rules_for = rules_for

    def candidates(self, args: Values) -> Sequence[Rule]:
        return self._rules_for(*args)

    def is_plain(self) -> bool:
        return False


# An argument's position, or the positions of an argument and of a term directly inside it.
_Place: TypeAlias = int | tuple[int, int]
_Places: TypeAlias = tuple[_Place, ...]
_Features: TypeAlias = dict[_Place, Hashable]
# What takes the key from a head's or a call's features, and the positions of the heads with each key.
_Table: TypeAlias = tuple[Callable[[Any], Hashable], dict[Hashable, list[int]]]


def _features(args: Values) -> _Features:
    """What a term that unifies has to share. A symbolic number, like a variable, rules nothing out."""
    found: _Features = {}
    for position, arg in enumerate(args):
        if type(arg) is Compound:
            found[position] = (arg.name, len(arg.args))
            for inner, part in enumerate(arg.args):
                if type(part) not in _NOT_CONSTANT or not (is_open(part) or is_symbolic(part)):
                    found[position, inner] = part
        elif type(arg) is not Var and type(arg) is not Symbol:
            found[position] = arg
    return found


class _Index:
    """Finds the heads that may match a call, by whichever arguments both have bound.

    Heads that are bound in the same places form a family, with a hash table for each pattern of call.
    """

    def __init__(self, heads: Sequence[Values]) -> None:
        self._families: dict[_Places, dict[int, Any]] = defaultdict(dict)
        self._tables: dict[tuple[_Places, _Places], _Table] = {}
        self._by_pattern: dict[_Places, list[_Table]] = {}
        everywhere = tuple(range(len(heads[0])))
        for position, head in enumerate(heads):
            if _NOT_CONSTANT.isdisjoint(map(type, head)):  # such a head is its own features
                self._families[everywhere][position] = head
            else:
                features = _features(head)
                self._families[tuple(features)][position] = features

    def matches(self, call: _Features) -> list[int]:
        """The positions of the heads that may unify with a call, in ascending order."""
        if (tables := self._by_pattern.get(pattern := tuple(call))) is None:
            tables = self._by_pattern[pattern] = [self._table(family, call) for family in self._families]
        found: list[int] = []
        for key, positions in tables:
            found += positions.get(key(call), ())
        return sorted(found) if len(tables) > 1 else found

    def _table(self, family: _Places, call: _Features) -> _Table:
        places = tuple(place for place in family if place in call)
        if (family, places) not in self._tables:
            key: Callable[[Any], Hashable] = itemgetter(*places) if places else lambda _: ()
            positions = defaultdict(list)
            for position, head in self._families[family].items():
                positions[key(head)].append(position)
            self._tables[family, places] = key, positions
        return self._tables[family, places]
