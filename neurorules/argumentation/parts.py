"""The parts of a graph: arguments with base scores, and weighted attacks and supports between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from neurorules.language.syntax import (
    Clause,
    ListTerm,
    Node,
    Number,
    Struct,
    Term,
    chain,
    rule,
)
from neurorules.language.vocabulary import Column, Kind, plain_number
from neurorules.tabular.column_tests import Membership


class Semantics(StrEnum):
    MLP = "mlp"
    DFQUAD = "dfquad"
    EULER = "euler"
    QUADRATIC_ENERGY = "quadratic_energy"


@dataclass(frozen=True)
class Argument:
    """With a `condition`, a rule body over the columns, the base score is 0 wherever the body fails."""

    name: Term
    base: float | Membership
    condition: tuple[Term, ...] = ()
    origin: Node | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def is_input(self) -> bool:
        return bool(self.condition) or isinstance(self.base, Membership)

    @property
    def definition(self) -> str:
        """What an input reads from a row; empty for any other argument."""
        parts: list[Term] = [self.base.term] if isinstance(self.base, Membership) else []
        parts += self.condition
        return str(chain(",", parts)) if parts else ""

    @property
    def clause(self) -> Clause:
        base = self.base.term if isinstance(self.base, Membership) else Number(plain_number(self.base))
        return rule(Struct("argument", (self.name, base)), self.condition)


@dataclass(frozen=True)
class Edge:
    """A support if `weight` is positive, an attack if it is negative.

    Several sources make a joint edge, which acts with the product of their strengths.
    """

    sources: tuple[Term, ...]
    target: Term
    weight: float
    origin: Node | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def verb(self) -> str:
        return "supports" if self.weight > 0 else "attacks"

    @property
    def clause(self) -> Clause:
        source = self.sources[0] if len(self.sources) == 1 else ListTerm(self.sources)
        return rule(Struct(self.verb, (source, self.target, Number(float(abs(self.weight))))))


def class_atoms(target: Column) -> tuple[Struct | None, ...]:
    """The name of each class's output argument. The false class of a Boolean target has none."""
    if target.kind is Kind.BOOLEAN:
        return (None, target.atom())
    return tuple(target.atom(value) for value in target.values)
