"""The search for an expression and a renaming that together reproduce a table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, permutations

import numpy as np

from neurorules.language.syntax import Number, Struct, Term
from neurorules.logic.align.renaming import ANY, Renamings, best_renamings
from neurorules.logic.align.table import MAX_CELLS
from neurorules.logic.lift.expressions import (
    MAX_OPERATORS,
    Expressions,
    comparands,
    evaluate,
    slot_variables,
    tidy,
)

_DIGITS = 10
_THRESHOLDS = 30
_COINCIDENCE = 0.05
_OPERATORS_OF_A_TEST = MAX_OPERATORS - 1  # comparisons are tried before the longest expressions
_SHORTEST_RANK = 150  # about one operator
_SHORT_RANK = 1_500  # and then a remainder or an absolute value
# The search is bounded by counts, not by the clock, so that its result does not depend on the machine.
_WORK = 20_000
_WORK_PER_LAW = 1_500
_CELLS_PER_WORK = 400

# The tests that share out the signs of a difference, -1, 0 and 1, among two or three labels.
_TESTS: tuple[dict[str, tuple[int, ...]], ...] = (
    {"=:=": (0,), "=\\=": (-1, 1)},
    {"<": (-1,), ">=": (0, 1)},
    {">": (1,), "=<": (-1, 0)},
    {"<": (-1,), "=:=": (0,), ">": (1,)},
)


@dataclass(frozen=True)
class Law:
    """The label is the value of `expression`, or else that of the one of `tests` that holds."""

    expression: Term | None = None
    tests: tuple[tuple[Term, Struct], ...] = ()

    def __str__(self) -> str:
        return str(self.expression or "; ".join(f"{label} if {test}" for label, test in self.tests))


@dataclass(frozen=True)
class Match:
    """`mirrored` is a law, no longer than this one, that says the same of the numbers in reverse order."""

    law: Law
    renamings: Renamings
    mirrored: Law | None


@dataclass(frozen=True)
class _Candidate:
    """`rank` is the number of laws up to this one: the later it comes, the likelier a coincidence."""

    law: Law
    codes: np.ndarray
    rank: int
    operators: int

    def tidied(self) -> Law:
        return Law(tidy(self.law.expression)) if self.law.expression else self.law


def find_law(table: np.ndarray, labels: Sequence[Term], *, allowed: int = 0) -> Match | None:
    """The simplest law that contradicts at most `allowed` cells. A cell indexes `labels`, or is `ANY`.

    The symbols may stand for any distinct numbers from 0 to 9, or up to their count where that is more.
    """
    symbols, slots = len(table), table.ndim
    wide = max(symbols + 1, _DIGITS)
    ranges = [symbols, wide] if wide**slots <= MAX_CELLS else [symbols]
    counts = np.bincount(table[table != ANY], minlength=len(labels))
    last_ranks = {values: _last_credible_rank(table, values, allowed) for values in ranges}
    candidates = partial(_candidates, table, labels, Expressions(slots, ranges[-1]), allowed)
    work = 0
    for candidate in candidates(MAX_OPERATORS):
        work += 1 + candidate.codes.size // _CELLS_PER_WORK
        for values in ranges if candidate.law.expression else ranges[:1]:
            codes = candidate.codes[(slice(values),) * slots]
            offered = np.bincount(codes.ravel(), minlength=len(labels))[: len(labels)]
            if candidate.rank <= last_ranks[values] and np.maximum(counts - offered, 0).sum() <= allowed:
                found = best_renamings(table, codes, allowed=allowed, budget=_WORK_PER_LAW)
                if found.best:
                    mirrored = _mirrored(candidate, found.best[0], candidates(candidate.operators))
                    return Match(candidate.tidied(), found, mirrored)
                work += 8 * found.work
        if work > _WORK:
            break
    return None


def _mirrored(found: _Candidate, numbers: Sequence[int], candidates: Iterator[_Candidate]) -> Law | None:
    """No table can tell `A < B` from `A > B` with the symbols numbered backwards."""
    backwards = [min(numbers) + max(numbers) - number for number in numbers]
    wanted = found.codes[np.ix_(*[numbers] * found.codes.ndim)]
    for other in islice(candidates, _WORK):
        if max(backwards) < len(other.codes) and np.array_equal(
            other.codes[np.ix_(*[backwards] * wanted.ndim)], wanted
        ):
            return other.tidied()
    return None


def _last_credible_rank(table: np.ndarray, values: int, allowed: int) -> float:
    """How many laws can be tried before a random table with the same labels might well match one.

    A short law may always restate a full table, however small, since it claims nothing new.
    """
    counts = np.bincount(table[table != ANY])
    cells = int(counts.sum())
    arrangements = math.lgamma(cells + 1) - sum(math.lgamma(count + 1) for count in counts)
    fits = math.perm(values, len(table)) * math.comb(cells, allowed) * len(counts) ** allowed
    credible = _COINCIDENCE * math.exp(min(arrangements - math.log(fits), 100))
    restates = cells == table.size and not allowed
    return max(credible, restates * (_SHORT_RANK if values == len(table) else _SHORTEST_RANK))


def _candidates(
    table: np.ndarray, labels: Sequence[Term], expressions: Expressions, allowed: int, most_operators: int
) -> Iterator[_Candidate]:
    numbers = [label.value for label in labels if isinstance(label, Number) and isinstance(label.value, int)]
    numeric = len(numbers) == len(labels) and max(map(abs, numbers)) < 2**62
    tried, grid = 0, list(np.indices((expressions.values,) * table.ndim))
    for operators in range(most_operators + 1):
        skipped = not numeric or (allowed and operators == MAX_OPERATORS)
        for family in () if skipped else expressions.diagonals(operators):
            for row in _fit_diagonal(family.probes, table, numbers, allowed).tolist():
                term = family.term(row)
                yield _Candidate(Law(term), _coded(evaluate(term, grid), numbers), tried + row + 1, operators)
            tried += len(family.probes)
        if operators == _OPERATORS_OF_A_TEST:
            yield from _tests(table, labels, expressions, allowed)


def _fit_diagonal(probes: np.ndarray, table: np.ndarray, numbers: list[int], allowed: int) -> np.ndarray:
    """The rows that hold the labels of the cells (s, s, ...), which no renaming takes off the diagonal."""
    diagonal = table[(np.arange(len(table)),) * table.ndim]
    rows, missing = np.arange(len(probes)), np.zeros(len(probes), dtype=np.int64)
    for code, count in zip(*np.unique(diagonal[diagonal != ANY], return_counts=True), strict=True):
        missing = missing + np.maximum(count - (probes[rows] == numbers[code]).sum(axis=1), 0)
        rows, missing = rows[missing <= allowed], missing[missing <= allowed]
    return rows


def _coded(values: np.ndarray, numbers: list[int]) -> np.ndarray:
    """Each value's index in `numbers`; one past the last where it is no label."""
    order = np.argsort(numbers)
    ordered = np.array(numbers)[order]
    places = np.searchsorted(ordered, values).clip(max=len(numbers) - 1)
    return np.where(ordered[places] == values, order[places], len(numbers))


