"""`neurorules check`"""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from neurorules.cli.output import FILE, emit_json, json_option
from neurorules.cli.tables import open_table, reading_options, table_layout
from neurorules.errors import Diagnostic, NeurorulesError, ProgramError
from neurorules.formats.tables import Table
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.operations.check import check as check_model


@click.command()
@click.argument("files", type=FILE, nargs=-1, required=True)
@click.option("--data", type=FILE, help="A table, or facts, whose names and values the rules should use.")
@reading_options
@json_option
def check(files: tuple[Path, ...], data: Path | None, as_json: bool) -> None:
    """Find mistakes in programs: each comes with its line, its column and a suggestion.

    The exit status is 2 if a file cannot be read or parsed, 1 if one has errors, and 0 otherwise.
    """
    file = None if data is None else DataFile(data, table_layout())
    table = file if file is None or file.holds_facts else open_table(file.path)
    status, everything = 0, []
    for path in files:
        found, file_status, remark = _check_file(path, table)
        status = max(status, file_status)
        everything += found
        if not as_json:
            click.echo("\n".join(map(str, found)) or f"{path}: no mistakes found{remark}")
    if as_json:
        emit_json({"ok": status == 0, "diagnostics": [asdict(diagnostic) for diagnostic in everything]})
    raise click.exceptions.Exit(status)


def _check_file(path: Path, table: Table | DataFile | None) -> tuple[list[Diagnostic], int, str]:
    try:
        model = as_model(path, encoding=table_layout().encoding if table is None else None)
    except ProgramError as error:
        return list(error.diagnostics), 2, ""
    except NeurorulesError as error:
        return [Diagnostic(str(error), str(path))], 2, ""
    found = check_model(model, table)
    columns = [] if table is not None else model.undeclared_columns()
    remark = (
        f". It leaves these to the data, which --data would check: {', '.join(columns)}" if columns else ""
    )
    return found, int(any(diagnostic.severity == "error" for diagnostic in found)), remark
