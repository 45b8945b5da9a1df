"""A folder of tables, each holding one relation."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables import Layout, Table, read_table
from neurorules.formats.tables.notation import parse_number
from neurorules.formats.tables.text import MISSING_WORDS
from neurorules.language.matching import fold
from neurorules.language.naming import predicate_names
from neurorules.language.program import Program, Source
from neurorules.language.syntax import Clause, Signature, Struct, rule
from neurorules.language.vocabulary import plain_number
from neurorules.relational.facts import Constants, Facts, Headers

SUFFIXES = (".csv", ".tsv")
_FEW_WORDS = 0.2
_WEIGHT_COLUMNS = ("probability", "label")
_TRUTHS = {"true": 1.0, "yes": 1.0, "pos": 1.0, "false": 0.0, "no": 0.0, "neg": 0.0}


def read_tables(paths: Sequence[Path], layout: Layout | None, declared: Headers) -> Facts:
    """A file's name is the predicate and each row a fact. A last column `probability` or `label` weighs it.

    A row of one or two cells with a missing one is no fact. In a wider row the cell is the atom `missing`.
    """
    constants, plain, headers, uncertain = Constants(), {}, {}, list[Clause]()
    tables = [read_table(path, layout) for path in paths]
    for name, table in zip(predicate_names(path.stem for path in paths), tables, strict=True):
        chances = _chances(table)
        positions = _arguments(table, len(table.header) - (chances is not None), declared.get(name))
        signature = Signature(name, len(positions))
        rows = np.column_stack([_numbered(table, position, constants) for position in positions])
        kept = (rows >= 0).all(axis=1) | (signature.arity > 2)
        rows = np.where(rows < 0, constants.of_text("missing"), rows)
        chances = np.ones(len(rows)) if chances is None else chances
        plain[signature] = rows[kept & (chances == 1)]
        for index in np.flatnonzero(kept & (chances < 1)):
            uncertain.append(rule(constants.atom(name, rows[index].tolist()), probability=chances[index]))
        if table.layout.header:
            headers[signature] = tuple(table.predicates[position] for position in positions)
    _refuse_rows_as_headers(tables, constants)
    return Facts(constants, plain, Program(tuple(uncertain), Source(str(paths[0].parent))), headers)


def _arguments(table: Table, width: int, declared: Sequence[str] | None) -> list[int]:
    """The columns that a model declares, in its order. Otherwise all, less the empty ones at the end."""
    if declared and table.layout.header:
        if absent := [name for name in declared if not table.has(name)]:
            raise table.absent(absent, ", which the model reads")
        return [table.position(name) for name in declared]
    while width > 1 and not any(table.columns[width - 1].texts()):
        width -= 1
    return list(range(width))


def _numbered(table: Table, position: int, constants: Constants) -> np.ndarray:
    """Each cell's constant, or -1 where it is missing."""
    cells, missing = table.columns[position], {*MISSING_WORDS, *table.layout.missing}
    texts = cells.texts()
    numbers = np.array(
        [-1 if text in missing else constants.of_text(_printed(text, table)) for text in texts]
    )
    is_word = (numbers >= 0) & np.isnan(np.append(constants.values, np.nan)[numbers])
    if 0 < is_word[cells.codes].mean() < _FEW_WORDS and (numbers >= 0)[cells.codes].mean() > 0.5:
        message = (
            f"{table.place(position, is_word)} is text among numbers. If it means missing, use --missing."
        )
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    return numbers[cells.codes]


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
