"""Split the likelihood of many examples into small independent parts.

An atom that every example observes separates its causes from its effects, so a Bayesian network that is
observed whole falls into one part for each node, whatever its treewidth. Parts of one shape, such as those
about different people, are joined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np
from numpy.typing import NDArray

from neurorules.language.syntax import Number, Struct
from neurorules.logic.components import components
from neurorules.logic.fitting.examples import Examples, Observations
from neurorules.logic.formula import TRUE, And, Choice, Formula, FormulaBuilder, Input, Or, Ref
from neurorules.logic.graph import Graph
from neurorules.logic.worlds import Worlds, pack, unpack

UNOBSERVED = -1


@dataclass(frozen=True)
class Part:
    """A formula, and a row of `cells` for each of `examples`.

    The first columns say what was seen of each of `observed`: 0, 1 or `UNOBSERVED`. Each further column has
    the truth of the input that `column_input` names.
    """

    formula: Formula
    observed: tuple[Ref, ...]
    examples: NDArray[np.integer]
    cells: NDArray[np.int8]


def column_input(column: int) -> Input:
    return Input(Struct("$column", (Number(column),)))


def split(formula: Formula, observed: Sequence[tuple[Ref, Observations]], examples: Examples) -> list[Part]:
    """Groups that share their probabilities must be one object in `formula`."""
    refs = [ref for ref, _ in observed]
    cut, truths = _cut(Graph(formula, refs), observed, examples)
    graph = Graph(cut, refs)
    shapes: dict[object, list[Part]] = defaultdict(list)
    for own in _independent(graph, observed):
        part = _part(graph.formula, own, truths, examples.count)
        shapes[part.formula.nodes, tuple(map(id, part.formula.groups)), part.observed].append(part)
    return [
        Part(
            parts[0].formula,
            parts[0].observed,
            np.concatenate([part.examples for part in parts]),
            np.concatenate([part.cells for part in parts]),
        )
        for parts in shapes.values()
    ]


def _cut(
    graph: Graph, observed: Iterable[tuple[Ref, Observations]], examples: Examples
) -> tuple[Formula, dict[Input, Worlds]]:
    """Give each gate one input in place of the children that every example settles."""
    nodes, everywhere = list(graph.formula.nodes), (1 << examples.count) - 1
    settled = {TRUE: everywhere, -TRUE: 0}
    truths: dict[Input, Worlds] = {}
    inputs: dict[Worlds, Ref] = {everywhere: TRUE, 0: -TRUE}

    def settle(ref: Ref, worlds: Worlds) -> None:
        settled[ref], settled[-ref] = worlds, everywhere ^ worlds

    def input_for(worlds: Worlds) -> Ref:
        if worlds not in inputs:
            inputs[worlds] = len(nodes)
            nodes.append(leaf := column_input(len(truths)))
            truths[leaf] = worlds
        return inputs[worlds]

    def is_cut(child: Ref, user: int) -> bool:
        # An atom that is true still needs a proof that does not lead back to itself.
        in_one_cycle = graph.cycles.get(child, 0) == graph.cycles.get(user)
        return child in settled and not (in_one_cycle and settled[child])

    for ref, seen in observed:
        if len(seen.examples) == examples.count and abs(ref) != TRUE:
            settle(ref, pack(seen.truths))
    for index in (index for component in graph.components for index in component):
        if isinstance(node := nodes[index], Input):
            assert examples.holds is not None
            truths[node] = pack(examples.holds(node.condition))
            settle(index, truths[node])
        elif isinstance(node, And | Or) and (known := [c for c in node.children if is_cut(c, index)]):
            worlds = reduce(and_ if isinstance(node, And) else or_, map(settled.__getitem__, known))
            others = [child for child in node.children if not is_cut(child, index)]
            nodes[index] = type(node)((*others, input_for(worlds)))
            if not others and index not in graph.cycles:
                settle(index, worlds)
    return Formula(tuple(nodes), graph.formula.groups), truths


def _independent(
    graph: Graph, observed: Iterable[tuple[Ref, Observations]]
) -> Iterator[list[tuple[Ref, Observations]]]:
    """The observations, in sets that share no random choice."""
    nodes = graph.formula.nodes
    linked: dict[int, list[int]] = defaultdict(list)
    first_choices: dict[int, int] = {}
    for index, children in graph.children.items():
        if isinstance(node := nodes[index], Choice):
            children = [first_choices.setdefault(node.group, index)]
        for child in children:
            if child != TRUE and not isinstance(nodes[child], Input):
                linked[index].append(child)
                linked[child].append(index)
    sets = components(graph.roots, linked.__getitem__)
    numbers = {index: number for number, members in enumerate(sets) for index in members}
    found = defaultdict(list)
    for ref, seen in observed:
        found[numbers[abs(ref)]].append((ref, seen))
    yield from found.values()


def _part(
    formula: Formula, observed: Sequence[tuple[Ref, Observations]], truths: dict[Input, Worlds], count: int
) -> Part:
    groups: dict[int, int] = {}
    columns: dict[Input, int] = {}
    builder = FormulaBuilder()

    def renumbered(leaf: Choice | Input) -> Ref:
        if isinstance(leaf, Choice):
            return builder.add(Choice(groups.setdefault(leaf.group, len(groups)), leaf.index))
        return builder.add(column_input(columns.setdefault(leaf, len(observed) + len(columns))))

    refs = rebuild(Graph(formula, [ref for ref, _ in observed]), builder, renumbered)
    is_about = np.zeros(count, dtype=bool)
    for _, seen in observed:
        is_about[seen.examples] = True
    examples = is_about.nonzero()[0]
    cells = np.full((len(examples), len(observed) + len(columns)), UNOBSERVED, dtype=np.int8)
    for column, (_, seen) in enumerate(observed):
        cells[examples.searchsorted(seen.examples), column] = seen.truths
    for leaf, column in columns.items():
        cells[:, column] = unpack(truths[leaf], count)[examples]
    own = Formula(tuple(builder.nodes), tuple(formula.groups[group] for group in groups))
    return Part(own, tuple(refs[ref] for ref, _ in observed), examples, cells)


def rebuild(graph: Graph, builder: FormulaBuilder, leaf: Callable[[Choice | Input], Ref]) -> dict[Ref, Ref]:
    """Copy a graph with other leaves, folding constants. Returns where each reference went."""
    refs: dict[Ref, Ref] = {}
    for component in graph.components:
        for index in filter(graph.cycles.__contains__, component):
            refs[index], refs[-index] = len(builder.nodes), -len(builder.nodes)
            builder.nodes.append(Or(()))
        for index in component:
            if isinstance(node := graph.formula.nodes[index], And | Or):
                join = builder.conjunction if isinstance(node, And) else builder.disjunction
                ref = join([refs[child] for child in node.children])
            else:
                ref = leaf(node)
            if index in graph.cycles:
                builder.nodes[refs[index]] = Or((ref,))
            else:
                refs[index], refs[-index] = ref, -ref
    return refs
