"""SQLite's verdict on a query."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
from sqlglot import exp

from neurorules.errors import EngineError
from neurorules.formats.problog.checking import ExportCheck, compare_answers
from neurorules.formats.sql.cells import holds_numbers
from neurorules.formats.tables import Table
from neurorules.formats.tables.text import as_text
from neurorules.language.dates import cell_value
from neurorules.language.vocabulary import Column, Value
from neurorules.tabular.model import most_probable
from neurorules.tabular.rows import Rows


def check_in_sqlite(
    text: str, name: str, table: Table, rows: Rows, classes: Sequence[Value], ours: np.ndarray
) -> ExportCheck:
    """`text` reads a table called `name`. `rows` are the cells of `table`, and `ours` their probabilities."""
    cells = {column.name: _stored(table, rows, column) for column in rows.vocabulary.columns}
    cells = cells or {"row": [None] * len(rows)}
    quoted, *columns = (exp.to_identifier(each, quoted=True).sql("sqlite") for each in (name, *cells))
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE {quoted} ({', '.join(columns)})")
            marks = ", ".join("?" * len(columns))
            database.executemany(f"INSERT INTO {quoted} VALUES ({marks})", zip(*cells.values(), strict=True))
            answers = database.execute(text).fetchall()
    except sqlite3.Error as error:
        raise EngineError(f"SQLite {sqlite3.sqlite_version} cannot run the query: {error}") from None
    theirs = np.array([answer[1:] for answer in answers], float)
    verdict = compare_answers(ours, theirs, [f"P({value})" for value in classes], engine="SQLite")
    for row, (label, (prediction, *_)) in enumerate(zip(most_probable(ours), answers, strict=True), 1):
        if verdict and prediction not in (classes[label], as_text(classes[label])):
            worst = f"the prediction on row {row}: {prediction} against our {classes[label]}"
            return replace(verdict, max_difference=1.0, worst=worst)
    return verdict


def _stored(table: Table, rows: Rows, column: Column) -> list[Value | None]:
    """As a database would hold them: words as the table spells them, and numbers and dates typed."""
    if holds_numbers(column) or (position := table.find(column.name)) is None:
        return [cell_value(column, rows.value(column, row)) for row in range(len(rows))]
    cells = table.columns[position]
    texts = [None if text in table.layout.missing else text for text in cells.texts()]
    return [texts[code] for code in cells.codes.tolist()]
