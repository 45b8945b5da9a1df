"""Why a graph gave a row its class: what each argument and each edge contributed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neurorules.argumentation.model import GraphModel
from neurorules.errors import InferenceError
from neurorules.tabular.counterfactual import find_change
from neurorules.tabular.explain import RowExplanation
from neurorules.tabular.model import most_probable
from neurorules.tabular.rows import Rows


@dataclass(frozen=True)
class ArgumentShare:
    """`contribution` is what the predicted class's probability loses without the edges that leave it."""

    argument: str
    base_score: float
    strength: float
    contribution: float


@dataclass(frozen=True)
class EdgeShare:
    """`force` is the signed weight times the sources' strength.

    `contribution` is what the predicted class's probability loses without this edge.
    """

    edge: str
    force: float
    contribution: float


@dataclass(frozen=True, kw_only=True)
class GraphExplanation(RowExplanation):
    """`rules` holds the edges that exert a force."""

    arguments: tuple[ArgumentShare, ...]
    edges: tuple[EdgeShare, ...]

    def as_dict(self) -> dict[str, Any]:
        return {
            **super().as_dict(),
            "strengths": {share.argument: share.strength for share in self.arguments},
            "arguments": [asdict(share) for share in self.arguments],
            "edges": [asdict(share) for share in self.edges],
        }

    def __str__(self) -> str:
        arguments = [
            f"  {_signed(each.contribution)}  {each.base_score:10.4f}  {each.strength:8.4f}  {each.argument}"
            for each in self.arguments
            if each.strength
        ]
        edges = [
            f"  {_signed(each.contribution)}  {each.force:+10.4f}  {each.edge}"
            for each in self.edges
            if each.force
        ]
        sections = [
            f"{self._prediction_text()}\n"
            "A contribution is what that probability loses without the argument or edge.",
            "\n".join(["Arguments above strength 0:", "  contribution  base score  strength", *arguments]),
            "\n".join(["Edges that act:", "  contribution       force", *edges])
            if edges
            else "No edge acts.",
            self._change_text(),
        ]
        return "\n\n".join(sections)


def _signed(contribution: float) -> str:
    return f"{'unsettled':>12}" if np.isnan(contribution) else f"{contribution:+12.4f}"


def explain_graph_row(
    model: GraphModel, rows: Rows, row: int, fixed: Collection[str] = ()
) -> GraphExplanation:
    """`row` counts from 0, and `fixed` names the columns that the counterfactual leaves alone."""
    model, own = model.covering(rows), rows.take(np.array([row]))
    graph, bases = model.graph, model.bases(own)
    probabilities, strengths = model.probabilities_at(bases), model.solver.strengths(bases)[:, 0]
    decision = int(most_probable(probabilities)[0])

    def lost_without(places: Sequence[int]) -> float:
        try:
            return float(
                probabilities[0, decision] - model.without(places).probabilities_at(bases)[0, decision]
            )
        except InferenceError:  # what is left of a cyclic graph need not converge
            return np.nan

    arguments = [
        ArgumentShare(
            str(name),
            float(bases[place, 0]),
            float(strengths[place]),
            lost_without([n for n, edge in enumerate(graph.edges) if name in edge.sources]),
        )
        for name, place in graph.index.items()
    ]
    edges = [
        EdgeShare(
            str(edge.clause),
            edge.weight * float(np.prod([strengths[graph.index[name]] for name in edge.sources])) + 0.0,
            lost_without([place]),
        )
        for place, edge in enumerate(graph.edges)
    ]
    edges.sort(key=lambda share: -abs(share.contribution))
    return GraphExplanation(
        model.target.values[decision],
        float(probabilities[0, decision]),
        tuple(share.edge for share in edges if share.force),
        own.record(0),
        *find_change(model, rows, row, fixed),
        arguments=tuple(sorted(arguments, key=lambda share: -abs(share.contribution))),
        edges=tuple(edges),
    )
