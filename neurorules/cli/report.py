"""`neurorules report`"""

from __future__ import annotations

from pathlib import Path

import click

from neurorules.cli.output import FILE, emit_json, json_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.files import check_destination, check_ending
from neurorules.models.data import DataFile
from neurorules.report.page import make_report


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, metavar="OUT.html", help="The page to write.")
@click.option("--known", type=FILE, metavar="FILE", help="A program or a graph to compare the model with.")
@click.option(
    "--train",
    type=FILE,
    metavar="TABLE",
    help="The table that MODEL was learned from, for the tree and the logistic regression beside it.  "
    "[default: cross-validate them on DATA]",
)
@target_option
@reading_options
@json_option
def report(
    model: Path,
    data: Path,
    output: Path,
    known: Path | None,
    train: Path | None,
    target: str | None,
    as_json: bool,
) -> None:
    """Write one self-contained HTML page about MODEL on DATA.

    It shows the rules in words and as ProbLog, with their support. Where DATA has labels, it adds their
    precision, the confusion matrix, AUC and calibration, accuracy against size, and some mistakes.
    """
    if output == Path("-"):
        raise click.UsageError("the page needs a file: give its name after -o")
    check_destination(output, model, data, known, train)
    check_ending(output, "the page", ".html", ".htm")
    layout = table_layout()
    page = make_report(
        model, DataFile(data, layout), known=known, target=target, train=train and DataFile(train, layout)
    )
    page.save(output)
    if as_json:
        emit_json({**page.as_dict(), "output": output})
    else:
        click.echo(f"{page}\nWrote {output}.")
