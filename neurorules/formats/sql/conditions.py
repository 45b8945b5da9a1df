"""A model's guards as SQL conditions. Like a missing cell, NULL makes none of them true."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlglot import exp

from neurorules.errors import NeurorulesWarning, ProgramError, SettingError
from neurorules.formats.sql.cells import UNSEEN, Cell, holds_numbers
from neurorules.formats.sql.query import Query, Sql, cases, fill, flag, is_deep, literal
from neurorules.formats.tables.text import as_text
from neurorules.language.flow import Flow
from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, Term
from neurorules.language.vocabulary import Column, Kind, Value, term_value
from neurorules.logic.formula import And, Input, Or, Ref, reachable
from neurorules.tabular.conditions import cell_column, columns_read, is_comparison, open_conditions
from neurorules.tabular.model import TIE, GuardedModel, target_of
from neurorules.tabular.vocabulary import unknown_values, with_values
from neurorules.words import listed

_Model = TypeVar("_Model", bound=GuardedModel)

_COMPARISONS = {"<": "<", "=<": "<=", ">": ">", ">=": ">=", "=:=": "=", "=\\=": "<>"}
_QUOTIENT = "FLOOR(:a / NULLIF(:b, 0))"
_TRUNCATED = "SIGN(:a) * FLOOR(ABS(:a))"
_POWER = "CASE WHEN :a > 0 OR (:a = 0 AND :b >= 0) OR (:a < 0 AND :b = FLOOR(:b)) THEN POWER(:a, :b) END"
# Each is NULL where it has no value. LEAST and GREATEST would pass over a NULL in some engines.
_FUNCTIONS = {
    **{(name, 2): f":a {name} :b" for name in "+-*"},
    **{(name, 1): f"{name}(:a)" for name in ("abs", "sign", "floor", "ceiling", "sin", "cos", "tan", "atan")},
    **dict.fromkeys([("+", 1), ("float", 1)], ":a"),
    **dict.fromkeys([("//", 2), ("div", 2)], _QUOTIENT),
    **dict.fromkeys([("mod", 2), ("rem", 2)], f":a - :b * {_QUOTIENT}"),
    **dict.fromkeys([("**", 2), ("^", 2), ("exp", 2)], _POWER),
    **dict.fromkeys([("integer", 1), ("truncate", 1)], _TRUNCATED),
    ("-", 1): "-:a",
    ("/", 2): ":a / NULLIF(:b, 0)",
    ("min", 2): "CASE WHEN :a < :b THEN :a WHEN :a >= :b THEN :b END",
    ("max", 2): "CASE WHEN :a < :b THEN :b WHEN :a >= :b THEN :a END",
    ("round", 1): "CASE WHEN :a - FLOOR(:a) = 0.5 THEN 2 * FLOOR(:a / 2 + 0.5) ELSE FLOOR(:a + 0.5) END",
    ("exp", 1): "CASE WHEN :a < 709.78 THEN EXP(:a) END",
    ("sqrt", 1): "CASE WHEN :a >= 0 THEN SQRT(:a) END",
    ("log", 1): "CASE WHEN :a > 0 THEN LN(:a) END",
    ("log10", 1): "CASE WHEN :a > 0 THEN LOG(10, :a) END",
}


def for_any_cell(model: _Model, program: Program) -> _Model:
    """The model as `predict` would run it on values that it has not seen. `program` holds its conditions."""

    def opened(column: Column) -> Column:
        if holds_numbers(column):
            return replace(column, kind=Kind.NUMERIC, values=())
        return replace(column, values=(*column.values, UNSEEN)) if column.kind is Kind.CATEGORICAL else column

    vocabulary = replace(model.vocabulary, columns=tuple(map(opened, model.vocabulary.columns)))
    try:
        result = model.over(with_values(vocabulary, unknown_values(program, vocabulary)))
        if names := list(_told_apart(program, vocabulary.columns)):
            message = (
                f"the query cannot tell one unseen value of {listed(names)} from another, as predict can"
            )
            warnings.warn(message, NeurorulesWarning, stacklevel=2)
    except ProgramError:  # the rules compute with a category in a way that takes a known one
        message = "the query counts a category that the model has not seen as a missing cell, unlike predict"
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
        return model
    return result


def _told_apart(program: Program, columns: tuple[Column, ...]) -> Iterator[str]:
    """The columns of words whose cells the rules match with each other, order or compute with."""
    flow = Flow(program.clauses)
    groups = {each.name: flow.argument(each.signature) for each in columns if each.kind is Kind.CATEGORICAL}
    sharing = Counter(groups.values())
    for name, group in groups.items():
        if sharing[group] > 1 or group.is_computed or any(goal.name.startswith("@") for goal in group.uses):
            yield name


class Conditions:
    """A part of the formula that is shared becomes a column, and so does a negated one, for NULL's sake."""

    def __init__(self, query: Query, model: GuardedModel) -> None:
        self.query, self._model, self._nodes = query, model, model.formula.nodes
        self._columns = model.vocabulary.by_predicate
        tested: dict[str, list[Value]] = {name: [] for name in self._columns}
        for test in open_conditions(model.formula, model.guards):
            if len(test.args) == 1 and (value := term_value(test.args[0])) is not None:
                tested[test.name].append(value)
        self.cells = {name: Cell(query, self._columns[name], values) for name, values in tested.items()}
        below = reachable(model.formula, model.guards)
        gates = {index: node for index in below if isinstance(node := self._nodes[index], And | Or)}
        uses = Counter([*map(abs, model.guards), *(abs(c) for gate in gates.values() for c in gate.children)])
        self._tests: dict[Ref, Sql] = {}
        self._flags: dict[Ref, Sql] = {}
        for index, gate in gates.items():
            self._tests[index] = self._gate(gate)
            if uses[index] > 1 or is_deep(self._tests[index]):
                self._tests[index] = self.flag(index, "condition").eq(1)

    def flag(self, ref: Ref, hint: str) -> Sql:
        """A column of 1 and 0."""
        if ref not in self._flags:
            self._flags[ref] = self.query.named(flag(self._test(ref)), hint)
        return self._flags[ref]

    def select(self, probabilities: list[Sql]) -> str:
        """The whole query, from a column with each class's probability."""
        query, classes = self.query, target_of(self._model).values
        best = query.named(query.greatest(probabilities, "best"), "best")
        labels = [as_text(c) for c in classes] if any(isinstance(c, str) for c in classes) else classes
        leads = (fill(":own >= :best - :tie", own=own, best=best, tie=TIE) for own in probabilities)
        outputs: Mapping[str, Sql] = {
            "prediction": cases(list(zip(leads, labels, strict=True))),
            **{f"P({as_text(value)})": own for value, own in zip(classes, probabilities, strict=True)},
        }
        if doubts := [cell.unreadable for cell in self.cells.values() if cell.unreadable]:
            is_read = query.named(query.joined(exp.Add, doubts, "unreadable"), "unreadable").eq(0)
            outputs = {name: cases([(is_read, value)]) for name, value in outputs.items()}
        return query.text(outputs)

    def _gate(self, gate: And | Or) -> Sql:
        children = list(gate.children)
        if isinstance(gate, And):
            # A comparison says already that its cell is there.
            tests = {
                c: node.condition for c in children if c > 0 and isinstance(node := self._nodes[c], Input)
            }
            compared = {name for test in tests.values() if is_comparison(test) for name in columns_read(test)}
            children = [c for c in children if c not in tests or tests[c].name not in compared]
        if not children:
            return fill("1 = 1" if isinstance(gate, And) else "1 = 0")
        operator = exp.And if isinstance(gate, And) else exp.Or
        return self.query.joined(operator, list(map(self._test, children)), "condition")

    def _test(self, ref: Ref) -> Sql:
        node = self._nodes[abs(ref)]
        if isinstance(node, Input):
            return self._input(node.condition, ref > 0)
        return self._tests[ref] if ref > 0 else self.flag(-ref, "condition").eq(0)

    def _input(self, condition: Struct, truth: bool) -> Sql:
        if is_comparison(condition):
            a, b = map(self._value, condition.args)
            test = fill(f":a {_COMPARISONS[condition.name]} :b", a=a, b=b)
            return test if truth else flag(test).eq(0)
        column, cell = self._columns[condition.name], self.cells[condition.name]
        if column.kind is Kind.BOOLEAN:
            return cell.truth.eq(int(truth))
        if column.kind is Kind.NUMERIC:
            return fill("NOT :cell IS NULL" if truth else ":cell IS NULL", cell=cell.number)
        value = as_text(term_value(condition.args[0]))
        return fill(f":cell {'=' if truth else '<>'} :value", cell=cell.category, value=value)

    def _value(self, term: Term) -> Sql:
        if isinstance(term, Number):
            return literal(term.value)
        if (name := cell_column(term)) is not None:
            return self.cells[name].number
        assert isinstance(term, Struct)
        if (template := _FUNCTIONS.get(term.signature)) is None:
            raise SettingError(f"the model computes {term.signature} of a cell, which has no SQL form here")
        operands = {}
        for name, value in zip("ab", map(self._value, term.args), strict=False):
            is_repeated = template.count(f":{name}") > 1 and value.find(exp.Column)
            operands[name] = (self.query.named if is_repeated else self.query.shallow)(value, "operand")
        return fill(template, **operands)
