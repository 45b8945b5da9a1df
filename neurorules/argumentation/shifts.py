"""Bounds on how a graph's strengths change when some base scores do. Proofs of monotonicity rest on them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Semantics
from neurorules.argumentation.solver import Solver
from neurorules.tabular.intervals import Shift, minus, product, scaled

# Bounds on a slope of which only the sign is known. Under no semantics does a strength outrun its net force.
_GENTLE = np.array([[0.0], [1.0]])
_STEEP = np.array([[0.0], [1e30]])
_CERTAIN = 1e300


class LogOddsShifts:
    """`before` and `after` bound the base scores, with shape (2, arguments, cases).

    `changes` bounds the change of each base score that has one. `jump` is as for `GuardedModel.drop`.
    """

    def __init__(
        self,
        graph: ArgumentGraph,
        solver: Solver,
        before: np.ndarray,
        after: np.ndarray,
        changes: Mapping[int, np.ndarray],
        *,
        jump: bool,
    ) -> None:
        self._graph, self._base_changes, self._jump = graph, changes, jump
        self._is_mlp, self._bases = graph.semantics is Semantics.MLP, before
        self._strengths = [np.stack(solver.bounds(*bases)) for bases in (before, after)]
        self._log_odds = [
            np.stack([solver.log_odds(bases[0], low, high), solver.log_odds(bases[1], high, low)]).clip(
                -_CERTAIN, _CERTAIN
            )
            for bases, (low, high) in zip((before, after), self._strengths, strict=True)
        ]
        self._changes: dict[int, np.ndarray] = {}
        self._forces: dict[int, np.ndarray] = {}
        if graph.layers is None:
            # Round a cycle, nothing is known of a change but the bounds before and after it.
            self._changes = dict(enumerate(minus(*self._strengths[::-1]).swapaxes(0, 1))) if changes else {}
        for name in (name for layer in graph.layers or () for name in layer):
            if (change := self._change(graph.index[name])) is not None:
                self._changes[graph.index[name]] = change

    def of(self, place: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on an argument's log odds before the step, and on their change. None stays at 0."""
        still = np.zeros_like(self._bases[:, 0])
        if place is None:
            return still, still
        before, after = (log_odds[:, place] for log_odds in self._log_odds)
        if place not in self._changes:
            return before, still
        if self._is_mlp and place in self._forces and place not in self._base_changes:
            low, high = self._bases[:, place]
            # No force moves a base score of 0 or 1.
            change = scaled(self._forces[place], np.stack([(low > 0) & (high < 1), (high > 0) & (low < 1)]))
        else:
            change = scaled(self._changes[place], _STEEP)
        return before, change.clip(*minus(after, before)) if self._jump else change

    def _change(self, place: int) -> np.ndarray | None:
        """From the changes of its base score and of its sources."""
        edges = self._graph.incoming[self._graph.arguments[place].name]
        parts, forces = [], []
        if place in self._base_changes:
            parts.append(scaled(self._base_changes[place], _STEEP) if edges else self._base_changes[place])
        for edge in edges:
            sources = [self._graph.index[name] for name in edge.sources]
            if self._changes.keys().isdisjoint(sources):
                continue
            acting = product([self._shift(source) for source in sources]).change
            assert acting is not None
            force = edge.weight * (acting if edge.weight > 0 else acting[::-1])
            forces.append(scaled(force, _GENTLE) if self._graph.semantics is Semantics.DFQUAD else force)
        if forces:
            self._forces[place] = net = np.sum(forces, axis=0)
            parts.append(scaled(net, self._slope(place)))
        if not parts:
            return None
        shift = self._shift(place)._replace(change=np.sum(parts, axis=0))
        return (shift.narrowed() if self._jump else shift).change

    def _shift(self, place: int) -> Shift:
        return Shift(self._strengths[0][:, place], self._strengths[1][:, place], self._changes.get(place))

    def _slope(self, place: int) -> np.ndarray:
        """Of the strength in the net force."""
        if not self._is_mlp or place in self._base_changes:
            return _GENTLE
        before, after, _ = self._shift(place)
        low, high = np.minimum(before[0], after[0]), np.maximum(before[1], after[1])
        steepest = np.clip(0.5, low, high)
        least = np.minimum(low * (1 - low), high * (1 - high))
        return np.stack([least, steepest * (1 - steepest)])
