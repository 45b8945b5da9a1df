"""Warnings for clauses that run, but probably do not say what their author meant."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache
from typing import TypeAlias

from neurorules.errors import Diagnostic
from neurorules.language.builtins import QUESTIONS
from neurorules.language.flow import Flow, Group
from neurorules.language.goals import ARITHMETIC_TESTS, CallGraph, calls, goals, is_question, never_holds
from neurorules.language.matching import find_value, name_key
from neurorules.language.program import Program
from neurorules.language.spelling import is_misspelling, nearest
from neurorules.language.syntax import (
    Clause,
    Head,
    Node,
    Number,
    Signature,
    Struct,
    Term,
    Variable,
    negation,
    variables,
)
from neurorules.language.vocabulary import Column, Value, Vocabulary, value_term

# A place, what is wrong there, and what to write.
_Slip: TypeAlias = tuple[Node, str, str]

_MATCHES = {"=": "=:=", "==": "=:=", "\\=": "=\\=", "\\==": "=\\="}
_CONSTANTS = ("e", "epsilon", "inf", "nan", "pi")
# Spellings are compared pair by pair.
_MOST_PAIRS = 20_000


def check_slips(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    declared = [*vocabulary.columns, vocabulary.target] if vocabulary else []
    columns = {column.signature: column for column in declared if column}
    inputs = {column.signature for column in vocabulary.columns} if vocabulary else set()
    slips = [*_lone_variables(program, columns), *_unused_facts(program, inputs), *_repeated_choices(program)]
    for clause in program.clauses:
        slips += _single_colons(clause)
        if clause.body:
            slips += [*_comparisons(clause), *_contradictions(clause, inputs)]
    return (program.source.diagnostic(*slip, "warning") for slip in slips)


def _lone_variables(program: Program, columns: dict[Signature, Column]) -> Iterator[_Slip]:
    """A variable that occurs once matches anything. It may be a value that lacks its quotes, or misspelt."""
    lone: list[tuple[Clause, Variable, list[str]]] = []
    ground_facts: set[Signature] = set()
    for clause in program.clauses:
        found = variables(clause)
        if not found and not clause.body and not is_question(clause):
            ground_facts.add(clause.heads[0].atom.signature)
        names = [each.name for each in found]
        for place, variable in enumerate(found):
            if len(variable.name) > 1 and variable.name[0] != "_" and names.count(variable.name) == 1:
                lone.append((clause, variable, names[:place]))
    flow = Flow(program.clauses if lone else ())
    values = cache(lambda group: _values_in(group, columns))
    for clause, variable, earlier in lone:
        group, atom = flow.of(variable), clause.heads[0].atom
        matches_all = f"{variable} is a variable, so it matches any value"
        known = ["true", "false"] if atom.signature == ("evidence", 2) else values(group)
        is_among_facts = not clause.body and atom.signature in ground_facts and variable in atom.args
        if variable in goals(clause.body):
            yield variable, f"{variable} is a variable, not a goal", f"did you mean {variable.name.lower()}?"
        elif (found_at := find_value(variable.name, known)) is not None:
            yield variable, matches_all, f"did you mean {value_term(known[found_at])}?"
        elif meant := next((name for name in earlier if is_misspelling(variable.name, name)), None):
            yield variable, f"the variable {variable} occurs only here", f"did you mean {meant}?"
        elif len(variable.name) > 2 and (is_among_facts or _may_be_a_cell(variable, group, program, columns)):
            yield variable, matches_all, f"did you mean '{variable}'? Write _ for any value"


def _values_in(group: Group, columns: dict[Signature, Column]) -> list[Value]:
    written = [term.name for term in group.terms if isinstance(term, Struct) and not term.args]
    cells = [value for called, _ in group.arguments if called in columns for value in columns[called].values]
    return list(dict.fromkeys([*written, *cells]))


def _may_be_a_cell(
    variable: Variable, group: Group, program: Program, declared: Container[Signature]
) -> bool:
    """Whether it meets a column that is left to the table, and is not named after that column."""
    return not program.relation and any(
        called.arity == 1
        and called not in program.defined
        and called not in declared
        and nearest(name_key(variable.name), [name_key(called.name)], likeness=0.5) is None
        for called, _ in group.arguments
    )


def _unused_facts(program: Program, inputs: set[Signature]) -> Iterator[_Slip]:
    """Facts that nothing calls, beside a predicate that is called and has nearly their signature."""
    graph = CallGraph(program.clauses)
    stated: dict[Signature, Struct] = {}
    for clause in program.clauses:
        if not never_holds(clause) and not is_question(clause):
            for head in clause.heads:
                stated.setdefault(head.atom.signature, head.atom)
    # An export declares each column with `fail`.
    columns = inputs | (program.defined - stated.keys() - QUESTIONS)
    used = [each for each in graph.callers if each in columns or each in stated] + sorted(QUESTIONS)
    unused = [each for each in stated if each not in graph.callers and not graph.callees[each]]
    for signature in unused if len(unused) * len(used) <= _MOST_PAIRS else ():
        for called in used:
            may_be_misspelt = called in columns or called.arity == signature.arity
            if called.name == signature.name or (
                may_be_misspelt and is_misspelling(signature.name, called.name)
            ):
                message, advice = f"nothing uses {signature}", f"did you mean {called}?"
                if called in columns:
                    message += f": the column is {called}"
                    if not called.arity:
                        advice = (
                            f"write `{Struct(called.name)}.` where it is true, and nothing where it is false"
                        )
                yield stated[signature], message, advice
                break


def _single_colons(clause: Clause) -> Iterator[_Slip]:
    match clause.heads:
        case [Head(Struct(":", (Number(float()) as chance, atom)), None), *_]:
            yield clause, "a single `:` gives no probability", f"write {chance}::{atom}"


def _repeated_choices(program: Program) -> Iterator[_Slip]:
    seen: set[Clause] = set()
    for clause in program.clauses:
        if clause.heads[0].probability is not None:
            if clause in seen:
                yield (
                    clause,
                    "this clause is stated twice, and each copy is a chance of its own",
                    "remove one",
                )
            seen.add(clause)


def _comparisons(clause: Clause) -> Iterator[_Slip]:
    """Tests that are written as in Python or SQL, and mean something else here."""
    for goal in calls(clause):
        match goal:
            case Struct(test, (Struct(name, ()), right)) if (
                test in ARITHMETIC_TESTS and name not in _CONSTANTS
            ):
                advice = f"for a column, write {Struct(name)}(X), X {test} {right}"
                yield goal, f"{Struct(name)} is not a number", advice
            case Struct(test, (_, Struct(name, ()) as word)) if (
                test in ARITHMETIC_TESTS and name not in _CONSTANTS
            ):
                yield (
                    goal,
                    f"{word} is not a number",
                    "a variable starts with a capital, and a number has no quotes",
                )
            case Struct(test, (Struct(name, ()) as left, right)) if test in _MATCHES and not variables(right):
                read = Struct(name, (right,))
                meant = read if test in ("=", "==") else negation(read)
                yield goal, f"`{test}` compares the word {left} itself", f"for a column, write {meant}"
            case Struct(test, (side, Number()) | (Number(), side)) if test in _MATCHES and _is_arithmetic(
                side
            ):
                message = f"`{test}` compares terms, so it does not work out {side}"
                yield goal, message, f"write `{_MATCHES[test]}` to compare numbers"


def _is_arithmetic(term: Term) -> bool:
    return isinstance(term, Struct) and len(term.args) == 2 and term.name in ("+", "-", "*", "/", "mod")


def _contradictions(clause: Clause, inputs: set[Signature]) -> Iterator[_Slip]:
    """Two goals of a body that cannot both hold. Often `,` stands where `;` was meant."""
    earlier: set[Struct] = set()
    cells: dict[Signature, Struct] = {}
    bounds: dict[tuple[str, bool], tuple[float, Struct]] = defaultdict(lambda: (-math.inf, Struct("true")))
    for goal in (goal for goal in clause.body if isinstance(goal, Struct)):
        opposite = goal.args[0] if goal.signature == ("\\+", 1) else negation(goal)
        rival = opposite if opposite in earlier and not variables(goal) else None
        earlier.add(goal)
        match goal:
            case Struct(_, (Struct() | Number(),)) if goal.signature in inputs:
                rival = rival if cells.setdefault(goal.signature, goal) == goal else cells[goal.signature]
            case Struct("<" | "=<" | ">" | ">=" as test, (Variable(name), Number(value))):
                # An upper bound on a variable is a lower bound on its negative.
                is_lower = test.startswith(">")
                bound = value if is_lower else -value
                limit, other = bounds[name, not is_lower]
                if bound > -limit or (bound == -limit and {test, other.name} != {"=<", ">="}):
                    rival = other
                if bound > bounds[name, is_lower][0]:
                    bounds[name, is_lower] = bound, goal
        if rival is not None:
            yield goal, f"this rule never fires: {rival} and {goal} cannot both hold", "write `;` for 'or'"
            return
