"""Evaluate a circuit in log space, where 1e-400 is still a number."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from types import MappingProxyType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurorules.logic.circuit.arrays import FIRST_WEIGHT, Circuit
from neurorules.logic.circuit.compiler import compile_circuit
from neurorules.logic.formula import Fixed, Formula, Ref
from neurorules.logic.graph import COMPILE_BUDGET, Variable
from neurorules.logic.weights import remainder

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
        elif isinstance(variable, int) and isinstance(own := formula.groups[variable].weights, Fixed):
            fixed[start:stop] = (*own.probabilities, remainder(own.probabilities))[: stop - start]
        else:
            raise KeyError(variable)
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


def first_contradiction(
    formula: Formula,
    evidence: Sequence[Ref],
    probabilities: Mapping[Variable, ArrayLike] = MappingProxyType({}),
    *,
    budget: int = COMPILE_BUDGET,
) -> int:
    """The index of the first piece of evidence that those before it rule out; `len(evidence)` if none."""

    def is_impossible(last: int) -> bool:
        circuit = compile_circuit(formula, (), evidence=evidence[: last + 1], budget=budget)
        _, of_evidence = log_probabilities(circuit, log_weights(circuit, formula, probabilities))
        return bool(np.isneginf(of_evidence).any())

    return bisect_left(range(len(evidence)), True, key=is_impossible)


def _sweep(circuit: Circuit, weights: Floats, add: np.ufunc) -> Floats:
    values = np.empty((circuit.value_count, *weights.shape[1:]))
    values[0], values[1] = -np.inf, 0
    values[FIRST_WEIGHT : circuit.first_sum] = weights
    for layer in circuit.layers():
        values[layer.values] = add.reduceat(values[layer.weights] + values[layer.children], layer.starts)
    return values


def _best_path(circuit: Circuit, values: Floats, value: int) -> list[int]:
    """The weights along the heaviest path from a value down to 1."""
    path = []
    while (index := value - circuit.first_sum) >= 0:
        products = slice(circuit.product_bounds[index], circuit.product_bounds[index + 1])
        weights, children = circuit.weights[products], circuit.children[products]
        heaviest = (values[weights] + values[children]).argmax()
        path.append(int(weights[heaviest]))
        value = int(children[heaviest])
    return [*path, value] if value >= FIRST_WEIGHT else path
