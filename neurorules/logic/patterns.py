"""Matching a term that has variables against a ground one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from neurorules.language.syntax import ListTerm, Number, String, Struct, Term, Variable, walk
from neurorules.logic.grounding.conversion import from_syntax, to_syntax
from neurorules.logic.grounding.terms import Bindings, Var, resolve, unify


def bindings(patterns: Iterable[Term], instances: Iterable[Term]) -> dict[str, Term]:
    """What each named variable of the patterns became in their instances."""
    scope: dict[str, Var] = {}
    found: Bindings = {}
    unify(
        tuple(from_syntax(each, scope) for each in patterns),
        tuple(from_syntax(each, {}) for each in instances),
        found,
    )
    return {name: to_syntax(resolve(variable, found)) for name, variable in scope.items()}


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    match term:
        case Variable(name):
            return values.get(name, term)
        case Struct(name, args):
            return Struct(name, tuple(substitute(arg, values) for arg in args))
        case ListTerm(items, tail):
            items, tail = tuple(substitute(item, values) for item in items), tail and substitute(tail, values)
            return (
                ListTerm(items + tail.items, tail.tail)
                if isinstance(tail, ListTerm)
                else ListTerm(items, tail)
            )
    return term


def standard_order(term: Term) -> list[tuple[int, float, str]]:
    """A key that sorts numbers by value, before names in alphabetical order, argument by argument."""
    key: list[tuple[int, float, str]] = []
    for node in walk(term):
        match node:
            case Number(value):
                key.append((0, value, repr(value)))
            case Struct(name, args):
                key.append((1, len(args), name))
            case String(text):
                key.append((2, 0, text))
            case ListTerm(items):
                key.append((3, len(items), ""))
    return key
