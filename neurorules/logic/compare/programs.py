"""Compare two programs by their meaning."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from neurorules.errors import LimitError
from neurorules.language.program import Program
from neurorules.language.syntax import Struct
from neurorules.logic.answers import from_log, spelt
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.compare.pairing import Pairing
from neurorules.logic.compare.result import Difference, ProgramComparison
from neurorules.logic.compare.search import MOST_CASES, TOLERANCE, Search
from neurorules.logic.compare.sides import Prior, Side, ground_sides
from neurorules.logic.compare.subjects import Subjects
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.words import counted, listed

_MOST_COUNTEREXAMPLES = 5


def compare(
    first: Program,
    second: Program,
    *,
    goals: Sequence[Struct] = (),
    max_steps: int = DEFAULT_BUDGET,
    compile_budget: int = COMPILE_BUDGET,
) -> ProgramComparison:
    """Prove that two programs give each atom the same probability for every input, or show where not.

    The atoms are the answers of `goals`, or else of the programs' queries, or else all atoms of their top
    predicates. The inputs are the probabilistic facts, the networks' outputs and the atoms of predicates
    that neither program defines.
    """
    subjects = Subjects(first, second, goals, max_steps)
    sides = ground_sides(subjects, max_steps)
    pairing = Pairing(*sides)
    search = Search(pairing, compile_budget)
    of_logic = search.differences("logic", _MOST_COUNTEREXAMPLES)
    same_logic = False if of_logic else None if search.gave_up else True
    of_probability = [*_prior_differences(*sides), *search.differences("probability", _MOST_COUNTEREXAMPLES)]
    same_probabilities = False if of_probability else None if search.gave_up else True
    return ProgramComparison(
        equivalent=False if of_logic or of_probability else same_logic and same_probabilities,
        agreement=1.0 if same_logic else _agreement(pairing, subjects, compile_budget),
        counterexamples=(*of_logic, *of_probability),
        same_logic=same_logic,
        same_probabilities=same_probabilities,
        scope=(*subjects.notes, *_notes(sides, pairing, search)),
    )


def _prior_differences(first: Side, second: Side) -> Iterator[Difference]:
    """Inputs with other probabilities, and inputs that exclude each other in one program only."""
    shared = [atom for atom in first.priors if atom in second.priors]
    differing: dict[str, tuple[float, float]] = {}
    for atom in shared:
        ours, theirs = first.priors[atom].of(atom), second.priors[atom].of(atom)
        if ours is not None and theirs is not None and not math.isclose(ours, theirs, rel_tol=TOLERANCE):
            differing[spelt(atom)] = ours, theirs
    for side, other in ((first, second), (second, first)):
        for prior in {id(side.priors[atom]): side.priors[atom] for atom in shared}.values():
            apart = {id(other.priors[atom]): atom for atom in prior.atoms if atom in other.priors}
            for pair in combinations(apart.values(), 2):
                if together := math.prod(_stated_or_even(other.priors[atom], atom) for atom in pair):
                    both = f"{spelt(pair[0])} with {spelt(pair[1])}"
                    differing[both] = (0.0, together) if side is first else (together, 0.0)
                    break
    if differing:
        ours_all, theirs_all = ({atom: pair[side] for atom, pair in differing.items()} for side in (0, 1))
        yield Difference({}, ours_all, theirs_all, "probability")


def _stated_or_even(prior: Prior, atom: Struct) -> float:
    stated = prior.of(atom)
    return 1 / (len(prior.atoms) + (not prior.exhaustive)) if stated is None else stated


def _agreement(pairing: Pairing, subjects: Subjects, budget: int) -> float | None:
    """With `addition(x1, x1, Z)` counted too, one wrong rule of 100 could cost a tenth of the inputs."""
    general = [each for each in pairing.conclusions if subjects.goals[each.goal] not in subjects.special]
    roots = [pairing.agreeing(general), pairing.agreeing(pairing.conclusions)]
    formula = pairing.formula
    for root in dict.fromkeys(roots):
        try:
            circuit = compile_circuit(formula, [root], budget=budget)
        except LimitError:
            return None
        (log_share,), _ = log_probabilities(circuit, log_weights(circuit, formula))
        if log_share < -1e-12 or (circuit.is_diagram and circuit.roots[0] != 1):
            break
    return from_log(float(log_share))


def _notes(sides: Sequence[Side], pairing: Pairing, search: Search) -> Iterator[str]:
    if pairing.inputs:
        predicates = dict.fromkeys(atom.signature for atom in pairing.inputs)
        count = len(pairing.inputs)
        yield f"Inputs: {counted(count, 'atom')} of {listed(predicates)}, in every combination."
    if any(prior.probabilities is None for side in sides for prior in side.priors.values()):
        yield "The networks themselves are not compared."
    if any(side.evidence for side in sides):
        yield "Each atom is taken together with its program's evidence."
    if search.gave_up:
        yield f"The search stopped after {MOST_CASES:,} cases where other rules gave equal probabilities."
