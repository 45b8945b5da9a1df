"""One vocabulary out of several: two programs', or a program's and a table's."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.language.checks.names import undefined_value
from neurorules.language.flow import Flow, Group, rewritten
from neurorules.language.goals import calls, never_holds
from neurorules.language.matching import find_column, find_value, name_key, spelt_as
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Clause, Node, Number, Struct, Term, negation
from neurorules.language.vocabulary import (
    Column,
    Kind,
    Value,
    Vocabulary,
    plain_number,
    term_value,
    value_term,
)
from neurorules.tabular.classes import truth_of
from neurorules.tabular.rows import MISSING, Rows


def extend_values(vocabulary: Vocabulary, others: Iterable[Column]) -> Vocabulary:
    """Append the categories that other readings of the same columns have."""
    by_predicate = {column.predicate: column for column in others}
    columns = tuple(_with_values(column, by_predicate.get(column.predicate)) for column in vocabulary.columns)
    return replace(vocabulary, columns=columns)


def allowing(vocabulary: Vocabulary, rows: Rows) -> Vocabulary:
    """Make possible whatever real rows show: a new value, or a missing cell."""
    gaps = {
        name
        for name, cells in rows.cells.items()
        if (np.isnan(cells) if cells.dtype.kind == "f" else cells == MISSING).any()
    }
    columns = extend_values(vocabulary, rows.vocabulary.columns).columns
    return replace(
        vocabulary, columns=tuple(replace(c, optional=c.optional or c.predicate in gaps) for c in columns)
    )


def merge(first: Vocabulary, second: Vocabulary) -> Vocabulary:
    """Every column and value of either. Columns match by predicate; order and target are the first's."""
    columns = dict(first.by_predicate)
    by_name = {column.name: column for column in first.columns if column.name != column.predicate}
    for predicate, column in second.by_predicate.items():
        _require_one_meaning(column, by_name.get(column.name) or columns.get(predicate))
        columns[predicate] = _merged(columns[predicate], column) if predicate in columns else column
    return Vocabulary(tuple(columns.values()), first.target or second.target)


def with_own_target(common: Vocabulary, own: Vocabulary | None) -> Vocabulary:
    """A model keeps the target that it declares: the order of its classes settles ties and the default."""
    if own is None or own.target is None:
        return common
    header = (common.target or own.target).name
    return replace(common, target=replace(own.target, name=header))


def _with_values(column: Column, other: Column | None) -> Column:
    if other is not None and other.time and column.date:
        return replace(column, time=True)
    if other is None or other.values == column.values or not column.kind is other.kind is Kind.CATEGORICAL:
        return column
    return replace(
        column, values=tuple(dict.fromkeys((*column.values, *spelt_as(other.values, column.values))))
    )


def _require_one_meaning(column: Column, other: Column | None) -> None:
    """Headers that normalise alike are numbered in their table's order, which two tables need not share."""
    if other is None:
        return
    headers = {name_key(each.name) for each in (column, other) if each.name != each.predicate}
    if other.predicate != column.predicate or len(headers) > 1:
        raise DataError(
            f"one side reads the column {other.name!r} as {other.predicate}, and the other {column.name!r} "
            f"as {column.predicate}. Give each column one predicate in both."
        )


def _merged(first: Column, second: Column) -> Column:
    column = replace(
        _with_values(first, second),
        optional=first.optional or second.optional,
        date=first.date or second.date,
        time=first.time or second.time,
    )
    if first.kind is second.kind:
        return column
    # A few whole numbers are read as categories, and more of them as a numeric column.
    if Kind.BOOLEAN not in (first.kind, second.kind) and not any(
        isinstance(value, str) for value in (*first.values, *second.values)
    ):
        return replace(column, kind=Kind.NUMERIC, values=())
    raise DataError(f"the column {first.name} is {first.kind} on one side and {second.kind} on the other")


def require_column(name: str, vocabulary: Vocabulary, refusal: str) -> Column:
    if (column := find_column(name, vocabulary.columns)) is None:
        known = [each for column in vocabulary.columns for each in (column.predicate, column.name)]
        advice = f" Did you mean {meant}?" if (meant := nearest(name, known)) else ""
        raise SettingError(f"{refusal}: the model has no such column.{advice}")
    return column


