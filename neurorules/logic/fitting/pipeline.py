"""From a program and examples to the fitted program: ground, split, compile, maximise and round."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.language.goals import is_question
from neurorules.language.parser import collector_paused
from neurorules.language.program import Program
from neurorules.language.syntax import Learnable, Node
from neurorules.logic.circuit import log_probabilities
from neurorules.logic.circuit.inference import Floats
from neurorules.logic.fitting.em import MOST_ROUNDS, Maximiser
from neurorules.logic.fitting.examples import Examples
from neurorules.logic.fitting.likelihood import Likelihood
from neurorules.logic.fitting.parts import split
from neurorules.logic.formula import FALSE, Formula, Group, Learned, Ref
from neurorules.logic.grounding import ground
from neurorules.logic.parameters import Parameters, Use, keys_of, with_probabilities
from neurorules.logic.patterns import standard_order
from neurorules.logic.query import refuse_networks
from neurorules.logic.weights import outcome_probabilities
from neurorules.words import counted, listed

RESTARTS = 8

# A probability below this is written as 0, if the examples are no less likely for it.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class FittedProgram:
    """`log_likelihood` is that of `program`, as it prints, on the `examples` that were not `left_out`.

    `left_out` numbers from 0 the examples that no probabilities make possible.
    """

    program: Program
    log_likelihood: float
    examples: int
    left_out: tuple[int, ...]

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "program": str(self.program), "left_out": list(self.left_out)}

    def __str__(self) -> str:
        return f"Fitted to {counted(self.examples, 'example')}: log-likelihood {self.log_likelihood:.10g}."


@collector_paused()
def fit(
    program: Program, examples: Examples, *, restarts: int, seed: int, max_steps: int, compile_budget: int
) -> FittedProgram:
    """Maximise the likelihood of the examples over the program's `t(...)` probabilities."""
    learnable = {index: Parameters.of(program, index) for index in _learnable_clauses(program)}
    formula, refs = _ground(program, examples, max_steps)
    formula, groups = _with_shared_groups(formula)
    blocks = [
        learnable[group.clause]
        if isinstance(group.weights, Learned)
        else Parameters(outcome_probabilities(Formula((), (group,)), 0), ())
        for group in groups
    ]
    parts = split(formula, list(zip(refs, examples.observed.values(), strict=True)), examples)
    likelihood = Likelihood(parts, groups, _possible(list(map(_opened, blocks))), compile_budget)
    circuit = likelihood.circuit
    left_out = _impossible_examples(likelihood, examples)
    repeats = likelihood.repeats(left_out)
    logs, _ = log_probabilities(circuit, np.where(_possible(blocks), 0.0, -np.inf))
    if np.isneginf(logs[repeats > 0]).any():
        blocks = list(map(_opened, blocks))

    maximiser = Maximiser(circuit, repeats, blocks)
    best = maximiser.best(restarts, seed)
    if not best.has_converged:
        _warn(program, None, f"the likelihood was still rising after {MOST_ROUNDS:,} rounds")
    spans = [slice(*span) for span in pairwise((circuit.outcome_bounds - circuit.outcome_bounds[0]).tolist())]
    score, rounded = _rounded(maximiser, best.probabilities, blocks, spans)
    informed = maximiser.informed()
    found: dict[Use, list[float]] = {
        (group.clause, group.weights.keys): rounded[span].tolist()
        for group, span in zip(groups, spans, strict=True)
        if isinstance(group.weights, Learned) and informed[span].any()
    }
    found |= _unfitted(program, learnable, groups, found)
    ordered = sorted(found, key=lambda use: (use[0], list(map(standard_order, use[1]))))
    fitted = with_probabilities(program, {use: found[use] for use in ordered})
    return FittedProgram(fitted, score, examples.count - len(left_out), tuple(left_out))


def _learnable_clauses(program: Program) -> list[int]:
    found = [
        index
        for index, clause in enumerate(program.clauses)
        if any(isinstance(head.probability, Learnable) for head in clause.heads)
    ]
    if not found:
        advice = "mark each probability to learn, as in t(_)::rain. or t(0.3)::wet :- rain."
        raise program.source.error(None, "the program has nothing to fit", advice)
    return found


