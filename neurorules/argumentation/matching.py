"""Two graphs side by side, edge by edge. Inputs are matched by what they read, and the rest by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.argumentation.parts import Argument
from neurorules.language.syntax import Number, Struct, Term, Variable
from neurorules.language.vocabulary import plain_number


@dataclass(frozen=True)
class Match:
    """An edge's signed weight, or an argument's base score, on each side; None where it is absent."""

    name: str
    first: float | None
    second: float | None


@dataclass(frozen=True)
class SideBySide:
    """`base_scores` lists only the arguments that differ."""

    edges: tuple[Match, ...]
    base_scores: tuple[Match, ...]
    semantics: tuple[str, str]

    def as_dict(self) -> dict[str, Any]:
        return {key: list(value) for key, value in asdict(self).items()}

    def __str__(self) -> str:
        shared = [match for match in self.edges if None not in (match.first, match.second)]
        tables = [
            _table("Edges in both (+ supports, - attacks)", shared, "+g"),
            _table("Edges only in the first", [match for match in self.edges if match.second is None], "+g"),
            _table("Edges only in the second", [match for match in self.edges if match.first is None], "+g"),
            _table("Base scores that differ", list(self.base_scores), ".12g"),
        ]
        if self.semantics[0] != self.semantics[1]:
            tables.append(
                "The first is under the {} semantics, and the second under {}.".format(*self.semantics)
            )
        return "\n\n".join(filter(None, tables))


def _table(title: str, matches: list[Match], form: str) -> str:
    def cell(number: float | None) -> str:
        return f"{'' if number is None else format(number, form):>10}"

    lines = [f"{cell(match.first)}  {cell(match.second)}  {match.name}" for match in matches]
    return "\n".join([f"{title}:", f"{'first':>10}  {'second':>10}", *lines]) if lines else ""


def side_by_side(first: ArgumentGraph, second: ArgumentGraph) -> SideBySide:
    scores = _matched(dict(_base_scores(first)), dict(_base_scores(second)))
    return SideBySide(
        tuple(_matched(dict(_routes(first)), dict(_routes(second)))),
        tuple(match for match in scores if match.first != match.second),
        (first.semantics.value, second.semantics.value),
    )


def _matched(
    ours: dict[Hashable, tuple[str, float]], theirs: dict[Hashable, tuple[str, float]]
) -> Iterator[Match]:
    for key in ours | theirs:
        first, second = (side[key][1] if key in side else None for side in (ours, theirs))
        yield Match((ours.get(key) or theirs[key])[0], first, second)


def _routes(graph: ArgumentGraph) -> Iterator[tuple[Hashable, tuple[str, float]]]:
    """Of two edges on one route, the heavier support comes first, so that like is set beside like."""
    keys = {each.name: _reading(each) if each.is_input else each.name for each in graph.arguments}
    shown = {
        each.name: f"{each.name} ({each.definition})" if each.is_input else str(each.name)
        for each in graph.arguments
    }
    seen: Counter[Hashable] = Counter()
    for edge in sorted(graph.edges, key=lambda edge: (graph.index[edge.target], -edge.weight)):
        route = (frozenset(Counter(keys[name] for name in edge.sources).items()), keys[edge.target])
        seen[route] += 1
        yield (
            (route, seen[route]),
            (f"{' and '.join(map(shown.__getitem__, edge.sources))} -> {edge.target}", edge.weight),
        )


def _base_scores(graph: ArgumentGraph) -> Iterator[tuple[Hashable, tuple[str, float]]]:
    for argument in graph.arguments:
        if not argument.is_input and isinstance(argument.base, float | int):
            yield argument.name, (str(argument.name), argument.base)


def _reading(argument: Argument) -> Hashable:
    """An argument's base score and condition, whatever the variables are called."""
    names: dict[str, str] = {}

    def renamed(term: Term) -> Term:
        match term:
            case Variable(name) if name != "_":
                return Variable(names.setdefault(name, f"V{len(names)}"))
            case Struct("<" | ">" | "=<" | ">=", (left, Number(bound))):
                return replace(term, args=(renamed(left), Number(plain_number(bound))))
            case Struct(_, args):
                return replace(term, args=tuple(map(renamed, args)))
        return term

    return argument.base, tuple(map(renamed, argument.condition))


def have_one_structure(first: GraphModel, second: GraphModel) -> bool:
    """Whether the classes rest on the same arguments and edges. With no cycle, names do not matter."""
    numbers: dict[Hashable, int] = {}

    def outputs(model: GraphModel) -> list[Hashable]:
        graph = model.graph
        keys: dict[Term, int] = {}
        for name in (name for layer in graph.layers or () for name in layer):
            edges = Counter(
                (e.weight, tuple(sorted(keys[s] for s in e.sources))) for e in graph.incoming[name]
            )
            key = (_reading(graph.arguments[graph.index[name]]), frozenset(edges.items()))
            keys[name] = numbers.setdefault(key, len(numbers))
        if graph.layers is None:
            routes = frozenset((frozenset(edge.sources), edge.target, edge.weight) for edge in graph.edges)
            return [routes, frozenset((each.name, _reading(each)) for each in graph.arguments)]
        return [None if output is None else keys[graph.arguments[output].name] for output in model.outputs]

    same_classes = (first.target.kind, first.target.values) == (second.target.kind, second.target.values)
    return (
        same_classes and first.graph.semantics is second.graph.semantics and outputs(first) == outputs(second)
    )
