"""Cases as a DeepProbLog program in which exactly one class holds, whatever the networks say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from neurorules.language.naming import predicate_names
from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Struct,
    Term,
    Variable,
    chain,
    negation,
    rule,
)
from neurorules.language.vocabulary import value_term
from neurorules.learn.concepts.cases import Case, Evidence, owners
from neurorules.learn.concepts.known import Known
from neurorules.learn.rules.search import Literal
from neurorules.models.concepts.inference import Inference
from neurorules.models.concepts.program import (
    ConceptProgram,
    Gate,
    X,
    Y,
    concept_clause,
    gate_network,
)
from neurorules.words import counted


class Noted(NamedTuple):
    """A case, and what its comment says of it."""

    case: Case
    note: str


def program_of(
    names: ConceptProgram,
    known: Sequence[Known],
    cases: Sequence[Sequence[Case]],
    evidence: Sequence[Evidence],
) -> Program:
    """The known rules and then the learned ones, for each target. `evidence` may be empty."""
    # Known rules that give a class with certainty at even chances of all concepts leave no case to learn.
    complete = known_chances(names, known, torch.full((1, len(names.concepts)), 0.5))[0] > 1 - 1e-12
    noted = []
    for place, own in enumerate(known):
        learned = [] if complete[place] else cases[place]
        notes = _notes([*own.cases, *learned], evidence[place])[len(own.cases) :] if evidence else [""]
        noted.append([*(Noted(case, "known") for case in own.cases), *map(Noted, learned, notes)])
    return _written(names, known, noted)


def known_chances(names: ConceptProgram, known: Sequence[Known], truths: Tensor) -> np.ndarray:
    """The probability that the known rules give each target a class: shape (examples, targets)."""
    chances = np.zeros((len(truths), len(known)))
    if any(own != Known() for own in known):
        program = _written(names, known, [[Noted(case, "") for case in own.cases] for own in known])
        stated = tuple(name for name in names.targets if (name, 2) in program.defined)
        inference = Inference(replace(names, program=program, targets=stated))
        chances[:, list(map(names.targets.index, stated))] = inference.without_gates(truths).sum(axis=2)
    return chances


def _notes(cases: Sequence[Case], evidence: Evidence) -> list[str]:
    """Each case's kind, and its record on the training examples."""
    owner = owners([*cases, Case((), ())], evidence.truths > 0.5)
    records = ((case.classes, evidence.labels[owner == place]) for place, case in enumerate(cases))
    return [
        f"sure: {np.sum(labels == classes[0]):,} of {len(labels):,}"
        if len(classes) == 1
        else f"gated: {counted(len(labels), 'example')}"
        for classes, labels in records
    ]


def _written(names: ConceptProgram, known: Sequence[Known], cases: Sequence[Sequence[Noted]]) -> Program:
    """`known` and `cases` have one entry for each target. The known cases stand first among its `cases`."""
    kept = list(dict.fromkeys(clause for own in known for clause in own.clauses))
    taken = {*names.concepts, *names.targets, *(head.atom.name for clause in kept for head in clause.heads)}
    writers = [_Writer(names, place, taken) for place in range(len(names.targets))]
    blocks = [writer.rules(own, noted) for writer, own, noted in zip(writers, known, cases, strict=True)]
    networks = [
        *map(concept_clause, names.concepts),
        *(g.clause() for w in writers for g in w.gates.values()),
    ]
    spaced = (
        replace(clause, above=("",)) if place == 0 else clause
        for block in (kept, *blocks)
        for place, clause in enumerate(block)
    )
    return Program((*networks, *spaced))


