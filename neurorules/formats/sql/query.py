"""A query that is built up one named column at a time. sqlglot quotes it and writes its dialect."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import count
from typing import TypeAlias, cast

import sqlglot
from sqlglot import exp

from neurorules.errors import SettingError
from neurorules.language.spelling import nearest
from neurorules.language.vocabulary import Value

Sql: TypeAlias = exp.Expression

# SQLite parses about 100 nested symbols, evaluates 1,000, and passes a function 127 arguments.
_MOST_OPERANDS = 32
_MOST_NESTED = 12
# These merge a step into the next unless it has an OFFSET, and then compute a column anew for each use.
_MERGING = ("sqlite", "postgres")
_SOURCE = "source"


@dataclass(frozen=True)
class SqlSettings:
    """`keep` names columns of the table, such as its key, that the result repeats before the prediction."""

    table: str = "data"
    dialect: str = "sqlite"
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        dialects = sorted(each.value for each in sqlglot.Dialects if each.value)
        object.__setattr__(self, "dialect", self.dialect.lower())
        if self.dialect not in dialects:
            meant = nearest(self.dialect, dialects)
            advice = f"Did you mean {meant}?" if meant else f"The dialects are {', '.join(dialects)}."
            raise SettingError(f"there is no SQL dialect {self.dialect!r}. {advice}")
        if not all((self.table, *self.keep)):
            raise SettingError("the name of a table or a column cannot be empty")


def literal(value: Value) -> Sql:
    """A fraction gets an exponent: without one, many engines compute with it in decimals, which overflow."""
    if isinstance(value, str):
        return exp.Literal.string(value)
    text = repr(abs(value + 0))
    number = exp.Literal(this=text + "e0" * (isinstance(value, float) and "e" not in text), is_string=False)
    return exp.Paren(this=exp.Neg(this=number)) if value < 0 else number


def fill(template: str, **parts: Sql | Value) -> Sql:
    """Our own SQL, with a part in the place of each `:name`. Users' text only ever enters as such a part."""

    def filled(node: Sql) -> Sql:
        if not isinstance(node, exp.Placeholder):
            return node
        part = parts[node.name]
        part = part.copy() if isinstance(part, exp.Expression) else literal(part)
        is_operand = isinstance(node.parent, exp.Binary | exp.Neg | exp.Not)
        return _operand(part) if is_operand and not _binds_tighter(part, type(node.parent)) else part

    return _parsed(template).transform(filled)


def among(subject: Sql, values: Sequence[Value]) -> Sql:
    options = list(map(literal, dict.fromkeys(values)))
    return subject.eq(options[0]) if len(options) == 1 else subject.isin(*options)


def cases(branches: Sequence[tuple[Sql, Sql | Value]], otherwise: Sql | Value | None = None) -> Sql:
    def result(value: Sql | Value) -> Sql:
        return value.copy() if isinstance(value, exp.Expression) else literal(value)

    default = None if otherwise is None else result(otherwise)
    ifs = [exp.If(this=test.copy(), true=result(value)) for test, value in branches]
    return exp.Case(ifs=ifs, default=default) if ifs else default or exp.Null()


def source_column(name: str) -> Sql:
    """With its table's alias, for SQLite takes an unknown name that stands alone for a string."""
    return exp.column(name, _SOURCE, quoted=True)


