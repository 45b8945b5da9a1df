"""The search for sure and gated rules, as a list of cases of which the first that applies decides.

The rule search shortens the reasoner's rules. A rule's examples are then split further, for as long as
that leaves fewer classes open. Last, every literal and case that does not pay for itself is dropped.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from neurorules.learn.rules.search import Literal, Rule, fired, search_rules

# Among more classes the rule search takes minutes, and splitting does as well.
MOST_SEARCHED_CLASSES = 32
_DEEPEST = 12
# Where the reasoner does no better, a sure rule may be wrong this many times more often than the tolerance.
_NOISE = 10
_FEWEST_LABELLED = 10
_PURE = 0.9  # whatever the tolerance, a sure rule that is right less often may be split
_TRUSTED = 0.98
_ERROR_COST = 7.0  # nats


class Case(NamedTuple):
    """Where the literals hold, the label is one of `classes`. A case with one class is sure."""

    literals: tuple[Literal, ...]
    classes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Evidence:
    """The training examples. `truths` is (examples, concepts): the label, or else what the network reads.

    `labelled` marks the examples whose concepts are all labelled, and `reasoned` those that the reasoner
    gets right. It errs `optimism` times more often on new examples than on these.
    """

    truths: np.ndarray
    labelled: np.ndarray
    labels: np.ndarray
    reasoned: np.ndarray
    classes: int
    optimism: float
    tolerance: float

    def take(self, rows: np.ndarray) -> Evidence:
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)

    def tolerates(self, rows: np.ndarray, excluded: np.ndarray) -> bool:
        """Whether rules may rule out the true class of the `excluded` among these rows."""
        wrong, allowed = int(excluded.sum()), self.tolerance * len(rows)
        if wrong <= allowed or wrong > _NOISE * allowed:
            return wrong <= allowed
        # The errors may be those of concepts that were read, not labelled.
        labelled = self.labelled[rows]
        if labelled.sum() >= _FEWEST_LABELLED and excluded[labelled].mean() <= self.tolerance:
            return True
        unavoidable = self.optimism * (excluded & ~self.reasoned[rows]).sum()
        return wrong - unavoidable <= allowed + math.sqrt(wrong)

    def open_classes(self, rows: np.ndarray) -> tuple[int, ...]:
        """The classes that a rule for these rows must leave open."""
        labels = self.labels[rows]
        counts = np.bincount(labels, minlength=self.classes)
        if self.tolerates(rows, labels != counts.argmax()):
            return (int(counts.argmax()),)
        # A class is noise here if it belongs elsewhere, and the reasoner never finds it here.
        found = np.bincount(labels[self.reasoned[rows]], minlength=self.classes)
        noise = (found == 0) & (_NOISE * counts <= np.bincount(self.labels, minlength=self.classes))
        kept = (counts > 0) & ~noise
        if kept.sum() < 2 or counts[noise].sum() > _NOISE * self.tolerance * len(rows):
            kept = counts > 0
        return tuple(np.flatnonzero(kept).tolist())


def find_cases(evidence: Evidence, candidates: Sequence[Rule], seed: int, most: int) -> list[Case]:
    """The last case has no literals. At most `most` of the search's rules are kept."""
    if not len(evidence.labels):
        return [Case((), tuple(range(evidence.classes)))]
    bodies = _searched(evidence, candidates, seed, most)
    cases = _refined(evidence, bodies)
    # An example whose concepts may be misread would make a sure rule look wrong.
    for _ in range(0 if evidence.labelled.all() else 2):
        if (trusted := _confidence(evidence.truths, cases) >= _TRUSTED).any():
            cases = _refined(evidence.take(trusted | evidence.labelled), bodies)
    return cases


def owners(cases: Sequence[Case], concepts: np.ndarray) -> np.ndarray:
    """For each row of Boolean concepts, the place of the case that decides it."""
    return fired([Rule(0, case.literals) for case in cases], concepts).argmax(axis=1)


