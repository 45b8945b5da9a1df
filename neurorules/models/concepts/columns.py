"""A concept program as rules over the columns of a table, which is how it is verified and compared."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from neurorules.language.builtins import RESERVED
from neurorules.language.directives import vocabulary_directives
from neurorules.language.goals import calls, is_question, subgoals
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Head,
    ListTerm,
    Signature,
    Struct,
    Term,
    Variable,
    rule,
)
from neurorules.language.vocabulary import Value, term_value, value_term
from neurorules.models.concepts.program import ConceptProgram, is_neural


def over_columns(rules: ConceptProgram, target: int = 0) -> Program:
    """The same rules with no argument for the example, as a program over a table."""
    clauses = over_cells(rules, [c for c in rules.program.clauses if not (is_neural(c) or is_question(c))])
    name = rules.targets[target]
    if rules.classes == (0, 1) and any((name, 1) == clause.heads[0].atom.signature for clause in clauses):
        clauses.append(rule(Struct(name), [Struct(name, (value_term(1),))]))
    return Program((*vocabulary_directives(rules.vocabulary(target)), *clauses), rules.program.source)


def over_cells(rules: ConceptProgram, clauses: Iterable[Clause]) -> list[Clause]:
    """`without_example`, with the classes 0 and 1 as a table has them: `y(1)` is `y`, `y(0)` `not_y`."""
    flat, targets = without_example(rules, clauses), {Signature(name, 1) for name in rules.targets}
    ground = [each for clause in flat for each in _for_each_class(clause, rules)]
    if rules.classes != (0, 1):
        return ground
    atoms = (atom for clause in ground for atom in (*(h.atom for h in clause.heads), *calls(clause)))
    if any(atom.signature in targets and term_value(atom.args[0]) not in rules.classes for atom in atoms):
        return ground
    return with_atoms(ground, targets, _boolean_atom)


def without_example(rules: ConceptProgram, clauses: Iterable[Clause]) -> list[Clause]:
    """`y(X, 1) :- red(X)` becomes `y(1) :- red`. A clause that is in that form already stays as it is."""
    clauses = list(clauses)
    about = {Signature(name, 1) for name in rules.concepts} | {Signature(name, 2) for name in rules.targets}
    about |= {Signature(gate.predicate, 2) for gate in rules.gates}
    size = 0
    while size < (size := len(about)):
        for clause in clauses:
            atoms = [atom for atom in (*(head.atom for head in clause.heads), *calls(clause)) if atom.args]
            examples = {atom.args[0] for atom in atoms if atom.signature in about} - {Variable("_")}
            about |= {atom.signature for atom in atoms if atom.args[0] in examples} - RESERVED
    return with_atoms(clauses, about, lambda atom: replace(atom, args=atom.args[1:]))


def with_atoms(
    clauses: Iterable[Clause], predicates: Collection[Signature], change: Callable[[Struct], Struct]
) -> list[Clause]:
    """The clauses with `change` applied to each head and goal of these predicates."""

    def changed(term: Term) -> Term:
        if not isinstance(term, Struct):
            return term
        if (inner := subgoals(term)) is not None:
            return replace(term, args=tuple(changed(arg) if arg in inner else arg for arg in term.args))
        return change(term) if term.signature in predicates else term

    def head(own: Head) -> Head:
        return replace(own, atom=change(own.atom)) if own.atom.signature in predicates else own

    return [replace(c, heads=tuple(map(head, c.heads)), body=tuple(map(changed, c.body))) for c in clauses]


def _for_each_class(clause: Clause, rules: ConceptProgram) -> list[Clause]:
    """A rule whose class is a variable, once for each class that it can give."""
    atom, targets = clause.heads[0].atom, {Signature(name, 1) for name in rules.targets}
    if len(clause.heads) > 1 or atom.signature not in targets or not isinstance(atom.args[0], Variable):
        return [clause]
    asked = [gate for gate in rules.gates if Struct(gate.predicate, atom.args) in clause.body]
    classes = asked[0].classes if asked else rules.classes

    def bound(term: Any, value: Value) -> Any:
        if isinstance(term, Struct):
            return replace(term, args=tuple(bound(arg, value) for arg in term.args))
        if isinstance(term, ListTerm):
            return ListTerm(tuple(bound(item, value) for item in term.items), term.tail)
        return value_term(value) if term == atom.args[0] else term

    return [
        Clause(
            (replace(clause.heads[0], atom=bound(atom, value)),), tuple(bound(g, value) for g in clause.body)
        )
        for value in classes
    ]


def _boolean_atom(atom: Struct) -> Struct:
    return Struct(atom.name if term_value(atom.args[0]) else f"not_{atom.name}")
