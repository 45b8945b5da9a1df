"""`neurorules query`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from neurorules.cli.output import FILE, emit, json_option, semantics_option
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
@click.argument("model", type=FILE)
@click.option(
    "-q",
    "--query",
    "queries",
    multiple=True,
    metavar="ATOM",
    help="Ask this, not the file's queries. Repeatable.",
)
@click.option("--explain", is_flag=True, help="Add the most probable explanation of each answer.")
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default=ENGINES[0],
    help="ProbLog runs in a child process and has more built-ins.",
)
@budget_options
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=querying.PROBLOG_TIMEOUT,
    metavar="SECONDS",
    help="The time that ProbLog may take.",
)
@semantics_option
@json_option
def query(model: Path, semantics: str | None, as_json: bool, **settings: Any) -> None:
    """Answer a program's queries, or give each argument's strength.

    Probabilities are exact, and conditional on the program's evidence.
    """
    emit(querying.query(as_model(model, semantics=semantics), **settings), as_json)
