"""Rules that take a column of dates for a quantity, or compare it with something that is no date."""

from __future__ import annotations

from collections.abc import Iterator

from neurorules.errors import Diagnostic, Severity
from neurorules.language.dates import ADVICE, OPERATORS
from neurorules.language.flow import Flow
from neurorules.language.goals import ARITHMETIC_TESTS
from neurorules.language.program import Program
from neurorules.language.syntax import Number, String, Struct, Term, Variable, variables, walk
from neurorules.language.vocabulary import Vocabulary

_FIRST_YEAR, _FIRST_DATE, _LAST_DATE = 1000, 10000101, 99991232


def check_dates(program: Program, vocabulary: Vocabulary | None) -> Iterator[Diagnostic]:
    columns = [column for column in vocabulary.columns if column.date] if vocabulary else []
    flow, report = Flow(program.clauses if columns else ()), program.source.diagnostic
    for column in columns:
        group = flow.argument(column.signature)
        for goal in {id(goal): goal for goal in group.uses}.values():
            if goal.name not in ARITHMETIC_TESTS and goal.name != "is":
                continue
            operations = (node for node in walk(goal) if isinstance(node, Struct) and node.name in OPERATORS)
            operands = (each for operation in operations for each in operation.args)
            if any(isinstance(each, Variable) and flow.of(each) is group for each in operands):
                message = f"arithmetic on {column.predicate} does not count days: it sees 20240131"
                yield report(goal, message, "add a column of days to the table", "warning")
            for cell, other in (goal.args, goal.args[::-1]):
                if isinstance(cell, Variable) and flow.of(cell) is group and (severity := _no_date(other)):
                    yield report(
                        other, f"{column.predicate} holds dates, and {other} is not one", ADVICE, severity
                    )


def _no_date(term: Term) -> Severity | None:
    """An error for what was meant as a date, such as 2024 or 31/01/24. `D > 0` may be meant as it stands."""
    numbers = [node.value for node in walk(term) if isinstance(node, Number)]
    if variables(term) or any(_FIRST_DATE <= number <= _LAST_DATE for number in numbers):
        return None
    if isinstance(term, Number):
        return "error" if _FIRST_YEAR <= term.value < _FIRST_DATE else "warning"
    is_text = isinstance(term, String) or (isinstance(term, Struct) and term.name[:1].isdigit())
    return "error" if is_text or len(numbers) > 1 else None
