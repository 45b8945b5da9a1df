"""Warnings for clauses that run, but probably do not say what their author meant."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from neurorules.errors import Diagnostic
from neurorules.language.flow import Flow
from neurorules.language.goals import CallGraph, calls, is_question, never_holds
from neurorules.language.matching import find_value, name_key
from neurorules.language.program import Program
from neurorules.language.spelling import is_misspelling, nearest
from neurorules.language.syntax import Clause, Node, Number, Signature, Struct, Variable, negation, variables
from neurorules.language.vocabulary import Column, Value, Vocabulary, value_term

# A place, what is wrong there, and what to write.
_Slip: TypeAlias = tuple[Node, str, str]

_MATCHES = {"=": "=:=", "==": "=:=", "\\=": "=\\=", "\\==": "=\\="}


def check_slips(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    declared = [*vocabulary.columns, vocabulary.target] if vocabulary else []
    columns = {column.signature: column for column in declared if column}
    inputs = {column.signature for column in vocabulary.columns} if vocabulary else set()
    slips = [*_lone_variables(program, columns), *_unused_facts(program, inputs), *_repeated_choices(program)]
    for clause in program.clauses:
        if clause.body:
            slips += [*_unevaluated_arithmetic(clause), *_contradictions(clause, inputs)]
    return (program.source.diagnostic(*slip, "warning") for slip in slips)


def _lone_variables(program: Program, columns: dict[Signature, Column]) -> Iterator[_Slip]:
    """A variable that occurs once matches anything. It may be a value that lacks its quotes, or misspelt."""
    lone: list[tuple[Variable, Iterable[str]]] = []
    for clause in program.clauses:
        found = [each for each in variables(clause) if not each.name.startswith("_")]
        uses = Counter(each.name for each in found)
        for place, variable in enumerate(found):
            if uses[variable.name] == 1 and len(variable.name) > 1:
                lone.append((variable, [each.name for each in found[:place]]))
    flow = Flow(program.clauses if lone else ())
    for variable, others in lone:
        group = flow.of(variable)
        values: list[Value] = [
            term.name for term in group.terms if isinstance(term, Struct) and not term.args
        ]
        values += [
            value for called, _ in group.arguments if called in columns for value in columns[called].values
        ]
        is_unknown_column = any(
            called.arity == 1
            and called not in program.defined
            and called not in columns
            and nearest(name_key(variable.name), [name_key(called.name)], likeness=0.5) is None
            for called, _ in group.arguments
        )
        if (meant := _value_spelt_like(variable.name, values)) is not None:
            yield variable, f"{variable} is a variable, so it matches any value", f"did you mean {meant}?"
        elif meant := next((name for name in others if is_misspelling(variable.name, name)), None):
            yield variable, f"the variable {variable} occurs only here", f"did you mean {meant}?"
        elif is_unknown_column and len(variable.name) > 3 and not program.relation:
            advice = f"did you mean '{variable}'? Write _ for any value"
            yield variable, f"{variable} is a variable, so it matches any value", advice


def _value_spelt_like(name: str, values: list[Value]) -> str | None:
    distinct = list(dict.fromkeys(values))
    return None if (place := find_value(name, distinct)) is None else str(value_term(distinct[place]))


def _unused_facts(program: Program, inputs: set[Signature]) -> Iterator[_Slip]:
    """Facts that nothing calls, beside a predicate that is called and has nearly their signature."""
    graph = CallGraph(program.clauses)
    stated: dict[Signature, Struct] = {}
    for clause in reversed(program.clauses):
        if not never_holds(clause) and not is_question(clause):
            stated |= {head.atom.signature: head.atom for head in clause.heads}
    for signature, atom in stated.items():
        if signature in graph.callers or graph.callees[signature]:
            continue
        for called in graph.callers:
            # An export declares each column with `fail`.
            is_column = called in inputs or (called in program.defined and called not in stated)
            is_known = is_column or called in stated
            if is_known and (
                called.name == signature.name or (is_column and is_misspelling(signature.name, called.name))
            ):
                subject = "the column is" if is_column else "the rules call"
                usage = f"write `{Struct(called.name)}.` where it is true, and nothing where it is false"
                advice = usage if is_column and not called.arity else f"did you mean {called}?"
                yield atom, f"nothing uses {signature}: {subject} {called}", advice
                break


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


def _unevaluated_arithmetic(clause: Clause) -> Iterator[_Slip]:
    for goal in calls(clause):
        if (
            goal.name in _MATCHES
            and len(goal.args) == 2
            and any(isinstance(side, Number) for side in goal.args)
        ):
            for side in goal.args:
                if (
                    isinstance(side, Struct)
                    and len(side.args) == 2
                    and side.name in ("+", "-", "*", "/", "mod")
                ):
                    message = f"`{goal.name}` compares terms, so it does not work out {side}"
                    yield goal, message, f"write `{_MATCHES[goal.name]}` to compare numbers"


def _contradictions(clause: Clause, inputs: set[Signature]) -> Iterator[_Slip]:
    """Two goals of a body that cannot both hold. Often `,` stands where `;` was meant."""
    goals = [goal for goal in clause.body if isinstance(goal, Struct)]
    earlier: set[Struct] = set()
    cells: dict[Signature, Struct] = {}
    bounds: dict[tuple[str, bool], tuple[float, Struct]] = defaultdict(lambda: (-math.inf, Struct("true")))
    for goal in goals:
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
