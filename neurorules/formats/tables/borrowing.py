"""The vocabulary that programs with no directives borrow from a table."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables.encoding import encode_column, without_unlabelled
from neurorules.formats.tables.inference import missing_cells
from neurorules.formats.tables.kinds import input_column, target_column
from neurorules.formats.tables.quantities import missing_entries
from neurorules.formats.tables.table import Table
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.flow import Flow, Group
from neurorules.language.matching import Values, fold
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Number, Signature, Struct, walk
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value
from neurorules.tabular.classes import conclusions, truth_of
from neurorules.tabular.usage import column_uses, compared_columns, named_values, stated_heads


def borrow_vocabulary(table: Table, *programs: Program, target: str | None = None) -> Vocabulary:
    """The columns that the programs read, of the kinds that their rules imply, and the target.

    Unless it is named, the target is the column that the rules conclude. A table with no such column
    can still be predicted: the classes are then those that the rules name.
    """
    heads = [atom for program in programs for atom in stated_heads(program)]
    tops = [top.name for program in programs for top in conclusions(program)]
    # `y :- fail.` declares a class with no rule, as well as a column.
    uses = {
        name: calls for name, calls in column_uses(programs).items() if all(h.name != name for h in heads)
    }
    positions = {predicate: _position(table, predicate) for predicate in uses}
    if absent := [predicate for predicate, position in positions.items() if position is None]:
        raise table.absent(absent, ", which the rules read")
    read = sorted((position, name) for name, position in positions.items() if position is not None)
    compared = compared_columns(programs)
    flow = Flow(clause for program in programs for clause in program.clauses)
    columns: list[Column] = []
    for position, name in read:
        group = flow.argument(Signature(name, 1))
        column = _input(table, position, uses[name], name in compared, _is_dated(group))
        # Columns that a rule matches with each other must spell their values alike too.
        met = [
            value for other in columns if (other.signature, 0) in group.arguments for value in other.values
        ]
        words = [word for word in map(term_value, group.terms) if isinstance(word, str)]
        if column.kind is Kind.CATEGORICAL:
            column = _with_named_values(table, position, _respelt(column, [*words, *met]), words)
        columns.append(column)
    concluded = [head for head in heads if head.name in tops and len(head.args) <= 1]
    if chosen := [head for head in heads if head.name == target and len(head.args) <= 1]:
        return Vocabulary(tuple(columns), _target(table, _position(table, chosen[0].name), chosen))
    found = table.position(target) if target else _find_target(table, concluded, {p for p, _ in read})
    return Vocabulary(tuple(columns), _target(table, found, concluded))


def _position(table: Table, predicate: str) -> int | None:
    return table.predicates.index(predicate) if predicate in table.predicates else table.find(predicate)


def _input(table: Table, position: int, uses: Sequence[Struct], is_compared: bool, is_dated: bool) -> Column:
    named = named_values(uses)
    kind = None
    if not uses[0].args:
        kind = "boolean"
    elif is_dated:
        kind = "date"
    elif any(isinstance(value, str) and truth_of(value) is None for value in named):
        kind = "categorical"
    column = input_column(table, position, kind, None)
    if is_compared and column.kind is not Kind.NUMERIC and not any(isinstance(v, str) for v in column.values):
        column = replace(column, kind=Kind.NUMERIC, values=())  # few numbers in these rows, but any in others
    spelt = {fold(as_text(value)) for value in column.values}
    if uses[0].args and column.kind is Kind.BOOLEAN and spelt >= {fold(as_text(value)) for value in named}:
        column = replace(column, kind=Kind.CATEGORICAL)
    if column.kind is Kind.CATEGORICAL and not column.values and not named:
        column = replace(column, kind=Kind.NUMERIC)
    if column.kind is Kind.CATEGORICAL:
        column = _with_named_values(table, position, column, named)
    found, cells = encode_column(table, position, column)
    return replace(
        column, predicate=uses[0].name, optional=bool(missing_cells(column, cells).any()), time=found.time
    )


def _is_dated(group: Group) -> bool:
    terms = (node for term in (*group.terms, *group.uses) for node in walk(term))
    return any(isinstance(term, Number) and term.date for term in terms)


def _respelt(column: Column, words: Sequence[Value]) -> Column:
    """Spell the categories as `words` do, where they mean one. `yes` means `TRUE`, as in a Boolean column."""
    values, known = list(column.values), Values(column.values)
    truths = [truth_of(value) for value in values]
    is_boolean = len(truths) == 2 and set(truths) == {False, True}
    for word in (word for word in words if isinstance(word, str)):
        place = (
            truths.index(truth_of(word)) if is_boolean and truth_of(word) is not None else known.find(word)
        )
        if (
            place is not None
            and values[place] not in words
            and (is_boolean or isinstance(values[place], str))
        ):
            values[place] = word
    return replace(column, values=tuple(values))


def _with_named_values(table: Table, position: int, column: Column, named: Sequence[Value]) -> Column:
    """Spell each category as the rules do, and add those that no row happens to have."""
    values, known = list(column.values), Values(column.values)
    for value in named:
        if (place := known.find(value)) is not None:
            if values[place] not in set(named) - {value}:
                values[place] = value
                continue
            # Two spellings in the rules are one category, unless the table has both, as with `Aa` and `aa`.
            if not {value, values[place]} <= set(table.columns[position].texts()):
                continue
        others = [own for own in values if isinstance(own, str) and own not in named]
        close = nearest(as_text(value), others, likeness=0.75)
        if advice := table.encoding_advice(others, [value]) or (close and f". Did you mean {shown(close)}?"):
            message = f"no row has the rules' {shown(value)}{advice}"
            warnings.warn(f"{table.name}, column {shown(column.name)}: {message}", NeurorulesWarning, 2)
        values.append(value)
    return replace(column, values=tuple(values))


def _find_target(table: Table, concluded: list[Struct], inputs: set[int]) -> int | None:
    """The one column that is named like a conclusion, or else that holds one: `poisonous :- ...`."""
    names = {head.name for head in concluded}
    found = {position for name in names if (position := _position(table, name)) is not None}
    if not found:
        words = {fold(head.name) for head in concluded if not head.args}
        found = {p for p, cells in enumerate(table.columns) if words & set(map(fold, cells.texts(1000)))}
    found -= inputs
    if len(found) > 1:
        choices = " and ".join(shown(table.header[position]) for position in sorted(found))
        raise DataError(f"{table.name}: the rules conclude {choices}. Declare which one is the target.")
    return found.pop() if found else None


def _target(table: Table, position: int | None, concluded: list[Struct]) -> Column | None:
    if position is None or missing_entries(table, position).all():
        return _target_of_rules(concluded)
    unlabelled = missing_entries(table, position)[table.columns[position].codes]
    table = without_unlabelled(table, position, unlabelled, warn=False)
    own = [head for head in concluded if _position(table, head.name) == position]
    column = target_column(table, position, None)
    column = replace(column, predicate=own[0].name if own else table.predicates[position])
    if column.kind is Kind.CATEGORICAL:
        named = named_values(own) if own else [head.name for head in concluded if not head.args]
        known = {fold(as_text(value)) for value in column.values}
        column = _with_named_values(
            table, position, column, [v for v in named if own or fold(str(v)) in known]
        )
    return _with_two_classes(column)


def _target_of_rules(concluded: list[Struct]) -> Column | None:
    if len({head.signature for head in concluded}) != 1:
        return None
    name = concluded[0].name
    if not concluded[0].args:
        return Column(name, name, Kind.BOOLEAN)
    values = tuple(sorted(named_values(concluded), key=str))
    return _with_two_classes(Column(name, name, Kind.CATEGORICAL, values)) if values else None


def _with_two_classes(target: Column) -> Column:
    """Where neither the rules nor the rows name a second class, it is called after the first."""
    if len(target.values) > 1:
        return target
    return replace(target, values=(f"not {target.values[0]}", *target.values))
