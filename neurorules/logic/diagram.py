"""Reduced ordered decision diagrams that branch on a whole annotated disjunction at once.

A node is an integer, and equal functions are the same node. A variable is known by its level, and level 0
is tested first.
"""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby

from neurorules.logic.formula import And, Choice, Or, Ref
from neurorules.logic.graph import Graph, Variable
from neurorules.logic.weights import outcome_count

NEVER = 0
ALWAYS = 1

# A diagram is as deep as it has variables. Recursion is quicker than a stack, but stops at this depth.
_DEEPEST_CALL = 100


class OutOfStepsError(Exception):
    """The diagram has used its `allowance`. Raise it and repeat the call: finished work is kept."""


class _TooDeepError(Exception):
    """These pairs of nodes have to be combined first, starting with the last."""

    def __init__(self, pairs: list[tuple[int, int]]) -> None:
        self.pairs = pairs


class Diagram:
    """Nodes over variables with `sizes[level]` outcomes each. A step is one branch looked at."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes
        self.levels = [len(sizes), len(sizes)]
        self.steps = 0
        self.allowance = 0
        self.folded = 0  # operands that the latest conjunction or disjunction has taken in
        # A key starts with the level. With two outcomes, their children follow, and there is no dictionary.
        self._keys: list[tuple[int, ...]] = [(), ()]
        self._branches: dict[int, dict[int, int]] = {}
        self._nodes: dict[tuple[int, ...], int] = {}
        self._combined: tuple[dict[int, int], ...] = ({}, {})
        self._negated = {NEVER: ALWAYS, ALWAYS: NEVER}

    def branches(self, node: int) -> dict[int, int]:
        """Outcome to child, in order. Those to NEVER are left out, so a wide disjunction stays cheap."""
        if node in self._branches:
            return self._branches[node]
        _, left, right = self._keys[node]
        return {0: left, 1: right} if left and right else {0: left} if left else {1: right}

    def outcome(self, level: int, outcome: int) -> int:
        """True where the variable at `level` has that outcome."""
        return self._node(level, {outcome: ALWAYS})

    def conjoin(self, nodes: Iterable[int]) -> int:
        return self._fold(NEVER, nodes)

    def disjoin(self, nodes: Iterable[int]) -> int:
        return self._fold(ALWAYS, nodes)

    def negate(self, root: int) -> int:
        negated, pending = self._negated, [root]
        while pending:
            node = pending.pop()
            if node in negated:
                continue
            branches, level = self.branches(node), self.levels[node]
            if missing := [child for child in branches.values() if child not in negated]:
                pending += (node, *missing)
                continue
            self.spend(self.sizes[level])
            children = (negated[branches.get(outcome, NEVER)] for outcome in range(self.sizes[level]))
            opposite = self._node(level, {outcome: child for outcome, child in enumerate(children) if child})
            negated[node], negated[opposite] = opposite, node
        return negated[root]

    def reachable(self, roots: Iterable[int]) -> dict[int, dict[int, int]]:
        """The inner nodes with their branches, children first: a node is always made after its children."""
        found: dict[int, dict[int, int]] = {}
        pending = list(roots)
        while pending:
            if (node := pending.pop()) > ALWAYS and node not in found:
                found[node] = self.branches(node)
                pending += found[node].values()
        return {node: found[node] for node in sorted(found)}

    def spend(self, steps: int) -> None:
        if self.steps >= self.allowance:
            raise OutOfStepsError
        self.steps += steps

    def _node(self, level: int, branches: dict[int, int]) -> int:
        if not branches:
            return NEVER
        if len(branches) == self.sizes[level] and len(children := set(branches.values())) == 1:
            return children.pop()
        if self.sizes[level] == 2:
            return self._named((level, branches.get(0, NEVER), branches.get(1, NEVER)))
        node = self._named((level, *branches, *branches.values()))
        self._branches[node] = branches
        return node

    def _named(self, key: tuple[int, ...]) -> int:
        node = self._nodes.setdefault(key, len(self._keys))
        if node == len(self._keys):
            self.levels.append(key[0])
            self._keys.append(key)
        return node

    def _fold(self, absorbing: int, nodes: Iterable[int]) -> int:
        """Work from the bottom up: putting an operand on top of the result does not rebuild the result."""
        level_of = self.levels.__getitem__
        result, self.folded = 1 - absorbing, 0
        for _, same_level in groupby(sorted(dict.fromkeys(nodes), key=level_of, reverse=True), level_of):
            operands = list(same_level)
            # Halving keeps the k atoms of one disjunction at k log k steps.
            while len(operands) > 1:
                pairs = zip(operands[::2], [*operands[1::2], 1 - absorbing], strict=False)
                operands = [self._combine(absorbing, *pair) for pair in pairs]
                self.folded += len(operands)
            result = self._combine(absorbing, operands[0], result)
            self.folded += 1
        return result

    def _combine(self, absorbing: int, first: int, second: int) -> int:
        """Conjunction where `absorbing` is NEVER, and disjunction where it is ALWAYS."""
        pending = [(first, second)]
        while pending:
            try:
                node = self._descend(absorbing, *pending[-1], _DEEPEST_CALL)
                pending.pop()
            except _TooDeepError as error:
                pending += error.pairs
        return node

    def _descend(self, absorbing: int, first: int, second: int, depth: int) -> int:
        if first > second:
            first, second = second, first
        if first <= ALWAYS or first == second:
            return absorbing if first == absorbing else second
        combined, pair = self._combined[absorbing], first << 32 | second
        if (node := combined.get(pair)) is not None:
            return node
        if not depth:
            raise _TooDeepError([(first, second)])
        upper, lower = self._keys[first], self._keys[second]
        if upper[0] > lower[0]:
            upper, lower, first, second = lower, upper, second, first
        if self.sizes[level := upper[0]] == 2:  # nearly all the time goes here
            beside = lower if level == lower[0] else (level, second, second)
            left = self._descend(absorbing, upper[1], beside[1], depth - 1)
            right = self._descend(absorbing, upper[2], beside[2], depth - 1)
            self.spend(2 if left and right else 1)
            node = left if left == right else self._named((level, left, right))
        else:
            node = self._descend_wide(absorbing, first, second, depth - 1)
        combined[pair] = node
        return node

    def _descend_wide(self, absorbing: int, upper: int, lower: int, depth: int) -> int:
        operands, branches = self._split(absorbing, upper, lower), {}
        try:
            for outcome, above, below in operands:
                if child := self._descend(absorbing, above, below, depth):
                    branches[outcome] = child
        except _TooDeepError as error:  # or else this node is split again for each of its outcomes
            error.pairs[:0] = [(above, below) for _, above, below in reversed(operands)]
            raise
        self.spend(len(operands) or 1)
        return self._node(self.levels[upper], branches)

    def _split(self, absorbing: int, upper: int, lower: int) -> list[tuple[int, int, int]]:
        """Each outcome of the upper node's variable that can matter, and what both nodes become under it."""
        level, above = self.levels[upper], self._branches[upper]
        if level < self.levels[lower]:
            outcomes = range(self.sizes[level]) if absorbing else above
            return [(outcome, above.get(outcome, NEVER), lower) for outcome in outcomes]
        beside = self._branches[lower]
        shared = sorted(above.keys() | beside.keys() if absorbing else above.keys() & beside.keys())
        return [(outcome, above.get(outcome, NEVER), beside.get(outcome, NEVER)) for outcome in shared]


