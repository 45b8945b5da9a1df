"""Grounds goals, or what a program's `query` and `evidence` clauses ask about, into one formula."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from types import MappingProxyType
from typing import NamedTuple

from neurorules.errors import LimitError
from neurorules.language.parser import MAX_DEPTH, collector_paused
from neurorules.language.program import Program
from neurorules.language.syntax import Node, Signature, Struct, Term, Variable, negation, variables
from neurorules.logic.formula import FALSE, Formula, Group, Ref
from neurorules.logic.grounding.budget import DEFAULT_BUDGET, Budget
from neurorules.logic.grounding.builder import Builder, prune
from neurorules.logic.grounding.conversion import from_syntax, is_too_deep, to_atom
from neurorules.logic.grounding.database import Database
from neurorules.logic.grounding.instances import Instances, instances, resolved
from neurorules.logic.grounding.rules import Rule
from neurorules.logic.grounding.solver import Solver
from neurorules.logic.grounding.subqueries import Subqueries
from neurorules.logic.grounding.terms import CELL, Symbol, Value

NO_INPUTS: Mapping[Signature, Iterable[Struct]] = MappingProxyType({})
_TRUTH_VALUES: dict[Term, bool | None] = {Struct("true"): True, Struct("false"): False, Struct("none"): None}


class Grounding(NamedTuple):
    """For each goal, its instances in the order of their first proofs, and where each is true.

    A ground goal always has its entry, which is `FALSE` if nothing proves it.
    """

    formula: Formula
    answers: tuple[dict[Struct, Ref], ...]


def ground(
    program: Program,
    goals: Sequence[Struct],
    *,
    inputs: Mapping[Signature, Iterable[Struct]] = NO_INPUTS,
    budget: int = DEFAULT_BUDGET,
) -> Grounding:
    """The part of the ground program that the goals depend on, in at most `budget` steps.

    `inputs` lists the atoms of predicates whose truth is left open: each becomes an `Input`. In them,
    `'$cell'(name)` is a number that is left open too, and each comparison of it becomes an `Input`.
    """
    return Grounder(program, inputs, budget).ground(goals)


class Grounder:
    """Keeps the tables and the budget from one set of goals to the next.

    With `cells`, the program can call `'$cell'(Key, N)` for an open number of its own. With `decide`, it is
    grounded in one world: `decide(group)` gives the index of the atom that a group picks, or their count.
    """

    def __init__(
        self,
        program: Program,
        inputs: Mapping[Signature, Iterable[Struct]],
        budget: int,
        *,
        cells: bool = False,
        decide: Callable[[Group], int] | None = None,
    ) -> None:
        self.program = program
        self._steps = budget
        self.database = Database(program, inputs)
        if cells:
            self.database.add_builtin(
                Signature(CELL, 2), lambda key, _: [Rule((key, Symbol(CELL, (key,))), ())]
            )
        for arity in (2, 3):
            self.database.add_builtin(Signature("subquery", arity), lambda *args: self._subqueries(*args))
        self.restart(decide)

    def restart(self, decide: Callable[[Group], int] | None = None) -> None:
        """Begin a new formula with a new budget. The clauses stay compiled, so this is cheap."""
        self.budget = Budget(self.program, self._steps)
        self._solver = self._new_solver(decide)
        self._subqueries = Subqueries(self._new_solver)

    def ground(self, goals: Sequence[Struct], places: Sequence[Node | None] = ()) -> Grounding:
        """`places` say where the goals stand in the program's text, if they do."""
        return self._grounded(goals, places, instances)

    def statements(self, signature: Signature) -> list[Struct]:
        """The answers of `query` or `evidence`, which may overlap as they please."""
        goal = Struct(signature.name, (Variable("_"),) * signature.arity)
        return list(self._grounded([goal], (), lambda *call: resolved(*call)[0]).answers[0])

    @collector_paused()
    def _grounded(
        self,
        goals: Sequence[Struct],
        places: Sequence[Node | None],
        solve: Callable[[Solver, Value, Node | None], Instances],
    ) -> Grounding:
        solver, source = self._solver, self.program.source
        found = [solve(solver, from_syntax(goal, {}), place) for goal, place in zip_longest(goals, places)]
        formula, moved = prune(solver.builder, [ref for each in found for ref in each.values()], source)
        for goal, atoms in zip(goals, found, strict=True):
            if any(map(is_too_deep, atoms)):
                raise LimitError(
                    f"{source.name}: an answer of {goal.signature} nests more than {MAX_DEPTH} deep; "
                    "query a predicate that leaves that argument out"
                )
        answers = ({to_atom(atom): moved(ref) for atom, ref in each.items()} for each in found)
        return Grounding(formula, tuple(answers))

    def _new_solver(self, decide: Callable[[Group], int] | None = None) -> Solver:
        return Solver(self.database, self.program.source, self.budget, Builder(decide))


