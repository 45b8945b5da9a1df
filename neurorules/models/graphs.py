"""The adapter for an argument graph, and the graph on the rows of a table."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from neurorules.argumentation.explain import explain_graph_row
from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel, stand_in
from neurorules.argumentation.parts import Argument, Edge, Semantics
from neurorules.argumentation.solver import query_graph
from neurorules.errors import Diagnostic, InferenceError, SettingError
from neurorules.formats.bag import to_bag
from neurorules.formats.drawing import to_dot, to_svg
from neurorules.formats.problog.arguments import graph_to_problog
from neurorules.formats.problog.checking import ExportCheck, check_graph, query_with_problog
from neurorules.formats.tables import Table
from neurorules.language.matching import find_name
from neurorules.language.printer import wrap
from neurorules.language.program import Program
from neurorules.language.syntax import Term
from neurorules.language.vocabulary import Vocabulary
from neurorules.models.curve import Coverage, Curve, measure, spread
from neurorules.models.data import vocabulary_for
from neurorules.models.findings import Definition, Findings, RuleLine, Section, Sentence, Wording
from neurorules.models.programs import ProgramAdapter
from neurorules.models.protocol import Bound
from neurorules.models.queries import Question
from neurorules.models.sentences import ClauseWords, cell_text, joined, named
from neurorules.models.tables import OnTable
from neurorules.tabular.column_tests import Membership
from neurorules.tabular.explain import RowExplanation
from neurorules.tabular.model import most_probable
from neurorules.tabular.vocabulary import with_own_target

if TYPE_CHECKING:
    from neurorules.formats.sql.query import SqlSettings

# Arguments and edges together. Nobody can read a larger drawing, and its layout is slow.
_MOST_DRAWN = 300
_ACTS = 0.5
_EDGES_NAMED = 4
_MOST_EDGES_TRIED = 30
# Proving that a counterfactual is the smallest can take minutes on a larger graph, or on a fuzzy one.
_MOST_EDGES_PROVED = 12
_RANKING_ROWS = 2_000
_BATCH = 20_000
_SHAPES = {
    "rising": "rises from 0 at {} to 1 at {}",
    "falling": "falls from 1 at {} to 0 at {}",
    "triangle": "rises from 0 at {} to 1 at {}, and falls to 0 at {}",
    "trapezoid": "rises from 0 at {} to 1 at {}, and falls from 1 at {} to 0 at {}",
}
_WORDING = Wording(
    title="An argument graph",
    part="edge",
    weight="Weight",
    weight_format="%+.4g",
    outcome="Target",
    definitions="The arguments",
    support=Markup(
        "An edge acts by degrees: with its weight times the strength of its sources. "
        "<em>Support</em> counts the rows where that strength is at least 0.5."
    ),
    precision=Markup(
        "For an edge to a class, <em>precision</em> is the share of those rows that it pushes the right way."
    ),
    curve="This graph, with the edges that it misses least taken away one after another. "
    "A joint edge counts once for each source.",
    acting="Strongest edges",
    none_acting="No edge acts.",
)
_DRAWN = (
    "Shaded boxes read the row, and boxes with a heavy outline are the classes. "
    "A thicker line has a larger weight."
)
_TOO_LARGE = Markup(
    "This graph is too large to draw here. <code>neurorules export --to dot</code> writes it for Graphviz."
)


class GraphAdapter(ProgramAdapter):
    kind, noun = "graph", "an argument graph"

    def __init__(self, graph: ArgumentGraph) -> None:
        self.graph, self.program, self.stand_in = graph, graph.program, stand_in(graph)

    @property
    def name(self) -> str:
        return self.graph.source.name

    @property
    def subject(self) -> ArgumentGraph:
        return self.graph

    def guarded(self, data: Any = None, *, target: str | None = None) -> GraphModel:
        return self.over(vocabulary_for(self.stand_in, data, target))

    def over(self, vocabulary: Vocabulary) -> GraphModel:
        return GraphModel(self.graph, with_own_target(vocabulary, self.graph.vocabulary))

    def on_table(self, guarded: Any, table: Table) -> Bound:
        return GraphOnTable(self, guarded, table)

    def rules(self, purpose: str) -> Program:
        raise SettingError(f"{self.name} is an argument graph, and only rules can be {purpose}")

    def under(self, semantics: str) -> GraphAdapter:
        if (place := find_name(semantics, Semantics)) is None:
            raise SettingError(f"unknown semantics {semantics}: choose one of {', '.join(Semantics)}")
        return GraphAdapter(replace(self.graph, semantics=list(Semantics)[place]))

    def query(self, question: Question) -> Any:
        if question.goals or question.explain or question.approximate:
            raise SettingError(
                "--query, --explain and --approximate are for programs, not for argument graphs"
            )
        if question.engine == "problog":
            return query_with_problog(self.graph, timeout=question.timeout)
        return query_graph(self.graph)

    def check(self, data: Any = None) -> list[Diagnostic]:
        if self.graph.vocabulary and self.graph.vocabulary.target:
            self.over(self.graph.vocabulary)
        return []

    def undeclared_columns(self) -> list[str]:
        return []

    def export(self, to: str) -> str:
        if to == "deepproblog":
            raise SettingError(
                "an argument graph has no networks: export it to problog, sql, bag, dot or svg"
            )
        writers: dict[str, Any] = {"problog": graph_to_problog, "bag": to_bag, "dot": to_dot, "svg": to_svg}
        return writers[to](self.graph)

    def check_export(self, to: str) -> ExportCheck:
        return check_graph(self.graph, None)

    def to_sql(self, settings: SqlSettings, guarded: Any = None) -> str:
        from neurorules.formats.sql.graphs import graph_to_sql

        return graph_to_sql(guarded or self.guarded(), settings)

    def drawing(self) -> Markup | None:
        # The drawing escapes every name, and uses no style, script or link.
        is_small = len(self.graph.arguments) + self.graph.edge_count <= _MOST_DRAWN
        return Markup(self.export("svg")) if is_small else None


class GraphOnTable(OnTable[GraphModel]):
    def explain(self, row: int, *, fixed: Collection[str] = ()) -> RowExplanation:
        return explain_graph_row(self.decider, self.rows, row, self.held(fixed))

    def check_export(self, to: str) -> tuple[str, ExportCheck]:
        graph = self.decider.graph
        text = graph_to_problog(graph, self.declared) if to == "problog" else self.model.export(to)
        return text, check_graph(graph, self.rows, self.declared)

    def findings(self, mistakes: Sequence[int]) -> Findings:
        model, graph, rows = self.decider, self.decider.graph, self.rows
        batches = (rows.take(slice(start, start + _BATCH)) for start in range(0, len(rows), _BATCH))
        acts = np.hstack([_pressures(model, model.bases(batch)) >= _ACTS for batch in batches])
        classes = {graph.arguments[n].name: k for k, n in enumerate(model.outputs) if n is not None}
        is_small = model.crisp and graph.edge_count <= _MOST_EDGES_PROVED
        drawing = self.model.drawing()
        return Findings(
            target=model.target.name,
            size={"edge": graph.edge_count, "argument": len(graph.arguments)},
            splits=graph.edge_count,
            rules=tuple(
                RuleLine(
                    _edge_sentence(model, edge, label := classes.get(edge.target)),
                    wrap(edge.clause),
                    (str(edge.target) if label is None else model.target.values[label],),
                    edge.weight,
                    _coverage(edge, own, label, self.labels),
                )
                for edge, own in zip(graph.edges, acts, strict=True)
            ),
            definitions=tuple(_definition(argument, model.vocabulary) for argument in graph.arguments),
            texts={
                "The graph": str(graph),
                "The graph, as ProbLog loads it": graph_to_problog(graph, model.vocabulary),
            },
            curve=self._curve(),
            mistakes=tuple(self.mistakes(mistakes, self._acting, prove=is_small)),
            sections=(Section("Graph", _DRAWN if drawing else _TOO_LARGE, drawing),),
            wording=_WORDING,
        )

    def _acting(self, row: int) -> list[int]:
        forces = _forces(self.decider, self.decider.bases(self.rows.take(np.array([row]))))
        return [place for place in np.argsort(-forces, kind="stable")[:_EDGES_NAMED] if forces[place]]

    def _curve(self) -> Curve | None:
        model, edges = self.decider, self.decider.graph.edges
        if self.labels is None or not edges:
            return None
        judged = np.flatnonzero(self.labels >= 0)
        sample = judged[spread(len(judged), _RANKING_ROWS)]
        order = _least_missed_last(model, model.bases(self.rows.take(sample)), self.labels[sample])
        return measure(
            order,
            lambda kept: self.accuracy_of(model.without(set(order).difference(kept))),
            [len(edge.sources) for edge in edges],
        )


def _pressures(model: GraphModel, bases: np.ndarray) -> np.ndarray:
    """The product of each edge's sources' strengths: shape (edges, rows)."""
    strengths, graph = model.solver.strengths(bases), model.graph
    products = [strengths[[graph.index[name] for name in edge.sources]].prod(axis=0) for edge in graph.edges]
    return np.reshape(products, (len(graph.edges), bases.shape[1]))


def _forces(model: GraphModel, bases: np.ndarray) -> np.ndarray:
    """How hard each edge pushes, on average over the rows."""
    return np.abs([edge.weight for edge in model.graph.edges]) * _pressures(model, bases).mean(axis=1)


def _coverage(edge: Edge, acts: np.ndarray, label: int | None, labels: np.ndarray | None) -> Coverage:
    """A support of a class is right on that class's rows, and an attack on all others."""
    if labels is None or label is None:
        return Coverage(int(acts.sum()))
    judged = labels[acts & (labels >= 0)]
    return Coverage(int(acts.sum()), len(judged), int(((judged == label) == (edge.weight > 0)).sum()))


