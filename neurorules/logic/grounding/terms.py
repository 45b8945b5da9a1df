"""Terms as the grounder holds them, with substitution and unification. Only small terms are recursed into.

An atom is a `str` and an integer an `int`. A compound term knows its hash and whether it has variables,
so passing a long ground list around costs no more than passing an atom.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias, cast

from neurorules.logic.grounding.refusals import Refusal

MAX_TERM_SIZE = 10_000_000
CONS = "."
NIL = "[]"
CELL = "$cell"
# Recursion is quicker than a stack of our own, and safe on a term of at most this many symbols.
SMALL = 64
_SHALLOW = 4

_INTEGER_FUNCTIONS = frozenset(
    {"floor", "ceiling", "round", "truncate", "integer", "float_integer_part", "sign"}
    | {"/\\", "\\/", "xor", "#", "><", "<<", ">>", "\\"}
)


class Var:
    """A variable. It is equal to itself alone."""

    __slots__ = ()


class Real(float):
    """A float as a term: it differs from the integer of the same value."""

    __slots__ = ()
    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is Real and float(self) == float(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True, slots=True)
class Text:
    """A string in double quotes."""

    text: str


class Functional:
    """A name applied to arguments. `open` means that a variable is inside, `symbolic` that a cell is."""

    __slots__ = ("_hash", "args", "name", "open", "size", "symbolic")

    def __init__(self, name: str, args: tuple[Value, ...]) -> None:
        self.name = name
        self.args = args
        self._hash = hash((name, args))
        is_open, symbolic, size = False, type(self) is Symbol, 1 + len(args)
        for arg in args:
            if type(arg) is Var:
                is_open = True
            elif type(arg) is Compound or type(arg) is Symbol:
                is_open |= arg.open
                symbolic |= arg.symbolic
                size += arg.size - 1
        if size > MAX_TERM_SIZE:
            raise Refusal(
                f"a term grew past {MAX_TERM_SIZE:,} symbols", "look for a recursion that has no end"
            )
        self.open: bool = is_open
        self.symbolic: bool = symbolic
        self.size: int = size

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) or self._hash != other._hash:
            return False
        if self.size <= SMALL:
            return self.name == other.name and self.args == other.args
        pending: list[tuple[object, object]] = [(self, other)]
        while pending:
            left, right = pending.pop()
            if left is right:
                continue
            if type(left) is not type(right):
                return False
            if isinstance(left, Functional) and isinstance(right, Functional):
                if (left._hash, left.name, len(left.args)) != (right._hash, right.name, len(right.args)):
                    return False
                pending.extend(zip(left.args, right.args, strict=True))
            elif left != right:
                return False
        return True


class Compound(Functional):
    """A compound term. A list is a chain of `CONS` cells that ends in `NIL`."""

    __slots__ = ()


class Symbol(Functional):
    """A number that depends on a table's cells: `'$cell'(age)`, or arithmetic over such numbers."""

    __slots__ = ()


Value: TypeAlias = str | int | Real | Text | Var | Compound | Symbol
Values: TypeAlias = tuple[Value, ...]
Bindings: TypeAlias = dict[Var, Value]

_SLOTS: list[Var] = []


class Canonical(dict[Var, Var]):
    """Renames variables in order of appearance, so that terms equal up to renaming become equal."""

    __slots__ = ()

    def __missing__(self, variable: Var) -> Var:
        if len(self) >= len(_SLOTS):
            _SLOTS.append(Var())
        self[variable] = slot = _SLOTS[len(self)]
        return slot


def is_open(term: Value) -> bool:
    return type(term) is Var or (type(term) is Compound and term.open)


def is_symbolic(term: Value) -> bool:
    return isinstance(term, Functional) and term.symbolic


def follow(term: Value, bindings: Bindings) -> Value:
    while type(term) is Var and term in bindings:
        term = bindings[term]
    return term


def resolve(term: Value, bindings: Bindings, renaming: Mapping[Var, Var] | None = None) -> Value:
    """The term with bound variables replaced by their values, and the others renamed."""
    while type(term) is Var:
        if term not in bindings:
            return term if renaming is None else renaming[term]
        term = bindings[term]
    if type(term) is Compound and term.open:
        return Compound(term.name, resolve_all(term.args, bindings, renaming))
    return term


def resolve_all(
    terms: Values, bindings: Bindings, renaming: Mapping[Var, Var] | None = None, depth: int = _SHALLOW
) -> Values:
    """`resolve` for each term. Past `depth` levels of recursion, a stack takes over."""
    resolved = []
    for term in terms:
        while type(term) is Var:
            if term not in bindings:
                term = term if renaming is None else renaming[term]
                break
            term = bindings[term]
        if type(term) is Compound and term.open:
            if depth and term.size <= SMALL:
                term = Compound(term.name, resolve_all(term.args, bindings, renaming, depth - 1))
            else:
                term = _rebuild(term, bindings, renaming)
        resolved.append(term)
    return tuple(resolved)


