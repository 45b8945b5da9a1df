"""Why a concept model gave an example its class, and which corrected concepts would alter that."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from neurorules.models.concepts.program import place_of
from neurorules.tabular.counterfactual import Change, find_change
from neurorules.tabular.explain import RowExplanation
from neurorules.tabular.rows import shown
from neurorules.words import listed

if TYPE_CHECKING:
    from neurorules.models.concepts.examples import ConceptExamples

_MOST_TRIALS = 5000  # sets of concepts of one size
_LEAST_SHARE = 0.2  # of the strongest rule's probability, for another rule to be listed


@dataclass(frozen=True, kw_only=True)
class ConceptExplanation(RowExplanation):
    """`concepts` has each one's probability, and `cells` its truth. `sure` says that sure rules decided."""

    sure: bool
    concepts: dict[str, float]

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"sure": self.sure, "concepts": self.concepts}

    def _prediction_text(self) -> str:
        kind = (
            "Sure rules decide it, whatever the reasoner says." if self.sure else "It rests on the reasoner."
        )
        lines = [super()._prediction_text(), kind, ""]
        for title, truth in (("true", True), ("false", False)):
            own = [
                f"{shown(name)} {chance:.2f}"
                for name, chance in self.concepts.items()
                if (chance > 0.5) == truth
            ]
            lines += [f"Concepts read as {title}: {listed(own, 12)}"] if own else []
        return "\n".join(lines)


def explain_example(bound: ConceptExamples, row: int, fixed: Collection[str]) -> ConceptExplanation:
    names, rules, truths = bound.subject.concept_names, bound.rules, bound.read.truths[row].tolist()
    place = bound.decisions.places[row]
    strengths = bound.firing(slice(row, row + 1))[0, :, place]
    strengths *= [clause.heads[0].atom.name == rules.targets[bound.place] for clause in rules.rules]
    order = np.argsort(-strengths, kind="stable")
    return ConceptExplanation(
        rules.classes[place],
        float(bound.decisions.probabilities[row, place]),
        tuple(str(rules.rules[each]) for each in order if strengths[each] > _LEAST_SHARE * strengths.max()),
        {name: truth > 0.5 for name, truth in zip(names, truths, strict=True)},
        *smallest_correction(bound, row, fixed),
        sure=bool(bound.decisions.sure[row]),
        concepts=dict(zip(names, truths, strict=True)),
    )


def smallest_correction(
    bound: ConceptExamples, row: int, fixed: Collection[str] = (), most_trials: int = _MOST_TRIALS
) -> tuple[Change | None, bool]:
    """The fewest concepts whose flip alters the prediction, and whether all smaller sets were tried.

    Each trial is a real intervention, since the reasoner heeds it too. Past `most_trials`, the rules propose.
    """
    names, rules = bound.subject.concept_names, bound.rules
    held = {
        rules.concepts.index(name) if name in rules.concepts else place_of(name, names, "concept")
        for name in fixed
    }
    ordered = dict.fromkeys([*rules.concepts_read, *range(len(names))])
    free = [concept for concept in ordered if concept not in held]
    for size in range(1, len(free) + 1):
        if math.comb(len(free), size) > most_trials:
            break
        if change := _first_change(bound, row, list(combinations(free, size))):
            return change, True
    else:
        return None, True
    spared = [*(rules.concepts[concept] for concept in held), *(gate.predicate for gate in rules.gates)]
    proposal, _ = find_change(*bound.guarded(), row, spared)
    flips = [names.index(name) for name in (proposal.cells if proposal else ())]
    change = _first_change(bound, row, [flips])
    return change, change is not None and len(flips) == size


def _first_change(bound: ConceptExamples, row: int, trials: Sequence[Sequence[int]]) -> Change | None:
    """Of these sets of concepts to flip, the first that alters the prediction."""
    flipped = bound.read.truths[row].numpy() <= 0.5
    known = np.full((len(trials), len(flipped)), np.nan)
    for own, concepts in zip(known, map(list, trials), strict=True):
        own[concepts] = flipped[concepts]
    places = bound.decide(bound.corrected(known, np.full(len(trials), row))).places
    if not len(changed := np.flatnonzero(places != bound.decisions.places[row])):
        return None
    cells = {
        bound.subject.concept_names[concept]: bool(flipped[concept]) for concept in sorted(trials[changed[0]])
    }
    return Change(dict(cells), bound.rules.classes[places[changed[0]]])
