"""Families of programs for the inference benchmarks, at any size. Each is seeded by its size.

Each comes with a reference that shares no code with neurorules: a closed form, the forward-backward
algorithm, or a simulation.
"""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

PATHS = "path(X, Y) :- link(X, Y).\npath(X, Y) :- link(X, Z), path(Z, Y).\n"
WORLDS = 200_000
SIMULATION_ERROR = 0.01


@dataclass(frozen=True)
class Case:
    text: str
    reference: Callable[[], dict[str, float]] = dict
    tolerance: float = 1e-9


def lines(*parts) -> str:
    return "".join(f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part))


def connected_pairs(count: int, edges: int) -> list[tuple[int, int]]:
    """A random tree, and then random further edges."""
    rng = random.Random(count)
    pairs = {(rng.randrange(node), node) for node in range(1, count)}
    while len(pairs) < edges:
        first, second = sorted(rng.sample(range(count), 2))
        pairs.add((first, second))
    return sorted(pairs)


def spread(starts: dict, edges: list[tuple], *, two_way: bool = False) -> dict:
    """The worlds in which each node is reached. Each start and each edge has a probability."""
    rng = np.random.default_rng(0)

    def draw(chance: float) -> np.ndarray:
        return np.packbits(rng.random(WORLDS) < chance)

    links = [(start, end, draw(chance)) for start, end, chance in edges]
    links += [(end, start, present) for start, end, present in links] * two_way
    reached = {node: draw(starts.get(node, 0)) for node in sorted({n for edge in edges for n in edge[:2]})}
    has_grown = True
    while has_grown:
        has_grown = False
        for start, end, present in links:
            new = reached[start] & present & ~reached[end]
            reached[end] |= new
            has_grown |= new.any()
    return {node: np.unpackbits(worlds).astype(bool) for node, worlds in reached.items()}


def smokers(people: int, friendships_each: float = 1.4) -> Case:
    """Friends influence each other, and everybody is queried."""
    pairs = connected_pairs(people, round(friendships_each * people))
    text = lines(
        (f"person(p{n})." for n in range(people)),
        (f"friend(p{a}, p{b}). friend(p{b}, p{a})." for a, b in pairs),
        "0.3::stress(X) :- person(X).",
        "0.2::influences(X, Y) :- friend(X, Y).",
        "smokes(X) :- stress(X).",
        "smokes(X) :- friend(X, Y), influences(Y, X), smokes(Y).",
        "evidence(smokes(p1)).",
        "query(smokes(_)).",
    )

    def reference() -> dict[str, float]:
        edges = [(*ends, 0.2) for pair in pairs for ends in (pair, pair[::-1])]
        smokes = spread(dict.fromkeys(range(people), 0.3), edges)
        return {f"smokes(p{n})": smokes[n][smokes[1]].mean() for n in range(people)}

    return Case(text, reference, SIMULATION_ERROR)


def smokers_all_friends(people: int) -> Case:
    return smokers(people, (people - 1) / 2)


def triangle(nodes: int) -> Case:
    """Whether a random graph has a triangle. No elimination order suits it."""
    pairs = list(itertools.combinations(range(nodes), 2))
    text = lines(
        (f"0.3::edge({a}, {b})." for a, b in pairs),
        "triangle :- edge(X, Y), edge(Y, Z), edge(X, Z). query(triangle).",
    )

    def reference() -> dict[str, float]:
        edge = dict(zip(pairs, np.random.default_rng(0).random((len(pairs), WORLDS)) < 0.3, strict=True))
        found = [edge[a, b] & edge[b, c] & edge[a, c] for a, b, c in itertools.combinations(range(nodes), 3)]
        return {"triangle": np.any(found, axis=0).mean()}

    return Case(text, reference, SIMULATION_ERROR)


def path(edges: list[tuple], start: str, end: str, *, two_way: bool = False) -> Case:
    text = lines(
        (f"{chance}::edge({a}, {b})." for a, b, chance in edges),
        "link(X, Y) :- edge(X, Y)." + (" link(X, Y) :- edge(Y, X)." if two_way else ""),
        PATHS + f"query(path({start}, {end})).",
    )

    def reference() -> dict[str, float]:
        return {f"path({start},{end})": spread({start: 1}, edges, two_way=two_way)[end].mean()}

    return Case(text, reference, SIMULATION_ERROR)


def grid(side: int, *, two_way: bool = False) -> Case:
    """A path from corner to corner."""
    cells = itertools.product(range(side), repeat=2)
    steps = [(x, y, x + right, y + 1 - right) for x, y in cells for right in (0, 1)]
    edges = [(f"n{x}_{y}", f"n{u}_{v}", 0.6) for x, y, u, v in steps if max(u, v) < side]
    return path(edges, "n0_0", f"n{side - 1}_{side - 1}", two_way=two_way)


