"""One vocabulary out of several: two programs', or a program's and a table's."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.language.checks.names import undefined_value
from neurorules.language.goals import calls, never_holds, subgoals
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Number, Struct, Term, negation
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value, value_term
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
    if other is None or other.values == column.values or not column.kind is other.kind is Kind.CATEGORICAL:
        return column
    return replace(column, values=tuple(dict.fromkeys((*column.values, *other.values))))


def _require_one_meaning(column: Column, other: Column | None) -> None:
    """Headers that normalise alike are numbered in their table's order, which two tables need not share."""
    if other is None:
        return
    headers = {
        re.sub(r"[\s_.-]", "", each.name.casefold())
        for each in (column, other)
        if each.name != each.predicate
    }
    if other.predicate != column.predicate or len(headers) > 1:
        raise DataError(
            f"one side reads the column {other.name!r} as {other.predicate}, and the other {column.name!r} "
            f"as {column.predicate}. Give each column one predicate in both."
        )


def _merged(first: Column, second: Column) -> Column:
    column = replace(_with_values(first, second), optional=first.optional or second.optional)
    if first.kind is second.kind:
        return column
    # A few whole numbers are read as categories, and more of them as a numeric column.
    if Kind.BOOLEAN not in (first.kind, second.kind) and not any(
        isinstance(value, str) for value in (*first.values, *second.values)
    ):
        return replace(column, kind=Kind.NUMERIC, values=())
    raise DataError(f"the column {first.name} is {first.kind} on one side and {second.kind} on the other")


def borrow(program: Program, vocabulary: Vocabulary) -> Vocabulary:
    """The vocabulary, with any further values that the program names: training need not show them all."""
    columns = {column.signature: column for column in vocabulary.columns}
    for call in (call for clause in respelt(program, vocabulary).clauses for call in calls(clause)):
        column = columns.get(call.signature)
        if column is None or column.kind is not Kind.CATEGORICAL:
            continue
        value = term_value(call.args[0])
        if value is not None and value not in column.values:
            finding = undefined_value(call.args[0], column, program.source, "warning")
            warnings.warn(str(finding), NeurorulesWarning, stacklevel=2)
            columns[call.signature] = replace(column, values=(*column.values, value))
    return replace(vocabulary, columns=tuple(columns.values()))


def respelt(program: Program, vocabulary: Vocabulary) -> Program:
    """Rules with no directives, in the vocabulary's spelling.

    `odor(foul)` finds the value `Foul`, `n(2.0)` the cell 2, and `smoker(yes)` the Boolean `smoker`.
    """
    if program.vocabulary is not None and program.vocabulary.columns:
        return program
    columns = dict(vocabulary.by_predicate)
    if vocabulary.target is not None and vocabulary.target.kind is Kind.CATEGORICAL:
        columns[vocabulary.target.predicate] = vocabulary.target

    def goal(term: Term) -> Term:
        if not isinstance(term, Struct):
            return term
        if subgoals(term) is not None and term.name != "call":
            return replace(term, args=tuple(map(goal, term.args)))
        return _respelt(term, columns[term.name]) if term.name in columns and len(term.args) == 1 else term

    def clause(old: Clause) -> Clause:
        if never_holds(old):
            return old
        heads = (
            replace(head, atom=new) if isinstance(new := goal(head.atom), Struct) else head
            for head in old.heads
        )
        return replace(old, heads=tuple(heads), body=tuple(map(goal, old.body)))

    return replace(
        program, statements=tuple(clause(s) if isinstance(s, Clause) else s for s in program.statements)
    )


def _respelt(atom: Struct, column: Column) -> Struct:
    (argument,), value = atom.args, term_value(atom.args[0])
    if value is None:
        return atom
    if column.kind is Kind.BOOLEAN:
        bare, truth = Struct(atom.name, position=atom.position), truth_of(value)
        # `smoker(no)` is not `\+ smoker` where the cell may be missing.
        return bare if truth else negation(bare) if truth is False and not column.optional else atom
    alike = [own for own in column.values if _loosely(own) == _loosely(value)]
    if value not in column.values and len(alike) == 1:
        value = alike[0]
    elif not isinstance(argument, Number):
        return atom
    return replace(atom, args=(replace(value_term(value), position=argument.position),))


def _loosely(value: Value) -> str:
    return str(value).casefold().removeprefix("+")
