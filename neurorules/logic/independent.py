"""Replace choices that only one gate uses by a single choice, so that no compiler has to see them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from neurorules.logic.formula import And, Choice, Fixed, Formula, Group, Or, Ref

# Above this, the logarithm of a probability near 1 may have lost how near it is.
_NEARLY_CERTAIN = -1e-200


def merge_independent(formula: Formula, asked: Sequence[Ref]) -> tuple[Formula, dict[int, tuple[float, ...]]]:
    """A formula in which `asked` has the same distribution, for `Fixed` weights.

    Each new group comes with the log probabilities that it holds and that it fails. Its own are a stand-in.
    """
    nodes, groups = list(formula.nodes), list(formula.groups)
    gates = [(index, node) for index, node in enumerate(nodes) if isinstance(node, And | Or)]
    uses = Counter(map(abs, chain(asked, *(gate.children for _, gate in gates))))
    choices = Counter([node.group for node in nodes if type(node) is Choice])
    logs: dict[int, tuple[float, ...]] = {}

    def private(ref: Ref) -> Choice | None:
        leaf = nodes[abs(ref)]
        return leaf if type(leaf) is Choice and uses[abs(ref)] == 1 and choices[leaf.group] <= 1 else None

    def log_chances(leaf: Choice) -> tuple[float, ...]:
        if leaf.group in logs:
            return logs[leaf.group]
        weights = groups[leaf.group].weights
        assert isinstance(weights, Fixed)
        chance = weights.probabilities[leaf.index]
        return math.log(chance) if chance else -math.inf, math.log1p(-chance) if chance < 1 else -math.inf

    for index, gate in gates:
        leaves = {ref: leaf for ref in gate.children if (leaf := private(ref))}
        if len(leaves) < 2:
            continue
        # A disjunction fails where all its children fail.
        sign = 1 if isinstance(gate, And) else -1
        chances = [log_chances(leaf)[:: sign if ref > 0 else -sign] for ref, leaf in leaves.items()]
        logs[len(groups)] = _all_of(chances)[::sign]
        merged = Choice(len(groups), 0)
        named = groups[next(iter(leaves.values())).group]
        groups.append(Group(named.atoms[:1], Fixed((0.5,)), named.clause))
        if others := [ref for ref in gate.children if ref not in leaves]:
            nodes[index] = type(gate)((*others, len(nodes)))
            nodes.append(merged)
        else:
            nodes[index] = merged
    return Formula(tuple(nodes), tuple(groups)), logs


def log_sum(terms: Sequence[float]) -> float:
    if len(terms) == 2:  # as in most nodes of a diagram
        low, high = terms if terms[0] < terms[1] else terms[::-1]
        return high if low == -math.inf else high + math.log1p(math.exp(low - high))
    peak = max(terms, default=-math.inf)
    return peak if peak == -math.inf else peak + math.log(sum([math.exp(term - peak) for term in terms]))


def _all_of(chances: Sequence[tuple[float, ...]]) -> tuple[float, float]:
    holds = math.fsum([each[0] for each in chances])
    if holds > _NEARLY_CERTAIN:
        return holds, log_sum([each[1] for each in chances])
    return holds, math.log(-math.expm1(holds)) if holds > -1 else math.log1p(-math.exp(holds))
