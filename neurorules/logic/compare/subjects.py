"""Decides what to compare: the goals, and the atoms of the predicates that neither program defines."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, product

from neurorules.errors import LimitError, SettingError
from neurorules.language.directives import provided
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.parser import join_programs
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.syntax import Signature, Struct, Term, Variable
from neurorules.logic.answers import spelt
from neurorules.logic.compare.modes import given_positions
from neurorules.logic.compare.sorts import Sorts
from neurorules.logic.components import components
from neurorules.logic.grounding import ground
from neurorules.logic.grounding.database import unknown_fails
from neurorules.logic.grounding.grounder import Grounder, stated_queries
from neurorules.words import listed

_MOST_ATOMS = 100_000


class Subjects:
    """The two programs made ready to ground, and the goals to ground in both.

    `notes` say in words what a proof about these goals covers. `special` are the goals that give two
    arguments the same placeholder.
    """

    def __init__(self, first: Program, second: Program, goals: Sequence[Struct], budget: int) -> None:
        self._originals = (first, second)
        self._budget = budget
        self.notes: list[str] = []
        self.special: set[Struct] = set()
        self.programs = (self._completed(0), self._completed(1))
        self._open = cache(self._open_atoms)
        self.goals = self._asked(goals) or self._top_goals()

    def inputs(self, side: int) -> Mapping[Signature, Iterable[Struct]]:
        """A predicate that only the other program knows is false in this one.

        An open one is listed when it is called, so that one which no goal reaches is never refused.
        """
        unknown = dict.fromkeys(
            self.programs[1 - side].defined - provided(self.programs[side].directives), ()
        )
        left_open = _undefined(self.programs[side])
        return unknown | {each: chain.from_iterable(map(self._open, [each])) for each in left_open}

    @cached_property
    def _sorts(self) -> Sorts:
        return Sorts(self.programs)

    @cached_property
    def _given(self) -> list[dict[Signature, set[int]]]:
        return [given_positions(program) for program in self.programs]

    def _completed(self, side: int) -> Program:
        program, borrowed = _borrow(self._originals[side], self._originals[1 - side])
        if borrowed:
            self.notes.append(
                f"The {('first', 'second')[side]} program borrows {listed(borrowed)} from the other."
            )
        return program

    def _open_atoms(self, signature: Signature) -> list[Struct]:
        columns: list[Sequence[Term]] = []
        for position in range(signature.arity):
            sort = self._sorts.of(signature, position)
            values = [*sort.constants, *(() if sort.computed_in else self._sorts.placeholders(sort))]
            if len(sort.computed_in) == len(self.programs) or not values:
                raise SettingError(
                    f"neither program defines {signature}, and nothing says which values its argument "
                    f"{position + 1} takes. Define it in one of them, with facts or a probabilistic clause."
                )
            columns.append(values)
        if columns:
            values = list(dict.fromkeys(value for column in columns for value in column))
            self.notes.append(f"Neither defines {signature}: it is any relation over {listed(values)} only.")
        return [Struct(signature.name, args) for args in _combinations(columns, signature)]

    def _asked(self, goals: Sequence[Struct]) -> list[Struct]:
        asked = list(goals) or [
            literal.atom
            for side, program in enumerate(self.programs)
            for literal in stated_queries(Grounder(program, self.inputs(side), self._budget))
        ]
        if asked := list(dict.fromkeys(asked)):
            self.notes.insert(0, f"Compared: the queries {listed(map(spelt, asked))}.")
        return asked

    def _top_goals(self) -> list[Struct]:
        first, second = (program.defined for program in self._originals)
        shared = first & second
        tops = dict.fromkeys(
            signature for program in self._originals for signature in _top_predicates(program)
        )
        borrowed = (self.programs[0].defined & self.programs[1].defined) - shared
        with_rules = {h.atom.signature for p in self._originals for c in p.clauses if c.body for h in c.heads}
        # Facts that no rule uses, and that the other program lacks, are data rather than a conclusion.
        wanted = [top for top in tops if top not in borrowed and (top in shared or top in with_rules)]
        goals: dict[Signature, list[Struct]] = {}
        for signature in wanted or tops:
            if (found := self._goals_for(signature)) is not None:
                goals[signature] = found
            elif signature in shared:
                raise _endless(signature)
        if not goals:
            raise (
                _endless(next(iter(tops))) if tops else SettingError("the programs have no clause to compare")
            )
        self.notes.insert(0, f"Compared: {listed(goals)}.")
        if left_out := [top for top in tops if top not in goals and top not in borrowed]:
            self.notes.append(f"Not compared, and in one program only: {listed(left_out)}.")
        return [goal for found in goals.values() for goal in found]

    def _goals_for(self, signature: Signature) -> list[Struct] | None:
        """Goals whose answers are all the predicate's true atoms, up to the names of placeholders."""
        given = set().union(*(each.get(signature, ()) for each in self._given)) if signature.arity else set()
        columns: list[Sequence[Term]] = [[Variable(f"X{position}")] for position in range(signature.arity)]
        placeholders: dict[int, list[Struct]] = {}
        for position in sorted(given):
            sort = self._sorts.of(signature, position)
            if not sort.computed_in:
                placeholders[position] = self._sorts.placeholders(sort)
                columns[position] = [*placeholders[position], *sort.constants]
            elif values := self._enumerated(signature, position):
                columns[position] = values
                self.notes.append(f"Argument {position + 1} of {signature} takes only {listed(values)}.")
            else:
                return None
        if placeholders:
            self.notes.append(
                f"In {signature}, placeholders such as {columns[min(placeholders)][0]} stand for any value."
            )
        goals = [Struct(signature.name, args) for args in _combinations(columns, signature)]
        return self._without_renamings(goals, placeholders)

    def _enumerated(self, signature: Signature, position: int) -> list[Term]:
        """The argument's values in a program that can list all the predicate's atoms."""
        for side, program in enumerate(self.programs):
            if self._given[side].get(signature) == set():
                goal = Struct(signature.name, (Variable("_"),) * signature.arity)
                (atoms,) = ground(program, [goal], inputs=self.inputs(side), budget=self._budget).answers
                return list(dict.fromkeys(atom.args[position] for atom in atoms))
        return []

    def _without_renamings(self, goals: list[Struct], placeholders: dict[int, list[Struct]]) -> list[Struct]:
        """Keeps the goals that bring in each sort's placeholders in order, the most general ones first."""
        kept = []
        for goal in goals:
            used: dict[object, list[Term]] = {}
            for position, names in placeholders.items():
                if goal.args[position] in names:
                    used.setdefault(self._sorts.of(goal.signature, position), []).append(goal.args[position])
            order = max(placeholders.values(), key=len, default=[])
            if all(list(dict.fromkeys(names)) == order[: len(set(names))] for names in used.values()):
                kept.append(goal)
                if any(len(set(names)) < len(names) for names in used.values()):
                    self.special.add(goal)
        return sorted(kept, key=self.special.__contains__)