def _tests(
    table: np.ndarray, labels: Sequence[Term], expressions: Expressions, allowed: int
) -> Iterator[_Candidate]:
    shares = [tests for tests in _TESTS if len(tests) == len(labels)]
    # With one slot, any labels can be had by numbering the symbols to suit: that is no law.
    if not shares or table.ndim == 1:
        return
    grid: list[np.ndarray] = [*np.indices(table.shape)]
    counts = np.bincount(table[table != ANY], minlength=len(labels))
    seen: set[bytes] = set()
    for left in comparands(expressions, table.ndim):
        values = evaluate(left, grid)
        rights: list[Term] = [
            *slot_variables(table.ndim),
            *map(Number, np.unique(values)[:_THRESHOLDS].tolist()),
        ]
        for right in rights:
            signs = np.sign(values - evaluate(right, grid)).astype(np.int8) + 1
            if signs.tobytes() in seen:
                continue
            seen.add(signs.tobytes())
            by_sign = np.bincount(signs.ravel(), minlength=3).tolist()
            for tests in shares:
                sizes = [sum(by_sign[sign + 1] for sign in held) for held in tests.values()]
                for codes in permutations(range(len(labels))):
                    if (
                        sum(max(counts[code] - size, 0) for code, size in zip(codes, sizes, strict=True))
                        <= allowed
                    ):
                        yield _test_candidate(tests, codes, labels, (left, right), signs, 6 * len(seen))


def _test_candidate(
    tests: dict[str, tuple[int, ...]],
    codes: tuple[int, ...],
    labels: Sequence[Term],
    sides: tuple[Term, Term],
    signs: np.ndarray,
    rank: int,
) -> _Candidate:
    by_sign = np.empty(3, dtype=np.int64)
    for held, code in zip(tests.values(), codes, strict=True):
        by_sign[np.add(held, 1)] = code
    law = Law(
        tests=tuple((labels[code], Struct(name, sides)) for name, code in zip(tests, codes, strict=True))
    )
    return _Candidate(law, by_sign[signs], rank, _OPERATORS_OF_A_TEST)
