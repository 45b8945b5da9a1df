"""Learning the most accurate argument graph of each size from a table, and choosing one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.learn.arguments.genome import Genome, Individual, inputs_of
from neurorules.learn.arguments.inputs import can_be_fuzzy, numbers_of
from neurorules.learn.arguments.search import GraphSearch, evolve
from neurorules.learn.arguments.settings import LINES, ArgumentSettings, GraphLimits, Score
from neurorules.learn.arguments.training import Batch, TrainingRows, train
from neurorules.learn.arguments.writing import write_graph
from neurorules.learn.run import Learned, Run
from neurorules.learn.tables import Examples
from neurorules.tabular.model import predicted
from neurorules.words import counted

# The structure is searched on a sample of a larger table; the weights are then fitted on all of it.
_SEARCHED_ROWS = 50_000
_FOLDS = 5
_FEWEST_ROWS, _MOST_ROWS = 30, 1000


@dataclass(frozen=True)
class FrontPoint:
    """A graph that is more accurate on the training rows than every smaller one that was found."""

    graph: ArgumentGraph
    edges: int
    accuracy: float
    score: float
    test_accuracy: float | None = None

    def as_dict(self) -> dict[str, Any]:
        accuracies = {"train_accuracy": self.accuracy, "test_accuracy": self.test_accuracy}
        return {"edges": self.edges, **accuracies, "score": self.score, "program": str(self.graph)}


@dataclass(frozen=True)
class GraphSummary:
    front: tuple[FrontPoint, ...]
    sparsity: float

    @property
    def best(self) -> FrontPoint:
        return max(self.front, key=lambda point: point.score)

    def as_dict(self) -> dict[str, Any]:
        best = self.best
        return {
            **best.as_dict(),
            "accuracy": best.accuracy if best.test_accuracy is None else best.test_accuracy,
            "sparsity": self.sparsity,
            "front": [point.as_dict() for point in self.front],
        }

    def __str__(self) -> str:
        best = self.best
        lines = [f"edges  training{'' if best.test_accuracy is None else '      test'}"]
        for point in self.front:
            test = "" if point.test_accuracy is None else f"  {point.test_accuracy:8.2%}"
            lines.append(f"{point.edges:5}  {point.accuracy:8.2%}{test}{'  <- chosen' * (point is best)}")
        lines.append(
            f"Chose {counted(best.edges, 'edge')} as the best trade between size and accuracy. "
            "Set --max-edges or --sparsity for another size."
        )
        if not best.edges:
            lines.append("No edge earned its place, so the graph always gives the same class.")
        return "\n".join(lines)


def learn(examples: Examples, settings: ArgumentSettings, run: Run) -> Learned[ArgumentGraph, GraphSummary]:
    limits, random = settings.limits(len(examples.target.values)), np.random.default_rng(run.seed)
    weighted = examples.weighted(None)
    sample = np.sort(random.permutation(len(weighted))[:_SEARCHED_ROWS])
    # The matrices are too small for threads to pay, and one thread sums them in one order everywhere.
    with run.bar("Searching structures", settings.generations + 1) as advance, threadpool_limits(1):
        limits = _linear_or_full(weighted, limits, random)
        search = GraphSearch.on(weighted.take(sample), limits, random)
        seeds = search.greedy()
        advance()
        score = search.default_score()
        if settings.sparsity is not None:
            score = replace(score, sparsity=float(settings.sparsity))
        # A linear graph is for a table so small that a longer search would fit chance.
        if LINES not in limits.forms:
            evolve(search, seeds, score, settings, run.jobs, advance)
    found = search.front()
    if len(sample) < len(weighted):
        found = train(TrainingRows(weighted), [each.genome for each in found])
    summary = GraphSummary(_measured(found, weighted, examples.test, score), score.sparsity)
    return Learned(summary.best.graph, summary)


def _linear_or_full(examples: Examples, allowed: GraphLimits, random: np.random.Generator) -> GraphLimits:
    """Cross-validate linear graphs against full ones, which must win by more than a standard error.

    Among thousands of cuts and pairs, some will fit a few dozen rows by chance.
    """
    rows = examples.rows
    if "fuzzy" not in allowed.forms or not _FEWEST_ROWS <= len(rows) <= _MOST_ROWS:
        return allowed
    if not any(can_be_fuzzy(column, numbers_of(rows, column)) for column in rows.vocabulary.columns):
        return allowed
    linear = replace(allowed, forms=[LINES], max_depth=1, max_joint=1)
    stratified, gains = np.lexsort((random.random(len(rows)), examples.labels)), []
    for fold in range(_FOLDS):
        held = stratified[fold::_FOLDS]
        kept = examples.take(np.setdiff1d(stratified, held))
        genomes = [_greedy(GraphSearch.on(kept, limits, random)) for limits in (linear, allowed)]
        errors = [_errors(genome, TrainingRows(examples.take(held))) for genome in genomes]
        gains += (errors[0] - errors[1]).tolist()
    return allowed if np.mean(gains) > np.std(gains) / np.sqrt(len(gains)) else linear


def _greedy(search: GraphSearch) -> Genome:
    search.greedy()
    return search.best(search.default_score()).genome


def _errors(genome: Genome, rows: TrainingRows) -> np.ndarray:
    """For each row, the square of the probability that its own class lacks."""
    patterns = rows.patterns(inputs_of(genome))
    batch = Batch(rows, [genome], [patterns])
    chances = batch.forward(batch.start).probabilities[0]
    if rows.outputs == 1:
        chances = np.concatenate([1 - chances, chances])
    return (1 - chances[rows.labels, patterns.of_rows()]) ** 2


def _measured(
    found: Sequence[Individual], examples: Examples, test: Examples | None, score: Score
) -> tuple[FrontPoint, ...]:
    """Accuracy is taken again from each graph as it is printed, rounded weights and all."""
    points: list[FrontPoint] = []
    for each in found:
        graph = write_graph(each.genome, examples.rows.vocabulary)
        accuracy, edges = _accuracy(graph, examples), graph.edge_count
        if not points or accuracy > points[-1].accuracy:
            on_test = None if test is None else _accuracy(graph, test)
            points.append(FrontPoint(graph, edges, accuracy, score(accuracy, edges), on_test))
    return tuple(points)


def _accuracy(graph: ArgumentGraph, examples: Examples) -> float:
    return float(np.mean(predicted(GraphModel(graph), examples.rows) == examples.labels))
