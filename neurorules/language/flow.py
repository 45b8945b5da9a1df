"""Where a value can go in a program: from an argument, through variables and helpers, to another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from neurorules.language.builtins import BUILTINS, LIBRARIES, LIST_LIBRARY
from neurorules.language.goals import ARITHMETIC_TESTS, COLLECTORS, is_question, subgoals
from neurorules.language.syntax import (
    Clause,
    Neural,
    Node,
    Signature,
    Struct,
    Term,
    Variable,
    variables,
    walk,
)

_Node = TypeVar("_Node", bound=Node)
# The argument of each that is a count, and so never meets the others.
_COUNTS = {"length": 1, "proper_length": 1, "sum_list": 1, "nth0": 0, "nth1": 0, "arg": 0, "functor": 2}
_FILTERS = ("include", "exclude", "partition")
GOAL_TAKERS = frozenset(
    {"call", "call_nc", "try_call", "subquery", "possible", "clause", "cut", "aggregate"}
    | {signature.name for signature in LIBRARIES["apply"]}
)


@dataclass(eq=False)
class Group:
    """Terms that may be matched with each other. A list or a compound term counts as one with its parts.

    `terms` are those written out, `arguments` the places of predicates, counted from 0, and `uses` the
    built-in goals that one of them takes part in.
    """

    terms: list[Term] = field(default_factory=list)
    arguments: list[tuple[Signature, int]] = field(default_factory=list)
    uses: list[Struct] = field(default_factory=list)

    @property
    def is_computed(self) -> bool:
        """Whether arithmetic reads or makes one of its values."""
        return any(goal.name in ARITHMETIC_TESTS or goal.name == "is" for goal in self.uses)


class Flow:
    """The groups of some clauses. A group may hold terms that never meet, but none that meet are apart."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        self._clauses = list(clauses)
        self._defined = {head.atom.signature for each in self._clauses for head in each.heads}
        self._parents: dict[Hashable, Hashable] = {}
        self._notes: list[tuple[Hashable, str, Any]] = []
        self._indirect: list[Struct] = []
        for clause in self._clauses:
            self._add_clause(clause)
        self._add_indirect_calls()
        self._groups: dict[Hashable, Group] = defaultdict(Group)
        for place, part, note in self._notes:
            getattr(self._groups[self._root(place)], part).append(note)

    def of(self, term: Term) -> Group:
        """The group of this very occurrence of a term."""
        return self._groups[self._root(id(term))]

    def argument(self, signature: Signature, index: int = 0) -> Group:
        return self._groups[self._root((signature, index))]

    def passed_goals(self) -> list[Struct]:
        """The terms that may be called, as `add` is in `F = add, call(F, 1, X)` and `maplist(add, L, M)`."""
        groups = dict.fromkeys(self.of(goal.args[0]) for goal in self._indirect)
        return [term for group in groups for term in group.terms if isinstance(term, Struct)]

    def _add_clause(self, clause: Clause) -> None:
        for variable in variables(clause):
            if variable.name != "_":
                self._join(id(variable), (id(clause), variable.name))
        for head in clause.heads:
            self._add_goal(head.atom.args[0] if is_question(clause) else head.atom)
            if isinstance(network := head.probability, Neural) and network.output is not None:
                self._add_terms(network.output, *network.domain)
        for goal in clause.body:
            self._add_goal(goal)

    def _add_goal(self, goal: Term) -> None:
        if not isinstance(goal, Struct):
            self._indirect.append(Struct("call", (goal,)))
        elif (inner := subgoals(goal)) is not None:
            if goal.name in COLLECTORS:
                self._add_terms(goal.args[0], goal.args[2])
                self._use(goal, goal.args[2:])
            for each in inner:
                self._add_goal(each)
        elif goal.name in GOAL_TAKERS and goal.args and goal.signature not in self._defined:
            self._indirect.append(goal)
            for argument in goal.args:
                self._add_terms(argument)
        elif goal.signature in BUILTINS or (
            goal.signature in LIST_LIBRARY and goal.signature not in self._defined
        ):
            self._add_builtin(goal)
        else:
            for index, argument in enumerate(goal.args):
                if (place := (goal.signature, index)) not in self._parents:
                    self._notes.append((place, "arguments", place))
                self._add_terms(argument)
                self._join(place, id(argument))

    def _add_indirect_calls(self) -> None:
        """Follow `call(F, X)` and `maplist(old, Towns)` into each predicate that they may run."""
        written = defaultdict(list)
        for place, part, term in self._notes if self._indirect else ():
            if part == "terms" and isinstance(term, Struct):
                written[self._root(place)].append(term)
        for goal in self._indirect.copy():
            closure, *rest = goal.args
            if goal.name in _FILTERS:
                self._add_terms(*rest)
                rest = rest[:1]
            for term in [closure] if isinstance(closure, Struct) else written[self._root(id(closure))]:
                self._add_goal(Struct(term.name, (*term.args, *rest)))

    def _add_builtin(self, goal: Struct) -> None:
        if goal.name in ARITHMETIC_TESTS or goal.name == "is":
            # An expression is evaluated, not matched. Only an operand that stands alone is a term of a group.
            alone = [side for side in goal.args if not (isinstance(side, Struct) and side.args)]
            for side in alone:
                self._add_terms(side)
            self._use(goal, [*alone, *variables(goal)])
        else:
            count = _COUNTS.get(goal.name, len(goal.args))
            self._add_terms(*goal.args[:count], *goal.args[count + 1 :])
            self._add_terms(*goal.args[count : count + 1])
            self._use(goal, goal.args)

    def _add_terms(self, *terms: Term) -> None:
        for node in (node for term in terms for node in walk(term)):
            self._join(id(node), id(terms[0]))
            if not isinstance(node, Variable):
                self._notes.append((id(node), "terms", node))

    def _use(self, goal: Struct, terms: Iterable[Term]) -> None:
        self._notes += [(id(term), "uses", goal) for term in terms]

    def _join(self, one: Hashable, other: Hashable) -> None:
        self._parents[self._root(one)] = self._root(other)

    def _root(self, place: Hashable) -> Hashable:
        parents = self._parents
        while (parent := parents.setdefault(place, place)) != place:
            parents[place] = parents[parent]
            place = parent
        return place


def rewritten(node: _Node, change: Callable[[Any], Any]) -> _Node:
    """A clause or a term, with `change(part)` in the place of each part for which that is not None.

    Outer parts come first, and `change` sees the original objects, so it can look them up in a `Flow`.
    """
    if (changed := change(node)) is not None:
        return changed
    parts: dict[str, Any] = {}
    for name in (each.name for each in fields(node) if each.compare):
        if isinstance(part := getattr(node, name), Node):
            parts[name] = rewritten(part, change)
        elif part and isinstance(part, tuple):
            parts[name] = tuple(rewritten(each, change) for each in part)
    return replace(node, **parts) if parts else node
