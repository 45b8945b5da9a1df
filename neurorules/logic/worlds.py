"""A formula in many worlds at once. A set of worlds is an integer with a bit for each."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, or_
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurorules.logic.formula import And, Choice, Input, Or, Ref
from neurorules.logic.graph import Graph

Worlds: TypeAlias = int


def pack(truths: NDArray[np.bool_]) -> Worlds:
    return int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little")


def unpack(worlds: Worlds, count: int) -> NDArray[np.uint8]:
    packed = np.frombuffer(worlds.to_bytes((count + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little")


def holds(graph: Graph, refs: Sequence[Ref], leaf: Callable[[Choice | Input], Worlds]) -> list[Worlds]:
    """The worlds in which each reference is true, given those of each leaf. Every spare bit may be set."""
    nodes, worlds = graph.formula.nodes, dict.fromkeys(graph.cycles, 0)

    def value(ref: Ref) -> Worlds:
        return worlds[ref] if ref > 0 else ~worlds[-ref]

    users: dict[int, list[int]] = {node: [] for node in graph.cycles}
    for node, cycle in graph.cycles.items():
        for child in set(graph.children[node]):
            if graph.cycles.get(child) == cycle:
                users[child].append(node)
    for component in graph.components:
        stale, queued = deque(component), set(component)
        while stale:
            queued.remove(index := stale.popleft())
            if isinstance(gate := nodes[index], And):
                found = reduce(and_, map(value, gate.children), -1)
            else:
                found = reduce(or_, map(value, gate.children), 0) if isinstance(gate, Or) else leaf(gate)
            if found != worlds.get(index):
                worlds[index] = found
                stale += (new := [user for user in users.get(index, ()) if user not in queued])
                queued.update(new)
    return list(map(value, refs))
