"""Estimates from random worlds, with intervals that hold however rare the evidence is.

Every world that counts is an independent draw given the evidence, so an answer's count is binomial and its
Clopper-Pearson interval is exact. No world is weighted: a few large weights would look precise and be wrong.
"""

from __future__ import annotations

import random
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from neurorules.errors import LimitError
from neurorules.language.syntax import Struct
from neurorules.logic.circuit import compile_circuit, log_weights
from neurorules.logic.circuit.arrays import Indices
from neurorules.logic.circuit.inference import Posterior
from neurorules.logic.formula import TRUE, Choice, Formula, Group, Input, Ref
from neurorules.logic.graph import Graph, Variable
from neurorules.logic.weights import outcome_probabilities
from neurorules.logic.worlds import Worlds, holds, pack

CONFIDENCE = 0.95

_SMALLEST_BATCH, _LARGEST_BATCH = 64, 2**14
_BITS_PER_BATCH = 2**29
_BITS_PER_DRAWN_OUTCOME = 16
# Evidence that holds in fewer worlds than this is worth compiling.
_RARE = 0.02
# A compilation that fails takes about a quarter of the time limit.
_STEPS_PER_SECOND = 50_000


class Estimate(NamedTuple):
    probability: float
    low: float
    high: float


class ImpossibleEvidenceError(Exception):
    """This part of the evidence has probability 0."""

    def __init__(self, evidence: Sequence[Ref]) -> None:
        self.evidence = evidence


class Sampler:
    """Draws thousands of a ground formula's worlds at once, and rejects those against the evidence."""

    def __init__(
        self, formula: Formula, answers: Mapping[Struct, Ref], evidence: Sequence[Ref], seed: int
    ) -> None:
        self.drawn = self.kept = 0
        self._counts = dict.fromkeys(answers, 0)
        self._answers, self._evidence = answers, evidence
        self._graph = Graph(formula, [*answers.values(), *evidence])
        self._random = np.random.default_rng(seed)
        self._posterior: Posterior | None = None
        self._bounds = {
            variable: np.cumsum(outcome_probabilities(formula, variable)[:-1])
            for variable in self._graph.variables.values()
        }

    def run(self, samples: int, deadline: float, time_limit: float, budget: int) -> dict[Struct, Estimate]:
        """Stop at `samples` kept worlds or at the deadline. Neither looks at the answers."""
        self._draw(samples)
        if self.kept < min(samples, _RARE * self.drawn):
            self._condition(int(min(_STEPS_PER_SECOND * time_limit + 1, budget)), deadline)
        while self.kept < samples and time.monotonic() < deadline:
            self._draw(samples)
        certain = {TRUE: Estimate(1.0, 1.0, 1.0), -TRUE: Estimate(0.0, 0.0, 0.0)}
        return {
            atom: certain.get(ref) or _binomial(self._counts[atom], self.kept)
            for atom, ref in self._answers.items()
        }

    def _condition(self, budget: int, deadline: float) -> None:
        """Compile ever more of the evidence, the simplest first, so as to draw only worlds that fit that."""
        formula, heights = self._graph.formula, self._graph.heights
        evidence = sorted(self._evidence, key=lambda ref: heights[abs(ref)])
        for count in _doubling(len(evidence)):
            if time.monotonic() > deadline:
                return
            try:
                circuit = compile_circuit(formula, (), evidence=evidence[:count], budget=budget, reused=False)
            except LimitError:
                return
            self._posterior = Posterior(circuit, log_weights(circuit, formula))
            if self._posterior.log_evidence == -np.inf:
                raise ImpossibleEvidenceError(evidence[:count])

    def _draw(self, most: int) -> None:
        bits = max(self._graph.size, 1) * (_BITS_PER_DRAWN_OUTCOME if self._posterior else 1)
        size = min(max(min(_BITS_PER_BATCH // bits, most), _SMALLEST_BATCH), _LARGEST_BATCH)
        settled = self._posterior.draw(size, self._random) if self._posterior else {}
        outcomes: dict[Variable, Indices] = {}

        def leaf(node: Choice | Input) -> Worlds:
            assert isinstance(node, Choice)
            if (picked := outcomes.get(node.group)) is None:
                picked = self._outcomes(node.group, size, settled.get(node.group))
                if len(self._graph.formula.groups[node.group].atoms) > 1:
                    outcomes[node.group] = picked
            return pack(np.equal(picked, node.index))

        found = holds(self._graph, [*self._answers.values(), *self._evidence], leaf)
        fitting = reduce(and_, found[len(self._answers) :], (1 << size) - 1)
        for atom, worlds in zip(self._answers, found, strict=False):
            self._counts[atom] += (fitting & worlds).bit_count()
        self.drawn += size
        self.kept += fitting.bit_count()

    def _outcomes(self, group: int, size: int, settled: Indices | None) -> Indices:
        """Random ones, but where the evidence has `settled` them."""
        bounds, chances = self._bounds[group], self._random.random(size)
        picked = chances >= bounds if len(bounds) == 1 else bounds.searchsorted(chances, "right")
        if settled is not None:
            picked = np.where(settled < 0, picked, settled)
        return picked.astype(np.min_scalar_type(len(bounds)))


def sample_singly(
    prove: Callable[[Callable[[Group], int]], tuple[Mapping[Struct, bool], bool]],
    probabilities: Callable[[Group], Sequence[float]],
    samples: int,
    deadline: float,
    seed: int,
) -> tuple[dict[Struct, Estimate], int]:
    """For a program too large to ground whole. Returns the estimates, and the number of kept worlds.

    `prove` runs it with a function that makes each choice, and returns the answers and
    whether the evidence held.
    """
    generator, kept = random.Random(seed), 0
    counts: Counter[Struct] = Counter()

    def decide(group: Group) -> int:
        return bisect_right(list(accumulate(probabilities(group))), generator.random())

    while True:
        answers, fits = prove(decide)
        counts.update({atom: int(is_true and fits) for atom, is_true in answers.items()})
        kept += fits
        if kept >= samples or time.monotonic() > deadline:
            return {atom: _binomial(count, kept) for atom, count in counts.items()}, kept


def _doubling(total: int) -> list[int]:
    """..., a quarter, a half, three quarters, all."""
    return sorted({total >> shift for shift in range(total.bit_length())} | {total - total // 4})


def _binomial(count: int, total: int) -> Estimate:
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1
    return Estimate(count / total if total else 0.5, float(low), float(high))