def _combinations(columns: Sequence[Sequence[Term]], signature: Signature) -> Iterable[tuple[Term, ...]]:
    if (count := math.prod(map(len, columns))) > _MOST_ATOMS:
        raise LimitError(
            f"{signature} has {count:,} cases, and at most {_MOST_ATOMS:,} are listed. "
            "Say what to compare with query(...) lines, and define every predicate in one of the programs."
        )
    return product(*columns)


def _endless(signature: Signature) -> SettingError:
    return SettingError(
        f"{signature} needs numbers or lists as arguments, and neither program says which. "
        f"Say what to compare with a line such as `query({Struct(signature.name)}(...)).` in either file."
    )


def _undefined(program: Program) -> list[Signature]:
    """The predicates that the program calls and leaves open."""
    known = program.defined | provided(program.directives)
    called = () if unknown_fails(program) else CallGraph(program.clauses).callers
    return [each for each in called if each not in known]


def _top_predicates(program: Program) -> list[Signature]:
    """The predicates that only they themselves, or others in their recursion, call."""
    graph = CallGraph(clause for clause in program.clauses if not is_question(clause))
    tops: set[Signature] = set()
    for members in map(set, components(graph.callees, lambda caller: graph.callees.get(caller, ()))):
        if all(members.issuperset(graph.callers.get(member, ())) for member in members):
            tops |= members
    return [signature for signature in graph.callees if signature in tops]


def _borrow(program: Program, lender: Program) -> tuple[Program, list[Signature]]:
    """The program with the lender's clauses for what it leaves undefined, and the predicates it asked for."""
    wanted = [signature for signature in _undefined(program) if signature in lender.defined]
    missing = lender.defined - program.defined
    offered = [c for c in lender.clauses if any(head.atom.signature in missing for head in c.heads)]
    taken = missing.intersection(CallGraph(offered).needed_by(wanted))
    clauses = [c for c in offered if any(head.atom.signature in taken for head in c.heads)]
    borrowed = Program(tuple(clauses), Source(f"the clauses borrowed from {lender.source.name}"))
    return (join_programs([program, borrowed]) if clauses else program), wanted
