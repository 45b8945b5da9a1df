"""The part of a formula that some roots depend on, in the order in which it can be built."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from neurorules.errors import LimitError
from neurorules.language.syntax import Struct
from neurorules.logic.components import components
from neurorules.logic.formula import FALSE, And, Choice, Formula, FormulaBuilder, Input, Or, Ref

COMPILE_BUDGET = 4_000_000

# A random variable: the index of a group, or the condition of an input.
Variable: TypeAlias = int | Struct


class Graph:
    """`components` are the strongly connected ones, each after all that it depends on."""

    def __init__(self, formula: Formula, roots: Sequence[Ref]) -> None:
        self.formula = formula
        self.roots = list(dict.fromkeys(map(abs, roots)))
        self.children: dict[int, list[int]] = {}
        self.variables: dict[int, Variable] = {}
        self.components = list(components(self.roots, self._discover))
        self.heights: dict[int, int] = {}
        for component in self.components:
            below = (self.heights.get(child, 0) for node in component for child in self.children[node])
            self.heights.update(dict.fromkeys(component, 1 + max(below, default=0)))

    @property
    def size(self) -> int:
        return len(self.children) + sum(map(len, self.children.values()))

    @property
    def is_cyclic(self) -> bool:
        return len(self.components) < len(self.children)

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
            if isinstance(node := formula.nodes[index], And | Or):
                join = builder.conjunction if isinstance(node, And) else builder.disjunction
                refs[index] = join(refs[child] for child in node.children)
            else:
                refs[index] = builder.add(node)
            refs[-index] = -refs[index]
    return Formula(tuple(builder.nodes), formula.groups), [refs[root] for root in roots]
