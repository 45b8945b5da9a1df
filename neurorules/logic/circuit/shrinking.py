"""Make a circuit that will be evaluated many times smaller and shallower.

Sifting (Rudell, "Dynamic variable ordering for ordered binary decision diagrams") brings together the
variables that belong together. Merging then replaces two neighbours by one variable whose outcomes are the
classes of pairs that the circuit tells apart: two digits become their sum. The weights of all such variables
are computed side by side, so a chain of n variables ends up about log n layers deep.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import count, pairwise, product

from neurorules.logic.circuit.arrays import FIRST_WEIGHT, Circuit, Sums, lay_out

_SIFTING_STEPS = 200_000
_STEPS_PER_SWAP = 40
# The fixed cost of evaluating a layer, in products.
_LAYER_COST = 32
# Wider levels take too long to compare.
_MOST_PAIRS = 4096
_MOST_PATHS = 500_000


def shrink(circuit: Circuit) -> Circuit:
    """A circuit with the same weights and the same probabilities. It has no most probable world."""
    if not circuit.is_diagram:
        return circuit
    diagram = Levels(circuit)
    _sift(diagram)
    _merge_neighbours(diagram)
    return min(circuit, diagram.circuit(), key=_cost)


def _cost(circuit: Circuit) -> int:
    return len(circuit.weights) + _LAYER_COST * len(circuit.layer_bounds)


def _sift(diagram: Levels) -> None:
    """Move each variable, the largest first, up and then down for as long as the diagram does not grow."""
    levels, steps = diagram.levels, _SIFTING_STEPS
    for level in sorted(levels, key=lambda level: -level.size):
        if steps <= 0:
            return
        place = levels.index(level)
        for direction in (-1, 1):
            # Positions are tried while the growth stays within the level's own size.
            best, growth, least, allowed = place, 0, 0, level.size
            while 0 <= place + direction < len(levels) and growth <= allowed and steps > 0:
                upper = min(place, place + direction)
                steps -= _STEPS_PER_SWAP + levels[upper].size * len(levels[upper + 1].outcomes)
                if steps < 0:
                    break
                growth += _swap(diagram, upper)
                place += direction
                if growth < least:
                    best, least = place, growth
            while place != best:
                _swap(diagram, min(place, place - direction))
                place -= direction


def _swap(diagram: Levels, place: int) -> int:
    """Trade the level at `place` with the next. Every node keeps its meaning. Returns the growth."""
    upper, lower = diagram.levels[place : place + 2]
    before = upper.size + lower.size
    crossing = {
        node: branches
        for node, branches in upper.nodes.items()
        if not lower.nodes.keys().isdisjoint(branches.values())
    }
    known = {
        frozenset(branches.items()): node for node, branches in upper.nodes.items() if node not in crossing
    }

    def node_below(branches: dict[int, int]) -> int:
        if len(branches) == len(upper.outcomes) and len(children := set(branches.values())) == 1:
            return children.pop()
        if (key := frozenset(branches.items())) not in known:
            known[key] = next(diagram.names)
            diagram.put(upper, known[key], branches)
        return known[key]

    old_lower = list(lower.nodes)
    for node, branches in crossing.items():
        transposed: dict[int, dict[int, int]] = {}
        for first, child in branches.items():
            for second, grandchild in lower.branches_of(child).items():
                transposed.setdefault(second, {})[first] = grandchild
        diagram.remove(upper, node)
        diagram.put(lower, node, {second: node_below(below) for second, below in transposed.items()})
    for node in old_lower:
        if not diagram.uses[node]:
            diagram.remove(lower, node)
    diagram.levels[place : place + 2] = lower, upper
    return upper.size + lower.size - before


def _merge_neighbours(diagram: Levels) -> None:
    """In rounds, in each of which a level merges at most once, so that the weights form a balanced tree."""
    refused: set[tuple[Level, Level]] = set()
    while True:
        pending, kept = diagram.levels[::-1], []
        while pending:
            level = pending.pop()
            if pending and (level, pending[-1]) not in refused:
                if merged := _merged(diagram, level, pending[-1]):
                    level = merged
                    pending.pop()
                else:
                    refused.add((level, pending[-1]))
            kept.append(level)
        if len(kept) == len(diagram.levels):
            return
        diagram.levels = kept


def _merged(diagram: Levels, upper: Level, lower: Level) -> Level | None:
    """One level in place of two, unless that costs more products than the layer it saves."""
    if (
        len(upper.outcomes) * len(lower.outcomes) > _MOST_PAIRS
        or upper.size * len(lower.outcomes) > _MOST_PATHS
    ):
        return None
    classes = _classes(diagram, upper, lower)
    size = sum(len(effect) + len(pairs) for effect, pairs in classes.items() if effect)
    if size > upper.size + lower.size + _LAYER_COST:
        return None
    for level in (upper, lower):
        for node in list(level.nodes):
            diagram.remove(level, node)
    merged = Level([next(diagram.names) for _ in classes])
    nodes: dict[int, dict[int, int]] = {}
    for weight, (effect, pairs) in zip(merged.outcomes, classes.items(), strict=True):
        diagram.merged_weights[weight] = pairs
        for node, child in effect:
            nodes.setdefault(node, {})[weight] = child
    for node, branches in nodes.items():
        diagram.put(merged, node, branches)
    return merged


def _classes(
    diagram: Levels, upper: Level, lower: Level
) -> dict[tuple[tuple[int, int], ...], list[tuple[int, int]]]:
    """Pairs of outcomes, grouped by their effect: where they lead from each node that is used from above."""
    inner_uses = dict.fromkeys(lower.nodes, 0)
    for branches in upper.nodes.values():
        for child in branches.values():
            if child in inner_uses:
                inner_uses[child] += 1
    entries = [*upper.nodes, *(node for node, uses in inner_uses.items() if diagram.uses[node] > uses)]
    effects: dict[tuple[int, int], list[tuple[int, int]]] = {
        pair: [] for pair in product(upper.outcomes, lower.outcomes)
    }
    for node in entries:
        for first, child in upper.branches_of(node).items():
            for second, grandchild in lower.branches_of(child).items():
                effects[first, second].append((node, grandchild))
    classes: dict[tuple[tuple[int, int], ...], list[tuple[int, int]]] = {}
    for pair, effect in effects.items():
        classes.setdefault(tuple(effect), []).append(pair)
    return classes


@dataclass(eq=False)
class Level:
    """The weights of one variable's outcomes, and the nodes that test it: each maps a weight to a child."""

    outcomes: list[int]
    nodes: dict[int, dict[int, int]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(map(len, self.nodes.values()))

    def branches_of(self, node: int) -> dict[int, int]:
        """A node of a lower level is the same under every outcome."""
        return self.nodes.get(node) or dict.fromkeys(self.outcomes, node)


class Levels:
    """`levels[0]` is tested first. `uses` counts each node's parents, and once more if it is a result."""

    def __init__(self, circuit: Circuit) -> None:
        self.levels = [Level(list(range(*bounds))) for bounds in pairwise(circuit.outcome_bounds.tolist())]
        self.names = count(circuit.value_count)
        self.merged_weights: Sums = {}
        self._circuit = circuit
        self._level_of = {weight: level for level in self.levels for weight in level.outcomes}
        self._lone_outcomes: dict[int, int] = {}
        weights, children = circuit.weights.tolist(), list(map(self._as_node, circuit.children.tolist()))
        for node, (start, stop) in enumerate(pairwise(circuit.product_bounds.tolist()), circuit.first_sum):
            branches = dict(zip(weights[start:stop], children[start:stop], strict=True))
            self._level_of[weights[start]].nodes[node] = branches
        self._results = list(map(self._as_node, [*circuit.roots.tolist(), circuit.evidence]))
        self.uses = Counter([*children, *self._results])

    def _as_node(self, value: int) -> int:
        if value < FIRST_WEIGHT or value not in self._level_of:
            return value
        if value not in self._lone_outcomes:
            node = self._lone_outcomes[value] = next(self.names)
            self._level_of[value].nodes[node] = {value: 1}
        return self._lone_outcomes[value]

    def put(self, level: Level, node: int, branches: dict[int, int]) -> None:
        level.nodes[node] = branches
        self.uses.update(branches.values())

    def remove(self, level: Level, node: int) -> None:
        self.uses.subtract(level.nodes.pop(node).values())

    def circuit(self) -> Circuit:
        sums = dict(self.merged_weights)
        for level in reversed(self.levels):
            sums.update((node, list(branches.items())) for node, branches in level.nodes.items())
        needed = set(self._results)
        for name in reversed(sums):
            if name in needed:
                needed.update(factor for product in sums[name] for factor in product)
        sums = {name: products for name, products in sums.items() if name in needed}
        return lay_out(self._circuit.variables, self._circuit.outcome_bounds, sums, self._results)
