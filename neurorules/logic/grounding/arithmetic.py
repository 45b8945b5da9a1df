"""Arithmetic as ProbLog does it, which is Python's: `4/2` is 2.0 and `-7//2` is -4."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from neurorules.language.syntax import Signature
from neurorules.logic.grounding.conversion import fold, shown
from neurorules.logic.grounding.refusals import Refusal, Unsupported
from neurorules.logic.grounding.terms import SMALL, Compound, Real, Symbol, Value, Var, name_and_args

Quantity: TypeAlias = int | float | Symbol

# About 4,000 digits, just under what Python agrees to print.
MAX_INTEGER_BITS = 14_000
_STORED_DECIMALS = 15
_SMALLEST_ROUNDED = 1e-6


def _power(base: Any, exponent: Any) -> Any:
    both_integers = isinstance(base, int) and isinstance(exponent, int)
    if both_integers and (base.bit_length() - 1) * exponent > MAX_INTEGER_BITS and exponent > 0:
        raise OverflowError
    return base**exponent


def _shift_left(number: int, places: int) -> int:
    if places > MAX_INTEGER_BITS:
        raise OverflowError
    return number << places


_FROM_MATH = "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
_SPECIAL_FUNCTIONS = "gamma lgamma erf erfc"

FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("//", 2): operator.floordiv,
    ("div", 2): operator.floordiv,
    ("mod", 2): operator.mod,
    ("rem", 2): operator.mod,
    ("**", 2): _power,
    ("^", 2): _power,
    ("exp", 2): math.pow,
    ("min", 2): min,
    ("max", 2): max,
    ("atan", 2): math.atan2,
    ("atan2", 2): math.atan2,
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    ("xor", 2): operator.xor,
    ("#", 2): operator.xor,
    ("><", 2): operator.xor,
    ("<<", 2): _shift_left,
    (">>", 2): operator.rshift,
    ("+", 1): operator.pos,
    ("-", 1): operator.neg,
    ("\\", 1): operator.invert,
    ("abs", 1): abs,
    ("sign", 1): lambda x: (x > 0) - (x < 0),
    ("float", 1): float,
    ("integer", 1): int,
    ("truncate", 1): int,
    ("float_integer_part", 1): int,
    ("float_fractional_part", 1): lambda x: x - int(x),
    ("ceiling", 1): math.ceil,
    ("floor", 1): math.floor,
    ("round", 1): round,
    ("pi", 0): lambda: math.pi,
    ("e", 0): lambda: math.e,
    ("epsilon", 0): lambda: sys.float_info.epsilon,
    ("inf", 0): lambda: math.inf,
    ("nan", 0): lambda: math.nan,
    **{(name, 1): getattr(math, name) for name in f"{_FROM_MATH} {_SPECIAL_FUNCTIONS}".split()},
}

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "=<": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}


def evaluate(term: Value) -> Quantity:
    """The value of an expression. It is symbolic if a table's cell is inside."""
    if type(term) is int:
        return term
    if type(term) is Compound and term.size <= SMALL:
        return _apply(term, list(map(evaluate, term.args)))
    if type(term) is Real:
        return float(term)
    return fold(term, _operands, _apply)


def _operands(term: Value) -> Sequence[Value]:
    return term.args if type(term) is Compound else ()


def _apply(term: Value, operands: list[Quantity]) -> Quantity:
    if type(term) is int or type(term) is Symbol:
        return term
    if type(term) is Real:
        return float(term)
    if type(term) is Var:
        raise Refusal("arithmetic on a variable that has no value yet", "bind it earlier in the body")
    name, _ = name_and_args(term) or ("", ())
    function = FUNCTIONS.get((name, len(operands)))
    if function is None:
        if operands:
            raise Refusal(f"{Signature(name, len(operands))} is not an arithmetic function")
        raise Refusal(f"{shown(term)} is not a number")
    if type(term) is Compound and term.symbolic:
        return Symbol(name, tuple(map(as_term, operands)))
    try:
        result = function(*operands)
        if isinstance(result, complex):
            raise ValueError
        if isinstance(result, int) and result.bit_length() > MAX_INTEGER_BITS:
            raise OverflowError
        return result
    except ZeroDivisionError:
        raise Refusal(f"division by zero in {shown(term)}") from None
    except OverflowError:
        raise Refusal(f"the result of {Signature(name, len(operands))} is too large") from None
    except (ValueError, TypeError):
        raise Refusal(f"{shown(term)} has no value") from None


def as_term(quantity: Quantity) -> Value:
    if not isinstance(quantity, float):
        return quantity
    if math.isnan(quantity):
        raise Refusal("this arithmetic gives nan, which is not equal even to itself")
    return Real(quantity)


def stored(quantity: Quantity) -> Value:
    """The term that `is` binds.

    ProbLog keeps 15 decimals, so that `X is 0.1 + 0.2` gives 0.3. It also turns 1e-300 into 0, which we
    do not follow: small values may be probabilities.
    """
    if isinstance(quantity, float) and abs(quantity) >= _SMALLEST_ROUNDED:
        return Real(round(quantity, _STORED_DECIMALS))
    return as_term(quantity)


def constant(term: Value, use: str) -> int | float:
    """The value of an expression that has to be known while grounding."""
    quantity = evaluate(term)
    if isinstance(quantity, Symbol):
        raise symbolic_refusal(use)
    return quantity


def symbolic_refusal(use: str) -> Unsupported:
    return Unsupported(
        f"a numeric column cannot be used in {use}",
        "a rule may compare a cell, or compute with it through `is`",
    )
