"""Grounding with the integers that networks choose left open, and computing with them on arrays.

A sum of two three-digit numbers then grounds to one comparison, not to a million proofs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from neurorules.errors import LimitError
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    ListTerm,
    Neural,
    Number,
    Statement,
    Struct,
    Term,
    rule,
    variables,
    walk,
)
from neurorules.logic.formula import Group, Input, Predicted
from neurorules.logic.grounding.conversion import CELL
from neurorules.nn.program_layer.arguments import integer_values
from neurorules.nn.program_layer.shapes import FLOAT_LABEL, LABEL

GOAL = Struct("$goal")
LARGEST_LABEL = 2**31

_LABEL_CELL = Struct(CELL, (Struct("$label"),))
_LARGEST_EXACT = 2**53
_LAST_DECIMAL = 1e-14  # `is` keeps 15 decimals
_OF_EITHER_TYPE = {"min", "max", "**", "^"}
_GIVING_FLOATS = {"/", "float", "sqrt", "exp", "log"}


def _defined(function: Callable[..., Any]) -> Callable[..., Any]:
    """With NaN in place of infinity, so that no comparison holds of what has no value."""

    def apply(*operands: Any) -> Any:
        result = function(*operands)
        return np.where(np.isinf(result), np.nan, result)

    return apply


_COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "=<": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=:=": lambda left, right: abs(left - right) < _LAST_DECIMAL,
    "=\\=": lambda left, right: abs(left - right) >= _LAST_DECIMAL,
}
_FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): _defined(np.divide),
    ("//", 2): _defined(np.floor_divide),
    ("div", 2): _defined(np.floor_divide),
    ("mod", 2): np.mod,
    ("rem", 2): np.mod,
    ("**", 2): _defined(np.float_power),
    ("^", 2): _defined(np.float_power),
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("-", 1): np.negative,
    ("float", 1): np.positive,
    ("integer", 1): np.trunc,
    ("truncate", 1): np.trunc,
    ("ceiling", 1): np.ceil,
    ("log", 1): _defined(np.log),
    **{(name, 1): getattr(np, name) for name in ("abs", "sign", "floor", "round", "sqrt", "exp")},
    **{(name, 2): function for name, function in _COMPARISONS.items()},
}


def with_open_numbers(program: Program, goal: Struct) -> Program:
    """The program in which a network that chooses an integer gives one open number instead.

    Its `GOAL` asks the goal.
    """
    numbers = {id(clause): number for number, clause in enumerate(program.clauses)}

    def opened(statement: Statement) -> Statement:
        if not isinstance(statement, Clause) or statement.body:
            return statement
        head = statement.heads[0]
        neural = head.probability
        if not isinstance(neural, Neural) or neural.output is None or not integer_values(neural.domain):
            return statement
        others = [each for each in variables(head.atom) if each != neural.output]
        key = Struct(
            "$call", (Number(numbers[id(statement)]), ListTerm(neural.inputs), ListTerm(tuple(others)))
        )
        return rule(head.atom, [Struct(CELL, (key, neural.output))])

    given = [
        Struct(CELL, (*_LABEL_CELL.args, LABEL)),
        Struct("is", (FLOAT_LABEL, Struct("float", (LABEL,)))),
    ]
    asking = rule(GOAL, [*given, goal])
    return replace(program, statements=(*map(opened, program.statements), asking))


class Arithmetic:
    """The comparisons of a formula, as steps on arrays. Each shared part is computed once.

    `groups` has the network's choice behind each open number.
    """

    def __init__(self, program: Program, inputs: Sequence[Input]) -> None:
        self.groups: list[Group] = []
        self.domains: list[NDArray[np.float64]] = []
        self.steps: list[tuple[Term, list[int]]] = []
        known: dict[Term, int] = {}
        magnitudes: list[float] = []

        def add(term: Term) -> int:
            if term in known:
                return known[term]
            operands: list[int] = []
            if isinstance(term, Number):
                magnitude = abs(term.value)
            elif term == _LABEL_CELL:
                magnitude = LARGEST_LABEL
            elif isinstance(term, Struct) and term.name == CELL:
                magnitude = self._add_choice(program, term)
            elif isinstance(term, Struct) and term.signature in _FUNCTIONS:
                operands = [add(argument) for argument in term.args]
                magnitude = _magnitude(term.name, [magnitudes[operand] for operand in operands])
            else:
                magnitude = math.inf
            if magnitude >= _LARGEST_EXACT or _hides_type(term):
                raise LimitError(f"{term} cannot be computed exactly on arrays")
            self.steps.append((term, operands))
            magnitudes.append(magnitude)
            return known.setdefault(term, len(known))

        self._results = [add(each.condition) for each in inputs]

    def __call__(
        self, outcomes: NDArray[np.integer], labels: NDArray[np.float64] | None
    ) -> list[NDArray[np.bool_]]:
        """Where each comparison holds. `outcomes` has a row for each group, and a column for each world."""
        values: list[Any] = []
        numbers = (domain.take(picked) for domain, picked in zip(self.domains, outcomes, strict=True))
        # A step also runs in worlds that never reach it, where it may well divide by zero.
        with np.errstate(all="ignore"):
            for term, operands in self.steps:
                if isinstance(term, Number):
                    values.append(float(term.value))
                elif isinstance(term, Struct) and operands:
                    values.append(_FUNCTIONS[term.name, len(operands)](*[values[each] for each in operands]))
                else:
                    values.append(labels if term == _LABEL_CELL else next(numbers))
        return [values[step] for step in self._results]

    def _add_choice(self, program: Program, cell: Struct) -> int:
        """Returns the largest magnitude that the number can have."""
        number, inputs, _ = cast(Struct, cell.args[0]).args
        clause = int(cast(Number, number).value)
        head = program.clauses[clause].heads[0]
        neural = cast(Neural, head.probability)
        weights = Predicted(neural.network, cast(ListTerm, inputs).items, distribution=True)
        self.groups.append(Group((head.atom,), weights, clause))
        self.domains.append(np.array(values := integer_values(neural.domain), dtype=np.float64))
        return max(map(abs, values))


def _magnitude(function: str, operands: list[float]) -> float:
    """A bound on an integer result, from those on the operands."""
    if function in ("**", "^"):
        return math.inf if operands[1] > 53 else math.ceil(operands[0]) ** math.ceil(operands[1])
    if function == "*":
        return math.prod(operands)
    return sum(operands) if function in ("+", "-") else max(operands)


def _hides_type(term: Term) -> bool:
    """Whether an equation might take 2 for 2.0, since the grounder cannot tell which `min` returns."""
    if not isinstance(term, Struct) or term.name != "=:=":
        return False
    names = {node.name for node in walk(term) if isinstance(node, Struct)}
    has_float = any(isinstance(node, Number) and isinstance(node.value, float) for node in walk(term))
    return bool(names & _OF_EITHER_TYPE) and (has_float or bool(names & _GIVING_FLOATS))
