"""Learning a program from a table, with an honest estimate of how well it predicts."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from neurorules.errors import NeurorulesWarning
from neurorules.formats.tables.text import shown
from neurorules.language.program import Program
from neurorules.learn.properties import read_properties
from neurorules.learn.rules.draft import Draft
from neurorules.learn.rules.known import read_known, refitted
from neurorules.learn.rules.pipeline import Pipeline
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.rules.summary import Assessment, RuleSummary
from neurorules.learn.rules.task import SMALL_TABLE
from neurorules.learn.run import Learned, Run
from neurorules.learn.tables import Examples
from neurorules.learn.yardsticks import yardsticks
from neurorules.tabular.scores import scores
from neurorules.tabular.vocabulary import extend_values
from neurorules.words import counted, listed

if TYPE_CHECKING:
    from neurorules.learn.rules.network import Network

_KEPT = 0.8
_FEWEST_TO_SPLIT = 25
_MOST_HELD_OUT = 50_000
# The full search runs on at most this many rows. Its rules are then fitted to all of them.
_MOST_SEARCHED = 100_000
# With fewer rows than this, the held-out ones may change everything, so the last search starts afresh.
_MANY_ROWS = 400


class _Outcome(NamedTuple):
    program: Program
    measured: Assessment
    measured_on: Literal["test", "held-out", "training"]
    # The rows that the measured program was learned from.
    seen: Examples
    network: Network | None = None


def learn(examples: Examples, settings: RuleSettings, run: Run) -> Learned[Program, RuleSummary]:
    vocabulary = examples.rows.vocabulary
    if settings.known is not None and settings.known.vocabulary is not None:
        vocabulary = extend_values(vocabulary, settings.known.vocabulary.columns)
    examples = replace(examples, rows=replace(examples.rows, vocabulary=vocabulary))
    known = read_known(settings.known, vocabulary)
    weighted, helpers = known.with_helpers(examples.weighted(settings.class_weight).in_fixed_order())
    known = known.keeping(read_properties(settings, vocabulary, known.opening))
    pipeline = Pipeline(known, settings, run, np.random.default_rng(run.seed), helpers)
    if settings.known is not None and settings.refit:
        # Nothing is held out: the user's rules may have come from these very rows.
        outcome = _measured(refitted(settings.known, weighted, weak=settings.weak), weighted, examples.test)
    else:
        outcome = _learn(pipeline, weighted, examples.test)
    training = Assessment(outcome.program, examples)
    for message in () if settings.refit else _caveats(training, pipeline, len(weighted)):
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    return Learned(outcome.program, _summary(outcome, training, pipeline, _resampled(pipeline, weighted)))


def _learn(pipeline: Pipeline, examples: Examples, test: Examples | None) -> _Outcome:
    ranks = examples.ranks(pipeline.rng)
    holds_out = test is None and len(examples) >= _FEWEST_TO_SPLIT
    kept = min(_KEPT if holds_out else 1, _MOST_SEARCHED / len(examples))
    first = examples.take(np.flatnonzero(ranks < kept))
    network, proposals = pipeline.propose(first)
    trial = final = pipeline.search(first, proposals, "Searching for rules")
    if len(first) < len(examples):
        afresh = len(examples) < _MANY_ROWS or not len(pipeline.known.undecided(first))
        start = Draft((*(() if trial.helpers else trial.rules), *proposals.rules)) if afresh else trial
        final = pipeline.search(examples, start, "Fitting them to all rows", afresh=afresh)
    program = pipeline.program(final, examples)
    if test is not None or len(first) == len(examples):
        return _measured(program, examples, test)._replace(network=network)
    held_out = np.flatnonzero((ranks >= kept) & (ranks < kept + _MOST_HELD_OUT / len(examples)))
    measured = Assessment(pipeline.program(trial, first), examples.take(held_out))
    return _Outcome(program, measured, "held-out", first, network)


def _measured(program: Program, examples: Examples, test: Examples | None) -> _Outcome:
    if test is None:
        return _Outcome(program, Assessment(program, examples), "training", examples)
    return _Outcome(program, Assessment(program, test), "test", examples)


def _summary(
    outcome: _Outcome, training: Assessment, pipeline: Pipeline, resamples: list[Program]
) -> RuleSummary:
    measured, opening = outcome.measured, pipeline.known.opening
    unseen = outcome.measured_on != "training"
    guesses = outcome.network.predict(measured.examples.rows) if outcome.network else None
    return RuleSummary(
        rules=len(training.stated.proper),
        literals=training.stated.literals,
        **asdict(scores(measured.probabilities, measured.examples.labels)),
        yardsticks=yardsticks(outcome.seen, measured.examples, measured.stated.literals) if unseen else None,
        proved=pipeline.known.properties.prove(training.model),
        network_accuracy=None if guesses is None else float(np.mean(guesses == measured.examples.labels)),
        agreement=None if guesses is None else float(np.mean(guesses == measured.predictions)),
        uncovered=float(np.mean(measured.classes_claimed == 0)),
        conflicts=float(np.mean(measured.classes_claimed > 1)),
        recall=measured.recall,
        rows=len(measured.examples),
        measured_on=outcome.measured_on,
        same_rules=_bare(measured.program) == _bare(outcome.program),
        training_rows=len(training.examples),
        training_accuracy=training.accuracy,
        records=training.records(range(0 if pipeline.settings.refit else len(opening)), resamples),
        contradictions=Assessment(Program(opening), training.examples).contradictions(),
    )


def _bare(program: Program) -> set[tuple[object, ...]]:
    return {(clause.heads[0].atom, clause.body) for clause in program.clauses if clause.body}


def _resampled(pipeline: Pipeline, examples: Examples) -> list[Program]:
    """Each resample has a generator of its own, so the number of jobs makes no difference."""
    if not (count := pipeline.settings.stability):
        return []
    from joblib import Parallel, delayed

    tasks = (
        delayed(_on_a_resample)(replace(pipeline, rng=rng), examples) for rng in pipeline.rng.spawn(count)
    )
    programs = []
    with pipeline.run.bar("Resampling", count) as advance:
        for program in Parallel(pipeline.run.jobs, return_as="generator")(tasks):
            programs.append(program)
            advance()
    return programs


def _on_a_resample(pipeline: Pipeline, examples: Examples) -> Program:
    """Rows are drawn without replacement: a repeated row would pass for evidence."""
    kept = min(_KEPT, _MOST_SEARCHED / len(examples))
    part = examples.take(np.flatnonzero(examples.ranks(pipeline.rng) < kept))
    return pipeline.program(pipeline.search(part, Draft()), part)


def _caveats(training: Assessment, pipeline: Pipeline, rows: int) -> Iterator[str]:
    settings = pipeline.settings
    if settings.known is not None and not pipeline.known.stated.rules:
        yield f"{settings.known.source.name} has no rule for the target, so it only offers helper predicates"
    if rows < SMALL_TABLE and training.stated.proper:
        yield f"with only {counted(rows, 'row')}, rules can fit by chance: check them on more"
    missed = [shown(label) for label, recall in training.recall.items() if recall == 0]
    # Weak rules may rank a rare class well, and never make it the likeliest.
    if missed and not (settings.weak and training.stated.proper):
        limited = settings.max_rules or settings.max_literals
        cause = "fits within the size limit" if limited else "does better than chance would"
        remedy = (
            "" if settings.class_weight else " To favour rare classes, set class weights, such as balanced."
        )
        yield f"the program never predicts {listed(missed)}: no rule for that {cause}.{remedy}"
