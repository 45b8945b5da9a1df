"""From a formula to a circuit: race the variable orders, within a budget."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from neurorules.errors import LimitError, SettingError
from neurorules.language.syntax import Struct
from neurorules.logic.circuit.arrays import Circuit, flatten
from neurorules.logic.diagram import DiagramBuilder
from neurorules.logic.formula import Formula, Ref
from neurorules.logic.graph import COMPILE_BUDGET, Graph
from neurorules.logic.orders import candidate_orders

# Try each variable order briefly. Only the one that got furthest may use the rest of the budget.
_TRIAL_SHARE = 32
_TRIAL_STEPS_PER_EDGE = 12


def compile_circuit(
    formula: Formula,
    roots: Sequence[Ref],
    *,
    evidence: Sequence[Ref] = (),
    budget: int = COMPILE_BUDGET,
    names: Mapping[Ref, Struct] = MappingProxyType({}),
) -> Circuit:
    """A circuit for the probability of each root together with all the evidence, and of the evidence alone.

    Raises `LimitError` after `budget` steps. Its message takes the predicate from `names`.
    """
    if budget < 1:
        raise SettingError(f"the compile budget must be at least 1, not {budget}")
    graph = Graph(formula, [*roots, *evidence])
    trial = budget // _TRIAL_SHARE + _TRIAL_STEPS_PER_EDGE * graph.size
    leader, left = None, budget
    for order in candidate_orders(graph):
        builder = DiagramBuilder(graph, order, roots, evidence)
        if builder.advance(min(trial, left)):
            return flatten(builder.diagram, builder.order, builder.results)
        left -= builder.diagram.steps
        if leader is None or builder.progress > leader.progress:
            leader = builder
        if left < 4 * trial:  # another trial would starve the leader
            break
    assert leader is not None
    if leader.advance(leader.diagram.steps + left):
        return flatten(leader.diagram, leader.order, leader.results)
    raise _refusal(graph, leader.current, names, budget)


def _refusal(graph: Graph, node: int, names: Mapping[Ref, Struct], budget: int) -> LimitError:
    atom = _nearest_name(graph, node, names)
    subject = "the program" if atom is None else str(atom.signature)
    variables = set(graph.variables.values())
    predicates = Counter(
        (graph.formula.groups[variable].atoms[0] if isinstance(variable, int) else variable).signature
        for variable in variables
    )
    mostly = f", mostly of {predicates.most_common(1)[0][0]}" if predicates else ""
    return LimitError(
        f"compiling {subject} takes more than {budget:,} steps: the answers depend on "
        f"{len(variables):,} random choices{mostly}. "
        "Raise the budget with --compile-budget (compile_budget= in Python)."
    )


def _nearest_name(graph: Graph, start: int, names: Mapping[Ref, Struct]) -> Struct | None:
    """The name of the node, or else of the closest one that uses it."""
    users: dict[int, list[int]] = {}
    for node, children in graph.children.items():
        for child in children:
            users.setdefault(child, []).append(node)
    pending = deque([start])
    while pending:
        node = pending.popleft()
        if (name := names.get(node) or names.get(-node)) is not None:
            return name
        pending += users.pop(node, ())
    return None
