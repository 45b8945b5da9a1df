"""The part of a formula that some roots depend on, in the order in which it can be built."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from neurorules.errors import InferenceError, LimitError
from neurorules.language.syntax import Struct
from neurorules.logic.components import components
from neurorules.logic.formula import FALSE, And, Choice, Formula, FormulaBuilder, Input, Or, Ref

COMPILE_BUDGET = 4_000_000

# A random variable: the index of a group, or the condition of an input.
Variable: TypeAlias = int | Struct


class Graph:
    """`components` are the strongly connected ones, each after all that it depends on.

    `cycles` gives each node that is in a cycle a number that it shares with the rest of its component.
    """

    def __init__(self, formula: Formula, roots: Sequence[Ref]) -> None:
        self.formula = formula
        self.roots = list(dict.fromkeys(map(abs, roots)))
        self._read()
        if kept := self._equivalents():
            self.formula = self._merged(kept)
            self._read()

    def _read(self) -> None:
        self.children: dict[int, list[int]] = {}
        self.variables: dict[int, Variable] = {}
        self.cycles: dict[int, int] = {}
        self.components = list(components(self.roots, self._discover))
        for component in self.components:
            if len(component) > 1 or component[0] in self.children[component[0]]:
                self.cycles.update(dict.fromkeys(component, component[0]))
        for node, cycle in self.cycles.items():
            if any(self.cycles.get(-ref) == cycle for ref in self._refs(node)):
                raise InferenceError("the program has a cycle through a negation, so it has no meaning")

    def _refs(self, node: int) -> tuple[Ref, ...]:
        gate = self.formula.nodes[node]
        return gate.children if isinstance(gate, And | Or) else ()

    def _equivalents(self) -> dict[int, int]:
        """Atoms of cycles come in copies. Each copy is given the node that can stand for it.

        Atoms may imply each other outright, as under `near(X, Y) :- near(Y, X).`, and the answers of a query
        with variables repeat the rules of the atoms that the recursion calls.
        """
        ors = dict.fromkeys(node for node in self.cycles if isinstance(self.formula.nodes[node], Or))
        if not ors:
            return {}
        classes = components(ors, lambda node: filter(ors.__contains__, self._refs(node)))
        kept = {atom: atoms[0] for atoms in classes for atom in atoms[1:]}
        by_rules = {frozenset(self._refs(node)): kept.get(node, node) for node in ors}
        for node in self.children.keys() - self.cycles.keys():
            if isinstance(gate := self.formula.nodes[node], Or) and frozenset(gate.children) in by_rules:
                kept[node] = by_rules[frozenset(gate.children)]
        return kept

    def _merged(self, kept: dict[int, int]) -> Formula:
        nodes = list(self.formula.nodes)
        refs = {node: list(self._refs(node)) for node in self.children if node not in self.variables}
        for copy, original in kept.items():
            refs[original] += refs.pop(copy)
            nodes[copy] = Or((original,))
        moved = kept | {-copy: -original for copy, original in kept.items()}
        for node, own in refs.items():
            children = tuple(dict.fromkeys(moved.get(ref, ref) for ref in own))
            is_or = isinstance(nodes[node], Or)
            nodes[node] = Or(tuple(child for child in children if child != node)) if is_or else And(children)
        return Formula(tuple(nodes), self.formula.groups)

    @cached_property
    def heights(self) -> dict[int, int]:
        heights: dict[int, int] = {}
        for component in self.components:
            below = (heights.get(child, 0) for node in component for child in self.children[node])
            heights.update(dict.fromkeys(component, 1 + max(below, default=0)))
        return heights

    @property
    def size(self) -> int:
        return len(self.children) + sum(map(len, self.children.values()))

    @cached_property
    def nearness(self) -> dict[int, int]:
        """The nodes in breadth-first order from the roots, each with its place in that order."""
        places = {root: place for place, root in enumerate(self.roots)}
        for node in (found := list(self.roots)):
            for child in self.children[node]:
                if child not in places:
                    places[child] = len(places)
                    found.append(child)
        return places

    def _discover(self, node: int) -> list[int]:
        self.children[node] = []
        match self.formula.nodes[node]:
            case And(children) | Or(children):
                self.children[node] = list(map(abs, children))
            case Choice(group):
                self.variables[node] = group
            case Input(condition):
                self.variables[node] = condition
        return self.children[node]


def without_cycles(
    formula: Formula, roots: Sequence[Ref], *, budget: int = COMPILE_BUDGET
) -> tuple[Formula, list[Ref]]:
    """An equivalent formula in which every child comes before its parent, and the roots' places in it."""
    graph, builder = Graph(formula, roots), FormulaBuilder()
    refs: dict[Ref, Ref] = {}
    for component in graph.components:
        places = {node: place for place, node in enumerate(component)}
        edges = [(node, child) for node in component for child in graph.children[node]]
        fed_back = {child for node, child in edges if places.get(child, -1) >= places[node]}
        budget -= len(fed_back) * len(edges)
        if budget < 0:
            raise LimitError(f"a recursion through {len(component):,} goals is too large to unroll")
        refs.update(dict.fromkeys(fed_back, FALSE))
        # A pass that makes no further fed-back node true has reached the fixed point.
        for index in component * (len(fed_back) + 1):
            if isinstance(node := graph.formula.nodes[index], And | Or):
                join = builder.conjunction if isinstance(node, And) else builder.disjunction
                refs[index] = join(refs[child] for child in node.children)
            else:
                refs[index] = builder.add(node)
            refs[-index] = -refs[index]
    return Formula(tuple(builder.nodes), formula.groups), [refs[root] for root in roots]
