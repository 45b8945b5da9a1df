"""Rules over a table before they have probabilities, and how they are written as clauses."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from neurorules.language.naming import predicate_names
from neurorules.language.printer import comment
from neurorules.language.syntax import Clause, Head, Number, Struct, Term, chain, negation, rule
from neurorules.language.vocabulary import Kind
from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.classes import Solution, Stages
from neurorules.learn.rules.counts import Count
from neurorules.learn.rules.known import KnownRules
from neurorules.learn.rules.search import Literal, Rule, as_ruleset, as_stages
from neurorules.learn.rules.sums import Sum
from neurorules.learn.tables import Examples
from neurorules.tabular.class_rules import ClassRule
from neurorules.tabular.column_tests import Condition, Threshold, goals, numbers, truths
from neurorules.tabular.rows import Rows

Helper: TypeAlias = Count | Sum

# With more classes, a rule yields to all the earlier ones at once, and does not name them.
_MOST_NAMED_CLASSES = 4


class DraftRule(NamedTuple):
    label: int
    conditions: tuple[Condition, ...]

    def holds(self, rows: Rows) -> np.ndarray:
        met = (truths(concept, rows) == positive for concept, positive in self.conditions)
        return np.all([np.ones(len(rows), bool), *met], axis=0)


@dataclass(frozen=True)
class Draft:
    """`order` lists the classes other than the default. The first that has a rule for a row takes it."""

    rules: tuple[DraftRule, ...] = ()
    order: tuple[int, ...] = ()
    default: int = 0
    helpers: tuple[Helper, ...] = ()

    def placed_in(self, space: ConceptSpace) -> tuple[ConceptSpace, Stages]:
        """The space with every concept that the rules need, and the rules as its search takes them."""
        space = space.with_columns(
            {helper.column: helper.cells(space.examples.rows) for helper in self.helpers}
        )
        space = space.with_concepts(concept for rule in self.rules for concept, _ in rule.conditions)
        indices = {concept: index for index, concept in enumerate(space.concepts)}
        rules = (
            Rule(label, tuple(Literal(indices[concept], positive) for concept, positive in conditions))
            for label, conditions in self.rules
        )
        return space, {label: [] for label in self.order} | as_stages(rules, space.bits)


def draft_of(space: ConceptSpace, solution: Solution, helpers: list[Helper]) -> Draft:
    rules = tuple(
        DraftRule(label, tuple((space.concepts[concept], positive) for concept, positive in literals))
        for label, literals in as_ruleset(solution).rules
    )
    tested = {concept.column for rule in rules for concept, _ in rule.conditions}
    used = tuple(helper for helper in helpers if helper.column in tested)
    return Draft(rules, tuple(solution.stages), solution.default, used)


def centred(draft: Draft, space: ConceptSpace) -> Draft:
    """Move each threshold away from the nearest rows that it separates: new rows will fall near them."""
    rows, left, rules = space.examples.rows, np.ones(len(space.examples), bool), []
    for label, own in itertools.groupby(draft.rules, key=lambda rule: rule.label):
        taken = np.zeros_like(left)
        for _, given in own:
            conditions = list(given)
            met = np.array([left, *(truths(concept, rows) == positive for concept, positive in conditions)])
            for place, (concept, positive) in enumerate(given):
                if isinstance(concept, Threshold) and concept.column.kind is Kind.NUMERIC:
                    cells = numbers(concept.column, rows)[np.delete(met, place + 1, axis=0).all(axis=0)]
                    moved = replace(concept, value=space.cuts[concept.column].centred(concept.value, cells))
                    conditions[place], met[place + 1] = (moved, positive), truths(moved, rows) == positive
            rules.append(DraftRule(label, tuple(conditions)))
            taken |= met.all(axis=0)
        left = left & ~taken
    return replace(draft, rules=tuple(rules))


def draft_clauses(draft: Draft, examples: Examples, given: KnownRules, *, weak: bool) -> list[Clause]:
    """Helpers, each class's rules with the widest first, backgrounds, and last the default."""
    target, heads, known = examples.target, given.stated.class_atoms, given.stated.rules
    rows = examples.rows.with_cells({each.predicate: each.cells(examples.rows) for each in draft.helpers})
    covers = {drafted: drafted.holds(rows) for drafted in draft.rules}
    if not (given.guards or any(stated.yields_to for stated in known)):
        draft = _simplified(draft)
    if target.kind is Kind.BOOLEAN and not (draft.rules or known or given.guards):
        draft = Draft()
    order = [label for label in dict.fromkeys([*draft.order, *range(len(heads))]) if label != draft.default]
    rules = sorted(draft.rules, key=lambda rule: (order.index(rule.label), -covers[rule].sum()))
    before = {label: sorted(order[:place]) for place, label in enumerate(order)}
    rivals, decided = _rivals(rules, covers, examples)
    # Probabilities that add up to 1, and proofs about any row, need more than the overlaps seen in training.
    if weak or given.properties.directions:
        rivals = {one: before[one.label] for one in rules}
    (earlier,) = predicate_names(["earlier_than"], [*given.taken, *examples.rows.cells])
    chained = len(heads) > _MOST_NAMED_CLASSES and (weak or any(rivals.values()))

    def yielding(label: int, others: list[int]) -> list[Term]:
        if chained and label != order[0]:
            return [negation(Struct(earlier, heads[label].args))]
        return [negation(heads[other]) for other in others]

    def ending(label: int, others: list[int]) -> list[Term]:
        return [*([given.guards[label]] if label in given.guards else []), *yielding(label, others)]

    places = {predicate: place for place, predicate in enumerate(examples.rows.cells)}
    is_exact = not weak and (np.where(decided < 0, draft.default, decided) == examples.labels).all()
    clauses = [
        *(rule(heads[one.label], [*_tests(one, places), *ending(one.label, rivals[one])]) for one in rules),
        *(
            _background(heads[label], ending(label, before[label]) if weak else [])
            for label in order
            if _needs_background(label, known, rules, is_exact=bool(is_exact))
        ),
    ]
    # A Boolean target is false wherever it is not true, with no clause to say so.
    if target.kind is not Kind.BOOLEAN or draft.default == 1:
        clauses.append(rule(heads[draft.default], yielding(draft.default, sorted(order))))
    links = list(_precedence(earlier, [heads[label] for label in (*order, draft.default)])) if chained else []
    return [
        *(helper.clause() for helper in draft.helpers),
        *_paragraph(clauses),
        *_paragraph(links, "Where rules for several classes hold, the earlier class wins."),
    ]


