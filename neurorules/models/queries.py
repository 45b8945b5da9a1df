"""A program's answers, from our engine or from real ProbLog."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias, get_args

from neurorules.errors import LimitError, NeurorulesWarning, SettingError
from neurorules.language.goals import CallGraph, calls, is_question, never_holds
from neurorules.language.parser import parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Signature, Struct, rule
from neurorules.language.vocabulary import Kind
from neurorules.logic import query as own_engine
from neurorules.logic.answers import Answers
from neurorules.words import listed

Engine: TypeAlias = Literal["neurorules", "problog"]

ENGINES = get_args(Engine)
_QUERY = Signature("query", 1)


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments of `query`."""

    goals: Sequence[Struct]
    explain: bool
    engine: Engine
    max_steps: int
    compile_budget: int
    timeout: float
    approximate: bool
    samples: int
    time_limit: float
    seed: int

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise SettingError(f"the engine is one of {', '.join(ENGINES)}, not {self.engine!r}")
        if self.approximate and (self.explain or self.engine == "problog"):
            other = "--explain" if self.explain else "--engine problog"
            raise SettingError(f"{other} is for exact answers: leave it out, or leave out --approximate")
        for name, value, least in (("samples", self.samples, 1), ("seed", self.seed, 0)):
            if not isinstance(value, Integral) or value < least:
                raise SettingError(f"{name} must be a whole number of at least {least}, not {value!r}")
        if not self.time_limit > 0:
            raise SettingError(f"the time limit must be above 0 seconds, not {self.time_limit!r}")


def answer(program: Program, question: Question) -> Answers:
    if not question.goals and _QUERY not in program.defined:
        message = f"{program.source.name} asks nothing: add a line such as `query(wet).`, or pass --query"
        warnings.warn(message, NeurorulesWarning, stacklevel=4)
    _warn_of_empty_columns(program, question.goals)
    if question.approximate:
        return _estimated(program, question)
    if question.engine == "neurorules":
        return _exact(program, question)
    if question.explain:
        raise SettingError("explanations come from our own engine: leave out --explain or --engine problog")
    return _from_problog(program, question.goals, question.timeout)


def _exact(program: Program, question: Question) -> Answers:
    try:
        return own_engine.query(
            program,
            question.goals or None,
            explain=question.explain,
            max_steps=question.max_steps,
            compile_budget=question.compile_budget,
        )
    except LimitError as error:
        has_chance = any(clause.heads[0].probability is not None for clause in program.clauses)
        if "--compile-budget" in str(error) or ("--max-steps" in str(error) and has_chance):
            raise LimitError(
                f"{error} Or estimate the answers with --approximate (approximate=True)."
            ) from None
        raise


def _estimated(program: Program, question: Question) -> Answers:
    from neurorules.logic.approximate import estimate

    return estimate(
        program,
        question.goals or None,
        samples=question.samples,
        time_limit=question.time_limit,
        seed=int(question.seed),
        max_steps=question.max_steps,
        compile_budget=question.compile_budget,
    )


def _warn_of_empty_columns(program: Program, goals: Sequence[Struct]) -> None:
    """With no row every column is false, and an answer of 0 would read like a proof for all rows."""
    if program.vocabulary is None:
        return
    clauses = [clause for clause in program.clauses if not never_holds(clause)]
    stated = [clause for clause in clauses if is_question(clause)]
    if goals:
        stated = [clause for clause in stated if clause.heads[0].atom.signature != _QUERY]
    asked = [*goals, *(term for clause in stated for term in (clause.heads[0].atom.args[0], *clause.body))]
    graph = CallGraph(clauses)
    needed = set(graph.needed_by(call.signature for call in calls(rule(Struct("asked"), asked))))
    columns = program.vocabulary.columns
    empty = [column for column in columns if column.signature in needed - graph.callees.keys()]
    if any(column.signature in graph.callees for column in columns):
        # The program has a row, in which a false or missing cell is no fact.
        empty = [column for column in empty if column.kind is not Kind.BOOLEAN and not column.optional]
    if empty:
        warnings.warn(
            f"{program.source.name} has no facts for {listed(column.name for column in empty)}, so every "
            "test of such a column fails here. To ask about all possible rows, use `verify --never`; "
            "for the rows of a table, `predict`.",
            NeurorulesWarning,
            stacklevel=5,
        )


def parse_goals(queries: str | Sequence[str]) -> list[Struct]:
    goals = []
    for text in [queries] if isinstance(queries, str) else queries:
        if not isinstance(goal := parse_term(str(text), "<query>"), Struct):
            raise SettingError(f"a query is an atom, such as `path(a, X)`, not `{text}`")
        goals.append(goal)
    return goals


def _from_problog(program: Program, goals: Sequence[Struct], timeout: float) -> Answers:
    from neurorules.formats.problog import to_problog
    from neurorules.formats.problog.engines import run_problog

    if goals:
        kept = [
            s for s in program.statements if not isinstance(s, Clause) or s.heads[0].atom.signature != _QUERY
        ]
        program = Program((*kept, *(rule(Struct("query", (goal,))) for goal in goals)), program.source)
    # Where it can, ProbLog reads the user's own text, so that its messages give the user's line numbers.
    text = program.source.text if not goals and not program.vocabulary else ""
    text = text or (to_problog(program) if program.vocabulary else str(program))
    probabilities = run_problog(text, name=program.source.name, timeout=timeout)
    logs = {atom: math.log(value) if value > 0 else -math.inf for atom, value in probabilities.items()}
    return Answers(probabilities, logs)
