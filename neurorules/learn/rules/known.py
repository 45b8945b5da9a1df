"""The user's own rules: held fixed, with their helper predicates on offer to new rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from neurorules.errors import LimitError, ProgramError
from neurorules.language.directives import declares_vocabulary, vocabulary_directives
from neurorules.language.goals import CallGraph, goals, is_question, never_holds
from neurorules.language.naming import predicate_names
from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Directive,
    Head,
    Number,
    Signature,
    Statement,
    Struct,
    Term,
    Variable,
    negation,
    variables,
    walk,
)
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.learn.properties import Properties
from neurorules.learn.rules.probabilities import fit_probabilities
from neurorules.learn.tables import Examples
from neurorules.logic.formula import Choice, reachable
from neurorules.logic.graph import without_cycles
from neurorules.logic.grounding import ground
from neurorules.tabular.class_rules import ClassRules, class_heads
from neurorules.tabular.classes import class_atoms
from neurorules.tabular.column_tests import Known
from neurorules.tabular.conditions import cell_column, input_atoms, truths, value_of
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.vocabulary import respelt

_MOST_ATOMS = 200


@dataclass(frozen=True)
class KnownRules:
    """`stated` has the user's statements but for the vocabulary and the default's clause, which we write.

    Where known rules yield to other classes, new rules must keep to an `order` that agrees with them.
    Each new rule of a class ends in its goal from `guards`, if it has one.
    """

    stated: ClassRules
    default: int | None
    order: tuple[int, ...] = ()
    properties: Properties = field(default_factory=Properties)
    guards: dict[int, Term] = field(default_factory=dict)

    @cached_property
    def opening(self) -> tuple[Statement, ...]:
        """What every learned program starts with: the directives, then the user's statements."""
        return _after_directives(self.stated)

    @cached_property
    def taken(self) -> set[str]:
        """The names that a new helper may not have, beside the columns'."""
        return {name for name, _ in self.stated.about_classes | self.stated.program.defined}

    def reading(self, predicate: str) -> set[str]:
        """The names of the user's helpers that rest on a column."""
        column = self.stated.vocabulary.by_predicate[predicate]
        return {name for name, _ in CallGraph(self.stated.program.clauses).depending_on([column.signature])}

    def keeping(self, properties: Properties) -> KnownRules:
        """With clauses that say where a class is ruled out. There its new rules fail, and the default holds.

        So the default is a class that is never ruled out. If there is none, another class takes its rows.
        """
        if not properties.ruled_out:
            return replace(self, properties=properties)
        stated, heads = self.stated, self.stated.class_atoms
        (name,) = predicate_names(["ruled_out"], [*self.taken, *stated.vocabulary.by_predicate])
        atoms = {label: Struct(name, heads[label].args or (heads[label],)) for label in properties.ruled_out}
        guards: dict[int, Term] = {label: negation(atom) for label, atom in atoms.items()}
        clauses = [
            Clause((Head(atoms[label]),), body) for label in atoms for body in properties.ruled_out[label]
        ]
        clauses[0] = replace(clauses[0], above=("", comment("Where a class must never be predicted.")))
        default, *others = sorted(
            range(len(heads)), key=lambda label: (label != self.default, label in atoms)
        )
        if default in atoms:
            guard = [guards[others[0]]] if others[0] in guards else []
            clauses.append(Clause((Head(heads[others[0]]),), (atoms[default], *guard)))
        if not stated.program.statements:
            clauses[0] = replace(clauses[0], above=clauses[0].above[1:])
        program = replace(stated.program, statements=(*stated.program.statements, *clauses))
        return KnownRules(ClassRules(program, stated.vocabulary), default, self.order, properties, guards)

    def undecided(self, examples: Examples) -> Examples:
        """The rows that neither a property nor a known rule, more likely than not, speaks for."""
        examples = self.properties.open_rows(examples)
        deciding = [index for index in self.stated.proper if self.stated.rules[index].probability > 0.5]
        if not deciding:
            return examples
        firing = self.stated.firing(self.stated.holding(examples.rows))
        return examples.take(np.flatnonzero(~firing[:, deciding].any(axis=1)))

    def with_helpers(self, examples: Examples) -> tuple[Examples, list[Known | Column]]:
        """The atoms that helpers conclude and the numbers that they compute, with cells for them."""
        rows = examples.rows
        unusable = {*self.stated.about_classes, *(column.signature for column in rows.vocabulary.columns)}
        signatures = sorted(self.stated.program.defined - unusable)
        helpers = dict(found for signature in signatures for found in self._helper(signature, rows))
        cells = {(h.column if isinstance(h, Known) else h).predicate: values for h, values in helpers.items()}
        return examples.with_cells(cells), list(helpers)

    def _helper(self, signature: Signature, rows: Rows) -> Iterator[tuple[Known | Column, np.ndarray]]:
        goal = Struct(signature.name, tuple(Variable(f"X{place}") for place in range(signature.arity)))
        inputs = {column.signature: input_atoms(column) for column in rows.vocabulary.columns}
        try:
            grounding = ground(self.stated.program, [goal], inputs=inputs, budget=200_000)
        except (ProgramError, LimitError):
            # It works only with some argument given, so it names no concept by itself.
            return
        answers = {atom: ref for atom, ref in grounding.answers[0].items() if not variables(atom)}
        formula, refs = without_cycles(grounding.formula, list(answers.values())[:_MOST_ATOMS])
        if any(isinstance(formula.nodes[index], Choice) for index in reachable(formula, refs)):
            return
        for atom, holding in zip(answers, truths(formula, refs, rows).T, strict=False):
            if not any(map(cell_column, walk(atom))):
                yield Known(Column(str(atom), f"{atom}?", Kind.BOOLEAN), atom), holding
            elif (
                len(answers) == signature.arity == 1 and (cells := _computed(atom.args[0], rows)) is not None
            ):
                cells = np.where(holding, cells, np.nan)
                yield Column(atom.name, atom.name, Kind.NUMERIC, optional=bool(np.isnan(cells).any())), cells


