"""Strengths under the four gradual semantics, for many cases at once. Arrays are (arguments, cases).

An edge's force is its weight times the strength of its sources. Every semantics rises with the base
score and with each support, and falls with each attack. The bounds on strengths rest on that.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Semantics
from neurorules.errors import InferenceError, SettingError
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Term

# exp() of more than this overflows.
LARGEST_EXPONENT = 700


def logit(strength: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(strength) - np.log1p(-strength)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def aggregate(
    semantics: Semantics, forces: np.ndarray, attacks: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """The net force on each argument: (edges, cases) to (arguments, cases).

    Edges are grouped by target, each group begins at one of `starts`, and `attacks` is (edges, 1).
    """
    if semantics is not Semantics.DFQUAD:
        return np.add.reduceat(np.where(attacks, -forces, forces), starts)
    spared = 1 - np.minimum(forces, 1)
    by_attacks = np.multiply.reduceat(np.where(attacks, spared, 1), starts)
    return by_attacks - np.multiply.reduceat(np.where(attacks, 1, spared), starts)


def influence(semantics: Semantics, base: np.ndarray, net: np.ndarray) -> np.ndarray:
    """Move a base score by a net force."""
    match semantics:
        case Semantics.MLP:
            return sigmoid(logit(base) + net)
        case Semantics.EULER:
            return 1 - (1 - base**2) / (1 + base * np.exp(np.minimum(net, LARGEST_EXPONENT)))
        case Semantics.QUADRATIC_ENERGY:
            net = np.clip(net, -1e100, 1e100)
            net = net * np.abs(net) / (1 + net**2)
    return base + np.where(net > 0, 1 - base, base) * net


MOST_ROUNDS = 10_000
SETTLED = 1e-13
"""A cyclic graph has converged once no strength moves by more than this in a round."""

WINDOW, PROGRESS = 100, 0.7
"""Steps are halved whenever a window of rounds does not shrink the largest move to this share."""

_NARROWING_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class _Stage:
    """Arguments that are updated together, with the edges into them grouped by target."""

    targets: np.ndarray
    starts: np.ndarray
    sources: np.ndarray
    source_starts: np.ndarray
    weights: np.ndarray

    @classmethod
    def into(cls, graph: ArgumentGraph, names: Iterable[Term]) -> _Stage:
        groups = [graph.incoming[name] for name in names if graph.incoming[name]]
        edges = [edge for group in groups for edge in group]
        return cls(
            targets=np.array([graph.index[group[0].target] for group in groups], dtype=int),
            starts=np.cumsum([0, *map(len, groups)])[:-1],
            sources=np.array([graph.index[name] for edge in edges for name in edge.sources], dtype=int),
            source_starts=np.cumsum([0, *(len(edge.sources) for edge in edges)])[:-1],
            weights=np.array([edge.weight for edge in edges]).reshape(-1, 1),
        )

    def net(self, semantics: Semantics, supporters: np.ndarray, attackers: np.ndarray) -> np.ndarray:
        """The net force on the targets, with supports read from one state and attacks from another."""
        attacks = self.weights < 0
        acting = self._acting(supporters)
        if attackers is not supporters:
            acting = np.where(attacks, self._acting(attackers), acting)
        return aggregate(semantics, np.abs(self.weights) * acting, attacks, self.starts)

    def _acting(self, strengths: np.ndarray) -> np.ndarray:
        acting = strengths[self.sources]
        joint = len(self.sources) > len(self.source_starts)
        return np.multiply.reduceat(acting, self.source_starts) if joint else acting


class Solver:
    """An acyclic graph is solved layer by layer. A cyclic one is iterated from its base scores."""

    def __init__(self, graph: ArgumentGraph) -> None:
        self._graph = graph
        self._all = _Stage.into(graph, graph.index)
        layers = graph.layers
        self._stages = [self._all] if layers is None else [_Stage.into(graph, names) for names in layers[1:]]

    def strengths(self, bases: np.ndarray) -> np.ndarray:
        if self._graph.layers is None:
            return self._iterate(bases)
        strengths = bases.copy()
        for stage in self._stages:
            strengths[stage.targets] = self._update(stage, bases, strengths, strengths)
        return strengths

    def bounds(self, low_bases: np.ndarray, high_bases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest strengths that base scores between these can give."""
        low, high = low_bases.copy(), high_bases.copy()
        low[self._all.targets], high[self._all.targets] = 0, 1
        for stage in self._stages * (_NARROWING_ROUNDS if self._graph.layers is None else 1):
            low[stage.targets], high[stage.targets] = (
                self._update(stage, low_bases, low, high),
                self._update(stage, high_bases, high, low),
            )
        return low, high

    def log_odds(self, bases: np.ndarray, strengths: np.ndarray, attackers: np.ndarray) -> np.ndarray:
        """The logit of `strengths`. Under `mlp` it is summed afresh: a strength near 1 has lost digits."""
        if self._graph.semantics is not Semantics.MLP or not self._graph.edges:
            return logit(strengths)
        log_odds = logit(bases)
        log_odds[self._all.targets] += self._all.net(Semantics.MLP, strengths, attackers)
        return log_odds

    def _update(
        self, stage: _Stage, bases: np.ndarray, supporters: np.ndarray, attackers: np.ndarray
    ) -> np.ndarray:
        semantics = self._graph.semantics
        return influence(semantics, bases[stage.targets], stage.net(semantics, supporters, attackers))

    def _iterate(self, bases: np.ndarray) -> np.ndarray:
        strengths, targets = bases.copy(), self._all.targets
        moving = np.arange(bases.shape[1])
        steps, earlier = np.ones(len(moving)), np.full(len(moving), np.inf)
        for number in range(1, MOST_ROUNDS + 1):
            state = strengths[:, moving]
            updated = self._update(self._all, bases[:, moving], state, state)
            strengths[targets[:, None], moving] = updated + (1 - steps[moving]) * (state[targets] - updated)
            moves = np.abs(updated - state[targets])
            largest = moves.max(axis=0)
            if number % WINDOW == 0:
                steps[moving[largest > PROGRESS * earlier[moving]]] /= 2
                earlier[moving] = largest
            moving = moving[largest > SETTLED]
            if not len(moving):
                return strengths
        worst, case = np.unravel_index(np.argmax(moves), moves.shape)
        raise InferenceError(
            f"{self._graph.source.name}: the strengths do not converge, even in small steps: "
            f"after {MOST_ROUNDS:,} rounds "
            f"{self._graph.arguments[targets[worst]].name} still moves from "
            f"{state[targets[worst], case]:.6g} to {updated[worst, case]:.6g}; lower the weights on a cycle"
        )


