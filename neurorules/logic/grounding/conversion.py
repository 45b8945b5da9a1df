"""Between the syntax tree and the grounder's terms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from neurorules.language.parser import MAX_DEPTH, too_deep
from neurorules.language.syntax import ListTerm, Number, String, Struct, Term, Variable, children
from neurorules.logic.grounding.terms import (
    CELL,
    NIL,
    Compound,
    Functional,
    Real,
    Symbol,
    Text,
    Value,
    Values,
    Var,
    is_cons,
    make_list,
    split_list,
)

_SHOWN_SIZE = 100

_From = TypeVar("_From")
_To = TypeVar("_To")


def fold(
    root: _From, parts: Callable[[_From], Sequence[_From]], build: Callable[[_From, list[_To]], _To]
) -> _To:
    """Build a value for a tree from the values of its parts, without recursion."""
    stack: list[tuple[_From, Sequence[_From], list[_To]]] = [(root, parts(root), [])]
    while True:
        node, inner, done = stack[-1]
        for position in range(len(done), len(inner)):
            part = inner[position]
            if deeper := parts(part):
                stack.append((part, deeper, []))
                break
            done.append(build(part, []))
        else:
            stack.pop()
            if not stack:
                return build(node, done)
            stack[-1][2].append(build(node, done))


def from_syntax(term: Term, scope: dict[str, Var], *, cells: bool = False) -> Value:
    """`scope` holds the clause's variables by name. With `cells`, `'$cell'(x)` is a symbolic number.

    The parser has bounded the depth, so this may recurse.
    """
    if type(term) is Number:
        return Real(term.value) if isinstance(term.value, float) else int(term.value)
    if type(term) is Variable:
        return Var() if term.name == "_" else scope.setdefault(term.name, Var())
    if isinstance(term, String):
        return Text(term.text)
    if type(term) is Struct and not term.args:
        return term.name
    parts = [from_syntax(cast(Term, part), scope, cells=cells) for part in children(term)]
    if isinstance(term, ListTerm):
        return make_list(parts) if term.tail is None else make_list(parts[:-1], parts[-1])
    assert isinstance(term, Struct)
    return (Symbol if cells and term.name == CELL else Compound)(term.name, tuple(parts))


def constants(terms: Sequence[Term]) -> Values | None:
    """The terms' values if all are atoms or numbers, as in most facts."""
    values: list[Value] = []
    for term in terms:
        if type(term) is Struct and not term.args:
            values.append(term.name)
        elif type(term) is Number:
            values.append(Real(term.value) if isinstance(term.value, float) else int(term.value))
        else:
            return None
    return tuple(values)


def to_syntax(term: Value) -> Term:
    """Variables are named X1, X2, … in order of appearance."""
    if type(term) is str or type(term) is int:
        return _constant(term)
    if type(term) is Compound and term.size == 1 + len(term.args) and not term.open and not is_cons(term):
        return Struct(term.name, tuple(map(_constant, term.args)))
    names: dict[Var, Variable] = {}

    def build(node: Value, parts: list[Term]) -> Term:
        if is_cons(node):
            return ListTerm(tuple(parts[:-1]), None if parts[-1] == ListTerm() else parts[-1])
        if isinstance(node, Functional):
            return Struct(node.name, tuple(parts))
        if isinstance(node, Var):
            return names.setdefault(node, Variable(f"X{len(names) + 1}"))
        return _constant(node)

    return fold(term, _parts, build)


def _constant(term: Value) -> Term:
    if type(term) is str:
        return ListTerm() if term == NIL else Struct(term)
    if isinstance(term, Text):
        return String(term.text)
    return Number(term if type(term) is int else float(cast(Real, term)))


def to_atom(term: Value) -> Struct:
    """As `to_syntax`, for a term known to be an atom or a compound."""
    atom = to_syntax(term)
    assert isinstance(atom, Struct)
    return atom


def _parts(term: Value) -> Sequence[Value]:
    if not isinstance(term, Functional):
        return ()
    if is_cons(term):
        items, tail = split_list(term)
        return (*items, tail)
    return term.args


def is_too_deep(term: Value) -> bool:
    return isinstance(term, Functional) and term.size > MAX_DEPTH and too_deep(to_syntax(term)) is not None


def shown(term: Value) -> str:
    """A term as a message quotes it."""
    if isinstance(term, Functional) and term.size > _SHOWN_SIZE:
        return "[...]" if is_cons(term) else f"{Struct(term.name)}(...)"
    return str(to_syntax(term))
