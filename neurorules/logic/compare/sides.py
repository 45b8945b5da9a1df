"""One program, grounded for a comparison, with its random choices split into inputs and noise.

An input is a probabilistic fact or a network's output. The two programs' inputs are matched by atom, and a
proof ranges over all their values. Noise is the chance that a probabilistic rule fires.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Struct
from neurorules.logic.compare.subjects import Subjects
from neurorules.logic.formula import TRUE, Fixed, Formula, Group, Predicted, Ref
from neurorules.logic.graph import without_cycles
from neurorules.logic.grounding import Questions, ground_questions
from neurorules.logic.query import at_starting_values
from neurorules.logic.weights import outcome_count


@dataclass(frozen=True)
class Prior:
    """What a program says of some inputs that exclude each other. A network states no probabilities."""

    atoms: tuple[Struct, ...]
    probabilities: tuple[float, ...] | None
    exhaustive: bool

    def of(self, atom: Struct) -> float | None:
        return None if self.probabilities is None else self.probabilities[self.atoms.index(atom)]


@dataclass(frozen=True)
class Side:
    """`formula` has no cycle. `priors` has an entry for each input atom; `noise` lists the other groups."""

    formula: Formula
    answers: tuple[dict[Struct, Ref], ...]
    evidence: tuple[Ref, ...]
    priors: dict[Struct, Prior]
    noise: frozenset[int]

    def chances(self, noise: int) -> tuple[float, ...]:
        group = self.formula.groups[noise]
        if not isinstance(group.weights, Fixed):
            raise SettingError(f"cannot compare {group.atoms[0]}: a network and another clause both give it")
        return group.weights.probabilities


def ground_sides(subjects: Subjects, budget: int) -> tuple[Side, Side]:
    def grounded(side: int, goals: Sequence[Struct]) -> Questions:
        return ground_questions(subjects.programs[side], goals, inputs=subjects.inputs(side), budget=budget)

    both = [grounded(side, subjects.goals) for side in (0, 1)]
    facts = [_fact_atoms(questions.formula) for questions in both]
    certain: list[set[Struct]] = [set(), set()]
    for side, program in enumerate(subjects.programs):
        # What does this program say of the facts that only the other one has used?
        if extra := [a for a in facts[1 - side] if a not in facts[side] and a.signature in program.defined]:
            both[side] = grounded(side, [*subjects.goals, *extra])
            answers = both[side].answers[len(subjects.goals) :]
            certain[side] = {atom for each in answers for atom, ref in each.items() if ref == TRUE}
    first, second = (
        _side(subjects.programs[side], both[side], len(subjects.goals), certain[1 - side]) for side in (0, 1)
    )
    return first, second


def _is_fact(group: Group) -> bool:
    return not group.conditional or isinstance(group.weights, Predicted)


def _fact_atoms(formula: Formula) -> dict[Struct, None]:
    return dict.fromkeys(atom for group in formula.groups if _is_fact(group) for atom in group.atoms)


def _side(program: Program, questions: Questions, goals: int, certain_elsewhere: set[Struct]) -> Side:
    answers = questions.answers[:goals]
    refs = [*(ref for each in answers for ref in each.values()), *(ref for _, ref in questions.evidence)]
    formula, moved = without_cycles(at_starting_values(questions.formula, program), refs)
    new = dict(zip(refs, moved, strict=True))
    sources: dict[Struct, list[int]] = defaultdict(list)
    for number, group in enumerate(formula.groups):
        heads = program.clauses[group.clause].heads if group.clause >= 0 else ()
        if _is_fact(group) and not any(head.negated for head in heads):
            for atom in group.atoms:
                sources[atom].append(number)
    priors: dict[Struct, Prior] = {}
    inputs: set[int] = set()
    for numbers in {tuple(numbers) for numbers in sources.values()}:
        prior = _prior(formula, numbers)
        if prior is None or any(tuple(sources[atom]) != numbers for atom in prior.atoms):
            continue
        # Beside a plain fact `a.`, the `0.5::` of `0.5::a.` is a difference in probability, not in logic.
        if len(prior.atoms) > 1 or prior.atoms[0] not in certain_elsewhere:
            priors |= dict.fromkeys(prior.atoms, prior)
            inputs.update(numbers)
    return Side(
        formula,
        tuple({atom: new[ref] for atom, ref in each.items()} for each in answers),
        tuple(new[ref] for _, ref in questions.evidence),
        {atom: priors[atom] for atom in sources if atom in priors},
        frozenset(range(len(formula.groups))) - inputs,
    )


def _prior(formula: Formula, numbers: Sequence[int]) -> Prior | None:
    """Several facts for one atom are one input. A disjunction that overlaps with anything is none."""
    groups = [formula.groups[number] for number in numbers]
    stated = [group.weights.probabilities for group in groups if isinstance(group.weights, Fixed)]
    exhaustive = any(outcome_count(formula, n) == len(formula.groups[n].atoms) for n in numbers)
    if len(groups) == 1:
        return Prior(groups[0].atoms, stated[0] if stated else None, exhaustive)
    if any(len(group.atoms) > 1 for group in groups):
        return None
    either = 1.0 if exhaustive else -math.expm1(sum(math.log1p(-p) for (p,) in stated))
    return Prior(groups[0].atoms, (either,) if len(stated) == len(groups) else None, exhaustive)
