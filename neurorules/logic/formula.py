"""A ground program: a graph of conjunctions and disjunctions over random choices and open inputs.

A reference is an index into `Formula.nodes`; its negative is that node's negation. The graph may have
cycles, but never through a negation, and a cycle means its least fixed point.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from neurorules.language.syntax import Struct, Term

Ref: TypeAlias = int

Truth = TypeVar("Truth")

TRUE: Ref = 1
FALSE: Ref = -1


@dataclass(frozen=True, slots=True)
class And:
    children: tuple[Ref, ...]


@dataclass(frozen=True, slots=True)
class Or:
    children: tuple[Ref, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """True where `Formula.groups[group]` picks its atom at `index`."""

    group: int
    index: int


@dataclass(frozen=True, slots=True)
class Input:
    """A condition that the program leaves open: an input atom, or a comparison of numeric cells."""

    condition: Struct


FormulaNode: TypeAlias = And | Or | Choice | Input


@dataclass(frozen=True, slots=True)
class Fixed:
    """One probability for each atom of a group. What they leave of 1 goes to picking none."""

    probabilities: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Learned:
    """The clause has `t(...)` heads. Groups with the same clause and `keys` share their parameters."""

    keys: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class Predicted:
    """A network gives the probabilities: a distribution over the atoms, or else one atom's probability."""

    network: str
    inputs: tuple[Term, ...]
    distribution: bool


@dataclass(frozen=True, slots=True)
class Group:
    """One ground instance of a probabilistic clause: it picks at most one atom, independently of the rest.

    `clause` indexes `Program.clauses`, or is -1 for the draw of a built-in such as `select_weighted`.
    `conditional` says that the instance has a body which may be false.
    """

    atoms: tuple[Struct, ...]
    weights: Fixed | Learned | Predicted
    clause: int
    conditional: bool = False


class Formula(NamedTuple):
    """`nodes[0]` is unused and `nodes[TRUE]` is the empty conjunction."""

    nodes: tuple[FormulaNode, ...]
    groups: tuple[Group, ...]


class FormulaBuilder:
    """Collects the nodes of a formula, folding constants and sharing equal nodes on the way."""

    def __init__(self) -> None:
        self.nodes: list[FormulaNode] = [And(()), And(())]
        self._known: dict[FormulaNode, Ref] = {}

    def add(self, node: FormulaNode) -> Ref:
        ref = self._known.setdefault(node, len(self.nodes))
        if ref == len(self.nodes):
            self.nodes.append(node)
        return ref

    def conjunction(self, refs: Iterable[Ref]) -> Ref:
        children = dict.fromkeys(refs)
        children.pop(TRUE, None)
        if len(children) < 2:
            return next(iter(children), TRUE)
        if FALSE in children or any(-child in children for child in children):
            return FALSE
        return self.add(And(tuple(children)))

    def disjunction(self, refs: Iterable[Ref]) -> Ref:
        children = dict.fromkeys(refs)
        children.pop(FALSE, None)
        if len(children) < 2:
            return next(iter(children), FALSE)
        return TRUE if TRUE in children else self.add(Or(tuple(children)))


def reachable(formula: Formula, refs: Iterable[Ref]) -> list[int]:
    """The nodes under these references, in rising order."""
    seen = {abs(ref) for ref in refs}
    pending = list(seen)
    while pending:
        node = formula.nodes[pending.pop()]
        if isinstance(node, And | Or):
            fresh = {abs(child) for child in node.children} - seen
            seen |= fresh
            pending += fresh
    return sorted(seen)


def fold(
    formula: Formula,
    refs: Sequence[Ref],
    leaf: Callable[[Choice | Input], Truth],
    conjoin: Callable[[list[Truth]], Truth],
    disjoin: Callable[[list[Truth]], Truth],
) -> list[Truth]:
    """The value of each reference, in any algebra whose negation is the minus sign.

    Children must come before their parents, so the formula has no cycle.
    """
    values: dict[int, Any] = {}

    def value(ref: Ref) -> Truth:
        return values[ref] if ref > 0 else -values[-ref]

    for index in reachable(formula, refs):
        node = formula.nodes[index]
        if isinstance(node, And | Or):
            values[index] = (conjoin if isinstance(node, And) else disjoin)(list(map(value, node.children)))
        else:
            values[index] = leaf(node)
    return list(map(value, refs))