def _rebuild(term: Compound, bindings: Bindings, renaming: Mapping[Var, Var] | None) -> Compound:
    rebuilt: dict[int, Compound] = {}
    stack: list[tuple[Compound, list[Value]]] = [(term, [])]
    while stack:
        current, done = stack[-1]
        for arg in current.args[len(done) :]:
            arg = follow(arg, bindings)
            if type(arg) is Compound and arg.open:
                if id(arg) not in rebuilt:
                    stack.append((arg, []))
                    break
                arg = rebuilt[id(arg)]
            elif type(arg) is Var and renaming is not None:
                arg = renaming[arg]
            done.append(arg)
        else:
            rebuilt[id(current)] = Compound(current.name, tuple(done))
            stack.pop()
    return rebuilt[id(term)]


def variables_in(terms: Iterable[Value], bindings: Bindings | None = None) -> tuple[Var, ...]:
    """The unbound variables, each once, in reading order."""
    found: dict[Var, None] = {}
    visited: set[int] = set()
    pending = list(terms)[::-1]
    while pending:
        term = follow(pending.pop(), bindings) if bindings else pending.pop()
        if type(term) is Var:
            found[term] = None
        elif type(term) is Compound and term.open and id(term) not in visited:
            visited.add(id(term))
            pending.extend(reversed(term.args))
    return tuple(found)


def renamed_apart(terms: Values) -> Values:
    return resolve_all(terms, {}, defaultdict(Var))


def unify(lefts: Values, rights: Values, bindings: Bindings) -> list[Symbol] | None:
    """Extend `bindings` so that the terms are equal pair by pair, or return None.

    Where a symbolic number meets another number, the result lists the equations that must hold.
    """
    equations: list[Symbol] = []
    pending = [(lefts, rights)]
    while pending:
        lefts, rights = pending.pop()
        for place, left in enumerate(lefts):
            right = rights[place]
            while type(left) is Var and left in bindings:
                left = bindings[left]
            while type(right) is Var and right in bindings:
                right = bindings[right]
            if left is right:
                continue
            if type(right) is Var and type(left) is not Var:
                left, right = right, left
            if type(left) is Var:
                if type(right) is Compound and right.open and left in variables_in((right,), bindings):
                    raise Refusal("this goal would make a term that contains itself")
                bindings[left] = right
            elif type(left) is Compound and type(right) is Compound:
                if left.name != right.name or len(left.args) != len(right.args):
                    return None
                if left.open or right.open or left.symbolic or right.symbolic:
                    pending.append((left.args, right.args))
                elif left != right:
                    return None
            elif left != right:
                if type(left) is not Symbol:
                    left, right = right, left
                if type(left) is not Symbol or type(right) not in (int, Real, Symbol):
                    return None
                if (alike := _of_one_type(left, right)) is None:
                    return None
                equations += [Symbol("=:=", (left, right)), *alike]
    return equations


def _of_one_type(left: Symbol, right: Value) -> list[Symbol] | None:
    """What it takes for equal numbers to be one term, which 2 and 2.0 are not. None if they never are."""
    if type(right) is Real and not right.is_integer():
        return []
    (ours, ours_is_plain), (theirs, theirs_is_plain) = _is_float(left), _is_float(right)
    if ours is None or theirs is None or ours == theirs:
        return []
    if ours_is_plain and (theirs_is_plain or theirs == 0):
        return []
    if type(right) is not Symbol and (ours_is_plain or type(ours) is int):
        return None
    return [Symbol("=:=", (ours, theirs))] if Symbol in (type(ours), type(theirs)) else None


def _is_float(number: Value) -> tuple[Value | None, bool]:
    """An expression that is 1 where a number is a float and 0 where it is an integer; None if unknown.

    A row's facts write a whole cell as an integer. The flag says that the same goes for this number.
    """
    cells: list[Value] = []
    is_plain, pending = True, [number]
    while pending:
        match term := pending.pop():
            case Symbol(name="$cell"):
                cells.append(term)
            case Symbol(name="+" | "-" | "mod" | "rem" | "abs"):
                pending += term.args
            case Symbol(name="*" | "//" | "div") | Symbol(name="**" | "^", args=(_, 0 | 1 | 2 | 3 | 4)):
                is_plain = False
                pending += term.args
            case Symbol(name="min" | "max" | "**" | "^"):
                return None, False
            case Symbol(name=name) if name not in _INTEGER_FUNCTIONS:
                return 1, False
            case Real():
                return 1, False
    gaps = [
        Symbol("-", (Symbol("ceiling", (cell,)), Symbol("floor", (cell,)))) for cell in dict.fromkeys(cells)
    ]
    if not gaps:
        return 0, False
    return reduce(lambda first, second: Symbol("max", (first, second)), gaps), is_plain and len(cells) == 1


def make_list(items: Sequence[Value], tail: Value = NIL) -> Value:
    for item in reversed(items):
        tail = Compound(CONS, (item, tail))
    return tail


def is_cons(term: Value) -> bool:
    return type(term) is Compound and term.name == CONS and len(term.args) == 2


def split_list(term: Value) -> tuple[list[Value], Value]:
    """The items of a list, and what it ends in: `NIL` if it is a proper list."""
    items = []
    while is_cons(term):
        item, term = cast(Compound, term).args
        items.append(item)
    return items, term


def name_and_args(term: Value) -> tuple[str, Values] | None:
    """The parts of an atom or a compound term; None for anything else."""
    if type(term) is str:
        return term, ()
    return (term.name, term.args) if type(term) is Compound else None


def applied(name: str, args: Values) -> Value:
    return Compound(name, args) if args else name
