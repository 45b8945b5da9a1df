"""`query`: one entry point for both engines, and for a model of any kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from neurorules.language.parser import join_programs
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.models.loading import as_model
from neurorules.models.queries import Engine, Question, parse_goals

PROBLOG_TIMEOUT = 60.0
SAMPLES = 50_000
TIME_LIMIT = 10.0


def query(
    model: Any,
    queries: str | Sequence[str] = (),
    *,
    explain: bool = False,
    engine: Engine = "neurorules",
    max_steps: int = DEFAULT_BUDGET,
    compile_budget: int = COMPILE_BUDGET,
    timeout: float = PROBLOG_TIMEOUT,
    approximate: bool = False,
    samples: int = SAMPLES,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
) -> Any:
    """The exact probability of each query given the program's evidence, or each argument's strength.

    `queries`, such as `"path(a, X)"`, take the place of the program's own. `explain` adds each answer's
    most probable explanation. `max_steps` and `compile_budget` limit our engine; `timeout`, in seconds,
    limits ProbLog. `model` may be a list of programs or files, which count as one program.

    `approximate` estimates each probability, with a 95% interval, from `samples` random worlds that agree
    with the evidence, or from as many as `time_limit` seconds give.

    >>> query(parse("0.5::a. b :- a. query(b)."))["b"]
    0.5
    """
    question = Question(
        goals=parse_goals(queries),
        explain=explain,
        engine=engine,
        max_steps=max_steps,
        compile_budget=compile_budget,
        timeout=timeout,
        approximate=approximate,
        samples=samples,
        time_limit=time_limit,
        seed=seed,
    )
    if isinstance(model, list | tuple) and model:
        parts = [as_model(each) for each in model]
        model = join_programs([part.rules("queried together") for part in parts]) if parts[1:] else parts[0]
    return as_model(model).query(question)