class _Writer:
    """The rules of one target. A case yields to the earlier ones that overlap it and have another outcome."""

    def __init__(self, names: ConceptProgram, place: int, taken: set[str]) -> None:
        self.names, self.place, self.taken = names, place, taken
        self.target = names.targets[place]
        self.gates: dict[tuple[int, ...], Gate] = {}

    def rules(self, known: Known, noted: Sequence[Noted]) -> list[Clause]:
        clauses = [self._clause((label,), [goal], "known") for label, goal in known.goals]
        unknown = [negation(goal) for _, goal in known.goals]
        # A case that can never apply gets no rule, so no other may yield to it.
        cases: list[Case] = []
        notes, resolved = [], []
        for case, note in noted:
            if found := _resolved(case, cases):
                cases.append(case)
                notes.append(note)
                resolved.append(found)
        if not known.goals and _is_one_sided(cases) and any(needs for _, needs in resolved):
            return self._one_sided(list(map(Noted, cases, notes)))
        stages = [list(group) for _, group in groupby(range(len(cases)), lambda i: cases[i].classes)]
        helpers: dict[int, Struct] = {}
        bodies = [[*self._goals(literals), *unknown] for literals, _ in resolved]
        for place, (_, needs) in enumerate(resolved):
            for stage in stages:
                if blockers := [needs[i] for i in stage if i in needs]:
                    uses = sum(not other.keys().isdisjoint(stage) for _, other in resolved)
                    inline = blockers[0] if len(blockers) == 1 and uses < 2 else None
                    bodies[place].append(negation(self._blocker(cases, place, stage, inline, helpers)))
        for stage in stages:
            classes, helper = cases[stage[0]].classes, helpers.get(stage[0])
            for place in stage:
                body, note = list(dict.fromkeys(bodies[place])), notes[place]
                clauses.append(
                    _noted(rule(helper, body), note) if helper else self._clause(classes, body, note)
                )
            if helper:
                clauses.append(self._clause(classes, [helper], "sure" if len(classes) == 1 else "gated"))
        return clauses

    def _one_sided(self, noted: Sequence[Noted]) -> list[Clause]:
        """With two classes and rules for only one, no rule need yield: the other class takes what is left."""
        *cases, (default, _) = noted
        head = self._head(1 - default.classes[0])
        clauses = []
        for (literals, classes), note in cases:
            gate = [Struct(self._gate(classes), head.args)] if len(classes) > 1 else []
            clauses.append(_noted(rule(head, [*self._goals(literals), *gate]), note))
        return [*clauses, self._clause(default.classes, [negation(head)], "otherwise")]

    def _blocker(
        self,
        cases: list[Case],
        place: int,
        stage: list[int],
        inline: tuple[Literal, ...] | None,
        helpers: dict[int, Struct],
    ) -> Term:
        """A goal that holds where an earlier stage, a run of cases with one outcome, takes the example.

        `inline` is all that it needs, where that is asked only once and so needs no name.
        """
        label, *others = cases[stage[0]].classes
        givers = [(i, case) for i, case in enumerate(cases) if label in case.classes]
        if not others and all(i < place and len(case.classes) == 1 for i, case in givers):
            return self._head(label)
        if inline is not None:
            return chain(",", self._goals(inline))
        stem = "open" if others else f"sure_{self.names.classes[label]}"
        if stage[0] not in helpers:
            helpers[stage[0]] = Struct(self._fresh(stem), (X,))
        return helpers[stage[0]]

    def _clause(self, classes: tuple[int, ...], body: list[Term], note: str) -> Clause:
        if len(classes) == 1:
            head = self._head(classes[0])
            return _noted(
                rule(head if body else replace(head, args=(Variable("_"), head.args[1])), body), note
            )
        # The gate binds the class first, or a rule that yields to another class would depend on itself.
        denials = [negation(self._head(label)) for label in range(len(self.names.classes))]
        late = [goal for goal in body if goal in denials]
        body = [*(goal for goal in body if goal not in late), Struct(self._gate(classes), (X, Y)), *late]
        return _noted(rule(Struct(self.target, (X, Y)), body), note)

    def _gate(self, classes: tuple[int, ...]) -> str:
        if classes not in self.gates:
            network = gate_network(self.names.targets, self.place)
            network += f"_{len(self.gates) + 1}" if self.gates else ""
            stem = "reasoned" if len(self.names.targets) == 1 else f"{self.target}_reasoned"
            values = tuple(self.names.classes[label] for label in classes)
            self.gates[classes] = Gate(network, self._fresh(stem), self.place, values)
        return self.gates[classes].predicate

    def _head(self, label: int) -> Struct:
        return Struct(self.target, (X, value_term(self.names.classes[label])))

    def _goals(self, literals: Sequence[Literal]) -> list[Term]:
        atoms = ((Struct(self.names.concepts[concept], (X,)), positive) for concept, positive in literals)
        return [atom if positive else negation(atom) for atom, positive in atoms]

    def _fresh(self, stem: str) -> str:
        (name,) = predicate_names([stem], self.taken)
        self.taken.add(name)
        return name


def _noted(clause: Clause, note: str) -> Clause:
    return replace(clause, beside=comment(note))


def _is_one_sided(cases: Sequence[Case]) -> bool:
    """Whether sure cases of one of two classes come first, then gated ones, and the other class last."""
    if not cases or cases[-1].literals or cases[-1].classes not in ((0,), (1,)):
        return False
    outcomes = [classes for classes, _ in groupby(case.classes for case in cases[:-1])]
    sure = (1 - cases[-1].classes[0],)
    return outcomes in ([sure], [(0, 1)], [sure, (0, 1)])


def _resolved(
    case: Case, earlier: Sequence[Case]
) -> tuple[list[Literal], dict[int, tuple[Literal, ...]]] | None:
    """The case's literals, and what else each earlier case needs to take an example from it, by its place.

    Where that is one literal, its negation joins the case's own. None if the case can never apply.
    """
    held = set(case.literals)
    while True:
        needs = {
            place: tuple(literal for literal in other.literals if literal not in held)
            for place, other in enumerate(earlier)
            if other.classes != case.classes
            and not any(_denied(literal) in held for literal in other.literals)
        }
        if () in needs.values():
            return None
        if (single := next((own[0] for own in needs.values() if len(own) == 1), None)) is None:
            return sorted(held), needs
        held.add(_denied(single))


def _denied(literal: Literal) -> Literal:
    return Literal(literal.concept, not literal.positive)
