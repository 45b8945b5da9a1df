"""The search for a structure: greedy selection, then a genetic algorithm.

The population lives on islands, which breed apart and so can run side by side.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from neurorules.learn.arguments.breeding import Breeder
from neurorules.learn.arguments.edge_scores import Catalogue
from neurorules.learn.arguments.genome import Gene, Genome, Individual
from neurorules.learn.arguments.settings import LINES, ArgumentSettings, GraphLimits, Score, edge_nats
from neurorules.learn.arguments.training import TrainingRows, train
from neurorules.learn.tables import Examples

# Greedy selection gives up this far beyond the last edge that raised the score.
_UNPAID_EDGES = 30
_SHARPENING_ROUNDS = 12
_RELAXATIONS = 10
_ROOMY_PRICE = 0.5
_LEAST_SAVING = 1.0

ISLAND_SIZE = 12
GENERATIONS_APART = 5

_TOURNAMENT = 3
_CROSSOVER = 0.3
_FROM_THE_FRONT = 0.2
_LARGER_THAN_ITS_MOTHER = 0.3
_GROWTH_ROUNDS = 2


def training_rows(examples: Examples, limits: GraphLimits) -> TrainingRows:
    return TrainingRows(examples, LINES in limits.forms, limits.objective, limits.directions)


class GraphSearch:
    """Remembers every structure that it has trained, and the fittest one of each size."""

    def __init__(self, breeder: Breeder) -> None:
        self.breeder = breeder
        self._known: dict[frozenset[Gene], Individual] = {}
        self._by_size: dict[int, Individual] = {}

    @classmethod
    def on(cls, examples: Examples, limits: GraphLimits, random: np.random.Generator) -> GraphSearch:
        return cls(Breeder(Catalogue(training_rows(examples, limits), limits.forms), limits, random))

    def trained(self, genomes: Sequence[Genome]) -> list[Individual]:
        keys = [frozenset(genome) for genome in genomes]
        new = {key: genome for key, genome in zip(keys, genomes, strict=True) if key not in self._known}
        found = train(self.breeder.catalogue.examples, list(new.values()))
        self.remember(found)
        # Training may drop an edge, which leaves another structure than was asked for.
        self._known |= {key: self._known[each.structure] for key, each in zip(new, found, strict=True)}
        return [self._known[key] for key in keys]

    def remember(self, individuals: Iterable[Individual]) -> list[Individual]:
        """Returns those that were new."""
        new = []
        for each in individuals:
            if each.structure not in self._known:
                self._known[each.structure] = each
                new.append(each)
                rival = self._by_size.setdefault(each.edges, each)
                if (each.fit, -each.loss) > (rival.fit, -rival.loss):
                    self._by_size[each.edges] = each
        return new

    def branch(self) -> GraphSearch:
        """A search that knows what this one does, and goes on by a random generator of its own."""
        other = GraphSearch(copy(self.breeder))
        (other.breeder.random,) = self.breeder.random.spawn(1)
        other.remember(self._known.values())
        return other

    def front(self) -> list[Individual]:
        """By size, each individual that fits better than all smaller ones."""
        front: list[Individual] = []
        for _, each in sorted(self._by_size.items()):
            if not front or each.fit > front[-1].fit:
                front.append(each)
        return front

    def best(self, score: Score) -> Individual:
        return max(self.front(), key=lambda each: score(each.fit, each.edges))

    def default_score(self) -> Score:
        """Its λ follows from the errors that the best graph so far has left."""
        catalogue, examples = self.breeder.catalogue, self.breeder.catalogue.examples
        return Score.by_description_length(
            self.breeder.limits.full_size(examples.vocabulary, examples.classes),
            examples.objective,
            fit=self.front()[-1].fit,
            rows=examples.total,
            classes=examples.classes,
            inputs=len(catalogue),
        )

    def widened(self, score: Score, path: Sequence[Individual]) -> Score:
        """The score to breed by: with a lower λ, if the likelihood pays for more of the `path` than it does.

        Or only small graphs would be bred, and would keep from the front the larger ones that rank better.
        """
        price = edge_nats(len(self.breeder.catalogue))
        paid = min(path, key=lambda each: each.loss + price * each.edges)
        share = min(1, (self.best(score).edges + 1) / (paid.edges + 1))
        return replace(score, sparsity=score.sparsity * share**2)

    def relaxed(self, score: Score, size: int | None, *, roomy: bool) -> Score:
        """With a lower λ, if the graph that it chooses has a likelihood that pays for its extra edges.

        Where one class is rare, most edges that help to rank the rows correct next to none of them.
        A `size` from cross-validation counts for more than the likelihood. It is `roomy` where the user
        named a limit: edges are then cheaper, unless none pays in full, as on pure noise.
        """
        price = edge_nats(len(self.breeder.catalogue))
        scores = [replace(score, sparsity=score.sparsity / 2**step) for step in range(_RELAXATIONS)]

        def paying(price: float) -> Score:
            return min(scores, key=lambda each: (best := self.best(each)).loss + price * best.edges)

        if size is None:
            chosen = paying(price)
        else:
            chosen = min(scores, key=lambda each: abs(self.best(each).edges - size))
        if roomy and self.best(chosen).edges:
            return min(chosen, paying(_ROOMY_PRICE * price), key=lambda each: each.sparsity)
        return chosen

    def greedy(self) -> list[Individual]:
        """Forward selection: keep adding whatever saves the most loss for each edge that it takes."""
        path = self.trained([self.breeder.empty()])
        while (last := path[-1]).edges < self.breeder.limits.max_edges and last.fit < 1:
            offspring = self.trained(self.breeder.offspring(last.genome))
            children = [child for child in offspring if child.edges > last.edges]
            paid = self.best(self.default_score())
            if not children or last.edges > paid.edges + _UNPAID_EDGES:
                break
            child = min(children, key=lambda child: (child.loss - last.loss) / (child.edges - last.edges))
            path.append(self._sharpened(child, last))
        return path

    def _sharpened(self, child: Individual, parent: Individual) -> Individual:
        """Move the thresholds of a child's new edges for as long as that saves loss."""
        for _ in range(_SHARPENING_ROUNDS):
            new = [each for gene in child.genome if gene not in parent.genome for each in gene.inputs]
            tried = self.trained(self.breeder.neighbours(child.genome, new))
            best = min(
                (each for each in tried if each.edges == child.edges),
                key=lambda each: each.loss,
                default=child,
            )
            if best.loss > child.loss - _LEAST_SAVING:
                break
            child = best
        return child


