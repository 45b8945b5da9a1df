"""Exact answers to a program's queries, given its evidence."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

from neurorules.errors import InferenceError, NeurorulesWarning
from neurorules.language.parser import collector_paused
from neurorules.language.program import Program
from neurorules.language.syntax import Learnable, Signature, Struct, Variable
from neurorules.logic.answers import Answers, from_log, spelt
from neurorules.logic.formula import FALSE, TRUE, Fixed, Formula, Learned, Predicted, Ref
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET, Questions, ground_questions
from neurorules.logic.grounding.grounder import Literal
from neurorules.logic.grounding.refusals import no_answer
from neurorules.logic.marginals import first_contradiction, log_marginals
from neurorules.logic.weights import starting_probabilities


@collector_paused()
def query(
    program: Program,
    queries: Sequence[Struct] | None = None,
    *,
    explain: bool = False,
    max_steps: int = DEFAULT_BUDGET,
    compile_budget: int = COMPILE_BUDGET,
) -> Answers:
    """The probability of each answer to `queries`, or else to the program's own, given its evidence."""
    questions = ground_questions(program, queries, inputs=empty_columns(program), budget=max_steps)
    refuse_networks(questions.formula, program)
    formula = at_starting_values(questions.formula, program)
    answers = answers_of(questions)
    evidence = [ref for _, ref in questions.evidence]
    names = {ref: atom for atom, ref in answers.items()} | {
        ref: seen.atom for seen, ref in questions.evidence
    }
    joint, of_evidence = log_marginals(
        formula, list(answers.values()), evidence, budget=compile_budget, names=names
    )
    if of_evidence == -math.inf:
        culprit = first_contradiction(formula, evidence, budget=compile_budget)
        raise contradiction(program, [literal for literal, _ in questions.evidence], culprit)
    atoms = [spelt(atom) for atom in answers]
    logs = {atom: min(0.0, log - of_evidence) for atom, log in zip(atoms, joint, strict=True)}
    explanations = {}
    if explain:
        from neurorules.logic.most_probable import most_probable_explanation

        explanations = {
            atom: most_probable_explanation(program, formula, ref, evidence, compile_budget)
            for atom, ref in zip(atoms, answers.values(), strict=True)
            if logs[atom] > -math.inf
        }
    return Answers(
        {atom: from_log(log) for atom, log in logs.items()}, logs, float(of_evidence), explanations
    )


def empty_columns(program: Program) -> Mapping[Signature, Sequence[Struct]]:
    """A declared column with no facts is false, not unknown."""
    return {column.signature: () for column in program.vocabulary.columns} if program.vocabulary else {}


def answers_of(questions: Questions) -> dict[Struct, Ref]:
    """As in ProbLog, a query with no answer is listed as it stands."""
    answers: dict[Struct, Ref] = {}
    for goal, instances in zip(questions.queries, questions.answers, strict=True):
        for atom, ref in (instances or {goal: TRUE if goal.name == "\\+" else FALSE}).items():
            answers.setdefault(atom, ref)
    return answers


def refuse_networks(formula: Formula, program: Program) -> None:
    for group in formula.groups:
        if isinstance(group.weights, Predicted):
            raise program.source.error(
                program.clauses[group.clause],
                f"{group.atoms[0].signature} gets its probability from the network {group.weights.network}",
                "run a program that has networks with neurorules.nn.ProgramLayer",
            )


def at_starting_values(formula: Formula, program: Program) -> Formula:
    """The formula with each `t(...)` fixed where training would start."""
    learned = sorted({group.clause for group in formula.groups if isinstance(group.weights, Learned)})
    starts = {each: Fixed(starting_probabilities(program.clauses[each], program.source)) for each in learned}
    for head in (head for each in learned for head in program.clauses[each].heads):
        if isinstance(head.probability, Learnable) and isinstance(head.probability.start, Variable):
            message = "t(_) has not been trained, so it counts as an even chance"
            warning = program.source.diagnostic(head, message, severity="warning")
            warnings.warn(str(warning), NeurorulesWarning, stacklevel=5)
            break
    groups = (replace(g, weights=starts[g.clause]) if g.clause in starts else g for g in formula.groups)
    return Formula(formula.nodes, tuple(groups))


def contradiction(program: Program, evidence: Sequence[Literal], culprit: int) -> InferenceError:
    literal = evidence[culprit]
    earlier = [spelt(seen.goal) for seen in evidence[:culprit]]
    if earlier:
        listed = ", ".join(earlier[-8:]) + (f" and {len(earlier) - 8:,} more" if len(earlier) > 8 else "")
        message = f"contradictory evidence: {spelt(literal.goal)} has probability 0 given {listed}"
    else:
        message = f"contradictory evidence: {spelt(literal.goal)} has probability 0"
    return no_answer(program.source, literal.place, message)
