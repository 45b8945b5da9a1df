"""Mistakes that parse: in names, in probabilities and in variables, and likely slips."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from neurorules.errors import Diagnostic, ProgramError
from neurorules.language.checks.dates import check_dates
from neurorules.language.checks.names import check_names, undefined_calls
from neurorules.language.checks.probabilities import check_probabilities
from neurorules.language.checks.slips import check_slips
from neurorules.language.checks.variables import check_variables
from neurorules.language.program import Program
from neurorules.language.vocabulary import Vocabulary

__all__ = ["check", "each_once", "require_runnable", "undefined_calls", "with_slips"]

_NUMBER = re.compile(r"(?<![\w/])-?\d[\d.e-]*\b")
_LINES_SHOWN = 5


def check(program: Program, vocabulary: Vocabulary | None = None) -> list[Diagnostic]:
    """Every error and warning, in reading order. A given vocabulary stands in for the program's own."""
    vocabulary = vocabulary or program.vocabulary
    slips = [*check_slips(program, vocabulary), *check_dates(program, vocabulary)]
    mistakes = [*check_names(program, vocabulary), *check_probabilities(program), *check_variables(program)]
    return each_once(with_slips(mistakes, slips))


def with_slips(mistakes: Sequence[Diagnostic], slips: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Both. A slip at the place of a mistake is its likely cause, so it only lends that its advice."""
    advice = {(slip.line, slip.column): slip.suggestion for slip in slips if slip.line and slip.suggestion}
    places = {(each.line, each.column) for each in mistakes if each.line}
    return [
        *(
            replace(each, suggestion=advice.get((each.line, each.column), each.suggestion))
            for each in mistakes
        ),
        *(slip for slip in slips if (slip.line, slip.column) not in places),
    ]


def require_runnable(program: Program, vocabulary: Vocabulary | None = None) -> None:
    """Raise for faulty names, probabilities and dates. An unsafe variable may never be reached."""
    vocabulary = vocabulary or program.vocabulary
    found = (
        *check_names(program, vocabulary),
        *check_probabilities(program),
        *check_dates(program, vocabulary),
    )
    if errors := [diagnostic for diagnostic in found if diagnostic.severity == "error"]:
        raise ProgramError(*each_once(errors))


def each_once(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """In reading order. Findings that differ in their place or in a number become one, with a count."""
    alike: dict[tuple[str, str, str], list[Diagnostic]] = defaultdict(list)
    for each in sorted(diagnostics, key=lambda each: (each.line, each.column)):
        alike[each.file, each.severity, _NUMBER.sub("#", each.message)].append(each)
    return [_counted(*repeats) for repeats in alike.values()]


def _counted(first: Diagnostic, *repeats: Diagnostic) -> Diagnostic:
    if not repeats:
        return first
    lines = list(dict.fromkeys(each.line for each in (first, *repeats) if each.line))
    shown = ", ".join(map(str, lines[:_LINES_SHOWN])) + (", ..." if lines[_LINES_SHOWN:] else "")
    where = f", on line{'s' if lines[1:] else ''} {shown}" if lines else ""
    return replace(first, message=f"{first.message} ({1 + len(repeats):,} times{where})")
