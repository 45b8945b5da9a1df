"""The rules that a user holds fixed, in whichever form they are written."""

from __future__ import annotations

from dataclasses import dataclass, replace

from neurorules.language.checks import undefined_calls
from neurorules.language.goals import is_question, never_holds
from neurorules.language.program import Program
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
from neurorules.learn.concepts.cases import Case
from neurorules.learn.rules.search import Literal
from neurorules.models.concepts.columns import with_atoms, without_example
from neurorules.models.concepts.inference import Inference
from neurorules.models.concepts.program import (
    ConceptProgram,
    X,
    is_neural,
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

    @property
    def concluded(self) -> set[int]:
        return {case.classes[0] for case in self.cases} | {label for label, _ in self.goals}


def is_whole(known: Program, names: ConceptProgram) -> bool:
    """Whether it leaves no rule to learn: it asks the reasoner itself, or gives a class in every case."""
    if any(is_neural(clause) and len(clause.heads[0].atom.args) > 1 for clause in known.clauses):
        return True
    if not all((name, 2) in known.defined for name in names.targets):
        return False
    return bool((Inference(replace(names, program=known).checked()).totals() > 1 - 1e-12).all())


def read_known(known: Program, names: ConceptProgram) -> list[Known]:
    """For each target. The rules may be over `concept(X)`, or over plain `concept` as for a table."""
    clauses = without_example(
        names, [c for c in known.clauses if not (is_neural(c) or is_question(c) or never_holds(c))]
    )
    flat = Program(tuple(clauses), known.source)
    names.check_calls(
        known, (call for call in undefined_calls(flat) if call.args or call.name not in names.concepts)
    )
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
    for atom in (head.atom for clause in flat.clauses for head in clause.heads):
        if atom.signature == (target.predicate, 1):
            names.check_class(flat, atom, atom.args[0])
    goals = {atom: label for label, atom in enumerate(class_atoms(flat, target)) if atom is not None}
    if len(names.classes) == 2 and (f"not_{target.predicate}", 0) in flat.defined and 0 not in goals.values():
        goals[Struct(f"not_{target.predicate}")] = 0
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
