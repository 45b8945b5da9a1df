"""Why a rule program gave a row its class: the clauses that fired, and a change that alters the answer."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

import numpy as np

from neurorules.language.vocabulary import Value
from neurorules.tabular.class_rules import NO_RULE, class_rules
from neurorules.tabular.counterfactual import Change, find_change
from neurorules.tabular.model import most_probable
from neurorules.tabular.rows import Rows, shown
from neurorules.tabular.rules import TableProgram

SILENT = -1

_BATCH = 20_000


@dataclass(frozen=True)
class RowExplanation:
    """`cells` are the row's own, by column name. `change` is None where none alters the answer.

    `proved` says that no change of fewer cells exists or, for None, no change at all.
    """

    prediction: Value
    probability: float
    rules: tuple[str, ...]
    cells: dict[str, Value | None]
    change: Change | None
    proved: bool = True

    def as_dict(self) -> dict[str, Any]:
        return {
            "prediction": self.prediction,
            "probability": self.probability,
            "rules": list(self.rules),
            "counterfactual": self.change and self.change.cells,
            "counterfactual_prediction": self.change and self.change.prediction,
            "counterfactual_is_smallest": self.proved,
        }

    def __str__(self) -> str:
        fired = "\n  ".join(["Rules that fired:", *self.rules]) if self.rules else "No rule fired."
        return f"{self._prediction_text()}\n\n{fired}\n\n{self._change_text()}"

    def _prediction_text(self) -> str:
        return f"Prediction: {shown(self.prediction)}, with probability {self.probability:.4g}"

    def _change_text(self) -> str:
        if self.change is None and self.proved:
            return "No allowed change of cells alters the answer."
        if self.change is None:
            return "No change that alters the answer was found, but one may exist."
        lines = [f"The smallest change that alters the answer, to {shown(self.change.prediction)}:"]
        for name, new in self.change.cells.items():
            lines.append(f"  {shown(name)}: {shown(self.cells[name])} -> {shown(new)}")
        if not self.proved:
            lines.append("It is the smallest that was found, but not proved to be the smallest.")
        return "\n".join(lines)


def explain_row(model: TableProgram, rows: Rows, row: int, fixed: Collection[str] = ()) -> RowExplanation:
    """`row` counts from 0, and `fixed` names the columns that the counterfactual leaves alone."""
    model, own = model.covering(rows), rows.take(np.array([row]))
    probabilities = model.probabilities(own)
    decision = int(most_probable(probabilities)[0])
    stated = class_rules(model)
    rules = (
        str(rule.clause)
        for rule, fires in zip(stated.rules, stated.fired(own)[0], strict=True)
        if fires and (not rule.is_fallback or rule.label == decision)
    )
    return RowExplanation(
        model.target.values[decision],
        float(probabilities[0, decision]),
        tuple(dict.fromkeys(rules)),
        own.record(0),
        *find_change(model, own, 0, fixed),
    )


class Role(Enum):
    """A rule tests the row. A default speaks only of other classes, and a background is a small chance."""

    RULE = auto()
    DEFAULT = auto()
    BACKGROUND = auto()


class Firing:
    """`said` is the class that each clause gives each row, or `SILENT`: shape (clauses, rows).

    A background is counted only on the rows where no rule fires, which are those that it was fitted on.
    """

    def __init__(self, model: TableProgram, rows: Rows) -> None:
        self._stated = stated = class_rules(model)
        self._groups = [list(group) for _, group in groupby(stated.rules, lambda rule: rule.statement)]
        self.clauses = [group[0].clause for group in self._groups]
        self.labels = [[rule.label for rule in group] for group in self._groups]
        self.about_classes = stated.about_classes
        self.roles = [
            Role.RULE if not first.is_fallback else Role.DEFAULT if first.clause.body else Role.BACKGROUND
            for first, *_ in self._groups
        ]
        self.proper = [place for place, role in enumerate(self.roles) if role is Role.RULE]
        self.said = np.full(
            (len(self.clauses), len(rows)), SILENT, np.min_scalar_type(-len(model.class_atoms))
        )
        places = [place for place, group in enumerate(self._groups) for _ in group]
        for batch in (slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH)):
            fired = zip(stated.rules, places, stated.fired(rows.take(batch)).T, strict=True)
            # A clause with several heads is credited with the likeliest, which is written last here.
            for rule, place, fires in sorted(fired, key=lambda each: each[0].probability):
                self.said[place, batch][fires] = rule.label
        claimed = (self.said[self.proper] != SILENT).any(axis=0)
        self.said[np.ix_([role is Role.BACKGROUND for role in self.roles], claimed)] = SILENT

    def acting(self, row: int) -> list[int]:
        fired = np.flatnonzero(self.said[:, row] != SILENT).tolist()
        return [place for place in fired if self.roles[place] is not Role.BACKGROUND]

    def yields_to_all(self, place: int) -> bool:
        """Whether the clause says just that no other class holds."""
        rule, atoms = self._groups[place][0], self._stated.class_atoms
        others = {label for label, atom in enumerate(atoms) if label != rule.label and atom != NO_RULE}
        return not rule.tests and rule.yields_to >= others
