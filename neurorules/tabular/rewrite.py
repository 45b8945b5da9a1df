"""A model's decisions written afresh, as plain rules with no helpers and no probabilities.

For each class, rows that are not covered yet are found one at a time. Each is widened into rules that no
literal can be dropped from, and an integer program picks the cheapest that cover all the rows found so far.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from neurorules.language.dates import cell_term
from neurorules.language.directives import declares_vocabulary
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Number, Struct, Term, Variable, chain, negation, rule, walk
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.tabular.column_tests import binding
from neurorules.tabular.conditions import cell, cell_column, columns_read, holds, input_atoms, is_comparison
from neurorules.tabular.prover import Prover
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.space import RowSpace, space_of

Cube: TypeAlias = tuple[int, ...]
"""A rule's body, as places in the list of literals."""

_ROUNDS = 40
_STEPS = 50_000
# A first cover is seldom the best, so it may overshoot this much before it is given up.
_OVERSHOOT = 3


@dataclass(frozen=True)
class Literal:
    """`share` is how much of its column it allows, and `code` its literal in the prover."""

    condition: Struct
    positive: bool
    code: int
    share: float


def literals_of(prover: Prover) -> list[Literal]:
    """One for each distinct test, in its plainest spelling."""
    space, found = prover.space, dict[int, Literal]()
    for positive in (True, False):
        for column in space.columns:
            for condition in _conditions(column, space):
                allowed = space.satisfying(condition) == positive
                if allowed.any() and not allowed.all():
                    code = prover.among(column.predicate, allowed)
                    found.setdefault(code, Literal(condition, positive, code, float(allowed.mean())))
        for condition in space.arithmetic:
            code = prover.literal(condition) * (1 if positive else -1)
            found[code] = Literal(condition, positive, code, 0.5)
    return list(found.values())


def _conditions(column: Column, space: RowSpace) -> Iterator[Struct]:
    yield from input_atoms(column)
    edges: list[tuple[str, float]] = []
    if column.kind is Kind.NUMERIC:
        for region in space.regions[column.predicate]:
            if math.isfinite(region.high):
                edges += [
                    (operator, region.high) for operator in (("=<", ">") if region.has_high else ("<", ">="))
                ]
            if region.low == region.high:
                edges += [("=:=", region.low), ("=\\=", region.low)]
    elif column.kind is Kind.CATEGORICAL:
        numbers = [value for value in column.values if not isinstance(value, str)]
        if len(numbers) == len(column.values):
            edges = [(operator, number) for number in sorted(numbers) for operator in ("=<", ">")]
    for operator, number in edges:
        yield Struct(operator, (cell(column), cell_term(column, number)))


def body_of(literals: Sequence[Literal], vocabulary: Vocabulary) -> list[Term]:
    body: list[Term] = []
    variables: dict[Column, Variable] = {}

    def spelt(term: Term) -> Term:
        if (name := cell_column(term)) is not None:
            return own[vocabulary.by_predicate[name]]
        return Struct(term.name, tuple(map(spelt, term.args))) if isinstance(term, Struct) else term

    # A variable that a negation binds stays local to it only if no later goal has it.
    for literal in sorted(literals, key=lambda each: is_comparison(each.condition) and not each.positive):
        condition, own = literal.condition, variables if literal.positive else dict(variables)
        if is_comparison(condition):
            read = (vocabulary.by_predicate[name] for name in columns_read(condition))
            goals: list[Term] = [*(binding(each, own) for each in read if each not in own), spelt(condition)]
        elif condition.args and cell_column(condition.args[0]):
            goals = [Struct(condition.name, (Variable("_"),))]
        else:
            goals = [condition]
        body += goals if literal.positive else [negation(chain(",", goals))]
    return body


