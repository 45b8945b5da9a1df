"""A circuit as a differentiable function of its weights: a gather, a product and a sum for each layer.

Plain products are several times faster than log space, which needs an `exp` for each one. So they go first,
in double precision, and log space takes over for a batch in which some result is too small to trust.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from neurorules.logic.circuit.arrays import FIRST_WEIGHT, Circuit, Indices

# Adds to each row of `sums` the products of the rows of `left` and `right` that `targets` assigns to it.
_AddProducts: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor], None]

# A wide layer is taken in steps: on a CPU small ones, which stay in the cache; on a GPU, ones that fit.
_NUMBERS_PER_CPU_STEP = 2**16
_NUMBERS_PER_GPU_STEP = 2**25


def working_dtype(device: torch.device) -> torch.dtype:
    """Double precision, wherever there is any."""
    return torch.float32 if device.type == "mps" else torch.float64


def _add_products(sums: Tensor, targets: Tensor, left: Tensor, right: Tensor) -> None:
    sums.index_add_(0, targets, left.mul_(right))


def _add_log_products(sums: Tensor, targets: Tensor, left: Tensor, right: Tensor) -> None:
    terms = left.add_(right)
    peaks = sums.scatter_reduce(0, targets[:, None].expand_as(terms), terms, "amax").nan_to_num_(neginf=0)
    sums.sub_(peaks).exp_().index_add_(0, targets, terms.sub_(peaks.index_select(0, targets)).exp_())
    sums.log_().add_(peaks)


class _Sweep:
    """`results[target] += results[left] * factors[right]`, for one range of targets after another."""

    def __init__(
        self, targets: Indices, left: Indices, right: Indices, ranges: list[tuple[int, int]]
    ) -> None:
        self._indices = np.stack([targets, left, right])[:, np.argsort(targets, kind="stable")]
        self.spans = np.searchsorted(self._indices[0], np.array(ranges, dtype=np.int64)).tolist()
        self._plans: dict[tuple[torch.device, int], list[tuple[slice, list[Tensor]]]] = {}

    def run(self, results: Tensor, factors: Tensor, add_products: _AddProducts) -> None:
        device, batch = results.device, results.shape[1]
        numbers = _NUMBERS_PER_CPU_STEP if device.type == "cpu" else _NUMBERS_PER_GPU_STEP
        most_products = min(numbers >> (batch - 1).bit_length(), self._indices.shape[1])
        if (key := (device, max(most_products, 1))) not in self._plans:
            self._plans[key] = list(self._steps(*key))
        for rows, (targets, left, right) in self._plans[key]:
            add_products(
                results[rows], targets, results.index_select(0, left), factors.index_select(0, right)
            )

    def _steps(self, device: torch.device, most_products: int) -> Iterator[tuple[slice, list[Tensor]]]:
        for first, last in self.spans:
            for start in range(first, last, most_products):
                targets, left, right = self._indices[:, start : min(start + most_products, last)]
                indices = [torch.tensor(each, device=device) for each in (targets - targets[0], left, right)]
                yield slice(int(targets[0]), int(targets[-1]) + 1), indices


class CircuitFunction:
    """Maps a table of probabilities (rows, batch) to log probabilities (roots, batch), given the evidence.

    `rows[i]` is the row that holds the circuit's `i`-th weight. Where the evidence is impossible, every
    result is NaN.
    """

    def __init__(self, circuit: Circuit, rows: Indices, row_count: int) -> None:
        self.first_sum = FIRST_WEIGHT + row_count
        sums = np.arange(self.first_sum, self.first_sum + len(circuit.product_bounds) - 1)
        self.value_count = self.first_sum + len(sums)
        self.product_count = len(circuit.weights)
        self.has_evidence = circuit.evidence != 1
        self.has_impossible_root = circuit.evidence != 0 and 0 in circuit.roots
        places = np.concatenate([np.arange(FIRST_WEIGHT), FIRST_WEIGHT + rows, sums])
        parents = np.repeat(sums, np.diff(circuit.product_bounds))
        weights, children = places[circuit.weights], places[circuit.children]
        layers = list(pairwise((self.first_sum + circuit.layer_bounds).tolist()))
        self.upward = _Sweep(parents, children, weights, layers)
        # Each factor's derivative is its parent's times the other factor.
        factors, others = np.concatenate([children, weights]), np.concatenate([weights, children])
        ranges = [*reversed(layers), (FIRST_WEIGHT, self.first_sum)]
        self.downward = _Sweep(factors, np.tile(parents, 2), others, ranges)
        self.evidence = int(places[circuit.evidence])
        self._root_places = places[circuit.roots]
        self._roots: dict[torch.device, Tensor] = {}

    def __call__(self, table: Tensor, dtype: torch.dtype, picks: Tensor | None = None) -> Tensor:
        """With `picks`, the index of one root for each example, the result has one row."""
        if (roots := self._roots.get(table.device)) is None:
            with torch.inference_mode(False):  # a later call may train
                roots = self._roots[table.device] = torch.tensor(self._root_places, device=table.device)
        places = roots.view(-1, 1) if picks is None else roots.index_select(0, picks).view(1, -1)
        if self.has_evidence:
            places = torch.cat([places, places.new_full((1, places.shape[1]), self.evidence)])
        return _Evaluation.apply(table, self, places.expand(-1, table.shape[1]), dtype)

    def values(self, table: Tensor, *, in_log_space: bool) -> Tensor:
        values = nn.functional.pad(table, (0, 0, FIRST_WEIGHT, self.value_count - self.first_sum))
        values[1].fill_(1)
        if in_log_space:
            values.log_()
        self.upward.run(values, values, _add_log_products if in_log_space else _add_products)
        return values

    def derivatives(self, values: Tensor, places: Tensor, seeds: Tensor) -> Tensor:
        """The gradient of the table, from that of the values at `places`."""
        derivatives = torch.zeros_like(values).scatter_add_(0, places, seeds)
        self.downward.run(derivatives, values, _add_products)
        return derivatives[FIRST_WEIGHT : self.first_sum]

    def derivatives_in_log_space(self, logs: Tensor, places: Tensor, seeds: Tensor) -> Tensor:
        """The gradient of the table, from that of the logarithms at `places`."""
        seeds = torch.zeros_like(logs).scatter_add_(0, places, seeds).masked_fill_(logs.isneginf(), 0)
        total = torch.zeros_like(logs[FIRST_WEIGHT : self.first_sum])
        largest = math.log(torch.finfo(logs.dtype).max) - 1
        for sign in (1, -1):  # log space has no negative numbers
            if (part := (sign * seeds).clamp_(min=0)).any():
                derivatives = part.log_().sub_(logs.nan_to_num(neginf=0))
                self.downward.run(derivatives, logs, _add_log_products)
                total += sign * derivatives[FIRST_WEIGHT : self.first_sum].clamp(max=largest).exp()
        return total


class _Evaluation(torch.autograd.Function):
    """Autograd's own derivative would copy all values at each layer, and be NaN where one of them is 0."""

    @staticmethod
    def forward(
        context: Any, table: Tensor, circuit: CircuitFunction, places: Tensor, dtype: torch.dtype
    ) -> Tensor:
        values = circuit.values(table, in_log_space=False)
        outputs = values.gather(0, places)
        # Infinity keeps a root that can never hold out of the minimum, and divides its gradient to 0.
        divisors = outputs.masked_fill(places == 0, math.inf) if circuit.has_impossible_root else outputs
        # No factor exceeds 1, so what underflowed on the way is far below the last digit of a larger result.
        precision = torch.finfo(table.dtype)
        context.in_log_space = divisors.min().item() < precision.tiny / precision.eps**2
        if context.in_log_space:
            values = circuit.values(table, in_log_space=True)
        logs = values.gather(0, places) if context.in_log_space else outputs.log()
        context.circuit = circuit
        context.save_for_backward(values, places, divisors)
        return (logs[:-1] - logs[-1] if circuit.has_evidence else logs).to(dtype).clamp_(max=0)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        circuit, (values, places, divisors) = context.circuit, context.saved_tensors
        # The derivative by a probability near 0 can be beyond the caller's type. Infinity would become NaN.
        ceiling = torch.finfo(gradient.dtype).max / 2**20
        seeds = gradient.to(values.dtype)
        if circuit.has_evidence:
            possible = values.gather(0, places[:-1]) > (-math.inf if context.in_log_space else 0)
            seeds = torch.cat([seeds, -seeds.where(possible, 0).sum(0, keepdim=True)])
        if context.in_log_space:
            result = circuit.derivatives_in_log_space(values, places, seeds)
        else:
            result = circuit.derivatives(values, places, seeds / divisors)
        return result.clamp(-ceiling, ceiling), None, None, None
