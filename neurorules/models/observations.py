"""A table as examples to fit a program to: a column observes what the program defines, or is its input."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning, ProgramError
from neurorules.formats.tables import Table, encode
from neurorules.formats.tables.encoding import encode_column
from neurorules.formats.tables.kinds import input_column
from neurorules.formats.tables.text import shown
from neurorules.language.checks import undefined_calls
from neurorules.language.goals import never_holds
from neurorules.language.matching import Values
from neurorules.language.parser import parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Number, Signature, Struct, variables, walk
from neurorules.language.vocabulary import Kind, Value, term_value, value_term
from neurorules.logic.fitting import Examples, Observations
from neurorules.models.data import vocabulary_with
from neurorules.tabular.classes import truth_of
from neurorules.tabular.conditions import holds, input_atoms
from neurorules.tabular.rows import MISSING
from neurorules.tabular.usage import stated_heads
from neurorules.tabular.vocabulary import respelt
from neurorules.words import listed


def table_examples(table: Table, program: Program) -> Examples:
    """One example for each row. An empty cell observes nothing."""
    heads = stated_heads(program)
    goals = _observed_columns(table, program, {head.signature for head in heads})
    if not goals:
        names = listed(dict.fromkeys(head.name for head in heads), 12)
        raise DataError(
            f"{table.name}: no column is named after a predicate of {program.source.name}. "
            f"The columns are {listed(map(shown, table.header), 12)}, and the predicates {names}."
        )
    observed: dict[Struct, Observations] = {}
    for position, (goal, is_boolean) in goals.items():
        observed.update(
            _truths(table, position, goal) if is_boolean else _values(table, position, goal, program)
        )
    observed = {atom: seen for atom, seen in observed.items() if len(seen.examples)}
    if not observed:
        raise DataError(
            f"{table.name}: every cell of {listed(shown(table.header[p]) for p in goals)} is empty"
        )
    examples = Examples(
        table.name, len(table), observed, lambda row: f"{table.name}, {table.unit} {table.lines[row]}"
    )
    used = set(goals)
    if read := {call.signature for call in undefined_calls(program)}:
        vocabulary = vocabulary_with(table, [program], table.header[next(iter(goals))])
        rules = respelt(program, vocabulary)
        read = {call.signature for call in undefined_calls(rules)}
        rows = encode(table, vocabulary, only=[each for each in vocabulary.columns if each.signature in read])
        inputs = {column.signature: input_atoms(column) for column in rows.vocabulary.columns}
        examples = replace(
            examples, inputs=inputs, holds=partial(holds, rows=rows), rules=_undeclared(rules, inputs)
        )
        used.update(
            table.position(column.name) for column in rows.vocabulary.columns if table.has(column.name)
        )
    unused = [shown(name) for position, name in enumerate(table.header) if position not in used]
    if unused and program.vocabulary is None:
        message = f"{table.name}: left out {listed(unused)}, which {program.source.name} does not name"
        warnings.warn(message, NeurorulesWarning, stacklevel=3)
    return examples


def _observed_columns(
    table: Table, program: Program, defined: set[Signature]
) -> dict[int, tuple[Struct, bool]]:
    """Each column's atom, and whether a cell is its truth. Otherwise a cell is its last argument."""
    named = {table.find(each.name): Struct(each.name) for each in sorted(defined) if each.arity <= 1}
    if program.vocabulary and (target := program.vocabulary.target):
        named[table.find(target.name)] = Struct(target.predicate)
    for position, name in enumerate(table.header):
        with suppress(ProgramError):
            if "(" in name and isinstance(term := parse_term(name), Struct) and not variables(term):
                named[position] = term
    return {
        position: (atom, atom.signature in defined)
        for position in range(len(table.header))
        if (atom := named.get(position)) and defined & {atom.signature, (atom.name, len(atom.args) + 1)}
    }


def _truths(table: Table, position: int, atom: Struct) -> Iterator[tuple[Struct, Observations]]:
    _, cells = encode_column(table, position, input_column(table, position, "boolean", None))
    rows = np.flatnonzero(cells != MISSING)
    yield atom, Observations(rows, cells[rows] == 1)


def _values(
    table: Table, position: int, goal: Struct, program: Program
) -> Iterator[tuple[Struct, Observations]]:
    """A row's value is true, and every other is false. One that no head states means that none is true."""
    signature = Signature(goal.name, len(goal.args) + 1)
    stated = [head.args[-1] for head in stated_heads(program) if head.signature == signature]
    is_general = any(map(variables, stated))
    nodes = (node for clause in program.clauses for node in walk(clause))
    terms = (node for node in nodes if isinstance(node, Struct | Number)) if is_general else stated
    known = [value for value in dict.fromkeys(map(term_value, terms)) if value is not None]
    column = replace(input_column(table, position, "categorical", None), kind=Kind.CATEGORICAL)
    column, cells = encode_column(table, position, column)
    index = Values(known)

    def spelt(value: Value) -> Value:
        if (place := index.find(value)) is not None:
            return known[place]
        synonyms = [each for each in known if truth_of(each) is truth_of(value) is not None]
        return synonyms[0] if len(synonyms) == 1 and not is_general else value

    values = list(map(spelt, column.values))
    if not is_general and len(others := [value for value in values if value not in known]) > (
        len(known) == 1
    ):
        message = (
            f"no clause concludes {listed(map(shown, others))}, so such a row has none of {listed(known)}"
        )
        warnings.warn(
            f"{table.name}, column {shown(column.name)}: {message}", NeurorulesWarning, stacklevel=4
        )
    rows = np.flatnonzero(cells != MISSING)
    for value in dict.fromkeys(values) if is_general else known:
        is_value = np.array([each == value for each in values], dtype=bool)
        yield Struct(goal.name, (*goal.args, value_term(value))), Observations(rows, is_value[cells[rows]])


def _undeclared(program: Program, columns: dict[Signature, list[Struct]]) -> Program:
    """An export declares each column with `:- fail.`, which would hide the rows. No clause moves."""
    statements = (
        replace(each, heads=(Head(Struct("$column")),))
        if isinstance(each, Clause) and never_holds(each) and each.heads[0].atom.signature in columns
        else each
        for each in program.statements
    )
    return replace(program, statements=tuple(statements))
