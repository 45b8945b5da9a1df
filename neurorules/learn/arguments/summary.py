"""What the graph learner reports: the best graph of each size, and how the chosen one does on new rows."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.learn.properties import proved_lines
from neurorules.learn.yardsticks import Yardsticks, score_table
from neurorules.tabular.scores import Scores
from neurorules.words import counted


@dataclass(frozen=True)
class FrontPoint:
    """A graph that fits the training rows better than every smaller one that was found."""

    graph: ArgumentGraph
    edges: int
    accuracy: float
    score: float
    test_accuracy: float | None = None

    def as_dict(self) -> dict[str, Any]:
        accuracies = {"train_accuracy": self.accuracy, "test_accuracy": self.test_accuracy}
        return {"edges": self.edges, **accuracies, "score": self.score, "program": str(self.graph)}


@dataclass(frozen=True, kw_only=True)
class GraphSummary:
    """`scores` are measured on `rows` rows, which `measured_on` names.

    On "held-out" rows they describe a graph of the chosen size that greedy selection found without them.
    """

    front: tuple[FrontPoint, ...]
    sparsity: float
    scores: Scores
    yardsticks: Yardsticks | None
    rows: int
    measured_on: Literal["test", "held-out", "training"]
    proved: tuple[str, ...] = ()

    @property
    def best(self) -> FrontPoint:
        return max(self.front, key=lambda point: point.score)

    def as_dict(self) -> dict[str, Any]:
        best = self.best
        return {
            **best.as_dict(),
            **asdict(self.scores),
            "accuracy": best.accuracy if best.test_accuracy is None else best.test_accuracy,
            "held_out_accuracy": self.scores.accuracy if self.measured_on == "held-out" else None,
            "yardsticks": self.yardsticks and asdict(self.yardsticks),
            "rows": self.rows,
            "measured_on": self.measured_on,
            "proved": self.proved,
            "sparsity": self.sparsity,
            "front": [point.as_dict() for point in self.front],
        }

    def __str__(self) -> str:
        scores = "\n".join([self._scope(), *score_table("the graph", self.scores, self.yardsticks)])
        return "\n\n".join(filter(None, [self._sizes(), scores, proved_lines(self.proved)]))

    def _sizes(self) -> str:
        best = self.best
        lines = [f"edges  training{'' if best.test_accuracy is None else '      test'}"]
        for point in self.front:
            test = "" if point.test_accuracy is None else f"  {point.test_accuracy:8.2%}"
            lines.append(f"{point.edges:5}  {point.accuracy:8.2%}{test}{'  <- chosen' * (point is best)}")
        lines.append(
            f"Chose {counted(best.edges, 'edge')} as the best trade between size and fit. "
            "Set --max-edges or --sparsity for another size."
        )
        if not best.edges:
            lines.append("No edge earned its place, so the graph always gives the same class.")
        return "\n".join(lines)

    def _scope(self) -> str:
        match self.measured_on:
            case "test":
                return f"On {counted(self.rows, 'test row')}:"
            case "training":
                return "On the training rows, since none were held out:"
        return f"On {counted(self.rows, 'held-out row')}, for a graph of that size learned without them:"
