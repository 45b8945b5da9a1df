"""An argument graph as a ProbLog program that computes the same strengths.

`strength(Name, S)` is an argument's strength, `accepted(Name)` holds with that probability, and the
target's atoms hold with their classes' probabilities.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.argumentation.parts import Argument, Edge, Semantics, class_atoms
from neurorules.argumentation.solver import (
    LARGEST_EXPONENT,
    MOST_ROUNDS,
    PROGRESS,
    SETTLED,
    WINDOW,
    query_graph,
)
from neurorules.formats.problog.export import portable
from neurorules.language.checks import require_runnable
from neurorules.language.directives import vocabulary_directives
from neurorules.language.naming import predicate_names
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Struct, Term, Variable, variables
from neurorules.language.vocabulary import Vocabulary
from neurorules.tabular.column_tests import Membership

# ProbLog evaluates a long sum by recursion, so one is cut into steps.
_TERMS_PER_STEP = 16
_MOST = LARGEST_EXPONENT
_INFLUENCES = {
    Semantics.MLP: f"influence(B, E, S) :- S is B / (B + (1 - B) * exp(max(-{_MOST}, min({_MOST}, -E)))).",
    Semantics.DFQUAD: "influence(B, E, S) :- S is B + (1 - B) * max(E, 0) + B * min(E, 0).",
    Semantics.EULER: f"influence(B, E, S) :- S is 1 - (1 - B * B) / (1 + B * exp(min({_MOST}, E))).",
    Semantics.QUADRATIC_ENERGY: (
        "influence(B, E, S) :- Q is E * abs(E) / (1 + E * E), S is B + (1 - B) * max(Q, 0) + B * min(Q, 0)."
    ),
}
_ITERATION = f"""
% The graph has a cycle. Every strength is updated at once, from the base scores, until none moves.
% Where {WINDOW} rounds do not shrink the largest move D, the strengths swing, and the step H is halved.
settled(Bases, Strengths) :- base_scores(Bases, _), settle(Bases, Bases, 1, pace(1, 2), Strengths).
settle(Bases, Old, Round, pace(H, Earlier), Final) :-
    Round =< {MOST_ROUNDS}, step(Bases, Old, Aim), distance(Old, Aim, D), moved(Old, Aim, H, New),
    Phase is Round mod {WINDOW}, paced(Phase, D, pace(H, Earlier), Pace),
    go_on(D, Bases, New, Round, Pace, Final).
go_on(D, _, New, _, _, New) :- D =< {SETTLED}.
go_on(D, Bases, New, Round, Pace, Final) :-
    D > {SETTLED}, Next is Round + 1, settle(Bases, New, Next, Pace, Final).
paced(Phase, _, Pace, Pace) :- Phase > 0.
paced(0, D, pace(H, Earlier), pace(H, D)) :- D =< {PROGRESS} * Earlier.
paced(0, D, pace(H, Earlier), pace(Half, D)) :- D > {PROGRESS} * Earlier, Half is H / 2.
moved(_, Aim, 1, Aim).
moved([], [], H, []) :- H < 1.
moved([X|Xs], [Y|Ys], H, [Z|Zs]) :- H < 1, Z is Y + (1 - H) * (X - Y), moved(Xs, Ys, H, Zs).
distance([], [], 0).
distance([X|Xs], [Y|Ys], D) :- distance(Xs, Ys, Rest), D is max(Rest, abs(X - Y)).
strength(Name, S) :- settled(_, Strengths), base_scores(_, Names), paired(Names, Strengths, Name, S).
paired([Name|_], [S|_], Name, S).
paired([_|Names], [_|Strengths], Name, S) :- paired(Names, Strengths, Name, S).
"""


def graph_to_problog(graph: ArgumentGraph, vocabulary: Vocabulary | None = None) -> str:
    """Append a row's facts and a query, and ProbLog answers. A graph that reads no table has its queries."""
    vocabulary = vocabulary or graph.vocabulary
    accepted = accepted_atoms(graph, vocabulary)
    lines = [
        f"% An argument graph under the {graph.semantics} semantics. strength(Name, S) gives a strength."
    ]
    lines += _readings(graph)
    lines += _cyclic(graph) if graph.layers is None else _acyclic(graph)
    if any(line.count("influence(") for line in lines):
        lines += [
            "",
            "% The strength S of an argument with base score B under the net force E.",
            _INFLUENCES[graph.semantics],
        ]
    lines += ["", f"S::{accepted[0].name}(Name) :- strength(Name, S)."]
    if graph.inputs or (vocabulary and vocabulary.target):
        lines += _classes(GraphModel(graph, vocabulary))
    if not graph.inputs:
        query_graph(graph)  # ProbLog would answer 0 for strengths that do not converge
        lines += ["", *(f"query({atom})." for atom in accepted)]
    program = parse_program("\n".join(lines), graph.source.name)
    directives = vocabulary_directives(vocabulary) if vocabulary else ()
    require_runnable(program := replace(program, statements=(*directives, *program.statements)))
    return str(portable(program))


