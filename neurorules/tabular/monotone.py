"""The property that raising a column never lowers a class's probability, or never raises it.

The column's range is cut into steps: jumps across a threshold, and stretches along a fuzzy slope. The
property holds if no step makes the probability fall, whatever the other cells are.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from neurorules.errors import LimitError, SettingError
from neurorules.language.flow import rewritten
from neurorules.language.syntax import Struct
from neurorules.language.vocabulary import Column, Kind, Value
from neurorules.logic.formula import FALSE, TRUE
from neurorules.tabular.boxes import Boxes, BoxSearch
from neurorules.tabular.classes import class_text, find_class
from neurorules.tabular.conditions import (
    cell,
    cell_column,
    columns_read,
    holds,
    input_atoms,
    is_comparison,
    open_conditions,
)
from neurorules.tabular.intervals import NO_DROP, Shift, minus
from neurorules.tabular.model import GuardedModel, target_of
from neurorules.tabular.prover import Prover
from neurorules.tabular.rows import MISSING, Rows, shown
from neurorules.tabular.space import PROOF_PIECES, RowSpace, space_of
from neurorules.tabular.vocabulary import require_column

_PROOF_STEPS = 1000
_SAMPLE = 2000
# How near to its end a stretch is probed, as a share of its length.
_NEAR = 1e-7


@dataclass(frozen=True)
class Monotone:
    """`label` is the class. It may be left out for a Boolean target, and is then the true one.

    The `free` columns, by predicate, may change in any way as the column rises. All others are held.
    """

    column: str
    label: Value | None = None
    increasing: bool = True
    free: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Step:
    """From one of the column's options to the next, or within one. `cells` are a cell at either end.

    `numbers` are where the fuzzy inputs stand at either end.
    """

    options: tuple[int, int]
    cells: tuple[float, float]
    numbers: tuple[float, float]
    jump: bool = True


class Trend:
    """A `Monotone` over a model's columns."""

    def __init__(self, monotone: Monotone, model: GuardedModel) -> None:
        self.model, self.increasing = model, monotone.increasing
        self.column = column = require_column(
            monotone.column, model.vocabulary, f"cannot follow {monotone.column}"
        )
        if column.kind is Kind.CATEGORICAL and any(isinstance(value, str) for value in column.values):
            raise SettingError(f"{column.name} has no order to raise it in: its values are not all numbers")
        self.label, self.name = find_class(monotone.label, target_of(model)), column.predicate
        self.space = space_of(model, pieces=PROOF_PIECES[0])
        self._free = [
            each for each in self.space.columns if each.predicate in monotone.free and each != column
        ]
        if self._free:
            self.space = space_of(model, also=input_atoms(column))
        self.is_read = self.name in self.space.options
        self._tests = [
            [test for test in open_conditions(model.formula, [guard]) if self.name in columns_read(test)]
            for guard in model.guards
        ]
        self._is_summed = any(self.name in columns_read(test) for test in self.space.arithmetic)
        self._is_fuzzy = any(each.column == self.name for each in model.memberships)

    def __str__(self) -> str:
        verb, outcome = (
            "lowers" if self.increasing else "raises",
            class_text(target_of(self.model), self.label),
        )
        return f"raising {shown(self.column.name)} never {verb} the probability of {outcome}"

    def chances(self, rows: Rows) -> np.ndarray:
        return self.model.probabilities(rows)[:, self.label]

    def breaking(self, rows: Rows) -> np.ndarray:
        return ~np.isnan(self.raised(rows))

    def witness(self, row: Rows) -> Rows:
        """A row that breaks the property, and then the same with a higher cell."""
        cells = np.array([row.cells[self.name][0], self.raised(row)[0]], row.cells[self.name].dtype)
        return row.take(np.zeros(2, int)).with_cells({self.name: cells})

    def caveats(self) -> list[str]:
        return [] if self.is_read else [f"The model does not read {shown(self.column.name)} at all."]

    def describe(self, pair: Rows, title: str) -> list[str]:
        (first, second), chances = map(pair.record, (0, 1)), self.chances(pair).tolist()
        digits = next(n for n in range(4, 18) if len({f"{chance:.{n}g}" for chance in chances}) == 2)
        changed = [name for name in first if first[name] != second[name]]
        held = [each.name for each in self.space.columns if each.name in first.keys() - changed]
        return [
            f"{title} goes from probability {chances[0]:.{digits}g} to {chances[1]:.{digits}g}:",
            *(f"  {shown(name)}: {shown(first[name])} -> {shown(second[name])}" for name in changed),
            *(f"  {shown(name)} = {shown(first[name])}" for name in held),
        ]

    def raised(self, rows: Rows) -> np.ndarray:
        """For each row, the least higher cell that is found to break the property, or NaN."""
        found = np.full(len(rows), np.nan)
        if not self.is_read:
            return found
        numbers, own = self._order(rows), self.chances(rows)
        for option in self._trial_cells():
            trial = rows.with_cells({self.name: np.full(len(rows), option)})
            places = np.flatnonzero((numbers < self._order(trial)) & np.isnan(found))
            found[places[self._falls(own[places], self.chances(trial.take(places)))]] = option
        return found

    def counterexample(self) -> Rows | None:
        """A row and a higher one. None is the proof, and a `LimitError` leaves the question open."""
        if not self.is_read:
            return None
        try:
            found = self._search()
        except LimitError:
            sample = self.space.sample(_SAMPLE)
            if not len(places := np.flatnonzero(self.breaking(sample))):
                raise
            return self.witness(sample.take(places[:1]))
        return found and self._plainest(found)

    def _search(self) -> Rows | None:
        if not self.model.memberships and (self.space.arithmetic or not self.model.additive):
            return self._by_solver()
        for pieces in PROOF_PIECES if self.model.memberships else PROOF_PIECES[:1]:
            search, proved = BoxSearch(space_of(self.model, pieces=pieces)), True
            steps = list(self._steps(search.space, search.options[self.name]))
            # Steps of one group start at different options, so that a box tells which one it is in.
            for kind in dict.fromkeys(map(_kind, steps)):
                found, settled = self._by_bounds(search, [step for step in steps if _kind(step) == kind])
                if found is not None:
                    return found
                proved &= settled
            if proved:
                return None
        raise LimitError("bounds on the fuzzy inputs cannot rule one out")

    def _steps(self, space: RowSpace, options: np.ndarray) -> Iterator[_Step]:
        """`options` are in rising order, with any missing cell last."""
        numbers = self._order(space.rows({self.name: options}, len(options)))
        regions = space.regions.get(self.name, [])
        for one, other in pairwise(range(np.count_nonzero(~np.isnan(numbers)))):
            cells, ends = (options[one], options[other]), (numbers[one], numbers[other])
            if regions and self._is_fuzzy and not self.column.date:
                edge = regions[one].high
                cells = (regions[one].beside(edge, _NEAR), regions[other].beside(edge, _NEAR))
                ends = (edge, edge)
            elif regions and self._is_fuzzy:
                cells = ends = (regions[one].high, regions[other].low)
            yield _Step((one, other), cells, ends)
        for place, region in enumerate(regions):
            if region.low < region.high:
                cells = (region.beside(region.low, _NEAR), region.beside(region.high, _NEAR))
                if self._is_summed:
                    yield _Step((place, place), cells, (region.low, region.high))
                if self._is_fuzzy:
                    yield _Step((place, place), cells, (region.low, region.high), jump=False)

    def _moves(self, space: RowSpace, options: np.ndarray, step: _Step) -> np.ndarray:
        """Which of the model's inputs may differ between the two ends of a step."""
        ends = space.rows({self.name: options[list(step.options)]}, 2)

        def differs(test: Struct) -> bool:
            return step.jump and (test in space.arithmetic or bool(np.not_equal(*holds(test, ends))))

        fuzzy = (
            each.column == self.name and np.ptp(each.degrees(np.array(step.numbers)))
            for each in self.model.memberships
        )
        return np.array([*(any(map(differs, tests)) for tests in self._tests), *fuzzy], bool)

    def _drop(self, before: np.ndarray, after: np.ndarray, changes: np.ndarray, *, jump: bool) -> np.ndarray:
        """All three are bounds of shape (2, cases, inputs)."""
        if not self.increasing:
            before, after, changes = after, before, -changes[::-1]
        moves = np.ravel(changes.any(axis=(0, 1)))
        inputs = [
            Shift(before[:, :, n], after[:, :, n], changes[:, :, n] if moved else None)
            for n, moved in enumerate(moves)
        ]
        return self.model.drop(self.label, inputs, jump=jump)

    def _by_bounds(self, search: BoxSearch, steps: Sequence[_Step]) -> tuple[Rows | None, bool]:
        place, options, jump = search.places[self.name], search.options[self.name], steps[0].jump
        starts = np.array([step.options[0] for step in steps])
        stride = steps[0].options[1] - steps[0].options[0]
        moves = np.array([self._moves(search.space, options, step) for step in steps])
        cells, numbers = np.array([step.cells for step in steps]), np.array([step.numbers for step in steps])
        first = len(self.model.guards)
        degrees = {
            n: each.degrees(numbers)
            for n, each in enumerate(self.model.memberships, first)
            if each.column == self.name
        }

        def slack(boxes: Boxes) -> np.ndarray:
            which, moved = np.searchsorted(starts, boxes[:, 0, place]), boxes.copy()
            moved[:, :, place] += stride
            before, after = (np.array(search.bounds(self.model, each), float) for each in (boxes, moved))
            changes = minus(after, before)
            for n, ends in degrees.items():
                changes[:, :, n] = ends[which, 1] - ends[which, 0]
                if jump:
                    before[:, :, n], after[:, :, n] = ends[which].T
            return self._drop(before, after, changes * moves[which], jump=jump)

        def ends_of(rows: Rows) -> np.ndarray:
            return cells[(rows.cells[self.name][:, None] == options[starts]).argmax(axis=1)].T

        def is_sought(rows: Rows) -> np.ndarray:
            return self._falls(*(self.chances(rows.with_cells({self.name: end})) for end in ends_of(rows)))

        roots = np.repeat(search.everything, len(steps), axis=0)
        roots[:, :, place] = starts[:, None]
        rows, proved = search.find(roots[moves.any(axis=1)], slack, is_sought)
        if rows is None:
            return None, proved
        return rows.take(np.zeros(2, int)).with_cells({self.name: ends_of(rows)[:, 0]}), True

    def _by_solver(self) -> Rows | None:
        """The row after the step has the same cells, but for twins of the column and of the free ones."""
        model = self.model
        twins = {c.predicate: replace(c, predicate=f"${c.predicate}") for c in (self.column, *self._free)}
        twin, tests = twins[self.name], open_conditions(model.formula, model.guards)
        twinned = {test: _of_twins(test, twins) for test in tests if twins.keys() & columns_read(test)}
        below = [Struct("<", (cell(self.column), cell(twin)))] if self._is_summed else []
        conditions = [*self.space.conditions, *twinned.values(), *below, *input_atoms(twin)]
        vocabulary = replace(model.vocabulary, columns=(*model.vocabulary.columns, *twins.values()))
        prover = Prover(RowSpace(vocabulary, conditions), _PROOF_STEPS)
        order = np.argsort(
            self._order(self.space.rows({self.name: (own := self.space.options[self.name])}, len(own)))
        )

        def guards(step: _Step, side: int) -> list[int]:
            """The column's own thresholds are settled, so guards that do not differ share a literal."""
            row = self.space.rows({self.name: own[order[[step.options[side]]]]}, 1)

            def leaf(node: Any) -> int:
                if columns_read(test := node.condition) == [self.name] and test not in self.space.arithmetic:
                    return TRUE if holds(test, row)[0] else FALSE
                return prover.literal(twinned.get(test, test) if side else test)

            return prover.clauses.encode(model.formula, model.guards, leaf)

        for step in self._steps(self.space, own[order]):
            before, after = guards(step, 0), guards(step, 1)
            if before == after:
                continue
            literals = list(dict.fromkeys(map(abs, before + after)))
            drops = prover.avoiding(literals, partial(self._cannot_drop, literals, before, after))
            pins = (
                prover.options[n][order[o]]
                for n, o in zip((self.name, twin.predicate), step.options, strict=True)
            )
            if (row := prover.find(drops, *pins, *map(prover.literal, below))) is not None:
                return self.space.stack(
                    [row, row | {name: row[each.predicate] for name, each in twins.items()}]
                )
            prover.clauses.require_any([-drops])
        return None

    def _cannot_drop(
        self, literals: list[int], before: list[int], after: list[int], truths: np.ndarray
    ) -> np.ndarray:
        """`truths` are those of `literals`. Each guard, before and after, is one of them or its negation."""
        places = {literal: place for place, literal in enumerate(literals)}
        bounds = np.array([truths == 1, truths != 0], float)
        start, end = (
            np.where(
                np.array(side) > 0, picked := bounds[:, :, [places[abs(x)] for x in side]], 1 - picked[::-1]
            )
            for side in (before, after)
        )
        return self._drop(start, end, minus(end, start) * np.not_equal(before, after), jump=True) <= 0

    def _plainest(self, pair: Rows) -> Rows:
        """The same row with short numbers in the column, if they break the property too."""
        cells = self._trial_cells()
        rows = pair.take(np.zeros(len(cells), int)).with_cells({self.name: cells})
        chances = self.chances(rows)
        falls = np.flatnonzero(self._falls(chances[:-1], chances[1:]))
        if not len(falls):
            return pair
        return rows.take(falls[np.abs(np.diff(chances))[falls].argmax()] + np.arange(2))

    def _trial_cells(self) -> np.ndarray:
        """In rising order: a cell from each stretch and, for arithmetic across columns, one of each size."""
        cells = self.space.options[self.name]
        if self._is_summed and not self.column.date:
            cells = np.unique([*cells, *(sign * 10.0**power for power in range(-2, 10) for sign in (1, -1))])
        numbers = self._order(self.space.rows({self.name: cells}, len(cells)))
        return cells[np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]]

    def _order(self, rows: Rows) -> np.ndarray:
        """The column's cells as numbers. True is above false, and a missing cell is NaN."""
        if self.column.kind is Kind.BOOLEAN:
            return np.where(rows.cells[self.name] == MISSING, np.nan, rows.cells[self.name])
        return rows.numbers(self.name)

    def _falls(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (before - after if self.increasing else after - before) > NO_DROP


def _of_twins(test: Struct, twins: Mapping[str, Column]) -> Struct:
    if not is_comparison(test):
        test = replace(test, name=twins[test.name].predicate)
    return rewritten(test, lambda node: cell(twins[name]) if (name := cell_column(node)) in twins else None)


def _kind(step: _Step) -> tuple[bool, int]:
    return step.jump, step.options[1] - step.options[0]
