"""Between the syntax tree and the grounder's terms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from neurorules.language.parser import MAX_DEPTH, too_deep
from neurorules.language.syntax import ListTerm, Node, Number, String, Struct, Term, Variable, children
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
    """`scope` holds the clause's variables by name. With `cells`, `'$cell'(x)` is a symbolic number."""

    def build(node: Node, parts: list[Value]) -> Value:
        if type(node) is Struct:
            if not parts:
                return node.name
            return (Symbol if cells and node.name == CELL else Compound)(node.name, tuple(parts))
        if type(node) is Number:
            return Real(node.value) if isinstance(node.value, float) else int(node.value)
        if type(node) is Variable:
            return Var() if node.name == "_" else scope.setdefault(node.name, Var())
        if isinstance(node, ListTerm):
            return make_list(parts) if node.tail is None else make_list(parts[:-1], parts[-1])
        assert isinstance(node, String)
        return Text(node.text)

    root: Node = term
    return fold(root, children, build)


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
    names: dict[Var, Variable] = {}

    def build(node: Value, parts: list[Term]) -> Term:
        if type(node) is str:
            return ListTerm() if node == NIL else Struct(node)
        if is_cons(node):
            return ListTerm(tuple(parts[:-1]), None if parts[-1] == ListTerm() else parts[-1])
        if isinstance(node, Functional):
            return Struct(node.name, tuple(parts))
        if isinstance(node, Var):
            return names.setdefault(node, Variable(f"X{len(names) + 1}"))
        if isinstance(node, Text):
            return String(node.text)
        return Number(node if type(node) is int else float(node))

    return fold(term, _parts, build)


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
