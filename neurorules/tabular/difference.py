"""Whether two models decide alike on every possible row, and where they do not."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from neurorules.errors import LimitError
from neurorules.logic.formula import Input
from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.tabular.boxes import Boxes, BoxSearch
from neurorules.tabular.classes import shared_classes
from neurorules.tabular.conditions import columns_read, holds, sign, signs
from neurorules.tabular.model import (
    GuardedModel,
    decide,
    inputs_of,
    predicted,
    target_of,
)
from neurorules.tabular.prover import Prover, essential
from neurorules.tabular.rows import Rows, shown
from neurorules.tabular.space import PROOF_PIECES, RowSpace, space_of
from neurorules.words import listed, percent

COUNTEREXAMPLES = 5
ENUMERATION_LIMIT = 2**20
SAMPLE_SIZE = 50_000
_MAX_EXPLAINED_COLUMNS = 60
_BOUNDARY_ROWS = 2000
_BISECTIONS = 36


@dataclass(frozen=True)
class DifferingRow(Counterexample):
    """`decisive` names columns whose cells settle both answers. `row` counts a real row from 1."""

    decisive: tuple[str, ...] = ()
    row: int | None = None

    def as_dict(self) -> dict[str, Any]:
        return {**super().as_dict(), "decisive": list(self.decisive), "row": self.row}

    def __str__(self) -> str:
        cells = (
            listed((f"{shown(name)} = {shown(self.input[name])}" for name in self.decisive), 16) or "any row"
        )
        place = "" if self.row is None else f"row {self.row}: "
        return f"  {place}{cells}\n    first says {shown(self.first)}, second says {shown(self.second)}"


@dataclass(frozen=True)
class OnData:
    """How two models fare on real rows. `accuracy` has one figure for each, where the rows have labels."""

    rows: int
    differing: int
    accuracy: tuple[float, float] | None

    @property
    def agreement(self) -> float:
        return 1 - self.differing / max(self.rows, 1)


@dataclass(frozen=True, kw_only=True)
class Differences(Comparison):
    """A comparison of decisions. Unless `exact`, the agreement is an estimate; the verdict never is.

    Every value of a column counts as equally likely, as does every stretch between two thresholds.
    """

    counterexamples: tuple[DifferingRow, ...] = ()
    exact: bool = True
    data: OnData | None = None
    why_undecided: str = ""

    def as_dict(self) -> dict[str, Any]:
        result = {**super().as_dict(), "agreement_is_exact": self.exact}
        if self.data is not None:
            result |= {
                "rows": self.data.rows,
                "data_agreement": self.data.agreement,
                "accuracy": self.data.accuracy,
            }
        return result

    @property
    def headline(self) -> str:
        if self.equivalent:
            return "Equivalent: proved to decide alike on every possible row."
        if self.equivalent is None:
            return f"Undecided: no row was found on which they differ, but {self.why_undecided}."
        if self.agreement is None:
            return "Not equivalent."
        estimate = "" if self.exact else " (estimated from random rows)"
        return f"Not equivalent: they agree on {percent(self.agreement)} of the possible rows{estimate}."

    @property
    def details(self) -> tuple[str, ...]:
        if (data := self.data) is None:
            return ()
        share = f"{percent(data.agreement)}: {data.differing:,} of {data.rows:,} rows differ"
        lines = [f"On the data they agree on {share if data.differing else f'all {data.rows:,} rows'}."]
        if data.accuracy is not None:
            lines.append(f"Accuracy: first {percent(data.accuracy[0])}, second {percent(data.accuracy[1])}.")
        return tuple(lines)

    def __str__(self) -> str:
        examples = ["", "Counterexamples:", *map(str, self.counterexamples)] if self.counterexamples else []
        return "\n".join([self.headline, *self.details, *examples])


def differences(
    first: GuardedModel,
    second: GuardedModel,
    rows: Rows | None = None,
    labels: np.ndarray | None = None,
    *,
    proved: bool = False,
    deadline: float = math.inf,
) -> Differences:
    """Compare two models that are bound to the same columns. `labels` index the first's classes.

    `proved` says that the caller has shown them equal already. `deadline` is as for `Clauses`.
    """
    pair = Pair(first, second, deadline)
    data, found = (None, []) if rows is None else pair.on_data(rows, labels)
    if proved:
        return Differences(equivalent=True, agreement=1.0, data=data)
    exact = pair.space.size <= ENUMERATION_LIMIT and not (pair.space.arithmetic or pair.memberships)
    agreement, examples = pair.survey(pair.space.every_row() if exact else [pair.space.sample(SAMPLE_SIZE)])
    found += examples
    if not (found or exact):
        try:
            found = pair.search()
        except LimitError as limit:
            return Differences(
                equivalent=None, agreement=agreement, exact=False, data=data, why_undecided=str(limit)
            )
    if not found:
        return Differences(equivalent=True, agreement=1.0, data=data)
    if not exact and agreement == 1:
        agreement = 1 - 1 / (2 * SAMPLE_SIZE)  # they do differ, but more rarely than the sample can show
    return Differences(
        equivalent=False, agreement=agreement, counterexamples=distinct(found), exact=exact, data=data
    )


def distinct(found: Sequence[DifferingRow]) -> tuple[DifferingRow, ...]:
    """The first few rows that differ for different reasons."""
    by_cause: dict[object, DifferingRow] = {}
    for row in found:
        by_cause.setdefault(tuple((name, row.input[name]) for name in row.decisive), row)
    return tuple(by_cause.values())[:COUNTEREXAMPLES]


class Pair:
    """Two models over one space of rows."""

    def __init__(self, first: GuardedModel, second: GuardedModel, deadline: float = math.inf) -> None:
        self.models, self._deadline = (first, second), deadline
        self.memberships = [*first.memberships, *second.memberships]
        self.space = space_of(first, second, pieces=PROOF_PIECES[0])
        self._as_first = np.array(shared_classes(target_of(first), target_of(second)))

    def _decisions(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        first, second = (predicted(model, rows) for model in self.models)
        return first, self._as_first[second]

    def on_data(self, rows: Rows, labels: np.ndarray | None) -> tuple[OnData, list[DifferingRow]]:
        first, second = self._decisions(rows)
        differing = np.flatnonzero(first != second)
        accuracy = None
        if labels is not None and (known := labels >= 0).any():
            accuracy = (float((first == labels)[known].mean()), float((second == labels)[known].mean()))
        examples = [self._example(rows, index, is_real=True) for index in self._varied(rows, differing)[:3]]
        return OnData(len(rows), len(differing), accuracy), examples

    def survey(self, batches: Iterable[Rows]) -> tuple[float | None, list[DifferingRow]]:
        total = agreeing = 0
        examples: list[DifferingRow] = []
        for rows in batches:
            differing = np.flatnonzero(np.not_equal(*self._decisions(rows)))
            total, agreeing = total + len(rows), agreeing + len(rows) - len(differing)
            examples = examples or [self._example(rows, index) for index in self._varied(rows, differing)]
        # With arithmetic across columns, a region's one example does not stand for the rest of it.
        return None if self.space.arithmetic else agreeing / total, examples

    def search(self) -> list[DifferingRow]:
        """Rows on which they differ. None is the proof, and a `LimitError` leaves the question open."""
        if not self.memberships:
            return self._by_solver()
        for suspects in self._near_boundaries():
            if found := self.survey([suspects])[1]:
                return found
        with suppress(LimitError):
            rows, proved = self._by_bounds()
            if proved:
                return [] if rows is None else self.survey([rows])[1]
        with suppress(LimitError):
            return self._by_solver()
        raise LimitError("bounds on the fuzzy inputs cannot rule one out")

    def _by_solver(self) -> list[DifferingRow]:
        prover = Prover(self.space, deadline=self._deadline)
        first, second = map(prover.decisions, self.models)
        pairs = [(first[i], own) for i, own in zip(self._as_first, second, strict=True) if i < len(first)]
        row = prover.find(-prover.clauses.any_of(map(prover.clauses.all_of, pairs)))
        if row is None:
            return []
        if not (found := self.survey([self.space.stack([row])])[1]):
            raise LimitError("the fuzzy inputs leave the class open")
        return found

    def _by_bounds(self) -> tuple[Rows | None, bool]:
        search = BoxSearch(space_of(*self.models, pieces=PROOF_PIECES[1]))
        differ = np.arange(len(target_of(self.models[0]).values))[:, None] != self._as_first

        def slack(boxes: Boxes) -> np.ndarray:
            first, second = (model.leads(*search.bounds(model, boxes)) for model in self.models)
            return np.minimum(first[:, :, None], second[:, None])[:, differ].max(axis=1)

        return search.find(search.everything, slack, lambda rows: np.not_equal(*self._decisions(rows)))

    def _near_boundaries(self) -> Iterator[Rows]:
        """Rows ever closer to where a fuzzy input turns a decision, which is where two like models part."""
        sample = self.space.sample(_BOUNDARY_ROWS)
        smooth = {name for name in self.space.regions if not self.space.vocabulary.by_predicate[name].date}
        names = dict.fromkeys(each.column for each in self.memberships if each.column in smooth)
        for name, model in product(names, self.models):
            options, own = self.space.options[name], predicted(model, sample)
            far = np.resize([np.nanmin(options), np.nanmax(options)], len(sample))
            turns = (predicted(model, sample.with_cells({name: far})) != own) & ~np.isnan(sample.cells[name])
            rows, far, own = sample.take(np.flatnonzero(turns)), far[turns], own[turns]
            near = rows.cells[name]
            for _ in range(_BISECTIONS if len(rows) else 0):
                middle = near / 2 + far / 2
                yield (rows := rows.with_cells({name: middle}))
                stays = predicted(model, rows) == own
                near, far = np.where(stays, middle, near), np.where(stays, far, middle)

    def _varied(self, rows: Rows, differing: np.ndarray) -> list[int]:
        """A few of the differing rows, each of which sets the guards in another way."""
        some = differing[:: max(1, len(differing) // 500)]
        patterns = np.hstack([inputs_of(model, rows.take(some)) for model in self.models])
        firsts = {pattern.tobytes(): index for pattern, index in zip(patterns[::-1], some[::-1], strict=True)}
        return sorted(map(int, firsts.values()))[:COUNTEREXAMPLES]

    def _example(self, rows: Rows, index: int, is_real: bool = False) -> DifferingRow:
        row = rows.take(np.array([index]))
        decisions = [int(predicted(model, row)[0]) for model in self.models]
        first, second = (target_of(model).values[k] for model, k in zip(self.models, decisions, strict=True))
        decisive = decisive_columns(self.space, row, list(zip(self.models, decisions, strict=True)))
        return DifferingRow(row.record(0), first, second, decisive, index + 1 if is_real else None)


def decisive_columns(
    space: RowSpace, row: Rows, decisions: Sequence[tuple[GuardedModel, int]]
) -> tuple[str, ...]:
    """The headers of columns whose cells in this row are enough for each model's decision."""
    places = {name: place for place, name in enumerate(space.options)}

    def suffices(kept: np.ndarray) -> np.ndarray:
        def leaf(node: Input) -> np.ndarray:
            is_known = kept[:, [places[name] for name in columns_read(node.condition)]].all(axis=1)
            return sign(holds(node.condition, row)) * is_known

        sure = np.ones(len(kept), bool)
        for model, decision in decisions:
            guards, own = signs(model.formula, model.guards, len(kept), leaf), inputs_of(model, row)
            is_known = np.hstack([guards != 0, kept[:, [places[each.column] for each in model.memberships]]])
            sure &= decide(model, own * is_known, np.where(is_known, own, True)) == decision
        return sure

    needed = (
        essential(len(places), suffices) if len(places) <= _MAX_EXPLAINED_COLUMNS else [True] * len(places)
    )
    return tuple(row.vocabulary.by_predicate[name].name for name, place in places.items() if needed[place])
