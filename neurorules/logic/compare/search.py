"""Looks for inputs on which two paired programs give an atom different probabilities.

A SAT solver proposes an input on which the programs can conclude differently, and a circuit computes the two
probabilities there. If they are equal after all, every input that lets the same rules fire is ruled out.
When the solver has nothing left to propose, there is no difference.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from neurorules.language.syntax import Struct
from neurorules.logic.answers import from_log, spelt
from neurorules.logic.clauses import Clauses
from neurorules.logic.compare.pairing import Conclusion, Pairing
from neurorules.logic.compare.result import Difference, Kind
from neurorules.logic.formula import (
    FALSE,
    TRUE,
    And,
    Choice,
    Fixed,
    Formula,
    FormulaBuilder,
    Input,
    Or,
    Ref,
    fold,
    reachable,
)
from neurorules.logic.marginals import log_marginals
from neurorules.logic.weights import outcome_count

# Probabilities that agree to this share of their size are equal.
TOLERANCE = 1e-9
MOST_CASES = 2_000


class Search:
    """`gave_up` is set once `MOST_CASES` proposals have turned out to make no difference."""

    def __init__(self, pairing: Pairing, compile_budget: int) -> None:
        self._pairing = pairing
        self._formula = formula = pairing.formula
        self._compile_budget = compile_budget
        self._cases = 0
        self._clauses = Clauses()
        self._outcomes = [self._draw(group) for group in range(len(formula.groups))]
        nodes = range(TRUE, len(formula.nodes))
        self._literals = [0, *self._clauses.encode(formula, nodes, self._leaf)]
        self._noisy: set[Ref] = set()
        for ref in nodes:
            node = formula.nodes[ref]
            is_noise = isinstance(node, Choice) and node.group >= pairing.input_groups
            if is_noise or (
                isinstance(node, And | Or) and not self._noisy.isdisjoint(map(abs, node.children))
            ):
                self._noisy.add(ref)

    @property
    def gave_up(self) -> bool:
        return self._cases >= MOST_CASES

    def differences(self, kind: Kind, most: int) -> list[Difference]:
        """Up to `most` inputs. For logic, each shows an atom that one program concludes and the other not."""
        found: list[Difference] = []
        shown: set[tuple[str, bool]] = set()
        for conclusion in self._pairing.conclusions:
            first, second = map(self._literal, conclusion.crisp)
            cases = {True: [first, -second], False: [-first, second]}
            if kind == "probability":
                cases = {True: [-self._clauses.differ(first, second)]}
            for direction, assumptions in cases.items():
                if len(found) >= most or conclusion.noisy.first == conclusion.noisy.second:
                    break
                if shown and (spelt(conclusion.atom), direction) in shown:
                    continue
                if (inputs := self._witness(conclusion, assumptions)) is not None:
                    found.append(difference := self._difference(kind, inputs))
                    shown |= {(atom, p > difference.second[atom]) for atom, p in difference.first.items()}
        return found

    def _witness(self, conclusion: Conclusion, assumptions: list[int]) -> dict[Struct, bool] | None:
        differ = self._clauses.differ(*map(self._literal, conclusion.noisy))
        guards = self._guards(conclusion.noisy)
        # What is ruled out stays so for this search only: other atoms may yet differ there.
        searching = self._clauses.variable()
        while self._clauses.solve([*assumptions, differ, searching]):
            inputs = {
                atom: self._clauses.holds(self._literal(ref)) for atom, ref in self._pairing.inputs.items()
            }
            if _differ(*self._logs(conclusion.noisy, inputs)):
                return inputs
            if self.gave_up:
                break
            self._cases += 1
            elsewhere = [-guard if self._clauses.holds(guard) else guard for guard in guards]
            self._clauses.require_any([-searching, *elsewhere])
        return None

    def _guards(self, refs: Sequence[Ref]) -> list[int]:
        """Conditions on the inputs alone whose values settle the probabilities of `refs`."""
        guards = [self._literal(ref) for ref in refs if abs(ref) not in self._noisy]
        for ref in reachable(self._formula, [ref for ref in refs if abs(ref) in self._noisy]):
            if ref in self._noisy and isinstance(node := self._formula.nodes[ref], And | Or):
                certain = [self._literal(child) for child in node.children if abs(child) not in self._noisy]
                guards.append(
                    (self._clauses.all_of if isinstance(node, And) else self._clauses.any_of)(certain)
                )
        return list(dict.fromkeys(guards))

    def _difference(self, kind: Kind, inputs: dict[Struct, bool]) -> Difference:
        conclusions = [each for each in self._pairing.conclusions if each.noisy.first != each.noisy.second]
        logs = self._logs([ref for conclusion in conclusions for ref in conclusion.noisy], inputs)
        differing = [
            (spelt(conclusion.atom), from_log(first), from_log(second))
            for conclusion, first, second in zip(conclusions, logs[::2], logs[1::2], strict=True)
            if _differ(first, second)
        ]
        return Difference(
            {spelt(atom): value for atom, value in inputs.items()},
            {atom: first for atom, first, _ in differing},
            {atom: second for atom, _, second in differing},
            kind,
        )

    def _logs(self, refs: Sequence[Ref], inputs: dict[Struct, bool]) -> list[float]:
        """The log probability of each reference, given the inputs."""
        groups = self._formula.groups
        builder = FormulaBuilder()

        def leaf(node: Choice | Input) -> Ref:
            assert isinstance(node, Choice)
            if node.group >= self._pairing.input_groups:
                return builder.add(node)
            return TRUE if inputs[groups[node.group].atoms[node.index]] else FALSE

        roots = fold(self._formula, refs, leaf, builder.conjunction, builder.disjunction)
        return log_marginals(Formula(tuple(builder.nodes), groups), roots, budget=self._compile_budget)[0]

    def _draw(self, group: int) -> list[int]:
        """A literal for each atom of a group."""
        weights = self._formula.groups[group].weights
        assert isinstance(weights, Fixed)
        outcomes = self._clauses.one_of(outcome_count(self._formula, group))[::-1]
        for literal, probability in zip(outcomes, weights.probabilities, strict=False):
            if not probability:
                self._clauses.require_any([-literal])
        return outcomes

    def _leaf(self, node: Choice | Input) -> int:
        assert isinstance(node, Choice)
        return self._outcomes[node.group][node.index]

    def _literal(self, ref: Ref) -> int:
        return self._literals[ref] if ref > 0 else -self._literals[-ref]


def _differ(first_log: float, second_log: float) -> bool:
    return not math.isclose(first_log, second_log, rel_tol=0, abs_tol=TOLERANCE)
