"""The property that raising a column never lowers a class's probability, or never raises it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from neurorules.errors import LimitError, SettingError
from neurorules.language.vocabulary import Kind, Value
from neurorules.tabular.classes import class_text, find_class
from neurorules.tabular.climb import Climb
from neurorules.tabular.falls import find_fall
from neurorules.tabular.model import GuardedModel, target_of
from neurorules.tabular.rows import Rows, shown
from neurorules.tabular.vocabulary import require_column

_SAMPLE = 2000


@dataclass(frozen=True)
class Monotone:
    """`label` is the class. It may be left out for a Boolean target, and is then the true one.

    The `free` columns, by predicate, may change in any way as the column rises. All others are held.
    """

    column: str
    label: Value | None = None
    increasing: bool = True
    free: tuple[str, ...] = ()


class Trend(Climb):
    """A `Monotone` over a model's columns."""

    def __init__(self, monotone: Monotone, model: GuardedModel) -> None:
        column = require_column(monotone.column, model.vocabulary, f"cannot follow {monotone.column}")
        if column.kind is Kind.CATEGORICAL and any(isinstance(value, str) for value in column.values):
            raise SettingError(f"{column.name} has no order to raise it in: its values are not all numbers")
        label = find_class(monotone.label, target_of(model))
        super().__init__(model, column, label, monotone.increasing, monotone.free)
        self.is_read = self.name in self.space.options

    def __str__(self) -> str:
        verb = "lowers" if self.increasing else "raises"
        outcome = class_text(target_of(self.model), self.label)
        return f"raising {shown(self.column.name)} never {verb} the probability of {outcome}"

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
        numbers, own = self.order(rows), self.chances(rows)
        for option in self._trial_cells():
            trial = rows.with_cells({self.name: np.full(len(rows), option)})
            places = np.flatnonzero((numbers < self.order(trial)) & np.isnan(found))
            found[places[self.falls(own[places], self.chances(trial.take(places)))]] = option
        return found

    def counterexample(self) -> Rows | None:
        """A row and a higher one. None is the proof, and a `LimitError` leaves the question open."""
        if not self.is_read:
            return None
        try:
            found = find_fall(self)
        except LimitError:
            sample = self.space.sample(_SAMPLE)
            if not len(places := np.flatnonzero(self.breaking(sample))):
                raise
            return self.witness(sample.take(places[:1]))
        return found and self._plainest(found)

    def _plainest(self, pair: Rows) -> Rows:
        """The same row with short numbers in the column, if they break the property too."""
        cells = self._trial_cells()
        rows = pair.take(np.zeros(len(cells), int)).with_cells({self.name: cells})
        chances = self.chances(rows)
        falls = np.flatnonzero(self.falls(chances[:-1], chances[1:]))
        if not len(falls):
            return pair
        return rows.take(falls[np.abs(np.diff(chances))[falls].argmax()] + np.arange(2))

    def _trial_cells(self) -> np.ndarray:
        """In rising order: a cell from each stretch and, for arithmetic across columns, one of each size."""
        cells = self.space.options[self.name]
        if self.is_summed and not self.column.date:
            cells = np.unique([*cells, *(sign * 10.0**power for power in range(-2, 10) for sign in (1, -1))])
        numbers = self.order(self.space.rows({self.name: cells}, len(cells)))
        return cells[np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]]
