"""Orders in which a diagram may test its variables. The order decides its size, and none suits all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from neurorules.errors import LimitError, SettingError
from neurorules.language.syntax import Struct
from neurorules.logic.diagram import DiagramBuilder
from neurorules.logic.formula import Formula, Ref
from neurorules.logic.graph import Graph, Variable

_FIRST_STEPS, _FIRST_STEPS_PER_EDGE = 10_000, 4
# A small formula is worth about as long as importing NumPy takes, which the other ways need.
_SMALL_GRAPH, _GLANCE_STEPS, _QUICK_STEPS = 1000, 3000, 30_000
_TRIAL_SHARE, _TRIAL_STEPS_PER_EDGE = 32, 12


class OrderRace:
    """Tries each variable order briefly. Only the one that got furthest may use the rest of the budget.

    Each method returns the builder that finished, if one did. `trial` is the longest that a trial should be.
    """

    def __init__(
        self,
        formula: Formula,
        roots: Sequence[Ref],
        evidence: Sequence[Ref],
        budget: int,
        names: Mapping[Ref, Struct],
    ) -> None:
        if budget < 1:
            raise SettingError(f"the compile budget must be at least 1, not {budget}")
        self.graph = Graph(formula, [*roots, *evidence])
        self.roots, self.evidence, self.budget, self._names = roots, evidence, budget, names
        self.trial = budget // _TRIAL_SHARE + _TRIAL_STEPS_PER_EDGE * self.graph.size
        self._orders = candidate_orders(self.graph)
        self._builders = [DiagramBuilder(self.graph, next(self._orders), roots, evidence)]

    def try_first_order(self) -> DiagramBuilder | None:
        """It gets only a few steps for each part of the formula, so a hard formula costs little here."""
        first, steps = self._builders[0], min(_FIRST_STEPS, self.budget)
        per_edge = min(_FIRST_STEPS_PER_EDGE, (self.budget - steps) // max(self.graph.size, 1))
        return first if not first.diagram.steps and first.advance(steps, per_edge) else None

    def try_quickly(self) -> DiagramBuilder | None:
        if self.graph.size > _SMALL_GRAPH:
            return self.try_first_order()
        if self.graph.cycles:  # the orders differ little here
            return self.follow_leader(_QUICK_STEPS)
        return self.try_each_order(_GLANCE_STEPS) or self.follow_leader(_QUICK_STEPS)

    def try_each_order(self, steps: int) -> DiagramBuilder | None:
        for builder in chain(list(self._builders), map(self._enter, self._orders)):
            if builder.advance(min(steps, builder.diagram.steps + self._steps_left)):
                return builder
            if self._steps_left < 4 * self.trial:  # another trial would starve the leader
                break
        return None

    def follow_leader(self, steps: float) -> DiagramBuilder | None:
        leader = self._leader
        return leader if leader.advance(int(min(steps, leader.diagram.steps + self._steps_left))) else None

    def _enter(self, order: list[Variable]) -> DiagramBuilder:
        self._builders.append(DiagramBuilder(self.graph, order, self.roots, self.evidence))
        return self._builders[-1]

    @property
    def _leader(self) -> DiagramBuilder:
        return max(self._builders, key=lambda builder: builder.progress)

    @property
    def _steps_left(self) -> int:
        return self.budget - sum(builder.diagram.steps for builder in self._builders)

    def refusal(self) -> LimitError:
        atom = self._nearest_name(self._leader.current)
        groups, variables = self.graph.formula.groups, dict.fromkeys(self.graph.variables.values())
        predicates = Counter((groups[v].atoms[0] if isinstance(v, int) else v).signature for v in variables)
        mostly = f", mostly of {predicates.most_common(1)[0][0]}" if predicates else ""
        return LimitError(
            f"compiling {'the program' if atom is None else atom.signature} takes more than {self.budget:,} "
            f"steps: the answers depend on {len(variables):,} random choices{mostly}. "
            "Raise the budget with --compile-budget (compile_budget= in Python)."
        )

    def _nearest_name(self, start: int) -> Struct | None:
        """The name of the node, or else of the closest one that uses it."""
        users: dict[int, list[int]] = {}
        for node, children in self.graph.children.items():
            for child in children:
                users.setdefault(child, []).append(node)
        for node in (found := [start]):
            if (name := self._names.get(node) or self._names.get(-node)) is not None:
                return name
            found += users.pop(node, ())
        return None


def candidate_orders(graph: Graph) -> Iterator[list[Variable]]:
    """Distinct orders, the most promising first. Each is worked out only when it is asked for."""
    heuristics = [depth_first, latest_first, breadth_first, interleaved, causes_first, earliest_first]
    if graph.cycles:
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
