"""Why an example holds: its likeliest proof, down to the facts. Or how far each rule gets."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from neurorules.language.goals import never_holds
from neurorules.language.printer import wrap
from neurorules.language.syntax import Clause, ListTerm, Signature, Struct, Term, Variable, chain, variables
from neurorules.logic.formula import FALSE
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.logic.grounding.grounder import Grounder
from neurorules.relational.clauses import NotAJoin, probability
from neurorules.relational.facts import Facts

_MOST_LINES = 40
# Each rule in a proof counts a little against it, so the shortest wins a tie and none runs in a circle.
_STEP = 1e-9


class Line(NamedTuple):
    """A goal of a proof, and the rule that proves it, if it is not a fact or a test."""

    depth: int
    goal: str
    rule: str = ""
    is_fact: bool = False


@dataclass(frozen=True)
class Proof:
    """`lines` is the proof tree, from the top. If there is none, `failures` says where each rule stops."""

    example: str
    probability: float
    lines: tuple[Line, ...]
    failures: tuple[str, ...]

    @property
    def prediction(self) -> bool:
        return self.probability > 0.5

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line.rule for line in self.lines if line.rule))

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line.goal for line in self.lines if line.is_fact))

    def as_dict(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("rules", "facts", "failures")}
        return {
            "example": self.example,
            "prediction": self.prediction,
            "probability": self.probability,
            **lists,
        }

    def __str__(self) -> str:
        truth = str(self.prediction).lower()
        verdict = f"Prediction: {self.example} is {truth}; its probability is {self.probability:.4g}"
        if not self.lines:
            return "\n".join([verdict, "", "No rule fires.", *(f"  {each}" for each in self.failures)])
        tree = [f"  {'  ' * line.depth}{line.goal}" for line in self.lines[:_MOST_LINES]]
        tree += [f"  and {len(self.lines) - _MOST_LINES:,} more goals"] * (len(self.lines) > _MOST_LINES)
        return "\n".join(
            [verdict, "", "Rules that fired:", *(f"  {each}" for each in self.rules), "", "Proof:", *tree]
        )


class _Way(NamedTuple):
    clause: Clause
    chance: float
    goals: tuple[Term, ...]


class Prover:
    """`facts` holds the model's clauses too."""

    def __init__(self, facts: Facts, target: Signature) -> None:
        program = facts.program_for([target])
        self._grounder = Grounder(program, {}, 5 * DEFAULT_BUDGET)
        self._defined = program.defined
        self._facts: dict[Struct, list[_Way]] = {}
        self._rules: list[tuple[Struct, _Way]] = []
        for clause in program.clauses:
            for head in (each for each in clause.heads if not each.negated and not never_holds(clause)):
                chance = 0.5
                with suppress(NotAJoin):
                    chance = probability(replace(clause, heads=(head,)))
                if clause.body or variables(head):
                    self._rules.append((head.atom, _Way(clause, chance, clause.body)))
                else:
                    self._facts.setdefault(head.atom, []).append(_Way(clause, chance, ()))

    def explain(self, atom: Struct, chance: float) -> Proof:
        best, lines = self._best_ways(atom), []
        pending: list[tuple[int, Term]] = [(0, atom)] if atom in best else []
        shown = set()
        while pending:
            depth, goal = pending.pop()
            way = best.get(goal)
            if way is None:
                lines.append(Line(depth, str(goal)))
            elif not way.clause.body and not variables(way.clause):
                lines.append(
                    Line(depth, str(goal) if way.chance == 1 else f"{way.chance:g}::{goal}", is_fact=True)
                )
            else:
                lines.append(Line(depth, str(goal), wrap(way.clause)))
                pending += [(depth + 1, each) for each in reversed(way.goals) if goal not in shown]
                shown.add(goal)
        return Proof(str(atom), chance, tuple(lines), () if lines else tuple(self._failures(atom)))

    def _best_ways(self, atom: Struct) -> dict[Term, _Way]:
        ways: dict[Term, list[_Way]] = {}
        reached = [atom]
        for goal in reached:
            if goal not in ways:
                ways[goal] = [*self._facts.get(goal, ()), *self._instances(goal)]
                reached += [
                    each
                    for way in ways[goal]
                    for each in way.goals
                    if isinstance(each, Struct) and each.signature in self._defined
                ]
        costs, best = dict.fromkeys(ways, math.inf), dict[Term, _Way]()
        improved = True
        while improved:
            improved = False
            for proved, own in reversed(ways.items()):
                for way in (each for each in own if each.chance):
                    cost = _STEP - math.log(way.chance) + sum(costs.get(each, 0) for each in way.goals)
                    if cost < costs[proved]:
                        costs[proved], best[proved], improved = cost, way, True
        return best

    def _instances(self, atom: Struct) -> Iterator[_Way]:
        for head, way in self._rules:
            if head.signature == atom.signature:
                yield from (way._replace(goals=goals) for goals in self._solutions(atom, head, way.goals))

    def _solutions(
        self, atom: Struct, head: Struct, goals: tuple[Term, ...], runs: int | None = None
    ) -> list[tuple[Term, ...]]:
        """The goals as the bindings make them, once the first `runs` of them have run."""
        numbers = count()
        named = tuple(
            replace(
                goal,
                args=tuple(
                    Variable(f"_{next(numbers)}") if arg == Variable("_") else arg for arg in goal.args
                ),
            )
            if isinstance(goal, Struct)
            else goal
            for goal in goals
        )
        carrier = Struct("=", (ListTerm(named), Variable("_")))
        question = chain(",", [carrier, Struct("=", (atom, head)), *named[:runs]])
        assert isinstance(question, Struct)
        (answers,) = self._grounder.ground([question]).answers
        lists = (found.args[0].args[0] for found, ref in answers.items() if ref != FALSE)  # type: ignore[union-attr]
        return [tuple(map(_unnamed, each.items)) for each in lists if isinstance(each, ListTerm)]

    def _failures(self, atom: Struct) -> Iterator[str]:
        for head, way in self._rules:
            for runs in reversed(range(len(way.goals)) if head.signature == atom.signature else ()):
                if found := self._solutions(atom, head, way.goals, runs):
                    held = f"{', '.join(map(str, found[0][:runs]))} holds, but " if runs else ""
                    yield f"{held}{found[0][runs]} does not{'' if runs else ' hold'}"
                    break


def _unnamed(term: Term) -> Term:
    if isinstance(term, Struct):
        return Struct(term.name, tuple(map(_unnamed, term.args)))
    return Variable("_") if isinstance(term, Variable) else term
