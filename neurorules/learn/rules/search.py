"""The search for a small rule set over any Boolean concepts. It needs numpy alone."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurorules.errors import DataError
from neurorules.learn.rules.bits import ConceptBits, Layout, pack_all
from neurorules.learn.rules.classes import Effort, RuleSearch, Solution, Stages

FULL_EFFORT = Effort(patience=20, work=3e10)

NEGATION_COST = 0.01
"""Just enough that a positive literal wins a tie."""


class Literal(NamedTuple):
    concept: int
    positive: bool = True


class Rule(NamedTuple):
    """The class `label` holds where all the literals do."""

    label: int
    literals: tuple[Literal, ...]


@dataclass(frozen=True)
class RuleSet:
    """Rules grouped by class. The first rule that fires decides, and `default` takes the other rows."""

    rules: tuple[Rule, ...]
    default: int

    def predict(self, concepts: np.ndarray) -> np.ndarray:
        labels = [*(rule.label for rule in self.rules), self.default]
        firing = np.column_stack([fired(self.rules, concepts), np.ones(len(concepts), bool)])
        return np.array(labels)[firing.argmax(axis=1)]


def fired(rules: Sequence[Rule], concepts: np.ndarray) -> np.ndarray:
    """For Boolean `concepts` of shape (rows, concepts), where each rule fires: shape (rows, rules)."""
    firing = np.ones((len(concepts), len(rules)), bool)
    for index, rule in enumerate(rules):
        for concept, positive in rule.literals:
            firing[:, index] &= concepts[:, concept] == positive
    return firing


def search_rules(
    concepts: np.ndarray,
    labels: np.ndarray,
    *,
    start: Iterable[Rule] = (),
    weights: np.ndarray | None = None,
    negation: bool = True,
    default: int | None = None,
    seed: int = 0,
) -> RuleSet:
    """The rules with the shortest description, errors included, that the search finds.

    `concepts` is Boolean, of shape (rows, concepts), and `labels` numbers each row's class from 0.
    The search tries the rules of `start` first, and changes or drops them as it sees fit.
    A row of weight 2 counts as two rows. `default` is the class that gets no rules: the search chooses
    it, unless you name it.
    """
    concepts, labels = np.asarray(concepts), np.asarray(labels)
    weights = np.ones(labels.shape) if weights is None else np.asarray(weights, float)
    start = list(start)
    _check(concepts, labels, weights, start)
    counted = np.flatnonzero(weights)
    layout = Layout(labels[counted].astype(np.intp), weights[counted])
    count = concepts.shape[1]
    cost = math.log(max(2, count * (1 + negation)))
    bits = ConceptBits(
        layout,
        pack_all(layout, (truths[counted[layout.order]] != 0 for truths in concepts.T)),
        costs=np.tile([cost, cost + NEGATION_COST if negation else math.inf], count),
        sizes=np.ones(count, int),
        groups=np.arange(count),
    )
    search = RuleSearch(bits, np.random.default_rng(seed))
    return as_ruleset(search.solve(as_stages(start, bits), FULL_EFFORT, default))


def as_stages(rules: Iterable[Rule], bits: ConceptBits) -> Stages:
    """The rules in the search's own form, less any literal that it may not use."""
    stages: Stages = {}
    for label, literals in rules:
        numbers = {2 * int(concept) + (not positive) for concept, positive in literals}
        body = tuple(sorted(number for number in numbers if bits.costs[number] < math.inf))
        stages.setdefault(int(label), []).append(body)
    return {label: list(dict.fromkeys(bodies)) for label, bodies in stages.items()}


def as_ruleset(solution: Solution) -> RuleSet:
    rules = (
        Rule(label, tuple(Literal(number >> 1, not number & 1) for number in body))
        for label, bodies in solution.stages.items()
        for body in sorted(bodies)
    )
    return RuleSet(tuple(rules), solution.default)


def _check(concepts: np.ndarray, labels: np.ndarray, weights: np.ndarray, start: list[Rule]) -> None:
    if concepts.ndim != 2 or not len(concepts):
        raise DataError(
            f"concepts must have shape (rows, concepts) with at least one row, not {concepts.shape}"
        )
    if concepts.dtype != bool and not np.isin(concepts, (0, 1)).all():
        raise DataError("concepts must hold only true and false, or 1 and 0")
    if labels.shape != (len(concepts),) or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise DataError(f"labels must hold one whole number from 0 up for each of the {len(concepts)} rows")
    if (
        weights.shape != labels.shape
        or not np.isfinite(weights).all()
        or weights.min() < 0
        or not weights.any()
    ):
        raise DataError("weights must hold one finite number from 0 up for each row, and not only zeros")
    for rule in start:
        if not all(0 <= concept < concepts.shape[1] for concept, _ in rule.literals):
            raise DataError(f"start holds {rule}, but there are only {concepts.shape[1]} concepts")


def local_rules(roles: np.ndarray, relevances: np.ndarray, labels: np.ndarray) -> Counter[Rule]:
    """Each example's Booleanised rule for its class in `labels`, with how often it occurs, commonest first.

    `roles` and `relevances` have shape (examples, concepts, classes).
    """
    examples = np.arange(len(labels))
    kept, relevant = roles[examples, :, labels] > 0.5, relevances[examples, :, labels] > 0.5
    counts = Counter(
        Rule(
            int(label), tuple(Literal(int(concept), bool(signs[concept])) for concept in np.flatnonzero(used))
        )
        for label, signs, used in zip(labels, kept, relevant, strict=True)
    )
    return Counter(dict(counts.most_common()))
