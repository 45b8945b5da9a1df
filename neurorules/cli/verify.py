"""`neurorules verify`"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import click

from neurorules.cli.output import FILE, emit, json_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.models.data import DataFile
from neurorules.operations import verify as verifying


def _once(_context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """Click would keep the last of several, and the others would look proved."""
    if len(values) > 1:
        raise click.BadParameter("give it once: each run verifies one property")
    return values[0] if values else None


_property_option = partial(click.option, multiple=True, callback=_once)


@click.command()
@click.argument("model", type=FILE)
@_property_option(
    "--never",
    metavar="GOAL",
    help="No row satisfies GOAL, in which a class's atom means that it is predicted.",
)
@_property_option(
    "--increasing", metavar="COLUMN", help="Raising COLUMN never lowers the class's probability."
)
@_property_option(
    "--decreasing", metavar="COLUMN", help="Raising COLUMN never raises the class's probability."
)
@click.option("--class", "class_", metavar="CLASS", help="The class for --increasing or --decreasing.")
@click.option("--data", type=FILE, help="A table: also count its rows that break the property.")
@target_option
@reading_options
@json_option
def verify(model: Path, data: Path | None, as_json: bool, **settings: Any) -> None:
    """Prove that MODEL keeps a property on every possible row, or show a row that breaks it.

    The exit status is 0 for a proof, and 1 if the property is broken or undecided.
    """
    result = verifying.verify(model, data and DataFile(data, table_layout()), **settings)
    emit(result, as_json)
    if not result:
        raise click.exceptions.Exit(1)
