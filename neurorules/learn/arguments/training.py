"""Fitting the weights of many genomes at once, on the rows that each can tell apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np

from neurorules.learn.arguments.genome import Gene, Genome, Individual, Path, inputs_of
from neurorules.learn.arguments.inputs import Input, numbers_of
from neurorules.learn.arguments.signs import Signs
from neurorules.learn.properties import Direction
from neurorules.learn.tables import Examples, Objective

_CACHE_BYTES = 100_000_000

# Gaussian priors. They keep the weights finite where the classes can be separated.
WEIGHT_DECAY = 0.02
# A fuzzy input varies less than one that is 0 or 1, and needs a larger weight for the same effect.
FUZZY_DECAY = 0.003
BIAS_DECAY = 0.002
# Among so many bins, one will fence in a few stray rows. That takes a large weight, which must cost more.
BIN_DECAY = 1.0
# In a linear graph, a slope across a whole range is shallow, so a sharp boundary takes large weights.
# Its crisp inputs are many small effects on few rows, and are held back.
_LINEAR_SCALE, _LINEAR_WEIGHT_DECAY = 1 / 8, 2.0

# Beyond this a probability is so small that float32 arithmetic on it crawls.
_LARGEST_LOGIT = 30

# A batch with more numbers than this falls out of the processor's cache, and is slower than two.
_BATCH_NUMBERS = 250_000
_MOST_STEPS = 16
_LONGEST_STEP = 6.0


@dataclass(frozen=True, eq=False)
class Patterns:
    """Rows on which some inputs agree form one pattern.

    `first` has a row of each pattern, `counts` is (classes, patterns), and the row `order[i]` belongs
    to the pattern `sorted_patterns[i]`.
    """

    first: np.ndarray
    counts: np.ndarray
    order: np.ndarray
    sorted_patterns: np.ndarray

    def of_rows(self) -> np.ndarray:
        patterns = np.empty_like(self.sorted_patterns)
        patterns[self.order] = self.sorted_patterns
        return patterns


class TrainingRows:
    """With two classes there is one output, for the second; the first stands at strength 0.5.

    A `linear` graph has priors of its own.
    """

    def __init__(
        self,
        examples: Examples,
        linear: bool = False,
        objective: Objective = "accuracy",
        directions: Sequence[Direction] = (),
    ) -> None:
        self.vocabulary, self.classes = examples.rows.vocabulary, len(examples.target.values)
        self.numbers = [numbers_of(examples.rows, column) for column in self.vocabulary.columns]
        self.labels, self.linear, self.objective = examples.labels, linear, objective
        self.total = float(examples.weights.sum())
        self.weights = None if (examples.weights == 1).all() else examples.weights
        self.signs = Signs(directions, self.vocabulary)
        self.outputs = 1 if self.classes == 2 else self.classes
        self._row_bits = np.uint64(len(examples).bit_length())

    @cached_property
    def _read(self) -> Callable[[Input], tuple[np.ndarray, np.ndarray]]:
        return lru_cache(maxsize=max(16, _CACHE_BYTES // (12 * len(self))))(self._compute)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_read"}

    def __len__(self) -> int:
        return len(self.labels)

    def degrees(self, inputs: tuple[Input, ...], at: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The joint strength of one or more inputs, on some rows."""
        degrees = self._read(inputs[0])[0][at]
        for each in inputs[1:]:
            degrees = degrees * self._read(each)[0][at]
        return degrees

    def patterns(self, inputs: list[Input]) -> Patterns:
        # A key holds a hash of the row's degrees above the row's number, so one plain sort groups the rows.
        keys = np.arange(len(self), dtype=np.uint64)
        for each in inputs:
            keys += self._read(each)[1]
        keys.sort()
        hashes = keys >> self._row_bits
        order = (keys - (hashes << self._row_bits)).view(np.int64)
        begins = np.concatenate([[True], hashes[1:] != hashes[:-1]])
        first, patterns = order[begins], np.cumsum(begins) - 1
        weights = None if self.weights is None else self.weights[order]
        counts = np.bincount(self.labels[order] * len(first) + patterns, weights, self.classes * len(first))
        return Patterns(first, counts.reshape(self.classes, -1), order, patterns)

    def _compute(self, each: Input) -> tuple[np.ndarray, np.ndarray]:
        degrees = each.degrees(self.numbers[each.column]).astype(np.float32)
        salt = np.uint64(int.from_bytes(blake2b(repr(each).encode(), digest_size=8).digest()) | 1)
        mixed = degrees.view(np.uint32) * salt
        return degrees, (mixed ^ (mixed >> np.uint64(32))) << self._row_bits


