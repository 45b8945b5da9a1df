"""The options that say how to read a table, and the reading that the commands share.

The options keep their values in click's context, so a command that has them takes no more parameters.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np

from neurorules.cli.output import note
from neurorules.errors import SettingError
from neurorules.formats.tables import (
    KINDS,
    Layout,
    Table,
    encode,
    encode_labels,
    infer_vocabulary,
    labelled,
    read_table,
)
from neurorules.formats.tables.inference import missing_cells
from neurorules.formats.tables.notation import parse_number
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.dates import cell_value
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.learn.tables import Examples
from neurorules.tabular.rows import Rows
from neurorules.words import counted, listed

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_NAME_WIDTH = 32
_VALUES_WIDTH = 50


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    context.meta[f"{__name__}.{option.name}"] = value


def _recall(name: str) -> Any:
    context = click.get_current_context(silent=True)
    return context.meta.get(f"{__name__}.{name}") if context else None


def _option(flag: str, description: str, **settings: Any) -> click.Option:
    return click.Option([flag], help=description, expose_value=False, callback=_remember, **settings)


READING_OPTIONS = [
    _option(
        "--no-header", "The table has no header: its columns are column1, column2 and so on.", is_flag=True
    ),
    _option(
        "--delimiter", "What separates cells, or tab or space.  [default: detected]", metavar="CHARACTER"
    ),
    _option("--decimal", "The decimal mark.  [default: detected]", type=click.Choice([".", ","])),
    _option(
        "--dates", "The order of day, month and year in 01/02/24.", type=click.Choice(["dmy", "mdy", "ymd"])
    ),
    _option("--years-from", "The first year that a two-digit year can mean.", type=int, metavar="YEAR"),
    _option(
        "--unit",
        "Multiply numbers in this unit, as in g=0.001. Repeatable.",
        metavar="UNIT=FACTOR",
        multiple=True,
    ),
    _option("--missing", "One more word for a missing cell. Repeatable.", metavar="WORD", multiple=True),
    _option("--encoding", "The table's encoding, such as cp1250.  [default: detected]", metavar="NAME"),
    _option("--sheet", "The sheet of a workbook.  [default: the first]", metavar="NAME"),
    _option(
        "--max-cells",
        f"The most cells to hold in memory.  [default: {Layout.max_cells}]",
        type=click.IntRange(1),
        metavar="N",
    ),
]
COLUMN_OPTIONS = [
    _option(
        "--kind", f"Read a column as {', '.join(KINDS)}. Repeatable.", metavar="COLUMN=KIND", multiple=True
    ),
    _option("--ignore", "Leave a column out. Repeatable.", metavar="COLUMN", multiple=True),
]


def reading_options(function: _Function) -> _Function:
    """Add `READING_OPTIONS` to a command. It goes below `click.command`, as `click.option` does."""
    vars(function).setdefault("__click_params__", []).extend(reversed(READING_OPTIONS))
    return function


def open_table(path: Path) -> Table:
    return read_table(path, table_layout())


def table_layout() -> Layout:
    return Layout(
        header=not _recall("no_header"),
        delimiter=_DELIMITER_NAMES.get(_recall("delimiter"), _recall("delimiter")),
        decimal=_recall("decimal"),
        dates=_recall("dates"),
        years_from=_recall("years_from"),
        units={unit: _factor(factor) for unit, factor in _pairs("unit", "UNIT=FACTOR, such as g=0.001")},
        missing=tuple(word.strip() for word in _recall("missing") or ()),
        sheet=_recall("sheet"),
        encoding=_recall("encoding"),
        max_cells=_recall("max_cells") or Layout.max_cells,
    )


def read_examples(data: Path, test: Path | None, target: str | None) -> Examples:
    """Read the rows that have a label, and say on standard error how each column was read."""
    if data == test == Path("-"):
        raise SettingError("standard input can hold the training table or the test table, not both")
    table = open_table(data)
    if target is None:
        columns = listed([shown(name) for name in table.header], 30)
        raise SettingError(f"name the column to predict with --target. {table.name} has {columns}.")
    vocabulary = infer_vocabulary(table, target, kinds=_kinds(), ignore=_ignored(table))
    train = _examples(table, vocabulary)
    note(f"{table.name}: {counted(len(train.rows), 'row')}\n{describe(train.rows)}")
    return replace(train, test=_examples(open_table(test), vocabulary)) if test else train


def _examples(table: Table, vocabulary: Vocabulary) -> Examples:
    kept = labelled(table, vocabulary)
    positions = np.searchsorted(table.lines, kept.lines)
    return Examples(encode(kept, vocabulary), encode_labels(kept, vocabulary), np.ones(len(kept)), positions)


def _kinds() -> dict[str, str]:
    return {name: kind.lower() for name, kind in _pairs("kind", "COLUMN=KIND, such as zip=categorical")}


def _pairs(option: str, form: str) -> Iterator[tuple[str, str]]:
    for setting in _recall(option) or ():
        name, equals, value = setting.rpartition("=")
        if not equals:
            raise SettingError(f"--{option} takes {form}, not {setting!r}")
        yield name.strip(), value.strip()


def _factor(text: str) -> float:
    if (factor := parse_number(text, ".")) is None:
        raise SettingError(f"--unit takes a number as its factor, such as 0.001, not {text!r}")
    return factor


def without_ignored(table: Table) -> Table:
    ignored = {table.position(name, " to ignore") for name in _ignored(table)}
    kept = [place for place in range(len(table.header)) if place not in ignored]
    return replace(
        table, header=tuple(table.header[k] for k in kept), columns=tuple(table.columns[k] for k in kept)
    )


def _ignored(table: Table) -> list[str]:
    """`--ignore a,b` names two columns, unless one is called just that."""
    settings = _recall("ignore") or ()
    return [
        name.strip()
        for setting in settings
        for name in ([setting] if table.has(setting) else setting.split(","))
    ]


def describe(rows: Rows, *, limit: int = 60) -> str:
    """One line for each of the first `limit` columns, and one for the target."""
    columns, target = rows.vocabulary.columns, rows.vocabulary.target
    entries = [(column.name, _kind(column), _details(column, rows)) for column in columns[:limit]]
    entries += [(target.name, "target", _values(target))] if target else []
    width = max(len(_printable(name, _NAME_WIDTH)) for name, _, _ in entries)
    lines = [f"  {_printable(name, _NAME_WIDTH):{width}}  {kind:11}  {rest}" for name, kind, rest in entries]
    if more := Counter(_kind(column) for column in columns[limit:]):
        summary = ", ".join(f"{count:,} {kind}" for kind, count in more.most_common())
        lines.insert(limit, f"  and {more.total():,} more: {summary}")
    return "\n".join(line.rstrip() for line in lines)


def _kind(column: Column) -> str:
    return "date" if column.date else column.kind.value


def _details(column: Column, rows: Rows) -> str:
    cells = rows.cells[column.predicate]
    missing = missing_cells(column, cells)
    parts = [_range(column, cells[~missing]) if column.kind is Kind.NUMERIC else _values(column)]
    parts += [f"{missing.sum():,} missing"] if missing.any() else []
    parts += [f"{column.predicate} in rules"] if column.predicate != column.name else []
    return "; ".join(parts)


def _range(column: Column, cells: np.ndarray) -> str:
    ends = (cell_value(column, float(end)) for end in (cells.min(), cells.max()))
    return " to ".join(end if isinstance(end, str) else f"{end:.14g}" for end in ends)


def _values(column: Column) -> str:
    texts = [_printable(as_text(value), 20) for value in column.values]
    fitting = np.searchsorted(np.cumsum([len(text) + 2 for text in texts]), _VALUES_WIDTH)
    return listed(texts, len(texts) if fitting >= len(texts) - 1 else int(fitting))


def _printable(text: str, width: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 3] + "..."
