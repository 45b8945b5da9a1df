"""Two rule programs over columns, compared by their decisions and rule by rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from neurorules.errors import DataError, LimitError
from neurorules.language.program import Program
from neurorules.language.vocabulary import Kind, Vocabulary
from neurorules.tabular.class_rules import ClassRules, class_rules
from neurorules.tabular.classes import shared_classes
from neurorules.tabular.conditions import open_conditions
from neurorules.tabular.difference import Differences, differences
from neurorules.tabular.lint import warn_of_slips
from neurorules.tabular.prover import Prover
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram, bind_program
from neurorules.tabular.space import space_of
from neurorules.tabular.usage import implied_vocabulary
from neurorules.tabular.vocabulary import borrow, merge


@dataclass(frozen=True)
class RuleMatches:
    """Each pair is a rule of the first program and one of the second, for the same class.

    `extra` rules are only in the first, and `missing` ones only in the second. Of those, a `covered`
    rule adds no row to what the other program's rules cover together.
    """

    shared: tuple[tuple[str, str], ...] = ()
    more_general: tuple[tuple[str, str], ...] = ()
    more_specific: tuple[tuple[str, str], ...] = ()
    extra: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    covered: frozenset[str] = frozenset()

    def as_dict(self) -> dict[str, Any]:
        pairs = {
            "shared": self.shared,
            "more_general": self.more_general,
            "more_specific": self.more_specific,
        }
        listed = {kind: [{"first": a, "second": b} for a, b in found] for kind, found in pairs.items()}
        return {
            **listed,
            "extra": list(self.extra),
            "missing": list(self.missing),
            "covered": sorted(self.covered),
        }

    def __str__(self) -> str:
        sections = {
            "Shared rules": [first for first, _ in self.shared],
            "More general in the first": [f"{a}\n    than {b}" for a, b in self.more_general],
            "More specific in the first": [f"{a}\n    than {b}" for a, b in self.more_specific],
            "Extra: only in the first": list(map(self._noted, self.extra)),
            "Missing: only in the second": list(map(self._noted, self.missing)),
        }
        return "\n\n".join(
            "\n  ".join([f"{title} ({len(lines)}):", *lines]) for title, lines in sections.items() if lines
        )

    def _noted(self, rule: str) -> str:
        return f"{rule}  % the other program's rules cover it" if rule in self.covered else rule


@dataclass(frozen=True, eq=False)
class _Entry:
    text: str
    label: int
    literal: int
    witness: int | None  # a row that the rule covers
    covers: np.ndarray  # which witnesses it covers


def match_rules(
    prover: Prover, first: ClassRules, second: ClassRules, as_first: Sequence[int]
) -> RuleMatches:
    """`as_first` renumbers the second program's classes."""
    ours, theirs = _entries(prover, (first, second), as_first)

    def implies(narrow: _Entry, wide: _Entry) -> bool:
        if narrow.label != wide.label or narrow.witness is None or not wide.covers[narrow.witness]:
            return False
        return narrow.literal == wide.literal or not prover.is_possible(narrow.literal, -wide.literal)

    def is_covered(entry: _Entry, others: list[_Entry]) -> bool:
        rivals = (other.literal for other in others if other.label == entry.label)
        return not prover.is_possible(entry.literal, *(-literal for literal in rivals))

    narrower = [(a, b) for a in ours for b in theirs if implies(a, b)]
    wider = [(a, b) for a in ours for b in theirs if implies(b, a)]
    mutual = set(narrower) & set(wider)
    shared = [pair for pair in narrower if pair in mutual]
    twins = {entry for pair in shared for entry in pair}
    narrower, wider = ([pair for pair in pairs if not twins.issuperset(pair)] for pairs in (narrower, wider))
    related = twins.union(*narrower, *wider)
    extra, missing = ([entry for entry in side if entry not in related] for side in (ours, theirs))
    covered = [e for e in extra if is_covered(e, theirs)] + [e for e in missing if is_covered(e, ours)]
    return RuleMatches(
        shared=tuple((a.text, b.text) for a, b in shared),
        more_general=tuple((a.text, b.text) for a, b in wider),
        more_specific=tuple((a.text, b.text) for a, b in narrower),
        extra=tuple(entry.text for entry in extra),
        missing=tuple(entry.text for entry in missing),
        covered=frozenset(entry.text for entry in covered),
    )


