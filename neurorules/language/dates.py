"""Dates in rules. A date is the number that reads like it: 20240131, or 20240131.1430 with a time of day.

Such numbers are in the order of their dates, so ProbLog compares them rightly. Most numbers between two of
them are no date, and their difference is no count of days: the functions here know the calendar.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import TypeVar

from neurorules.language.flow import Flow, Group, rewritten
from neurorules.language.goals import CallGraph
from neurorules.language.source import Source
from neurorules.language.syntax import (
    Clause,
    Directive,
    ListTerm,
    Node,
    Number,
    Signature,
    Statement,
    Struct,
    Term,
)
from neurorules.language.vocabulary import Column, Kind, Value, plain_number, value_term

_Cell = TypeVar("_Cell")

_FIRST = datetime(1000, 1, 1)
_DAYS = (datetime.max - _FIRST).days + 1
_DAY_SECONDS = 86_400
_ISO = re.compile(r"\d{4}-\d\d?-\d\d?(?![\d]|\.\d)")
_OTHER_ORDER = re.compile(r"\d\d?([-/])\d\d?\1\d{4}(?!\d)|\d{4}/\d\d?/\d\d?(?!\d)")
OPERATORS = frozenset({"+", "-", "*", "/", "//", "mod", "**", "^"})
_ANY_DATES = Column("date", "date", Kind.NUMERIC, date=True)
ADVICE = "write a date as 2024-01-31, or with a time as '2024-01-31 14:30'"


def date_number(moment: datetime) -> int | float:
    return plain_number(float(f"{moment.year}{moment:%m%d.%H%M%S}"))


def date_text(number: float) -> str | None:
    """`2024-01-31` or `2024-01-31 14:30:00`, if the number is a date."""
    if 1e7 <= number < 1e8 and float(digits := f"{number:.6f}") == number:
        with suppress(ValueError):
            day = (int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
            moment = datetime(*day, int(digits[9:11]), int(digits[11:13]), int(digits[13:]))
            return str(moment).removesuffix(" 00:00:00")
    return None


def cell_value(column: Column, value: _Cell) -> _Cell | str:
    """A cell or a threshold as people write it: a date as its text, and anything else as it is."""
    return (column.date and isinstance(value, int | float) and date_text(value)) or value


def cell_term(column: Column, value: Value) -> Term:
    """A cell or a threshold as it stands in a rule."""
    if column.date and not isinstance(value, str) and (text := date_text(value)):
        return Number(plain_number(value), date=f"'{text}'" if " " in text else text)
    return value_term(value)


def date_at_most(number: float, time: bool = False) -> int | float:
    """The last day, or with `time` the last second, that is not after any number."""
    return _date_at(_rank(number, time, right=True) - 1, time)


def date_before(number: float, time: bool = False) -> int | float:
    return _date_at(_rank(number, time, right=False) - 1, time)


def date_at_least(number: float, time: bool = False) -> int | float:
    return _date_at(_rank(number, time, right=False), time)


def date_after(number: float, time: bool = False) -> int | float:
    return _date_at(_rank(number, time, right=True), time)


def days(number: float) -> float:
    """A date as a count of days, for distances and midpoints. `from_days` is the way back."""
    return (_rank(number, True, right=True) - 1) / _DAY_SECONDS


def from_days(count: float, time: bool = False) -> int | float:
    return _date_at(round(count * _DAY_SECONDS) // (1 if time else _DAY_SECONDS), time)


@lru_cache(maxsize=1 << 14)
def _rank(number: float, time: bool, *, right: bool) -> int:
    ticks = range(_DAYS * _DAY_SECONDS if time else _DAYS)
    return (bisect_right if right else bisect_left)(ticks, number, key=partial(_date_at, time=time))


def _date_at(tick: int, time: bool) -> int | float:
    step = 1 if time else _DAY_SECONDS
    return date_number(_FIRST + timedelta(seconds=max(0, min(tick * step, _DAYS * _DAY_SECONDS - step))))


def with_dates(statements: Sequence[Statement], source: Source) -> list[Statement]:
    """Read `2024-01-31` as a date in rules over a table. In any other program it is ProbLog's subtraction."""
    if not re.search(r"[-/]\d\d?[-/]\d", source.text):  # a quick look for any form of date
        return list(statements)
    clauses = [statement for statement in statements if isinstance(statement, Clause)]
    flow, lines = Flow(clauses), source.text.split("\n")
    dated = {flow.argument(Signature(name, 1)) for name in _date_columns(statements)}

    def spelt(node: Node, form: re.Pattern[str]) -> str:
        """The text of this form that starts at a number."""
        place = node.position if isinstance(node, Number) else None
        return found[0] if place and (found := form.match(lines[place.line - 1], place.column - 1)) else ""

    def change(node: Node) -> Term | None:
        match node:
            case Struct("-", (Struct("-", (year, _)), _)) if text := spelt(year, _ISO):
                return _date(text, year, source)
            case Struct(text, ()) if _ISO.match(text) and (
                flow.of(node).is_computed or flow.of(node) in dated
            ):
                return _date(text, node, source)
            case Struct(name, (_, _) as sides) if name in OPERATORS and any(map(change, sides)):
                raise source.error(node, "a date can be compared, but not computed with")
            case Number() if text := spelt(node, _ISO):
                raise source.error(node, f"the date {text} can be compared, but not computed with")
            case Number() if text := spelt(node, _OTHER_ORDER):
                raise source.error(node, f"{text} is not a date here", f"{ADVICE}; put spaces in arithmetic")
        return None

    if not _reads_a_table(statements, flow):
        return list(statements)
    return [rewritten(each, change) if isinstance(each, Clause) else each for each in statements]


def _date_columns(statements: Sequence[Statement]) -> Iterator[str]:
    for statement in statements:
        match statement:
            case Directive(Struct("column", (Struct(name), _, ListTerm(options)))):
                if Struct("date") in options or Struct("time") in options:
                    yield name


def _reads_a_table(statements: Sequence[Statement], flow: Flow) -> bool:
    """Whether it declares a column, or compares the one argument of a predicate that it does not define."""
    declared = (each.goal for each in statements if isinstance(each, Directive))
    clauses = [each for each in statements if isinstance(each, Clause)]
    graph = CallGraph(clauses)
    return any(isinstance(goal, Struct) and goal.name == "column" for goal in declared) or any(
        called.arity == 1 and called not in graph.callees and _is_ordered(flow.argument(called))
        for called in graph.callers
    )


def _is_ordered(group: Group) -> bool:
    return group.is_computed or any(isinstance(term, Struct) and term.name == "-" for term in group.terms)


def _date(text: str, node: Node, source: Source) -> Term:
    number = 0.0
    if found := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?", text):
        number = float("{}{:0>2}{:0>2}.{:0>2}{}{}".format(*found.groups("00")))
    if date_text(number) is None:
        raise source.error(node, f"there is no date {text}", ADVICE)
    return replace(cell_term(_ANY_DATES, number), position=node.position)
