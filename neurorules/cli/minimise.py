"""`neurorules minimise`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from neurorules.cli.output import FILE, emit, json_option, note, output_option, target_option
from neurorules.cli.tables import open_table, reading_options
from neurorules.files import check_destination
from neurorules.models.loading import save
from neurorules.operations import minimise as minimising
from neurorules.tabular.minimise import TIMEOUT


@click.command()
@click.argument("model", type=FILE)
@output_option("the result")
@click.option(
    "--data", type=FILE, help="A table that gives the columns' values, for rules with no directives."
)
@click.option(
    "--timeout",
    type=float,
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Stop then, with the shortest program so far.",
)
@target_option
@reading_options
@json_option
def minimise(model: Path, output: Path | None, data: Path | None, as_json: bool, **settings: Any) -> None:
    """Shorten rules over a table. The result is proved to decide every possible row as MODEL does."""
    if output is not None:
        check_destination(output, model, data)
    result = minimising.minimise(model, data and open_table(data), **settings)
    if output is not None:
        save(result.program, output)
    if output is None and not as_json:
        click.echo(str(result.program), nl=False)
        note(str(result))
    else:
        emit(result, as_json)
