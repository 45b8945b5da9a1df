"""What the user may ask of the graph learner, the limits that follow, and the score that compares graphs."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING

from neurorules.errors import SettingError
from neurorules.language.vocabulary import Kind, Vocabulary
from neurorules.learn.run import require_count
from neurorules.learn.tables import Objective, TableSettings

if TYPE_CHECKING:
    from neurorules.learn.properties import Direction

NUMERIC_FORMS = ("thresholds", "bins", "fuzzy")
LINES = "lines"
"""The plainest fuzzy form: one slope across the column's whole range."""
USUAL_EDGES = 20
# The inputs on offer are much alike, so n of them fit chance as n**0.6 independent ones would.
_INDEPENDENCE = 0.6


@dataclass(frozen=True, kw_only=True)
class ArgumentSettings(TableSettings):
    """`ArgumentClassifier` says what each one means."""

    max_edges: int | None = None
    max_depth: int = 2
    max_width: int = 12
    max_out_degree: int | None = None
    max_joint: int = 3
    numeric: str | Collection[str] = NUMERIC_FORMS
    sparsity: float | None = None
    population_size: int = 24
    generations: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("max_edges", "max_out_degree"):
            require_count(_with_flag(name), getattr(self, name), 1, optional=True)
        fewest = {"max_depth": 1, "max_width": 1, "max_joint": 1, "population_size": 2, "generations": 0}
        for name, least in fewest.items():
            require_count(_with_flag(name), getattr(self, name), least)
        if self.sparsity is not None and not (isinstance(self.sparsity, Real) and 0 <= self.sparsity <= 1):
            raise SettingError(f"{_with_flag('sparsity')} is {self.sparsity!r}: give a number from 0 to 1")
        if not self.forms or not all(form in NUMERIC_FORMS for form in self.forms):
            raise SettingError(
                f"{_with_flag('numeric')} is {self.numeric!r}: choose from {', '.join(NUMERIC_FORMS)}"
            )

    @property
    def forms(self) -> tuple[str, ...]:
        several = isinstance(self.numeric, Collection) and not isinstance(self.numeric, str)
        return tuple(self.numeric) if several else (str(self.numeric),)

    def limits(self, classes: int, directions: tuple[Direction, ...] = (), reserved: int = 0) -> GraphLimits:
        """`reserved` edges are set aside for the classes that are ruled out somewhere."""
        edges = self.max_edges or max(USUAL_EDGES, 2 * classes)
        if edges < classes - 1:
            raise SettingError(
                f"{_with_flag('max_edges')} is {edges}, which leaves no graph: "
                f"telling {classes} classes apart takes at least {classes - 1} edges"
            )
        if (edges := edges - reserved) < 0:
            raise SettingError(
                f"{_with_flag('max_edges')} must leave an edge for each class that --never names"
            )
        shape = (self.max_depth, self.max_width, self.max_out_degree or edges, self.max_joint)
        return GraphLimits(self.forms, edges, *shape, self.objective, directions)


@dataclass(frozen=True)
class GraphLimits:
    """`max_depth` counts the edges on a path, so 1 allows no hidden argument."""

    forms: Collection[str]
    max_edges: int
    max_depth: int
    max_width: int
    max_out_degree: int
    max_joint: int
    objective: Objective = "accuracy"
    directions: tuple[Direction, ...] = ()

    def full_size(self, vocabulary: Vocabulary, classes: int) -> int:
        """The edges of the fully connected graph, with the paper's three inputs for a numeric column."""
        per_kind = {Kind.BOOLEAN: 1, Kind.NUMERIC: 3}
        inputs = sum(per_kind.get(column.kind, len(column.values)) for column in vocabulary.columns)
        layers = [inputs, *[self.max_width] * (self.max_depth - 1), classes]
        return max(self.max_edges, sum(left * right for left, right in pairwise(layers)))


@dataclass(frozen=True)
class Score:
    """(1 − λ)·fit + λ·(n_max − n)/n_max, from Spieler, Potyka and Staab. `sparsity` is λ."""

    sparsity: float
    full_size: int

    def __call__(self, fit: float, edges: int) -> float:
        return (1 - self.sparsity) * fit + self.sparsity * (self.full_size - edges) / self.full_size

    @classmethod
    def by_description_length(
        cls, full_size: int, objective: Objective, *, fit: float, rows: float, classes: int, inputs: int
    ) -> Score:
        """The λ at which an edge must correct as many rows as it takes bits to name its input.

        An edge that adds a point of accuracy always pays, or a tiny table would learn nothing.
        For the likelihood, an edge must save some share of those bits.
        """
        if objective == "likelihood":
            price = edge_nats(inputs) * fit / rows
        else:
            error = ((1 - fit) * rows + 1) / (rows + 2)
            saved_per_row = max(math.log((1 - error) * max(classes - 1, 1) / error), 1e-9)
            price = min(math.log(inputs + 2) / saved_per_row / rows, 0.01)
        return cls(price * full_size / (1 + price * full_size), full_size)


def edge_nats(inputs: int) -> float:
    """The log likelihood that an edge must gain, if it was the best of so many inputs."""
    return _INDEPENDENCE * math.log(inputs + 2)


def _with_flag(name: str) -> str:
    return f"{name} (--{name.replace('_', '-')})"
