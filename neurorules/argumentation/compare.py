"""A graph beside another graph, by edges and by decisions, or beside a rule program by decisions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.matching import SideBySide, have_one_structure, side_by_side
from neurorules.argumentation.model import GraphModel, stand_in
from neurorules.argumentation.solver import query_graph
from neurorules.errors import DataError
from neurorules.language.program import Program
from neurorules.language.vocabulary import Vocabulary
from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.tabular.compare import common_vocabulary
from neurorules.tabular.difference import Differences, differences
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import bind_program

_SAME_STRENGTH = 1e-9


@dataclass(frozen=True, kw_only=True)
class GraphComparison(Differences):
    """`structure` is None where one side is a rule program."""

    structure: SideBySide | None

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | (self.structure.as_dict() if self.structure else {})

    def __str__(self) -> str:
        return f"{super().__str__()}\n\n{self.structure or ''}".rstrip()


@dataclass(frozen=True, kw_only=True)
class StrengthComparison(Comparison):
    """Graphs with no table decide nothing, so they are equivalent if their arguments' strengths agree."""

    structure: SideBySide

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | self.structure.as_dict()

    @property
    def headline(self) -> str:
        if self.counterexamples:
            return "Not equivalent: these strengths differ."
        return "Equivalent: they have the same arguments, with the same strengths."

    def __str__(self) -> str:
        lines = [self.headline]
        for example in self.counterexamples:
            first, second = ("absent" if s is None else f"{s:.12g}" for s in (example.first, example.second))
            lines.append(f"  {example.input['argument']}: first {first}, second {second}")
        return "\n".join([*lines, "", str(self.structure)]).rstrip()


def compare_graphs(
    first: ArgumentGraph | Program,
    second: ArgumentGraph | Program,
    vocabulary: Vocabulary | None = None,
    rows: Rows | None = None,
    labels: np.ndarray | None = None,
) -> GraphComparison | StrengthComparison:
    """`labels` index the first side's classes."""
    sides, structure = (first, second), None
    if isinstance(first, ArgumentGraph) and isinstance(second, ArgumentGraph):
        structure = side_by_side(first, second)
        if not (first.inputs or second.inputs or first.vocabulary or second.vocabulary):
            return _by_strengths(first, second, structure)
    vocabulary = vocabulary or (rows.vocabulary if rows is not None else None)
    if not (vocabulary or first.vocabulary or second.vocabulary):
        raise DataError(
            f"neither {first.source.name} nor {second.source.name} declares columns and a target, "
            "so they have no decisions to compare; give a table with --data"
        )
    ours, theirs = (side if isinstance(side, Program) else stand_in(side) for side in sides)
    common = common_vocabulary(ours, theirs, vocabulary)
    one, other = _bound(first, common), _bound(second, common)
    identical = (
        isinstance(one, GraphModel) and isinstance(other, GraphModel) and have_one_structure(one, other)
    )
    result = differences(one, other, rows, labels, proved=identical)
    return GraphComparison(**vars(result), structure=structure)


def _bound(side: ArgumentGraph | Program, common: Vocabulary) -> GuardedModel:
    if isinstance(side, Program):
        return bind_program(side, common)
    own = side.vocabulary.target if side.vocabulary else None
    return GraphModel(side, replace(common, target=own or common.target))


def _by_strengths(first: ArgumentGraph, second: ArgumentGraph, structure: SideBySide) -> StrengthComparison:
    ours, theirs = query_graph(first).strengths, query_graph(second).strengths
    differing = tuple(
        Counterexample({"argument": name}, ours.get(name), theirs.get(name))
        for name in ours | theirs
        if not abs(ours.get(name, np.nan) - theirs.get(name, np.nan)) <= _SAME_STRENGTH
    )
    agreement = 1 - len(differing) / len(ours | theirs)
    return StrengthComparison(
        equivalent=not differing, agreement=agreement, counterexamples=differing, structure=structure
    )
