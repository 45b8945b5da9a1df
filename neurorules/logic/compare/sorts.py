"""The values that an argument can meet in either program.

Arguments that share a variable in some clause are of one sort. Unless a program computes with a sort or
takes its terms apart, all values that the programs do not name behave alike, and a few placeholders stand
for them all.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice

from neurorules.language.builtins import QUESTIONS
from neurorules.language.directives import provided
from neurorules.language.goals import calls, indirect_calls
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    ListTerm,
    Neural,
    Signature,
    Struct,
    Term,
    Variable,
    variables,
    walk,
)

_EQUALITIES = ("=", "\\=", "==", "\\==")
_MOST_PLACEHOLDERS = 4


@dataclass(eq=False)
class Sort:
    """`computed_in` holds the programs, 0 or 1, that do more with the sort than test equality."""

    constants: dict[Term, None] = field(default_factory=dict)
    computed_in: set[int] = field(default_factory=set)
    slots: list[Hashable] = field(default_factory=list)


class Sorts:
    def __init__(self, programs: Sequence[Program]) -> None:
        self._programs = programs
        self._sorts: dict[Hashable, Sort] = {}
        self._builtins = [provided(program.directives) - program.defined for program in programs]
        for side, program in enumerate(programs):
            for number, clause in enumerate(program.clauses):
                self._read(clause, side, number)

    def of(self, signature: Signature, position: int) -> Sort:
        return self._sort((signature, position))

    def placeholders(self, sort: Sort) -> list[Struct]:
        """As many as one atom has room for, and up to a few more if one clause can tell them apart."""
        owners = Counter(slot[0] for slot in sort.slots if isinstance(slot, tuple))
        in_clause = max((n for owner, n in owners.items() if not isinstance(owner, Signature)), default=0)
        in_atom = max((n for owner, n in owners.items() if isinstance(owner, Signature)), default=0)
        wanted = max(in_atom, min(in_clause, _MOST_PLACEHOLDERS)) if in_clause else 0
        unused = (Struct(name) for number in count(1) if (name := f"x{number}") not in self._names)
        return list(islice(unused, wanted))

    @cached_property
    def _names(self) -> set[str]:
        return {
            node.name
            for program in self._programs
            for clause in program.clauses
            for node in walk(clause)
            if isinstance(node, Struct)
        }

    def _sort(self, slot: Hashable) -> Sort:
        if slot not in self._sorts:
            self._sorts[slot] = Sort(slots=[slot])
        return self._sorts[slot]

    def _read(self, clause: Clause, side: int, number: int) -> None:
        scope = (side, number)
        heads = [head.atom for head in clause.heads if head.atom.signature not in QUESTIONS]
        for atom in (*heads, *calls(clause)):
            if atom.signature not in self._builtins[side]:
                for position, arg in enumerate(atom.args):
                    self._meet((atom.signature, position), arg, scope)
            else:
                self._read_builtin(atom, scope)
        for signature in indirect_calls(clause):
            for position in range(signature.arity):
                self.of(signature, position).computed_in.add(side)
        for head in clause.heads:
            if isinstance(neural := head.probability, Neural) and isinstance(neural.output, Variable):
                for value in neural.domain:
                    self._meet((scope, neural.output.name), value, scope)

    def _read_builtin(self, goal: Struct, scope: tuple[int, int]) -> None:
        match goal:
            case Struct(name, (Variable(variable), other) | (other, Variable(variable))) if (
                name in _EQUALITIES
            ):
                self._meet((scope, variable), other, scope)
            case Struct("member" | "memberchk", (Variable(variable), ListTerm(items, None))):
                for item in items:
                    self._meet((scope, variable), item, scope)
            case _:
                self._computed(goal, scope)

    def _meet(self, slot: Hashable, term: Term, scope: tuple[int, int]) -> None:
        if isinstance(term, Variable):
            self._merge(slot, (scope, term.name if term.name != "_" else id(term)))
        elif variables(term):
            self._sort(slot).computed_in.add(scope[0])
            self._computed(term, scope)
        else:
            self._sort(slot).constants[term] = None

    def _computed(self, term: Term, scope: tuple[int, int]) -> None:
        for variable in variables(term):
            self._sort((scope, variable.name)).computed_in.add(scope[0])

    def _merge(self, first: Hashable, second: Hashable) -> None:
        small, large = sorted((self._sort(second), self._sort(first)), key=lambda sort: len(sort.slots))
        if small is not large:
            large.constants |= small.constants
            large.computed_in |= small.computed_in
            large.slots += small.slots
            self._sorts.update(dict.fromkeys(small.slots, large))
