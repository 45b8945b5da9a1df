"""`neurorules export`"""

from __future__ import annotations

from pathlib import Path

import click

from neurorules.cli.output import FILE, emit_json, json_option, note, output_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.files import check_destination, write_text
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.operations import export as exporting

# What a bare `--check` stands for: the model's own queries.
_OWN_QUERIES = Path("<queries>")


@click.command()
@click.argument("model", type=FILE)
@click.option(
    "--to", type=click.Choice(exporting.FORMATS), default="problog", show_default=True, help="The format."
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
@target_option
@reading_options
@json_option
def export(
    model: Path, to: str, output: Path | None, check: Path | None, target: str | None, as_json: bool
) -> None:
    """Write MODEL for ProbLog or DeepProbLog. An argument graph also exports to bag, dot and svg.

    If the check fails, the exit status is 1 and no file is written.
    """
    if output is not None:
        check_destination(output, model, check)
    if check is None:
        text, verdict = as_model(model).export(to), None
    else:
        data = None if check == _OWN_QUERIES else DataFile(check, table_layout())
        text, verdict = exporting.checked_export(model, data, to, target)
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
