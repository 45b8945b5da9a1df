"""A program's answers, from our engine or from real ProbLog."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from neurorules.errors import NeurorulesWarning, SettingError
from neurorules.language.parser import parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Signature, Struct, rule
from neurorules.logic import query as own_engine
from neurorules.logic.answers import Answers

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

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise SettingError(f"the engine is one of {', '.join(ENGINES)}, not {self.engine!r}")


def answer(program: Program, question: Question) -> Answers:
    if not question.goals and _QUERY not in program.defined:
        message = f"{program.source.name} asks nothing: add a line such as `query(wet).`, or pass --query"
        warnings.warn(message, NeurorulesWarning, stacklevel=4)
    if question.engine == "neurorules":
        return own_engine.query(
            program,
            question.goals or None,
            explain=question.explain,
            max_steps=question.max_steps,
            compile_budget=question.compile_budget,
        )
    if question.explain:
        raise SettingError("explanations come from our own engine: leave out --explain or --engine problog")
    return _from_problog(program, question.goals, question.timeout)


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
