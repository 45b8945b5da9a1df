"""Both programs in one formula, over shared inputs."""

from __future__ import annotations

import operator
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from neurorules.language.syntax import Struct
from neurorules.logic.compare.sides import Prior, Side
from neurorules.logic.formula import FALSE, TRUE, And, Choice, Fixed, Formula, Group, Input, Ref, fold
from neurorules.logic.grounding.builder import Builder

EVIDENCE = Struct("evidence")
# Enough for a body of ten literals to hold in a few of them.
_TRIALS = 4096


class Pair(NamedTuple):
    first: Ref
    second: Ref


@dataclass(frozen=True)
class Conclusion:
    """Where each program concludes an atom: `crisp` with every rule firing, `noisy` with the rules' chances.

    With evidence, both mean "the atom and the evidence". `goal` is the first goal that has this answer.
    """

    atom: Struct
    goal: int
    crisp: Pair
    noisy: Pair


class Pairing:
    """`formula` has only `Choice` leaves. Its first `input_groups` groups are the inputs, with even weights.

    A rule of the first program shares its noise with its like in the second. That changes neither program's
    probabilities, and makes the two equal as formulas when they say the same in other words.
    """

    def __init__(self, first: Side, second: Side) -> None:
        self._sides = (first, second)
        self._builder = Builder()
        self.inputs: dict[Struct, Ref] = {}
        self._add_inputs()
        self.input_groups = len(self._builder.groups)
        atoms: dict[Struct, int] = {}
        for goal, (ours, theirs) in enumerate(zip(first.answers, second.answers, strict=True)):
            atoms |= {atom: goal for atom in (*ours, *theirs) if atom not in atoms}
        if first.evidence or second.evidence:
            atoms = {EVIDENCE: 0, **atoms}
        noise: dict[Hashable, int] = {}
        crisp = [self._copy(side, list(atoms), None) for side in self._sides]
        noisy = [self._copy(side, list(atoms), self._shared_noise(side, noise)) for side in self._sides]
        self.conclusions = [
            Conclusion(atom, goal, Pair(crisp[0][n], crisp[1][n]), Pair(noisy[0][n], noisy[1][n]))
            for n, (atom, goal) in enumerate(atoms.items())
        ]

    @property
    def formula(self) -> Formula:
        return Formula(tuple(self._builder.nodes), tuple(self._builder.groups))

    def agreeing(self, conclusions: Sequence[Conclusion]) -> Ref:
        """Where the crisp programs agree on all these conclusions. Read `formula` afterwards."""
        builder = self._builder
        return builder.conjunction(
            builder.disjunction([builder.conjunction([a, b]), builder.conjunction([-a, -b])])
            for a, b in (conclusion.crisp for conclusion in conclusions)
            if a != b
        )

    def _add_inputs(self) -> None:
        for side, other in (self._sides, self._sides[::-1]):
            for prior in {id(prior): prior for prior in side.priors.values()}.values():
                if prior.atoms[0] not in self.inputs and (wider := _common_prior(prior, side, other)):
                    self._add_input(wider.atoms, exhaustive=wider.exhaustive)
        for side in self._sides:
            left_open = [node.condition for node in side.formula.nodes if isinstance(node, Input)]
            for atom in (*side.priors, *left_open):
                if atom not in self.inputs:
                    self._add_input((atom,), exhaustive=False)

    def _add_input(self, atoms: Sequence[Struct], *, exhaustive: bool) -> None:
        self.inputs |= dict.fromkeys(atoms, FALSE)
        if possible := tuple(atom for atom in atoms if not self._is_ruled_out(atom)):
            share = 1 / (len(possible) + (not exhaustive))
            group = self._builder.add_group(Group(possible, Fixed((share,) * len(possible)), 0))
            self.inputs |= {atom: self._builder.choice(group, index) for index, atom in enumerate(possible)}

    def _is_ruled_out(self, atom: Struct) -> bool:
        stated = [side.priors[atom].of(atom) for side in self._sides if atom in side.priors]
        return bool(stated) and all(probability == 0 for probability in stated)

    def _shared_noise(self, side: Side, groups: dict[Hashable, int]) -> dict[int, int]:
        """The group here for each of a side's noise groups. `groups` has those that are there to share."""
        numbers: dict[int, int] = {}
        seen: Counter[Hashable] = Counter()
        for number, likeness in _likenesses(side).items():
            seen[likeness] += 1
            if (key := (likeness, seen[likeness])) not in groups:
                groups[key] = self._builder.add_group(side.formula.groups[number])
            numbers[number] = groups[key]
        return numbers

    def _copy(self, side: Side, atoms: Sequence[Struct], noise: dict[int, int] | None) -> list[Ref]:
        """With no `noise`, every rule fires."""

        def leaf(node: Choice | Input) -> Ref:
            if isinstance(node, Input):
                return self.inputs[node.condition]
            if node.group in side.noise and noise is None:
                return TRUE if side.chances(node.group)[node.index] else FALSE
            if noise and node.group in noise:
                return self._builder.choice(noise[node.group], node.index)
            return self.inputs[side.formula.groups[node.group].atoms[node.index]]

        known = {EVIDENCE: TRUE} if any(each.evidence for each in self._sides) else {}
        known |= {atom: ref for answers in side.answers for atom, ref in answers.items()}
        refs = [*(known.get(atom, FALSE) for atom in atoms), *side.evidence]
        copies = fold(side.formula, refs, leaf, self._builder.conjunction, self._builder.disjunction)
        evidence = self._builder.conjunction(copies[len(atoms) :])
        return [self._builder.conjunction([copy, evidence]) for copy in copies[: len(atoms)]]


