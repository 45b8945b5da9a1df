"""An argument graph, and what makes it well formed, however it was built."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice, pairwise
from typing import ClassVar

from neurorules.argumentation.parts import Argument, Edge, Semantics, class_atoms
from neurorules.display import Displayed
from neurorules.errors import Diagnostic, ProgramError
from neurorules.language.directives import vocabulary_directives
from neurorules.language.program import Program, Source
from neurorules.language.spelling import nearest
from neurorules.language.syntax import (
    Directive,
    ListTerm,
    Node,
    Statement,
    Struct,
    Term,
    variables,
    walk,
)
from neurorules.language.vocabulary import Kind, Vocabulary
from neurorules.tabular.column_tests import HEIGHTS, Membership

_MOST_DIAGNOSTICS = 20


@dataclass(frozen=True, repr=False)
class ArgumentGraph(Displayed):
    """A weighted bipolar argumentation framework. `str` gives its text, which parses to an equal graph."""

    _model_kind: ClassVar[str] = "graph"

    arguments: tuple[Argument, ...]
    edges: tuple[Edge, ...] = ()
    semantics: Semantics = Semantics.MLP
    vocabulary: Vocabulary | None = None
    source: Source = field(default=Source(), compare=False, kw_only=True)

    def __post_init__(self) -> None:
        refuse(_faults(self))

    @property
    def edge_count(self) -> int:
        """The graph's size. A joint edge counts once for each of its sources."""
        return sum(len(edge.sources) for edge in self.edges)

    @cached_property
    def index(self) -> dict[Term, int]:
        """Each name's place in `arguments`."""
        return {argument.name: place for place, argument in enumerate(self.arguments)}

    @cached_property
    def inputs(self) -> tuple[Argument, ...]:
        """The arguments that read a row."""
        return tuple(argument for argument in self.arguments if argument.is_input)

    @cached_property
    def incoming(self) -> dict[Term, list[Edge]]:
        edges: dict[Term, list[Edge]] = {name: [] for name in self.index}
        for edge in self.edges:
            edges[edge.target].append(edge)
        return edges

    @cached_property
    def layers(self) -> tuple[tuple[Term, ...], ...] | None:
        """The names by the longest path that leads to each, or None if the graph has a cycle."""
        parents = {name: [s for edge in edges for s in edge.sources] for name, edges in self.incoming.items()}
        sorter = TopologicalSorter(parents)
        try:
            sorter.prepare()
        except CycleError:
            return None
        layers = []
        while ready := sorter.get_ready():
            layers.append(tuple(sorted(ready, key=self.index.__getitem__)))
            sorter.done(*ready)
        return tuple(layers)

    @cached_property
    def program(self) -> Program:
        sections: list[list[Statement]] = [
            [*(vocabulary_directives(self.vocabulary) if self.vocabulary else ())],
            [Directive(Struct("semantics", (Struct(self.semantics.value),)))],
            [argument.clause for argument in self.arguments],
            [edge.clause for edge in self.edges],
        ]
        statements: list[Statement] = []
        for first, *rest in filter(None, sections):
            statements += [replace(first, above=("",)) if statements else first, *rest]
        return Program(tuple(statements))

    def __str__(self) -> str:
        return str(self.program)

    def __repr__(self) -> str:
        return f"<ArgumentGraph: {len(self.arguments)} arguments, {self.edge_count} edges, {self.semantics}>"


def refuse(faults: Iterable[Diagnostic]) -> None:
    """Raise one error that lists the faults, if there are any."""
    if found := list(islice(faults, _MOST_DIAGNOSTICS)):
        raise ProgramError(*sorted(found, key=lambda fault: (fault.line, fault.column)))


