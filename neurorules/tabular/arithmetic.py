"""Comparisons across numeric columns, decided over the real numbers by z3."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import z3

from neurorules.language.syntax import Number, Struct, Term
from neurorules.logic.grounding.arithmetic import COMPARISONS
from neurorules.tabular.conditions import cell_column
from neurorules.tabular.space import Region

_RESOURCE_LIMIT = 5_000_000
_MARGIN = 1e-6

_EXACT: dict[tuple[str, int], Callable[..., Any]] = {
    **{(name, 2): test for name, test in COMPARISONS.items()},
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("+", 1): lambda a: a,
    ("float", 1): lambda a: a,
    ("-", 1): operator.neg,
    ("abs", 1): lambda a: z3.If(a < 0, -a, a),
    ("min", 2): lambda a, b: z3.If(a < b, a, b),
    ("max", 2): lambda a, b: z3.If(a < b, b, a),
    ("floor", 1): lambda a: z3.ToReal(z3.ToInt(a)),
    ("ceiling", 1): lambda a: -z3.ToReal(z3.ToInt(-a)),
    ("mod", 2): lambda a, b: a - b * z3.ToReal(z3.ToInt(a / b)),
    ("//", 2): lambda a, b: z3.ToReal(z3.ToInt(a / b)),
}
_DOMAINS: dict[tuple[str, int], Callable[..., Any]] = {
    ("sqrt", 1): lambda a: a >= 0,
    ("log", 1): lambda a: a > 0,
    ("log10", 1): lambda a: a > 0,
}


def solve_arithmetic(
    wanted: Mapping[Struct, bool], bounds: Mapping[str, Region]
) -> tuple[list[dict[str, float]], list[Struct | str] | None]:
    """Numbers that may give each comparison its wanted truth, or the comparisons and bounds that clash.

    The numbers are proposals: rounding, or a function that z3 does not know, can spoil them.
    """
    solver = z3.Solver()
    # Left to itself, z3 takes Ctrl-C for a reason to answer "unknown".
    solver.set(rlimit=_RESOURCE_LIMIT, ctrl_c=False)
    constraints: dict[Struct | str, Any] = {each: _constraint(each, truth) for each, truth in wanted.items()}
    constraints |= {name: _within(z3.Real(name), region) for name, region in bounds.items()}
    tracked = {f"#{number}": key for number, key in enumerate(constraints)}
    for label, key in tracked.items():
        solver.assert_and_track(constraints[key], label)
    outcome = solver.check()
    if outcome == z3.unsat:
        return [], [tracked[str(label)] for label in solver.unsat_core()]
    if outcome != z3.sat:
        return [], None
    proposals = [_numbers(solver, bounds)]
    # A solution on a boundary may not survive rounding, so look for one well inside too.
    for condition in wanted:
        if condition.name not in ("=:=", "=\\="):
            gap = _real(condition.args[0]) - _real(condition.args[1])
            solver.add(z3.Or(gap > _MARGIN, gap < -_MARGIN))
    if solver.check() == z3.sat:
        proposals.append(_numbers(solver, bounds))
    rounded = [
        {name: round(x, places) for name, x in found.items()} for places in (0, 2) for found in proposals
    ]
    return rounded + proposals, None


def _constraint(condition: Struct, truth: bool) -> Any:
    holds = z3.And(_real(condition), *_provisos(condition))
    return holds if truth else z3.Not(holds)


def _provisos(term: Term) -> list[Any]:
    """What it takes for every function in a term to have a result."""
    if not isinstance(term, Struct) or cell_column(term) is not None:
        return []
    operands = [_real(argument) for argument in term.args]
    own = []
    if term.signature in (("/", 2), ("//", 2), ("mod", 2)):
        own = [operands[1] != 0]
    elif term.signature in _DOMAINS:
        own = [_DOMAINS[term.signature](*operands)]
    elif term.signature not in _EXACT and _small_power(term) is None:
        own = [z3.Function(f"has {term.name}", *[z3.RealSort()] * len(operands), z3.BoolSort())(*operands)]
    return own + [proviso for argument in term.args for proviso in _provisos(argument)]


def _small_power(term: Struct) -> int | None:
    match term:
        case Struct("**" | "^", (_, Number(int(power)))) if 1 <= power <= 8:
            return power
    return None


def _real(term: Term) -> Any:
    if isinstance(term, Number):
        return _constant(term.value)
    if (predicate := cell_column(term)) is not None:
        return z3.Real(predicate)
    assert isinstance(term, Struct)
    operands = [_real(argument) for argument in term.args]
    if (power := _small_power(term)) is not None:
        return z3.Product(*[operands[0]] * power)
    if term.signature in _EXACT:
        return _EXACT[term.signature](*operands)
    # Of any other function z3 knows only that equal arguments give equal results, which keeps proofs sound.
    return z3.Function(term.name, *[z3.RealSort()] * (len(operands) + 1))(*operands)


def _constant(number: float) -> Any:
    return z3.RealVal(str(Fraction(str(number))))


def _within(variable: Any, region: Region) -> Any:
    limits = []
    if math.isfinite(region.low):
        limits.append((operator.ge if region.has_low else operator.gt)(variable, _constant(region.low)))
    if math.isfinite(region.high):
        limits.append((operator.le if region.has_high else operator.lt)(variable, _constant(region.high)))
    return z3.And(limits)


def _numbers(solver: Any, names: Mapping[str, Region]) -> dict[str, float]:
    values = {name: solver.model().eval(z3.Real(name), model_completion=True) for name in names}
    return {
        name: float((value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction())
        for name, value in values.items()
    }
