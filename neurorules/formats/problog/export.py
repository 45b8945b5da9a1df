"""Programs as ProbLog loads them. Append a row's facts and a query, and it answers."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

from neurorules.errors import Diagnostic, NeurorulesWarning, UnsupportedError
from neurorules.formats.problog.differences import differences
from neurorules.language.builtins import ALWAYS_IMPORTED, LIBRARIES
from neurorules.language.checks import require_runnable, undefined_calls
from neurorules.language.directives import declares_vocabulary
from neurorules.language.flow import GOAL_TAKERS, Flow, rewritten
from neurorules.language.goals import CallGraph, goals, is_question
from neurorules.language.printer import comment, wrap
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Directive,
    Learnable,
    ListTerm,
    Neural,
    Node,
    Number,
    Signature,
    Statement,
    Struct,
    Term,
    Variable,
    negation,
    rule,
    unchain,
)
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.logic.weights import starting_probabilities
from neurorules.tabular.classes import class_atoms, class_goals


def to_problog(program: Program, vocabulary: Vocabulary | None = None) -> str:
    """The text to hand to ProbLog. A trainable `t(0.4)` becomes its present value."""
    require_runnable(program, vocabulary)
    warn_of(differences(program))
    statements = tuple(
        _with_numbers(each, program) if isinstance(each, Clause) else each for each in program.statements
    )
    return str(portable(replace(program, statements=statements), vocabulary))


def warn_of(findings: Iterable[Diagnostic]) -> None:
    for finding in findings:
        warnings.warn(str(finding), NeurorulesWarning, stacklevel=3)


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
    return _assemble(program, list(_imports(program)), after)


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
    bodies = class_goals(class_atoms(program, target))
    for label, atom in class_queries(target).items():
        if bodies[label] != atom:
            yield rule(atom, () if bodies[label] == Struct("true") else unchain(",", bodies[label]))


def _respelt(statement: Statement) -> Statement:
    """ProbLog would subtract in 2024-01-31, and refuses `forall` in a clause that has a probability."""
    dates: dict[float, str] = {}
    is_chance = isinstance(statement, Clause) and any(
        head.probability is not None for head in statement.heads
    )

    def change(node: Node) -> Term | None:
        if isinstance(node, Number) and node.date:
            dates[node.value] = node.date
            return Number(node.value)
        if is_chance and isinstance(node, Struct) and node.signature == ("forall", 2):
            cases, test = (rewritten(each, change) for each in node.args)
            return negation(Struct(",", (cases, negation(test))))
        return None

    statement = rewritten(statement, change)
    notes = [comment(", ".join(f"{number} is {date}" for number, date in dates.items()))] if dates else []
    return replace(statement, above=(*statement.above, *notes))


def _never(signature: Signature) -> Clause:
    return rule(Struct(signature.name, (Variable("_"),) * signature.arity), [Struct("fail")])


def _imports(program: Program) -> Iterator[Statement]:
    """The libraries that need no directive here. A predicate of the program's own must not be imported."""
    called = set(CallGraph(program.clauses).callers)
    is_indirect = any(
        not isinstance(goal, Struct) for clause in program.clauses for goal in goals(clause.body)
    )
    is_indirect |= any(name in GOAL_TAKERS for name, _ in called)
    passed = {goal.name for goal in Flow(program.clauses).passed_goals()} if is_indirect else set()
    imported = [each.goal.args[:1] for each in program.directives if isinstance(each.goal, Struct)]
    for name in ALWAYS_IMPORTED:
        library, offered = Struct("library", (Struct(name),)), LIBRARIES[name]
        needed = sorted(each for each in offered - program.defined if each in called or each.name in passed)
        if needed and (library,) not in imported:
            names = ListTerm(tuple(Struct("/", (Struct(each.name), Number(each.arity))) for each in needed))
            yield Directive(
                Struct("use_module", (library, names) if offered & program.defined else (library,))
            )


def _headed(title: str, clauses: list[Clause]) -> list[Clause]:
    return [replace(clauses[0], above=("", comment(title))), *clauses[1:]] if clauses else []


def _assemble(program: Program, before: list[Statement], after: list[Clause]) -> Program:
    statements, comments = before.copy(), list[str]()
    for statement in map(_respelt, program.statements):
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
