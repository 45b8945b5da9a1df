"""The built-in predicates that call no other goal. None of them runs code or touches a file.

Each gets its arguments with all bindings applied. A test returns its verdict, and an equation the value of
its right side. A relation yields solutions: tuples that are then unified with its arguments.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeAlias

from neurorules.language.syntax import Signature
from neurorules.logic.grounding.arithmetic import COMPARISONS, as_term, evaluate, stored, symbolic_refusal
from neurorules.logic.grounding.conversion import shown, to_syntax
from neurorules.logic.grounding.refusals import Refusal
from neurorules.logic.grounding.terms import (
    NIL,
    Bindings,
    Compound,
    Real,
    Symbol,
    Text,
    Value,
    Values,
    Var,
    applied,
    is_open,
    is_symbolic,
    make_list,
    name_and_args,
    renamed_apart,
    resolve,
    split_list,
    unify,
    variables_in,
)

_LONGEST_NEW_TERM = 1_000_000


class Depends(NamedTuple):
    """The verdict of a test on a table's cells: true where all comparisons hold, or else where not all do."""

    comparisons: list[Symbol]
    holds: bool = True


Verdict: TypeAlias = bool | Depends
Solutions: TypeAlias = Iterable[Values]


def _comparison(name: str, left: Value, right: Value) -> Verdict:
    first, second = evaluate(left), evaluate(right)
    if type(first) is Symbol or type(second) is Symbol:
        return Depends([Symbol(name, (as_term(first), as_term(second)))])
    return COMPARISONS[name](first, second)


def _not_unifiable(left: Value, right: Value) -> Verdict:
    equations = unify((left,), (right,), {})
    return equations is None or Depends(equations, holds=False)


def _identical(holds: bool, left: Value, right: Value) -> Verdict:
    if not is_symbolic(left) and not is_symbolic(right):
        return (left == right) == holds
    bindings: Bindings = {}
    equations = unify((left,), (right,), bindings)
    return not holds if equations is None or bindings else Depends(equations, holds)


def _is_number_of(kind: type, term: Value) -> bool:
    if type(term) is Symbol:
        raise symbolic_refusal("integer/1" if kind is int else "float/1")
    return type(term) is kind


def _is_list(term: Value) -> bool:
    _, tail = split_list(term)
    return tail == NIL or (type(tail) is Var and tail is not term)


def _order_key(term: Value) -> list[tuple[object, ...]]:
    """Sorts terms in the standard order: variables, numbers, strings, atoms, compound terms."""
    if is_symbolic(term):
        raise symbolic_refusal("the standard order of terms")
    key: list[tuple[object, ...]] = []
    pending = [term]
    while pending:
        match pending.pop():
            case Var() as variable:
                key.append((0, id(variable)))
            case Real() as number:
                key.append((1, float(number), 0))
            case int() as number:
                key.append((1, number, 1))
            case Text(text):
                key.append((2, text))
            case str() as name:
                key.append((3, 0, name))
            case compound:
                key.append((3, len(compound.args), compound.name))
                pending.extend(reversed(compound.args))
    return key


def _ordered(name: str, left: Value, right: Value) -> bool:
    return COMPARISONS[name](_order_key(left), _order_key(right))


def _integer(term: Value, predicate: str) -> int:
    if type(term) is int:
        return term
    if type(term) is Var:
        raise Refusal(f"{predicate} needs an integer where it has an unbound variable")
    if type(term) is Symbol:
        raise symbolic_refusal(predicate)
    raise Refusal(f"{predicate} needs an integer, not {shown(term)}")


def list_items(term: Value, predicate: str) -> list[Value]:
    items, tail = split_list(term)
    if type(tail) is Var:
        raise Refusal(f"{predicate} needs a list of known length, not {shown(term)}")
    if tail != NIL:
        raise Refusal(f"{predicate} needs a list, not {shown(term)}")
    return items


def _fresh_variables(count: int, predicate: str) -> Values:
    if count > _LONGEST_NEW_TERM:
        raise Refusal(f"{predicate} makes terms of at most {_LONGEST_NEW_TERM:,} items")
    return tuple(Var() for _ in range(count))


def _between(low: Value, high: Value, value: Value) -> Solutions:
    span = range(_integer(low, "between/3"), _integer(high, "between/3") + 1)
    if type(value) in (Var, Symbol):
        yield from ((low, high, number) for number in span)
    elif _integer(value, "between/3") in span:
        yield low, high, value


def _succ(number: Value, following: Value) -> Solutions:
    if type(number) is Var:
        yield _integer(following, "succ/2") - 1, following
    else:
        yield number, _integer(number, "succ/2") + 1


def _plus(left: Value, right: Value, total: Value) -> Solutions:
    if type(left) is Var:
        yield _integer(total, "plus/3") - _integer(right, "plus/3"), right, total
    elif type(right) is Var:
        yield left, _integer(total, "plus/3") - _integer(left, "plus/3"), total
    else:
        yield left, right, _integer(left, "plus/3") + _integer(right, "plus/3")


def _length(term: Value, length: Value) -> Solutions:
    items, tail = split_list(term)
    if type(tail) is not Var:
        yield term, len(items if tail == NIL else list_items(term, "length/2"))
    elif (missing := _integer(length, "length/2") - len(items)) >= 0:
        yield make_list([*items, *_fresh_variables(missing, "length/2")]), length


def _member(item: Value, term: Value) -> Solutions:
    items, tail = split_list(term)
    for candidate in list_items(term, "member/2") if type(tail) is Var else items:
        yield candidate, term