def _entries(prover: Prover, sides: Sequence[ClassRules], as_first: Sequence[int]) -> Iterator[list[_Entry]]:
    literals = [prover.literals(*side.bodies, side.is_likely) for side in sides]
    asked = [
        literal
        for side, own in zip(sides, literals, strict=True)
        for rule, literal in zip(side.rules, own, strict=True)
        if not rule.is_fallback
    ]
    # One row under each rule refutes most implications, with no call to the solver.
    witnesses = {lit: row for lit in dict.fromkeys(asked) if (row := prover.find(lit)) is not None}
    places = {literal: place for place, literal in enumerate(witnesses)}
    rows = prover.space.stack(list(witnesses.values()))
    for side, own, labels in zip(sides, literals, (range(len(sides[0].class_atoms)), as_first), strict=True):
        yield [
            _Entry(str(rule.clause), labels[rule.label], literal, places.get(literal), covers)
            for rule, literal, covers in zip(side.rules, own, side.fired(rows).T, strict=True)
            if not rule.is_fallback
        ]


@dataclass(frozen=True, kw_only=True)
class RuleComparison(Differences):
    """`same_probabilities` is None where it was neither proved nor refuted."""

    rules: RuleMatches
    same_probabilities: bool | None

    def as_dict(self) -> dict[str, Any]:
        return {
            **super().as_dict(),
            "same_probabilities": self.same_probabilities,
            "rules": self.rules.as_dict(),
        }

    def __str__(self) -> str:
        return f"{super().__str__()}\n\n{self.rules}".rstrip()

    @property
    def details(self) -> tuple[str, ...]:
        note = "The probabilities that they give differ, though never enough to alter a decision."
        return (
            (*super().details, note)
            if self.equivalent and self.same_probabilities is False
            else super().details
        )


def common_vocabulary(first: Program, second: Program, vocabulary: Vocabulary | None = None) -> Vocabulary:
    """The programs' own, merged with the given one. Where there is none, what the rules imply."""
    declared = [found for found in (first.vocabulary, second.vocabulary, vocabulary) if found is not None]
    if not declared:
        implied = implied_vocabulary([first, second])
        if implied is None:
            raise DataError(
                f"{first.source.name} and {second.source.name} are not rules over the same columns"
            )
        return implied
    common = reduce(merge, declared)
    for program in (first, second):
        common = borrow(program, common) if program.vocabulary is None else common
    return common


def compare_programs(first: Program, second: Program, vocabulary: Vocabulary | None = None) -> RuleComparison:
    common = common_vocabulary(first, second, vocabulary)
    return compare_models(bind_program(first, common), bind_program(second, common))


def compare_models(
    first: TableProgram, second: TableProgram, rows: Rows | None = None, labels: np.ndarray | None = None
) -> RuleComparison:
    as_first = shared_classes(warn_of_slips(first).target, warn_of_slips(second).target)
    sides = class_rules(first), class_rules(second)
    bodies = [test for side in sides for test in open_conditions(*side.bodies)]
    prover = Prover(space_of(first, second, also=bodies))
    # The same rules in any order need no proof, which grows fast with many weighted classes.
    names: dict[object, int] = {}
    ours, theirs = (m.plan.fingerprint(prover.literals(m.formula, m.guards), names) for m in (first, second))
    identical = ours == theirs and as_first == list(range(len(ours)))
    result = differences(first, second, rows, labels, proved=identical)
    matches = RuleMatches()
    with suppress(LimitError):  # the verdict stands without the list of rules
        matches = match_rules(prover, *sides, as_first)
    same = identical or (result.equivalent and _same_probabilities(prover, first, second, as_first))
    return RuleComparison(**vars(result), rules=matches, same_probabilities=same)


def _same_probabilities(
    prover: Prover, first: TableProgram, second: TableProgram, as_first: list[int]
) -> bool | None:
    if len(first.target.values) != len(as_first) or max(as_first) >= len(as_first):
        return None
    space = prover.space
    complete = space.size <= 2**15 and not space.arithmetic
    batches = list(space.every_row()) if complete else [space.sample(1000)]
    with suppress(LimitError):  # one row under each guard, which a sample may miss
        guards = {x for m in (first, second) if not complete for x in prover.literals(m.formula, m.guards)}
        batches.append(space.stack([row for guard in guards if (row := prover.find(guard)) is not None]))
    for rows in batches:
        if not np.allclose(
            first.probabilities(rows)[:, as_first], second.probabilities(rows), rtol=0, atol=1e-9
        ):
            return False
    is_certain = not (first.formula.groups or second.formula.groups)
    return True if complete or (is_certain and first.target.kind is Kind.BOOLEAN) else None