class Literal(NamedTuple):
    """An atom that is asked about or observed, and the clause that does so."""

    atom: Struct
    positive: bool
    place: Node | None

    @property
    def goal(self) -> Struct:
        return self.atom if self.positive else negation(self.atom)


class Questions(NamedTuple):
    """`answers` has one entry for each query, as in `Grounding`. `evidence` refers to what was observed,
    so the reference of an atom that was seen to be false is already negated.
    """

    formula: Formula
    queries: tuple[Struct, ...]
    answers: tuple[dict[Struct, Ref], ...]
    evidence: tuple[tuple[Literal, Ref], ...]


def ground_questions(
    program: Program,
    queries: Sequence[Struct] | None = None,
    *,
    inputs: Mapping[Signature, Iterable[Struct]] = NO_INPUTS,
    budget: int = DEFAULT_BUDGET,
    cells: bool = False,
    decide: Callable[[Group], int] | None = None,
) -> Questions:
    """Ground the program's evidence together with `queries`, or else with its own queries."""
    return questions_of(Grounder(program, inputs, budget, cells=cells, decide=decide), queries)


def questions_of(grounder: Grounder, queries: Sequence[Struct] | None = None) -> Questions:
    program = grounder.program
    if queries is None:
        asked = stated_queries(grounder)
    else:
        asked = [_literal(program, goal, True, None) for goal in queries]
    observed = list(stated_evidence(grounder))
    literals = [*asked, *observed]
    grounding = grounder.ground([literal.atom for literal in literals], [each.place for each in literals])
    signed = [
        [(literal._replace(atom=atom), ref if literal.positive else -ref) for atom, ref in found.items()]
        for literal, found in zip(literals, grounding.answers, strict=True)
    ]
    evidence = []
    for literal, found in zip(observed, signed[len(asked) :], strict=True):
        evidence += found or ([(literal, FALSE)] if literal.positive else [])
    return Questions(
        grounding.formula,
        tuple(literal.goal for literal in asked),
        tuple({literal.goal: ref for literal, ref in found} for found in signed[: len(asked)]),
        tuple(evidence),
    )


def stated_queries(grounder: Grounder) -> list[Literal]:
    return [_literal(grounder.program, goal, True, place) for (goal,), place in _stated(grounder, "query", 1)]


def stated_evidence(grounder: Grounder) -> Iterator[Literal]:
    program = grounder.program
    found = [*_stated(grounder, "evidence", 1), *_stated(grounder, "evidence", 2)]
    for (goal, *stated), place in sorted(found, key=lambda each: each[1].position or (0, 0)):
        truth = stated[0] if stated else Struct("true")
        if truth not in _TRUTH_VALUES:
            raise program.source.error(place, f"evidence is `true` or `false`, not `{truth}`")
        if (positive := _TRUTH_VALUES[truth]) is not None:
            yield _literal(program, goal, positive, place)


def _stated(grounder: Grounder, name: str, arity: int) -> list[tuple[tuple[Term, ...], Struct]]:
    """The arguments of each answer of `query` or `evidence`, with the head that most likely gave it."""
    signature = Signature(name, arity)
    clauses = grounder.database.clauses_of(signature)
    heads = [head.atom for clause in clauses for head in clause.heads if head.atom.signature == signature]
    if not heads:
        return []
    written = {head: head for head in reversed(heads)}
    general = [head for head in heads if variables(head)]
    return [
        (answer.args, written.get(answer) or _likely_source(answer, general or heads))
        for answer in grounder.statements(signature)
    ]


def _likely_source(answer: Struct, heads: list[Struct]) -> Struct:
    subject = getattr(answer.args[0], "signature", None)
    return next((head for head in heads if getattr(head.args[0], "signature", None) == subject), heads[0])


def _literal(program: Program, goal: Term, positive: bool, place: Node | None) -> Literal:
    while isinstance(goal, Struct) and goal.signature == ("\\+", 1):
        goal, positive = goal.args[0], not positive
    if not isinstance(goal, Struct):
        raise program.source.error(place, "a query or evidence has to be an atom, such as `path(a, X)`")
    return Literal(goal, positive, place)
