"""Grounds goals, or what a program's `query` and `evidence` clauses ask about, into one formula."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from types import MappingProxyType
from typing import NamedTuple

from neurorules.errors import LimitError
from neurorules.language.parser import MAX_DEPTH, collector_paused
from neurorules.language.program import Program
from neurorules.language.syntax import Node, Signature, Struct, Term, Variable, negation, variables
from neurorules.logic.formula import FALSE, Formula, Ref
from neurorules.logic.grounding.budget import DEFAULT_BUDGET, Budget
from neurorules.logic.grounding.builder import prune
from neurorules.logic.grounding.compiling import BodyCompiler
from neurorules.logic.grounding.conversion import from_syntax, is_too_deep, to_atom
from neurorules.logic.grounding.database import Database
from neurorules.logic.grounding.solver import Solver
from neurorules.logic.grounding.terms import Value, resolve, variables_in

NO_INPUTS: Mapping[Signature, Iterable[Struct]] = MappingProxyType({})
_TRUTH_VALUES: dict[Term, bool | None] = {Struct("true"): True, Struct("false"): False, Struct("none"): None}


@dataclass(frozen=True)
class Grounding:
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
    """Keeps the tables and the budget from one set of goals to the next."""

    def __init__(self, program: Program, inputs: Mapping[Signature, Iterable[Struct]], budget: int) -> None:
        self.budget = Budget(program, budget)
        self._source = program.source
        self._database = Database(program, inputs)
        self._solver = Solver(self._database, program.source, self.budget)

    @collector_paused()
    def ground(self, goals: Sequence[Struct], places: Sequence[Node | None] = ()) -> Grounding:
        """`places` say where the goals stand in the program's text, if they do."""
        found = [self._instances(goal, place) for goal, place in zip_longest(goals, places)]
        formula, moved = prune(self._solver.builder, [ref for each in found for _, ref in each], self._source)
        for goal, instances in zip(goals, found, strict=True):
            if any(is_too_deep(instance) for instance, _ in instances):
                raise LimitError(
                    f"{self._source.name}: an answer of {goal.signature} nests more than {MAX_DEPTH} deep; "
                    "query a predicate that leaves that argument out"
                )
        return Grounding(formula, tuple({to_atom(atom): moved(ref) for atom, ref in each} for each in found))

    def _instances(self, goal: Struct, place: Node | None) -> list[tuple[Value, Ref]]:
        term = from_syntax(goal, {})
        predicate, _ = BodyCompiler(self._database, goal.signature).auxiliary((term, None))
        variables = variables_in([term])
        answers = self._solver.solve(predicate, variables, place)
        if not variables:
            return [(term, next((answer.ref for answer in answers), FALSE))]
        return [(resolve(term, dict(zip(variables, a.values, strict=True))), a.ref) for a in answers]


class Literal(NamedTuple):
    """An atom that is asked about or observed, and the clause that does so."""

    atom: Struct
    positive: bool
    place: Node | None

    @property
    def goal(self) -> Struct:
        return self.atom if self.positive else negation(self.atom)


@dataclass(frozen=True)
class Questions:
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
) -> Questions:
    """Ground the program's evidence together with `queries`, or else with its own queries."""
    grounder = Grounder(program, inputs, budget)
    if queries is None:
        asked = stated_queries(program, grounder)
    else:
        asked = [_literal(program, goal, True, None) for goal in queries]
    observed = list(_stated_evidence(program, grounder))
    literals = [*asked, *observed]
    grounding = grounder.ground([literal.atom for literal in literals], [each.place for each in literals])
    signed = [
        [(literal._replace(atom=atom), ref if literal.positive else -ref) for atom, ref in instances.items()]
        for literal, instances in zip(literals, grounding.answers, strict=True)
    ]
    evidence = []
    for literal, instances in zip(observed, signed[len(asked) :], strict=True):
        evidence += instances or ([(literal, FALSE)] if literal.positive else [])
    return Questions(
        grounding.formula,
        tuple(literal.goal for literal in asked),
        tuple({literal.goal: ref for literal, ref in instances} for instances in signed[: len(asked)]),
        tuple(evidence),
    )


def stated_queries(program: Program, grounder: Grounder) -> list[Literal]:
    return [_literal(program, goal, True, place) for (goal,), place in _stated(program, grounder, "query", 1)]


def _stated_evidence(program: Program, grounder: Grounder) -> Iterator[Literal]:
    found = [*_stated(program, grounder, "evidence", 1), *_stated(program, grounder, "evidence", 2)]
    for (goal, *stated), place in sorted(found, key=lambda each: each[1].position or (0, 0)):
        truth = stated[0] if stated else Struct("true")
        if truth not in _TRUTH_VALUES:
            raise program.source.error(place, f"evidence is `true` or `false`, not `{truth}`")
        if (positive := _TRUTH_VALUES[truth]) is not None:
            yield _literal(program, goal, positive, place)


def _stated(
    program: Program, grounder: Grounder, name: str, arity: int
) -> list[tuple[tuple[Term, ...], Struct]]:
    """The arguments of each answer of `query` or `evidence`, with the head that most likely gave it."""
    heads = [
        head.atom
        for clause in program.clauses
        for head in clause.heads
        if head.atom.signature == (name, arity)
    ]
    if not heads:
        return []
    written = {head: head for head in reversed(heads)}
    general = [head for head in heads if variables(head)]
    goal = Struct(name, tuple(Variable("_") for _ in range(arity)))
    return [
        (answer.args, written.get(answer) or _likely_source(answer, general or heads))
        for answer in grounder.ground([goal]).answers[0]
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
