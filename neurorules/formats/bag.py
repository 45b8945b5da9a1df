"""`.bag` files, which argumentation libraries exchange: `arg(a, 0.5)`, `att(a, b)` and `sup(a, b)`.

Their usual reader is Uncertainpy. It ignores the weight that we add as a third field, and it takes
no comment and no edge before its arguments, so we write neither.
"""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Argument, Edge, Semantics
from neurorules.errors import NeurorulesWarning, UnsupportedError
from neurorules.language.program import Source
from neurorules.language.syntax import Node, Number, Position, Struct, Term
from neurorules.words import counted

_FORMS = (
    "write arg(name, score), att(from, to) or sup(from, to); an edge may have a weight as its third field"
)
_TOKEN = re.compile(
    r"(?P<statement>(?P<kind>\w+)\s*\((?P<fields>[^()]*)\))|(?P<blank>[\s.]+|(?:%|#|//).*)|(?P<stray>\S)"
)
_UNSET_SCORE = 0.5


def parse_bag(text: str, name: str = "<bag>") -> ArgumentGraph:
    """The graph in a `.bag` file, under the `mlp` semantics. An edge with no weight has weight 1."""
    text = text.lstrip("\ufeff")
    source = Source(name, text)
    parts = [
        part for number, line in enumerate(text.split("\n"), 1) for part in _read_line(line, number, source)
    ]
    if len(distinct := list(dict.fromkeys(parts))) < len(parts):
        firsts = set(map(id, distinct))
        repeats = [part for part in parts if id(part) not in firsts]
        message = f"this statement is a repeat, and counts once ({counted(len(repeats), 'repeat')} in all)"
        warnings.warn(str(source.diagnostic(repeats[0].origin, message, "", "warning")), NeurorulesWarning, 2)
    arguments = tuple(part for part in distinct if isinstance(part, Argument))
    if not arguments:
        raise source.error(None, "the file declares no argument", _FORMS)
    return ArgumentGraph(arguments, tuple(part for part in distinct if isinstance(part, Edge)), source=source)


def _read_line(line: str, number: int, source: Source) -> Iterator[Argument | Edge]:
    for token in _TOKEN.finditer(line):
        place = Struct("", position=Position(number, token.start() + 1))
        if token["blank"]:
            continue
        fields = [field.strip() for field in (token["fields"] or "").split(",")]
        match (token["kind"] or "").lower(), fields if all(fields) else []:
            case "arg", [name, score]:
                yield Argument(_name(name), _number(score, place, source), origin=place)
            case "att" | "sup" as kind, [start, end, *rest] if len(rest) <= 1:
                weight = _number(rest[0], place, source) if rest else 1.0
                if weight <= 0:
                    message = f"the weight of the edge from {start} to {end} is {rest[0]}, not above 0"
                    raise source.error(place, message)
                yield Edge((_name(start),), _name(end), weight if kind == "sup" else -weight, origin=place)
            case _:
                raise source.error(place, "this is neither an argument nor an edge", _FORMS)


def _name(text: str) -> Term:
    return Number(int(text)) if re.fullmatch(r"0|[1-9][0-9]{0,17}", text) else Struct(text)


def _number(text: str, place: Node, source: Source) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise source.error(place, f"{text} is not a number")


def to_bag(graph: ArgumentGraph) -> str:
    """Warns of whatever the format, or its usual reader, loses."""
    names = _Names()
    scores = {each.name: _UNSET_SCORE if each.is_input else each.base for each in graph.arguments}
    lines = [f"arg({names[(name,)]}, {score!r})." for name, score in scores.items()]
    for sources in dict.fromkeys(edge.sources for edge in graph.edges if len(edge.sources) > 1):
        lines.append(f"arg({names[sources]}, {_joint_score(graph, sources)!r}).")
    for edge in graph.edges:
        weight = "" if abs(edge.weight) == 1 else f", {abs(edge.weight)!r}"
        lines.append(f"{edge.verb[:3]}({names[edge.sources]}, {names[(edge.target,)]}{weight}).")
    for loss in _losses(graph, names):
        warnings.warn(loss, NeurorulesWarning, stacklevel=2)
    return "\n".join(lines) + "\n"


class _Names(dict[tuple[Term, ...], str]):
    """A distinct name, free of the format's punctuation, for an argument or a joint edge's sources."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def __missing__(self, terms: tuple[Term, ...]) -> str:
        wanted = "_and_".join(re.sub(r"[\s(),'\"]+", "_", _bare(term)).strip("_") or "_" for term in terms)
        name, number = wanted, 1
        while name in self._used:
            number += 1
            name = f"{wanted}_{number}"
        self._used.add(name)
        self[terms] = name
        return name


def _bare(term: Term) -> str:
    return term.name if isinstance(term, Struct) and not term.args and term.name.isprintable() else str(term)


def _joint_score(graph: ArgumentGraph, sources: tuple[Term, ...]) -> float:
    """Where no edge leads into them, the sources' product is the base score of one more argument."""
    arguments = [graph.arguments[graph.index[name]] for name in sources]
    if moved := [argument for argument in arguments if graph.incoming[argument.name]]:
        message = f"a .bag file has no joint edges, and {moved[0].name}, a source of one, is not a leaf"
        raise UnsupportedError(graph.source.diagnostic(moved[0].origin, message))
    if any(argument.is_input for argument in arguments):
        return _UNSET_SCORE
    return math.prod(argument.base for argument in arguments if isinstance(argument.base, float | int))


def _losses(graph: ArgumentGraph, names: _Names) -> Iterator[str]:
    if weighted := sum(abs(edge.weight) != 1 for edge in graph.edges):
        yield (
            f"Uncertainpy, the usual reader of .bag files, ignores edge weights, and {weighted} of these are "
            "not 1: it will compute other strengths. neurorules reads them back."
        )
    if graph.inputs:
        yield f"a .bag file cannot read a table: each input is written with the base score {_UNSET_SCORE}"
    if any(len(edge.sources) > 1 for edge in graph.edges):
        yield "a .bag file has no joint edges: each is written as an edge from one more argument, a_and_b"
    if graph.semantics is not Semantics.MLP:
        yield f"a .bag file does not record the semantics: read it back with --semantics {graph.semantics}"
    if extreme := [each.name for each in graph.arguments if not each.is_input and each.base in (0, 1)]:
        yield f"Uncertainpy can fail on a base score of exactly 0 or 1, such as that of {extreme[0]}"
    if renamed := [name for name in graph.index if names[(name,)] != _bare(name)]:
        yield f"a .bag file cannot hold every name: {renamed[0]} is written as {names[(renamed[0],)]}"
