"""The ways to compare two models, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from neurorules.argumentation.compare import compare_decisions, compare_strengths
from neurorules.argumentation.graph import ArgumentGraph
from neurorules.errors import DataError, SettingError
from neurorules.language.program import Program
from neurorules.language.vocabulary import Vocabulary
from neurorules.logic.verdict import Comparison
from neurorules.models.concepts.comparison import over_concepts
from neurorules.models.data import as_file, to_table, vocabulary_with
from neurorules.models.graphs import GraphAdapter
from neurorules.models.programs import ProgramAdapter
from neurorules.models.protocol import Model
from neurorules.models.queries import parse_goals
from neurorules.models.tables import labels_in, rows_for
from neurorules.tabular.compare import common_vocabulary, compare_models, compare_programs
from neurorules.tabular.usage import implied_vocabulary
from neurorules.tabular.vocabulary import allowing


@dataclass(frozen=True)
class Pair:
    """Two models, and the arguments of `compare`. A model with networks stands as its program."""

    first: Model
    second: Model
    data: Any
    target: str | None
    align: bool
    queries: str | Sequence[str]
    budgets: dict[str, Any]

    def compare(self) -> Comparison:
        if self.queries and (self.align or self.data is not None or self.graphs):
            raise SettingError(
                "queries are for comparing two programs as they stand: no data, graph or aligning"
            )
        return next(run for applies, run in _ALGORITHMS if applies(self))(self)

    @property
    def programs(self) -> tuple[Program, Program]:
        return self.first.program, self.second.program

    @property
    def graphs(self) -> list[ArgumentGraph]:
        return [each.graph for each in (self.first, self.second) if isinstance(each, GraphAdapter)]

    @property
    def has_columns(self) -> bool:
        return self.data is not None or any(program.vocabulary for program in self.programs)

    @property
    def is_relational(self) -> bool:
        file = as_file(self.data)
        declared = any(program.relation for program in self.programs)
        return declared or bool(
            file and file.holds_facts and not any(each.vocabulary for each in self.programs)
        )

    @cached_property
    def over_concepts(self) -> dict[str, Any] | None:
        return over_concepts(self.first, self.second, self.data, self.target)

    @cached_property
    def implied(self) -> Vocabulary | None:
        return implied_vocabulary(self.programs, self.target)


def _aligned(pair: Pair) -> Comparison:
    from neurorules.logic.align import align

    if pair.data is not None or pair.graphs:
        raise SettingError("aligning takes two programs over symbols, and no data")
    return align(*pair.programs)


def _over_columns(pair: Pair) -> Comparison:
    models = pair.first, pair.second
    sides = [each if isinstance(each, ProgramAdapter) else ProgramAdapter(each.program) for each in models]
    stand_ins, vocabulary, rows, labels = [side.stand_in for side in sides], None, None, None
    if pair.data is not None:
        vocabulary = vocabulary_with(table := to_table(pair.data), stand_ins, pair.target)
        rows = rows_for([side.over(vocabulary) for side in sides], table)
        labels = labels_in(table, vocabulary := allowing(vocabulary, rows))
    if pair.graphs or vocabulary is None:
        vocabulary = common_vocabulary(stand_ins[0], stand_ins[1], vocabulary)
    first, second = (side.over(vocabulary) for side in sides)
    return (compare_decisions if pair.graphs else compare_models)(first, second, rows, labels)


def _by_strengths(pair: Pair) -> Comparison:
    if len(pair.graphs) < 2 or any(graph.inputs for graph in pair.graphs):
        raise DataError(
            f"neither {pair.first.name} nor {pair.second.name} declares columns and a target, "
            "so they have no decisions to compare; give a table with --data"
        )
    return compare_strengths(*pair.graphs)


def _over_facts(pair: Pair) -> Comparison:
    from neurorules.models.relations import examples_for
    from neurorules.relational.compare import compare

    first, second = (each.rules("compared with rules over facts") for each in (pair.first, pair.second))
    target, file = first.relation or second.relation, as_file(pair.data)
    if file is None and pair.data is not None:
        raise SettingError("rules with variables are compared on a folder or a file of facts")
    examples = None if file is None else examples_for((first, second), file, target or pair.target)
    target = target if examples is None else examples.target
    assert target is not None
    return compare(first, second, target, examples)


def _first_order(pair: Pair) -> Comparison:
    from neurorules.logic.compare import compare

    if pair.target is not None:
        raise SettingError(f"the programs are not both rules over columns that conclude {pair.target}")
    return compare(*pair.programs, goals=parse_goals(pair.queries), **pair.budgets)


_ALGORITHMS: list[tuple[Callable[[Pair], object], Callable[[Pair], Comparison]]] = [
    (lambda pair: pair.align, _aligned),
    (lambda pair: pair.queries, _first_order),
    (lambda pair: pair.is_relational, _over_facts),
    (lambda pair: pair.over_concepts, lambda pair: replace(pair, **pair.over_concepts or {}).compare()),
    (lambda pair: pair.has_columns, _over_columns),
    (lambda pair: pair.graphs, _by_strengths),
    (lambda pair: pair.implied, lambda pair: compare_programs(*pair.programs, pair.implied)),
    (lambda pair: True, _first_order),
]
