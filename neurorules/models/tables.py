"""A model on the rows of a table: what rule programs and argument graphs share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from neurorules.argumentation.model import GraphModel
from neurorules.formats.tables import Table, encode, encode_labels, has_labels
from neurorules.language.vocabulary import Vocabulary
from neurorules.models.curve import accuracy
from neurorules.models.findings import Mistake
from neurorules.models.protocol import Bound, Model, Predictions
from neurorules.models.sentences import cell_text
from neurorules.tabular.counterfactual import Change, find_change
from neurorules.tabular.model import TableModel, most_probable
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram

Decider = TypeVar("Decider", TableProgram, GraphModel)


class OnTable(Bound, Generic[Decider]):
    """`rows` hold only the columns that the model reads."""

    unit = "row"
    table: Table

    def __init__(self, model: Model, decider: Decider, table: Table) -> None:
        self.model, self.table, self.name = model, table, table.name
        self.rows = rows_for([decider], table)
        self.declared = decider.vocabulary
        self.decider: Decider = decider.covering(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def predict(self) -> Predictions:
        return Predictions(self.decider.target.values, self.decider.probabilities(self.rows))

    @cached_property
    def labels(self) -> np.ndarray | None:
        labels = labels_in(self.table, self.declared)
        return labels if labels is not None and (labels >= 0).any() else None

    def guarded(self) -> tuple[Decider, Rows]:
        return self.decider, self.rows

    def held(self, fixed: Collection[str]) -> list[str]:
        """A column that the model does not know never changes anyway."""
        known = {name for column in self.declared.columns for name in (column.name, column.predicate)}
        return [name for name in fixed if name in known or not self.table.has(name)]

    def accuracy_of(self, other: TableModel) -> float:
        assert self.labels is not None
        return accuracy(most_probable(other.probabilities(self.rows)), self.labels)

    def mistakes(
        self, rows: Sequence[int], acting: Callable[[int], Sequence[int]], *, prove: bool = True
    ) -> Iterator[Mistake]:
        """`acting` gives the places of a row's rules. A proof that has once failed is not tried again."""
        for row in rows:
            change, proved = find_change(self.decider, self.rows, row, prove=prove)
            prove &= proved
            yield self._mistake(row, acting(row), change, proved)

    def _mistake(self, row: int, acting: Sequence[int], change: Change | None, proved: bool) -> Mistake:
        read = {column.predicate for column in self.decider.columns}
        columns = [column for column in self.rows.vocabulary.columns if column.predicate in read]
        cells = {each.name: cell_text(each, self.rows.value(each, row)) for each in columns}
        rules = tuple(int(place) + 1 for place in acting)
        if change is None:
            remark = "No change of cells alters the answer." if proved else "No change was found."
            return Mistake(rules, remark=remark, cells=tuple(cells.items()))
        changes = tuple(
            (each.name, cells[each.name], cell_text(each, change.cells[each.name]))
            for each in columns
            if each.name in change.cells
        )
        remark = "" if proved else "A smaller change may exist."
        return Mistake(rules, changes, change.prediction, remark, tuple(cells.items()))


def rows_for(models: Sequence[TableProgram | GraphModel], table: Table) -> Rows:
    read = {column.predicate for model in models for column in model.columns}
    vocabulary = models[0].vocabulary
    return encode(table, vocabulary, only=[each for each in vocabulary.columns if each.predicate in read])


def labels_in(table: Table, vocabulary: Vocabulary) -> np.ndarray | None:
    """The rows' classes, if the table has the target."""
    return encode_labels(table, vocabulary) if has_labels(table, vocabulary) else None