def borrow(program: Program, vocabulary: Vocabulary) -> Vocabulary:
    """The vocabulary, with any further values that the program names: training need not show them all."""
    unknown = unknown_values(respelt(program, vocabulary), vocabulary)
    for column, term in unknown:
        warnings.warn(
            str(undefined_value(term, column, program.source, "warning")), NeurorulesWarning, stacklevel=2
        )
    return with_values(vocabulary, unknown)


def with_values(vocabulary: Vocabulary, values: Iterable[tuple[Column, Term]]) -> Vocabulary:
    for column, term in values:
        if (value := term_value(term)) is not None:
            vocabulary = extend_values(vocabulary, [replace(column, values=(value,))])
    return vocabulary


def unknown_values(program: Program, vocabulary: Vocabulary) -> list[tuple[Column, Term]]:
    """The constants that the rules match a categorical column with, and that are none of its values."""
    direct = {id(call.args[0]) for clause in program.clauses for call in calls(clause) if len(call.args) == 1}
    found: dict[tuple[str, Value], tuple[Column, Term]] = {}
    for column, term, known in _constants(program, vocabulary.columns):
        value = term_value(term)
        # A list of pairs may hold numbers that never meet the column.
        if value is not None and value not in known and (isinstance(value, str) or id(term) in direct):
            found.setdefault((column.predicate, value), (column, term))
    return list(found.values())


def _constants(program: Program, columns: Iterable[Column]) -> Iterator[tuple[Column, Term, list[Value]]]:
    """Each term that can meet a categorical column, with the values of all columns that it can meet."""
    flow, groups = Flow(program.clauses), dict[Group, list[Column]]()
    for column in columns:
        if column.kind is Kind.CATEGORICAL:
            groups.setdefault(flow.argument(column.signature), []).append(column)
    for group, linked in groups.items():
        known = list(dict.fromkeys(value for column in linked for value in column.values))
        yield from ((column, term, known) for column in linked for term in group.terms)


def respelt(program: Program, vocabulary: Vocabulary, own: Vocabulary | None = None) -> Program:
    """A program in the vocabulary's spelling. `own` stands in for its directives.

    `foul` finds the value `Foul` wherever it can meet that column. With no directives, `n(2.0)` also finds
    the cell 2, and `smoker(yes)` the Boolean `smoker`. With them, only the values that they list are changed.
    """
    own = own or program.vocabulary or Vocabulary(())
    listed = {value for column in own.columns for value in column.values}
    columns = dict(vocabulary.by_predicate)
    if own.columns:
        declared = own.by_predicate
        columns = {name: each for name, each in columns.items() if _lacks_values(each, declared.get(name))}
        if not columns:
            return program
    elif (target := own.target or vocabulary.target) and target.kind is Kind.CATEGORICAL:
        columns[target.predicate] = target

    spellings: dict[int, Term] = {}
    for _, term, known in _constants(program, columns.values()):
        value = term_value(term)
        if value is None or value in known or (own.columns and value not in listed):
            continue
        if (place := find_value(value, known)) is not None:
            spellings[id(term)] = replace(value_term(known[place]), position=term.position)

    def change(node: Node) -> Node | None:
        if isinstance(node, Clause) and never_holds(node):
            return node
        if id(node) in atoms and isinstance(node, Struct) and id(node.args[0]) not in spellings:
            return _respelt(node, columns[node.name])
        return spellings.get(id(node))

    used = (atom for each in program.clauses for atom in (*(head.atom for head in each.heads), *calls(each)))
    atoms = {id(atom) for atom in used if atom.name in columns and len(atom.args) == 1}
    statements = (
        rewritten(each, change) if isinstance(each, Clause) else each for each in program.statements
    )
    return replace(program, statements=tuple(statements))


def _lacks_values(column: Column, other: Column | None) -> bool:
    return (
        other is not None and column.kind is Kind.CATEGORICAL and not set(other.values) <= set(column.values)
    )


def _respelt(atom: Struct, column: Column) -> Struct:
    (argument,), value = atom.args, term_value(atom.args[0])
    if value is None:
        return atom
    if column.kind is Kind.BOOLEAN:
        bare, place = Struct(atom.name, position=atom.position), find_value(value, column.values)
        truth = truth_of(value) if place is None else bool(place)
        # `smoker(no)` is not `\+ smoker` where the cell may be missing.
        return bare if truth else negation(bare) if truth is False and not column.optional else atom
    if isinstance(argument, Number):
        return replace(atom, args=(replace(argument, value=plain_number(argument.value)),))
    return atom
