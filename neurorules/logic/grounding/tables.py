"""The answers of each call, and the bookkeeping that tells when a call has all of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from neurorules.language.syntax import Node
from neurorules.logic.formula import TRUE, Ref
from neurorules.logic.grounding.arithmetic import symbolic_refusal
from neurorules.logic.grounding.budget import NODE_STEPS
from neurorules.logic.grounding.builder import Builder
from neurorules.logic.grounding.refusals import Unsupported
from neurorules.logic.grounding.rules import Predicate, Step
from neurorules.logic.grounding.terms import (
    CONS,
    NIL,
    Bindings,
    Compound,
    Value,
    Values,
    Var,
    is_symbolic,
    renamed_apart,
    resolve,
)

# The conditions that a body has met so far, as a linked list with the latest first.
Proof: TypeAlias = "tuple[Ref, Proof] | None"


class Frame(NamedTuple):
    """A rule part of the way through its body. `position` is that of the next step."""

    table: Table
    body: tuple[Step, ...]
    position: int
    bindings: Bindings
    proof: Proof


class Harm(IntEnum):
    """What it does to a call's answers that a goal meets one of its variables before that has a value."""

    INTENDED = 1  # programs use `==` and `atom/1` to tell such a variable from a value
    LETS_THROUGH = 2  # `\==` holds, even if the variable later gets the very value
    PICKS = 3  # `memberchk` and its kin drop answers on purpose, and may also let one through
    LOSES_ANSWERS = 4  # a negation or a `findall` speaks of all values at once


class EarlyUse(NamedTuple):
    node: Node | None
    harm: Harm


@dataclass(eq=False, slots=True)
class Answer:
    """Values for a call's variables. `ref` is 0 until something uses the answer."""

    values: Values
    open: bool
    proofs: list[Ref]
    ref: Ref = 0

    def bound(self, variables: tuple[Var, ...], bindings: Bindings) -> Bindings:
        """A caller's bindings, with this answer's values for its variables."""
        if variables:
            bindings = bindings.copy()
            values = renamed_apart(self.values) if self.open else self.values
            for place, variable in enumerate(variables):
                bindings[variable] = values[place]
        return bindings

    def provisional(self, builder: Builder) -> Ref:
        """A reference that will also cover the proofs that are still to be found."""
        if TRUE in self.proofs[:1]:
            return TRUE
        self.ref = self.ref or builder.reserve()
        return self.ref


@dataclass(eq=False, slots=True)
class Table:
    """One call, up to the names of its variables.

    With `each_proof`, as under `findall`, an answer is repeated for each of its proofs. `node` is the place
    of the first call. `consumers` are the frames that wait for further answers, each with its own
    variables. `provable` is where the call has an answer, or 0 until a negation asks. `early_uses` has the
    variables that some goal needed before it had a value.
    """

    predicate: Predicate
    args: Values
    variables: tuple[Var, ...]
    each_proof: bool
    node: Node | None
    depth: int = 0
    complete: bool = False
    provable: Ref = 0
    answers: dict[Values | int, Answer] = field(default_factory=dict)
    consumers: list[tuple[Frame, tuple[Var, ...]]] = field(default_factory=list)
    early_uses: dict[Var, EarlyUse] | None = None

    def close(self, builder: Builder) -> None:
        for answer in self.answers.values():
            if answer.ref:
                builder.define(answer.ref, answer.proofs)
            if not answer.ref or TRUE in answer.proofs:
                proofs = answer.proofs
                answer.ref = proofs[0] if len(proofs) == 1 else builder.disjunction(proofs)
        if self.provable:
            builder.define(self.provable, [answer.ref for answer in self.answers.values()])
        self.provable = 0
        self.consumers.clear()
        self.complete = True


class Completion:
    """The tables still open, in order of creation.

    Calls that depend on each other are complete together, when the oldest of them has tried all its rules.
    This is Gabow's path-based search for strongly connected components.
    """

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._open: list[Table] = []
        self._leaders: list[int] = []

    def enter(self, table: Table) -> None:
        table.depth = len(self._open)
        self._open.append(table)
        self._leaders.append(table.depth)

    def depend_on(self, table: Table) -> None:
        while self._leaders[-1] > table.depth:
            self._leaders.pop()

    def leave(self, table: Table) -> None:
        if self._leaders[-1] == table.depth:
            self._leaders.pop()
            while len(self._open) > table.depth:
                self._open.pop().close(self._builder)


# The end of a list, with what it assumed of the conditions that come up again further to the front.
_Suffix: TypeAlias = tuple[Value, frozenset[Ref]]


def solutions_of(table: Table) -> list[tuple[Value, Ref]]:
    """The template, which is the call's first argument, under each answer."""
    if not table.complete:
        raise Unsupported("the solutions collected here depend on the clause that collects them")
    solutions = []
    for answer in table.answers.values():
        values = renamed_apart(answer.values) if answer.open else answer.values
        if not table.each_proof and any(map(is_symbolic, values)):
            raise symbolic_refusal("all/3")
        solutions.append(
            (resolve(table.args[0], dict(zip(table.variables, values, strict=True))), answer.ref)
        )
    return solutions


def possible_lists(
    solutions: Sequence[tuple[Value, Ref]], builder: Builder, spend: Callable[[int], None]
) -> list[tuple[Value, Ref]]:
    """Each list, with the condition under which it is the result.

    Lists grow from the back and equal ones merge, so counting n equal items takes n + 1 lists, not 2^n.
    """
    first_use = {abs(ref): position for position, (_, ref) in reversed(list(enumerate(solutions)))}
    suffixes: dict[_Suffix, Ref] = {(NIL, frozenset()): TRUE}
    for position in reversed(range(len(solutions))):
        item, ref = solutions[position]
        grown: dict[_Suffix, list[Ref]] = defaultdict(list)
        for (rest, assumed), condition in suffixes.items():
            spend(NODE_STEPS if ref == TRUE else 4 * NODE_STEPS)
            for literal, extended in ((ref, Compound(CONS, (item, rest))), (-ref, rest)):
                if literal != -TRUE and -literal not in assumed:
                    needed_again = first_use[abs(ref)] < position
                    kept = assumed | {literal} if needed_again else assumed - {literal}
                    grown[extended, kept].append(builder.conjunction([literal, condition]))
        suffixes = {suffix: builder.disjunction(options) for suffix, options in grown.items()}
    return [(items, condition) for (items, _), condition in suffixes.items()]
