"""Probabilities from a sample of worlds, by the estimator of Horvitz and Thompson.

Each distinct world counts with its exact probability, divided by its chance of being drawn at all. That is
unbiased, and the likely worlds, which are nearly sure to be drawn, add nearly no error.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

UNUSED = -1


class Sample(NamedTuple):
    """Distinct worlds. Each field has a column for each."""

    examples: NDArray[np.integer]
    rows: NDArray[np.integer]  # in the table, of the outcome of each choice; `UNUSED` fills up
    log_drawn: NDArray[np.floating]
    answers: NDArray[np.bool_]
    evidence: NDArray[np.bool_] | None


def new_generator() -> np.random.Generator:
    """Drawn from torch's own, so that `torch.manual_seed` repeats a run."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def log_drawn(log_chances: NDArray[np.floating], draws: int) -> NDArray[np.floating]:
    """The log probability that at least one of the draws is the world."""
    with np.errstate(divide="ignore"):
        exact = np.log(-np.expm1(draws * np.log1p(-np.exp(np.minimum(log_chances, 0)))))
    return np.where(log_chances < -40, log_chances + math.log(draws), exact)


def estimate(table: Tensor, worlds: Sample, dtype: torch.dtype) -> Tensor:
    """Log probabilities (answers, examples) given the evidence, and NaN where no world has the evidence."""
    size = table.shape[1]
    holds = worlds.answers
    if worlds.evidence is not None:
        holds = np.vstack([holds & worlds.evidence, worlds.evidence])
    kept = np.flatnonzero(holds.any(0))
    examples, (answers, which) = worlds.examples[kept], holds[:, kept].nonzero()
    cells = worlds.rows[:, kept] % (len(table) + 1) * size + examples

    def tensor(array: NDArray[np.integer]) -> Tensor:
        return torch.as_tensor(array, device=table.device).flatten()

    # The row of zeros at the end is for `UNUSED`.
    logs = torch.nn.functional.pad(table.clamp(min=torch.finfo(table.dtype).tiny).log(), (0, 0, 0, 1))
    weights = logs.flatten().index_select(0, tensor(cells)).view(cells.shape).sum(0)
    weights = weights - torch.as_tensor(worlds.log_drawn[kept]).to(table)
    sums = _log_sums(weights[tensor(which)], tensor(answers * size + examples[which]), len(holds) * size)
    sums = sums.view(len(holds), size)
    if worlds.evidence is not None:
        sums = sums[:-1] - sums[-1]
    return (sums - sums.detach().clamp(min=0)).to(dtype)  # at most 1, with the gradient kept


def _log_sums(logs: Tensor, targets: Tensor, count: int) -> Tensor:
    blank = logs.new_zeros(count)
    peaks = blank.scatter_reduce(0, targets, logs.detach(), "amax", include_self=False)
    sums = blank.index_add(0, targets, (logs - peaks[targets]).exp())
    return (sums.clamp(min=0.5).log() + peaks).masked_fill(sums == 0, -math.inf)
