"""The syntax tree, and the text of each node: it parses back to the same tree, and ProbLog loads it.

Positions and comments ride along but take no part in equality.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from neurorules.language.notation import (
    AGGREGATE,
    ANYTHING,
    ARGUMENT,
    COMPARISON,
    INFIX,
    SIGNED,
    is_plain,
    quote,
    spell,
)

# Marks a space where a long line may break. Printed atoms and strings never hold a raw line end.
BREAK = "\n"
_SPACING = {",": "," + BREAK, ";": " ;" + BREAK, "::": "::"}
_OPERATOR_WORDS = frozenset({"not", *filter(is_plain, INFIX)})


class Position(NamedTuple):
    """A place in a program's text, counted from 1."""

    line: int
    column: int


class Signature(NamedTuple):
    """A predicate: its name and its number of arguments."""

    name: str
    arity: int

    def __str__(self) -> str:
        return f"{Struct(self.name)}/{self.arity}"


@dataclass(frozen=True, slots=True)
class Node:
    """Anything with a place in the text. `str` prints it in the language."""

    position: Position | None = field(default=None, compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        return breakable(self).replace(BREAK, " ")


@dataclass(frozen=True, slots=True)
class Variable(Node):
    """A logic variable. Each `_` is a variable of its own."""

    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Number(Node):
    """An integer or a finite float. As in Prolog, `1` and `1.0` are different terms.

    `date` is its spelling if it stands for a date: `2024-01-31` for 20240131.
    """

    value: int | float
    date: str = field(default="", compare=False, repr=False, kw_only=True)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Number)
            and self.value == other.value
            and isinstance(self.value, float) == isinstance(other.value, float)
        )

    def __hash__(self) -> int:
        return hash(self.value)


@dataclass(frozen=True, slots=True)
class String(Node):
    """Text in double quotes."""

    text: str


@dataclass(frozen=True, slots=True)
class Struct(Node):
    """An atom (no arguments) or a compound term. `name` carries no quotes or escapes.

    Operators are compound terms too: `X > 3` is `Struct(">", (X, 3))`, and both spellings
    of negation are `Struct("\\\\+", (goal,))`.
    """

    name: str
    args: tuple[Term, ...] = ()

    @property
    def signature(self) -> Signature:
        return Signature(self.name, len(self.args))


@dataclass(frozen=True, slots=True)
class ListTerm(Node):
    """`[a, b]`, or `[a, b|Tail]`. A tail is never itself a list: its items are spliced in."""

    items: tuple[Term, ...] = ()
    tail: Term | None = None


Term: TypeAlias = Variable | Number | String | Struct | ListTerm


@dataclass(frozen=True, slots=True)
class Learnable(Node):
    """`t(0.4)` or `t(_)`: a probability to train. `t(_, X)` has one parameter for each value of X."""

    start: Term
    keys: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class Neural(Node):
    """`nn(net, [X], Y, [0, 1])`, a distribution over Y, or `nn(net, [X])`, one probability.

    With an output and no domain, `nn(net, [X], Y)`, Y is the tensor that the network returns.
    """

    network: str
    inputs: tuple[Term, ...]
    output: Term | None = None
    domain: tuple[Term, ...] = ()


Annotation: TypeAlias = Term | Learnable | Neural


