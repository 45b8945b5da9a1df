"""Where the parts of an argument graph go on the page: a layered drawing, from left to right.

Arguments stand in the even columns. Each edge has a label of its own in an odd column, where the sources
of a joint edge meet, so no label covers another. A line that passes a column keeps a gap there.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.language.syntax import Term

_COLUMN_GAP = 44
_ROW_GAP = 10
_PORT_GAP = 11
_SWEEPS = 8


@dataclass(eq=False)
class Box:
    """`x` and `y` are its centre. `left` and `right` hold its lines' ends in the neighbouring columns."""

    column: int
    width: float = 0
    height: float = 0
    x: float = 0
    y: float = 0
    left: list[tuple[Box, Line]] = field(default_factory=list)
    right: list[tuple[Box, Line]] = field(default_factory=list)

    def port(self, line: Line, *, right: bool) -> tuple[float, float]:
        """Where a line touches this box. Lines are spread along its side so that they do not cross there."""
        lines = [each for _, each in sorted(self.right if right else self.left, key=lambda end: end[0].y)]
        spacing = min(_PORT_GAP, self.height / (len(lines) + 1))
        offset = (lines.index(line) - (len(lines) - 1) / 2) * spacing
        return self.x + (self.width if right else -self.width) / 2, self.y + offset


@dataclass(eq=False)
class Line:
    """From a source to an edge's label, or, with an arrow, from the label to the target."""

    edge: int
    arrow: bool
    boxes: list[Box] = field(default_factory=list)


class GraphLayout:
    def __init__(
        self,
        graph: ArgumentGraph,
        outputs: set[Term],
        argument_sizes: Sequence[tuple[float, float]],
        label_sizes: Sequence[tuple[float, float]],
    ) -> None:
        rank = _ranks(graph, outputs)
        self.arguments = [
            Box(2 * rank[name], *size) for name, size in zip(graph.index, argument_sizes, strict=True)
        ]
        self.labels: list[Box] = []
        self.lines: list[Line] = []
        self._gaps: list[Box] = []
        for place, (edge, size) in enumerate(zip(graph.edges, label_sizes, strict=True)):
            earlier = [rank[name] for name in edge.sources if rank[name] < rank[edge.target]]
            self.labels.append(label := Box(2 * max(earlier, default=rank[edge.target]) + 1, *size))
            for name in edge.sources:
                self._connect(Line(place, arrow=False), self.arguments[graph.index[name]], label)
            self._connect(Line(place, arrow=True), label, self.arguments[graph.index[edge.target]])
        for box in self.arguments:
            box.height = max(box.height, _PORT_GAP * (max(len(box.left), len(box.right)) + 1))
        boxes = [*self.arguments, *self.labels, *self._gaps]
        columns = [
            [box for box in boxes if box.column == column] for column in sorted({b.column for b in boxes})
        ]
        self.height = _place_down(columns)
        self.width = _place_across(columns)

    def _connect(self, line: Line, start: Box, end: Box) -> None:
        step = 1 if end.column > start.column else -1
        gaps = [Box(column) for column in range(start.column + step, end.column, step)]
        line.boxes = [start, *gaps, end]
        for left, right in pairwise(line.boxes[::step]):
            left.right.append((right, line))
            right.left.append((left, line))
        self._gaps += gaps
        self.lines.append(line)


def _ranks(graph: ArgumentGraph, outputs: set[Term]) -> dict[Term, int]:
    """Each argument's longest path from the left. In a cycle, the one that waits for least goes first."""
    parents = {
        name: {s for edge in edges for s in edge.sources} - {name} for name, edges in graph.incoming.items()
    }
    children = {name: [child for child in parents if name in parents[child]] for name in parents}
    ranks: dict[Term, int] = {}
    while waiting := {name: len(parents[name] - ranks.keys()) for name in parents if name not in ranks}:
        ready = [name for name, count in waiting.items() if not count]
        for name in ready or [min(waiting, key=lambda name: (waiting[name], -len(children[name])))]:
            ranks[name] = 1 + max(
                (ranks.get(other, -1) for other in (*parents[name], *children[name])), default=-1
            )
    last = max(ranks.values())
    return ranks | {name: last for name in outputs if not children[name]}


def _place_down(columns: list[list[Box]]) -> float:
    """Sweep to and fro, drawing each box towards its neighbours. Returns the height."""
    for column in columns:
        _stack(column, dict.fromkeys(column, 0.0))
    for sweep in range(_SWEEPS):
        rightwards = sweep % 2 == 1 or sweep == 0
        for column in columns if rightwards else reversed(columns):
            ends = {box: (box.left or box.right) if rightwards else (box.right or box.left) for box in column}
            wanted = {box: fmean(end.y for end, _ in ends[box]) if ends[box] else box.y for box in column}
            column.sort(key=wanted.__getitem__)
            _stack(column, wanted)
    top = min(column[0].y - column[0].height / 2 for column in columns)
    for box in (box for column in columns for box in column):
        box.y -= top
    return max(column[-1].y + column[-1].height / 2 for column in columns)


def _stack(column: list[Box], wanted: dict[Box, float]) -> None:
    """The places nearest to those wanted that keep the boxes in order and apart."""
    from scipy.optimize import isotonic_regression  # slow to import

    packed = np.cumsum(
        [0, *((upper.height + lower.height) / 2 + _ROW_GAP for upper, lower in pairwise(column))]
    )
    places = packed + isotonic_regression(np.array([wanted[box] for box in column]) - packed).x
    for box, y in zip(column, places.tolist(), strict=True):
        box.y = y


def _place_across(columns: list[list[Box]]) -> float:
    """A column's boxes share one width, and a steep line gets a wider gap. Returns the width."""
    x = 0.0
    for column in columns:
        drops = [abs(box.y - end.y) for box in column for end, _ in box.left]
        x += _COLUMN_GAP + 0.35 * max(drops, default=0) if x else 0
        width = max(box.width for box in column)
        for box in column:
            box.x, box.width = x + width / 2, width
        x += width
    return x
