"""`neurorules demo`"""

from __future__ import annotations

import io
import json
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from neurorules.cli.learning.job import DEVICE
from neurorules.cli.learning.symbols import EPOCHS
from neurorules.cli.output import FILE, emit_json, json_option, note
from neurorules.errors import FileError

if TYPE_CHECKING:
    from neurorules.datasets.digits import Digits

_TABLES = ("tic-tac-toe", "mushroom")
_ADDITION = "mnist-addition"
_CONCEPTS = ("xor", "trigonometry", "dot", "mutagenicity")
_SMALL = "scikit-learn's bundled 8 × 8 digits"


@click.command(params=[EPOCHS, DEVICE])
@click.argument("name", type=click.Choice([*_TABLES, _ADDITION, *_CONCEPTS]), default=_TABLES[0])
@click.option("-o", "--output", type=FILE, help="A folder to keep the files in.  [default: a temporary one]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="One seed gives one result.")
@click.option("--digits", is_flag=True, help=f"{_ADDITION}: use {_SMALL}, which need no download.")
@json_option
def demo(name: str, output: Path | None, seed: int, digits: bool, as_json: bool, **training: Any) -> None:
    """Run a whole workflow on a known problem. The default, tic-tac-toe, needs no download."""
    from neurorules.experiments.demos import Demo, addition_demo, table_demo

    flags = {f"--{flag}": value for flag, value in training.items() if value is not None}
    if name != _ADDITION and (flags or digits):
        raise click.UsageError(f"{next(iter(flags), '--digits')} works only with {_ADDITION}")
    folder = _folder(output, name)
    shown = Demo(folder, seed, note if as_json else click.echo, partial(_command, folder, as_json))
    if name in _TABLES:
        result = table_demo(shown, name)
    elif name == _ADDITION:
        passed = "".join(f" {flag} {shlex.quote(str(value))}" for flag, value in flags.items())
        result = addition_demo(shown, _digits(bundled=digits), passed)
    else:
        from neurorules.experiments.dcr_demo import concept_demo

        result = concept_demo(shown, name)
    if as_json:
        emit_json(result | {"output": folder})


def _command(folder: Path, as_json: bool, line: str) -> dict[str, Any]:
    """A negative verdict is a result like any other here, so its exit status is ignored."""
    click.echo(f"\n$ neurorules {line}", err=as_json)
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    name, command, arguments = root.command.resolve_command(root, shlex.split(line) + ["--json"] * as_json)
    assert command is not None
    printed = io.StringIO()
    with (
        chdir(folder),
        redirect_stdout(printed if as_json else sys.stdout),
        suppress(click.exceptions.Exit),
        command.make_context(name, arguments, root) as context,
    ):
        command.invoke(context)
    return json.loads(printed.getvalue() or "{}")


def _folder(output: Path | None, name: str) -> Path:
    """It outlives the demo, so that the files can be read afterwards."""
    if output is None:
        return Path(tempfile.mkdtemp(prefix=f"neurorules-{name}-"))
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {output}: {error.strerror}") from None
    return output


def _digits(*, bundled: bool) -> Digits:
    from neurorules.datasets.digits import bundled_digits, mnist

    try:
        return bundled_digits() if bundled else mnist()
    except FileError as error:
        if not sys.stdin.isatty():
            raise FileError(f"{error} Or add --digits, to run on {_SMALL}.") from None
        note(str(error))
        click.confirm(f"Run on {_SMALL} instead?", default=True, abort=True, err=True)
        return bundled_digits()
