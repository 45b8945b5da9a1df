"""The program of a concept model: its networks, and the same rules over the columns of a table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from neurorules.errors import ProgramError, SettingError
from neurorules.language.builtins import RESERVED
from neurorules.language.checks import undefined_calls
from neurorules.language.goals import CallGraph, calls, is_question
from neurorules.language.matching import find_name
from neurorules.language.naming import predicate_names
from neurorules.language.printer import comment, wrap
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import (
    Clause,
    Head,
    Learnable,
    Neural,
    Signature,
    Struct,
    Term,
    Variable,
    negation,
    rule,
)
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value, value_term
from neurorules.words import listed

X, Y = Variable("X"), Variable("Y")


class Gate(NamedTuple):
    """A neural predicate by which the reasoner chooses among `classes`, for the target at place `target`."""

    network: str
    predicate: str
    target: int
    classes: tuple[Value, ...]

    def clause(self) -> Clause:
        domain = tuple(map(value_term, self.classes))
        return Clause((Head(Struct(self.predicate, (X, Y)), Neural(self.network, (X,), Y, domain)),))


def concept_network(predicate: str) -> str:
    return f"{predicate}_net"


def concept_clause(predicate: str) -> Clause:
    return Clause((Head(Struct(predicate, (X,)), Neural(concept_network(predicate), (X,))),))


def gate_network(targets: Sequence[str], place: int) -> str:
    """A multi-label model has one reasoner output, and so one network, for each label."""
    return "reasoner" if len(targets) == 1 else f"{targets[place]}_reasoner"


def is_neural(clause: Clause) -> bool:
    return isinstance(clause.heads[0].probability, Neural)


@dataclass(frozen=True, eq=False)
class ConceptProgram:
    """A program that concludes `target(X, Class)` from `concept(X)` and its gates.

    `concepts` and `targets` are predicates, and `names` has what the user calls them.
    """

    program: Program
    concepts: tuple[str, ...]
    targets: tuple[str, ...]
    classes: tuple[Value, ...]
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def undecided(
        cls, concept_names: Sequence[str], target_names: Sequence[str], classes: Sequence[Value]
    ) -> ConceptProgram:
        """The program in which the reasoner decides everything. The names may be any text."""
        targets = [f"{name}_" if (name, 2) in RESERVED else name for name in predicate_names(target_names)]
        concepts = predicate_names(concept_names, targets)
        stems = [f"{name}_reasoned" if len(targets) > 1 else "reasoned" for name in targets]
        clauses = []
        for place, name in enumerate(predicate_names(stems, [*targets, *concepts])):
            clauses.append(Gate(gate_network(targets, place), name, place, tuple(classes)).clause())
            clauses.append(rule(Struct(targets[place], (X, Y)), [Struct(name, (X, Y))]))
        names = dict(zip([*concepts, *targets], [*concept_names, *target_names], strict=True))
        return cls(Program(tuple(clauses)), tuple(concepts), tuple(targets), tuple(classes), names).checked()

    @classmethod
    def recognised(cls, program: Program) -> ConceptProgram | None:
        """A program in the form that a concept model prints, read without the model."""
        heads = [clause.heads[0] for clause in program.clauses if is_neural(clause)]
        concepts = tuple(head.atom.name for head in heads if len(head.atom.args) == 1)
        tops = [
            top for top in CallGraph(program.clauses).unused() if top not in {h.atom.signature for h in heads}
        ]
        if (
            len(concepts) < 2
            or len(tops) != 1
            or tops[0].arity != 2
            or any(map(is_question, program.clauses))
        ):
            return None
        terms = [term for head in heads for term in getattr(head.probability, "domain", ())]
        terms += [h.atom.args[1] for c in program.clauses for h in c.heads if h.atom.signature == tops[0]]
        classes = {value for term in terms if (value := term_value(term)) is not None}
        ordered = tuple(sorted(classes, key=lambda value: (isinstance(value, str), value)))
        with suppress(ProgramError):
            return cls(program, concepts, (tops[0].name,), ordered).checked()
        return None

    def with_program(self, program: Program) -> ConceptProgram:
        checked = replace(self, program=program).checked()
        statements = (*checked.program.statements, *filter(None, map(checked._default, self.targets)))
        return replace(self, program=replace(program, statements=statements))

    def target_place(self, target: str | None) -> int:
        """By its name or by its predicate. Only a multi-label model needs one."""
        names = [self.name_of(predicate) for predicate in self.targets]
        if target is None and len(names) > 1:
            raise SettingError(f"say which label you mean as the target: {listed(names, 12)}")
        if target is None:
            return 0
        return self.targets.index(target) if target in self.targets else place_of(target, names, "target")

    def name_of(self, predicate: str) -> str:
        return self.names.get(predicate, predicate)

    def checked(self) -> ConceptProgram:
        """Refuse what the model's networks cannot run. A concept's missing `nn(...)::` clause is added."""
        error, networks = self.program.source.error, {concept_clause(name) for name in self.concepts}
        for clause in self.program.clauses:
            head = clause.heads[0]
            if any(isinstance(each.probability, Learnable) for each in clause.heads):
                raise error(head, "a concept model has no t(...) probabilities", "write a number")
            if head.atom.signature in (("evidence", 1), ("evidence", 2)):
                raise error(head, "a concept model takes no evidence", "correct concepts with interventions")
            if is_neural(clause) and _renamed(clause) not in networks:
                self._gate(clause)
            elif not is_neural(clause) and head.atom.signature in {(name, 1) for name in self.concepts}:
                raise error(head, f"{head.atom.name} is a concept, which only its network defines")
            for atom in (each.atom for each in clause.heads if self.is_target(each.atom)):
                self.check_class(self.program, atom, atom.args[1])
        for name in self.targets:
            if (name, 2) not in self.program.defined:
                example = Struct(name, (X, value_term(self.classes[-1])))
                raise error(None, f"no rule concludes {name}/2", f"write rules such as {example} :- ...")
        absent = [concept_clause(name) for name in self.concepts if (name, 1) not in self.program.defined]
        whole = replace(self.program, statements=(*absent, *self.program.statements))
        self.check_calls(whole, undefined_calls(whole))
        return replace(self, program=whole)

    def check_calls(self, program: Program, undefined: Iterable[Struct]) -> None:
        for call in undefined:
            meant = nearest(call.name, self.concepts)
            advice = (
                f"did you mean {meant}?" if meant else f"the concepts are {listed(list(self.concepts), 12)}"
            )
            if call.name in self.concepts:
                advice = f"write it as {call.name}(X)"
            raise program.source.error(
                call, f"{call.signature} is not a concept, and no rule defines it", advice
            )

    def is_target(self, atom: Struct) -> bool:
        return len(atom.args) == 2 and atom.name in self.targets

    @cached_property
    def gates(self) -> tuple[Gate, ...]:
        declared = filter(is_neural, self.program.clauses)
        return tuple(self._gate(clause) for clause in declared if len(clause.heads[0].atom.args) > 1)

    @cached_property
    def rules(self) -> tuple[Clause, ...]:
        """The clauses that conclude a class."""
        return tuple(clause for clause in self.program.clauses if self.is_target(clause.heads[0].atom))

    def is_gated(self, clause: Clause) -> bool:
        """Whether a rule asks the reasoner, directly or through helpers. Yielding to a class does not."""
        return any(call.signature in self._gated for call in calls(clause))

    @cached_property
    def concepts_read(self) -> list[int]:
        needed = set(self._graph.needed_by(Signature(name, 2) for name in self.targets))
        return [place for place, name in enumerate(self.concepts) if (name, 1) in needed]

    def vocabulary(self, target: int = 0) -> Vocabulary:
        """A concept is a Boolean column. A gate is a categorical one, so proofs cover all its answers."""
        kind = Kind.BOOLEAN if self.classes == (0, 1) else Kind.CATEGORICAL
        columns = [Column(self.name_of(name), name, Kind.BOOLEAN) for name in self.concepts]
        columns += [Column(g.predicate, g.predicate, Kind.CATEGORICAL, g.classes) for g in self.gates]
        return Vocabulary(
            tuple(columns),
            Column(self.name_of(self.targets[target]), self.targets[target], kind, self.classes),
        )

    def without_networks(self) -> Program:
        """ProbLog has no networks, so there their clauses become comments on what to append."""
        declared = [clause for clause in self.program.clauses if is_neural(clause)]
        sample = f"{self.concepts[0]}(x).    or    0.9::{self.concepts[0]}(x)."
        notes = ["ProbLog cannot run networks. Append what they read in each example, as in", f"  {sample}"]
        stubs = []
        for clause in declared:
            atom = clause.heads[0].atom
            # ProbLog refuses a predicate with no clause.
            stub = rule(Struct(atom.name, (Variable("_"),) * len(atom.args)), [Struct("fail")])
            stubs.append(replace(stub, above=tuple(map(comment, [*notes, *wrap(clause).split("\n")]))))
            notes = []
        rest = (statement for statement in self.program.statements if statement not in declared)
        return replace(self.program, statements=(*stubs, *rest))

    @cached_property
    def _graph(self) -> CallGraph:
        return CallGraph(self.program.clauses)

    @cached_property
    def _gated(self) -> set[Signature]:
        helpers = CallGraph([c for c in self.program.clauses if not self.is_target(c.heads[0].atom)])
        return set(helpers.depending_on(Signature(gate.predicate, 2) for gate in self.gates))

    def _default(self, target: str) -> Clause | None:
        """As in rules for a table, the one class that no rule concludes takes what the rules leave."""
        heads = [head.atom for clause in self.rules for head in clause.heads if head.atom.name == target]
        stated = dict.fromkeys(term_value(atom.args[1]) for atom in heads)
        if None in stated or len(rest := [value for value in self.classes if value not in stated]) != 1:
            return None
        denials = [
            negation(Struct(target, (X, value_term(value)))) for value in self.classes if value in stated
        ]
        return replace(rule(Struct(target, (X, value_term(rest[0]))), denials), beside=comment("otherwise"))

    def _gate(self, clause: Clause) -> Gate:
        head, error = clause.heads[0], self.program.source.error
        call = head.probability
        assert isinstance(call, Neural)
        stems = [gate_network(self.targets, place) for place in range(len(self.targets))]
        stem = call.network.rstrip("0123456789").removesuffix("_")
        if stem not in stems or clause.body or head.atom.args != (*call.inputs, call.output):
            gate = Gate(stems[0], "reasoned", 0, self.classes[:2]).clause()
            advice = f"declare a concept as {concept_clause(self.concepts[0])} and the reasoner as {gate}"
            raise error(head, f"this model has no network {call.network} of this form", advice)
        classes = tuple(self.check_class(self.program, head, term) for term in call.domain)
        return Gate(call.network, head.atom.name, stems.index(stem), classes)

    def check_class(self, program: Program, place: Head | Struct, term: Term) -> Value:
        value = term_value(term)
        if value not in self.classes and not isinstance(term, Variable):
            names = listed([str(value_term(each)) for each in self.classes], 12)
            raise program.source.error(place, f"{term} is not a class", f"the classes are {names}")
        return "" if value is None else value


def place_of(name: str, names: Sequence[str], kind: str) -> int:
    if (place := find_name(str(name), names)) is not None:
        return place
    meant = nearest(str(name), names)
    advice = f"Did you mean {meant!r}?" if meant else f"The {kind}s are {listed(list(names), 12)}."
    raise SettingError(f"there is no {kind} {name!r}. {advice}")


def _renamed(clause: Clause) -> Clause:
    """A network's clause with `X` for its one input, whatever the user called it."""
    atom, call = clause.heads[0].atom, clause.heads[0].probability
    if isinstance(call, Neural) and call.inputs == atom.args and len(atom.args) == 1:
        return replace(clause, heads=(Head(Struct(atom.name, (X,)), replace(call, inputs=(X,))),))
    return clause
