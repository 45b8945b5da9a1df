"""`neurorules export`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from neurorules.cli.output import (
    FILE,
    emit_json,
    json_option,
    note,
    output_option,
    semantics_option,
    target_option,
)
from neurorules.cli.tables import reading_options, table_layout
from neurorules.files import check_destination, check_ending, write_text
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.operations import export as exporting

# What a bare `--check` stands for: the model's own queries.
_OWN_QUERIES = Path("<queries>")


@click.command()
@click.argument("model", type=FILE)
@click.option(
    "--to",
    type=click.Choice(list(exporting.FORMATS)),
    default="problog",
    help="The format.  [default: the one that the output's ending names, or else problog]",
)
@output_option("it")
@click.option(
    "--check",
    type=FILE,
    is_flag=False,
    flag_value=_OWN_QUERIES,
    metavar="[DATA]",
    help="Run the real engine on the export, for each row of DATA or else for the model's own queries, "
    "and compare its probabilities with ours.",
)
@click.option(
    "--table", metavar="NAME", help="For sql: the table or view that the query reads.  [default: data]"
)
@click.option("--dialect", metavar="NAME", help="For sql: such as duckdb or postgres.  [default: sqlite]")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="For sql: also select this column, such as a key. Repeatable.",
)
@semantics_option
@target_option
@reading_options
@json_option
def export(
    model: Path,
    to: str,
    output: Path | None,
    check: Path | None,
    semantics: str | None,
    target: str | None,
    as_json: bool,
    **sql: Any,
) -> None:
    """Write MODEL for ProbLog or DeepProbLog, or as SQL. An argument graph also exports to bag, dot and svg.

    If the check fails, the exit status is 1 and no file is written.
    """
    if output is not None:
        check_destination(output, model, check)
        if click.get_current_context().get_parameter_source("to") is ParameterSource.DEFAULT:
            to = next((name for name, own in exporting.FORMATS.items() if output.suffix.lower() in own), to)
    sql = {name: value for name, value in sql.items() if value not in (None, ())}
    if sql and to != "sql":
        raise click.UsageError(f"--{next(iter(sql))} goes with --to sql")
    data = None if check is None or check == _OWN_QUERIES else DataFile(check, table_layout())
    loaded = as_model(model, encoding=None if data else table_layout().encoding, semantics=semantics)
    text, verdict = "" if check else exporting.exported(loaded, to, **sql), None
    if output is not None:
        check_ending(output, f"an export to {to}", *exporting.FORMATS[to])
    if check is not None:
        text, verdict = exporting.checked_export(loaded, data, to, target, **sql)
    passed = verdict is None or verdict.passed
    if output is not None and passed:
        write_text(output, text)
    if as_json:
        checks = {"checked": 0, "max_difference": None} if verdict is None else verdict.as_dict()
        emit_json({**checks, "output": output if passed else None, "text": None if output else text})
    elif output is None:
        click.echo(text, nl=False)
    if verdict is not None and not as_json:
        (note if output is None else click.echo)(str(verdict))
    if not passed:
        raise click.exceptions.Exit(1)
