"""Orders in which a diagram may test its variables. The order decides its size, and none suits all."""

from __future__ import annotations

from collections.abc import Iterator

from neurorules.logic.graph import Graph, Variable


def candidate_orders(graph: Graph) -> Iterator[list[Variable]]:
    """Distinct orders, the most promising first. Each is worked out only when it is asked for."""
    heuristics = [depth_first, latest_first, breadth_first, interleaved, causes_first, earliest_first]
    if graph.is_cyclic:
        heuristics[:3] = breadth_first, depth_first, latest_first
    tried: list[list[Variable]] = []
    for heuristic in heuristics:
        if (order := heuristic(graph)) not in tried:
            tried.append(order)
            yield order


def causes_first(graph: Graph) -> list[Variable]:
    """Follow the longest derivation first. It suits Bayesian networks, whose causes select table rows."""
    order: dict[Variable, None] = {}
    seen: set[int] = set()
    pending = sorted(graph.roots, key=graph.heights.__getitem__)
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if node in graph.variables:
            order.setdefault(graph.variables[node])
        pending += sorted(graph.children[node], key=graph.heights.__getitem__)
    return list(order)


def depth_first(graph: Graph) -> list[Variable]:
    """Each rule's own choices above those of the atoms it uses, so a recursion grows only at the top."""
    return causes_first(graph)[::-1]


def earliest_first(graph: Graph) -> list[Variable]:
    """By the height of the first rule that asks. An observation stays beside the state that it observes."""
    heights: dict[Variable, int] = {}
    for component in graph.components:
        for node in component:
            for child in graph.children[node]:
                if (variable := graph.variables.get(child)) is not None:
                    heights[variable] = min(graph.heights[node], heights.get(variable, graph.heights[node]))
    return sorted(causes_first(graph), key=lambda variable: heights.get(variable, 0))


def latest_first(graph: Graph) -> list[Variable]:
    return earliest_first(graph)[::-1]


def breadth_first(graph: Graph) -> list[Variable]:
    """By distance from the roots. It sweeps a probabilistic graph with a narrow front."""
    return list(dict.fromkeys(graph.variables[node] for node in graph.nearness if node in graph.variables))


def interleaved(graph: Graph) -> list[Variable]:
    """Put each new variable right after the one met last, so that those of one rule stay together.

    Fujii, Ootomo and Hori, "Interleaving based variable ordering methods for ordered binary decision
    diagrams".
    """
    following: dict[Variable | None, Variable | None] = {None: None}
    last_met: dict[int, Variable | None] = {}
    cursor: Variable | None = None
    pending = graph.roots[::-1]
    while pending:
        node = pending.pop()
        if node < 0:  # leaving it
            last_met[-node] = cursor
        elif node in last_met:
            cursor = last_met[node]
        elif node in graph.variables:
            variable = graph.variables[node]
            if variable not in following:
                following[variable], following[cursor] = following[cursor], variable
            cursor = last_met[node] = variable
        else:
            last_met[node] = cursor
            children = graph.children[node]
            known_first = sorted(children, key=lambda child: child not in last_met)
            pending += (-node, *reversed(known_first))
    order = []
    cursor = None
    while (cursor := following[cursor]) is not None:
        order.append(cursor)
    return order
