"""A table as training examples: the flags that choose its columns, and a line on how each was read."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from neurorules.cli.output import note
from neurorules.cli.tables import open_table, pairs, recall, remembered_option
from neurorules.errors import SettingError
from neurorules.formats.tables import (
    KINDS,
    Table,
    encode,
    encode_labels,
    infer_vocabulary,
    labelled,
)
from neurorules.formats.tables.inference import missing_cells
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.dates import cell_value
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.learn.tables import Examples
from neurorules.tabular.rows import Rows
from neurorules.words import counted, listed

_NAME_WIDTH = 32
_VALUES_WIDTH = 50

COLUMN_OPTIONS = [
    remembered_option(
        "--kind", f"Read a column as {', '.join(KINDS)}. Repeatable.", metavar="COLUMN=KIND", multiple=True
    ),
    remembered_option("--ignore", "Leave a column out. Repeatable.", metavar="COLUMN", multiple=True),
]


def table_examples(data: Path, test: Path | None, target: str | None) -> Examples:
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
    return {name: kind.lower() for name, kind in pairs("kind", "COLUMN=KIND, such as zip=categorical")}


def without_ignored(table: Table) -> Table:
    ignored = {table.position(name, " to ignore") for name in _ignored(table)}
    kept = [place for place in range(len(table.header)) if place not in ignored]
    return replace(
        table, header=tuple(table.header[k] for k in kept), columns=tuple(table.columns[k] for k in kept)
    )


def _ignored(table: Table) -> list[str]:
    """`--ignore a,b` names two columns, unless one is called just that."""
    settings = recall("ignore") or ()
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
