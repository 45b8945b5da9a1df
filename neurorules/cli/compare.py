"""`neurorules compare`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from neurorules.cli.output import FILE, emit, json_option, semantics_option, target_option
from neurorules.cli.query import budget_options
from neurorules.cli.tables import reading_options, table_layout
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.operations import compare as comparing


@click.command()
@click.argument("first", type=FILE)
@click.argument("second", type=FILE)
@click.option("--data", type=FILE, help="A table, or facts: also give agreement and accuracy there.")
@click.option("--align", is_flag=True, help="First find the renaming of symbols under which they agree best.")
@click.option(
    "-q", "--query", "queries", multiple=True, metavar="ATOM", help="Compare the answers to this. Repeatable."
)
@budget_options
@semantics_option
@target_option
@reading_options
@json_option
def compare(
    first: Path, second: Path, data: Path | None, semantics: str | None, as_json: bool, **settings: Any
) -> None:
    """Prove that two models decide alike on every possible input, or show where they differ.

    The exit status is 0 if they are proved equivalent, and 1 if not.
    """
    encoding = None if data else table_layout().encoding
    one, other = [as_model(path, encoding=encoding, semantics=semantics) for path in (first, second)]
    result = comparing.compare(one, other, data and DataFile(data, table_layout()), **settings)
    emit(result, as_json)
    if not result:
        raise click.exceptions.Exit(1)
