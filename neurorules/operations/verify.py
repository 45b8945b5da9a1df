"""Proves that a model keeps a property on every possible row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from neurorules.errors import SettingError
from neurorules.formats.tables import Table, borrow_vocabulary, encode
from neurorules.language.checks import undefined_calls
from neurorules.language.matching import find_column
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, Variable, rule
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary
from neurorules.models.loading import as_model
from neurorules.models.protocol import Model
from neurorules.tabular import verify as verifying
from neurorules.tabular.monotone import Monotone
from neurorules.tabular.never import Never
from neurorules.tabular.rows import Rows
from neurorules.tabular.usage import column_uses, compared_columns
from neurorules.tabular.vocabulary import allowing, unknown_values, with_values


def verify(
    model: Any,
    data: Any = None,
    *,
    never: str | None = None,
    increasing: str | None = None,
    decreasing: str | None = None,
    class_: Value | None = None,
    target: str | None = None,
) -> verifying.Verification:
    """Prove one property of a model, or find a row that breaks it. The result is true only for a proof.

    `never` is a goal that no row may satisfy, in which a class's atom means that the class is predicted.
    `increasing` names a column whose rise must never lower the probability of `class_`, and `decreasing` one
    whose rise must never raise it. With `data`, the result also counts the rows that break the property.
    """
    adapter = as_model(model)
    claim = _one_property(adapter, never, increasing, decreasing, class_)
    rows, table = None, None
    if data is None:
        guarded = adapter.guarded(target=target)
    else:
        bound = adapter.bind(data, target=target)
        (guarded, rows), table = bound.guarded(), bound.table
    vocabulary = guarded.vocabulary
    asked = claim.program(guarded) if isinstance(claim, Never) else _reading(claim.column, vocabulary)
    if adapter.program.vocabulary is None:
        vocabulary = _opened(vocabulary, asked, isinstance(claim, Monotone))
    if rows is not None:
        if table is not None:
            vocabulary, rows = _with_further_columns(vocabulary, rows, table, asked)
        vocabulary = allowing(vocabulary, rows)
    return verifying.verify(guarded.over(vocabulary), claim, rows, adapter.proof_scope)


def _one_property(
    model: Model, never: str | None, increasing: str | None, decreasing: str | None, label: Value | None
) -> verifying.Property:
    match never, increasing, decreasing:
        case str(goal), None, None if label is None:
            return Never(goal, model.over_cells)
        case str(), None, None:
            raise SettingError(
                "--class goes with --increasing or --decreasing. A goal names the class itself."
            )
        case (None, str(column), None) | (None, None, str(column)):
            return Monotone(column, label, increasing is not None, model.free_columns())
    raise SettingError("give exactly one property to verify: --never, --increasing or --decreasing")


def _reading(name: str, vocabulary: Vocabulary) -> Program:
    """A rule that reads the column."""
    column = find_column(name, vocabulary.columns)
    return Program(
        (rule(Struct("$reads"), [Struct(column.predicate if column else name, (Variable("_"),))]),)
    )


def _opened(vocabulary: Vocabulary, asked: Program, is_raised: bool) -> Vocabulary:
    """A model with no directives does not know its columns' values, so the property may name further ones."""
    compared, read = compared_columns([asked]), column_uses([asked])

    def opened(column: Column) -> Column:
        words = [value for value in column.values if isinstance(value, str)]
        if column.kind is not Kind.CATEGORICAL or not all(word.startswith("other") for word in words):
            return column
        is_numeric = column.predicate in compared or (is_raised and words and column.predicate in read)
        return replace(column, kind=Kind.NUMERIC, values=()) if is_numeric else column

    vocabulary = replace(vocabulary, columns=tuple(map(opened, vocabulary.columns)))
    return with_values(vocabulary, unknown_values(asked, vocabulary))


def _with_further_columns(
    vocabulary: Vocabulary, rows: Rows, table: Table, asked: Program
) -> tuple[Vocabulary, Rows]:
    """The property may read columns of the table that the model does not read, or does not even know."""
    assert vocabulary.target is not None
    calls = undefined_calls(asked)
    known = {*vocabulary.by_predicate, vocabulary.target.predicate}
    new = {call.name for call in calls if call.name not in known and table.has(call.name)}
    if new:
        answered = [rule(Struct(c.name, (Variable("_"),) * len(c.args))) for c in calls if c.name not in new]
        lent = borrow_vocabulary(table, replace(asked, statements=(*asked.statements, *answered)))
        vocabulary = replace(vocabulary, columns=(*vocabulary.columns, *lent.columns))
    read = {*rows.cells, *(call.name for call in calls)}
    wanted = [column for column in vocabulary.columns if column.predicate in read]
    if wanted == list(rows.vocabulary.columns):
        return vocabulary, rows
    return vocabulary, encode(table, vocabulary, only=wanted)
