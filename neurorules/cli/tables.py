"""The options that say how to read a table, and the reading that the commands share.

The options keep their values in click's context, so a command that has them takes no more parameters.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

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
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.vocabulary import Column, Kind, Vocabulary, plain_number
from neurorules.tabular.rows import MISSING, Rows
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
        "--dates", "Whether 01/02/2024 has the day or the month first.", type=click.Choice(["dmy", "mdy"])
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
        missing=tuple(word.strip() for word in _recall("missing") or ()),
        sheet=_recall("sheet"),
        encoding=_recall("encoding"),
        max_cells=_recall("max_cells") or Layout.max_cells,
    )


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows that have a label, and where each stands among all the table's rows, counted from 0.

    In test rows, a class that training never saw is -1.
    """

    rows: Rows
    labels: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True, eq=False)
class JobTables:
    vocabulary: Vocabulary
    train: Labelled
    test: Labelled | None


class Job(Protocol):
    @property
    def data(self) -> Path: ...
    @property
    def test(self) -> Path | None: ...
    @property
    def target(self) -> str | None: ...


def read_job(job: Job) -> JobTables:
    """Read the training and test tables, and say on standard error how each column was read."""
    if job.data == job.test == Path("-"):
        raise SettingError("standard input can hold the training table or the test table, not both")
    table = open_table(job.data)
    if job.target is None:
        columns = listed([shown(name) for name in table.header], 30)
        raise SettingError(f"name the column to predict with --target. {table.name} has {columns}.")
    vocabulary = infer_vocabulary(table, job.target, kinds=_kinds(), ignore=_ignored(table))
    train = _labelled(table, vocabulary)
    note(f"{table.name}: {counted(len(train.rows), 'row')}\n{describe(vocabulary, train.rows)}")
    return JobTables(vocabulary, train, _labelled(open_table(job.test), vocabulary) if job.test else None)


def _labelled(table: Table, vocabulary: Vocabulary) -> Labelled:
    kept = labelled(table, vocabulary)
    return Labelled(
        encode(kept, vocabulary), encode_labels(kept, vocabulary), np.searchsorted(table.lines, kept.lines)
    )


def _kinds() -> dict[str, str]:
    kinds = {}
    for setting in _recall("kind") or ():
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise SettingError(f"--kind takes COLUMN=KIND, such as zip=categorical, not {setting!r}")
        kinds[name.strip()] = kind.strip().lower()
    return kinds


def _ignored(table: Table) -> list[str]:
    """`--ignore a,b` names two columns, unless one is called just that."""
    settings = _recall("ignore") or ()
    return [
        name.strip()
        for setting in settings
        for name in ([setting] if table.has(setting) else setting.split(","))
    ]


def describe(vocabulary: Vocabulary, rows: Rows | None = None, *, limit: int = 60) -> str:
    """One line for each of the first `limit` columns, and the target. `rows` adds ranges and gaps."""
    entries: list[tuple[Column, str | None]] = [
        (column, _details(column, rows)) for column in vocabulary.columns[:limit]
    ]
    if vocabulary.target:
        entries.append((vocabulary.target, None))
    width = max((len(_printable(column.name, _NAME_WIDTH)) for column, _ in entries), default=0)
    lines = [
        f"  {_printable(column.name, _NAME_WIDTH):{width}}  "
        + (f"{_kind(column):11}  {details}" if details is not None else f"{'target':11}  {_values(column)}")
        for column, details in entries
    ]
    if rest := Counter(_kind(column) for column in vocabulary.columns[limit:]):
        summary = ", ".join(f"{count:,} {kind}" for kind, count in rest.most_common())
        lines.insert(limit, f"  and {rest.total():,} more: {summary}")
    return "\n".join(line.rstrip() for line in lines)


def _kind(column: Column) -> str:
    return "date" if column.date else column.kind.value


def _details(column: Column, rows: Rows | None) -> str:
    cells = rows.cells[column.predicate] if rows else None
    parts = [_range(cells) if column.kind is Kind.NUMERIC else _values(column)]
    if cells is not None:
        missing = np.count_nonzero(np.isnan(cells) if column.kind is Kind.NUMERIC else cells == MISSING)
        parts.append(f"{missing:,} missing" if missing else "")
    elif column.optional:
        parts.append("some missing")
    if column.predicate != column.name:
        parts.append(f"{column.predicate} in rules")
    return "; ".join(filter(None, parts))


def _range(cells: np.ndarray | None) -> str:
    if cells is None or np.isnan(cells).all():
        return ""
    return " to ".join(f"{plain_number(float(end)):.14g}" for end in (np.nanmin(cells), np.nanmax(cells)))


def _values(column: Column) -> str:
    texts = [_printable(as_text(value), 20) for value in column.values]
    fitting = np.searchsorted(np.cumsum([len(text) + 2 for text in texts]), _VALUES_WIDTH)
    return listed(texts, len(texts) if fitting >= len(texts) - 1 else int(fitting))


def _printable(text: str, width: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 3] + "..."