def _ground(program: Program, examples: Examples, budget: int) -> tuple[Formula, list[Ref]]:
    for clause in program.clauses:
        if is_question(clause) and clause.heads[0].atom.name == "evidence":
            _warn(program, clause, "the program's own evidence plays no part in fitting")
            break
    atoms = list(examples.observed)
    grounding = ground(examples.rules or program, atoms, inputs=examples.inputs, budget=budget)
    refuse_networks(grounding.formula, program)
    return grounding.formula, [
        own.get(atom, FALSE) for atom, own in zip(atoms, grounding.answers, strict=True)
    ]


def _with_shared_groups(formula: Formula) -> tuple[Formula, list[Group]]:
    """Groups with the same probabilities become one object. Each is still a choice of its own."""
    shared: dict[object, Group] = {}
    groups = tuple(
        shared.setdefault((group.weights, isinstance(group.weights, Learned) and group.clause + 1), group)
        for group in formula.groups
    )
    return Formula(formula.nodes, groups), list(shared.values())


def _opened(block: Parameters) -> Parameters:
    """A disjunction that may also pick none of its heads."""
    none = len(block.starts) - 1
    return (
        replace(block, trained=(*block.trained, none))
        if block.trained and none not in block.trained
        else block
    )


def _possible(blocks: Sequence[Parameters]) -> np.ndarray:
    shares = (
        block.share if outcome in block.trained else start
        for block in blocks
        for outcome, start in enumerate(block.starts)
    )
    return np.fromiter(shares, dtype=np.float64) > 0


def _impossible_examples(likelihood: Likelihood, examples: Examples) -> list[int]:
    impossible = likelihood.examples_of(likelihood.circuit.roots == 0)
    if impossible:
        where = examples.place(impossible[0])
        message = f"{where}: this example cannot happen in the program, whatever its t(...) probabilities"
        if len(impossible) == examples.count:
            raise DataError(f"{message}. No example can.")
        count = f"{len(impossible):,} of {counted(examples.count, 'example')}"
        warnings.warn(f"{message}. Left out for that reason: {count}.", NeurorulesWarning, stacklevel=5)
    return impossible


def _rounded(
    maximiser: Maximiser, probabilities: Floats, blocks: Sequence[Parameters], spans: Sequence[slice]
) -> tuple[float, Floats]:
    """The probabilities as they will print, and their log-likelihood."""
    candidates = []
    for negligible in (_NEGLIGIBLE, 0):
        rounded = probabilities.copy()
        for block, span in zip(blocks, spans, strict=True):
            if block.trained:
                own = list(block.starts)
                for outcome in block.trained:
                    own[outcome] = value if (value := rounded[span][outcome]) > negligible else 0.0
                rounded[span] = block.rounded(own)
        candidates.append((maximiser.step(rounded)[0], rounded))
    return candidates[0] if candidates[0][0] >= candidates[1][0] - 1e-9 else candidates[1]


def _unfitted(
    program: Program, learnable: dict[int, Parameters], groups: Sequence[Group], found: dict[Use, list[float]]
) -> dict[Use, list[float]]:
    """The starting probabilities of what no example depends on, with a warning."""
    uses = [(group.clause, group.weights.keys) for group in groups if isinstance(group.weights, Learned)]
    reached = {index for index, _ in uses}
    uses += [(index, keys_of(program.clauses[index])) for index in learnable if index not in reached]
    unfitted = {use: learnable[use[0]].rounded(learnable[use[0]].starts) for use in uses if use not in found}
    if clauses := sorted({index for index, _ in unfitted}):
        index, keys = min(unfitted, key=lambda use: use[0])
        which = f" for {listed(keys)}" if keys and index in reached else ""
        others = f"; so do {len(unfitted) - 1:,} more" if len(unfitted) > 1 else ""
        message = f"no example depends on this clause{which}, so it keeps its starting probability{others}"
        _warn(program, program.clauses[clauses[0]], message)
    return unfitted


def _warn(program: Program, place: Node | None, message: str) -> None:
    diagnostic = program.source.diagnostic(place, message, severity="warning")
    warnings.warn(str(diagnostic), NeurorulesWarning, stacklevel=6)
