"""The adapters for models that are only text: programs and argument graphs.

What reads data is imported when data comes, so that a query starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurorules.errors import SettingError
from neurorules.files import PathLike, write_text
from neurorules.language.program import Program
from neurorules.language.syntax import Neural
from neurorules.models.protocol import Bound, Model

if TYPE_CHECKING:
    from markupsafe import Markup

    from neurorules.argumentation.graph import ArgumentGraph
    from neurorules.errors import Diagnostic
    from neurorules.formats.problog.checking import ExportCheck
    from neurorules.formats.tables import Table
    from neurorules.language.vocabulary import Vocabulary
    from neurorules.models.queries import Question

# Arguments and edges together. Nobody can read a larger drawing, and its layout is slow.
_MOST_DRAWN = 300


class ProgramAdapter(Model):
    """`stand_in` is rules that read the model's columns and conclude its classes."""

    kind, noun = "rules", "a rule program"

    def __init__(self, program: Program) -> None:
        self.program = self.stand_in = program

    @property
    def subject(self) -> Any:
        return self.program

    def save(self, path: PathLike) -> None:
        if Path(path).suffix.lower() in (".nrm", ".bag"):
            raise SettingError(f"cannot write {path}: the text of a model goes in a .nr file")
        write_text(path, str(self.program))

    def bind(self, data: Any, *, target: str | None = None) -> Bound:
        from neurorules.models.data import to_table

        table = to_table(data)
        return self.on_table(self.guarded(table, target=target), table)

    def bind_in_parts(self, data: Any, *, target: str | None = None) -> Iterator[Bound]:
        from neurorules.models.data import to_chunks

        guarded = None
        for table in to_chunks(data):
            guarded = guarded or self.guarded(table, target=target)
            yield self.on_table(guarded, table)

    def guarded(self, data: Any = None, *, target: str | None = None) -> Any:
        from neurorules.tabular.doubts import warn_of_doubts

        if any(isinstance(clause.heads[0].probability, Neural) for clause in self.program.clauses):
            raise SettingError(
                f"{self.name} reads a network, and its text alone cannot run: use the .nrm file or the "
                "model that holds the network"
            )
        return warn_of_doubts(self.over(self.vocabulary_for(data, target)))

    def vocabulary_for(self, data: Any, target: str | None) -> Vocabulary:
        from neurorules.models.data import to_table, vocabulary_with
        from neurorules.tabular.usage import implied_vocabulary

        if data is not None:
            return vocabulary_with(to_table(data), [self.stand_in], target)
        if vocabulary := self.stand_in.vocabulary or implied_vocabulary([self.stand_in], target):
            return vocabulary
        raise SettingError(
            f"{self.name} is not rules over columns with one conclusion: name it with --target"
        )

    def over(self, vocabulary: Vocabulary) -> Any:
        from neurorules.tabular.borrowing import bind_program

        return bind_program(self.program, vocabulary)

    def on_table(self, guarded: Any, table: Table) -> Bound:
        from neurorules.models.rules import RulesOnTable

        return RulesOnTable(self, guarded, table)


class GraphAdapter(ProgramAdapter):
    kind, noun = "graph", "an argument graph"

    def __init__(self, graph: ArgumentGraph) -> None:
        from neurorules.argumentation.stand_in import stand_in

        self.graph, self.program, self.stand_in = graph, graph.program, stand_in(graph)

    @property
    def name(self) -> str:
        return self.graph.source.name

    @property
    def subject(self) -> ArgumentGraph:
        return self.graph

    def guarded(self, data: Any = None, *, target: str | None = None) -> Any:
        return self.over(self.vocabulary_for(data, target))

    def over(self, vocabulary: Vocabulary) -> Any:
        from neurorules.argumentation.model import GraphModel
        from neurorules.tabular.merging import with_own_target

        return GraphModel(self.graph, with_own_target(vocabulary, self.graph.vocabulary))

    def on_table(self, guarded: Any, table: Table) -> Bound:
        from neurorules.models.graphs import GraphOnTable

        return GraphOnTable(self, guarded, table)

    def rules(self, purpose: str) -> Program:
        raise SettingError(f"{self.name} is an argument graph, and only rules can be {purpose}")

    def query(self, question: Question) -> Any:
        from neurorules.argumentation.query import query_graph

        if question.goals or question.explain:
            raise SettingError("--query and --explain are for programs, and this is an argument graph")
        if question.engine == "problog":
            from neurorules.formats.problog.checking import query_with_problog

            return query_with_problog(self.graph, timeout=question.timeout)
        return query_graph(self.graph)

    def check(self, data: Any = None) -> list[Diagnostic]:
        if self.graph.vocabulary and self.graph.vocabulary.target:
            self.over(self.graph.vocabulary)
        return []

    def undeclared_columns(self) -> list[str]:
        return []

    def export(self, to: str) -> str:
        from neurorules.formats.bag import to_bag
        from neurorules.formats.drawing import to_dot, to_svg
        from neurorules.formats.problog.arguments import graph_to_problog

        if to == "deepproblog":
            raise SettingError("an argument graph has no networks: export it to problog, bag, dot or svg")
        writers: dict[str, Any] = {"problog": graph_to_problog, "bag": to_bag, "dot": to_dot, "svg": to_svg}
        return writers[to](self.graph)

    def check_export(self, to: str) -> ExportCheck:
        from neurorules.formats.problog.checking import check_graph

        return check_graph(self.graph, None)

    def drawing(self) -> Markup | None:
        from markupsafe import Markup

        # The drawing escapes every name, and uses no style, script or link.
        is_small = len(self.graph.arguments) + self.graph.edge_count <= _MOST_DRAWN
        return Markup(self.export("svg")) if is_small else None
