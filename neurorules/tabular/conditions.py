"""Goals as conditions on a row: grounded once, with the columns left open, then tested on many rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from neurorules.errors import UnsupportedError
from neurorules.language.goals import is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Number, Statement, Struct, Term, walk
from neurorules.language.vocabulary import Column, Kind, Vocabulary, term_value
from neurorules.logic.formula import FALSE, Choice, Formula, Input, Ref, fold, reachable
from neurorules.logic.graph import without_cycles
from neurorules.logic.grounding import arithmetic, ground
from neurorules.tabular.rows import Rows

CELL = "$cell"

# Even `=\=` is false where either side is NaN.
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **arithmetic.COMPARISONS,
    "=\\=": lambda a, b: (a < b) | (a > b),
}
_VECTORISED: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("-", 1): np.negative,
    ("abs", 1): np.abs,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("/", 2): lambda a, b: np.divide(a, np.where(b == 0, np.nan, b)),
}


def input_atoms(column: Column) -> list[Struct]:
    """The atoms that a row may make true. A numeric cell stays a symbol."""
    if column.kind is Kind.CATEGORICAL:
        return [column.atom(value) for value in column.values]
    return [column.atom() if column.kind is Kind.BOOLEAN else Struct(column.predicate, (cell(column),))]


def cell(column: Column) -> Struct:
    return Struct(CELL, (Struct(column.predicate),))


def is_comparison(condition: Struct) -> bool:
    return len(condition.args) == 2


def columns_read(condition: Struct) -> list[str]:
    """The predicates of the columns that a condition depends on."""
    if not is_comparison(condition):
        return [condition.name]
    return list(dict.fromkeys(name for node in walk(condition) if (name := cell_column(node)) is not None))


def cell_column(node: object) -> str | None:
    match node:
        case Struct("$cell", (Struct(predicate),)):
            return predicate
    return None


def holds(condition: Struct, rows: Rows) -> np.ndarray:
    """A missing cell makes no condition true, and nor does undefined arithmetic."""
    if is_comparison(condition):
        with np.errstate(all="ignore"):
            left, right = (value_of(side, rows) for side in condition.args)
            return np.asarray(COMPARISONS[condition.name](left, right))
    column, cells = rows.vocabulary.by_predicate[condition.name], rows.cells[condition.name]
    if column.kind is Kind.NUMERIC:
        return ~np.isnan(cells)
    if column.kind is Kind.BOOLEAN:
        return cells == 1
    value = term_value(condition.args[0])
    return cells == column.values.index(value) if value in column.values else np.zeros(len(rows), bool)


def value_of(expression: Term, rows: Rows) -> Any:
    """Arithmetic over numeric cells, for each row. NaN stands for a missing or undefined result."""
    if isinstance(expression, Number):
        return float(expression.value)
    if (predicate := cell_column(expression)) is not None:
        return rows.numbers(predicate)
    assert isinstance(expression, Struct)
    function = _VECTORISED.get(expression.signature) or _cell_by_cell(
        arithmetic.FUNCTIONS[expression.signature]
    )
    return function(*(value_of(argument, rows) for argument in expression.args))


def _cell_by_cell(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*numbers: float) -> float:
        try:
            # A whole cell is an integer to ProbLog, and some functions take nothing else.
            return float(
                function(*(int(x) if x.is_integer() and abs(x) < 1e6 else x for x in map(float, numbers)))
            )
        except (ArithmeticError, TypeError, ValueError):
            return np.nan

    return np.vectorize(apply, otypes=[float])


def ground_over(
    program: Program, goals: Sequence[Struct], vocabulary: Vocabulary
) -> tuple[Formula, list[Ref]]:
    """A formula with no cycle, and the place in it of each ground goal."""
    inputs = {column.signature: input_atoms(column) for column in vocabulary.columns}

    def matters(statement: Statement) -> bool:
        if not isinstance(statement, Clause):
            return True
        declares_column = never_holds(statement) and statement.heads[0].atom.signature in inputs
        return not (declares_column or is_question(statement))

    rules = replace(program, statements=tuple(filter(matters, program.statements)))
    grounding = ground(rules, goals, inputs=inputs)
    refs = [answers.get(goal, FALSE) for goal, answers in zip(goals, grounding.answers, strict=True)]
    return without_cycles(grounding.formula, refs)


def conditions(
    program: Program, goals: Sequence[Struct], vocabulary: Vocabulary
) -> tuple[Formula, list[Ref]]:
    """Like `ground_over`, for goals that a row must settle with no chance involved."""
    formula, refs = ground_over(program, goals, vocabulary)
    for index in reachable(formula, refs):
        if isinstance(node := formula.nodes[index], Choice):
            atom = formula.groups[node.group].atoms[node.index]
            message = f"{atom} is probabilistic, but a condition on the columns must be true or false"
            raise UnsupportedError(program.source.diagnostic(None, message))
    return formula, refs


def open_conditions(formula: Formula, refs: Sequence[Ref]) -> list[Struct]:
    nodes = (formula.nodes[index] for index in reachable(formula, refs))
    return [node.condition for node in nodes if isinstance(node, Input)]


def truths(
    formula: Formula, refs: Sequence[Ref], rows: Rows, chosen: Callable[[Choice], bool] = lambda _: True
) -> np.ndarray:
    """Whether each reference holds in each row: shape (rows, refs)."""

    def leaf(node: Choice | Input) -> np.ndarray:
        return sign(
            holds(node.condition, rows) if isinstance(node, Input) else np.full(len(rows), chosen(node))
        )

    return signs(formula, refs, len(rows), leaf) > 0


def sign(truth: np.ndarray) -> np.ndarray:
    return truth.view(np.int8) * np.int8(2) - np.int8(1)


def signs(formula: Formula, refs: Sequence[Ref], cases: int, leaf: Callable[[Any], np.ndarray]) -> np.ndarray:
    """Three-valued logic over 1 (true), 0 (unknown) and -1 (false): shape (cases, refs)."""
    true = np.ones(cases, np.int8)
    values: list[np.ndarray] = fold(
        formula,
        refs,
        leaf,
        lambda children: reduce(np.minimum, children) if children else true,
        lambda children: reduce(np.maximum, children) if children else -true,
    )
    return np.array(values, np.int8).reshape(len(refs), cases).T
