"""The vocabulary of a table: how its columns and its target appear in rules."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from neurorules.language.syntax import Number, Signature, Struct, Term

Value: TypeAlias = str | int | float
"""A category. Text becomes an atom, quoted where it must be; a whole number is always an `int`."""


class Kind(StrEnum):
    BOOLEAN = "boolean"
    CATEGORICAL = "categorical"
    NUMERIC = "numeric"


@dataclass(frozen=True)
class Column:
    """One column of a table.

    `name` is its header as the user spelt it, and `predicate` its name in rules. `values` lists the
    categories of a categorical column; where all are numbers, rules may also compare them.
    For a Boolean column it holds the table's spellings of false and true, such as `("no", "yes")`.
    `optional` says that a cell may be missing, and `date` that a numeric column holds dates as YYYYMMDD.
    They are whole days, unless `time` says that they have a time of day.
    """

    name: str
    predicate: str
    kind: Kind
    values: tuple[Value, ...] = ()
    optional: bool = False
    date: bool = False
    time: bool = False

    def __post_init__(self) -> None:
        if self.kind is Kind.BOOLEAN and not self.values:
            object.__setattr__(self, "values", (0, 1))

    @property
    def signature(self) -> Signature:
        return Signature(self.predicate, 0 if self.kind is Kind.BOOLEAN else 1)

    def atom(self, value: Value | None = None) -> Struct:
        """`odor(foul)` or `age(41)`; `smoker` for a Boolean column, which takes no value."""
        return Struct(self.predicate, () if value is None else (value_term(value),))


@dataclass(frozen=True)
class Vocabulary:
    """The input columns and the target, a Boolean or categorical column whose `values` are the classes."""

    columns: tuple[Column, ...]
    target: Column | None = None

    @cached_property
    def by_predicate(self) -> dict[str, Column]:
        return {column.predicate: column for column in self.columns}


def value_term(value: Value) -> Term:
    return Struct(value) if isinstance(value, str) else Number(plain_number(value))


def term_value(term: Term) -> Value | None:
    """The category that a term names, or None if it is not an atom or a number."""
    match term:
        case Struct(name, ()):
            return name
        case Number(value):
            return plain_number(value)
    return None


def plain_number(number: float) -> int | float:
    """Give a number its one spelling: ProbLog does not unify `41` with `41.0`."""
    if isinstance(number, int):
        return int(number)
    return int(number) if float(number).is_integer() and abs(number) < 2**53 else float(number)
