"""The directives that declare a vocabulary, in both directions.

:- column(odor, [almond, foul]).
:- column(smoker, boolean, [labels(no, yes)]).
:- column(capital_gain, numeric, [name('Capital Gain'), optional]).
:- target(class, [edible, poisonous]).
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from neurorules.language.builtins import RESERVED
from neurorules.language.source import Source
from neurorules.language.syntax import Directive, ListTerm, String, Struct, Term
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value, value_term


def declares_vocabulary(directive: Directive) -> bool:
    return isinstance(directive.goal, Struct) and directive.goal.name in ("column", "target")


def vocabulary_directives(vocabulary: Vocabulary) -> tuple[Directive, ...]:
    directives = [_directive("column", column) for column in vocabulary.columns]
    if vocabulary.target is not None:
        directives.append(_directive("target", vocabulary.target))
    return tuple(directives)


def _directive(role: str, column: Column) -> Directive:
    values = tuple(map(value_term, column.values))
    options: list[Term] = []
    if column.name != column.predicate:
        options.append(Struct("name", (Struct(column.name),)))
    if column.kind is Kind.BOOLEAN and column.values != (0, 1):
        options.append(Struct("labels", values))
    if column.date:
        options.append(Struct("date"))
    if column.optional:
        options.append(Struct("optional"))
    kind = ListTerm(values) if column.kind is Kind.CATEGORICAL else Struct(column.kind.value)
    return Directive(
        Struct(role, (Struct(column.predicate), kind, *([ListTerm(tuple(options))] if options else ())))
    )


def read_vocabulary(directives: Iterable[Directive], source: Source) -> Vocabulary | None:
    columns: list[Column] = []
    target = None
    predicates: set[str] = set()
    for directive in filter(declares_vocabulary, directives):
        goal = directive.goal
        assert isinstance(goal, Struct)
        column = _column(goal, source)
        if column.predicate in predicates:
            raise source.error(goal.args[0], f"{goal.args[0]} is declared twice")
        predicates.add(column.predicate)
        if goal.name == "column":
            columns.append(column)
        elif target is not None:
            raise source.error(
                goal, f"a program has one target, and that is already {Struct(target.predicate)}"
            )
        elif len(column.values) < 2:
            raise source.error(goal.args[1], "a target is `boolean` or a list of at least two classes")
        else:
            target = column
    return Vocabulary(tuple(columns), target) if predicates else None


def _column(goal: Struct, source: Source) -> Column:
    options: tuple[Term, ...]
    match goal.args:
        case (Struct(predicate, ()), kind):
            options = ()
        case (Struct(predicate, ()), kind, ListTerm(options, None)):
            pass
        case _:
            raise source.error(
                goal, f"this does not declare a {goal.name}", f"write {goal.name}(name, [value, ...])"
            )
    match kind:
        case Struct("boolean" | "numeric" as word, ()):
            column = Column(predicate, predicate, Kind(word))
        case ListTerm(items, None):
            column = Column(predicate, predicate, Kind.CATEGORICAL, _values(items, source))
        case _:
            raise source.error(
                kind, f"{kind} is not a kind of column", "write boolean, numeric or [value, ...]"
            )
    if column.signature in RESERVED:
        raise source.error(
            goal.args[0],
            f"{column.signature} is built into ProbLog",
            f"call it {predicate}_ and add the option [name({goal.args[0]})]",
        )
    for option in options:
        column = _with_option(column, option, source)
    return column


def _with_option(column: Column, option: Term, source: Source) -> Column:
    match option:
        case Struct("name", (Struct(name, ()) | String(name),)):
            return replace(column, name=name)
        case Struct("optional", ()):
            return replace(column, optional=True)
        case Struct("date", ()) if column.kind is Kind.NUMERIC:
            return replace(column, date=True)
        case Struct("labels", (_, _) as labels) if column.kind is Kind.BOOLEAN:
            return replace(column, values=_values(labels, source))
    raise source.error(
        option,
        f"{option} is not an option of this column",
        "the options are name('Header'), optional, labels(no, yes) if it is Boolean and date if numeric",
    )


def _values(terms: Iterable[Term], source: Source) -> tuple[Value, ...]:
    values: dict[Value, None] = {}
    for term in terms:
        value = term_value(term)
        if value is None:
            raise source.error(term, "a value is an atom or a number", "put it in single quotes")
        if value in values:
            raise source.error(term, f"the value {term} is listed twice")
        values[value] = None
    return tuple(values)
