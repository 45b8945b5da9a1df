"""The directives that import a library, and those that declare a vocabulary, in both directions.

:- column(odor, [almond, foul]).
:- column(smoker, boolean, [labels(no, yes)]).
:- column(capital_gain, numeric, [name('Capital Gain'), optional]).
:- target(class, [edible, poisonous]).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from neurorules.language.builtins import ALWAYS_IMPORTED, LEFT_OUT, LIBRARIES, RESERVED
from neurorules.language.source import Source
from neurorules.language.syntax import Directive, ListTerm, Number, Signature, String, Struct, Term
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value, value_term

_RELATION = Signature("target", 1)


def imported_library(directive: Directive) -> str | None:
    """The name of a library of ours that the directive imports, whole or with a list such as `[member/2]`."""
    match directive.goal:
        case Struct("use_module", (Struct("library", (Struct(name, ()),)), *wanted)) if name in LIBRARIES:
            match wanted:
                case [] | [Struct("except", (ListTerm(),))]:  # a program's own definition always wins
                    return name
                case [ListTerm(items, None)]:
                    renames = any(not isinstance(item, Struct) or item.name != "/" for item in items)
                    return None if renames else name
    return None


def library_predicates(directives: Iterable[Directive]) -> dict[Signature, str]:
    """The library predicates that a program with these directives can call, each with its library."""
    imported = {*ALWAYS_IMPORTED, *map(imported_library, directives)}
    return {signature: name for name in LIBRARIES if name in imported for signature in LIBRARIES[name]}


def provided(directives: Iterable[Directive]) -> frozenset[Signature]:
    """What the engine knows without a clause, if only to refuse it."""
    return RESERVED.union(LEFT_OUT, library_predicates(directives))


def import_advice(signature: Signature) -> str:
    """How to get an undefined predicate, if a library has it."""
    names = (name for name, signatures in LIBRARIES.items() if signature in signatures)
    return next((f"add `:- use_module(library({name})).`" for name in names), "")


def declares_vocabulary(directive: Directive) -> bool:
    return isinstance(directive.goal, Struct) and directive.goal.name in ("column", "target", "relation")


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
    if column.time:
        options.append(Struct("time"))
    if column.optional:
        options.append(Struct("optional"))
    kind = ListTerm(values) if column.kind is Kind.CATEGORICAL else Struct(column.kind.value)
    return Directive(
        Struct(role, (Struct(column.predicate), kind, *([ListTerm(tuple(options))] if options else ())))
    )


def _declarations(
    directives: Iterable[Directive], names: Sequence[str] = ("column", "target")
) -> list[Struct]:
    return [each.goal for each in directives if isinstance(each.goal, Struct) and each.goal.name in names]


def read_relation(directives: Iterable[Directive], source: Source) -> Signature | None:
    """The predicate that `:- target(grandparent/2).` names."""
    declared = _declarations(directives)
    for goal in (goal for goal in declared if goal.signature == _RELATION):
        if len(declared) > 1:
            other = next(each for each in declared if each is not goal)
            raise source.error(other, f"a program with {goal} has no other target and no column")
        match goal.args[0]:
            case Struct("/", (Struct(name, ()), Number(int(arity)))) if arity >= 0:
                return Signature(name, arity)
        raise source.error(
            goal, "this does not declare a target", "write target(name, [value, ...]) or target(name/arity)"
        )
    return None


def read_headers(directives: Iterable[Directive], source: Source) -> dict[str, tuple[str, ...]]:
    """The columns that each `:- relation(order, [customer, item]).` lists."""
    headers = {}
    for goal in _declarations(directives, ("relation",)):
        match goal.args:
            case (Struct(name, ()), ListTerm((_, *_) as columns, None)):
                headers[name] = tuple(map(str, _values(columns, source)))
            case _:
                raise source.error(
                    goal, "this does not declare a relation", "write relation(name, [column, ...])"
                )
    return headers


def read_vocabulary(directives: Sequence[Directive], source: Source) -> Vocabulary | None:
    read_headers(directives, source)  # a faulty one is refused with the other declarations
    if read_relation(directives, source):
        return None
    columns: list[Column] = []
    target = None
    predicates: set[str] = set()
    for goal in _declarations(directives):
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
        case Struct("time", ()) if column.kind is Kind.NUMERIC:
            return replace(column, date=True, time=True)
        case Struct("labels", (_, _) as labels) if column.kind is Kind.BOOLEAN:
            return replace(column, values=_values(labels, source))
    raise source.error(
        option,
        f"{option} is not an option of this column",
        "the options are name('Header'), optional, labels(no, yes) if Boolean, and date and time if numeric",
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
