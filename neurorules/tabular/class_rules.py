"""A program's rules for its classes, one by one, whether we wrote them or the user did."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neurorules.language.goals import ARITHMETIC_TESTS, CallGraph, calls, goals, is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Number, Signature, Struct, Term, Variable, rule
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.logic.formula import Choice, Fixed, Formula, Ref
from neurorules.tabular.conditions import conditions, ground_over, truths
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram

NO_RULE = Struct("$no_rule")
"""Stands for the atom of a class that a program has no rule for."""

_BOOKKEEPING = ARITHMETIC_TESTS | {"=", "is", "true", "fail"}


@dataclass(frozen=True)
class ClassRule:
    """One head of one clause, for the class `label`. `statement` is the clause's place in the program.

    `tests` are the body's conditions on the row. The rest of the body makes the rule yield to other
    classes: `\\+ class(a)` puts `a` into `yields_to`. A fallback speaks only of other classes, or is a
    small probability that holds on every row.
    """

    statement: int
    clause: Clause
    head: Head
    label: int
    tests: tuple[Term, ...]
    yields_to: frozenset[int]
    is_fallback: bool

    @property
    def probability(self) -> float:
        return self.head.probability.value if isinstance(self.head.probability, Number) else 1.0

    @property
    def is_background(self) -> bool:
        return not self.tests and not self.yields_to

    @property
    def is_default(self) -> bool:
        return not self.tests and bool(self.yields_to) and self.head.probability is None


class ClassRules:
    """A program, read as rules for the classes of the vocabulary's target. It may have none yet."""

    def __init__(
        self, program: Program, vocabulary: Vocabulary, atoms: Sequence[Struct] | None = None
    ) -> None:
        assert vocabulary.target is not None
        self.program, self.vocabulary = program, vocabulary
        self.class_atoms = list(atoms or class_heads(vocabulary.target, vocabulary))
        self._calls = CallGraph(program.clauses)
        # The predicates of the classes, and all that rest on them.
        self.about_classes = set(self._calls.depending_on(atom.signature for atom in self.class_atoms))
        self.rules = [
            self._read(index, statement, head, label)
            for index, statement in enumerate(program.statements)
            if isinstance(statement, Clause)
            for head in statement.heads
            for label in self._labels(head.atom)
            if not head.negated
        ]

    @cached_property
    def proper(self) -> list[int]:
        """The places in `rules` of those that test the row."""
        return [index for index, each in enumerate(self.rules) if each.tests]

    @cached_property
    def literals(self) -> int:
        return count_literals(self.program, self.about_classes)

    @cached_property
    def bodies(self) -> tuple[Formula, list[Ref]]:
        """Each rule's whole body, as a formula over the columns."""
        return ground_over(*self._probes([each.clause.body for each in self.rules]), self.vocabulary)

    def is_likely(self, choice: Choice) -> bool:
        """A probabilistic helper counts as holding where it is more likely than not."""
        weights = self.bodies[0].groups[choice.group].weights
        return isinstance(weights, Fixed) and weights.probabilities[choice.index] > 0.5

    def fired(self, rows: Rows) -> np.ndarray:
        """Where each rule's whole body holds: shape (rows, rules)."""
        return truths(*self.bodies, rows, self.is_likely)

    def holding(self, rows: Rows) -> np.ndarray:
        """Where each rule's tests hold: shape (rows, rules). They must involve no chance."""
        return truths(*conditions(*self._probes([each.tests for each in self.rules]), rows.vocabulary), rows)

    def firing(self, holding: np.ndarray) -> np.ndarray:
        """Where each rule's tests hold, and no likely rule that it yields to does."""
        claimed = np.zeros((len(self.class_atoms), len(holding)), bool)
        for index in self.proper:
            if self.rules[index].probability > 0.5:
                claimed[self.rules[index].label] |= holding[:, index]
        firing = holding.copy(order="F")
        for index, each in enumerate(self.rules):
            firing[:, index] &= ~claimed[sorted(each.yields_to)].any(axis=0)
        return firing

    def _probes(self, bodies: Sequence[tuple[Term, ...]]) -> tuple[Program, list[Struct]]:
        """The program with one more clause for each body, and the goals that ask for them."""
        clauses, asked = [], []
        for number, (each, body) in enumerate(zip(self.rules, bodies, strict=True)):
            clauses.append(rule(Struct("$body", (Number(number), each.head.atom)), body))
            asked.append(Struct("$body", (Number(number), self.class_atoms[each.label])))
        return replace(self.program, statements=(*self.program.statements, *clauses)), asked

    def _labels(self, atom: Struct) -> list[int]:
        general = len(atom.args) == 1 and isinstance(atom.args[0], Variable)
        return [
            label
            for label, own in enumerate(self.class_atoms)
            if own == atom or (general and own.signature == atom.signature)
        ]

    def _read(self, index: int, clause: Clause, head: Head, label: int) -> ClassRule:
        tests, yields_to = [], set[int]()
        for goal in clause.body:
            match goal:
                case Struct("\\+", (negated,)) if classes := set(self._classes_under(negated)):
                    yields_to |= classes
                case _:
                    tests.append(goal)
        if clause.body:
            is_fallback = bool(calls(clause)) and all(
                c.signature in self._only_classes for c in calls(clause)
            )
        else:
            is_fallback = isinstance(weight := clause.heads[0].probability, Number) and weight.value <= 0.5
        return ClassRule(
            index, clause, head, label, tuple(tests), frozenset(yields_to - {label}), is_fallback
        )

    def _classes_under(self, term: Term) -> Iterator[int]:
        pending, seen = [term], set[Struct]()
        for goal in goals(pending):
            if isinstance(goal, Struct) and goal.signature in self.about_classes and goal not in seen:
                seen.add(goal)
                yield from (labels := self._labels(goal))
                pending += () if labels else self._helper_bodies.get(goal, ())

    @cached_property
    def _helper_bodies(self) -> dict[Struct, list[Term]]:
        bodies: dict[Struct, list[Term]] = {}
        for clause in self.program.clauses:
            bodies.setdefault(clause.heads[0].atom, []).extend(clause.body)
        return bodies

    @cached_property
    def _only_classes(self) -> set[Signature]:
        """The classes, and the helpers that speak of nothing else."""
        classes, found = {atom.signature for atom in self.class_atoms}, set(self.about_classes)
        while mixed := {each for each in found - classes if not found.issuperset(self._calls.callees[each])}:
            found -= mixed
        return found


