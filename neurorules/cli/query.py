"""`neurorules query`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from neurorules.cli.output import FILE, emit, encoding_option, json_option, semantics_option
from neurorules.errors import SettingError
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.models.loading import as_model
from neurorules.models.queries import ENGINES
from neurorules.operations import query as querying

_Function = TypeVar("_Function", bound=Callable[..., Any])


def budget_options(function: _Function) -> _Function:
    for flag, default, work in (
        ("--compile-budget", COMPILE_BUDGET, "compiling"),
        ("--max-steps", DEFAULT_BUDGET, "grounding"),
    ):
        function = click.option(
            flag,
            type=click.IntRange(min=1),
            default=default,
            show_default=True,
            metavar="N",
            help=f"The budget for {work}.",
        )(function)
    return function


@click.command(context_settings={"show_default": True})
@click.argument("models", type=FILE, nargs=-1, required=True, metavar="MODEL...")
@click.option(
    "-q",
    "--query",
    "queries",
    multiple=True,
    metavar="ATOM",
    help="Ask this, not the file's queries. Repeatable.",
)
@click.option("--explain", is_flag=True, help="Add the most probable explanation of each answer.")
@click.option("--approximate", is_flag=True, help="Estimate by sampling, with 95% intervals.")
@click.option(
    "--samples",
    type=click.IntRange(min=1),
    default=querying.SAMPLES,
    metavar="N",
    help="With --approximate: how many samples are enough.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    default=querying.TIME_LIMIT,
    metavar="SECONDS",
    help="With --approximate: when to stop with fewer.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="With --approximate: one seed gives one result.",
)
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default=ENGINES[0],
    help="ProbLog runs in a child process.",
)
@budget_options
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=querying.PROBLOG_TIMEOUT,
    metavar="SECONDS",
    help="With --engine problog: when to give up.",
)
@semantics_option
@encoding_option
@json_option
def query(
    models: tuple[Path, ...], semantics: str | None, encoding: str | None, as_json: bool, **settings: Any
) -> None:
    """Answer a program's queries, or give each argument's strength.

    Probabilities are conditional on the program's evidence. Several files count as one program.
    """
    source = click.get_current_context().get_parameter_source
    for name in ("samples", "time_limit", "seed"):
        if source(name) is ParameterSource.COMMANDLINE and not settings["approximate"]:
            raise SettingError(f"--{name.replace('_', '-')} is for estimates: add --approximate")
    loaded = [as_model(each, encoding=encoding, semantics=semantics) for each in models]
    emit(querying.query(loaded, **settings), as_json)