def evolve(
    search: GraphSearch,
    seeds: Sequence[Individual],
    score: Score,
    settings: ArgumentSettings,
    n_jobs: int | None = None,
    after_generation: Callable[[], None] = lambda: None,
) -> None:
    """What is found goes into `search`. It stops early once half of the generations bring no better score.

    Each island has a random generator of its own, so the number of jobs makes no difference.
    """
    population_size, generations = settings.population_size, settings.generations
    islands = math.ceil(population_size / ISLAND_SIZE)
    sizes = [len(range(island, population_size, islands)) for island in range(islands)]
    population, stale = _fittest(seeds, score, population_size), 0
    with Parallel(n_jobs) as parallel:
        for done in range(0, generations, GENERATIONS_APART):
            span, best = min(GENERATIONS_APART, generations - done), population[0]
            # Dealing the ranked population out again is the migration.
            tasks = [
                delayed(_live)(search.branch(), population[island::islands] or [best], score, size, span)
                for island, size in enumerate(sizes)
            ]
            found = search.remember(each for trained in parallel(tasks) for each in trained)
            population = _fittest([*population, *found], score, population_size)
            stale = 0 if _fitness(population[0], score)[0] > _fitness(best, score)[0] else stale + span
            for _ in range(span):
                after_generation()
            if stale >= generations / 2:
                return


def _fitness(individual: Individual, score: Score) -> tuple[float, float]:
    return score(individual.fit, individual.edges), -individual.loss


def _fittest(individuals: Iterable[Individual], score: Score, count: int) -> list[Individual]:
    distinct = {each.structure: each for each in individuals}.values()
    return sorted(distinct, key=lambda each: _fitness(each, score), reverse=True)[:count]


def _live(
    search: GraphSearch, ranked: list[Individual], score: Score, size: int, span: int
) -> list[Individual]:
    """One island's generations. Returns every child."""
    born: list[Individual] = []
    with threadpool_limits(1):
        for _ in range(span):
            born += (children := generation(search, ranked, size))
            ranked = _fittest([*ranked, *children], score, size)
    return born


def generation(search: GraphSearch, ranked: Sequence[Individual], count: int) -> list[Individual]:
    """Children are crossed or mutated and trained; those that shrank grow back and are trained again."""
    breeder, front = search.breeder, search.front()

    def parent() -> Individual:
        if breeder.random.random() < _FROM_THE_FRONT:
            return breeder.pick(front)
        return ranked[breeder.random.integers(len(ranked), size=_TOURNAMENT).min()]

    mothers = [parent() for _ in range(count)]
    genomes = [
        breeder.crossed(mother.genome, parent().genome)
        if breeder.random.random() < _CROSSOVER
        else breeder.mutated(mother.genome)
        for mother in mothers
    ]
    aims = [mother.edges + (breeder.random.random() < _LARGER_THAN_ITS_MOTHER) for mother in mothers]
    children = search.trained(genomes)
    growing = list(zip(children, aims, strict=True))
    for _ in range(_GROWTH_ROUNDS):
        growing = [(child, aim) for child, aim in growing if child.edges < aim]
        grown = search.trained([breeder.grown(child.genome) for child, _ in growing])
        growing = [(child, aim) for child, (_, aim) in zip(grown, growing, strict=True)]
        children += grown
    return children