def _background(head: Struct, body: list[Term]) -> Clause:
    """Its probability is fitted later. With none, a clause that only yields would pass for the default."""
    return Clause((Head(head, Number(0.5)),), tuple(body))


def _simplified(draft: Draft) -> Draft:
    """A rule with no condition makes its class the default, which leaves nothing for the classes after it."""
    for label, conditions in draft.rules:
        if not conditions:
            order = draft.order[: draft.order.index(label)]
            return replace(
                draft, rules=tuple(r for r in draft.rules if r.label in order), order=order, default=label
            )
    return draft


def _rivals(
    rules: Sequence[DraftRule], covers: dict[DraftRule, np.ndarray], examples: Examples
) -> tuple[dict[DraftRule, list[int]], np.ndarray]:
    """For each rule, the earlier classes that take some of its rows; and each row's class, or -1."""
    decided = np.full(len(examples), -1)
    rivals = {}
    for drafted in rules:
        rivals[drafted] = sorted(set(np.unique(decided[covers[drafted]]).tolist()) - {-1, drafted.label})
        decided[covers[drafted] & (decided < 0)] = drafted.label
    return rivals, decided


def _needs_background(
    label: int, known: Sequence[ClassRule], rules: Sequence[DraftRule], *, is_exact: bool
) -> bool:
    """Only rules that get every row right may call a class impossible, and each class needs some clause."""
    if any(stated.label == label and stated.is_background for stated in known):
        return False
    return not is_exact or label not in [*(each.label for each in known), *(each.label for each in rules)]


def _tests(drafted: DraftRule, places: dict[str, int]) -> list[Term]:
    """In the order of the table's columns, and a lower bound before an upper one."""

    def place(condition: Condition) -> tuple[int, str, float]:
        concept, _ = condition
        predicate = concept.column.predicate
        return (
            places.get(predicate, len(places)),
            predicate,
            concept.value if isinstance(concept, Threshold) else np.inf,
        )

    return goals(sorted(drafted.conditions, key=place), {}) or [Struct("true")]


def _precedence(earlier: str, heads: list[Struct]) -> Iterator[Clause]:
    """Each link names only the one before it, so that the text and its evaluation grow in a line."""
    before: list[Term] = []
    for previous, head in itertools.pairwise(heads):
        link = Struct(earlier, head.args)
        yield rule(link, [chain(";", [*before, previous])])
        before = [link]


def _paragraph(clauses: list[Clause], heading: str = "") -> list[Clause]:
    above = ("", comment(heading)) if heading else ("",)
    return [replace(clause, above=above) if index == 0 else clause for index, clause in enumerate(clauses)]
