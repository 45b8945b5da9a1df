"""A candidate graph as the search holds it: a weight for each gene.

A hidden argument has one outgoing edge, so it argues about one class and is named by its path from
that class: `(2,)` is output 2, and `(2, 71)` the hidden argument labelled 71 that points at it.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from neurorules.learn.arguments.inputs import Input
from neurorules.learn.arguments.settings import GraphLimits

Path: TypeAlias = tuple[int, ...]


class Gene(NamedTuple):
    """An edge into `target` from inputs or from the hidden argument `via`; with neither, its bias."""

    target: Path
    inputs: tuple[Input, ...] = ()
    via: int = 0

    @property
    def size(self) -> int:
        return 1 if self.via else len(self.inputs)

    @property
    def hidden(self) -> Path:
        return (*self.target, self.via)


Genome: TypeAlias = dict[Gene, float]


@dataclass(frozen=True, eq=False)
class Individual:
    """A trained genome, with its penalised cross-entropy and its fit to the training rows.

    `fit` is the accuracy or, for the likelihood, the geometric mean of the probabilities of the true classes.
    """

    genome: Genome
    loss: float
    fit: float

    @cached_property
    def edges(self) -> int:
        return size(self.genome)

    @cached_property
    def structure(self) -> frozenset[Gene]:
        return frozenset(self.genome)


def size(genome: Genome) -> int:
    return sum(gene.size for gene in genome)


def edge_genes(genome: Genome) -> list[Gene]:
    return [gene for gene in genome if gene.size]


def inputs_of(genome: Genome) -> list[Input]:
    return list(dict.fromkeys(each for gene in genome for each in gene.inputs))


def joined(target: Path, inputs: tuple[Input, ...]) -> Gene:
    """An edge from inputs, in their one order."""
    return Gene(target, tuple(sorted(set(inputs))))


def without(genome: Genome, dropped: Gene) -> Genome:
    return tidied({gene: weight for gene, weight in genome.items() if gene != dropped})


def tidied(genome: Genome) -> Genome:
    """Drop the hidden arguments that hear nothing or reach no output."""
    while True:
        heard = {gene.target for gene in genome if gene.size}
        alive = {gene.hidden for gene in genome if gene.via and gene.hidden in heard}
        kept = {
            gene: weight
            for gene, weight in genome.items()
            if (len(gene.target) == 1 or gene.target in alive) and (not gene.via or gene.hidden in alive)
        }
        if len(kept) == len(genome):
            return kept
        genome = kept


def within(genome: Genome, limits: GraphLimits) -> bool:
    hidden = [gene.hidden for gene in genome if gene.via]
    out_degrees = Counter(each for gene in genome for each in gene.inputs)
    return (
        size(genome) <= limits.max_edges
        and all(len(gene.target) <= limits.max_depth and gene.size <= limits.max_joint for gene in genome)
        and max(out_degrees.values(), default=0) <= limits.max_out_degree
        and max(Counter(_layers(hidden).values()).values(), default=0) <= limits.max_width
    )


def _layers(hidden: list[Path]) -> dict[Path, int]:
    """Each hidden argument's distance from the inputs, by the longest path, as the graph is drawn."""
    return {
        path: 1 + max(len(other) - len(path) for other in hidden if other[: len(path)] == path)
        for path in hidden
    }
