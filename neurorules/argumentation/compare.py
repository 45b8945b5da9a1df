"""A graph beside another graph, by edges and by decisions, or beside a rule program by decisions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.matching import SideBySide, have_one_structure, side_by_side
from neurorules.argumentation.model import GraphModel
from neurorules.argumentation.solver import query_graph
from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.tabular.difference import Differences, differences
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.rows import Rows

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


def compare_decisions(
    first: GuardedModel, second: GuardedModel, rows: Rows | None, labels: np.ndarray | None
) -> GraphComparison:
    """At least one side is a graph. `labels` index the first side's classes."""
    structure, identical = None, False
    if isinstance(first, GraphModel) and isinstance(second, GraphModel):
        structure, identical = side_by_side(first.graph, second.graph), have_one_structure(first, second)
    result = differences(first, second, rows, labels, proved=identical)
    return GraphComparison(**vars(result), structure=structure)


def compare_strengths(first: ArgumentGraph, second: ArgumentGraph) -> StrengthComparison:
    ours, theirs = query_graph(first).strengths, query_graph(second).strengths
    differing = tuple(
        Counterexample({"argument": name}, ours.get(name), theirs.get(name))
        for name in ours | theirs
        if not abs(ours.get(name, np.nan) - theirs.get(name, np.nan)) <= _SAME_STRENGTH
    )
    agreement = 1 - len(differing) / len(ours | theirs)
    return StrengthComparison(
        equivalent=not differing,
        agreement=agreement,
        counterexamples=differing,
        structure=side_by_side(first, second),
    )
