"""The most probable explanation of an answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neurorules.language.program import Program
from neurorules.language.syntax import chain, negation
from neurorules.logic.answers import decimal, from_log, spelt
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.circuit.inference import World, most_probable_world
from neurorules.logic.formula import And, Fixed, Formula, Group, Ref
from neurorules.logic.weights import remainder
from neurorules.words import counted

# Each pick that is tried costs a pass over the circuit.
_MOST_PICKS_TRIED = 200


@dataclass(frozen=True)
class Pick:
    """The outcome of one probabilistic fact or rule, such as `burglary` or `\\+earthquake`.

    With `by_rule` it says whether a rule fires, should its body hold. The `decisive` picks settle the query
    and the evidence; the others are just at their likeliest.
    """

    literal: str
    probability: float
    line: int
    by_rule: bool
    decisive: bool


@dataclass(frozen=True)
class Explanation:
    """The likeliest outcome of all the choices behind a query, among those that make it true.

    Its probability is conditional on the evidence.
    """

    log_probability: float
    picks: tuple[Pick, ...]

    @property
    def probability(self) -> float:
        return from_log(self.log_probability)

    def as_dict(self) -> dict[str, Any]:
        return {
            "probability": self.probability,
            "log_probability": self.log_probability,
            "picks": [asdict(pick) for pick in self.picks],
        }

    def __str__(self) -> str:
        if not self.picks:
            return "holds whatever is chosen"
        lines = [f"most probable explanation ({decimal(self.log_probability)}):"]
        decisive = [pick for pick in self.picks if pick.decisive]
        width = max((len(pick.literal) for pick in decisive), default=0)
        for pick in decisive:
            place = ("rule" if pick.by_rule else "fact") + (f" on line {pick.line}" if pick.line else "")
            lines.append(f"  {pick.literal:<{width}}  {pick.probability:<8.6g}  {place}")
        if others := len(self.picks) - len(decisive):
            lines.append(f"  and the likeliest outcome of {counted(others, 'other choice')}")
        return "\n".join(lines)


def most_probable_explanation(
    program: Program, formula: Formula, answer: Ref, evidence: Sequence[Ref], budget: int
) -> Explanation:
    """For an answer that is possible. It gets its own circuit, to keep other answers' choices out."""
    circuit = compile_circuit(formula, [answer], evidence=evidence, budget=budget, reused=False)
    weights = log_weights(circuit, formula)
    world = most_probable_world(circuit, weights)
    assert world is not None
    picked = {group: index for group, index in world.picks.items() if isinstance(group, int)}
    decisive = _decisive(formula, [answer, *evidence], world, budget)
    picks = [_pick(program, formula.groups[each], picked[each], each in decisive) for each in sorted(picked)]
    _, of_evidence = log_probabilities(circuit, weights)
    return Explanation(
        min(0.0, world.log_probability - float(of_evidence)), tuple(sorted(picks, key=lambda pick: pick.line))
    )


def _decisive(formula: Formula, required: Sequence[Ref], world: World, budget: int) -> set[int]:
    """Groups whose picks make all of `required` certain. Unless there are very many, none can be spared."""
    kept = {group for group in world.picks if isinstance(group, int)}
    if len(kept) > _MOST_PICKS_TRIED:
        return kept.intersection(world.decisive)
    with_all = Formula((*formula.nodes, And(tuple(required))), formula.groups)
    failure = compile_circuit(with_all, [-len(formula.nodes)], budget=budget, reused=False)
    outcomes = {group: np.arange(len(formula.groups[group].atoms)) == world.picks[group] for group in kept}
    # Rules go first: better to name the fact that holds than a rule for each way it could fall.
    for group in sorted(kept, key=lambda each: (not formula.groups[each].conditional, -each)):
        weights = log_weights(failure, with_all, {other: outcomes[other] for other in kept - {group}})
        if np.isneginf(log_probabilities(failure, weights)[0][0]):
            kept.remove(group)
    return kept


def _pick(program: Program, group: Group, index: int, decisive: bool) -> Pick:
    assert isinstance(group.weights, Fixed)
    clause = program.clauses[group.clause] if group.clause >= 0 else None  # a built-in's draw has none
    heads = [
        negation(atom) if clause and clause.heads[place].negated else atom
        for place, atom in enumerate(group.atoms)
    ]
    if index == len(heads):
        literal, probability = negation(chain(";", heads)), remainder(group.weights.probabilities)
    else:
        literal, probability = heads[index], group.weights.probabilities[index]
    line = clause.position.line if clause and clause.position else 0
    return Pick(spelt(literal), probability, line, by_rule=group.conditional, decisive=decisive)
