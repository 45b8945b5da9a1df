"""Branch and bound over boxes of rows: the search for models that add up many small effects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeAlias

import numpy as np

from neurorules.errors import LimitError
from neurorules.language.syntax import Struct
from neurorules.language.vocabulary import Kind
from neurorules.logic.formula import Formula, Input, Ref
from neurorules.tabular.conditions import columns_read, holds, signs
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.rows import Rows
from neurorules.tabular.space import PROOF_PIECES, RowSpace

MOST_BOXES = 200_000

Boxes: TypeAlias = np.ndarray
"""Shape (boxes, 2, columns): for each column, the first and the last of a run of its options."""

_BATCH = 2000
_PROBED = 4


class BoxSearch:
    """Splits boxes until bounds rule each one out, or a row in it is what is sought."""

    def __init__(self, space: RowSpace, budget: int | None = None) -> None:
        self.space = space
        self._budget = MOST_BOXES if budget is None else budget
        self.places = {name: place for place, name in enumerate(space.options)}
        self.options: dict[str, np.ndarray] = {}
        self._ends: dict[str, np.ndarray] = {}
        for name, options in space.options.items():
            is_boolean = space.vocabulary.by_predicate[name].kind is Kind.BOOLEAN
            numbers = options if is_boolean else space.rows({name: options}, len(options)).numbers(name)
            ends = np.array([numbers, numbers], float)
            if name in space.regions:
                ends[:, : len(space.regions[name])] = np.array(
                    [(r.low, r.high) for r in space.regions[name]]
                ).T
            order = np.argsort(numbers, kind="stable")  # so that a run of options is a stretch of numbers
            self.options[name], self._ends[name] = options[order], ends[:, order]
        self.everything: Boxes = np.array(
            [[[0] * len(self.places), [len(o) - 1 for o in self.options.values()]]], int
        )
        self._counts: dict[Struct, np.ndarray] = {}

    def rows(self, picks: np.ndarray) -> Rows:
        """From (rows, columns) of places among the options."""
        cells = {name: self.options[name][picks[:, place]] for name, place in self.places.items()}
        return self.space.rows(cells, len(picks))

    def signs(self, formula: Formula, refs: Sequence[Ref], boxes: Boxes) -> np.ndarray:
        """1 where a reference holds throughout a box, -1 where it fails throughout, and otherwise 0."""

        def leaf(node: Input) -> np.ndarray:
            if node.condition in self.space.arithmetic:
                return np.zeros(len(boxes), np.int8)
            (name,) = columns_read(node.condition)
            if node.condition not in self._counts:
                met = holds(
                    node.condition, self.space.rows({name: self.options[name]}, len(self.options[name]))
                )
                self._counts[node.condition] = np.cumsum([0, *met])
            first, last = boxes[:, :, self.places[name]].T
            count = self._counts[node.condition][last + 1] - self._counts[node.condition][first]
            return (count > last - first).view(np.int8) - (count == 0)

        return signs(formula, refs, len(boxes), leaf)

    def bounds(self, model: GuardedModel, boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest of the model's inputs in each box."""
        guards = self.signs(model.formula, model.guards, boxes)
        lows, highs = [guards > 0], [guards >= 0]
        for fuzzy in model.memberships:
            (first, last), (starts, ends) = boxes[:, :, self.places[fuzzy.column]].T, self._ends[fuzzy.column]
            # A run that reaches the missing cell, whose degree is 0, holds all the numbers from its start.
            low, high = fuzzy.bounds(starts[first], np.fmin(ends[last], np.fmax.reduce(ends)))
            lows.append(np.where(np.isnan(ends[last]), 0, low))
            highs.append(high)
        return np.column_stack(lows), np.column_stack(highs)

    def find(
        self, boxes: Boxes, slack: Callable[[Boxes], np.ndarray], is_sought: Callable[[Rows], np.ndarray]
    ) -> tuple[Rows | None, bool]:
        """Some rows that are sought. If none was found, whether it is proved that the boxes hold none.

        `slack` is positive for each box that may hold one, and the larger the likelier.
        """
        pending, proved = [boxes] if len(boxes) else [], True
        while pending:
            boxes = pending.pop()
            if len(boxes) > _BATCH:
                pending += [boxes[:-_BATCH], boxes[-_BATCH:]]
                continue
            self._budget -= len(boxes) + _BATCH // 10
            if self._budget < 0:
                raise LimitError("the proof needs more steps than its budget allows")
            slacks = slack(boxes)
            boxes = boxes[np.argsort(slacks, kind="stable")[np.count_nonzero(slacks <= 0) :]]
            if not len(boxes):
                continue
            rows = self.rows(boxes.sum(axis=1) // 2)
            if (sought := is_sought(rows)).any():
                return rows.take(np.flatnonzero(sought)), True
            can_split = (boxes[:, 0] < boxes[:, 1]).any(axis=1)
            proved &= bool(can_split.all())
            if can_split.any():
                pending.append(self._halves(boxes[can_split], slack))
        return None, proved

    def _halves(self, boxes: Boxes, slack: Callable[[Boxes], np.ndarray]) -> Boxes:
        """Split each box on the column that, pinned to one option, lowers the slack most in a few trials."""
        some, count = boxes[np.linspace(0, len(boxes) - 1, _PROBED).astype(int)], boxes.shape[2]
        pins = np.stack([some[:, 0], some.sum(axis=1) // 2, some[:, 1]])
        trials = np.where(np.eye(count, dtype=bool)[:, None, None, None], pins[:, :, None], some)
        slacks = slack(np.vstack([trials.reshape(-1, 2, count), some])).clip(0, 1e3)
        kept = slacks[:-_PROBED].reshape(count, 3, _PROBED) / slacks[-_PROBED:]
        scores = (kept.max(axis=1) + kept.mean(axis=1)).mean(axis=1)
        every = np.arange(len(boxes))
        columns = np.where(boxes[:, 0] < boxes[:, 1], scores, np.inf).argmin(axis=1)
        halves, middles = np.repeat(boxes, 2, axis=0), boxes[every, :, columns].sum(axis=1) // 2
        halves[2 * every, 1, columns], halves[2 * every + 1, 0, columns] = middles, middles + 1
        return halves


def on_finer_grids(
    model: GuardedModel,
    space_at: Callable[[int], RowSpace],
    attempt: Callable[[BoxSearch], tuple[Rows | None, bool]],
) -> Rows | None:
    """What `attempt` finds, with fuzzy slopes cut into ever more pieces. None is the proof.

    A grid that is too coarse can spend any budget along one boundary, so each is tried briefly first.
    """
    space_at, grids = cache(space_at), list(PROOF_PIECES if model.memberships else PROOF_PIECES[:1])
    for budget in (MOST_BOXES // 10, MOST_BOXES):
        for pieces in list(grids):
            with suppress(LimitError):
                rows, proved = attempt(BoxSearch(space_at(pieces), budget))
                if proved:
                    return rows
                grids.remove(pieces)
    raise LimitError(
        "the proof needs more steps than its budget allows" if grids else "bounds cannot rule one out"
    )