class Query:
    """Each column is computed in the first step that has all the columns that it reads."""

    def __init__(self, settings: SqlSettings) -> None:
        self.settings = settings
        self._steps: list[list[Sql]] = [[]]
        self._places: dict[str, int] = {}

    def named(self, value: Sql, hint: str) -> Sql:
        """A column that holds the value."""
        if isinstance(value, exp.Column) and not value.table:
            return value
        stem = re.sub(r"[^a-z0-9]+", "_", hint.lower())[:40].strip("_") or "value"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in self._places)
        read = (self._places[each.name] for each in value.find_all(exp.Column) if not each.table)
        self._places[name] = place = max(read, default=-1) + 1
        self._steps += [[]] * (place == len(self._steps))
        self._steps[place].append(self._line(value, name))
        return exp.column(name, quoted=True)

    def shallow(self, value: Sql, hint: str) -> Sql:
        """The value, or a column for it if it is nested too deep to go into a larger one."""
        return self.named(value, hint) if is_deep(value) else value

    def joined(self, operator: type[exp.Binary], parts: Sequence[Sql], hint: str) -> Sql:
        """`a + b + c`, or the like. `operator` is associative."""

        def chain(some: Sequence[Sql]) -> Sql:
            operands = (
                each.copy() if _binds_tighter(each, operator) else _operand(each.copy()) for each in some
            )
            return reduce(lambda left, right: cast(Sql, operator(this=left, expression=right)), operands)

        return self._folded(chain, parts, hint, is_test=issubclass(operator, exp.Connector))

    def greatest(self, parts: Sequence[Sql], hint: str) -> Sql:
        def of(some: Sequence[Sql]) -> Sql:
            first, *others = (each.copy() for each in some)
            return exp.Greatest(this=first, expressions=others, ignore_nulls=False)

        return self._folded(of, parts, hint, is_test=False)

    def _folded(
        self, fold: Callable[[Sequence[Sql]], Sql], parts: Sequence[Sql], hint: str, *, is_test: bool
    ) -> Sql:
        if len(parts) <= _MOST_OPERANDS:
            return fold(parts) if len(parts) > 1 else parts[0]
        groups = (
            self._folded(fold, parts[start : start + _MOST_OPERANDS], hint, is_test=is_test)
            for start in range(0, len(parts), _MOST_OPERANDS)
        )
        named = [self.named(flag(g), hint).eq(1) if is_test else self.named(g, hint) for g in groups]
        return self._folded(fold, named, hint, is_test=is_test)

    def _line(self, value: Sql, name: str) -> Sql:
        """Written now, on one line. The mark keeps a line break in a user's text from being indented."""
        text = value.sql(self.settings.dialect).replace("\n", sqlglot.Generator.SENTINEL_LINE_BREAK)
        return exp.Alias(this=exp.Var(this=text), alias=exp.to_identifier(name, quoted=True))

    def text(self, outputs: Mapping[str, Sql]) -> str:
        settings = self.settings
        kept = {name: self.named(source_column(name), f"kept {name}") for name in settings.keep}
        if clash := next((name for name in kept if name.lower() in map(str.lower, outputs)), None):
            raise SettingError(f"cannot keep the column {clash}: the query gives one of that name itself")
        prefix = "stage" if settings.table.lower().startswith("step") else "step"
        table: Sql = exp.table_(settings.table, quoted=True, alias=_SOURCE)
        body = exp.select("*")
        for number, columns in enumerate(self._steps, 1):
            carried = [exp.Star()] if number > 1 else [] if columns else [self._line(literal(1), "one")]
            step = exp.Select(expressions=[*carried, *columns]).from_(table, copy=False)
            step = step.offset(0, copy=False) if settings.dialect in _MERGING else step
            body.with_(f"{prefix}_{number}", as_=step, copy=False)
            table = exp.table_(f"{prefix}_{number}")
        results = [self._line(value, name) for name, value in {**kept, **outputs}.items()]
        whole = exp.Select(expressions=results).from_(body.from_(table, copy=False).subquery("scored", False))
        return whole.sql(settings.dialect, pretty=True, copy=False) + "\n"


def flag(test: Sql) -> Sql:
    """1 or 0, and never NULL."""
    return cases([(test, 1)], 0)


def is_deep(value: Sql) -> bool:
    return _nesting(value) > _MOST_NESTED


@cache
def _parsed(template: str) -> Sql:
    return cast(Sql, sqlglot.parse_one(template))


def _operand(value: Sql) -> Sql:
    return exp.Paren(this=value) if isinstance(value, exp.Binary | exp.Not | exp.In | exp.Neg) else value


def _binds_tighter(value: Sql, operator: type) -> bool:
    if issubclass(operator, exp.Connector):
        return not isinstance(value, exp.Connector)
    return operator in (exp.Add, exp.Sub) and isinstance(value, exp.Mul)


def _nesting(value: Sql) -> int:
    """The length of a chain such as `a + b + c` costs a parser nothing."""
    is_chain = isinstance(value, exp.Binary)
    steps = ((part, not (is_chain and type(part) is type(value))) for part in value.iter_expressions())
    return max((_nesting(part) + step for part, step in steps), default=0)
