"""`neurorules fmt`"""

from __future__ import annotations

import re
from pathlib import Path

import click

from neurorules.cli.output import FILE, emit_json, encoding_option, json_option
from neurorules.errors import SettingError
from neurorules.files import decode, read_program_bytes, write_text
from neurorules.language.notation import is_plain
from neurorules.language.parser import inner_comments, make_source, read_statements
from neurorules.language.printer import lay_out, wrap

_STANDARD_INPUT = Path("-")


@click.command()
@click.argument("files", type=FILE, nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Change nothing, and exit with status 1 if a file would change.")
@encoding_option
@json_option
def fmt(files: tuple[Path, ...], check: bool, encoding: str | None, as_json: bool) -> None:
    """Rewrite programs in one layout, keeping their comments. `-` formats standard input to standard output.

    If any file has a syntax error, none is changed.
    """
    formatted = {path: _formatted(path, encoding) for path in files}
    changed = [path for path, (before, after) in formatted.items() if before != after.encode()]
    for path, (_, text) in formatted.items():
        if path == _STANDARD_INPUT and not check:
            if not as_json:
                click.echo(text, nl=False)
            continue
        if path in changed and not check:
            write_text(path, text)
        if not as_json:
            click.echo(
                f"{path}: {'unchanged' if path not in changed else 'would change' if check else 'formatted'}"
            )
    if as_json:
        piped = {"text": formatted[_STANDARD_INPUT][1]} if _STANDARD_INPUT in formatted else {}
        emit_json({"changed": changed, **piped})
    if check and changed:
        raise click.exceptions.Exit(1)


def _formatted(path: Path, encoding: str | None) -> tuple[bytes, str]:
    if path.suffix.lower() in (".nrm", ".bag"):
        raise SettingError(f"{path}: only .nr and .pl programs can be formatted")
    data = read_program_bytes(path)
    return data, format_text(decode(data, str(path), encoding), str(path))


def format_text(text: str, name: str = "<program>") -> str:
    """Lay a program out, and change nothing that ProbLog would read differently."""
    statements, closing_comments = read_statements(make_source(text, name))
    return lay_out(
        (
            (statement, spelt if _stays_as_written(spelt) else wrap(statement))
            for statement, spelt in statements
        ),
        closing_comments,
    )


def _stays_as_written(spelt: str) -> bool:
    """Comments inside a clause keep their place, and so do needless quotes: to ProbLog, `'a'` is not `a`."""
    return bool(inner_comments(spelt)) or any(
        is_plain(text) for text in re.findall(r"'((?:[^'\\]|\\.|'')*)'", spelt)
    )
