"""Predicates and values that nothing defines, each with the spelling that was probably meant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from neurorules.errors import Diagnostic, Severity
from neurorules.language.builtins import BUILTINS, LEFT_OUT, RESERVED
from neurorules.language.directives import (
    declares_vocabulary,
    import_advice,
    imported_library,
    library_predicates,
)
from neurorules.language.flow import Flow
from neurorules.language.goals import calls, goals, is_question, never_holds
from neurorules.language.matching import Values
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.spelling import is_misspelling, nearest
from neurorules.language.syntax import ListTerm, Number, Signature, String, Struct, Term, Variable
from neurorules.language.vocabulary import Column, Kind, Vocabulary, term_value, value_term


def check_names(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    columns = () if vocabulary is None else vocabulary.columns
    yield from _check_directives(program)
    yield from _check_clauses(program, {column.signature for column in columns})
    yield from _check_calls(program, vocabulary)
    if vocabulary is None:
        yield from _check_arguments(program)
    else:
        yield from _check_values(program, vocabulary)
        yield from _check_passed_values(program, vocabulary)


def undefined_calls(program: Program) -> list[Struct]:
    """The calls that no clause and no built-in can answer. Over a table, these read the columns."""
    defined = {
        head.atom.signature for clause in program.clauses if not never_holds(clause) for head in clause.heads
    }
    known = defined.union(RESERVED, library_predicates(program.directives))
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
    severity: Severity = "error"
    for directive, goal in zip(program.directives, settings, strict=True):
        if (
            isinstance(goal, Struct)
            and goal.name in ("use_module", "consult")
            and not imported_library(directive)
        ):
            severity = "warning"  # what a module defines cannot be seen from here
    columns = {} if vocabulary is None else vocabulary.by_predicate
    known = {*program.defined, *(column.signature for column in columns.values())}
    if vocabulary is not None and vocabulary.target is not None:
        known.add(vocabulary.target.signature)
    may_borrow = vocabulary is None and not any(map(is_question, program.clauses))
    advice: dict[Signature, str] = {}
    for call in undefined_calls(program):
        if call.signature in known or (program.relation and call.signature not in LEFT_OUT):
            continue
        if (
            may_borrow
            and len(call.args) <= 1
            and call.signature not in LEFT_OUT
            and not _is_slip(call, known)
        ):
            continue
        if (signature := call.signature) not in advice:
            advice[signature] = LEFT_OUT.get(signature) or _advice(call, known, columns.get(call.name))
        yield program.source.diagnostic(call, f"undefined predicate {signature}", advice[signature], severity)


def _is_slip(call: Struct, defined: Iterable[Signature]) -> bool:
    return any(name == call.name or is_misspelling(call.name, name) for name, _ in defined)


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
        return import_advice(call.signature) or "define it, or declare it as a column"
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
                yield _never_a_cell(argument, plain, program.source)
            elif column.kind is Kind.CATEGORICAL and term_value(argument) not in column.values:
                yield undefined_value(argument, column, program.source)
            elif column.kind is Kind.NUMERIC and not isinstance(argument, Number):
                yield program.source.diagnostic(
                    argument, f"{atom.name} is a numeric column, and {argument} is not a number"
                )


def _check_passed_values(program: Program, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """Constants that meet a cell through a variable: in `=`, in `member` or in a helper's facts.

    A helper may well list values that the column lacks, so only a near miss counts.
    """
    columns = {column.signature: column for column in vocabulary.columns if column.signature.arity}
    reads = [call for clause in program.clauses for call in calls(clause) if call.signature in columns]
    passed_on = dict.fromkeys(call.signature for call in reads if isinstance(call.args[0], Variable))
    flow = Flow(program.clauses if passed_on else ())
    checked = {id(call.args[0]) for call in reads}
    for column in map(columns.__getitem__, passed_on):
        group, values = flow.argument(column.signature), Values(column.values)
        known = {value for each, _ in group.arguments if each in columns for value in columns[each].values}
        written = set(map(term_value, group.terms))
        texts = [value for value in column.values if isinstance(value, str)]
        for term in (term for term in group.terms if id(term) not in checked):
            checked.add(id(term))
            value = term.text if isinstance(term, String) else term_value(term)
            if isinstance(term, Number) and term != (plain := value_term(term.value)):
                yield _never_a_cell(term, plain, program.source, "warning")
            elif value is None or (value in known and not isinstance(term, String)):
                continue
            elif (place := values.find(value)) is not None and column.values[place] not in written:
                yield undefined_value(term, column, program.source)
            elif any(is_misspelling(str(value), text) for text in texts if text not in written):
                yield undefined_value(term, column, program.source, "warning")


def _never_a_cell(number: Number, plain: Term, source: Source, severity: Severity = "error") -> Diagnostic:
    message = f"{number} matches no cell: a row's facts write it as {plain}"
    return source.diagnostic(number, message, f"write {plain}", severity)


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
    declared = {clause.heads[0].atom.signature for clause in program.clauses if never_holds(clause)}
    for atom in (head.atom for clause in program.clauses if not never_holds(clause) for head in clause.heads):
        for place, argument in enumerate(atom.args):
            heads[atom.signature, place].add(Variable("_") if isinstance(argument, Variable) else argument)
    for call in (call for clause in program.clauses for call in calls(clause)):
        for place, argument in enumerate(call.args):
            options = heads[call.signature, place]
            if not isinstance(argument, Struct) or argument.args or options & {argument, Variable("_")}:
                continue
            # The facts of a declared predicate are one row's, so its other values are no sign of a slip.
            likeness = 1 if call.signature in declared else 0.75
            few = options if len(options) <= 1000 else ()
            names = sorted(each.name for each in few if isinstance(each, Struct) and not each.args)
            if meant := nearest(argument.name, names, likeness=likeness):
                message = f"no clause of {call.signature} has {argument} here, so this goal always fails"
                yield program.source.diagnostic(
                    argument, message, f"did you mean {Struct(meant)}?", "warning"
                )
