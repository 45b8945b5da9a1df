"""Whether a model keeps a property on every possible row: a proof, a row that breaks it, or neither."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from neurorules.errors import LimitError
from neurorules.language.vocabulary import Value
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.monotone import Monotone, Trend
from neurorules.tabular.never import Goal, Never
from neurorules.tabular.rows import Rows, shown
from neurorules.words import listed, percent

Property: TypeAlias = Never | Monotone
_Cells: TypeAlias = dict[str, Value | None]


@dataclass(frozen=True, kw_only=True)
class Verification:
    """True only where the property is proved. `holds` is None where it is neither proved nor refuted.

    `counterexample` is a row, by header, or for a monotone property two rows that differ in one cell. With
    data, `breaking_rows` of its `rows` break the property, and the counterexample is the first of them: its
    number is `row`, counted from 1.
    """

    claim: str
    holds: bool | None
    counterexample: _Cells | list[_Cells] | None = None
    row: int | None = None
    rows: int | None = None
    breaking_rows: int | None = None
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.holds is True

    def as_dict(self) -> dict[str, Any]:
        keys = ("claim", "holds", "counterexample", "row", "rows", "breaking_rows")
        return {key: getattr(self, key) for key in keys} | {"notes": [note for note in self.notes if note]}

    def __str__(self) -> str:
        verdict = {True: "Proved", False: "Broken", None: "Undecided"}[self.holds]
        lines = [f"{verdict}: {self.claim}."]
        if self.rows is not None and self.breaking_rows is not None:
            share = f" ({percent(self.breaking_rows / self.rows)})" if self.breaking_rows else ""
            lines.append(f"Rows of the data that break it: {self.breaking_rows:,} of {self.rows:,}{share}.")
        return "\n".join([*lines, *self.notes])


def bind_property(claim: Property, model: GuardedModel) -> Goal | Trend:
    """Its `counterexample()` gives rows that break the property, or None as the proof."""
    return Goal(claim, model) if isinstance(claim, Never) else Trend(claim, model)


def verify(model: GuardedModel, claim: Property, rows: Rows | None = None, scope: str = "") -> Verification:
    """The model's vocabulary must allow all that the rows hold. `scope` says in words what a proof covers."""
    bound, found = bind_property(claim, model), None
    result = Verification(claim=str(bound), holds=True)
    if rows is not None:
        places = np.flatnonzero(bound.breaking(rows))
        result = replace(result, rows=len(rows), breaking_rows=len(places))
        if len(places):
            found, result = bound.witness(rows.take(places[:1])), replace(result, row=int(places[0]) + 1)
    try:
        found = found or bound.counterexample()
    except LimitError as limit:
        return replace(result, holds=None, notes=(f"No row was found that breaks it, but {limit}.",))
    if found is None:
        return replace(result, notes=(*bound.caveats(), scope or _scope(model)))
    records = [_record(found, n, model) for n in range(len(found))]
    title = f"Row {result.row} of the data" if result.row else "A possible row"
    notes = ("", *bound.describe(found, title))
    return replace(
        result, holds=False, counterexample=records if len(records) > 1 else records[0], notes=notes
    )


def _record(rows: Rows, row: int, model: GuardedModel) -> _Cells:
    names = {column.name for column in model.vocabulary.columns}
    return {name: cell for name, cell in rows.record(row).items() if name in names}


def _scope(model: GuardedModel) -> str:
    optional = [shown(column.name) for column in model.vocabulary.columns if column.optional]
    missing = f"Only {listed(optional)} may be missing." if optional else "No cell is missing."
    return f"The proof covers every row of known values and any numbers. {missing}"
