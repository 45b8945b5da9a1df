"""The exact probability of each example. Rules that are plain joins over certain facts need no grounding."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from neurorules.errors import NeurorulesError
from neurorules.language.goals import CallGraph, never_holds
from neurorules.language.syntax import Signature, Statement
from neurorules.logic.answers import spelt
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.logic.query import query
from neurorules.relational.clauses import NotAJoin, probability, to_body
from neurorules.relational.facts import Examples, Facts
from neurorules.relational.joins import TESTS, Body, Literal, TooLarge, counting, covering
from neurorules.relational.recursion import Calls, as_step
from neurorules.relational.relations import Database

_STEPS_PER_EXAMPLE = 5000


def probabilities(statements: Iterable[Statement], examples: Examples) -> np.ndarray:
    """What ProbLog answers for each example, from these rules and the examples' facts."""
    facts = examples.facts.including(statements)
    try:
        return _Joins(facts).probabilities(examples.target, examples.atoms)
    except (NotAJoin, TooLarge):
        return by_grounding(replace(examples, facts=facts))


def by_grounding(examples: Examples) -> np.ndarray:
    atoms = [examples.atom(index) for index in range(len(examples))]
    program = examples.facts.program_for([examples.target])
    steps = DEFAULT_BUDGET + _STEPS_PER_EXAMPLE * len(atoms)
    answers = query(program, atoms, max_steps=steps) if atoms else {}
    return np.array([answers[spelt(atom)] for atom in atoms])


class _Joins:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._database = facts, Database(facts)
        self._graph = CallGraph(facts.program.clauses)

    def probabilities(self, target: Signature, atoms: np.ndarray) -> np.ndarray:
        if self._is_recursive(target):
            return self._closure(target, atoms).astype(float)
        failing = np.ones(len(atoms))
        for chance, body in self._rules(target):
            only_calls = len(body) == 1 and body[0] == Literal(body[0].predicate, tuple(range(target.arity)))
            if only_calls and self._is_recursive(body[0].predicate):
                counts = self._closure(body[0].predicate, atoms)
            elif chance == 1:
                counts = covering(self._certain(body), atoms, self._database) != 0
            else:
                counts = counting(self._certain(body), atoms, self._database)[:, 0]
            failing *= (1 - chance) ** counts
        return 1 - failing

    def _closure(self, predicate: Signature, atoms: np.ndarray) -> np.ndarray:
        bases, steps = [], []
        in_recursion = self._graph.depending_on([predicate])
        for chance, body in self._rules(predicate):
            step = as_step(body, predicate)
            rest = step.body if step else body
            if chance < 1 or any(each.predicate in in_recursion for each in rest):
                raise NotAJoin
            # A call with an unbound argument may answer otherwise than its instances do.
            if step and not _binds_call(body, predicate):
                raise NotAJoin
            self._certain(rest)
            if step:
                steps.append(step)
            else:
                bases.append(body)
        calls = Calls(steps, atoms, self._database)
        holding = np.zeros(len(calls.atoms), np.uint64)
        for body in bases:
            holding |= covering(body, calls.atoms, self._database)
        return calls.covering(holding) != 0

    def _is_recursive(self, predicate: Signature) -> bool:
        return predicate in self._graph.needed_by(self._graph.callees.get(predicate, ()))

    def _rules(self, predicate: Signature) -> list[tuple[float, Body]]:
        if predicate in self._facts.plain:
            raise NotAJoin
        own = (
            each
            for each in self._facts.program.clauses
            if any(h.atom.signature == predicate for h in each.heads)
        )
        return [
            (probability(each), to_body(each, self._facts.constants)) for each in own if not never_holds(each)
        ]

    def _certain(self, body: Body) -> Body:
        try:
            if all(each.predicate in TESTS or self._database[each.predicate].certain for each in body):
                return body
        except NeurorulesError:
            pass  # A predicate that cannot be listed may still answer for given arguments.
        raise NotAJoin


def _binds_call(body: Body, head: Signature) -> bool:
    place = [each.predicate for each in body].index(head)
    bound = {*range(head.arity), *(variable for each in body[:place] for variable in each.variables)}
    return bound.issuperset(body[place].variables)