def rewritten(model: TableProgram, most_literals: int, deadline: float) -> Program | None:
    """None where that takes more than `most_literals`."""
    prover = Prover(space_of(model), _STEPS, deadline)
    literals = literals_of(prover)
    if model.program.vocabulary is None:
        # The values that such a program does not name are placeholders, or one table's.
        named = {
            node
            for clause in model.program.clauses
            for node in walk(clause)
            if isinstance(node, Struct | Number)
        }
        literals = [
            each
            for each in literals
            if len(each.condition.args) != 1
            or cell_column(each.condition.args[0])
            or each.condition.args[0] in named
        ]
    regions = prover.decisions(model)
    target = model.target
    # Only a program that names its classes can leave another one as the default.
    may_choose = target.kind is not Kind.BOOLEAN and model.program.vocabulary is not None
    usual = (
        model.class_atoms.index(None) if None in model.class_atoms and target.kind is not Kind.BOOLEAN else 0
    )
    covers = {
        label: cover(prover, literals, region, most_literals) if may_choose or label != usual else None
        for label, region in enumerate(regions)
    }

    def cost(default: int) -> tuple[float, bool]:
        others = (cubes for label, cubes in covers.items() if label != default)
        return sum(
            float("inf") if cubes is None else sum(map(len, cubes)) for cubes in others
        ), default != usual

    default = min(covers, key=cost)
    if cost(default)[0] > most_literals:
        return None
    atoms = [target.atom(None if target.kind is Kind.BOOLEAN else value) for value in target.values]
    ruled: dict[Struct, list[Cube]] = {atoms[k]: cubes or [] for k, cubes in covers.items() if k != default}
    clauses: list[Clause] = []
    for atom, cubes in ruled.items():
        bodies = [
            body_of([literals[i] for i in cube], model.vocabulary)
            for cube in sorted(cubes, key=lambda cube: (len(cube), cube))
        ]
        clauses += [rule(atom, body) for body in bodies or [[Struct("fail")]]]
    if target.kind is not Kind.BOOLEAN and (may_choose or None not in model.class_atoms):
        clauses.append(rule(atoms[default], map(negation, ruled)))
    return Program((*filter(declares_vocabulary, model.program.directives), *clauses))


def cover(prover: Prover, literals: Sequence[Literal], region: int, most_literals: int) -> list[Cube] | None:
    """Cubes whose union is the prover's literal `region`, or None if that takes too many literals."""
    witnesses: list[np.ndarray] = []
    pool: dict[Cube, int] = {}
    chosen: list[Cube] = []
    best = None
    for _ in range(_ROUNDS):
        known = len(witnesses)
        while (row := prover.find(region, *(-pool[cube] for cube in chosen))) is not None:
            rows = prover.space.stack([row])
            witnesses.append(
                np.array([holds(each.condition, rows)[0] == each.positive for each in literals], bool)
            )
            cubes = list(_widened(prover, literals, region, np.flatnonzero(witnesses[-1]).tolist()))
            if not cubes:  # the literals cannot tell this row from one outside
                return None
            pool |= {cube: prover.clauses.all_of(literals[i].code for i in cube) for cube in cubes}
            chosen.append(min(cubes, key=len))
            if _length(chosen) > _OVERSHOOT * most_literals + 10:
                return None
        if best is None or (_length(chosen), len(chosen)) < (_length(best), len(best)):
            best = chosen
        if len(witnesses) == known:
            break
        chosen = _cheapest(list(pool), np.array(witnesses))
    return best if best is not None and _length(best) <= most_literals else None


def _length(cubes: Sequence[Cube]) -> int:
    return sum(map(len, cubes))


def _widened(prover: Prover, literals: Sequence[Literal], region: int, true: list[int]) -> Iterator[Cube]:
    def implies(cube: Sequence[int]) -> bool:
        return not prover.is_possible(-region, *(literals[i].code for i in cube))

    def strongest_first(i: int) -> float:
        return literals[i].share

    def exclusions_first(i: int) -> tuple[bool, float]:
        return literals[i].positive or is_comparison(literals[i].condition), literals[i].share

    for order in (true, true[::-1]):
        if not implies(order):
            return
        # The solver's core says which columns matter, which spares a call for each of the others.
        core = prover.clauses.core()
        columns = {
            name for i in order if literals[i].code in core for name in columns_read(literals[i].condition)
        }
        start = [i for i in order if columns.issuperset(columns_read(literals[i].condition))]
        for trials in {tuple(sorted(start, key=key)) for key in (strongest_first, exclusions_first)}:
            cube = list(start)
            for dropped in trials:
                if implies(fewer := [i for i in cube if i != dropped]):
                    cube = fewer
            yield tuple(sorted(cube))


def _cheapest(cubes: list[Cube], witnesses: np.ndarray) -> list[Cube]:
    covers = np.array([witnesses[:, list(cube)].all(axis=1) for cube in cubes], float).T
    # Fewest literals, then fewest rules.
    costs = np.array([len(cube) * (len(cubes) + 1) + 1 for cube in cubes], float)
    solution = milp(
        costs,
        integrality=np.ones(len(cubes)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(covers, lb=1),
        options={"node_limit": 500},
    )
    return cubes if solution.x is None else list(compress(cubes, solution.x > 0.5))
