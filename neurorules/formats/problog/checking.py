"""The verdict of real ProbLog or DeepProbLog on an export."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.argumentation.solver import Strengths, query_graph
from neurorules.errors import SettingError
from neurorules.formats.problog.arguments import accepted_atoms, graph_to_problog
from neurorules.formats.problog.deepproblog import own_names, renamed, to_deepproblog
from neurorules.formats.problog.engines import (
    NO_OUTPUTS,
    NetworkOutputs,
    deepproblog_probabilities,
    run_problog_cases,
)
from neurorules.formats.problog.export import class_queries
from neurorules.language.flow import rewritten
from neurorules.language.program import Program
from neurorules.language.syntax import Node, Struct
from neurorules.language.vocabulary import Column, Vocabulary
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.formula import Formula, Learned, Predicted
from neurorules.logic.graph import Variable
from neurorules.logic.grounding import ground_questions
from neurorules.logic.weights import starting_probabilities
from neurorules.tabular.rows import Rows
from neurorules.tabular.vocabulary import merge

TOLERANCE = 1e-9
# DeepProbLog holds t(...) in single precision.
SINGLE_PRECISION = 1e-6

_Atom = TypeVar("_Atom", Struct, str)


@dataclass(frozen=True)
class ExportCheck:
    """How far `engine` is from us, over `checked` rows or queries. `worst` says where it is furthest."""

    checked: int
    max_difference: float
    engine: str = "ProbLog"
    unit: str = "rows"
    worst: str = ""
    tolerance: float = TOLERANCE

    @property
    def passed(self) -> bool:
        return self.max_difference <= self.tolerance

    def __bool__(self) -> bool:
        return self.passed

    def as_dict(self) -> dict[str, Any]:
        return {"checked": self.checked, "max_difference": self.max_difference, "passed": self.passed}

    def __str__(self) -> str:
        verdict = "agrees" if self.passed else "does not agree"
        unit = self.unit if self.checked != 1 else self.unit.replace("queries", "query").removesuffix("s")
        extent = f"over {self.checked:,} {unit}, the largest difference is {self.max_difference:.2g}"
        text = f"{self.engine} {verdict}: {extent}"
        return f"{text}." if self.passed else f"{text}, for {self.worst}."


def compare_answers(
    ours: np.ndarray,
    theirs: np.ndarray,
    queries: Sequence[Struct | str],
    *,
    engine: str = "ProbLog",
    tolerance: float = TOLERANCE,
) -> ExportCheck:
    """Both are of shape (rows, queries), or (queries,) for a program that needs no rows."""
    unit = "rows" if ours.ndim == 2 else "queries"
    gaps = np.nan_to_num(np.abs(ours - theirs), nan=1.0)
    if not gaps.size:
        return ExportCheck(0, 0.0, engine, unit)
    place = np.unravel_index(gaps.argmax(), gaps.shape)
    row = f" on row {place[0] + 1}" if ours.ndim == 2 else ""
    worst = f"{queries[place[-1]]}{row}: {theirs[place]:.12g} against our {ours[place]:.12g}"
    return ExportCheck(len(ours), float(gaps[place]), engine, unit, worst, tolerance)


def compare_queries(ours: Mapping[_Atom, float], theirs: Mapping[_Atom, float]) -> ExportCheck:
    """An answer that one side does not list has probability 0 there."""
    atoms = list({**ours, **theirs})
    first, second = (np.array([side.get(atom, 0.0) for atom in atoms]) for side in (ours, theirs))
    return compare_answers(first, second, atoms)


def row_facts(rows: Rows) -> list[list[str]]:
    return [[str(fact) for fact in rows.facts(row)] for row in range(len(rows))]


def check_deepproblog(
    program: Program, queries: Sequence[Struct] | None = None, outputs: NetworkOutputs = NO_OUTPUTS
) -> ExportCheck:
    """Run real DeepProbLog on the export, for `queries` or the program's own, and compare with our engine.

    Both get the same seeded random answers from each network, wherever `outputs` has none.
    """
    text = to_deepproblog(program)
    questions = ground_questions(program, queries)
    if not questions.queries:
        raise SettingError(
            f"{program.source.name} has no query to check: add one, as in query(addition(a, b, Sum))."
        )
    formula, renaming = questions.formula, own_names(program)
    roots = {atom: ref for answers in questions.answers for atom, ref in answers.items()}
    outputs = dict(outputs)
    circuit = compile_circuit(formula, list(roots.values()), names={ref: atom for atom, ref in roots.items()})
    logs, _ = log_probabilities(circuit, log_weights(circuit, formula, _numbers(program, formula, outputs)))
    ours = dict(zip(roots, np.exp(logs), strict=True))
    goals = [renamed(goal, renaming) for goal in questions.queries]
    theirs = deepproblog_probabilities(text, goals, outputs, name=f"the export of {program.source.name}")
    old_names = {new: old.name for old, new in renaming.items()}

    def as_ours(term: Node) -> Struct | None:
        if isinstance(term, Struct) and term.name in old_names:
            return Struct(old_names[term.name], tuple(rewritten(each, as_ours) for each in term.args))
        return None

    theirs = {rewritten(atom, as_ours): value for atom, value in theirs.items()}
    return replace(compare_queries(ours, theirs), engine="DeepProbLog", tolerance=SINGLE_PRECISION)


def _numbers(program: Program, formula: Formula, outputs: dict[Any, Any]) -> dict[Variable, Sequence[float]]:
    """The probabilities that the formula leaves open. Those that it draws for networks go into `outputs`."""
    random, numbers = np.random.default_rng(0), dict[Variable, Sequence[float]]()
    for index, group in enumerate(formula.groups):
        match group.weights:
            case Predicted(network, inputs) as call:
                drawn = random.dirichlet(np.ones(len(group.atoms) + (not call.distribution)))
                numbers[index] = outputs.setdefault((network, inputs), drawn[: len(group.atoms)].tolist())
            case Learned():
                numbers[index] = starting_probabilities(program.clauses[group.clause], program.source)
    return numbers


def query_with_problog(graph: ArgumentGraph, *, timeout: float = 60.0) -> Strengths:
    """The strengths of a graph that reads no table, as ProbLog computes them from its export."""
    names = query_graph(graph).strengths  # this also refuses a graph that needs a row
    queries = list(map(str, accepted_atoms(graph, graph.vocabulary)))
    (answers,) = run_problog_cases(graph_to_problog(graph), queries, [[]], name=_name(graph), timeout=timeout)
    return Strengths(dict(zip(names, answers.tolist(), strict=True)))


def check_graph(graph: ArgumentGraph, rows: Rows | None, vocabulary: Vocabulary | None = None) -> ExportCheck:
    """Compare every argument's strength, and with `rows` every class's probability too, with ProbLog's.

    `vocabulary` is the one that the graph was exported with.
    """
    if rows is None:
        if graph.inputs:
            raise SettingError(f"{graph.source.name} reads a table: give one, as in --check data.csv")
        return compare_queries(query_graph(graph).strengths, query_with_problog(graph).strengths)
    model = GraphModel(graph, vocabulary or merge(graph.vocabulary or rows.vocabulary, rows.vocabulary))
    bases, classes = model.bases(rows), class_queries(model.target)
    expected = np.hstack([model.solver.strengths(bases).T, model.probabilities_at(bases)[:, list(classes)]])
    queries = list(map(str, [*accepted_atoms(graph, model.vocabulary), *classes.values()]))
    text, answers = graph_to_problog(graph, model.vocabulary), np.zeros_like(expected)
    # ProbLog takes milliseconds a row. An input depends only on the cells that it reads, and everything
    # else only on the inputs, so far fewer runs settle every row.
    leaves = {
        graph.index[each.name]: _twins(_cells(rows, model.columns_of([each])))
        for each in graph.inputs
        if not graph.incoming[each.name]
    }
    alike = _twins(bases.T if len(leaves) == len(graph.inputs) else _cells(rows, model.columns))
    others = {place: alike for place in range(len(queries)) if place not in leaves}
    for twins in filter(None, [leaves, others]):
        asked = np.unique(list(twins.values()))
        cases, goals = row_facts(rows.take(asked)), [queries[place] for place in twins]
        found = run_problog_cases(text, goals, cases, name=_name(graph), progress=True)
        for place, column in zip(twins, found.T, strict=True):
            answers[:, place] = column[np.searchsorted(asked, twins[place])]
    return compare_answers(expected, answers, queries)


def _cells(rows: Rows, columns: Sequence[Column]) -> np.ndarray:
    cells = (np.nan_to_num(rows.cells[column.predicate], nan=np.inf) for column in columns)
    return np.stack([np.zeros(len(rows)), *cells], axis=1)


def _twins(keys: np.ndarray) -> np.ndarray:
    """For each row, the first row that has the same key."""
    _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return firsts[groups.ravel()]


def _name(graph: ArgumentGraph) -> str:
    return f"the export of {graph.source.name}"
