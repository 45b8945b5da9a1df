"""Learning the best argument graph of each size from a table, and choosing one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.learn.arguments.genome import Genome, Individual, inputs_of
from neurorules.learn.arguments.inputs import can_be_fuzzy, numbers_of
from neurorules.learn.arguments.search import GraphSearch, evolve, training_rows
from neurorules.learn.arguments.settings import LINES, ArgumentSettings, GraphLimits, Score
from neurorules.learn.arguments.summary import FrontPoint, GraphSummary
from neurorules.learn.arguments.training import Batch, TrainingRows, train
from neurorules.learn.arguments.writing import ruling_out, write_graph
from neurorules.learn.properties import Properties, read_properties
from neurorules.learn.run import Learned, Run
from neurorules.learn.tables import Examples, Objective
from neurorules.learn.yardsticks import yardsticks
from neurorules.tabular.model import most_probable, predicted
from neurorules.tabular.scores import scores

# The structure is searched on a sample of a larger table; the weights are then fitted on all of it.
_SEARCHED_ROWS = 50_000
_FOLDS = 5
_FEWEST_ROWS, _MOST_ROWS = 30, 1000
_KEPT = 0.8
_LEAST_PROBABILITY = 1e-12


def learn(examples: Examples, settings: ArgumentSettings, run: Run) -> Learned[ArgumentGraph, GraphSummary]:
    properties, random = read_properties(settings, examples.rows.vocabulary), np.random.default_rng(run.seed)
    limits = settings.limits(len(examples.target.values), properties.directions, len(properties.ruled_out))
    weighted = examples.weighted(settings.class_weight)
    training = properties.open_rows(weighted)
    sample = np.sort(random.permutation(len(training))[:_SEARCHED_ROWS])
    # The matrices are too small for threads to pay, and one thread sums them in one order everywhere.
    with run.bar("Searching structures", settings.generations + 1) as advance, threadpool_limits(1):
        limits, validated = _linear_or_full(training, limits, random)
        search = GraphSearch.on(training.take(sample), limits, random)
        seeds = search.greedy()
        advance()
        score = search.default_score()
        if settings.sparsity is not None:
            score = replace(score, sparsity=float(settings.sparsity))
        # A linear graph is for a table so small that a longer search would fit chance.
        if LINES not in limits.forms:
            breeding = search.widened(score, seeds) if settings.sparsity is None else score
            evolve(search, seeds, breeding, settings, run.jobs, advance)
        if settings.sparsity is None:
            score = search.relaxed(score, validated, roomy=settings.max_edges is not None)
        found = search.front()
        if len(sample) < len(training):
            found = train(training_rows(training, limits), [each.genome for each in found])
        graphs = [_written(each, weighted, properties) for each in found]
        front = _front(graphs, weighted, examples.test, score, limits.objective)
        best = max(front, key=lambda point: point.score)
        measured = _measure(best.graph, weighted, examples.test, limits, properties, random)
    proved = properties.prove(GraphModel(best.graph))
    return Learned(best.graph, replace(measured, front=front, sparsity=score.sparsity, proved=proved))


def _written(individual: Individual, examples: Examples, properties: Properties) -> ArgumentGraph:
    return ruling_out(write_graph(individual.genome, examples.rows.vocabulary), properties.ruled_out)


def _measure(
    graph: ArgumentGraph,
    examples: Examples,
    test: Examples | None,
    limits: GraphLimits,
    properties: Properties,
    random: np.random.Generator,
) -> GraphSummary:
    """The scores on unseen rows. With no test rows, a stand-in of the same size learns without a fifth."""
    measured_on: Literal["test", "held-out", "training"] = "training" if test is None else "test"
    ranks = examples.ranks(random)
    if test is None and len(examples) >= _FEWEST_ROWS and (ranks >= _KEPT).any():
        test, measured_on = examples.take(np.flatnonzero(ranks >= _KEPT)), "held-out"
        examples = examples.take(np.flatnonzero(ranks < min(_KEPT, _SEARCHED_ROWS / len(examples))))
        limits = replace(limits, max_edges=graph.edge_count - len(properties.ruled_out))
        path = GraphSearch.on(properties.open_rows(examples), limits, random).greedy()
        graph = _written(path[-1], examples, properties)
    judged = examples if test is None else test
    return GraphSummary(
        front=(),
        sparsity=0,
        scores=scores(GraphModel(graph).probabilities(judged.rows), judged.labels),
        yardsticks=None if test is None else yardsticks(examples, test, graph.edge_count),
        rows=len(judged),
        measured_on=measured_on,
    )


def _linear_or_full(
    examples: Examples, allowed: GraphLimits, random: np.random.Generator
) -> tuple[GraphLimits, int | None]:
    """Cross-validate linear graphs against full ones, which must win by more than a standard error.

    Among thousands of cuts and pairs, some will fit a few dozen rows by chance. Linear graphs come with the
    size that did best.
    """
    rows = examples.rows
    if "fuzzy" not in allowed.forms or not _FEWEST_ROWS <= len(rows) <= _MOST_ROWS:
        return allowed, None
    if not any(can_be_fuzzy(column, numbers_of(rows, column)) for column in rows.vocabulary.columns):
        return allowed, None
    linear = replace(allowed, forms=[LINES], max_depth=1, max_joint=1)
    stratified, gains = np.lexsort((random.random(len(rows)), examples.labels)), []
    by_size = np.zeros(allowed.max_edges + 1)
    for fold in range(_FOLDS):
        held = stratified[fold::_FOLDS]
        kept, judged = examples.take(np.setdiff1d(stratified, held)), TrainingRows(examples.take(held))
        (plain, path), (full, _) = (_greedy(kept, limits, random) for limits in (linear, allowed))
        gains += ((_errors(plain, judged) - _errors(full, judged)) * examples.weights[held]).tolist()
        errors = [_errors(each.genome, judged) @ examples.weights[held] for each in path]
        by_size += np.interp(range(len(by_size)), [each.edges for each in path], errors)
    if np.mean(gains) > np.std(gains) / np.sqrt(len(gains)):
        return allowed, None
    return linear, int(by_size.argmin())


def _greedy(
    examples: Examples, limits: GraphLimits, random: np.random.Generator
) -> tuple[Genome, list[Individual]]:
    """The best graph that greedy selection finds, and every one on its way."""
    search = GraphSearch.on(examples, limits, random)
    path = search.greedy()
    return search.best(search.default_score()).genome, path


def _errors(genome: Genome, rows: TrainingRows) -> np.ndarray:
    """For each row, the square of the probability that its own class lacks."""
    patterns = rows.patterns(inputs_of(genome))
    batch = Batch(rows, [genome], [patterns])
    chances = batch.forward(batch.start).probabilities[0]
    if rows.outputs == 1:
        chances = np.concatenate([1 - chances, chances])
    return (1 - chances[rows.labels, patterns.of_rows()]) ** 2


def _front(
    graphs: Sequence[ArgumentGraph],
    examples: Examples,
    test: Examples | None,
    score: Score,
    objective: Objective,
) -> tuple[FrontPoint, ...]:
    """The fit is taken again from each graph as it is printed, rounded weights and all."""
    points: list[FrontPoint] = []
    best = -1.0
    for graph in graphs:
        model, edges = GraphModel(graph), graph.edge_count
        probabilities = model.probabilities(examples.rows)
        right = most_probable(probabilities) == examples.labels
        own = np.maximum(probabilities[np.arange(len(examples)), examples.labels], _LEAST_PROBABILITY)
        accuracy = float(np.average(right, weights=examples.weights))
        fit = (
            accuracy
            if objective == "accuracy"
            else math.exp(np.average(np.log(own), weights=examples.weights))
        )
        if fit > best:
            on_test = None if test is None else float(np.mean(predicted(model, test.rows) == test.labels))
            points.append(FrontPoint(graph, edges, accuracy, score(fit, edges), on_test))
            best = fit
    return tuple(points)
