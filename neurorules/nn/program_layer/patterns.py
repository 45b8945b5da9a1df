"""Matching a term that has variables against a ground one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from neurorules.language.syntax import ListTerm, Number, String, Struct, Term, Variable, walk


def bindings(patterns: Iterable[Term], instances: Iterable[Term]) -> dict[str, Term]:
    """What each named variable of the patterns became in their instances."""
    values: dict[str, Term] = {}
    pending = list(zip(patterns, instances, strict=True))
    while pending:
        match pending.pop():
            case Variable(name), value if name != "_":
                values[name] = value
            case Struct(_, args), Struct(_, ground):
                pending += zip(args, ground, strict=True)
            case ListTerm(items, tail), ListTerm(ground, end):
                pending += zip(items, ground, strict=False)
                if tail is not None:
                    pending.append((tail, ListTerm(ground[len(items) :], end)))
    return values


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