def accepted_atoms(graph: ArgumentGraph, vocabulary: Vocabulary | None) -> list[Struct]:
    """Every other predicate of the export has two arguments or more, and so cannot be a column's."""
    columns = [*vocabulary.columns, *filter(None, [vocabulary.target])] if vocabulary else []
    (predicate,) = predicate_names(["accepted"], [column.predicate for column in columns])
    return [Struct(predicate, (name,)) for name in graph.index]


def _atom(predicate: str, name: Term, variable: str) -> str:
    return str(Struct(predicate, (name, Variable(variable))))


def _number(value: float) -> str:
    """ProbLog rounds a constant to 15 decimal places, but not the steps of an expression."""
    if abs(round(value, 15) - value) > 1e-13 * abs(value):
        return f"({'-' * (value < 0)}exp({math.log(abs(value))!r}))"
    return f"({value!r})" if value < 0 else repr(value)


def _readings(graph: ArgumentGraph) -> Iterator[str]:
    """An input's base score on the row. With no edge into it, that is its strength too."""
    for argument in graph.inputs:
        predicate = "strength" if _is_plain_input(graph, argument) else "base_score"
        goals, steps, score = [f"({goal})" for goal in argument.condition], [], "1"
        if isinstance(argument.base, Membership):
            taken = {variable.name for goal in argument.condition for variable in variables(goal)}
            cell, score = _unused("X", taken), _unused("S", taken)
            goals.append(str(Struct(argument.base.column, (Variable(cell),))))
            steps = [f"{score} is {_degree(argument.base, cell)}"]
        elif argument.base != 1:
            score = repr(argument.base)
        yield f"{_atom(predicate, argument.name, score)} :- {', '.join([*goals, *steps])}."
        yield f"{_atom(predicate, argument.name, '0')} :- \\+ ({', '.join(goals)})."
    yield ""


def _is_plain_input(graph: ArgumentGraph, argument: Argument) -> bool:
    return argument.is_input and graph.layers is not None and not graph.incoming[argument.name]