def _common_prior(prior: Prior, side: Side, other: Side) -> Prior | None:
    """The atoms that exclude each other in both programs. None where the programs group them differently."""
    rivals = list({id(rival): rival for atom in prior.atoms if (rival := other.priors.get(atom))}.values())
    if not rivals:
        return prior
    if len(rivals) > 1 or any(side.priors.get(atom, prior) is not prior for atom in rivals[0].atoms):
        return None
    narrow, wide = sorted((rivals[0], prior), key=lambda each: len(each.atoms))
    if not set(narrow.atoms) <= set(wide.atoms):
        return None
    return replace(
        wide, exhaustive=wide.exhaustive and (narrow.exhaustive or len(narrow.atoms) < len(wide.atoms))
    )


def _likenesses(side: Side) -> dict[int, Hashable]:
    """A key for each noise group: its probabilities, its heads, and its body's truth under arbitrary inputs.

    It is a guess at which rule of one program is which of the other. Equal keys imply equal probabilities,
    which is all that sharing noise needs to be sound, so a wrong guess only costs time.
    """
    formula = side.formula

    # A truth has one bit for each trial. Its lowest bit is always set, so that `-` flips all the others.
    def leaf(node: Choice | Input) -> int:
        if isinstance(node, Choice) and node.group in side.noise:
            return -1
        atom = node.condition if isinstance(node, Input) else formula.groups[node.group].atoms[node.index]
        return random.Random(str(atom)).getrandbits(_TRIALS) | 1

    rules = [
        (ref, choice.group)
        for ref, node in enumerate(formula.nodes)
        if isinstance(node, And)
        for child in node.children[-1:]
        if isinstance(choice := formula.nodes[abs(child)], Choice) and choice.group in side.noise
    ]
    truths = fold(
        formula,
        [ref for ref, _ in rules],
        leaf,
        lambda parts: reduce(operator.and_, parts, -1),
        lambda parts: reduce(operator.or_, parts, 1),
    )
    bodies: dict[int, int] = defaultdict(int)
    for (_, group), truth in zip(rules, truths, strict=True):
        bodies[group] |= truth
    return {
        each: (side.chances(each), formula.groups[each].atoms, bodies[each]) for each in sorted(side.noise)
    }
