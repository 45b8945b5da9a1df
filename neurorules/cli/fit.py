"""`neurorules fit`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from neurorules.cli.output import FILE, emit, json_option, note, output_option
from neurorules.cli.query import budget_options
from neurorules.cli.tables import open_table, reading_options, stated_encoding
from neurorules.files import check_destination, check_ending
from neurorules.formats.evidence import is_evidence_file
from neurorules.logic.fitting import RESTARTS
from neurorules.models.loading import save
from neurorules.operations import fit as fitting


@click.command(context_settings={"show_default": True})
@click.argument("program", type=FILE)
@click.argument("examples", type=FILE, nargs=-1, required=True)
@output_option("the fitted program")
@click.option(
    "--restarts",
    type=click.IntRange(min=0),
    default=RESTARTS,
    metavar="N",
    help="How many random starts to try beside the stated one.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="One seed gives one result.")
@budget_options
@reading_options
@json_option
def fit(
    program: Path, examples: tuple[Path, ...], output: Path | None, as_json: bool, **settings: Any
) -> None:
    """Learn the t(...) probabilities of PROGRAM, and print it with them.

    EXAMPLES are evidence files, as `problog lfi` reads them, or one table with a row for each example.
    """
    if output is not None:
        check_destination(output, program, *examples)
        check_ending(output, "a program", ".nr", ".pl")
    if len(examples) == 1 and not is_evidence_file(examples[0]):
        result = fitting.fit(program, open_table(examples[0]), **settings)
    else:
        result = fitting.fit(program, examples, encoding=stated_encoding(), **settings)
    if output is not None:
        save(result.program, output)
    if output is None and not as_json:
        click.echo(str(result.program), nl=False)
        note(str(result))
    else:
        emit(result, as_json)