@dataclass(frozen=True)
class Strengths:
    """Each argument's strength, keyed by its name as the program spells it."""

    strengths: dict[str, float]

    def as_dict(self) -> dict[str, object]:
        return {"strengths": dict(self.strengths)}

    def __str__(self) -> str:
        width = max(map(len, self.strengths))
        return "\n".join(f"{name:<{width}}  {value:.12g}" for name, value in self.strengths.items())


def query_graph(graph: ArgumentGraph, *, base_scores: Mapping[str, float] | None = None) -> Strengths:
    """Solve a graph. `base_scores` replaces those of the arguments that it names."""
    names = [str(argument.name) for argument in graph.arguments]
    given = dict(base_scores or {})
    for name, score in given.items():
        if name not in names:
            guess = nearest(name, names)
            raise SettingError(f"unknown argument {name}" + (f"; did you mean {guess}?" if guess else ""))
        if not 0 <= score <= 1:
            raise SettingError(f"the base score of {name} is {score}, outside [0, 1]")
    for argument in graph.inputs:
        if str(argument.name) not in given:
            message = f"the argument {argument.name} reads a table, so its strength depends on the row"
            hint = "for one row's strengths, run: neurorules explain MODEL DATA --row N"
            raise graph.source.error(argument.origin, message, hint)
    bases = [[given.get(name, argument.base)] for name, argument in zip(names, graph.arguments, strict=True)]
    strengths = Solver(graph).strengths(np.array(bases, dtype=float))
    return Strengths(dict(zip(names, strengths[:, 0].tolist(), strict=True)))
