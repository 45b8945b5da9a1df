"""Evaluate a circuit in log space, where 1e-400 is still a number."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from types import MappingProxyType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurorules.logic.circuit.arrays import FIRST_WEIGHT, Circuit, Indices
from neurorules.logic.formula import Formula
from neurorules.logic.graph import Variable
from neurorules.logic.weights import outcome_probabilities

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class World:
    """What each variable of a circuit picks: the index of an atom, or one past the last for none.

    The picks of the `decisive` variables settle the root. Every other variable is at its likeliest.
    """

    log_probability: float
    picks: dict[Variable, int]
    decisive: tuple[Variable, ...]


def log_weights(
    circuit: Circuit, formula: Formula, probabilities: Mapping[Variable, ArrayLike] = MappingProxyType({})
) -> Floats:
    """The log weight of every outcome, as (outcomes,) or (outcomes, batch).

    `probabilities` holds (atoms,) or (atoms, batch) for each variable that the formula gives no numbers.
    """
    bounds = (circuit.outcome_bounds - FIRST_WEIGHT).tolist()
    fixed = [0.0] * bounds[-1]
    given = []
    for variable, start, stop in zip(circuit.variables, bounds, bounds[1:], strict=False):
        if variable in probabilities:
            given.append((start, stop, np.asarray(probabilities[variable], dtype=np.float64)))
        else:
            fixed[start:stop] = outcome_probabilities(formula, variable)
    batch = np.broadcast_shapes(*{np.shape(atoms)[1:] for atoms in probabilities.values()})
    weights = np.empty((len(fixed), *batch))
    weights.T[...] = fixed
    for start, stop, atoms in given:
        weights[start : start + len(atoms)].T[...] = atoms.T
        if start + len(atoms) < stop:
            left = 1 - atoms.sum(axis=0)
            weights[stop - 1] = np.where(left > (len(atoms) > 1) * sys.float_info.epsilon, left, 0)
    with np.errstate(divide="ignore"):
        return np.log(weights)


def log_probabilities(circuit: Circuit, weights: Floats) -> tuple[Floats, Floats]:
    """The log probability of each root together with the evidence, and that of the evidence alone."""
    values = np.minimum(_sweep(circuit, weights, np.logaddexp), 0)
    return values[circuit.roots], values[circuit.evidence]


def most_probable_world(circuit: Circuit, weights: Floats) -> World | None:
    """The likeliest world in which the first root and the evidence hold, if any is possible."""
    bounds = circuit.outcome_bounds - FIRST_WEIGHT
    outcomes = [int(weights[start:stop].argmax()) for start, stop in pairwise(bounds.tolist())]
    best = weights[bounds[:-1] + np.array(outcomes, dtype=np.int64)]
    # Measured against its likeliest outcome, a variable that a path skips costs nothing.
    values = _sweep(circuit, weights - np.repeat(best, np.diff(bounds)), np.maximum)
    if (value := values[circuit.roots[0]]) == -np.inf:
        return None
    path = np.array(_best_path(circuit, values, int(circuit.roots[0])), dtype=np.int64)
    places = (np.searchsorted(circuit.outcome_bounds, path, side="right") - 1).tolist()
    for place, weight in zip(places, path.tolist(), strict=True):
        outcomes[place] = weight - int(circuit.outcome_bounds[place])
    picks = dict(zip(circuit.variables, outcomes, strict=True))
    return World(float(value + best.sum()), picks, tuple(circuit.variables[place] for place in places))


def expected_counts(circuit: Circuit, weights: Floats, repeats: Indices) -> tuple[float, Floats]:
    """The log probability of seeing each root so often, and how often each outcome is then expected to count.

    An outcome counts only where it makes a difference to the root.
    """
    values = _sweep(circuit, weights, np.logaddexp)
    flows = np.bincount(circuit.roots, repeats, minlength=circuit.value_count).astype(np.float64)
    shares, bounds = _shares(circuit, values), circuit.product_bounds
    sizes = np.diff(bounds)
    for stop, first in pairwise(circuit.layer_bounds[::-1].tolist()):
        products = slice(bounds[first], bounds[stop])
        own = flows[circuit.first_sum :][first:stop].repeat(sizes[first:stop]) * shares[products]
        np.add.at(flows, circuit.weights[products], own)
        np.add.at(flows, circuit.children[products], own)
    seen = repeats > 0
    return float(values[circuit.roots[seen]] @ repeats[seen]), flows[FIRST_WEIGHT : circuit.first_sum]


class Posterior:
    """The distribution of a circuit's variables given its evidence."""

    def __init__(self, circuit: Circuit, weights: Floats) -> None:
        self._circuit = circuit
        values = _sweep(circuit, weights, np.logaddexp)
        self.log_evidence = float(values[circuit.evidence])
        # Each product has its share of its sum, and all the shares lie end to end.
        self._ends = np.append(0, _shares(circuit, values).cumsum())
        self._places = np.repeat(np.arange(len(circuit.variables)), np.diff(circuit.outcome_bounds))

    def draw(self, count: int, random: np.random.Generator) -> dict[Variable, Indices]:
        """Each variable's outcome in `count` worlds. It is -1 where the evidence says nothing about it."""
        circuit, bounds = self._circuit, self._circuit.product_bounds
        outcomes = np.full((len(circuit.variables), count), -1, dtype=np.int32)
        worlds, values = np.arange(count), np.full(count, circuit.evidence)
        while len(values):
            is_weight = (values >= FIRST_WEIGHT) & (values < circuit.first_sum)
            places = self._places[values[is_weight] - FIRST_WEIGHT]
            outcomes[places, worlds[is_weight]] = values[is_weight] - circuit.outcome_bounds[places]
            is_sum = values >= circuit.first_sum
            sums, worlds = values[is_sum] - circuit.first_sum, np.tile(worlds[is_sum], 2)
            products, stops = bounds[sums], bounds[sums + 1]
            several = np.flatnonzero(stops - products > 1)
            points = self._ends[products[several]] + random.random(len(several))
            products[several] = np.minimum(self._ends.searchsorted(points, "right"), stops[several]) - 1
            values = np.concatenate([circuit.weights[products], circuit.children[products]])
        return dict(zip(circuit.variables, outcomes, strict=True))


def _shares(circuit: Circuit, values: Floats) -> Floats:
    """The part of its sum that each product makes up, from the logs of all values."""
    sums = np.repeat(values[circuit.first_sum :], np.diff(circuit.product_bounds), axis=0)
    return np.exp(values[circuit.weights] + values[circuit.children] - np.where(np.isneginf(sums), 0, sums))


def _sweep(circuit: Circuit, weights: Floats, add: np.ufunc) -> Floats:
    values = np.empty((circuit.value_count, *weights.shape[1:]))
    values[0], values[1] = -np.inf, 0
    values[FIRST_WEIGHT : circuit.first_sum] = weights
    for layer in circuit.layers():
        values[layer.values] = add.reduceat(values[layer.weights] + values[layer.children], layer.starts)
    return values


def _best_path(circuit: Circuit, values: Floats, root: int) -> list[int]:
    """The weights that are multiplied if each sum takes its heaviest product."""
    path, pending = [], [root]
    while pending:
        if (index := (value := pending.pop()) - circuit.first_sum) >= 0:
            products = slice(circuit.product_bounds[index], circuit.product_bounds[index + 1])
            weights, children = circuit.weights[products], circuit.children[products]
            heaviest = (values[weights] + values[children]).argmax()
            pending += int(children[heaviest]), int(weights[heaviest])
        elif value >= FIRST_WEIGHT:
            path.append(value)
    return path