def _computed(expression: Term, rows: Rows) -> np.ndarray | None:
    try:
        with np.errstate(all="ignore"):
            return np.asarray(value_of(expression, rows), float)
    except KeyError:
        return None


def read_known(program: Program | None, vocabulary: Vocabulary) -> KnownRules:
    if program is None:
        return KnownRules(ClassRules(Program(()), vocabulary), None)
    stated = _as_stated(program, vocabulary)
    defaults = [rule for rule in stated.rules if rule.is_default]
    if len({rule.label for rule in defaults}) > 1:
        raise program.source.error(defaults[-1].head, "only one class can hold wherever the others do not")
    dropped = {rule.statement for rule in defaults}
    kept = tuple(
        statement for index, statement in enumerate(stated.program.statements) if index not in dropped
    )
    default = defaults[0].label if defaults else _implied_default(stated)
    known = ClassRules(replace(stated.program, statements=kept), vocabulary)
    if not any(rule.yields_to for rule in known.rules):
        return KnownRules(known, default)
    sorter = TopologicalSorter[int](dict.fromkeys(range(len(known.class_atoms)), ()))
    for rule in known.rules:
        sorter.add(rule.label, *rule.yields_to)
    order = list(sorter.static_order())
    if default is None or any(default in rule.yields_to for rule in known.rules):
        default = order[-1]
    return KnownRules(known, default, tuple(label for label in order if label != default))


def refitted(program: Program, examples: Examples, *, weak: bool) -> Program:
    """The user's program with a new probability on each rule that has one class as its one head."""
    own = _as_stated(program, examples.rows.vocabulary)
    if all(rule.is_default for rule in own.rules):
        raise program.source.error(None, "there is no rule for the target, so there is nothing to refit")
    stated = ClassRules(replace(own.program, statements=_after_directives(own)), own.vocabulary)
    plain = {
        rule.statement
        for rule in stated.rules
        if isinstance(clause := stated.program.statements[rule.statement], Clause)
        and len(clause.heads) == 1
        and rule.head.atom in stated.class_atoms
    }
    return fit_probabilities(stated, examples, plain, learned=False, weak=weak)


def _after_directives(stated: ClassRules) -> tuple[Statement, ...]:
    statements = stated.program.statements
    spaced = [replace(first, above=("", *first.above)) for first in statements[:1]]
    return (*vocabulary_directives(stated.vocabulary), *spaced, *statements[1:])


def _implied_default(stated: ClassRules) -> int | None:
    """The one class with no rule. A Boolean target that has rules is false where none holds."""
    without = set(range(len(stated.class_atoms))) - {rule.label for rule in stated.rules}
    return without.pop() if len(without) == 1 else None


def _as_stated(program: Program, vocabulary: Vocabulary) -> ClassRules:
    """The program's rules over this table, with their heads spelt as we spell them."""
    target = vocabulary.target
    assert target is not None
    columns = {column.signature for column in vocabulary.columns}
    program = respelt(program, vocabulary)
    program = replace(program, statements=tuple(s for s in program.statements if _matters(s, columns)))
    heads = class_heads(target, vocabulary)
    if _speaks_of_classes(program, target):
        renamed = {own: head for own, head in zip(class_atoms(program, target), heads, strict=True) if own}
        program = replace(program, statements=tuple(_renamed(s, renamed) for s in program.statements))
    stated = ClassRules(program, vocabulary)
    # Checks every statement against the table. The extra clause is for a file of helpers alone.
    declared = Clause((Head(heads[-1]),), (Struct("fail"),))
    TableProgram(replace(program, statements=(*program.statements, declared)), vocabulary)
    for rule in stated.rules:
        if not isinstance(rule.head.probability, Number | None):
            raise program.source.error(rule.head, "a known rule's probability must be a plain number")
        for goal in goals(rule.tests):
            if isinstance(goal, Struct) and goal.signature in stated.about_classes:
                advice = "move the shared conditions into a helper predicate"
                raise program.source.error(
                    goal, "a known rule can name another class only to negate it", advice
                )
    return stated


def _speaks_of_classes(program: Program, target: Column) -> bool:
    """Otherwise the file holds helpers alone, and none of them may be mistaken for the target."""
    return any(
        signature.name in (target.predicate, *map(str, target.values)) for signature in program.defined
    )


def _matters(statement: Statement, columns: set[Signature]) -> bool:
    if isinstance(statement, Directive):
        return not declares_vocabulary(statement)
    return not is_question(statement) and not (
        never_holds(statement) and statement.heads[0].atom.signature in columns
    )


def _renamed(statement: Statement, atoms: dict[Struct, Struct]) -> Statement:
    def goal(term: Term) -> Term:
        match term:
            case Struct("," | ";" | "\\+", args):
                return replace(term, args=tuple(map(goal, args)))
            case Struct():
                return term if atoms.get(term, term) == term else atoms[term]
        return term

    if isinstance(statement, Directive):
        return statement
    heads = tuple(replace(head, atom=atoms.get(head.atom, head.atom)) for head in statement.heads)
    return replace(statement, heads=heads, body=tuple(map(goal, statement.body)))