def two_way_grid(side: int) -> Case:
    return grid(side, two_way=True)


def random_graph(nodes: int) -> Case:
    """A path through a directed graph with cycles. It has 1.6 pairs for each node, half of them both ways."""
    rng = random.Random(nodes)
    pairs = connected_pairs(nodes, round(1.6 * nodes))
    pairs += [(b, a) for a, b in pairs if rng.random() < 0.5]
    return path([(f"n{a}", f"n{b}", rng.randint(10, 90) / 100) for a, b in pairs], "n0", f"n{nodes - 1}")


@dataclass(frozen=True)
class Network:
    """A Bayesian network of Boolean nodes. `tables[node]` has an axis for each parent, and gives P(true)."""

    parents: list[tuple[int, ...]]
    tables: list[np.ndarray]
    evidence: dict[int, int]

    def rules(self, probability: Callable[[float], str] = str) -> str:
        rules = []
        for node, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            for row in np.ndindex(table.shape):
                body = ", ".join(map(literal, parents, row))
                rules.append(f"{probability(table[row])}::v{node}" + (f" :- {body}." if body else "."))
        return lines(rules)

    def sample(self, rng: random.Random) -> dict[str, bool]:
        values: list[int] = []
        for parents, table in zip(self.parents, self.tables, strict=True):
            values.append(int(rng.random() < table[tuple(values[parent] for parent in parents)]))
        return {f"v{node}": bool(value) for node, value in enumerate(values)}


def literal(node: int, value: int) -> str:
    return f"v{node}" if value else f"\\+ v{node}"


def random_network(nodes: int, treewidth: int = 10) -> Network:
    """Each node has three parents within one bag of a random tree decomposition. A tenth are observed."""
    rng, bags, parents, tables = random.Random(nodes), [[]], [], []
    for node in range(nodes):
        bag = rng.choice(bags[-2:])
        bag = bag[len(bag) > treewidth :]
        bags.append([*bag, node])
        parents.append(tuple(rng.sample(bag, min(3, len(bag)))))
        shape = (2,) * len(parents[-1])
        tables.append(np.reshape([rng.randint(5, 95) / 100 for _ in np.ndindex(shape)], shape))
    observed = [nodes - 1, *rng.sample(range(nodes - 1), max(nodes // 10 - 1, 0))]
    return Network(parents, tables, {node: rng.randrange(2) for node in observed})


def network(nodes: int) -> Case:
    """All marginals. pgmpy is the reference."""
    model = random_network(nodes)
    evidence = (f"evidence({literal(*seen)})." for seen in model.evidence.items())
    queries = (f"query(v{node})." for node in range(nodes) if node not in model.evidence)
    return Case(model.rules() + lines(evidence, queries))


def hidden_markov(steps: int) -> Case:
    """Three states. Each step is observed, and the state of each is queried."""
    rng = random.Random(steps)
    first, wet = np.array([0.5, 0.3, 0.2]), np.array([0.9, 0.5, 0.1])
    moves = np.array([[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0.1, 0.3, 0.6]])
    seen = [rng.random() < 0.5 for _ in range(steps)]

    def heads(time: str, chances: np.ndarray) -> str:
        return "; ".join(f"{chance}::state({time}, {state})" for state, chance in enumerate(chances))

    text = lines(
        heads("0", first) + ".",
        (f"{heads('T', row)} :- T > 0, S is T - 1, state(S, {state})." for state, row in enumerate(moves)),
        (f"{chance}::wet(T) :- state(T, {state})." for state, chance in enumerate(wet)),
        (f"evidence(wet({time}), {str(truth).lower()})." for time, truth in enumerate(seen)),
        f"query(state(T, 0)) :- between(0, {steps - 1}, T).",
    )

    def reference() -> dict[str, float]:
        likelihoods = [wet if truth else 1 - wet for truth in seen]
        forward, backward = [first * likelihoods[0]], [np.ones(3)]
        for ahead, behind in zip(likelihoods[1:], likelihoods[:0:-1], strict=True):
            forward.append(forward[-1] / forward[-1].sum() @ moves * ahead)
            backward.append(moves @ (backward[-1] / backward[-1].sum() * behind))
        both = np.array(forward) * backward[::-1]
        return {f"state({time},0)": row[0] / row.sum() for time, row in enumerate(both)}

    return Case(text, reference)


def facts(count: int) -> Case:
    text = lines((f"0.00001::faulty({n})." for n in range(count)), "broken :- faulty(_). query(broken).")
    return Case(text, lambda: {"broken": 1 - 0.99999**count})


def chain(rules: int) -> Case:
    text = lines("p0.", (f"0.9999::p{n + 1} :- p{n}." for n in range(rules)), f"query(p{rules}).")
    return Case(text, lambda: {f"p{rules}": 0.9999**rules})
