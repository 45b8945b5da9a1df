"""The fewest cells to change in a row so that a model decides otherwise.

A SAT solver finds that change for rules. A graph adds up many small effects, which is the worst case for
such a solver. There a beam follows the probabilities to a change, and bounds rule out every smaller one.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, compress, islice
from typing import Any

import numpy as np

from neurorules.errors import LimitError
from neurorules.language.dates import days, from_days
from neurorules.language.syntax import Number, Struct
from neurorules.language.vocabulary import Kind, Value
from neurorules.logic.formula import TRUE
from neurorules.tabular.boxes import Boxes, BoxSearch
from neurorules.tabular.conditions import cell, columns_read
from neurorules.tabular.model import GuardedModel, most_probable, predicted, target_of
from neurorules.tabular.prover import Prover, Row
from neurorules.tabular.rows import Rows
from neurorules.tabular.space import RowSpace, space_of
from neurorules.tabular.vocabulary import require_column

_PIECES = 16
_BEAM = 20
_SUBSETS_PER_BATCH = 2000
_ROWS_FOR_DECIMALS = 200
_STEPS = [digit * 10.0**power for power in range(-2, 10) for digit in (1, 2, 5)]


@dataclass(frozen=True)
class Change:
    """New cells by column name, and the class that the changed row gets."""

    cells: dict[str, Value]
    prediction: Value


def find_change(
    model: GuardedModel, rows: Rows, row: int, fixed: Collection[str] = (), *, prove: bool = True
) -> tuple[Change | None, bool]:
    """A change, and whether it is proved that none has fewer columns or, for None, that there is none.

    `row` counts from 0, and the model's vocabulary must cover the rows'. A cell never changes to a missing
    one. Without `prove`, the search is greedy and quick.
    """
    held = {require_column(name, model.vocabulary, f"cannot hold {name} fixed").predicate for name in fixed}
    search = _Search(model, rows, row, held)
    if prove and not model.memberships and (search.space.arithmetic or not model.additive):
        with suppress(LimitError):
            return search.change(search.by_solver()), True
    found = search.by_beam(_BEAM if prove else 1)
    proved = found is not None and len(search.changed(found)) == 1
    if prove and not proved:
        with suppress(LimitError):
            found, proved = search.by_bounds(found)
    return search.change(found), proved


class _Search:
    """The rows around one row. Each of its own cells is an option of the space."""

    def __init__(self, model: GuardedModel, rows: Rows, row: int, held: Collection[str]) -> None:
        self.model, self.table, self.held = model, rows, held
        original = rows.take(np.array([row]))
        self.decision = int(predicted(model, original)[0])
        seen = space_of(model, pieces=_PIECES)
        self.own: Row = {name: original.cells[name][0].item() for name in seen.options}
        columns, pins = dict(model.vocabulary.by_predicate), []
        for column in seen.columns:
            name, value = (
                column.predicate,
                original.value(original.vocabulary.by_predicate[column.predicate], 0),
            )
            columns[name] = replace(column, optional=value is None)
            if column.kind is Kind.BOOLEAN:
                self.own[name] = int(self.own[name] == 1)
            elif value is not None and column.kind is Kind.CATEGORICAL:
                self.own[name] = column.values.index(value)
            elif value is not None:
                pins.append(Struct("=:=", (cell(column), Number(float(value)))))
        self.space = RowSpace(
            replace(model.vocabulary, columns=tuple(columns.values())), [*seen.conditions, *pins]
        )
        self.summed = {name for condition in seen.arithmetic for name in columns_read(condition)}

    def changed(self, row: Row) -> list[str]:
        return [name for name, own in self.own.items() if not _same(row[name], own)]

    def by_solver(self) -> Row | None:
        prover = Prover(self.space)
        stays = {name: prover.among(name, _same(self.space.options[name], x)) for name, x in self.own.items()}
        goal = [-prover.decisions(self.model)[self.decision], *(stays[n] for n in stays if n in self.held)]
        best = prover.find(*goal)
        for count in range(1, len(self.changed(best)) if best else 0):
            few = prover.clauses.variable()
            prover.clauses.require_at_most(
                count, [-stay for stay in stays.values() if stay != TRUE], when=few
            )
            if (smaller := prover.find(few, *goal)) is not None:
                return smaller
        return best

    def by_beam(self, width: int) -> Row | None:
        """Change one more cell at a time, keeping the rows on which another class comes closest."""
        names, own = list(self.own), np.array(list(self.own.values()), float)
        moves = [
            (place, x)
            for place, name in enumerate(names)
            if name not in self.held
            for x in self._others(name)
        ]
        places, cells = np.array([place for place, _ in moves], int), np.array([x for _, x in moves])
        beam = own[None]
        while (steps := np.nonzero(_same(beam, own)[:, places]))[0].size:
            trials = beam[steps[0]]
            trials[np.arange(len(trials)), places[steps[1]]] = cells[steps[1]]
            typed = {
                name: trials[:, n].astype(self.space.options[name].dtype) for n, name in enumerate(names)
            }
            rows = self.space.rows(typed, len(trials))
            chances = self.model.probabilities(rows)
            if (turned := most_probable(chances) != self.decision).any():
                return self._closest(rows.take(np.flatnonzero(turned)))
            _, distinct = np.unique(np.delete(chances, self.decision, axis=1).max(axis=1), return_index=True)
            beam = trials[distinct[-width:]]
        return None

    def by_bounds(self, known: Row | None) -> tuple[Row | None, bool]:
        """The known change or a smaller one, and whether it is proved to be the smallest."""
        search = BoxSearch(self.space)
        own = np.array([_same(search.options[name], x).argmax() for name, x in self.own.items()], int)
        free = [place for name, place in search.places.items() if name not in self.held]

        def freeing(subsets: list[tuple[int, ...]]) -> Boxes:
            is_free = np.zeros((len(subsets), 1, len(own)), bool)
            np.put_along_axis(is_free[:, 0], np.array(subsets, int), True, axis=1)
            return np.where(is_free, search.everything, own)

        def slack(boxes: Boxes) -> np.ndarray:
            return np.delete(self.model.leads(*search.bounds(self.model, boxes)), self.decision, 1).max(
                axis=1
            )

        if slack(freeing([tuple(free)]))[0] <= 0:
            return None, True
        proved = True
        for size in range(1, len(self.changed(known)) if known else len(free) + 1):
            subsets, sure = combinations(free, size), True
            while batch := list(islice(subsets, _SUBSETS_PER_BATCH)):
                rows, settled = search.find(freeing(batch), slack, self._turned)
                if rows is not None:
                    return self._closest(rows), proved
                sure &= settled
            proved &= sure
        return known, proved

    def change(self, row: Row | None) -> Change | None:
        if row is None:
            return None
        for name in self.changed(row):
            if name in self.space.regions and not np.isnan(self.own[name]):
                row = row | {name: self._nearest_number(row, name)}
        rows, changed = self.space.stack([row]), self.changed(row)
        names = {column.name for column in self.space.columns if column.predicate in changed}
        cells = {name: cell for name, cell in rows.record(0).items() if name in names and cell is not None}
        return Change(cells, target_of(self.model).values[predicted(self.model, rows)[0]])

    def _is_date(self, name: str) -> bool:
        return self.space.vocabulary.by_predicate[name].date

    def _scale(self, name: str, cells: Any) -> Any:
        """Cells as numbers whose differences mean something: a date becomes a count of days."""
        return np.vectorize(lambda x: x if np.isnan(x) else days(x))(cells) if self._is_date(name) else cells

    def _turned(self, rows: Rows) -> np.ndarray:
        return predicted(self.model, rows) != self.decision

    def _others(self, name: str) -> list[float]:
        """The cells that a column may change to."""
        cells = [*self.space.options[name].tolist(), *self._ladder(name, 2)]
        return [x for x in dict.fromkeys(cells) if not _same(x, self.own[name])]

    def _closest(self, candidates: Rows) -> Row:
        """The candidate that moves least. A category counts as one standard deviation."""
        distances = np.zeros(len(candidates))
        for name, own in self.own.items():
            cells = candidates.cells[name]
            if name not in self.space.regions or np.isnan(own):
                distances += ~_same(cells, own)
                continue
            with np.errstate(over="ignore", invalid="ignore"):
                spread = np.nanstd(self._scale(name, self.table.cells[name])) or abs(own) or 1
                distances += np.abs(self._scale(name, cells) - self._scale(name, own)) / spread
        best = int(np.argmin(np.nan_to_num(distances)))
        return {name: candidates.cells[name][best].item() for name in self.own}

    def _nearest_number(self, row: Row, name: str) -> float:
        """Move a number no further than it must go, in steps as fine as the table's numbers."""

        def turns(*numbers: float) -> np.ndarray:
            return self._turned(self.space.stack([row | {name: number} for number in numbers]))

        def distance(number: float) -> float:
            return abs(self._scale(name, number) - self._scale(name, own))

        def midpoint(one: float, other: float) -> float:
            if column.date:
                return float(from_days(days(one) / 2 + days(other) / 2, column.time))
            return round(one / 2 + other / 2, decimals)

        def bisected(far: float, near: float) -> float:
            while min(near, far) < (middle := midpoint(near, far)) < max(near, far):
                near, far = (near, middle) if turns(middle)[0] else (middle, far)
            if column.date or round(far, decimals) == far:
                return far
            beyond = round(near + math.copysign(10.0**-decimals, far - near), decimals)
            return beyond if turns(beyond)[0] else far

        own, column = self.own[name], self.space.vocabulary.by_predicate[name]
        decimals = _decimals(self.table.cells[name][:_ROWS_FOR_DECIMALS])
        numbers = [row[name], *(region.nearest(own, decimals) for region in self.space.regions[name])]
        numbers += self._ladder(name, decimals)
        turning = sorted(compress(numbers, turns(*numbers)), key=distance)
        if not self.model.additive and name not in self.summed:
            return turning[0]
        # The answer may turn on both sides, and sooner on the side whose first trial lies further out.
        firsts = {number > own: number for number in reversed(turning)}
        return min((bisected(far, own) for far in firsts.values()), key=distance)

    def _ladder(self, name: str, decimals: int) -> list[float]:
        """Numbers ever further from the row's own. Regions say nothing of arithmetic across columns."""
        if name not in self.summed or self._is_date(name):
            return []
        own = float(np.nan_to_num(self.own[name]))
        return [round(own + sign * step, decimals) for step in _STEPS for sign in (1, -1)]


def _same(cells: np.ndarray | float, own: np.ndarray | float) -> np.ndarray:
    return (cells == own) | (np.isnan(cells) & np.isnan(own))


def _decimals(numbers: np.ndarray) -> int:
    """How many the numbers are written with. Computed ones, which have all digits, count with six."""
    texts = (
        repr(x) if float(f"{x:.12g}") == x else f"{x:.6g}" for x in numbers[np.isfinite(numbers)].tolist()
    )
    return max([0, *(-int(Decimal(text).normalize().as_tuple().exponent) for text in texts)])