def _searched(
    evidence: Evidence, candidates: Sequence[Rule], seed: int, most: int
) -> list[tuple[Literal, ...]]:
    if not 1 < len(np.unique(evidence.labels)) <= MOST_SEARCHED_CLASSES or not most:
        return [()]
    concepts = evidence.truths > 0.5
    found = [search_rules(concepts, evidence.labels, start=candidates, seed=seed)]
    if evidence.classes == 2 and found[0].default == 1:
        # Where they are no worse, rules for the second class, such as 1 or yes, are the ones to expect.
        found.append(search_rules(concepts, evidence.labels, start=candidates, default=0, seed=seed))
    errors = [np.sum(own.predict(concepts) != evidence.labels) for own in found]
    sizes = [sum(len(rule.literals) for rule in own.rules) for own in found]
    rules = found[-1 if errors[-1] <= errors[0] and sizes[-1] <= sizes[0] else 0].rules
    firing, order = fired(rules, concepts).T, list(dict.fromkeys(rule.label for rule in rules))
    widest = np.argsort(-firing.sum(axis=1), kind="stable")[:most]

    def rank(place: int) -> tuple[int, float]:
        """Within a class, the most precise rule comes first, so that it gets all of its examples."""
        label = rules[place].label
        return order.index(label), np.mean(evidence.labels[firing[place]] != label)

    return [*(rules[place].literals for place in sorted(widest, key=rank)), ()]


def _refined(evidence: Evidence, bodies: Sequence[tuple[Literal, ...]]) -> list[Case]:
    concepts = evidence.truths > 0.5
    owner, cases = owners([Case(body, ()) for body in bodies], concepts), []
    for place, body in enumerate(bodies):
        if len(rows := np.flatnonzero(owner == place)):
            leaves = _split(evidence, concepts, body, rows, _DEEPEST)
            # The commonest outcome goes last, where it needs no literals of its own.
            counts = Counter(leaf.classes for leaf in leaves)
            cases += sorted(leaves, key=lambda leaf: (counts[leaf.classes], -len(leaf.classes), leaf.classes))
    return _Pruning(evidence, concepts, [*cases[:-1], Case((), cases[-1].classes)]).run()


def _split(
    evidence: Evidence, concepts: np.ndarray, body: tuple[Literal, ...], rows: np.ndarray, depth: int
) -> list[Case]:
    """The leaves of a decision tree over these rows."""
    whole = Case(body, evidence.open_classes(rows))
    if not depth or (len(whole.classes) == 1 and np.mean(evidence.labels[rows] == whole.classes[0]) >= _PURE):
        return [whole]
    by_class = np.eye(evidence.classes, dtype=np.float32)[evidence.labels[rows]]
    totals, inside = by_class.sum(axis=0), concepts[rows].T.astype(np.float32) @ by_class
    gains = _entropy(totals) - _entropy(inside) - _entropy(totals - inside)
    concept = int(gains.argmax())
    if gains[concept] < math.log(2 * len(gains)) + np.count_nonzero(totals):
        return [whole]
    sides = {truth: rows[concepts[rows, concept] == truth] for truth in (True, False)}
    if any(_misses_classes(evidence, side) for side in sides.values()):
        return [whole]
    leaves = [
        leaf
        for truth, side in sides.items()
        for leaf in _split(evidence, concepts, (*body, Literal(concept, truth)), side, depth - 1)
    ]
    return leaves if any(leaf.classes != whole.classes for leaf in leaves) else [whole]


def _misses_classes(evidence: Evidence, rows: np.ndarray) -> bool:
    """Whether too many new examples would be of a class that these rows lack, by Good-Turing."""
    once = np.flatnonzero(np.bincount(evidence.labels[rows]) == 1)
    return len(np.intersect1d(once, evidence.open_classes(rows))) > max(1, 2 * evidence.tolerance * len(rows))


