"""Finds a step of a climb on which the probability falls for some row, or proves that there is none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from neurorules.language.flow import rewritten
from neurorules.language.syntax import Struct
from neurorules.language.vocabulary import Column
from neurorules.logic.formula import FALSE, TRUE
from neurorules.tabular.boxes import Boxes, BoxSearch, on_finer_grids
from neurorules.tabular.climb import Climb, Step
from neurorules.tabular.conditions import (
    cell,
    columns_read,
    holds,
    input_atoms,
    is_comparison,
    open_conditions,
)
from neurorules.tabular.intervals import minus
from neurorules.tabular.prover import Prover
from neurorules.tabular.rows import Rows
from neurorules.tabular.space import RowSpace, space_of

_PROOF_STEPS = 1000
# A model with more guards gets fewer steps, since each costs more.
_SMALL = 50


def find_fall(climb: Climb) -> Rows | None:
    """The rows at either end of the step. None is the proof, and a `LimitError` leaves the question open."""
    model = climb.model
    if not model.memberships and (climb.space.arithmetic or not model.additive):
        return _by_solver(climb)
    return on_finer_grids(model, lambda pieces: space_of(model, pieces=pieces), partial(_on_grid, climb))


def _on_grid(climb: Climb, search: BoxSearch) -> tuple[Rows | None, bool]:
    # Steps of one group start at different options, so that a box tells which one it is in.
    groups: dict[tuple[bool, int], list[Step]] = {}
    for step in climb.steps(search.space, search.options[climb.name]):
        groups.setdefault((step.jump, step.options[1] - step.options[0]), []).append(step)
    proved = True
    for steps in groups.values():
        found, settled = _by_bounds(climb, search, steps)
        if found is not None:
            return found, True
        proved &= settled
    return None, proved


def _by_bounds(climb: Climb, search: BoxSearch, steps: Sequence[Step]) -> tuple[Rows | None, bool]:
    place, options, jump = search.places[climb.name], search.options[climb.name], steps[0].jump
    starts = np.array([step.options[0] for step in steps])
    stride = steps[0].options[1] - steps[0].options[0]
    moves = np.array([climb.moves(search.space, options, step) for step in steps])
    cells, numbers = np.array([step.cells for step in steps]), np.array([step.numbers for step in steps])
    first = len(climb.model.guards)
    degrees = {
        n: each.degrees(numbers)
        for n, each in enumerate(climb.model.memberships, first)
        if each.column == climb.name
    }

    def slack(boxes: Boxes) -> np.ndarray:
        which, moved = np.searchsorted(starts, boxes[:, 0, place]), boxes.copy()
        moved[:, :, place] += stride
        before, after = (np.array(search.bounds(climb.model, each), float) for each in (boxes, moved))
        changes = minus(after, before)
        for n, ends in degrees.items():
            changes[:, :, n] = ends[which, 1] - ends[which, 0]
            if stride:
                before[:, :, n], after[:, :, n] = ends[which].T
        return climb.drop(before, after, changes * moves[which], jump=jump)

    def ends_of(rows: Rows) -> np.ndarray:
        return cells[(rows.cells[climb.name][:, None] == options[starts]).argmax(axis=1)].T

    def is_sought(rows: Rows) -> np.ndarray:
        return climb.falls(*(climb.chances(rows.with_cells({climb.name: end})) for end in ends_of(rows)))

    roots = np.repeat(search.everything, len(steps), axis=0)
    roots[:, :, place] = starts[:, None]
    rows, proved = search.find(roots[moves.any(axis=1)], slack, is_sought)
    if rows is None:
        return None, proved
    return rows.take(np.zeros(2, int)).with_cells({climb.name: ends_of(rows)[:, 0]}), True


def _by_solver(climb: Climb) -> Rows | None:
    """The row after the step has the same cells, but for twins of the column and of the free ones."""
    model = climb.model
    twins = {c.predicate: replace(c, predicate=f"${c.predicate}") for c in (climb.column, *climb.free)}
    twin, tests = twins[climb.name], open_conditions(model.formula, model.guards)
    twinned = {test: _of_twins(test, twins) for test in tests if twins.keys() & columns_read(test)}
    below = [Struct("<", (cell(climb.column), cell(twin)))] if climb.is_summed else []
    conditions = [*climb.space.conditions, *twinned.values(), *below, *input_atoms(twin)]
    vocabulary = replace(model.vocabulary, columns=(*model.vocabulary.columns, *twins.values()))
    prover = Prover(RowSpace(vocabulary, conditions), _PROOF_STEPS * _SMALL // max(len(model.guards), _SMALL))
    own = climb.space.options[climb.name]
    order = np.argsort(climb.order(climb.space.rows({climb.name: own}, len(own))))

    def guards(step: Step, side: int) -> list[int]:
        """The column's own thresholds are settled, so guards that do not differ share a literal."""
        row = climb.space.rows({climb.name: own[order[[step.options[side]]]]}, 1)

        def leaf(node: Any) -> int:
            if columns_read(test := node.condition) == [climb.name] and test not in climb.space.arithmetic:
                return TRUE if holds(test, row)[0] else FALSE
            return prover.literal(twinned.get(test, test) if side else test)

        return prover.clauses.encode(model.formula, model.guards, leaf)

    for step in climb.steps(climb.space, own[order]):
        before, after = guards(step, 0), guards(step, 1)
        if before == after:
            continue
        literals = list(dict.fromkeys(map(abs, before + after)))
        drops = prover.avoiding(literals, partial(_cannot_drop, climb, literals, before, after))
        pins = (
            prover.options[n][order[o]]
            for n, o in zip((climb.name, twin.predicate), step.options, strict=True)
        )
        if (row := prover.find(drops, *pins, *map(prover.literal, below))) is not None:
            return climb.space.stack([row, row | {name: row[each.predicate] for name, each in twins.items()}])
        prover.clauses.require_any([-drops])
    return None


def _cannot_drop(
    climb: Climb, literals: list[int], before: list[int], after: list[int], truths: np.ndarray
) -> np.ndarray:
    """`truths` are those of `literals`. Each guard, before and after, is one of them or its negation."""
    places = {literal: place for place, literal in enumerate(literals)}
    bounds = np.array([truths == 1, truths != 0], float)

    def bounds_of(guards: list[int]) -> np.ndarray:
        picked = bounds[:, :, [places[abs(guard)] for guard in guards]]
        return np.where(np.array(guards) > 0, picked, 1 - picked[::-1])

    start, end = bounds_of(before), bounds_of(after)
    return climb.drop(start, end, minus(end, start) * np.not_equal(before, after), jump=True) <= 0


def _of_twins(test: Struct, twins: Mapping[str, Column]) -> Struct:
    if not is_comparison(test):
        test = replace(test, name=twins[test.name].predicate)
    cells = {cell(replace(twin, predicate=name)): cell(twin) for name, twin in twins.items()}
    return rewritten(test, cells.get)
