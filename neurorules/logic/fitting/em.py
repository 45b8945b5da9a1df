"""Expectation maximisation on a circuit, from several starts.

It is accelerated as in Varadhan and Roland, "Simple and globally convergent methods for accelerating the
convergence of any EM algorithm".
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurorules.logic.circuit import Circuit
from neurorules.logic.circuit.arrays import Indices
from neurorules.logic.circuit.inference import Floats, expected_counts
from neurorules.logic.parameters import Parameters

MOST_ROUNDS = 1000

# Gains in log-likelihood at which a run ends. Only the best restart goes on to the second.
_ROUGH, _FINE = 1e-3, 1e-10
_ROUGH_ROUNDS = 30
_ROUNDING = 1e-14  # of a log-likelihood, as a share of it
_TIE = 1e-6
_STILL = 1e-12
# A probability never leaves exactly 0, so t(0) and t(1) start this far inside.
_LOWEST_START = 1e-3
# An extrapolation takes a probability down to this share at most.
_STEEPEST_FALL = 0.05


class Run(NamedTuple):
    log_likelihood: float
    probabilities: Floats
    has_converged: bool


class Maximiser:
    """`blocks` describe the circuit's variables, and `repeats` says how often each root was seen."""

    def __init__(self, circuit: Circuit, repeats: Indices, blocks: Sequence[Parameters]) -> None:
        self._circuit, self._repeats = circuit, repeats
        firsts = accumulate((len(block.starts) for block in blocks), initial=0)
        slots = [
            (first + outcome, number, block.share)
            for number, (block, first) in enumerate(zip(blocks, firsts, strict=False))
            for outcome in block.trained
            if block.share
        ]
        places, numbers, self._shares = np.array(slots).reshape(-1, 3).T
        self._trained, self._blocks = places.astype(int), numbers.astype(int)
        stated = np.array([start for block in blocks for start in block.starts])
        self.start = self._normalised(np.maximum(stated, _LOWEST_START * (stated == 0)), stated)

    def best(self, restarts: int, seed: int) -> Run:
        """The run from the stated starts, unless one from a random start is better."""
        first = self.run(self.start, _FINE, MOST_ROUNDS)
        if len(self._circuit.weights) == len(self._circuit.product_bounds) - 1:
            return first  # no sum has two terms, so nothing is hidden and there is one maximum
        generator = random.Random(seed)
        others = (self.run(self._random_start(generator), _ROUGH, _ROUGH_ROUNDS) for _ in range(restarts))
        if (rival := max(others, key=lambda run: run.log_likelihood, default=None)) is None:
            return first
        rival = self.run(rival.probabilities, _FINE, MOST_ROUNDS)
        return rival if rival.log_likelihood > first.log_likelihood + _TIE else first

    def run(self, current: Floats, tolerance: float, rounds: int) -> Run:
        score, following = self.step(current)
        longest = 4.0
        for _ in range(rounds):
            plain_score, second = self.step(following)
            change = following - current
            bend = second - following - change
            length = min(max(math.sqrt((change @ change) / (bend @ bend + 1e-300)), 1), longest)
            leap = np.maximum(current + 2 * length * change + length**2 * bend, _STEEPEST_FALL * second)
            # One plain step after the leap damps what the leap has overshot.
            leap = self.step(self._normalised(leap, second))[1]
            new_score, after = self.step(leap)
            if new_score >= plain_score:
                longest *= 4 if length == longest else 1
                current, following = leap, after
            else:
                longest = max(length / 4, 1)
                new_score, current, following = plain_score, following, second
            gain, score = new_score - score, new_score
            if gain <= tolerance - _ROUNDING * score:
                return Run(score, current, True)
        return Run(score, current, False)

    def step(self, probabilities: Floats) -> tuple[float, Floats]:
        """The log-likelihood of the probabilities, and the next ones."""
        with np.errstate(divide="ignore"):
            score, counts = expected_counts(self._circuit, np.log(probabilities), self._repeats)
        return score, self._normalised(counts, probabilities)

    def informed(self) -> NDArray[np.bool_]:
        """The outcomes that the examples say something about: a step from a random point moves them."""
        point = self._random_start(random.Random(0))
        return np.abs(self.step(point)[1] - point) > _STILL

    def _random_start(self, generator: random.Random) -> Floats:
        return self._normalised(np.array([generator.expovariate(1) for _ in self.start]), self.start)

    def _normalised(self, amounts: Floats, otherwise: Floats) -> Floats:
        """`otherwise`, with each block's trained outcomes in proportion to their amounts, if it has any."""
        own = amounts[self._trained]
        totals = np.bincount(self._blocks, own)[self._blocks]
        result = otherwise.copy()
        result[self._trained] = np.divide(self._shares * own, totals, result[self._trained], where=totals > 0)
        return result
