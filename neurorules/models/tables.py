"""A model on the rows of a table: what rule programs and argument graphs share."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from neurorules.argumentation.model import GraphModel
from neurorules.errors import DataError
from neurorules.formats.tables import Table, encode, encode_labels, has_labels
from neurorules.language.matching import find_column
from neurorules.language.vocabulary import Vocabulary
from neurorules.models.curve import accuracy
from neurorules.models.data import to_table
from neurorules.models.findings import Mistake
from neurorules.models.protocol import Bound, Model, Predictions
from neurorules.models.sentences import cell_text
from neurorules.tabular.counterfactual import Change, find_change
from neurorules.tabular.model import TableModel, most_probable
from neurorules.tabular.rows import Rows, shown
from neurorules.tabular.rules import TableProgram

if TYPE_CHECKING:
    from neurorules.formats.problog.checking import ExportCheck
    from neurorules.formats.sql.query import SqlSettings
    from neurorules.models.programs import ProgramAdapter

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

    def labelled_rows(self, data: Any = None) -> tuple[Rows, np.ndarray]:
        rows = self._all_rows
        table, labels = self.table, self.labels
        if data is not None:
            labels = labels_in(table := to_table(data), self.declared)
            with warnings.catch_warnings(action="ignore"):  # the model never sees these rows
                rows = encode(table, rows.vocabulary)
        if labels is None or not (labels >= 0).any():
            raise DataError(f"{table.name}: no row has a label in {shown(self.decider.target.name)}")
        return rows.take(np.flatnonzero(labels >= 0)), labels[labels >= 0]

    @cached_property
    def _all_rows(self) -> Rows:
        """With every column that the model declares and the table has, whether or not the model reads it."""
        read = self.rows.vocabulary.by_predicate
        columns = [c for c in self.declared.columns if c.predicate in read or self.table.has(c.name)]
        with suppress(DataError), warnings.catch_warnings(action="ignore"):
            return encode(self.table, self.declared, only=columns)
        return self.rows

    def held(self, fixed: Collection[str]) -> list[str]:
        """A column of the table that the model does not know never changes, so it need not be held."""
        columns = self.declared.columns
        found = ((name, find_column(name, columns)) for name in fixed)
        return [own.name if own else name for name, own in found if own or not self.table.has(name)]

    def check_sql(self, settings: SqlSettings) -> tuple[str, ExportCheck]:
        from neurorules.formats.sql.checking import check_in_sqlite

        write = partial(cast("ProgramAdapter", self.model).to_sql, guarded=self.decider.over(self.declared))
        text, plain = write(settings), replace(settings, dialect="sqlite", keep=())
        checked, ours = text if plain == settings else write(plain), self.predictions
        return text, check_in_sqlite(
            checked, plain.table, self.table, self.rows, ours.classes, ours.probabilities
        )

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