def _sort(term: Value, result: Value) -> Solutions:
    yield term, make_list(sorted(dict.fromkeys(list_items(term, "sort/2")), key=_order_key))


def _compare(order: Value, left: Value, right: Value) -> Solutions:
    first, second = _order_key(left), _order_key(right)
    yield "=" if first == second else "<" if first < second else ">", left, right


def _parts(term: Value, predicate: str) -> tuple[Value, Values]:
    if type(term) is Var:
        raise Refusal(f"{predicate} needs a term where it has an unbound variable")
    return name_and_args(term) or (term, ())


def _assembled(name: Value, args: Values, predicate: str) -> Value:
    if type(name) is str:
        return applied(name, args)
    if args or type(name) is Var:
        raise Refusal(f"{predicate} needs an atom as the name of a term, not {shown(name)}")
    return name


def _univ(term: Value, pieces: Value) -> Solutions:
    if type(term) is not Var:
        name, args = _parts(term, "=../2")
        yield term, make_list([name, *args])
    elif items := list_items(pieces, "=../2"):
        yield _assembled(items[0], tuple(items[1:]), "=../2"), pieces


def _functor(term: Value, name: Value, arity: Value) -> Solutions:
    if type(term) is Var:
        args = _fresh_variables(_integer(arity, "functor/3"), "functor/3")
        yield _assembled(name, args, "functor/3"), name, arity
    else:
        name, args = _parts(term, "functor/3")
        yield term, name, len(args)


def _arg(position: Value, term: Value, value: Value) -> Solutions:
    _, args = _parts(term, "arg/3")
    if 1 <= (number := _integer(position, "arg/3")) <= len(args):
        yield position, term, args[number - 1]


def _copy(term: Value, copy: Value) -> Solutions:
    yield term, *renamed_apart((term,))


def unifiable(left: Value, right: Value) -> bool:
    try:
        return unify((left,), (right,), {}) is not None
    except Refusal:  # one contains the other
        return False


def undecided(left: Value, right: Value) -> bool:
    """Whether two terms differ, but values for their variables could make them the same."""
    return (is_open(left) or is_open(right)) and left != right and unifiable(left, right)


def subsumes(general: Value, specific: Value) -> bool:
    bindings: Bindings = {}
    own = variables_in([specific])
    if not unifiable(general, specific) or unify((general,), (specific,), bindings) != []:
        return False
    return len({image for each in own if type(image := resolve(each, bindings)) is Var}) == len(own)


def _message(terms: Values, *, quoted: bool = False) -> str:
    return " ".join(term if type(term) is str and not quoted else str(to_syntax(term)) for term in terms)


def _write(*terms: Value, end: str = "", quoted: bool = False) -> bool:
    """To standard error, which keeps it apart from the answers. Control characters are shown escaped."""
    text = _message(terms, quoted=quoted)
    sys.stderr.write("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text) + end)
    return True


def _error(*terms: Value) -> bool:
    raise Refusal(f"the program stops with an error: {_message(terms, quoted=True)}")


_MESSAGES: dict[str, Callable[..., bool]] = {
    "write": _write,
    "writeln": partial(_write, end="\n"),
    "writenl": partial(_write, end="\n"),
    "debugprint": partial(_write, end="\n", quoted=True),
    "error": _error,
}

TESTS: dict[Signature, Callable[..., Verdict]] = {
    Signature("true", 0): lambda: True,
    Signature("fail", 0): lambda: False,
    Signature("false", 0): lambda: False,
    Signature("\\=", 2): _not_unifiable,
    Signature("==", 2): partial(_identical, True),
    Signature("\\==", 2): partial(_identical, False),
    Signature("var", 1): lambda term: type(term) is Var,
    Signature("nonvar", 1): lambda term: type(term) is not Var,
    Signature("ground", 1): lambda term: not is_open(term),
    Signature("atom", 1): lambda term: type(term) is str,
    Signature("atomic", 1): lambda term: type(term) not in (Var, Compound),
    Signature("compound", 1): lambda term: type(term) is Compound,
    Signature("callable", 1): lambda term: type(term) in (str, Compound),
    Signature("number", 1): lambda term: type(term) in (int, Real, Symbol),
    Signature("integer", 1): partial(_is_number_of, int),
    Signature("float", 1): partial(_is_number_of, Real),
    Signature("is_list", 1): _is_list,
    Signature("subsumes_term", 2): subsumes,
    Signature("subsumes_chk", 2): subsumes,
    Signature("nl", 0): partial(_write, end="\n"),
    **{Signature(name, arity): function for name, function in _MESSAGES.items() for arity in range(1, 10)},
    **{Signature(name, 2): partial(_comparison, name) for name in COMPARISONS},
    **{Signature(f"@{name}", 2): partial(_ordered, name) for name in ("<", "=<", ">", ">=")},
}

EQUATIONS: dict[Signature, Callable[[Value], Value]] = {
    Signature("=", 2): lambda term: term,
    Signature("is", 2): lambda expression: stored(evaluate(expression)),
}

RELATIONS: dict[Signature, Callable[..., Solutions]] = {
    Signature("between", 3): _between,
    Signature("succ", 2): _succ,
    Signature("plus", 3): _plus,
    Signature("length", 2): _length,
    Signature("member", 2): _member,
    Signature("sort", 2): _sort,
    Signature("compare", 3): _compare,
    Signature("=..", 2): _univ,
    Signature("functor", 3): _functor,
    Signature("arg", 3): _arg,
    Signature("$copy", 2): _copy,
}