def _edge_sentence(model: GraphModel, edge: Edge, label: int | None) -> Sentence:
    sources = tuple(_source(model.graph, name, model.vocabulary) for name in edge.sources)
    if label is None:
        target = named(str(edge.target))
    else:
        target = Markup("{} being {}").format(
            named(model.target.name), named(model.target.values[label], "value")
        )
    return Sentence(sources, Markup("that {} {}").format(edge.verb, target))


def _source(graph: ArgumentGraph, name: Term, vocabulary: Vocabulary) -> Markup:
    argument = graph.arguments[graph.index[name]]
    if argument.condition and argument.base == 1 and not graph.incoming[name]:
        return joined(ClauseWords(argument.clause, vocabulary).conditions(argument.condition), "and")
    return Markup("{} is strong").format(named(str(name)))


def _definition(argument: Argument, vocabulary: Vocabulary) -> Definition:
    conditions = tuple(ClauseWords(argument.clause, vocabulary).conditions(argument.condition))
    name, base = named(str(argument.name)), argument.base
    if isinstance(base, Membership):
        column = vocabulary.by_predicate[base.column]
        corners = (named(cell_text(column, corner), "value") for corner in base.corners)
        shape = Markup(_SHAPES[base.shape]).format(*corners)
        conclusion = Markup("{} follows {}: it {}").format(name, named(column.name), shape)
    else:
        otherwise = ", and else 0" if conditions else ""
        conclusion = Markup("{} has the base score {:.12g}{}").format(name, base, otherwise)
    return Definition(Sentence(conditions, conclusion), wrap(argument.clause))


def _least_missed_last(model: GraphModel, bases: np.ndarray, labels: np.ndarray) -> list[int]:
    """Take edges away one by one, since an edge to a hidden argument is worth nothing until one leaves it.

    A large graph first loses the edges with the least force, untried.
    """

    def fit(removed: Collection[int]) -> tuple[float, float]:
        try:
            probabilities = model.without(removed).probabilities_at(bases)
        except InferenceError:
            return -1, -1
        own = probabilities[np.arange(len(labels)), labels]
        return float(np.mean(most_probable(probabilities) == labels)), float(own.mean())

    by_force = np.argsort(_forces(model, bases), kind="stable").tolist()
    removed, left = by_force[:-_MOST_EDGES_TRIED], by_force[-_MOST_EDGES_TRIED:]
    while left:
        removed.append(max(left, key=lambda edge: fit({*removed, edge})))
        left.remove(removed[-1])
    return removed[::-1]
