"""The relational learner's settings, its steps in order, and its summary."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neurorules.errors import DataError, SettingError
from neurorules.files import PathLike
from neurorules.formats.relations import read_task, read_test
from neurorules.language.builtins import RESERVED
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.program import Program
from neurorules.language.syntax import Signature
from neurorules.learn.relations.background import tabulate
from neurorules.learn.relations.beam import Budget
from neurorules.learn.relations.negatives import anchored, with_negatives
from neurorules.learn.relations.recursion import Theory, with_recursion
from neurorules.learn.relations.search import MOST_ROUNDS, Search
from neurorules.learn.relations.selection import Objective
from neurorules.learn.relations.space import Space
from neurorules.learn.relations.types import infer_types
from neurorules.learn.relations.writing import write_program
from neurorules.learn.run import Learned, Run, require_count
from neurorules.relational.answers import probabilities
from neurorules.relational.bias import Bias
from neurorules.relational.clauses import NotAJoin, to_body
from neurorules.relational.facts import Examples
from neurorules.relational.joins import Body
from neurorules.relational.recursion import Step, as_step
from neurorules.relational.relations import EVERY_WORLD, Database
from neurorules.words import counted, percent

_MOST_EXAMPLES = 120_000
_TIME_FOR_RECURSION = 0.25


@dataclass(frozen=True, kw_only=True)
class RelationSettings:
    """`max_body`, `max_vars` and `recursion` take the place of what the `bias` says."""

    bias: Bias = field(default_factory=Bias)
    known: Program | None = None
    max_body: int | None = None
    max_vars: int | None = None
    recursion: bool | None = None
    time_limit: float = 60.0

    def __post_init__(self) -> None:
        require_count("max_body", self.max_body, 1, optional=True)
        require_count("max_vars", self.max_vars, 1, optional=True)
        if not self.time_limit > 0:
            raise SettingError(f"time_limit must be a number of seconds above 0, not {self.time_limit!r}")
        if self.known is not None and not isinstance(self.known, Program):
            raise SettingError(
                "known must be a program of rules: use neurorules.load(path) or neurorules.parse(text)"
            )

    @property
    def whole_bias(self) -> Bias:
        own: dict[str, Any] = {
            "max_body": self.max_body,
            "max_vars": self.max_vars,
            "recursion": self.recursion,
        }
        return replace(self.bias, **{name: value for name, value in own.items() if value is not None})


@dataclass(frozen=True, kw_only=True)
class RelationSummary:
    """The accuracies are those of the printed program. `rules` and `literals` count what was learned."""

    target: str
    facts: int
    positives: int
    negatives: int
    rules: int
    literals: int
    train_accuracy: float
    test_accuracy: float | None
    timed_out: bool
    notes: tuple[str, ...]

    @property
    def accuracy(self) -> float:
        return self.train_accuracy if self.test_accuracy is None else self.test_accuracy

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "notes": list(self.notes), "accuracy": self.accuracy}

    def __str__(self) -> str:
        size = f"{counted(self.rules, 'rule')} with {counted(self.literals, 'literal')}"
        examples = f"{self.positives:,} positive and {self.negatives:,} negative examples"
        held_out = (
            "" if self.test_accuracy is None else f", {percent(self.test_accuracy)} on the test examples"
        )
        lines = [
            f"Learned {size} for {self.target}, from {counted(self.facts, 'fact')} and {examples}.",
            f"Accuracy: {percent(self.train_accuracy)} on the training examples{held_out}.",
        ]
        return "\n".join([*lines, *self.notes])


def learn_relations(
    data: PathLike,
    *,
    target: str | None = None,
    known: Program | None = None,
    test: PathLike | None = None,
    max_body: int | None = None,
    max_vars: int | None = None,
    recursion: bool | None = None,
    time_limit: float = RelationSettings.time_limit,
    seed: int = 0,
    progress: bool = False,
) -> Learned[Program, RelationSummary]:
    """Learn rules with variables from facts. The result has the program as `model`, and a `summary`.

    `data` is a folder with `bk.pl`, `exs.pl` and perhaps `bias.pl`, a file of facts, or a folder of CSV
    files. For the last two, `target` names the predicate to learn, as in "grandparent/2". `test` is more such
    data, used only to report accuracy.
    """
    examples, bias = read_task(data, target)
    settings = RelationSettings(
        bias=bias,
        known=known,
        max_body=max_body,
        max_vars=max_vars,
        recursion=recursion,
        time_limit=time_limit,
    )
    held_out = None if test is None else read_test(test, examples)
    return learn(examples, settings, Run(seed=seed, progress=progress), held_out)


def learn(
    examples: Examples, settings: RelationSettings, run: Run, test: Examples | None = None
) -> Learned[Program, RelationSummary]:
    start, rng, bias = time.monotonic(), np.random.default_rng(run.seed), settings.whole_bias
    known = _known_rules(settings.known or Program(()), examples.target)
    if not examples.labels.any():
        raise DataError(f"{examples.name}: there is no positive example of {examples.target} to learn from")
    space, notes = _space(examples, known, bias, run.seed), []
    if closed := bool(examples.labels.all()):
        examples, note = with_negatives(examples, space, rng)
        notes.append(note)
    fixed = (
        probabilities(known.statements, examples)
        if examples.target in known.defined
        else np.zeros(len(examples))
    )
    picked = np.sort(rng.permutation(len(examples))[:_MOST_EXAMPLES])
    used = examples.take(picked)
    objective = Objective(used.labels, (fixed[picked] > 0.5) * EVERY_WORLD, certain=space.certain)
    bases, steps = _known_bodies(known, examples)
    recursive = bias.recursion or bool(steps)
    budget = Budget(start + settings.time_limit * (1 - _TIME_FOR_RECURSION * recursive))
    search = Search(space, used.atoms, objective, budget, rng)
    with run.bar("Searching for rules", MOST_ROUNDS) as advance:
        search.run(advance)
        timed_out, budget.deadline = budget.out_of_time, start + settings.time_limit
        theory = Theory(search.rules, [], search.union(search.chosen), search.cost)
        theory = with_recursion(search, bases, steps) if recursive else theory
    if timed_out := timed_out or budget.out_of_time:
        notes.append(
            f"The time limit of {settings.time_limit:g} s ended the search; these are the best rules so far."
        )
    if not theory.bases and not theory.steps:
        notes.append("No rule explains enough examples to be worth its length.")
    if objective.errors(theory.cover) and space.max_body in map(len, theory.bases):
        longest = counted(space.max_body, "literal")
        notes.append(f"A rule has {longest}, the most allowed. A higher --max-body may leave fewer mistakes.")
    if closed:
        theory = theory._replace(bases=[anchored(body, space) for body in theory.bases])
    program = write_program(theory, objective.shares(theory.cover), space, used, known, fixed[picked])
    if test is not None and test.labels.all():
        test, _ = with_negatives(test, _space(test, known, bias, run.seed), rng)
    summary = RelationSummary(
        target=str(examples.target),
        facts=len(examples.facts),
        positives=int(examples.labels.sum()),
        negatives=int((~examples.labels).sum()),
        rules=len(theory.bases) + len(theory.steps),
        literals=sum(map(len, theory.bases)) + sum(len(step.body) + 1 for step in theory.steps),
        train_accuracy=_accuracy(program, examples),
        test_accuracy=None if test is None else _accuracy(program, test),
        timed_out=timed_out,
        notes=tuple(notes),
    )
    return Learned(program, summary)


def _accuracy(program: Program, examples: Examples) -> float:
    return float(np.mean((probabilities(program.statements, examples) > 0.5) == examples.labels))


def _known_rules(known: Program, target: Signature) -> Program:
    if known.vocabulary or known.relation not in (None, target):
        raise SettingError(
            f"{known.source.name} does not hold rules for {target}: it declares another target"
        )
    questions = [clause for clause in known.clauses if is_question(clause)]
    return replace(known, statements=tuple(each for each in known.statements if each not in questions))


def _known_bodies(known: Program, examples: Examples) -> tuple[list[Body], list[Step]]:
    """The known rules that recursion can build on."""
    bases, steps = [], []
    for clause in known.clauses:
        with suppress(NotAJoin):
            if clause.heads[0].atom.signature == examples.target:
                body = to_body(clause, examples.facts.constants)
                if step := as_step(body, examples.target):
                    steps.append(step)
                elif all(literal.predicate != examples.target for literal in body):
                    bases.append(body)
    return bases, steps


def _space(examples: Examples, known: Program, bias: Bias, seed: int) -> Space:
    target, facts = examples.target, examples.facts.including(known.statements)
    database = Database(facts, seed)
    helpers = [each for each in facts.predicates if each in known.defined]
    barred = {*CallGraph(facts.program.clauses).depending_on([target]), *RESERVED}
    allowed = dict.fromkeys([*(bias.body or facts.predicates), *helpers])
    wanted = [each for each in allowed if each.arity and each not in barred]
    tables, inputs = tabulate(wanted, database, examples, bias.inputs)
    if not tables:
        raise DataError(f"{examples.name}: there are no facts, beside those of {target}, for rules to use")
    types = infer_types({target: examples.atoms, **tables}, target, bias.types, facts)
    return Space(database, target, examples.atoms, types, replace(bias, inputs=inputs))
