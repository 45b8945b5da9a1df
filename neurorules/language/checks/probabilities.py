"""Probabilities that cannot be right, as far as the text alone shows."""

from __future__ import annotations

import math
from collections.abc import Iterator

from neurorules.errors import Diagnostic
from neurorules.language.builtins import unsupported_annotation
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.syntax import Annotation, Clause, Learnable, ListTerm, Neural, Number, String, Struct

# What ProbLog lets an annotated disjunction exceed 1 by.
_SLACK = 1e-12


def check_probabilities(program: Program) -> Iterator[Diagnostic]:
    for clause in program.clauses:
        yield from _check_clause(clause, program.source)


def _check_clause(clause: Clause, source: Source) -> Iterator[Diagnostic]:
    total = 0.0
    for head in clause.heads:
        annotation = head.probability
        if annotation is None:
            if len(clause.heads) > 1:
                yield source.diagnostic(
                    head, "each head of a disjunction needs a probability", f"write it as 0.5::{head}"
                )
        elif isinstance(annotation, Neural) and len(clause.heads) > 1:
            yield source.diagnostic(head, "a neural annotation takes a clause of its own")
        elif isinstance(annotation, Struct) and (reason := unsupported_annotation(annotation)):
            yield source.diagnostic(head, *reason)
        elif _is_no_number(annotation):
            yield source.diagnostic(head, f"the probability {annotation} is not a number")
        elif (value := _constant(annotation)) is not None:
            if 0 <= value <= 1:
                total += value
            else:
                advice = f"if it is a percentage, write {value / 100:g}" if 2 <= value <= 100 else ""
                yield source.diagnostic(
                    head,
                    f"the probability {annotation} is out of range",
                    advice or "it must be between 0 and 1",
                )
    if total > 1 + _SLACK:
        yield source.diagnostic(
            clause,
            f"the probabilities of this disjunction add up to {total:.13g}",
            "at most one head holds, so their sum is at most 1",
        )


def _is_no_number(annotation: Annotation) -> bool:
    if isinstance(annotation, Struct):
        return not annotation.args and annotation.name not in ("e", "pi", "epsilon")
    return isinstance(annotation, String | ListTerm)


def _constant(annotation: Annotation) -> float | None:
    match annotation:
        case Number(value):
            return value if abs(value) < 1e300 else math.inf
        case Learnable(start):
            return _constant(start)
        case Struct("/", (Number() as above, Number(value) as below)) if value:
            return (_constant(above) or 0) / (_constant(below) or 1)
    return None