def _unused(name: str, taken: set[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _degree(membership: Membership, cell: str) -> str:
    degree = "1"
    for (left, start), (right, end) in membership.segments:
        if start != end:
            rise = f"{cell} - {_number(left)}" if end else f"{_number(right)} - {cell}"
            degree = f"min({degree}, ({rise}) / ({_number(right)} - {_number(left)}))"
    return f"max(0, {degree})"


def _has_bias(graph: ArgumentGraph, argument: Argument) -> bool:
    """Such an argument is written through its log odds, which keep their digits near 0 and 1."""
    return graph.semantics is Semantics.MLP and not argument.is_input and argument.base not in (0, 1)


def _acyclic(graph: ArgumentGraph) -> Iterator[str]:
    for argument in (each for each in graph.arguments if not _is_plain_input(graph, each)):
        name, edges = argument.name, graph.incoming[argument.name]
        sources = {
            s: f"S{n}" for n, s in enumerate(dict.fromkeys(s for edge in edges for s in edge.sources), 1)
        }
        goals = [_atom("strength", source, variable) for source, variable in sources.items()]
        if _has_bias(graph, argument):
            goals += _log_odds(argument, edges, sources, "Z")
            yield f"{_atom('log_odds', name, 'Z')} :- {', '.join(goals)}."
            goals = [_atom("log_odds", name, "Z"), _sigmoid("Z", "S")]
        elif edges:
            goals += [_base(argument, "B")] if argument.is_input else []
            goals += [*_net(graph, edges, sources, "E"), f"influence({_base_term(argument, 'B')}, E, S)"]
        else:
            goals = [_base(argument, "S")]
        yield f"{_atom('strength', name, 'S')} :- {', '.join(goals)}."


def _cyclic(graph: ArgumentGraph) -> Iterator[str]:
    numbers = range(1, len(graph.arguments) + 1)
    old = {name: f"S{n}" for n, name in zip(numbers, graph.index, strict=True)}
    bases, olds, news = (", ".join(f"{letter}{n}" for n in numbers) for letter in "BST")
    names = ", ".join(str(Struct("n", (name,)))[2:-1] for name in graph.index)
    starts = (_base(argument, f"B{n}") for n, argument in zip(numbers, graph.arguments, strict=True))
    yield f"base_scores([{bases}], [{names}]) :- {', '.join(starts)}."
    goals = []
    for n, argument in zip(numbers, graph.arguments, strict=True):
        edges = graph.incoming[argument.name]
        if not edges:
            goals.append(f"T{n} = B{n}")
        elif _has_bias(graph, argument):
            goals += [*_log_odds(argument, edges, old, f"Z{n}"), _sigmoid(f"Z{n}", f"T{n}")]
        else:
            goals += [
                *_net(graph, edges, old, f"E{n}"),
                f"influence({_base_term(argument, f'B{n}')}, E{n}, T{n})",
            ]
    yield f"step([{bases}], [{olds}], [{news}]) :- {', '.join(goals)}."
    yield _ITERATION


def _base(argument: Argument, variable: str) -> str:
    if argument.is_input:
        return _atom("base_score", argument.name, variable)
    return f"{variable} is {_base_term(argument, variable)}"


def _base_term(argument: Argument, variable: str) -> str:
    """A fixed base score is passed on as it is written, since `is` would round a tiny one to 0."""
    return variable if isinstance(argument.base, Membership) or argument.condition else _number(argument.base)


def _sigmoid(log_odds: str, result: str) -> str:
    return f"{result} is 1 / (1 + exp(min({_MOST}, -{log_odds})))"


def _force(edge: Edge, sources: Mapping[Term, str]) -> str:
    return " * ".join([_number(abs(edge.weight)), *(sources[name] for name in edge.sources)])


def _signed(edges: Sequence[Edge], sources: Mapping[Term, str]) -> list[str]:
    return [f"{'+' if edge.weight > 0 else '-'} {_force(edge, sources)}" for edge in edges]


def _log_odds(
    argument: Argument, edges: Sequence[Edge], sources: Mapping[Term, str], result: str
) -> list[str]:
    assert not isinstance(argument.base, Membership)
    bias = math.log(argument.base) - math.log1p(-argument.base)
    return _folded(result, repr(bias), _signed(edges, sources))


def _net(graph: ArgumentGraph, edges: Sequence[Edge], sources: Mapping[Term, str], result: str) -> list[str]:
    if graph.semantics is not Semantics.DFQUAD:
        return _folded(result, "0", _signed(edges, sources))
    goals = []
    for verb in ("attacks", "supports"):
        factors = [f"* (1 - min(1, {_force(edge, sources)}))" for edge in edges if edge.verb == verb]
        goals += _folded(f"{result}_{verb}", "1", factors)
    return [*goals, f"{result} is {result}_attacks - {result}_supports"]


def _folded(result: str, start: str, terms: Sequence[str]) -> list[str]:
    """Goals that apply `terms`, each with its operator, to `start`."""
    goals: list[str] = []
    for place in range(0, max(len(terms), 1), _TERMS_PER_STEP):
        partial = result if place + _TERMS_PER_STEP >= len(terms) else f"{result}_{len(goals) + 1}"
        goals.append(f"{partial} is {' '.join([start, *terms[place : place + _TERMS_PER_STEP]])}")
        start = partial
    return goals


def _classes(model: GraphModel) -> Iterator[str]:
    graph, heads = model.graph, []
    goals: list[str] = []
    numbers = range(1, len(model.outputs) + 1)
    for n, output in zip(numbers, model.outputs, strict=True):
        argument = None if output is None else graph.arguments[output]
        if argument is None:
            goals.append(f"Z{n} is 0")
        elif graph.layers is not None and _has_bias(graph, argument):
            goals.append(_atom("log_odds", argument.name, f"Z{n}"))
        else:
            odds = f"log(max(S{n}, exp(-{_MOST}))) - log(max(1 - S{n}, exp(-{_MOST})))"
            goals += [_atom("strength", argument.name, f"S{n}"), f"Z{n} is {odds}"]
    goals += [f"Top{n} is max({f'Top{n - 1}' if n > 2 else 'Z1'}, Z{n})" for n in numbers[1:]]
    goals += _folded("Total", "0", [f"+ exp(Z{n} - Top{numbers[-1]})" for n in numbers])
    for n, atom in zip(numbers, class_atoms(model.target), strict=True):
        if atom is not None:
            heads.append(f"P{n}::{atom}")
            goals.append(f"P{n} is exp(Z{n} - Top{numbers[-1]}) / Total")
    yield "\n% The classes share the probability in proportion to their arguments' odds."
    yield f"{'; '.join(heads)} :- {', '.join(goals)}."
