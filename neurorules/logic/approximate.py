"""Estimated answers to a program's queries, where exact ones are out of reach."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Sequence
from functools import cache

from neurorules.errors import LimitError, NeurorulesWarning
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, variables
from neurorules.logic.answers import Answers, spelt
from neurorules.logic.formula import TRUE, Fixed, Formula, Group
from neurorules.logic.grounding import Questions, ground_questions
from neurorules.logic.grounding.grounder import Grounder, questions_of
from neurorules.logic.marginals import first_contradiction
from neurorules.logic.query import (
    answers_of,
    at_starting_values,
    contradiction,
    empty_columns,
    refuse_networks,
)
from neurorules.logic.sampling import Estimate, ImpossibleEvidenceError, Sampler, sample_singly
from neurorules.words import counted

# With fewer samples than this, an interval can be wider than 0.1.
_FEW_SAMPLES = 400
# A shorter time limit gives grounding less of its budget, so that a runaway leaves time to sample.
_SECONDS_FOR_WHOLE_BUDGET = 20


def estimate(
    program: Program,
    queries: Sequence[Struct] | None,
    *,
    samples: int,
    time_limit: float,
    seed: int,
    max_steps: int,
    compile_budget: int,
) -> Answers:
    """Each answer's share of `samples` worlds that fit the evidence, or of those found in `time_limit`."""
    deadline = time.monotonic() + time_limit
    inputs, share = empty_columns(program), min(time_limit / _SECONDS_FOR_WHOLE_BUDGET, 1)
    try:
        questions = ground_questions(program, queries, inputs=inputs, budget=math.ceil(share * max_steps))
    except LimitError:
        questions = None  # one world has far fewer atoms than all of them together
    if questions is None:
        grounder = Grounder(program, inputs, max_steps)
        estimates, kept = _one_world_at_a_time(grounder, queries, samples, deadline, seed)
    else:
        refuse_networks(questions.formula, program)
        formula = at_starting_values(questions.formula, program)
        sampler = Sampler(formula, answers_of(questions), [ref for _, ref in questions.evidence], seed)
        try:
            estimates, kept = sampler.run(samples, deadline, time_limit, compile_budget), sampler.kept
        except ImpossibleEvidenceError as error:
            raise _contradiction(program, questions, formula, error.evidence, compile_budget) from None
    if kept < min(samples, _FEW_SAMPLES):
        has_evidence = any(signature.name == "evidence" for signature in program.defined)
        which = " in which the evidence holds" if has_evidence else ""
        warnings.warn(
            f"{time_limit:g} s gave only {counted(kept, 'sample')}{which}, so the intervals are wide. "
            "Raise --time-limit (time_limit= in Python).",
            NeurorulesWarning,
            stacklevel=5,
        )
    probabilities = {spelt(atom): found.probability for atom, found in estimates.items()}
    return Answers(
        probabilities,
        {atom: math.log(value) if value else -math.inf for atom, value in probabilities.items()},
        intervals={spelt(atom): (found.low, found.high) for atom, found in estimates.items()},
        samples=kept,
    )


def _contradiction(
    program: Program, questions: Questions, formula: Formula, impossible: Sequence[int], budget: int
) -> Exception:
    refs = set(impossible)
    kept = [(literal, ref) for literal, ref in questions.evidence if ref in refs]
    culprit = first_contradiction(formula, [ref for _, ref in kept], budget)
    return contradiction(program, [literal for literal, _ in kept], culprit)


def _one_world_at_a_time(
    grounder: Grounder, queries: Sequence[Struct] | None, samples: int, deadline: float, seed: int
) -> tuple[dict[Struct, Estimate], int]:
    program = grounder.program

    def probabilities(group: Group) -> Sequence[float]:
        return group.weights.probabilities if isinstance(group.weights, Fixed) else at_start(group)

    @cache
    def at_start(group: Group) -> Sequence[float]:
        refuse_networks(alone := Formula((), (group,)), program)
        return probabilities(at_starting_values(alone, program).groups[0])

    def prove(decide: Callable[[Group], int]) -> tuple[dict[Struct, bool], bool]:
        grounder.restart(decide)
        questions = questions_of(grounder, queries)
        answers = answers_of(questions).items()
        truths = {atom: ref == TRUE for atom, ref in answers if ref == TRUE or not variables(atom)}
        return truths, all(ref == TRUE for _, ref in questions.evidence)

    return sample_singly(prove, probabilities, samples, deadline, seed)