def vocabulary_faults(graph: ArgumentGraph, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """Fuzzy inputs must read numeric columns, and outputs must name classes."""
    target = vocabulary.target
    for argument in graph.arguments:
        if isinstance(argument.base, Membership):
            yield from _column_faults(graph, argument, argument.base.column, vocabulary)
        name = argument.name
        named_like_class = target and isinstance(name, Struct) and name.name == target.predicate and name.args
        if target and named_like_class and name not in (atoms := class_atoms(target)):
            outputs = ", ".join(str(atom) for atom in atoms if atom)
            message = f"{name} is not a class of the target"
            yield graph.source.diagnostic(_place(argument, name), message, f"the outputs can be {outputs}")


def _faults(graph: ArgumentGraph) -> Iterator[Diagnostic]:
    if not graph.arguments:
        yield graph.source.diagnostic(None, "the graph has no argument", "declare one: argument(a, 0.5).")
    declared: dict[Term, Argument] = {}
    for argument in graph.arguments:
        if argument.name in declared:
            message = f"the argument {argument.name} is declared twice{_first_at(declared[argument.name])}"
            hint = "join several conditions with ;" if argument.condition else ""
            yield graph.source.diagnostic(_place(argument, argument.name), message, hint)
        declared.setdefault(argument.name, argument)
        for message in _argument_faults(argument):
            yield graph.source.diagnostic(argument.origin, message)
    yield from _edge_faults(graph)
    if graph.vocabulary:
        yield from vocabulary_faults(graph, graph.vocabulary)


def _argument_faults(argument: Argument) -> Iterator[str]:
    name, base = argument.name, argument.base
    if variables(name):
        yield f"the name {name} has a variable; write it in lower case or in single quotes"
    elif isinstance(name, ListTerm):
        yield f"the list {name} cannot name an argument"
    if not isinstance(base, Membership):
        if not 0 <= base <= 1:
            yield f"the base score of {name} is {base}, outside [0, 1]"
    elif len(base.corners) != (needed := len(HEIGHTS[base.shape])):
        yield f"in the argument {name}, {base.shape} takes a column and {needed} numbers"
    elif not all(left < right for left, right in pairwise(base.corners)):
        yield f"in the argument {name}, the numbers of {base.term} must increase"


def _edge_faults(graph: ArgumentGraph) -> Iterator[Diagnostic]:
    seen: dict[tuple[frozenset[Term], Term, str], Edge] = {}
    for edge in graph.edges:
        for name in dict.fromkeys((*edge.sources, edge.target)):
            if name not in graph.index:
                guess = nearest(str(name), [str(known) for known in graph.index])
                hint = f"did you mean {guess}?" if guess else f"declare it: argument({name}, 0.5)."
                yield graph.source.diagnostic(_place(edge, name), f"unknown argument {name}", hint)
        key = (frozenset(edge.sources), edge.target, edge.verb)
        if not edge.sources:
            yield graph.source.diagnostic(edge.origin, f"an edge into {edge.target} has no source")
        elif len(key[0]) < len(edge.sources):
            yield graph.source.diagnostic(edge.origin, f"{_route(edge)} lists a source twice")
        elif edge.weight == 0 or not math.isfinite(edge.weight):
            yield graph.source.diagnostic(edge.origin, f"{_route(edge)} has the weight {edge.weight}")
        elif key in seen:
            yield graph.source.diagnostic(edge.origin, f"{_route(edge)} is given twice{_first_at(seen[key])}")
        seen.setdefault(key, edge)


def _column_faults(
    graph: ArgumentGraph, argument: Argument, predicate: str, vocabulary: Vocabulary
) -> Iterator[Diagnostic]:
    column = vocabulary.by_predicate.get(predicate)
    place = _place(argument, Struct(predicate))
    if column is None:
        guess = nearest(predicate, list(vocabulary.by_predicate))
        message = f"the argument {argument.name} reads {predicate}, which is not a column"
        yield graph.source.diagnostic(place, message, f"did you mean {guess}?" if guess else "")
    elif column.kind is Kind.BOOLEAN or any(isinstance(value, str) for value in column.values):
        message = f"the fuzzy argument {argument.name} needs numbers, but {predicate} is {column.kind}"
        yield graph.source.diagnostic(place, message)


def _route(edge: Edge) -> str:
    return f"the edge from {' and '.join(map(str, edge.sources))} to {edge.target}"


def _first_at(first: Argument | Edge) -> str:
    return f", first on line {first.origin.position.line}" if first.origin and first.origin.position else ""


def _place(part: Argument | Edge, term: Term) -> Node | None:
    """Where a term stands in the statement that a part was read from."""
    nodes = walk(part.origin) if part.origin else ()
    return next((node for node in nodes if node == term and node.position), part.origin)