def class_rules(model: TableProgram) -> ClassRules:
    """The rules under the model's own names for its classes. `y :- fail.` only declares, and is left out."""
    found = ClassRules(model.program, model.vocabulary, [atom or NO_RULE for atom in ruled_atoms(model)])
    found.rules = [each for each in found.rules if not never_holds(each.clause)]
    return found


def class_heads(target: Column, vocabulary: Vocabulary) -> list[Struct]:
    """The head of each class's rules. For a Boolean target `y`, the rules for false conclude `not_y`."""
    if target.kind is not Kind.BOOLEAN:
        return [target.atom(value) for value in target.values]
    opposite = f"not_{target.predicate}"
    while opposite in vocabulary.by_predicate:
        opposite += "_"
    return [Struct(opposite), target.atom()]


def ruled_atoms(model: TableProgram) -> list[Struct | None]:
    """The classes' atoms. Under `y :- \\+ not_y.` alone, the rules for `not_y` are the false class's."""
    false, true = model.class_atoms[:2]
    if model.target.kind is Kind.BOOLEAN and false is None:
        match [
            clause.body for clause in model.program.clauses if clause.heads[0].atom == true and clause.body
        ]:
            case [(Struct("\\+", (Struct(name, ()) as opposite,)),)] if (
                opposite.signature in model.program.defined and name not in model.vocabulary.by_predicate
            ):
                return [opposite, true]
    return model.class_atoms


def count_literals(program: Program, about_classes: Collection[Signature]) -> int:
    """The tests on columns and helpers in all clauses, the helpers' own included."""
    return sum(_literals(clause, about_classes) for clause in program.clauses if not is_question(clause))


def _literals(clause: Clause, about_classes: Collection[Signature]) -> int:
    """`age(Age), Age > 37` is one literal, and a condition counts once even if it is also negated."""
    called = [call for call in calls(clause) if call.signature not in about_classes]
    comparisons = {call.args for call in called if call.name in ARITHMETIC_TESTS}
    compared = {(side,) for sides in comparisons for side in sides if isinstance(side, Variable)}
    atoms = {call for call in called if call.name not in _BOOKKEEPING}
    return len(comparisons) + sum(atom.args not in compared for atom in atoms)
