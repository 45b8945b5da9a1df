"""Background knowledge and examples. Plain facts are tables of numbered constants; the rest stays clauses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from neurorules.language.directives import imported_library
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.parser import parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Directive, Number, Signature, Statement, Struct, Term, rule

Headers: TypeAlias = Mapping[str, tuple[str, ...]]
"""For some predicates by name, the columns of their tables that are their arguments."""

_UNKNOWN_FAILS = Directive(Struct("unknown", (Struct("fail"),)))


class Constants:
    """Numbers ground terms by their printed text, so that a million of them need no syntax trees."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self._terms: dict[int, Term] = {}
        self._values = np.empty(0)

    def __len__(self) -> int:
        return len(self.texts)

    def of_text(self, printed: str) -> int:
        """The number of the term that prints as this text."""
        number = self._numbers.setdefault(printed, len(self.texts))
        if number == len(self.texts):
            self.texts.append(printed)
        return number

    def of(self, term: Term) -> int:
        return self.of_text(str(term))

    def term(self, number: int) -> Term:
        if number not in self._terms:
            self._terms[number] = _term(self.texts[number])
        return self._terms[number]

    def atom(self, name: str, row: Iterable[int]) -> Struct:
        return Struct(name, tuple(map(self.term, row)))

    @property
    def values(self) -> np.ndarray:
        """Each constant's value, or NaN if it is not a number."""
        if len(self._values) < len(self):
            self._values = np.append(self._values, [_value(text) for text in self.texts[len(self._values) :]])
        return self._values


def _term(printed: str) -> Term:
    if printed.isascii() and printed.isdecimal():
        return Number(int(printed))
    return Struct(printed) if printed.isidentifier() else parse_term(printed)


def _value(printed: str) -> float:
    try:
        return float(printed) if printed[-1].isdecimal() and not printed[0].isalpha() else np.nan
    except ValueError:
        return np.nan


@dataclass(frozen=True, eq=False)
class Facts:
    """`plain` has each predicate's certain ground facts, one to a row. `program` has all the rest.

    `headers` names the arguments of the predicates that were read from tables.
    """

    constants: Constants = field(default_factory=Constants)
    plain: dict[Signature, np.ndarray] = field(default_factory=dict)
    program: Program = field(default_factory=lambda: Program(()))
    headers: dict[Signature, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        heads = (len(clause.heads) for clause in self.program.clauses if not clause.body)
        return sum(map(len, self.plain.values())) + sum(heads)

    @cached_property
    def predicates(self) -> list[Signature]:
        heads = (head.atom.signature for clause in self.program.clauses for head in clause.heads)
        return list(dict.fromkeys([*self.plain, *heads]))

    def including(self, statements: Iterable[Statement]) -> Facts:
        """These facts, and further clauses and imports. One that is here already does not count twice."""
        own = set(self.program.statements)
        added = (each for each in statements if each not in own and is_background(each))
        return replace(self, program=replace(self.program, statements=(*self.program.statements, *added)))

    def clauses_for(self, predicates: Iterable[Signature]) -> Iterator[Clause]:
        """All that these predicates depend on."""
        needed = CallGraph(self.program.clauses).needed_by(predicates)
        for signature in needed:
            for row in self.plain[signature].tolist() if signature in self.plain else ():
                yield rule(self.constants.atom(signature.name, row))
        wanted = set(needed)
        yield from (
            each for each in self.program.clauses if any(h.atom.signature in wanted for h in each.heads)
        )

    def program_for(self, predicates: Iterable[Signature]) -> Program:
        """`clauses_for`, ready to run. A predicate with no fact is false."""
        directives = (_UNKNOWN_FAILS, *self.program.directives)
        return replace(self.program, statements=(*directives, *self.clauses_for(predicates)))


def is_background(statement: Statement) -> bool:
    """Queries, evidence and declarations are not."""
    return (
        bool(imported_library(statement)) if isinstance(statement, Directive) else not is_question(statement)
    )


@dataclass(frozen=True, eq=False)
class Examples:
    """Ground atoms of the `target` predicate, one to a row, with their truth, and the facts about them.

    In a `closed` world every other atom of the target is false.
    """

    facts: Facts
    target: Signature
    atoms: np.ndarray
    labels: np.ndarray
    name: str = "the examples"
    closed: bool = False

    def __len__(self) -> int:
        return len(self.atoms)

    def take(self, indices: np.ndarray) -> Examples:
        return replace(self, atoms=self.atoms[indices], labels=self.labels[indices])

    def atom(self, index: int) -> Struct:
        return self.facts.constants.atom(self.target.name, self.atoms[index].tolist())
