"""The signs that edges must have, if a class's probability is to follow a column one way."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from neurorules.language.vocabulary import Kind, Vocabulary
from neurorules.learn.arguments.genome import Gene, Genome, Path, tidied
from neurorules.learn.arguments.inputs import Input
from neurorules.learn.properties import Direction

_SLOPES = {"above": 1, "rising": 1, "at_most": -1, "falling": -1, "missing": 0}


class Signs:
    """Every strength rises with the force on it, so the signs along an edge's path decide its effect."""

    def __init__(self, directions: Sequence[Direction], vocabulary: Vocabulary) -> None:
        assert vocabulary.target is not None
        self._columns, self._first_class = vocabulary.columns, int(len(vocabulary.target.values) == 2)
        places = {column.predicate: place for place, column in enumerate(vocabulary.columns)}
        self.by_column: dict[int, list[Direction]] = {}
        for direction in directions:
            self.by_column.setdefault(places[direction.predicate], []).append(direction)

    def allowed(
        self, genome: Genome, target: Path, inputs: Sequence[Input], weights: np.ndarray
    ) -> np.ndarray:
        """For inputs of one column, whether an edge from each into `target` may have its weight."""
        onward = math.prod(genome[Gene(target[:end], via=target[end])] for end in range(1, len(target)))
        slopes = np.array([self._slope(each) for each in inputs]) * weights * onward
        directions = self.by_column[inputs[0].column]
        return np.all([each.allows(target[0] + self._first_class, slopes) for each in directions], axis=0)

    def mended(self, genome: Genome) -> Genome:
        """Without the edges that have the wrong sign, or the genome itself if there are none."""
        wrong = {
            gene
            for gene, weight in (genome.items() if self.by_column else ())
            for each in gene.inputs
            if each.column in self.by_column
            and not self.allowed(genome, gene.target, [each], np.array([weight or 1]))[0]
        }
        return tidied({gene: genome[gene] for gene in genome if gene not in wrong}) if wrong else genome

    def _slope(self, each: Input) -> float:
        column = self._columns[each.column]
        if each.shape not in ("is", "is_not"):
            return _SLOPES.get(each.shape, math.nan)
        cells = (0, 1) if column.kind is Kind.BOOLEAN else column.values
        at_an_end = {min(cells): -1, max(cells): 1}.get(each.corners[0], math.nan)
        return at_an_end if each.shape == "is" else -at_an_end
