"""A folder of tables, each holding one relation."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neurorules.errors import DataError
from neurorules.formats.tables import Layout, Table, read_table
from neurorules.formats.tables.notation import parse_number
from neurorules.formats.tables.text import MISSING_WORDS
from neurorules.language.matching import fold
from neurorules.language.naming import predicate_names
from neurorules.language.program import Program, Source
from neurorules.language.syntax import Clause, Signature, Struct, rule
from neurorules.language.vocabulary import plain_number
from neurorules.relational.facts import Constants, Facts

SUFFIXES = (".csv", ".tsv")
_WEIGHT_COLUMNS = ("probability", "label")
_TRUTHS = {"true": 1.0, "yes": 1.0, "pos": 1.0, "false": 0.0, "no": 0.0, "neg": 0.0}


def read_tables(paths: Sequence[Path], layout: Layout | None) -> Facts:
    """A file's name is the predicate and each row a fact. A last column `probability` or `label` weighs it.

    A row of one or two cells with a missing one is no fact. In a wider row the cell is the atom `missing`.
    """
    constants, plain, headers, uncertain = Constants(), {}, {}, list[Clause]()
    tables = [read_table(path, layout) for path in paths]
    for name, table in zip(predicate_names(path.stem for path in paths), tables, strict=True):
        chances = _chances(table)
        signature = Signature(name, len(table.header) - (chances is not None))
        rows = np.column_stack([_numbered(table, position, constants) for position in range(signature.arity)])
        kept = (rows >= 0).all(axis=1) | (signature.arity > 2)
        rows = np.where(rows < 0, constants.of_text("missing"), rows)
        chances = np.ones(len(rows)) if chances is None else chances
        plain[signature] = rows[kept & (chances == 1)]
        for index in np.flatnonzero(kept & (chances < 1)):
            uncertain.append(rule(constants.atom(name, rows[index].tolist()), probability=chances[index]))
        if table.layout.header:
            headers[signature] = tuple(each.removesuffix("_id") for each in table.predicates)
    _refuse_rows_as_headers(tables, constants)
    return Facts(constants, plain, Program(tuple(uncertain), Source(str(paths[0].parent))), headers)


def _numbered(table: Table, position: int, constants: Constants) -> np.ndarray:
    """Each cell's constant, or -1 where it is missing."""
    cells, missing = table.columns[position], {*MISSING_WORDS, *table.layout.missing}
    numbers = [-1 if text in missing else constants.of_text(_printed(text, table)) for text in cells.texts()]
    return np.array(numbers, np.int64)[cells.codes]


def _printed(text: str, table: Table) -> str:
    if text.isascii() and text.isdecimal():
        return text if text[0] != "0" or text == "0" else str(Struct(text))
    number = _number(text, table)
    return str(Struct(text)) if number is None else repr(plain_number(number))


def _number(text: str, table: Table) -> float | None:
    number = (
        parse_number(text, table.layout.decimal or table.habits.decimal or ".")
        if text[-1:].isdecimal()
        else None
    )
    return number if number is not None and np.isfinite(number) else None


def _chances(table: Table) -> np.ndarray | None:
    """None unless the last column holds truths or probabilities. Labels such as `spam` are an argument."""
    if len(table.header) < 2 or fold(table.header[-1]) not in _WEIGHT_COLUMNS:
        return None
    cells = table.columns[-1]
    chances = np.array([_TRUTHS.get(fold(text), _number(text, table)) for text in cells.texts()], float)
    wrong = ~((chances >= 0) & (chances <= 1))
    if wrong.any() and fold(table.header[-1]) == "probability":
        raise DataError(f"{table.place(len(table.header) - 1, wrong)} is not a probability from 0 to 1")
    return None if wrong.any() else chances[cells.codes]


def _refuse_rows_as_headers(tables: Sequence[Table], constants: Constants) -> None:
    cells = set(constants.texts)
    for table in tables:
        if table.layout.header and all(_printed(name, table) in cells for name in table.header):
            raise DataError(
                f"{table.name}: the header {', '.join(table.header)} looks like a fact. "
                "If the files have no header, say so (--no-header)."
            )
