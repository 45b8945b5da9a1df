"""The rules that a user holds fixed, in whichever form they are written."""

from __future__ import annotations

from dataclasses import dataclass, replace

from neurorules.language.checks import undefined_calls
from neurorules.language.goals import is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import (
    Clause,
    Signature,
    Struct,
    Term,
    Variable,
    negation,
    rule,
    variables,
)
from neurorules.language.vocabulary import value_term
from neurorules.learn.concepts.cases import Case
from neurorules.learn.rules.search import Literal
from neurorules.models.concepts.program import (
    ConceptProgram,
    X,
    with_atoms,
)
from neurorules.tabular.classes import class_atoms
from neurorules.words import listed


@dataclass(frozen=True)
class Known:
    """The user's rules for one target.

    Conjunctions of concepts are `cases`. Any other rules are kept as `clauses`, and `goals` then holds
    the class that each of their conclusions stands for.
    """

    cases: tuple[Case, ...] = ()
    clauses: tuple[Clause, ...] = ()
    goals: tuple[tuple[int, Struct], ...] = ()


def read_known(known: Program, names: ConceptProgram) -> list[Known]:
    """For each target. The rules may be over `concept(X)`, or over plain `concept` as for a table."""
    clauses = names.without_example(c for c in known.clauses if not (is_question(c) or never_holds(c)))
    flat = Program(tuple(clauses), known.source)
    for call in undefined_calls(flat):
        if call.args or call.name not in names.concepts:
            meant = nearest(call.name, names.concepts)
            advice = (
                f"did you mean {meant}?" if meant else f"the concepts are {listed(list(names.concepts), 12)}"
            )
            raise known.source.error(call, f"{call.name} is not a concept, and no rule defines it", advice)
    if defined := [clause for clause in clauses if clause.heads[0].atom in map(Struct, names.concepts)]:
        raise known.source.error(
            defined[0], "a known rule cannot define a concept", "it must conclude a class"
        )
    stated = {name for name, _ in flat.defined}
    found = [
        _known_for(flat, names, place) if name in stated or len(names.targets) == 1 else Known()
        for place, name in enumerate(names.targets)
    ]
    if clauses and found == [Known()] * len(found):
        raise known.source.error(
            None, f"no rule concludes one of the labels, {listed(list(names.targets), 12)}"
        )
    return found


def _known_for(flat: Program, names: ConceptProgram, place: int) -> Known:
    target = names.vocabulary(place).target
    assert target is not None
    if not flat.clauses:
        return Known()
    goals = {atom: label for label, atom in enumerate(class_atoms(flat, target)) if atom is not None}
    if len(names.classes) == 2 and (f"not_{target.predicate}", 0) in flat.defined and 0 not in goals.values():
        goals[Struct(f"not_{target.predicate}")] = 0
    for clause in flat.clauses:
        atom = clause.heads[0].atom
        if atom.name == target.predicate and atom not in goals and not variables(atom):
            classes = listed([str(value_term(value)) for value in names.classes], 12)
            raise flat.source.error(atom, f"{atom} is not a class", f"the classes are {classes}")
    literals: dict[Term, Literal] = {Struct(name): Literal(k) for k, name in enumerate(names.concepts)}
    literals |= {negation(atom): Literal(literal.concept, False) for atom, literal in literals.items()}
    own = [c for c in flat.clauses if c.heads[0].atom.name not in set(names.targets) - {target.predicate}]
    if all(
        c.heads[0].atom in goals and c == rule(c.heads[0].atom, c.body) and {*c.body} <= {*literals}
        for c in own
    ):
        return Known(
            tuple(Case(tuple(map(literals.__getitem__, c.body)), (goals[c.heads[0].atom],)) for c in own)
        )
    return _with_example(flat, names, goals)


def _with_example(flat: Program, names: ConceptProgram, goals: dict[Struct, int]) -> Known:
    """Each predicate gets the example as its first argument, and a target's is renamed."""
    taken = {variable for clause in flat.clauses for variable in variables(clause)}
    example = next(Variable(name) for name in ("X", "Example", "TheExample") if Variable(name) not in taken)

    def lifted(atom: Struct, subject: Variable = example) -> Struct:
        name = f"known_{atom.name}" if atom.name in names.targets else atom.name
        return replace(atom, name=name, args=(subject, *atom.args))

    predicates = flat.defined | {Signature(name, 0) for name in names.concepts}
    clauses = with_atoms(flat.clauses, predicates, lifted)
    return Known((), tuple(clauses), tuple((label, lifted(atom, X)) for atom, label in goals.items()))