@dataclass(frozen=True, eq=False)
class Pass:
    """`logits` and `probabilities` are (genomes, outputs, patterns); `losses` is (genomes,)."""

    weights: np.ndarray
    logits: np.ndarray
    probabilities: np.ndarray
    losses: np.ndarray


class Batch:
    """Each genome has its own distinct patterns, with counts.

    Its genes sit in slots, those of the edges that leave hidden arguments first. Its nodes are the
    outputs and then the hidden arguments, in the order of those slots.
    """

    def __init__(
        self, examples: TrainingRows, genomes: Sequence[Genome], patterns: Sequence[Patterns]
    ) -> None:
        self.outputs = outputs = examples.outputs
        self.hidden = hidden = max(sum(1 for gene in genome if gene.via) for genome in genomes)
        self.depth = max(len(gene.target) for genome in genomes for gene in genome)
        slots = hidden + max(sum(1 for gene in genome if not gene.via) for genome in genomes)
        count, width = len(genomes), max(len(each.first) for each in patterns)
        # The curvature of a softmax is a difference of two sums, which float32 would lose.
        self.dtype = np.float32 if outputs == 1 else np.float64
        self.sources = np.zeros((count, slots, width), self.dtype)
        self.counts = np.zeros((count, examples.classes, width), self.dtype)
        self.into = np.zeros((count, outputs + hidden, slots), self.dtype)
        self.owners = np.zeros((count, slots), int)
        self.start = np.zeros((count, slots))
        self.decay = np.full((count, slots), WEIGHT_DECAY)
        self.slots: list[dict[Gene, int]] = []
        self.nodes: list[dict[Path, int]] = []
        for genome, seen in zip(genomes, patterns, strict=True):
            self._add(examples, genome, seen)
        if examples.linear:
            self.decay = np.where(
                self.decay == WEIGHT_DECAY, _LINEAR_WEIGHT_DECAY, self.decay * _LINEAR_SCALE
            )
        self.totals = self.counts.sum(axis=1, keepdims=True)

    def _add(self, examples: TrainingRows, genome: Genome, patterns: Patterns) -> None:
        place, width = len(self.slots), len(patterns.first)
        slots = {gene: slot for slot, gene in enumerate(gene for gene in genome if gene.via)}
        nodes: dict[Path, int] = {(output,): output for output in range(self.outputs)}
        nodes |= {gene.hidden: self.outputs + slot for gene, slot in slots.items()}
        slots |= {gene: slot for slot, gene in enumerate((g for g in genome if not g.via), self.hidden)}
        for gene, slot in slots.items():
            self.into[place, nodes[gene.target], slot] = 1
            self.owners[place, slot], self.start[place, slot] = gene.target[0], genome[gene]
            if gene.inputs:
                self.sources[place, slot, :width] = examples.degrees(gene.inputs, patterns.first)
                if any(each.shape == "between" for each in gene.inputs):
                    self.decay[place, slot] = BIN_DECAY
                elif any(each.fuzzy for each in gene.inputs):
                    self.decay[place, slot] = FUZZY_DECAY
            elif not gene.via:
                self.sources[place, slot], self.decay[place, slot] = 1, BIAS_DECAY
        self.counts[place, :, :width] = patterns.counts
        self.slots.append(slots)
        self.nodes.append(nodes)

    def forward(self, weights: np.ndarray) -> Pass:
        """Also leaves the hidden arguments' strengths in `sources`, for `backward`."""
        matrix = self.into * weights[:, None, :].astype(self.dtype)
        for _ in range(self.depth - 1):
            self.sources[:, : self.hidden] = _sigmoid(matrix[:, self.outputs :] @ self.sources)
        logits = matrix[:, : self.outputs] @ self.sources
        if self.outputs == 1:
            softplus = np.log1p(np.exp(-np.minimum(np.abs(logits), _LARGEST_LOGIT))) + np.maximum(logits, 0)
            probabilities, surprise = _sigmoid(logits), self.totals * softplus - self.counts[:, 1:] * logits
        else:
            shifted = logits - logits.max(axis=1, keepdims=True)
            shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
            probabilities, surprise = np.exp(shifted), -self.counts * shifted
        losses = surprise.sum(axis=(1, 2), dtype=float) + (self.decay * weights**2).sum(axis=1) / 2
        return Pass(weights, logits, probabilities, losses)

    def backward(self, last: Pass) -> tuple[np.ndarray, np.ndarray]:
        """How far its class's logit moves with each node's net force, and with each slot's weight."""
        by_node = np.ones((*self.into.shape[:2], self.sources.shape[2]), self.dtype)
        if not self.hidden:
            return by_node, self.sources
        strengths, leads_to = self.sources[:, : self.hidden], self.into.transpose(0, 2, 1)
        slopes = strengths * (1 - strengths) * last.weights[:, : self.hidden, None].astype(self.dtype)
        for _ in range(self.depth - 1):
            by_node[:, self.outputs :] = slopes * (leads_to[:, : self.hidden] @ by_node)
        return by_node, self.sources * (leads_to @ by_node)

    def derivatives(self, last: Pass, jacobian: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient, (genomes, slots), and its Gauss-Newton curvature, (genomes, slots, slots)."""
        chances, across = last.probabilities, jacobian.transpose(0, 2, 1)
        residuals = self.totals * chances - self.counts[:, -self.outputs :]
        gradient = np.take_along_axis(residuals @ across, self.owners[:, None], axis=1)[:, 0]
        if self.outputs == 1:
            curvature = ((jacobian * (self.totals * chances * (1 - chances))) @ across).astype(float)
        else:
            own = jacobian * chances[np.arange(len(chances))[:, None], self.owners]
            counted, same_class = own * self.totals, self.owners[:, :, None] == self.owners[:, None]
            curvature = same_class * (counted @ across) - counted @ own.transpose(0, 2, 1)
        # The small share on the diagonal keeps two identical inputs solvable despite rounding.
        diagonal = np.einsum("gss->gs", curvature)
        diagonal += self.decay + 1e-5 * diagonal
        return gradient + self.decay * last.weights, curvature

    def correct(self, last: Pass) -> np.ndarray:
        """The number of rows that each genome decides rightly."""
        decided = (last.logits > 0).astype(int) if self.outputs == 1 else last.logits.argmax(axis=1)[:, None]
        return np.take_along_axis(self.counts, decided, axis=1).sum(axis=(1, 2), dtype=float)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)))


def train(examples: TrainingRows, genomes: Sequence[Genome]) -> list[Individual]:
    """Minimise each genome's cross-entropy, starting from the weights that it inherited.

    An edge whose sign breaks a property is dropped, and the rest are trained again.
    """
    patterns = [examples.patterns(inputs_of(genome)) for genome in genomes]
    trained: dict[int, Individual] = {}
    for places in _batches(genomes, patterns):
        batch = Batch(examples, [genomes[place] for place in places], [patterns[place] for place in places])
        last = batch.forward(_descend(batch))
        if examples.objective == "accuracy":
            fits = batch.correct(last) / examples.total
        else:
            fits = np.exp(-last.losses / examples.total)
        for place, slots, weights, loss, fit in zip(
            places, batch.slots, last.weights.tolist(), last.losses, fits, strict=True
        ):
            genome = {gene: weights[slots[gene]] for gene in genomes[place]}
            trained[place] = Individual(genome, float(loss), float(fit))
            if (mended := examples.signs.mended(genome)) is not genome:
                (trained[place],) = train(examples, [mended])
    return [trained[place] for place in range(len(genomes))]


def _batches(genomes: Sequence[Genome], patterns: Sequence[Patterns]) -> Iterator[list[int]]:
    """Group genomes of like size, so that little of a batch is padding."""
    places: list[int] = []
    for place in sorted(range(len(genomes)), key=lambda place: len(patterns[place].first)):
        if places and (len(places) + 1) * len(genomes[place]) * len(patterns[place].first) > _BATCH_NUMBERS:
            yield places
            places = []
        places.append(place)
    if places:
        yield places


def _descend(batch: Batch) -> np.ndarray:
    """Gauss-Newton steps. A genome whose step made it worse tries a shorter one."""
    trial = best = batch.start
    lowest = np.full(len(best), np.inf)
    step, promise = np.zeros_like(best), np.zeros(len(best))
    for _ in range(_MOST_STEPS):
        last = batch.forward(trial)
        better = last.losses < lowest
        best, lowest = np.where(better[:, None], trial, best), np.where(better, last.losses, lowest)
        step, promise = step / 4, promise / 4
        if better.any():
            gradient, curvature = batch.derivatives(last, batch.backward(last)[1])
            newton = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            promise = np.where(better, (newton * gradient).sum(axis=1), promise)
            newton /= np.maximum(1, np.abs(newton).max(axis=1, keepdims=True) / _LONGEST_STEP)
            step = np.where(better[:, None], newton, step)
        if (promise < 0.02 + 1e-5 * lowest).all():
            break
        trial = best - step
    return best
