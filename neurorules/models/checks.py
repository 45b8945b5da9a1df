"""The mistakes in a program, alone or against a table."""

from __future__ import annotations

from typing import Any

from neurorules.errors import Diagnostic, ProgramError
from neurorules.formats.tables import Table, infer_vocabulary
from neurorules.language import checks
from neurorules.language.goals import never_holds
from neurorules.language.program import Program
from neurorules.language.vocabulary import Vocabulary
from neurorules.models.data import to_table
from neurorules.tabular.lint import likely_slips
from neurorules.tabular.rules import bind_program
from neurorules.tabular.usage import compared_columns
from neurorules.tabular.vocabulary import respelt


def check_program(program: Program, data: Any = None) -> list[Diagnostic]:
    vocabulary = program.vocabulary or (None if data is None else _vocabulary_of(to_table(data), program))
    found = checks.check(program if vocabulary is None else respelt(program, vocabulary), vocabulary)
    if vocabulary and vocabulary.target and not any(each.severity == "error" for each in found):
        try:
            found = checks.with_slips(
                found, checks.each_once(likely_slips(bind_program(program, vocabulary)))
            )
        except ProgramError as error:
            found = checks.with_slips(error.diagnostics, found)
    return sorted(found, key=lambda each: (each.line, each.column))


def undeclared_columns(program: Program) -> list[str]:
    calls = [] if program.vocabulary else checks.undefined_calls(program)
    return list(dict.fromkeys(str(call.signature) for call in calls))


def _vocabulary_of(table: Table, program: Program) -> Vocabulary:
    """All of the table's columns and no further values, so that a slip in either shows."""
    stated = {
        head.atom.name for clause in program.clauses if not never_holds(clause) for head in clause.heads
    }
    compared = compared_columns([program])
    named = dict(zip(table.predicates, table.header, strict=True))
    target = next((header for predicate, header in named.items() if predicate in stated), None)
    kinds = {header: "numeric" for predicate, header in named.items() if predicate in compared}
    return infer_vocabulary(table, target, kinds=kinds)
