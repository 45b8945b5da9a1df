"""Which arguments of a predicate have to be given, so that asking for the rest finds all its true atoms.

In `addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B`, with `digit` a network, those are X and Y.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable

from neurorules.language.directives import provided
from neurorules.language.goals import COLLECTORS, CallGraph, subgoals
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Neural, Node, Signature, Struct, Term, variables
from neurorules.logic.components import components

# The argument that a built-in or a list predicate gives a value to, where that is not its last one.
_RESULTS = {"is": 0, "member": 0, "memberchk": 0, "select": 0, "compare": 0}


def given_positions(program: Program) -> dict[Signature, set[int]]:
    given: dict[Signature, set[int]] = {signature: set() for signature in program.defined}
    clauses: dict[Signature, list[tuple[Head, Clause]]] = defaultdict(list)
    for clause in program.clauses:
        for head in clause.heads:
            if head.atom.args:
                clauses[head.atom.signature].append((head, clause))
    builtins = provided(program.directives)
    graph = CallGraph(program.clauses).callees
    for members in components(graph, lambda caller: graph.get(caller, ())):
        growing = True
        while growing:
            growing = False
            for head, clause in (each for member in members for each in clauses[member]):
                if found := _Scan(head, given, builtins).positions(clause) - given[head.atom.signature]:
                    given[head.atom.signature] |= found
                    growing = True
    return given


def _names(nodes: Iterable[Node]) -> set[str]:
    return {variable.name for node in nodes for variable in variables(node)}


class _Scan:
    """Follows a body from left to right, and notes the variables that it uses before it binds them."""

    def __init__(self, head: Head, given: dict[Signature, set[int]], builtins: Container[Signature]) -> None:
        self._head = head
        self._provided = builtins
        self._given = given
        self._needed: set[str] = set()

    def positions(self, clause: Clause) -> set[int]:
        bound: set[str] = set()
        for goal in clause.body:
            bound = self._after(goal, bound) - {"_"}
        if isinstance(neural := self._head.probability, Neural) and neural.output is not None:
            bound |= _names([neural.output])
        needed = self._needed - {"_"} | _names([self._head.atom]) - bound
        positions = set()
        for position, arg in enumerate(self._head.atom.args):
            if needed & (names := _names([arg])):
                positions.add(position)
                needed -= names - {"_"}
        return positions

    def _after(self, goal: Term, bound: set[str]) -> set[str]:
        """The variables that are bound once the goal has succeeded."""
        match goal:
            case Struct(",", (left, right)):
                return self._after(right, self._after(left, bound))
            case Struct(";", (left, right)):
                return self._after(left, bound) & self._after(right, bound)
            case Struct("call", _) if inner := subgoals(goal):
                return self._after(inner[0], bound)
            case Struct(name, (template, inner_goal, result)) if name in COLLECTORS:
                self._needed |= _names([template, inner_goal]) - bound
                return bound | _names([result])
            case Struct() if subgoals(goal) is None:
                self._needed |= _names(self._inputs(goal, bound)) - bound
            case _:
                self._needed |= _names([goal]) - bound
        return bound | _names([goal])

    def _inputs(self, goal: Struct, bound: set[str]) -> list[Term]:
        if goal.signature in self._given:
            return [goal.args[position] for position in self._given[goal.signature]]
        if goal.signature not in self._provided:
            return []  # an open predicate lists its atoms
        if goal.signature == ("=", 2):
            return [] if any(_names([side]) <= bound for side in goal.args) else [goal.args[1]]
        if not goal.name.isidentifier() or len(goal.args) < 2:
            return list(goal.args)
        result = _RESULTS.get(goal.name, len(goal.args) - 1)
        return [arg for position, arg in enumerate(goal.args) if position != result]
