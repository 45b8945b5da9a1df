"""The ways to compare two models, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurorules.errors import DataError, SettingError
from neurorules.language.vocabulary import Vocabulary
from neurorules.logic.verdict import Comparison
from neurorules.models.data import to_table, vocabulary_with
from neurorules.models.graphs import GraphAdapter
from neurorules.models.programs import ProgramAdapter
from neurorules.models.protocol import Model
from neurorules.models.queries import parse_goals
from neurorules.models.tables import labels_in, rows_for
from neurorules.tabular.compare import common_vocabulary, compare_models, compare_programs
from neurorules.tabular.rows import Rows
from neurorules.tabular.usage import implied_vocabulary
from neurorules.tabular.vocabulary import allowing


@dataclass(frozen=True)
class Pair:
    """Two models, and the arguments of `compare`."""

    models: tuple[Model, Model]
    data: Any
    target: str | None
    align: bool
    queries: str | Sequence[str]
    budgets: dict[str, int]

    def compare(self) -> Comparison:
        if self.queries and (self.align or self.data is not None or self.has_graph):
            raise SettingError(
                "queries are for comparing two programs as they stand: no data, graph or aligning"
            )
        return next(run for applies, run in _ALGORITHMS if applies(self))(self)

    @cached_property
    def sides(self) -> list[ProgramAdapter]:
        """Networks play no part, so a model that has them stands as its program."""
        return [m if isinstance(m, ProgramAdapter) else ProgramAdapter(m.program) for m in self.models]

    @property
    def texts(self) -> tuple[Any, Any]:
        first, second = self.sides
        return first.subject, second.subject

    @property
    def has_graph(self) -> bool:
        return any(isinstance(side, GraphAdapter) for side in self.sides)

    @property
    def declares_columns(self) -> bool:
        return not self.queries and any(text.vocabulary for text in self.texts)

    @cached_property
    def implied(self) -> Vocabulary | None:
        return None if self.queries else implied_vocabulary(self.texts, self.target)

    def on_rows(self) -> tuple[Vocabulary, Rows, np.ndarray | None]:
        table = to_table(self.data)
        vocabulary = vocabulary_with(table, [side.stand_in for side in self.sides], self.target)
        rows = rows_for([side.over(vocabulary) for side in self.sides], table)
        vocabulary = allowing(vocabulary, rows)
        return vocabulary, rows, labels_in(table, vocabulary)


def _aligned(pair: Pair) -> Comparison:
    from neurorules.logic.align import align

    if pair.data is not None or pair.has_graph:
        raise SettingError("aligning takes two programs over symbols, and no data")
    return align(*pair.texts)


def _with_a_graph(pair: Pair) -> Comparison:
    from neurorules.argumentation.compare import compare_decisions, compare_strengths

    (first, second), graphs = pair.sides, [s.graph for s in pair.sides if isinstance(s, GraphAdapter)]
    if len(graphs) == 2 and not (pair.declares_columns or any(graph.inputs for graph in graphs)):
        return compare_strengths(*graphs)
    if pair.data is None and not pair.declares_columns:
        raise DataError(
            f"neither {first.name} nor {second.name} declares columns and a target, "
            "so they have no decisions to compare; give a table with --data"
        )
    vocabulary, rows, labels = (None, None, None) if pair.data is None else pair.on_rows()
    common = common_vocabulary(first.stand_in, second.stand_in, vocabulary)
    return compare_decisions(first.over(common), second.over(common), rows, labels)


def _rules_on_rows(pair: Pair) -> Comparison:
    vocabulary, rows, labels = pair.on_rows()
    first, second = (side.over(vocabulary) for side in pair.sides)
    return compare_models(first, second, rows, labels)


def _first_order(pair: Pair) -> Comparison:
    from neurorules.logic.compare import compare

    if pair.target is not None:
        raise SettingError(f"the programs are not both rules over columns that conclude {pair.target}")
    return compare(*pair.texts, goals=parse_goals(pair.queries), **pair.budgets)


_ALGORITHMS: list[tuple[Callable[[Pair], object], Callable[[Pair], Comparison]]] = [
    (lambda pair: pair.align, _aligned),
    (lambda pair: pair.has_graph, _with_a_graph),
    (lambda pair: pair.data is not None, _rules_on_rows),
    (lambda pair: pair.declares_columns, lambda pair: compare_programs(*pair.texts)),
    (lambda pair: pair.implied is not None, lambda pair: compare_programs(*pair.texts, pair.implied)),
    (lambda pair: True, _first_order),
]
