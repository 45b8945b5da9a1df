"""The cells of a table, typed by a vocabulary."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from neurorules.language.dates import cell_value
from neurorules.language.syntax import Struct
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, plain_number

MISSING = -1


@dataclass(frozen=True, eq=False)
class Rows:
    """One array for each column of the vocabulary, keyed by its predicate.

    A numeric column is float64, with NaN for a missing cell. Any other column holds integer indices
    into its `values`, with `MISSING` for a missing cell, so a Boolean cell is true where it is 1.
    """

    vocabulary: Vocabulary
    cells: Mapping[str, np.ndarray]
    count: int

    def __len__(self) -> int:
        return self.count

    def take(self, indices: np.ndarray | slice) -> Rows:
        """The rows at these integer positions."""
        count = len(range(self.count)[indices] if isinstance(indices, slice) else indices)
        return Rows(self.vocabulary, {name: cells[indices] for name, cells in self.cells.items()}, count)

    def value(self, column: Column, row: int) -> Value | None:
        """A cell as the user would spell it, or None where it is missing."""
        cell = self.cells[column.predicate][row]
        if column.kind is Kind.NUMERIC:
            return None if np.isnan(cell) else plain_number(float(cell))
        return None if cell == MISSING or not column.values else column.values[cell]

    def record(self, row: int) -> dict[str, Value | None]:
        """A row's cells by header, as people write them."""
        return {
            column.name: cell_value(column, self.value(column, row)) for column in self.vocabulary.columns
        }

    def numbers(self, predicate: str) -> np.ndarray:
        """The cells of a numeric column, or of a categorical one that holds numbers. NaN is any other."""
        cells, values = self.cells[predicate], self.vocabulary.by_predicate[predicate].values
        if not values:
            return cells
        # A missing cell's index is -1, and so finds the last entry.
        return np.array([*(np.nan if isinstance(value, str) else value for value in values), np.nan])[cells]

    def with_cells(self, cells: Mapping[str, np.ndarray]) -> Rows:
        return Rows(self.vocabulary, {**self.cells, **cells}, self.count)

    def facts(self, row: int) -> list[Struct]:
        """A row as ProbLog facts. A missing or false cell gives none."""
        facts = []
        for column in self.vocabulary.columns:
            if column.kind is Kind.BOOLEAN:
                if self.cells[column.predicate][row] == 1:
                    facts.append(column.atom())
            elif (value := self.value(column, row)) is not None:
                facts.append(column.atom(value))
        return facts


def shown(value: Value | None) -> str:
    """A cell or a name on one line."""
    text = "(missing)" if value is None else str(value)
    return text if text.isprintable() else repr(text)
