"""New genomes from old ones: crossover, blind mutation, and growth along the gradient."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from neurorules.learn.arguments.edge_scores import Catalogue, EdgeScorer, ScoredInput
from neurorules.learn.arguments.genome import (
    Gene,
    Genome,
    Path,
    edge_genes,
    inputs_of,
    joined,
    size,
    tidied,
    within,
    without,
)
from neurorules.learn.arguments.inputs import Input
from neurorules.learn.arguments.settings import GraphLimits

_Item = TypeVar("_Item")

# A child looks for its new edge in as many columns as hold this many cells, and in eight at least.
_CELLS_PER_CHILD = 200_000
_MOST_COLUMNS_PER_CHILD = 16
_GREEDY_TARGETS = 10
_GREEDY_CHILDREN = 6
# A new hidden argument starts as a soft conjunction this sharp.
_SHARPNESS = 4.0


class Breeder:
    """Every genome that it gives is within the limits, and carries its parents' weights."""

    def __init__(self, catalogue: Catalogue, limits: GraphLimits, random: np.random.Generator) -> None:
        self.catalogue, self.limits, self.random = catalogue, limits, random
        interacting = catalogue.interacting(random, 8)
        self._interacting = [
            (test,) for each in interacting for test in dict.fromkeys((each, self._opposite(each)))
        ]
        self._combines = limits.max_joint > 1 or limits.max_depth > 1

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.random.integers(len(items)))]

    def empty(self) -> Genome:
        return {Gene((output,)): 0.0 for output in range(self.catalogue.examples.outputs)}

    def crossed(self, mother: Genome, father: Genome) -> Genome:
        """The father's edges on some columns, and the mother's on the rest. A hidden argument moves whole."""
        side = self.random.random(len(self.catalogue.examples.numbers)) < 0.5

        def paternal(gene: Gene) -> bool:
            if labels := (gene.hidden if gene.via else gene.target)[1:]:
                return bool(side[labels[0] % len(side)])
            return bool(gene.inputs and side[gene.inputs[0].column])

        child = {gene: weight for gene, weight in mother.items() if not paternal(gene)}
        return self.repaired(
            tidied(child | {gene: weight for gene, weight in father.items() if paternal(gene)})
        )

    def repaired(self, genome: Genome) -> Genome:
        while not within(genome, self.limits):
            genome = without(genome, self.pick(edge_genes(genome)))
        return genome

    def mutated(self, genome: Genome) -> Genome:
        """Move a threshold or a corner, drop one source of a joint edge, or drop up to three edges."""
        draw = self.random.random()
        movable = [each for each in inputs_of(genome) if self._can_move(each)]
        joint = [gene for gene in genome if len(gene.inputs) > 1]
        if draw < 0.25 and movable:
            return self.repaired(self._nudged(genome, self.pick(movable)))
        if draw > 0.85 and joint:
            gene = self.pick(joint)
            dropped = self.pick(gene.inputs)
            shorter = Gene(gene.target, tuple(each for each in gene.inputs if each != dropped))
            return {shorter if other == gene else other: weight for other, weight in genome.items()}
        for _ in range(self.pick((1, 1, 1, 2, 2, 3))):
            if genes := edge_genes(genome):
                genome = without(genome, self.pick(genes))
        return genome

    def grown(self, genome: Genome) -> Genome:
        """One promising addition, of a kind drawn at random; the genome itself if none fits."""
        room = self.limits.max_edges - size(genome)
        if room < 1 or not self.catalogue.columns:
            return genome
        count = min(max(8, _CELLS_PER_CHILD // len(self.catalogue.examples)), _MOST_COLUMNS_PER_CHILD)
        columns = self.random.permutation(list(self.catalogue.columns))[:count].tolist()
        target = self.pick(self._targets(genome))
        beside: tuple[Input, ...] = ()
        if self._combines and self.random.random() < 0.5:
            target, beside = self._context(genome, target, room)
        scored = EdgeScorer(self.catalogue, genome).best(target, beside, columns)
        for each in scored[self.pick((0, 0, 0, 1, 2)) % len(scored) :]:
            if children := self._additions(genome, target, beside, each):
                return self.pick(children)
        return genome

    def offspring(self, genome: Genome) -> list[Genome]:
        """The most promising additions over all columns, for greedy selection to try."""
        scorer, columns = EdgeScorer(self.catalogue, genome), list(self.catalogue.columns)
        targets = self._targets(genome)
        if len(targets) > _GREEDY_TARGETS:
            targets = [targets[place] for place in self.random.permutation(len(targets))[:_GREEDY_TARGETS]]
        places: list[tuple[Path, tuple[Input, ...]]] = [(target, ()) for target in targets]
        if self._combines:
            if not size(genome):
                places += [(self.pick(targets), each) for each in self._interacting[:4]]
            places += [self._context(genome, self.pick(targets), room=2) for _ in range(2)]
        ranked = [
            (each.gain / (size(child) - size(genome)), child)
            for target, beside in dict.fromkeys(places)
            for each in scorer.best(target, beside, columns)[: 1 if beside else 3]
            for child in self._additions(genome, target, beside, each)
        ]
        return [child for _, child in sorted(ranked, key=lambda pair: -pair[0])[:_GREEDY_CHILDREN]]

    def _targets(self, genome: Genome) -> list[Path]:
        return [gene.target for gene in genome if not gene.size]

    def _context(self, genome: Genome, target: Path, room: int) -> tuple[Path, tuple[Input, ...]]:
        """Inputs for a new one to join: an edge's own, one in use, or one that interacts."""
        draw, genes = self.random.random(), [gene for gene in genome if gene.inputs]
        if genes and (draw < 0.4 or room < 2):
            gene = self.pick(genes)
            return gene.target, gene.inputs
        if genes and draw < 0.7:
            each = self.pick(inputs_of(genome))
            return target, (self.pick((each, self._opposite(each))),)
        return target, self.pick(self._interacting) if self._interacting else ()

    def _additions(
        self, genome: Genome, target: Path, beside: tuple[Input, ...], scored: ScoredInput
    ) -> list[Genome]:
        """The ways to bring in an input: as a new edge, inside an edge, or through a hidden argument."""
        gene, old = joined(target, (*beside, scored.input)), Gene(target, beside)
        if scored.input in beside or gene in genome:
            return []
        children = [genome | {gene: 0.0}]
        if beside and old in genome:
            for each in dict.fromkeys((scored.input, self._opposite(scored.input))):
                longer = joined(target, (*beside, each))
                children.append({longer if other == old else other: w for other, w in genome.items()})
        if beside and (self.limits.max_joint < gene.size or self.random.random() < 0.2):
            children.append(genome | self._hidden(gene, 1.0 if scored.supports else -1.0))
        return [child for child in children if size(child) > size(genome) and within(child, self.limits)]

    def _hidden(self, conjunction: Gene, weight: float) -> Genome:
        edge = Gene(conjunction.target, via=int(self.random.integers(1, 2**31)))
        genes = {edge: weight, Gene(edge.hidden): _SHARPNESS * (0.5 - conjunction.size)}
        return genes | {Gene(edge.hidden, (each,)): _SHARPNESS for each in conjunction.inputs}

    def _opposite(self, each: Input) -> Input:
        """Of a column with two categories, the other one; it reads better than a negation."""
        inputs = self.catalogue.columns[each.column].inputs
        if len(inputs) == 2 and each in inputs:
            return inputs[1 - inputs.index(each)]
        return each.opposite()

    def _can_move(self, each: Input) -> bool:
        if each.fuzzy:
            return "fuzzy" in self.catalogue.forms
        return each.shape in ("above", "at_most", "between") and "thresholds" in self.catalogue.forms

    def _nudged(self, genome: Genome, each: Input) -> Genome:
        distinct = len(self.catalogue.columns[each.column].distinct)
        steps = round(max(2, distinct / 16) ** self.random.random()) * self.pick((-1, 1))
        return self._shifted(genome, each.column, self.pick(each.corners), steps)

    def neighbours(self, genome: Genome, inputs: Sequence[Input]) -> list[Genome]:
        """The genome with one threshold of these inputs moved to a value between the catalogue's cuts."""
        corners = [
            (each.column, c)
            for each in inputs
            if self._can_move(each) and not each.fuzzy
            for c in each.corners
        ]
        shifted = (
            self._shifted(genome, column, corner, sign * steps)
            for column, corner in dict.fromkeys(corners)
            for steps in self.catalogue.columns[column].fine_steps
            for sign in (-1, 1)
        )
        return [child for child in shifted if within(child, self.limits)]

    def _shifted(self, genome: Genome, column: int, corner: float, steps: int) -> Genome:
        """Move a corner in every input that has it, so that a test and its opposite stay opposites."""
        new = self.catalogue.columns[column].moved(corner, steps)

        def moved(each: Input) -> Input:
            corners = tuple(new if old == corner else old for old in each.corners)
            in_order = all(left < right for left, right in pairwise(corners))
            return (
                each._replace(corners=corners)
                if each.column == column and self._can_move(each) and in_order
                else each
            )

        return {
            joined(gene.target, tuple(map(moved, gene.inputs))) if gene.inputs else gene: weight
            for gene, weight in genome.items()
        }