@dataclass(frozen=True, slots=True)
class Head(Node):
    """One conclusion of a clause, with what stands before its `::`."""

    atom: Struct
    probability: Annotation | None = None
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Commented(Node):
    """A statement's comments, each with its `%` or `/* */`. An empty string in `above` is a blank line."""

    above: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    beside: str = field(default="", compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Clause(Commented):
    """A fact (no body), a rule, or an annotated disjunction (several heads). The body is a conjunction."""

    heads: tuple[Head, ...]
    body: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class Directive(Commented):
    """`:- goal.`"""

    goal: Term


Statement: TypeAlias = Clause | Directive


def rule(head: Struct, body: Iterable[Term] = (), probability: float | None = None) -> Clause:
    """The clause `probability::head :- body`."""
    weight = None if probability is None else Number(float(probability))
    return Clause((Head(head, weight),), tuple(body))


def negation(goal: Term) -> Struct:
    return Struct("\\+", (goal,))


def chain(operator: str, operands: Iterable[Term]) -> Term:
    """Join one or more goals with `,` or `;`."""
    *rest, joined = operands
    for operand in reversed(rest):
        joined = Struct(operator, (operand, joined))
    return joined


def unchain(operator: str, term: Term) -> list[Term]:
    """The operands of a chain of `,` or `;`: the inverse of `chain`."""
    operands = []
    while isinstance(term, Struct) and term.signature == (operator, 2):
        operands.append(term.args[0])
        term = term.args[1]
    return [*operands, term]


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Struct(_, args):
            return args
        case ListTerm(items, tail):
            return items if tail is None else (*items, tail)
        case Learnable(start, keys):
            return (start, *keys)
        case Neural(_, inputs, output, domain):
            return inputs if output is None else (*inputs, output, *domain)
        case Head(atom, probability):
            return (atom,) if probability is None else (probability, atom)
        case Clause(heads, body):
            return (*heads, *body)
        case Directive(goal):
            return (goal,)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """A node and everything inside it, in reading order."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(children(current)))


def variables(node: Node) -> list[Variable]:
    """Every occurrence of a variable, in reading order."""
    return [inner for inner in walk(node) if isinstance(inner, Variable)]


def breakable(root: Node, loosest: int = ANYTHING) -> str:
    """A node's text with its `BREAK` marks, in parentheses if it is looser than `loosest`."""
    texts: dict[int, str] = {}

    def text(node: Node, loosest: int = ANYTHING) -> str:
        return texts[id(node)] if priority(node) <= loosest else f"({texts[id(node)]})"

    for node in reversed(list(walk(root))):  # from the leaves up, so that depth costs no recursion
        texts[id(node)] = _compose(node, text)
    return text(root, loosest)


def _compose(node: Node, text: Callable[..., str]) -> str:
    match node:
        case Struct(name, ()):
            return spell(name)
        case Struct(name, (left, right)) if name in INFIX:
            _, loosest_left, loosest_right = INFIX[name]
            return text(left, loosest_left) + _SPACING.get(name, f" {name} ") + text(right, loosest_right)
        case Struct("\\+", (goal,)):
            return _negated(goal, text)
        case Struct(name, (Struct(function, ()), Variable(variable))) if name == AGGREGATE:
            return f"{function}<{variable}>"
        case Struct(name, (Variable(variable),)) if _is_sign(node):
            return name + variable
        case Struct(name, args):
            return f"{name if _is_sign(node) else spell(name)}({_arguments(args, text)})"
        case Variable(name):
            return name
        case Number(value):
            return node.date or (repr(float(value)) if isinstance(value, float) else str(value))
        case String(content):
            return quote(content, '"')
        case ListTerm(items, tail):
            return f"[{_arguments(items, text)}{'' if tail is None else '|' + text(tail, ARGUMENT)}]"
        case Learnable(start, keys):
            return f"t({_arguments((start, *keys), text)})"
        case Neural(network, inputs, output, domain):
            rest = "" if output is None else f", {_arguments([output], text)}"
            rest += f", [{_arguments(domain, text)}]" if domain else ""
            return f"nn({spell(network)}, [{_arguments(inputs, text)}]{rest})"
        case Head(atom, probability, negated):
            stated = _negated(atom, text) if negated else text(atom, ARGUMENT)
            return stated if probability is None else f"{text(probability, COMPARISON)}::{stated}"
        case Clause(heads, body):
            stated = (";" + BREAK).join(map(text, heads))
            goals = ("," + BREAK).join(text(goal, ARGUMENT) for goal in body)
            return f"{stated} :- {goals}." if body else f"{stated}."
        case Directive(Struct("target", (Struct("/", (Struct(_, ()) as name, Number(arity))),))):
            return f":- target({text(name, 0)}/{arity})."
        case Directive(goal):
            return f":- {text(goal, 1100)}."
    raise TypeError(f"not a node of the syntax tree: {node!r}")


def _negated(goal: Term, text: Callable[..., str]) -> str:
    # ProbLog stumbles over a sign or an operator's name right after a negation.
    is_operator = priority(goal) > 0 or _is_sign(goal) or (isinstance(goal, Struct) and goal.name in INFIX)
    return f"\\+ ({text(goal)})" if is_operator else f"\\+ {text(goal)}"


def _arguments(terms: Iterable[Term], text: Callable[..., str]) -> str:
    return ("," + BREAK).join(
        text(term, ANYTHING if isinstance(term, Struct) and not term.args else ARGUMENT) for term in terms
    )


def _is_sign(node: Node) -> bool:
    return isinstance(node, Struct) and node.name in ("-", "+", "\\") and len(node.args) == 1


def priority(node: Node) -> int:
    match node:
        case Struct(name, (_, _)) if name in INFIX:
            return INFIX[name][0]
        case Struct("\\+", (_,)):
            return ARGUMENT
        case Struct(name, ()) if name in _OPERATOR_WORDS:
            return ANYTHING  # as an operand it needs parentheses, or it would be taken for the operator
        case Struct(_, (Variable(),)) if _is_sign(node):
            return SIGNED
        case Number(value) if str(value).startswith("-"):
            return SIGNED
    return 0