def _entropy(counts: np.ndarray) -> np.ndarray:
    """The nats that the labels with these counts take in all."""
    totals = counts.sum(axis=-1, dtype=float)
    return xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1, dtype=float)


def _confidence(truths: np.ndarray, cases: Sequence[Case]) -> np.ndarray:
    """About how probable it is that each example belongs to the case that its Boolean concepts give."""
    chances = np.ones((len(cases), len(truths)))
    for own, case in zip(chances, cases, strict=True):
        for concept, positive in case.literals:
            own *= truths[:, concept] if positive else 1 - truths[:, concept]
    reached = np.cumprod(np.vstack([np.ones(len(truths)), 1 - chances[:-1]]), axis=0)
    return (reached * chances)[owners(cases, truths > 0.5), np.arange(len(truths))]


class _Pruning:
    """Tries one edit of the list after another, and keeps those that the examples allow."""

    def __init__(self, evidence: Evidence, concepts: np.ndarray, cases: list[Case]) -> None:
        self.evidence, self.concepts, self.cases = evidence, concepts, cases
        self.price = math.log(2 * concepts.shape[1])
        self.outcomes = {
            classes: place for place, classes in enumerate(dict.fromkeys(c.classes for c in cases))
        }
        self.allows = np.array([np.isin(np.arange(evidence.classes), classes) for classes in self.outcomes])
        self.outcome = self._outcomes(cases, np.arange(len(concepts)))

    def run(self) -> list[Case]:
        before = None
        while before != (before := list(self.cases)):
            for place in reversed(range(len(self.cases) - 1)):
                if not self._try(place, None):
                    for literal in self.cases[place].literals:
                        case = self.cases[place]
                        shorter = tuple(each for each in case.literals if each != literal)
                        if shorter:
                            self._try(place, case._replace(literals=shorter))
            self._put_sure_first()
        return [case._replace(literals=tuple(sorted(case.literals))) for case in self.cases]

    def _put_sure_first(self) -> None:
        """A sure rule that need not yield to a gated one can be read on its own."""
        for place, case in enumerate(self.cases[:-1]):
            first = next((i for i, other in enumerate(self.cases[:place]) if len(other.classes) > 1), None)
            if len(case.classes) == 1 and first is not None:
                rest = self.cases[first:place] + self.cases[place + 1 :]
                self._accept([*self.cases[:first], case, *rest], case, 0)

    def _try(self, place: int, new: Case | None) -> bool:
        old = self.cases[place]
        cases = [*self.cases[:place], *([new] if new else []), *self.cases[place + 1 :]]
        return self._accept(cases, new or old, 1 if new else len(old.literals))

    def _accept(self, cases: list[Case], touched: Case, saved: int) -> bool:
        """Only the rows of the `touched` case can change their outcome. `saved` counts literals."""
        rows = np.flatnonzero(fired([Rule(0, touched.literals)], self.concepts))
        outcome = self._outcomes(cases, rows)
        rows, outcome = rows[moved := outcome != self.outcome[rows]], outcome[moved]
        labels, sizes = self.evidence.labels[rows], np.log(self.allows.sum(axis=1))
        excluded, was_excluded = ~self.allows[outcome, labels], ~self.allows[self.outcome[rows], labels]
        widening = sizes[outcome] - sizes[self.outcome[rows]]
        if widening.any() and all(self.evidence.tolerates(rows, own) for own in (excluded, was_excluded)):
            cost = widening.sum()
        else:
            cost = widening.clip(0).sum() + _ERROR_COST * (excluded.sum() - was_excluded.sum())
        if cost > saved * self.price:
            return False
        self.cases, self.outcome[rows] = cases, outcome
        return True

    def _outcomes(self, cases: list[Case], rows: np.ndarray) -> np.ndarray:
        return np.array([self.outcomes[case.classes] for case in cases])[owners(cases, self.concepts[rows])]
