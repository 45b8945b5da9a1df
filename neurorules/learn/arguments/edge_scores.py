"""Which new edge would help a trained genome most, judged from its gradient without training again."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neurorules.learn.arguments.genome import Genome, Path, inputs_of
from neurorules.learn.arguments.inputs import Candidates, Input
from neurorules.learn.arguments.training import BIN_DECAY, WEIGHT_DECAY, Batch, TrainingRows

_SCREENED_INPUTS = 1000
_SCREENED_ROWS = 3000
_SCREENED_CLASSES = 8


class ScoredInput(NamedTuple):
    """An input, the loss that an edge from it should save, and whether that edge would support."""

    gain: float
    input: Input
    supports: bool


class _Histogram:
    """Sums rows by level. The commonest level, often most of the rows, is found as what the others leave."""

    def __init__(self, levels: np.ndarray) -> None:
        sizes = np.bincount(levels)
        self._commonest = int(sizes.argmax())
        (rows,) = np.nonzero(levels != self._commonest)
        places = (levels[rows].astype(np.int32), rows.astype(np.int32))
        self._matrix = sparse.csc_array((np.ones(len(rows), np.float32), places), (len(sizes), len(levels)))

    def sums(self, terms: np.ndarray, total: np.ndarray) -> np.ndarray:
        sums = self._matrix @ terms
        sums[self._commonest] = total - sums.sum(axis=0)
        return sums


class Catalogue:
    """Every column's candidate inputs."""

    def __init__(self, examples: TrainingRows, forms: Collection[str]) -> None:
        self.examples, self.forms = examples, forms
        every = {
            place: Candidates(place, column, examples.numbers[place], forms)
            for place, column in enumerate(examples.vocabulary.columns)
        }
        self.columns = {
            place: each for place, each in every.items() if each.inputs and each.table.shape[1] > 1
        }
        self.histograms = {place: _Histogram(each.levels) for place, each in self.columns.items()}

    def __len__(self) -> int:
        return sum(len(each.inputs) for each in self.columns.values())

    def interacting(self, random: np.random.Generator, count: int) -> list[Input]:
        """The inputs that matter most in pairs. Alone they may say nothing, as in an exclusive or."""
        inputs = [each for column in self.columns.values() for each in _typical(column)]
        inputs = [inputs[place] for place in random.permutation(len(inputs))[:_SCREENED_INPUTS]]
        if not inputs:
            return []
        rows = random.permutation(len(self.examples))[:_SCREENED_ROWS]
        degrees = np.array(
            [each.degrees(self.examples.numbers[each.column][rows]) for each in inputs], np.float32
        )
        degrees -= degrees.mean(axis=1, keepdims=True)
        degrees /= degrees.std(axis=1, keepdims=True) + 0.1
        columns = np.array([each.column for each in inputs])
        labels = self.examples.labels[rows]
        strength = np.zeros(len(inputs))
        for label in np.argsort(-np.bincount(labels))[: min(self.examples.outputs, _SCREENED_CLASSES)]:
            signal = ((labels == label) - np.mean(labels == label)).astype(np.float32)
            signal *= 1 if self.examples.weights is None else self.examples.weights[rows]
            pairs = np.abs((degrees * signal) @ degrees.T) * (columns[:, None] != columns)
            strength = np.maximum(strength, pairs.max(axis=1))
        return [inputs[place] for place in np.argsort(-strength, kind="stable")[:count]]


def _typical(column: Candidates) -> list[Input]:
    """A column's categories, or else the one test that splits it most evenly."""
    if categories := [each for each in column.inputs if each.shape == "is"]:
        return categories
    shares = np.bincount(column.levels) / len(column.levels)
    one_sided = np.array([each.shape in ("above", "rising") for each in column.inputs])
    variance = column.squares @ shares - (column.table @ shares) ** 2
    return [column.inputs[int(np.argmax(variance * one_sided))]]


class EdgeScorer:
    """Rao's score test for each candidate edge: its gradient squared, over the curvature that the
    genome's own edges leave unexplained. So a near copy of an edge that is there already scores low.
    """

    def __init__(self, catalogue: Catalogue, genome: Genome) -> None:
        self._catalogue, self._genome = catalogue, genome
        examples = catalogue.examples
        patterns = examples.patterns(inputs_of(genome))
        batch = Batch(examples, [genome], [patterns])
        last = batch.forward(batch.start)
        by_node, jacobian = batch.backward(last)
        self._inverse = np.linalg.inv(batch.derivatives(last, jacobian)[1][0]).astype(np.float32)
        self._reach = {path: by_node[0, node] for path, node in batch.nodes[0].items()}
        self._jacobian, self._owners, self._chances = jacobian[0], batch.owners[0], last.probabilities[0]
        self._patterns = patterns.of_rows()

    def best(self, target: Path, beside: tuple[Input, ...], columns: Sequence[int]) -> list[ScoredInput]:
        """Each column's best input for an edge into `target`, joint with `beside`; the best comes first."""
        terms, signs = self._row_terms(target, beside), self._catalogue.examples.signs
        total, scored = np.ones(len(terms), np.float32) @ terms, []
        for place in columns:
            column = self._catalogue.columns[place]
            sums = self._catalogue.histograms[place].sums(terms, total)
            totals = column.table @ sums
            gradient, overlap = totals[:, 0], totals[:, 2:]
            curvature = np.maximum(column.squares @ sums[:, 1], 0)
            unexplained = curvature - np.einsum("ij,ij->i", overlap @ self._inverse, overlap)
            decay = np.where(column.is_bin, BIN_DECAY, WEIGHT_DECAY)
            gains = gradient**2 / (2 * (np.maximum(unexplained, 1e-3 * curvature) + decay))
            if place in signs.by_column:
                gains *= signs.allowed(self._genome, target, column.inputs, -gradient)
            best = int(np.argmax(gains if beside else gains * column.stands_alone))
            scored.append(ScoredInput(float(gains[best]), column.inputs[best], bool(gradient[best] < 0)))
        return sorted(scored, key=lambda each: -each.gain)

    def _row_terms(self, target: Path, beside: tuple[Input, ...]) -> np.ndarray:
        """By row, for a source of strength 1: the gradient, the curvature and the overlap with each gene."""
        examples, output = self._catalogue.examples, target[0]
        chance, reach = self._chances[output], self._reach[target]
        theirs = self._chances if examples.outputs == 1 else self._chances[self._owners]
        coupling = (self._owners == output)[:, None] - theirs
        by_pattern = np.empty((len(chance), 2 + len(self._jacobian)), np.float32)
        by_pattern[:, 2:] = (self._jacobian * (coupling * (chance * reach))).T
        terms = by_pattern.take(self._patterns, axis=0)
        chance, reach = chance[self._patterns], reach[self._patterns]
        if beside:
            degrees = examples.degrees(beside)
            terms[:, :2] = 0
            terms *= degrees[:, None]
            reach = reach * degrees
        terms[:, 0] = reach * (chance - (examples.labels == output + examples.classes - examples.outputs))
        terms[:, 1] = reach**2 * chance * (1 - chance)
        if examples.weights is not None:
            terms *= examples.weights[:, None]
        return terms
