"""What a term means as the argument of a network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from neurorules.errors import SettingError
from neurorules.language.syntax import ListTerm, Number, String, Struct, Term, walk


class Item(NamedTuple):
    """`a`, `a(2, 0)` or `a("cat.png")`: a tensor that the caller passes, or a part of it."""

    name: str
    indices: tuple[Any, ...] = ()

    @staticmethod
    def of(term: Struct) -> Item | None:
        indices = [arg.text if isinstance(arg, String) else getattr(arg, "value", None) for arg in term.args]
        return Item(term.name, tuple(indices)) if all(isinstance(i, int | str) for i in indices) else None

    def term(self) -> Struct:
        return Struct(self.name, tuple(String(i) if isinstance(i, str) else Number(i) for i in self.indices))

    def __str__(self) -> str:
        return str(self.term())


@dataclass(frozen=True)
class Stack:
    """`[a, b]`"""

    parts: tuple[Argument, ...]


@dataclass(frozen=True)
class Passed:
    """`nn(net, [a])`: what a network with no list of values makes of its arguments."""

    network: str
    parts: tuple[Argument, ...]


Argument: TypeAlias = Item | Stack | Passed | Term


def as_argument(term: Term) -> Argument:
    match term:
        case Number():
            return term
        case Struct("tensor", (Struct() as inner,)):
            return as_argument(inner)
        case Struct("nn", (Struct(network, ()), ListTerm(items, None))):
            return Passed(network, tuple(map(as_argument, items)))
        case Struct(name, indices) if len(values := integer_values(indices)) == len(indices):
            return Item(name, tuple(values))
        case _ if any(isinstance(node, String) for node in walk(term)):
            return term
        case ListTerm(items, None) if items:
            return Stack(tuple(map(as_argument, items)))
    raise SettingError(
        f"a network cannot read {term}. Its arguments are names such as a, indexed names such as a(0), "
        "numbers, strings, lists of these, and the outputs of other networks."
    )


def renamed(arguments: Iterable[Argument], items: Mapping[Item, Item]) -> tuple[Argument, ...]:
    return tuple([items[each] if type(each) is Item else _renamed_within(each, items) for each in arguments])


def _renamed_within(argument: Argument, items: Mapping[Item, Item]) -> Argument:
    if isinstance(argument, Stack | Passed):
        return replace(argument, parts=renamed(argument.parts, items))
    return argument


def within(arguments: Iterable[Argument]) -> Iterator[Argument]:
    """The arguments and all their parts, innermost first."""
    for argument in arguments:
        if isinstance(argument, Stack | Passed):
            yield from within(argument.parts)
        yield argument


def integer_values(terms: Sequence[Term]) -> list[int]:
    """The terms as integers, or nothing if one of them is anything else."""
    values = [term.value for term in terms if isinstance(term, Number) and isinstance(term.value, int)]
    return values if len(values) == len(terms) else []
