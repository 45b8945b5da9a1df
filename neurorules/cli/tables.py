"""The options that say how to read a table. The readers are imported late, so that a command starts fast.

The options keep their values in click's context, so a command that has them takes no more parameters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from neurorules.errors import SettingError
from neurorules.files import MAX_CELLS

if TYPE_CHECKING:
    from neurorules.formats.tables import Layout, Table

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    context.meta[f"{__name__}.{option.name}"] = value


def recall(name: str) -> Any:
    context = click.get_current_context(silent=True)
    return context.meta.get(f"{__name__}.{name}") if context else None


def remembered_option(flag: str, description: str, **settings: Any) -> click.Option:
    return click.Option([flag], help=description, expose_value=False, callback=_remember, **settings)


READING_OPTIONS = [
    remembered_option(
        "--no-header", "The table has no header: its columns are column1, column2 and so on.", is_flag=True
    ),
    remembered_option(
        "--delimiter", "What separates cells, or tab or space.  [default: detected]", metavar="CHARACTER"
    ),
    remembered_option("--decimal", "The decimal mark.  [default: detected]", type=click.Choice([".", ","])),
    remembered_option(
        "--dates", "The order of day, month and year in 01/02/24.", type=click.Choice(["dmy", "mdy", "ymd"])
    ),
    remembered_option(
        "--years-from", "The first year that a two-digit year can mean.", type=int, metavar="YEAR"
    ),
    remembered_option(
        "--unit",
        "Multiply numbers in this unit, as in g=0.001. Repeatable.",
        metavar="UNIT=FACTOR",
        multiple=True,
    ),
    remembered_option(
        "--missing", "One more word for a missing cell. Repeatable.", metavar="WORD", multiple=True
    ),
    remembered_option(
        "--encoding", "The table's encoding, such as cp1250.  [default: detected]", metavar="NAME"
    ),
    remembered_option("--sheet", "The sheet of a workbook.  [default: the first]", metavar="NAME"),
    remembered_option(
        "--max-cells",
        f"The most cells to hold in memory.  [default: {MAX_CELLS}]",
        type=click.IntRange(1),
        metavar="N",
    ),
]


def reading_options(function: _Function) -> _Function:
    """Add `READING_OPTIONS` to a command. It goes below `click.command`, as `click.option` does."""
    vars(function).setdefault("__click_params__", []).extend(reversed(READING_OPTIONS))
    return function


def open_table(path: Path) -> Table:
    from neurorules.formats.tables import read_table

    return read_table(path, table_layout())


def stated_encoding() -> str | None:
    return recall("encoding")


def table_layout() -> Layout:
    from neurorules.formats.tables import Layout

    return Layout(
        header=not recall("no_header"),
        delimiter=_DELIMITER_NAMES.get(recall("delimiter"), recall("delimiter")),
        decimal=recall("decimal"),
        dates=recall("dates"),
        years_from=recall("years_from"),
        units={unit: _factor(factor) for unit, factor in pairs("unit", "UNIT=FACTOR, such as g=0.001")},
        missing=tuple(word.strip() for word in recall("missing") or ()),
        sheet=recall("sheet"),
        encoding=stated_encoding(),
        max_cells=recall("max_cells") or MAX_CELLS,
    )


def pairs(option: str, form: str) -> Iterator[tuple[str, str]]:
    for setting in recall(option) or ():
        name, equals, value = setting.rpartition("=")
        if not equals:
            raise SettingError(f"--{option} takes {form}, not {setting!r}")
        yield name.strip(), value.strip()


def _factor(text: str) -> float:
    from neurorules.formats.tables.notation import parse_number

    if (factor := parse_number(text, ".")) is None:
        raise SettingError(f"--unit takes a number as its factor, such as 0.001, not {text!r}")
    return factor
