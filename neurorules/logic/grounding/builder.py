"""Collects the nodes and the choices of a formula, and at the end keeps only what the answers reach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from neurorules.language.source import Source
from neurorules.language.syntax import Node
from neurorules.logic.components import components
from neurorules.logic.formula import (
    FALSE,
    TRUE,
    And,
    Choice,
    Formula,
    FormulaBuilder,
    FormulaNode,
    Group,
    Input,
    Or,
    Ref,
)
from neurorules.logic.grounding.conversion import is_too_deep, to_atom
from neurorules.logic.grounding.refusals import Unsupported, no_answer
from neurorules.logic.grounding.terms import Symbol

_LARGEST_COMPARISON = 10_000
_GATES = (And, Or)


class Builder(FormulaBuilder):
    """`early_negations` has the place of each negation whose goal was not yet complete.

    With `decide`, the formula is that of one world: it gives the index of the atom that a new group picks.
    """

    def __init__(self, decide: Callable[[Group], int] | None = None) -> None:
        super().__init__()
        self.groups: list[Group] = []
        self.reserved: list[Ref] = []
        self.early_negations: dict[Ref, Node | None] = {}
        self._decide = decide
        self._picks: list[int] = []

    def add_group(self, group: Group) -> int:
        self.groups.append(group)
        if self._decide:
            self._picks.append(self._decide(group))
        return len(self.groups) - 1

    def choice(self, group: int, index: int) -> Ref:
        if self._decide:
            return TRUE if self._picks[group] == index else FALSE
        return self.add(Choice(group, index))

    def comparisons(self, comparisons: Iterable[Symbol]) -> Ref:
        """The condition that all these comparisons of cells hold."""
        return self.conjunction(map(self._comparison, comparisons))

    def _comparison(self, comparison: Symbol) -> Ref:
        if comparison.size > _LARGEST_COMPARISON or is_too_deep(comparison):
            raise Unsupported("this expression over the table's cells is too long", "use fewer operations")
        return self.add(Input(to_atom(comparison)))

    def reserve(self) -> Ref:
        """A disjunction that can be used before `define` gives its children. This is how cycles arise."""
        self.nodes.append(Or(()))
        self.reserved.append(len(self.nodes) - 1)
        return self.reserved[-1]

    def define(self, reserved: Ref, children: Iterable[Ref]) -> None:
        self.nodes[reserved] = Or(tuple(dict.fromkeys(children)))


def prune(builder: Builder, roots: Sequence[Ref], source: Source) -> tuple[Formula, Callable[[Ref], Ref]]:
    """The formula, and the function that gives a root's reference in it."""
    renumbered = _constants(builder)
    constant = frozenset(renumbered)

    def children(ref: Ref) -> list[Ref]:
        node = builder.nodes[ref]
        return [c for c in node.children if abs(c) not in constant] if isinstance(node, _GATES) else []

    def moved(ref: Ref) -> Ref:
        return renumbered[ref] if ref > 0 else -renumbered[-ref]

    nodes: list[FormulaNode] = [And(()), And(())]
    starts = [abs(root) for root in roots if abs(root) not in constant]
    for component in components(starts, lambda ref: map(abs, children(ref))):
        if not isinstance(node := builder.nodes[component[0]], _GATES):
            renumbered[component[0]] = len(nodes)
            nodes.append(node)
            continue
        inner = [children(ref) for ref in component]
        members = set(component)
        if negated := [-child for refs in inner for child in refs if -child in members]:
            raise no_answer(
                source,
                next(
                    (builder.early_negations[ref] for ref in negated if ref in builder.early_negations), None
                ),
                "a negative cycle: an atom depends on its own negation through this goal",
                "such a program has no single meaning; break the cycle",
            )
        if len(component) == 1 and len(inner[0]) == 1 and inner[0] != component:
            renumbered[component[0]] = moved(inner[0][0])
            continue
        renumbered.update((ref, len(nodes) + offset) for offset, ref in enumerate(component))
        for ref, refs in zip(component, inner, strict=True):
            nodes.append((And if type(builder.nodes[ref]) is And else Or)(tuple(map(moved, refs))))
    return _with_used_groups(nodes, builder), moved


def _constants(builder: Builder) -> dict[Ref, Ref]:
    """The nodes that turned out true or false once the reserved disjunctions were defined."""
    known = {TRUE: TRUE}
    if not builder.reserved:
        return known
    parents: dict[Ref, list[tuple[Ref, int]]] = defaultdict(list)
    undecided: dict[Ref, int] = {}
    for ref, node in enumerate(builder.nodes[TRUE + 1 :], TRUE + 1):
        if isinstance(node, _GATES):
            undecided[ref] = len(node.children)
            if not node.children:
                known[ref] = FALSE
            for child in node.children:
                parents[abs(child)].append((ref, 1 if child > 0 else -1))
    pending = list(known)
    while pending:
        settled = pending.pop()
        for parent, sign in parents[settled]:
            value = sign * known[settled]
            deciding = TRUE if isinstance(builder.nodes[parent], Or) else FALSE
            undecided[parent] -= 1
            if parent not in known and (value == deciding or not undecided[parent]):
                known[parent] = value
                pending.append(parent)
    return known


def _with_used_groups(nodes: list[FormulaNode], builder: Builder) -> Formula:
    used = sorted({node.group for node in nodes if isinstance(node, Choice)})
    if len(used) < len(builder.groups):
        number = {group: position for position, group in enumerate(used)}
        nodes = [Choice(number[n.group], n.index) if isinstance(n, Choice) else n for n in nodes]
    return Formula(tuple(nodes), tuple(builder.groups[group] for group in used))
