"""Predicates and values that nothing defines, each with the spelling that was probably meant."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from neurorules.errors import Diagnostic, Severity
from neurorules.language.builtins import BUILTINS, LEFT_OUT, LIST_LIBRARY, RESERVED
from neurorules.language.directives import declares_vocabulary
from neurorules.language.goals import calls, goals, is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.spelling import nearest
from neurorules.language.syntax import ListTerm, Number, Signature, String, Struct, Term, Variable
from neurorules.language.vocabulary import Column, Kind, Vocabulary, term_value, value_term

# With no vocabulary an undefined name may be a column, so only a near miss counts as a slip.
_SLIP_LIKENESS = 0.85


def check_names(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    columns = () if vocabulary is None else vocabulary.columns
    yield from _check_directives(program)
    yield from _check_clauses(program, {column.signature for column in columns})
    yield from _check_calls(program, vocabulary)
    yield from _check_arguments(program) if vocabulary is None else _check_values(program, vocabulary)


def undefined_calls(program: Program) -> list[Struct]:
    """The calls that no clause and no built-in can answer. Over a table, these read the columns."""
    defined = {
        head.atom.signature for clause in program.clauses if not never_holds(clause) for head in clause.heads
    }
    known = defined | RESERVED | LIST_LIBRARY
    return [call for clause in program.clauses for call in calls(clause) if call.signature not in known]


def _check_directives(program: Program) -> Iterator[Diagnostic]:
    for directive in program.directives:
        for goal in goals([directive.goal]):
            known = isinstance(goal, Struct) and goal.signature in BUILTINS | program.defined
            if not (known or declares_vocabulary(directive)):
                name = goal.name if isinstance(goal, Struct) else ""
                meant = nearest(name, ("column", "target", "semantics", "use_module"))
                advice = f"did you mean {meant}?" if meant else "to state a fact, leave out the `:-`"
                yield program.source.diagnostic(goal, f"unknown directive {name or goal}", advice)


def _check_clauses(program: Program, columns: set[Signature]) -> Iterator[Diagnostic]:
    report = program.source.diagnostic
    for clause in program.clauses:
        for atom in (head.atom for head in clause.heads):
            if atom.signature in BUILTINS:
                yield report(
                    atom, f"{atom.signature} is built into ProbLog", "give your predicate another name"
                )
            elif atom.signature in columns and not never_holds(clause):
                yield report(
                    atom, f"{atom.signature} is a column, which only the table defines", "use another name"
                )
            elif atom.signature == ("evidence", 2) and not _is_truth_value(atom.args[1]):
                yield report(atom.args[1], f"evidence is true or false, not {atom.args[1]}")
        for goal in goals(clause.body):
            if isinstance(goal, Number | String | ListTerm):
                yield report(goal, f"{goal} is not a goal")


def _is_truth_value(term: Term) -> bool:
    return isinstance(term, Variable) or term in (Struct("true"), Struct("false"), Struct("none"))


def _check_calls(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    settings = [directive.goal for directive in program.directives]
    if any(goal == Struct("unknown", (Struct("fail"),)) for goal in settings):
        return
    imports = [
        goal for goal in settings if isinstance(goal, Struct) and goal.name in ("use_module", "consult")
    ]
    severity: Severity = "error"
    if any(str(goal) != "use_module(library(lists))" for goal in imports):
        severity = "warning"  # what a module defines cannot be seen from here
    columns = {} if vocabulary is None else vocabulary.by_predicate
    known = {*program.defined, *(column.signature for column in columns.values())}
    if vocabulary is not None and vocabulary.target is not None:
        known.add(vocabulary.target.signature)
    may_borrow = vocabulary is None and not any(map(is_question, program.clauses))
    for call in undefined_calls(program):
        if call.signature in known:
            continue
        if (
            may_borrow
            and len(call.args) <= 1
            and call.signature not in LEFT_OUT
            and not _is_slip(call, known)
        ):
            continue
        advice = LEFT_OUT.get(call.signature) or _advice(call, known, columns.get(call.name))
        yield program.source.diagnostic(call, f"undefined predicate {call.signature}", advice, severity)


def _is_slip(call: Struct, defined: Iterable[Signature]) -> bool:
    meant = nearest(call.name, (name for name, _ in defined), likeness=_SLIP_LIKENESS)
    if meant is None or meant == call.name:
        return meant is not None
    # `x1` beside `x2`, `unsafe` beside `safe` and `male` beside `female` are different names.
    numbered_alike = re.sub(r"\d", "", meant) == re.sub(r"\d", "", call.name)
    return abs(len(meant) - len(call.name)) <= 1 and not numbered_alike


def _advice(call: Struct, known: set[Signature], column: Column | None) -> str:
    if column is not None:
        name = Struct(column.predicate)
        usage = {
            Kind.BOOLEAN: f"{name} or \\+ {name}",
            Kind.CATEGORICAL: f"{column.atom(next(iter(column.values), 'value'))}",
            Kind.NUMERIC: f"{name}(X), X > 0",
        }
        return f"{name} is a {column.kind} column: write, for instance, {usage[column.kind]}"
    meant = nearest(call.name, sorted(name for name, _ in known))
    if meant is None:
        return "define it, or declare it as a column"
    options = sorted(signature for signature in known if signature.name == meant)
    return f"did you mean {' or '.join(map(str, options))}?"


def _check_values(program: Program, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    columns = {column.signature: column for column in (*vocabulary.columns, vocabulary.target) if column}
    for clause in program.clauses:
        for atom in (*(head.atom for head in clause.heads), *calls(clause)):
            column = columns.get(atom.signature)
            if column is None or not atom.args or isinstance(atom.args[0], Variable):
                continue
            (argument,) = atom.args
            if isinstance(argument, Number) and argument != (plain := value_term(argument.value)):
                message = f"{argument} matches no cell: a row's facts write it as {plain}"
                yield program.source.diagnostic(argument, message, f"write {plain}")
            elif column.kind is Kind.CATEGORICAL and term_value(argument) not in column.values:
                yield undefined_value(argument, column, program.source)
            elif column.kind is Kind.NUMERIC and not isinstance(argument, Number):
                yield program.source.diagnostic(
                    argument, f"{atom.name} is a numeric column, and {argument} is not a number"
                )


def undefined_value(
    argument: Term, column: Column, source: Source, severity: Severity = "error"
) -> Diagnostic:
    values = [str(value_term(value)) for value in column.values]
    meant = nearest(str(argument), values)
    listing = ", ".join(values[:12]) + (", ..." if len(values) > 12 else "")
    advice = f"did you mean {meant}?" if meant else f"its values are {listing}"
    return source.diagnostic(argument, f"{argument} is not a value of {column.predicate}", advice, severity)


def _check_arguments(program: Program) -> Iterator[Diagnostic]:
    """Warn of a constant that no head has at its place, where one is spelt nearly the same."""
    heads: defaultdict[tuple[Signature, int], set[Term]] = defaultdict(set)
    for atom in (head.atom for clause in program.clauses for head in clause.heads):
        for place, argument in enumerate(atom.args):
            heads[atom.signature, place].add(Variable("_") if isinstance(argument, Variable) else argument)
    for call in (call for clause in program.clauses for call in calls(clause)):
        for place, argument in enumerate(call.args):
            options = heads[call.signature, place]
            if not isinstance(argument, Struct) or argument.args or options & {argument, Variable("_")}:
                continue
            if len(options) <= 1000 and (
                meant := nearest(str(argument), sorted(map(str, options)), likeness=0.75)
            ):
                message = f"no clause of {call.signature} has {argument} here, so this goal always fails"
                yield program.source.diagnostic(argument, message, f"did you mean {meant}?", "warning")
