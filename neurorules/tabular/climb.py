"""A column's range as steps: jumps across a threshold, and stretches along a fuzzy slope."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neurorules.language.syntax import Struct
from neurorules.language.vocabulary import Column, Kind
from neurorules.tabular.conditions import (
    columns_read,
    holds,
    input_atoms,
    open_conditions,
)
from neurorules.tabular.intervals import NO_DROP, Shift
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.rows import MISSING, Rows
from neurorules.tabular.space import PROOF_PIECES, RowSpace, space_of

# How near to its end a stretch is probed, as a share of its length.
_NEAR = 1e-7


@dataclass(frozen=True)
class Step:
    """From one of the column's options to the next, or within one. `cells` are a cell at either end.

    `numbers` are where the fuzzy inputs stand at either end.
    """

    options: tuple[int, int]
    cells: tuple[float, float]
    numbers: tuple[float, float]
    jump: bool = True


class Climb:
    """A class's probability as one column rises. It "falls" where it goes against `increasing`."""

    def __init__(
        self, model: GuardedModel, column: Column, label: int, increasing: bool, free: Collection[str]
    ) -> None:
        self.model, self.column, self.label, self.increasing = model, column, label, increasing
        self.name, self.space = column.predicate, space_of(model, pieces=PROOF_PIECES[0])
        self.free = [each for each in self.space.columns if each.predicate in free and each != column]
        if self.free:
            self.space = space_of(model, also=input_atoms(column))
        self.is_summed = any(self.name in columns_read(test) for test in self.space.arithmetic)
        self._is_fuzzy = any(each.column == self.name for each in model.memberships)
        self._tests = [
            [test for test in open_conditions(model.formula, [guard]) if self.name in columns_read(test)]
            for guard in model.guards
        ]

    def chances(self, rows: Rows) -> np.ndarray:
        return self.model.probabilities(rows)[:, self.label]

    def steps(self, space: RowSpace, options: np.ndarray) -> Iterator[Step]:
        """`options` are in rising order, with any missing cell last."""
        numbers = self.order(space.rows({self.name: options}, len(options)))
        regions = space.regions.get(self.name, [])
        for one, other in pairwise(range(np.count_nonzero(~np.isnan(numbers)))):
            cells, ends = (options[one], options[other]), (numbers[one], numbers[other])
            if regions and self._is_fuzzy and not self.column.date:
                edge = regions[one].high
                cells = (regions[one].beside(edge, _NEAR), regions[other].beside(edge, _NEAR))
                ends = (edge, edge)
            elif regions and self._is_fuzzy:
                cells = ends = (regions[one].high, regions[other].low)
            yield Step((one, other), cells, ends)
        for place, region in enumerate(regions):
            if region.low < region.high:
                cells = (region.beside(region.low, _NEAR), region.beside(region.high, _NEAR))
                if self.is_summed:
                    # A sum may cross its limit anywhere in the stretch, and no fuzzy input moves just there.
                    yield Step((place, place), cells, (region.low, region.low))
                if self._is_fuzzy:
                    yield Step((place, place), cells, (region.low, region.high), jump=False)

    def moves(self, space: RowSpace, options: np.ndarray, step: Step) -> np.ndarray:
        """Which of the model's inputs may differ between the two ends of a step."""
        ends = space.rows({self.name: options[list(step.options)]}, 2)

        def differs(test: Struct) -> bool:
            return step.jump and (test in space.arithmetic or bool(np.not_equal(*holds(test, ends))))

        fuzzy = (
            each.column == self.name and np.ptp(each.degrees(np.array(step.numbers)))
            for each in self.model.memberships
        )
        return np.array([*(any(map(differs, tests)) for tests in self._tests), *fuzzy], bool)

    def drop(self, before: np.ndarray, after: np.ndarray, changes: np.ndarray, *, jump: bool) -> np.ndarray:
        """All three are bounds of shape (2, cases, inputs)."""
        if not self.increasing:
            before, after, changes = after, before, -changes[::-1]
        moves = np.ravel(changes.any(axis=(0, 1)))
        inputs = [
            Shift(before[:, :, n], after[:, :, n], changes[:, :, n] if moved else None)
            for n, moved in enumerate(moves)
        ]
        return self.model.drop(self.label, inputs, jump=jump)

    def order(self, rows: Rows) -> np.ndarray:
        """The column's cells as numbers. True is above false, and a missing cell is NaN."""
        if self.column.kind is Kind.BOOLEAN:
            return np.where(rows.cells[self.name] == MISSING, np.nan, rows.cells[self.name])
        return rows.numbers(self.name)

    def falls(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (before - after if self.increasing else after - before) > NO_DROP
