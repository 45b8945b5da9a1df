"""Warnings for the places in a program where ProbLog 2.3.0, and so DeepProbLog, may answer otherwise."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cached_property

from neurorules.errors import Diagnostic
from neurorules.language.checks import undefined_calls
from neurorules.language.flow import Flow, Group
from neurorules.language.goals import ARITHMETIC_TESTS, COLLECTORS, calls, goals, subgoals
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    ListTerm,
    Node,
    Number,
    String,
    Struct,
    Term,
    Variable,
    variables,
    walk,
)
from neurorules.language.vocabulary import Kind

# What ProbLog does in each kind of case, and what to write instead.
_WARNINGS = {
    "order": (
        "ProbLog orders numbers and quoted atoms by their text, so 10 comes before 9",
        "compare numbers with `<`, and give atoms names that need no quotes",
    ),
    "collected": ("ProbLog may collect the answers of rules in another order", "sort the list"),
    "decimals": ("ProbLog rounds a number to 15 decimal places", "use a larger unit"),
    "numeral": ("ProbLog takes a quoted number, such as '1', for that number", "leave out the quotes"),
    "unlikely": ("ProbLog takes a probability under 1e-9 for 0, even where the evidence rests on it", ""),
    "string": ("in ProbLog a string is not atomic", "use an atom in single quotes"),
    "float": ("ProbLog tells 2.0 from 2, which is how a row's facts write it", "compare numbers with `=:=`"),
    "rounded": (
        "ProbLog rounds the result of `is` to 15 decimal places, so a row right on a threshold may differ",
        "put the expression in the comparison, as in `X + Z > 0.3`",
    ),
    "between": ("ProbLog's between/3 stops with an error on a cell that is not whole", "use `>=` and `=<`"),
    "undefined": (
        "ProbLog stops with an error on a row where this has no value; here it fails",
        "test the cell first, as in `Z > 0, X / Z > 2`",
    ),
    "min_member/2": ("ProbLog's min_member/2 can give an item that is not the least", "use min_list/2"),
    "list_to_set/2": ("ProbLog's list_to_set/2 fails on an empty list", "use sort/2"),
    "append/2": ("ProbLog's append/2 may never end", "use append/3"),
}
_ARITHMETIC = ARITHMETIC_TESTS | {"is"}
_ORDERING = frozenset({"@<", "@=<", "@>", "@>=", "compare", "sort", "max_member"})
_ORDER_BLIND = {"length", "sum_list", "max_list", "min_list", "member", "memberchk", "sort", "subset"}
# The argument in which each yields a number.
_COUNTING = {
    **dict.fromkeys(("is", "nth0", "nth1"), 0),
    **dict.fromkeys(("between", "succ", "plus", "length", "sum_list", "numlist"), -1),
}
# The operand of each that must not be just any number.
_PARTIAL = {
    **dict.fromkeys(("log", "log10", "sqrt", "asin", "acos"), 0),
    **dict.fromkeys(("/", "//", "div", "mod", "rem"), 1),
}
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")
_DECIMALS = 15
_SMALLEST_PROBABILITY = 1e-9


def differences(program: Program) -> list[Diagnostic]:
    """One warning for each kind of difference, at its first place."""
    finder, firsts = _Finder(program), dict[str, Node]()
    for clause in program.clauses:
        for kind, node in finder.in_clause(clause):
            firsts.setdefault(kind, node)
    return [program.source.diagnostic(node, *_WARNINGS[kind], "warning") for kind, node in firsts.items()]


class _Finder:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.has_evidence = any(name == "evidence" for name, _ in program.defined)
        self.ruled = {head.atom.signature for each in program.clauses if each.body for head in each.heads}
        self.read = {call.signature for call in undefined_calls(program) if len(call.args) == 1}

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.program.clauses)

    @cached_property
    def columns(self) -> set[Group]:
        return set(map(self.flow.argument, self.read))

    def in_clause(self, clause: Clause) -> Iterator[tuple[str, Node]]:
        for goal in calls(clause):
            if goal.signature not in self.program.defined and (kind := self._of_call(goal, clause)):
                yield kind, goal
        for part in (*(head.atom for head in clause.heads), *clause.body):
            yield from ((kind, node) for node in walk(part) if (kind := self._of_term(node, clause)))
        for head in clause.heads if self.has_evidence else ():
            if isinstance(head.probability, Number) and 0 < head.probability.value < _SMALLEST_PROBABILITY:
                yield "unlikely", head

    def _of_call(self, goal: Struct, clause: Clause) -> str | None:
        match goal:
            case Struct(name, (_, *_, last)) if name in _ORDERING and not self._only_plain_atoms(last):
                return "order"
            case Struct("atomic", (term,)) if String in map(type, self.flow.of(term).terms):
                return "string"
            case Struct("between", (_, _, term)) if self.flow.of(term) in self.columns:
                return "between"
            case Struct(name, (_, _)) if name in _ARITHMETIC and self._may_be_undefined(goal, clause):
                return "undefined"
            case Struct("is", (_, Struct(_, (_, *_)) as expression)) if self._has_fractions(expression):
                return "rounded"
        return str(goal.signature) if str(goal.signature) in _WARNINGS else None

    def _of_term(self, node: Node, clause: Clause) -> str | None:
        match node:
            case Number(float(value)) if not math.isclose(round(value, _DECIMALS), value):
                return "decimals"
            case Number(float(value)) if value.is_integer() and self._is_of_cells(node):
                return "float"
            case Struct(name, ()) if _NUMERAL.fullmatch(name) and self._meets_numbers(node):
                return "numeral"
            case Struct(name, (_, _, _)) if name in COLLECTORS and self._order_shows(node, clause):
                return "collected"
        return None

    def _only_plain_atoms(self, term: Term) -> bool:
        """Whether all that can stand here is made of names that are written as they are."""
        group = self.flow.of(term)
        if group in self.columns or self._meets_numbers(term):
            return False
        names = (Struct(each.name) if isinstance(each, Struct) else each for each in group.terms)
        return all(isinstance(name, ListTerm) or str(name)[0].isalpha() for name in names)

    def _meets_numbers(self, term: Term) -> bool:
        group = self.flow.of(term)
        counts = (goal.args[_COUNTING[goal.name]] for goal in group.uses if goal.name in _COUNTING)
        return Number in map(type, group.terms) or group in map(self.flow.of, counts)

    def _order_shows(self, collector: Struct, clause: Clause) -> bool:
        """Whether it collects through a rule, into a list that goes to more than counting or searching."""
        inner = goals(subgoals(collector) or ())
        if not any(isinstance(goal, Struct) and goal.signature in self.ruled for goal in inner):
            return False
        result = collector.args[2]
        blind = sum(goal.args.count(result) for goal in calls(clause) if goal.name in _ORDER_BLIND)
        if isinstance(result, Variable):
            return result.name != "_" and variables(clause).count(result) > blind + 1
        return result != ListTerm()

    def _may_be_undefined(self, goal: Struct, clause: Clause) -> bool:
        """Whether it divides by a cell, or the like, that no earlier comparison has looked at."""
        operands = [
            node.args[_PARTIAL[node.name]]
            for node in walk(goal)
            if isinstance(node, Struct) and _PARTIAL.get(node.name, math.inf) < len(node.args)
        ]
        if not (operands and self.read):
            return False
        earlier = calls(clause)[: calls(clause).index(goal)]
        tested = {each for test in earlier if test.name in ARITHMETIC_TESTS for each in variables(test)}
        return any(
            self._is_of_cells(each) for term in operands for each in variables(term) if each not in tested
        )

    def _has_fractions(self, expression: Term) -> bool:
        """Whether it computes with a cell that need not be whole."""
        declared = self.program.vocabulary.columns if self.program.vocabulary else ()
        numeric = self.read - {each.signature for each in declared if each.kind is not Kind.NUMERIC}
        groups = set(map(self.flow.argument, numeric))
        return any(self.flow.of(each) in groups for each in variables(expression) if groups)

    def _is_of_cells(self, term: Term) -> bool:
        """Whether a cell, or a number computed from one, can stand here."""
        if not self.read:
            return False
        group = self.flow.of(term)
        results = (goal for goal in group.uses if goal.name == "is" and self.flow.of(goal.args[0]) is group)
        sources = (self.flow.of(each) for goal in results for each in variables(goal))
        return not self.columns.isdisjoint([group, *sources])
