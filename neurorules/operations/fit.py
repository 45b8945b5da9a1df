"""`fit`: learn a program's `t(...)` probabilities from an evidence file or a table."""

from __future__ import annotations

import os
from typing import Any

from neurorules.errors import SettingError
from neurorules.formats.evidence import is_evidence_file, read_evidence
from neurorules.language.program import Program
from neurorules.logic import fitting
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.models.loading import as_model


def fit(
    program: Any,
    examples: Any,
    *,
    restarts: int = fitting.RESTARTS,
    seed: int = 0,
    encoding: str | None = None,
    max_steps: int = DEFAULT_BUDGET,
    compile_budget: int = COMPILE_BUDGET,
) -> fitting.FittedProgram:
    """The program with the `t(...)` probabilities under which the examples are most likely.

    `examples` is an evidence file of `problog lfi`, a list of such files, or a table with one row for each
    example. The search runs from the stated starts, and from `restarts` random ones. `encoding` is that
    of the program's file and the evidence files.

    >>> print(fit(parse("t(_)::rain."), {"rain": [True, False, False, False]}).program)
    0.25::rain.
    <BLANKLINE>
    """
    for name, value, least in (
        ("restarts", restarts, 0),
        ("seed", seed, 0),
        ("compile_budget", compile_budget, 1),
    ):
        if not isinstance(value, int) or value < least:
            raise SettingError(f"{name} must be a whole number of at least {least}, not {value!r}")
    rules = as_model(program, encoding=encoding).rules("fitted")
    return fitting.fit(
        rules,
        _read(examples, rules, max_steps, encoding),
        restarts=restarts,
        seed=seed,
        max_steps=max_steps,
        compile_budget=compile_budget,
    )


def _read(examples: Any, program: Program, budget: int, encoding: str | None) -> fitting.Examples:
    paths = examples if isinstance(examples, list | tuple) else [examples]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        tables = [path for path in paths if not is_evidence_file(path)]
        if not tables:
            return read_evidence(paths, program, budget, encoding)
        if len(paths) > 1:
            raise SettingError(f"{os.fspath(tables[0])} is a table: fit to one table, or to evidence files")
        (examples,) = tables
    from neurorules.models.data import to_table
    from neurorules.models.observations import table_examples

    return table_examples(to_table(examples), program)
