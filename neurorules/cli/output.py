"""How commands report: results on standard output, everything else on standard error."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

import click

_Function = TypeVar("_Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False, allow_dash=True)
"""Our own readers and writers say what is wrong with a path, so click checks nothing."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The file's encoding, such as cp1250.  [default: detected]"
)
semantics_option = click.option(
    "--semantics",
    metavar="NAME",
    help="For an argument graph, such as a .bag file: mlp, dfquad, euler or quadratic_energy.",
)
target_option = click.option(
    "--target", metavar="COLUMN", help="What is predicted, where the model does not declare it."
)


def output_option(what: str) -> Callable[[_Function], _Function]:
    """`-o FILE`. The command gets None for standard output, whether by default or as `-`."""
    return click.option(
        "-o",
        "--output",
        type=FILE,
        callback=lambda _context, _option, path: None if path == Path("-") else path,
        help=f"Where to write {what}.  [default: standard output]",
    )


class Result(Protocol):
    def as_dict(self) -> dict[str, Any]: ...


def emit(result: Result, as_json: bool) -> None:
    if as_json:
        emit_json(result.as_dict())
    elif text := str(result).rstrip("\n"):
        click.echo(text)


def emit_json(content: dict[str, Any]) -> None:
    import json  # a query that prints text starts sooner without it

    click.echo(json.dumps(_plain(content), ensure_ascii=False, allow_nan=False))


def note(text: str) -> None:
    click.echo(text, err=True)


def _plain(value: Any) -> Any:
    """JSON has no NaN, no infinity and no NumPy types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
