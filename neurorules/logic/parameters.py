"""The `t(...)` probabilities of a program: which outcomes can be trained, and the program with the result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Learnable, Number, Statement, Struct, Term
from neurorules.logic.patterns import bindings, substitute
from neurorules.logic.weights import remainder, starting_probabilities

# A clause's place in the program, and a value for its keys.
Use: TypeAlias = tuple[int, tuple[Term, ...]]

_PRINTED_DIGITS = 6


@dataclass(frozen=True)
class Parameters:
    """The outcomes of one clause: its heads, then "none". `trained` has those whose probability can move."""

    starts: tuple[float, ...]
    trained: tuple[int, ...]

    @classmethod
    def of(cls, program: Program, index: int) -> Parameters:
        clause = program.clauses[index]
        starts = starting_probabilities(clause, program.source)
        trained = [
            place for place, head in enumerate(clause.heads) if isinstance(head.probability, Learnable)
        ]
        # A disjunction that starts out complete stays complete. A lone head needs "none" to trade with.
        if (left := remainder(starts)) or len(trained) == 1:
            trained.append(len(starts))
        return cls((*starts, left), tuple(trained))

    @property
    def share(self) -> float:
        """What the fixed heads leave to the trained outcomes."""
        return math.fsum(self.starts[outcome] for outcome in self.trained)

    def rounded(self, probabilities: Sequence[float]) -> list[float]:
        """Short numbers with the same total. The largest takes up the slack, so none becomes 0 or 1."""
        rounded = [float(f"{probability:.{_PRINTED_DIGITS}g}") for probability in probabilities]
        largest = max(self.trained, key=probabilities.__getitem__)
        others = math.fsum(rounded[outcome] for outcome in self.trained if outcome != largest)
        rounded[largest] = round(self.share - others, 15)
        return rounded


def keys_of(clause: Clause) -> tuple[Term, ...]:
    """The `X` of `t(_, X)`: the clause has one set of parameters for each of their values."""
    learnable = [head.probability for head in clause.heads if isinstance(head.probability, Learnable)]
    return tuple(dict.fromkeys(key for annotation in learnable for key in annotation.keys))


def with_probabilities(program: Program, probabilities: Mapping[Use, Iterable[float]]) -> Program:
    """The program with a clause for each use, in their order, in place of the `t(...)` clause."""
    instances: dict[int, list[Clause]] = {}
    for (index, keys), own in probabilities.items():
        clause = program.clauses[index]
        if index in instances:  # the comments stay with the first
            clause = replace(clause, above=(), beside="")
        instances.setdefault(index, []).append(_instance(clause, keys, own))
    numbers = count()
    statements: list[Statement] = []
    for each in program.statements:
        statements += instances.get(next(numbers), [each]) if isinstance(each, Clause) else [each]
    return replace(program, statements=tuple(statements))


def _instance(clause: Clause, keys: tuple[Term, ...], probabilities: Iterable[float]) -> Clause:
    values = bindings(keys_of(clause), keys)
    heads = []
    for head, probability in zip(clause.heads, probabilities, strict=False):
        atom = Struct(head.atom.name, tuple(substitute(arg, values) for arg in head.atom.args))
        stated = Number(probability) if isinstance(head.probability, Learnable) else head.probability
        heads.append(replace(head, atom=atom, probability=stated))
    return replace(clause, heads=tuple(heads), body=tuple(substitute(goal, values) for goal in clause.body))