class DiagramBuilder:
    """Builds a formula's diagram under one variable order, a few steps at a time.

    When `advance` says so, `results` holds each root joined with the evidence, then the evidence alone.
    """

    def __init__(
        self, graph: Graph, order: list[Variable], roots: Sequence[Ref], evidence: Sequence[Ref]
    ) -> None:
        self.order = order
        self.diagram = Diagram([outcome_count(graph.formula, variable) for variable in order])
        self.results: list[int] = []
        self.current: int = 0  # the formula node being built
        self._finished = 0  # nodes built; every order builds the same ones in the same sequence
        self._graph, self._roots, self._evidence = graph, roots, evidence
        self._levels = {variable: level for level, variable in enumerate(order)}
        self._built: dict[int, int] = {}
        self._components = deque(graph.components)
        self._stale: list[tuple[int, int, int]] = []  # a heap of (pass, place in it, node)

    @property
    def progress(self) -> tuple[int, int]:
        return self._finished, self.diagram.folded

    def advance(self, allowance: int, per_edge: int = 0) -> bool:
        """Go on until the diagram has taken `allowance` steps in all. True if that finished it.

        Each node of the formula that is reached adds `per_edge` steps for itself and for each child.
        """
        self.diagram.allowance = allowance
        children = self._graph.children
        try:
            while self._components:
                if (first := self._components[0][0]) in self._graph.cycles:
                    self._build_cycle(self._components[0])
                else:
                    self.diagram.allowance += per_edge * (1 + len(children[first]))
                    self._built[first] = self._build(first)
                self._components.popleft()
            self._join_evidence()
        except OutOfStepsError:
            return False
        return True

    def _build_cycle(self, component: list[int]) -> None:
        """The least fixed point: start from false, and rebuild what depends on a change until none comes.

        Each pass runs towards the roots, the way that proofs grow, so few passes are needed.
        """
        users, nearness = self._users_within(component), self._graph.nearness
        if not self._stale:
            self._built.update(dict.fromkeys(component, NEVER))
            self._stale = sorted((0, -nearness[node], node) for node in component)
        queued = {node for _, _, node in self._stale}
        while self._stale:
            current_pass, _, node = self._stale[0]
            value = self._build(node)
            heapq.heappop(self._stale)
            queued.remove(node)
            if value == self._built[node]:
                continue
            self._built[node] = value
            for user in users[node]:
                if user not in queued:
                    queued.add(user)
                    is_behind = nearness[user] >= nearness[node]
                    heapq.heappush(self._stale, (current_pass + is_behind, -nearness[user], user))

    def _users_within(self, component: list[int]) -> dict[int, list[int]]:
        users: dict[int, list[int]] = {node: [] for node in component}
        for node in component:
            for child in dict.fromkeys(self._graph.children[node]):
                if child in users:
                    users[child].append(node)
        return users

    def _build(self, node: int) -> int:
        self.current = node
        self.diagram.spend(1 + len(self._graph.children[node]) // 8)
        match self._graph.formula.nodes[node]:
            case And(children):
                value = self.diagram.conjoin(map(self._value, children))
            case Or(children):
                value = self.diagram.disjoin(map(self._value, children))
            case leaf:
                level = self._levels[self._graph.variables[node]]
                value = self.diagram.outcome(level, leaf.index if isinstance(leaf, Choice) else 0)
        self._finished += 1
        return value

    def _value(self, ref: Ref) -> int:
        return self._built[ref] if ref > 0 else self.diagram.negate(self._built[-ref])

    def _join_evidence(self) -> None:
        self.current = abs(self._evidence[0]) if self._evidence else 0
        given = self.diagram.conjoin(map(self._value, self._evidence))
        for root in self._roots[len(self.results) :]:
            self.current = abs(root)
            self.results.append(self.diagram.conjoin((self._value(root), given)))
            self._finished += 1
        self.results.append(given)
