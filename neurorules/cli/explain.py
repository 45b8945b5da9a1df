"""`neurorules explain`"""

from __future__ import annotations

from pathlib import Path

import click

from neurorules.cli.output import FILE, emit, json_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.models.data import DataFile
from neurorules.operations import predict


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@click.option("--row", type=int, required=True, metavar="N", help="The row to explain. Rows count from 1.")
@click.option(
    "--fix",
    "fixed",
    multiple=True,
    metavar="COLUMN",
    help="A column that the change must leave alone. Repeatable.",
)
@target_option
@reading_options
@json_option
def explain(
    model: Path, data: Path, row: int, fixed: tuple[str, ...], target: str | None, as_json: bool
) -> None:
    """Say why one row of DATA gets its class, and the smallest change that alters the answer.

    For rules it lists those that fired. For an argument graph it gives each argument's and each edge's
    contribution.
    """
    emit(predict.explain(model, DataFile(data, table_layout()), row=row, fixed=fixed, target=target), as_json)
