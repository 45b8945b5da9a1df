"""Programs as ProbLog loads them. Append a row's facts and a query, and it answers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from neurorules.errors import UnsupportedError
from neurorules.language.builtins import LIST_LIBRARY
from neurorules.language.checks import require_runnable, undefined_calls
from neurorules.language.directives import declares_vocabulary
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.printer import comment, wrap
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Directive,
    Learnable,
    ListTerm,
    Neural,
    Number,
    Signature,
    Statement,
    Struct,
    Variable,
    rule,
    unchain,
)
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.logic.weights import starting_probabilities
from neurorules.tabular.classes import class_atoms, class_goals

_LISTS = Struct("library", (Struct("lists"),))


def to_problog(program: Program, vocabulary: Vocabulary | None = None) -> str:
    """The text to hand to ProbLog. A trainable `t(0.4)` becomes its present value."""
    require_runnable(program, vocabulary)
    statements = tuple(
        _with_numbers(each, program) if isinstance(each, Clause) else each for each in program.statements
    )
    return str(portable(replace(program, statements=statements), vocabulary))


def portable(program: Program, vocabulary: Vocabulary | None = None) -> Program:
    """The program with what we take for granted spelt out, and our directives as comments."""
    vocabulary = vocabulary or program.vocabulary
    target = vocabulary.target if vocabulary else None
    classes = [] if target is None else list(_class_rules(program, target))
    # With no query, an undefined predicate is a column of some table.
    is_open = not any(map(is_question, program.clauses))
    inputs = [column.signature for column in vocabulary.columns] if vocabulary else []
    inputs += [call.signature for call in undefined_calls(program) if is_open]
    declared = program.defined | {clause.heads[0].atom.signature for clause in classes}
    declarations = [_never(signature) for signature in dict.fromkeys(inputs) if signature not in declared]
    after = _headed("The classes that the rules above leave implicit.", classes)
    after += _headed("ProbLog refuses a predicate with no clause. A row's facts add to these.", declarations)
    return _assemble(program, _imports(program), after)


def class_queries(target: Column) -> dict[int, Struct]:
    """The atom to ask an export for, by class. The false class of a Boolean target has none."""
    if target.kind is Kind.BOOLEAN:
        return {1: target.atom()}
    return {label: target.atom(value) for label, value in enumerate(target.values)}


def _with_numbers(clause: Clause, program: Program) -> Clause:
    for head in clause.heads:
        if isinstance(head.probability, Neural):
            message = f"ProbLog cannot run the network {head.probability.network}"
            raise UnsupportedError(
                program.source.diagnostic(head, message, "export it with --to deepproblog")
            )
    if not any(isinstance(head.probability, Learnable) for head in clause.heads):
        return clause
    starts = zip(clause.heads, starting_probabilities(clause, program.source), strict=True)
    return replace(clause, heads=tuple(replace(head, probability=Number(float(p))) for head, p in starts))


def _class_rules(program: Program, target: Column) -> Iterator[Clause]:
    goals = class_goals(class_atoms(program, target))
    for label, atom in class_queries(target).items():
        if goals[label] != atom:
            yield rule(atom, () if goals[label] == Struct("true") else unchain(",", goals[label]))


def _never(signature: Signature) -> Clause:
    return rule(Struct(signature.name, (Variable("_"),) * signature.arity), [Struct("fail")])


def _imports(program: Program) -> list[Statement]:
    if any(isinstance(each.goal, Struct) and each.goal.args[:1] == (_LISTS,) for each in program.directives):
        return []
    called = CallGraph(program.clauses).callers.keys()
    if not (needed := sorted(called & LIST_LIBRARY - program.defined)):
        return []
    if not LIST_LIBRARY & program.defined:
        return [Directive(Struct("use_module", (_LISTS,)))]
    names = ListTerm(tuple(Struct("/", (Struct(name), Number(arity))) for name, arity in needed))
    return [Directive(Struct("use_module", (_LISTS, names)))]


def _headed(title: str, clauses: list[Clause]) -> list[Clause]:
    return [replace(clauses[0], above=("", comment(title))), *clauses[1:]] if clauses else []


def _assemble(program: Program, before: list[Statement], after: list[Clause]) -> Program:
    statements, comments = before.copy(), list[str]()
    for statement in program.statements:
        comments += statement.above
        if isinstance(statement, Directive) and declares_vocabulary(statement):
            comments += map(comment, f"{wrap(statement)}  {statement.beside}".split("\n"))
        else:
            statements.append(replace(statement, above=tuple(comments)))
            comments = []
    comments += program.closing_comments
    if after:
        after = [replace(after[0], above=(*comments, *after[0].above)), *after[1:]]
    return Program((*statements, *after), program.source, () if after else tuple(comments))
