"""Running a concept model's program on what its networks read."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.errors import NeurorulesWarning
from neurorules.language.goals import is_question
from neurorules.language.naming import predicate_names
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Neural, Number, Struct, rule
from neurorules.language.vocabulary import Value, term_value, value_term
from neurorules.models.concepts.program import ConceptProgram, X, Y, is_neural
from neurorules.models.protocol import Predictions
from neurorules.nn.program_layer import ProgramLayer
from neurorules.tabular.model import most_probable

_EXAMPLE = Struct("example")
_GIVEN = "given"
_BATCH = 512
_ROUNDING = 1e-9


class Decisions(NamedTuple):
    """`probabilities` is (examples, targets, classes), and the others are (examples, targets).

    `places` index the classes. `sure` says that the prediction stands with the reasoner against it.
    `open_classes` counts the classes that the rules allow once the concepts are Boolean.
    """

    probabilities: np.ndarray
    places: np.ndarray
    sure: np.ndarray
    open_classes: np.ndarray

    def of_target(self, place: int) -> Decisions:
        return Decisions(*(part[:, place] for part in self))

    def as_predictions(self, classes: Sequence[Value]) -> Predictions:
        """For the decisions of one target."""
        return Predictions(classes, self.probabilities, {"sure": self.sure})


class Inference:
    """The program, compiled once. `truths` is (examples, concepts), and `scores` are the reasoner's logits,
    (examples, targets, classes).
    """

    def __init__(self, rules: ConceptProgram) -> None:
        self.rules = rules
        self._domains = [[rules.classes.index(value) for value in gate.classes] for gate in rules.gates]
        self._classes = _Circuit(rules, [Struct(name, (_EXAMPLE, Y)) for name in rules.targets])

    def probabilities(self, truths: Tensor, scores: Tensor) -> Tensor:
        """Shape (examples, targets, classes). It has a gradient."""
        return self._classes(truths, self.choices(scores))

    def choices(self, scores: Tensor) -> list[Tensor]:
        """Each gate's distribution over its own classes."""
        gates = zip(self.rules.gates, self._domains, strict=True)
        return [scores[:, gate.target, domain].softmax(dim=1) for gate, domain in gates]

    def allowed(self, truths: Tensor) -> np.ndarray:
        """For the Boolean concepts, which classes the rules can give: shape (examples, targets, classes)."""
        even = torch.zeros(len(truths), len(self.rules.targets), len(self.rules.classes))
        return _in_batches(self.probabilities, (truths > 0.5).float(), even) > 0

    def totals(self) -> np.ndarray:
        """Each target's total probability at even chances. It is 1 if the rules always give one class."""
        rules = self.rules
        even = (
            torch.full((1, len(rules.concepts)), 0.5),
            torch.zeros(1, len(rules.targets), len(rules.classes)),
        )
        return _in_batches(self.probabilities, *even)[0].sum(axis=1)

    def warn_of_gaps(self) -> None:
        """A learned program gives exactly one class, whatever the networks say. An edited one may not."""
        rules = self.rules
        for name, total in zip(rules.targets, self.totals(), strict=True):
            if abs(total - 1) > _ROUNDING:
                message = (
                    f"{rules.program.source.name}: in some cases the rules for {name} give "
                    f"{'no class' if total < 1 else 'several classes'}, so the probabilities are off. "
                    "The learner completes known rules that do not ask the reasoner."
                )
                warnings.warn(message, NeurorulesWarning, stacklevel=3)

    def without_gates(self, truths: Tensor) -> np.ndarray:
        """The probabilities of a program that has no gates."""
        return _in_batches(lambda own: self._classes(own, []), truths)

    def decide(self, truths: Tensor, scores: Tensor) -> Decisions:
        probabilities = _in_batches(self.probabilities, truths, scores)
        places = _most_probable(probabilities)
        sure = self._withstands(truths, torch.from_numpy(probabilities), places)
        return Decisions(probabilities, places, sure, self.allowed(truths).sum(axis=2))

    def firing(self, truths: Tensor, scores: Tensor) -> np.ndarray:
        """The probability that each rule gives each class: shape (examples, rules, classes)."""
        return _in_batches(lambda own, logits: self._firing(own, self.choices(logits)), truths, scores)

    def _withstands(self, truths: Tensor, probabilities: Tensor, places: np.ndarray) -> np.ndarray:
        """Whether each prediction stays, whatever the gates say."""
        if not self._domains:
            return probabilities.numpy().max(axis=2) > 0
        rivals = probabilities.scatter(2, torch.from_numpy(places)[..., None], -np.inf)
        opposed = _in_batches(self._choosing, truths, rivals)
        sure = (_most_probable(opposed) == places) & (opposed.max(axis=2) > 0)
        # Without a majority, a prediction may still lose to a weaker rival on which the gates unite.
        if len(rows := np.flatnonzero((sure & (opposed.max(axis=2) <= 0.5)).any(axis=1))):
            for rival in sorted({place for domain in self._domains for place in domain}):
                favoured = rivals[rows]
                favoured[..., rival] += 2
                sure[rows] &= (
                    _most_probable(_in_batches(self._choosing, truths[rows], favoured)) == places[rows]
                )
        return sure

    def _choosing(self, truths: Tensor, preferences: Tensor) -> Tensor:
        """The answers if each gate is certain of the class that it prefers."""
        choices = [
            functional.one_hot(preferences[:, gate.target, domain].argmax(dim=1), len(domain)).to(truths)
            for gate, domain in zip(self.rules.gates, self._domains, strict=True)
        ]
        return self._classes(truths, choices)

    @cached_property
    def _firing(self) -> _Circuit:
        (name,) = predicate_names(["fires"], (each.name for each in self.rules.program.defined))
        copies = [
            replace(clause, heads=(replace(head, atom=Struct(name, (Number(place), *head.atom.args))),))
            for place, clause in enumerate(self.rules.rules)
            for head in clause.heads
        ]
        goals = [Struct(name, (Number(place), _EXAMPLE, Y)) for place in range(len(self.rules.rules))]
        return _Circuit(self.rules, goals, copies)


class _Circuit:
    """A function from the truths and the gates' choices to each goal's probability for each class.

    All concepts are read by one network, from the columns of one tensor, which is much faster than one each.
    """

    def __init__(self, rules: ConceptProgram, goals: list[Struct], extra: Sequence[Clause] = ()) -> None:
        clauses = [
            clause for clause in rules.program.clauses if not (is_neural(clause) or is_question(clause))
        ]
        for place, name in enumerate(rules.concepts):
            reading = Neural(_GIVEN, (Struct("truths", (Number(place),)),))
            clauses.append(Clause((Head(Struct(name, (X,)), reading),)))
        self._names = [f"choice{place}" for place in range(len(rules.gates))]
        for name, gate in zip(self._names, rules.gates, strict=True):
            choice = Neural(_GIVEN, (Struct(name),), Y, tuple(map(value_term, gate.classes)))
            clauses.append(Clause((Head(Struct(gate.predicate, (X, Y)), choice),)))
        # The layer takes a tensor that its query names, even where no rule reads it.
        (anchor,) = predicate_names(["anchor"], (each.name for each in rules.program.defined))
        named = Struct(anchor, (Struct("of", tuple(map(Struct, ["truths", *self._names]))),))
        program = Program((*clauses, *extra, rule(named)), rules.program.source)
        self._layer = ProgramLayer(program, [*goals, named], networks={_GIVEN: nn.Identity()})
        rows = {(goal.name, goal.args[:-1]): place for place, goal in enumerate(goals)}
        places: dict[Value | None, int] = {value: place for place, value in enumerate(rules.classes)}
        cells = []
        for atom in self._layer.answers[:-1]:
            if (value := term_value(atom.args[-1])) not in places:
                raise rules.program.source.error(
                    None, f"the rules give {atom.args[-1]}, which is not a class"
                )
            cells.append(rows[atom.name, atom.args[:-1]] * len(places) + places[value])
        self._cells, self._shape = torch.tensor(cells, dtype=torch.long), (len(goals), len(places))

    def __call__(self, truths: Tensor, choices: list[Tensor]) -> Tensor:
        tensors = dict(zip(self._names, choices, strict=True))
        found = self._layer.to(truths)(truths=truths, **tensors)[:, :-1].exp()
        table = found.new_zeros(len(truths), math.prod(self._shape))
        return table.index_add(1, self._cells.to(found.device), found).unflatten(1, self._shape)


@torch.no_grad()
def _in_batches(function: Callable[..., Tensor], *tensors: Tensor) -> np.ndarray:
    """In double precision: ProbLog refuses a distribution that passes 1 by more than 1e-12."""
    batches = zip(*(tensor.cpu().double().split(_BATCH) for tensor in tensors), strict=True)
    return torch.cat([function(*batch) for batch in batches]).numpy()


def _most_probable(probabilities: np.ndarray) -> np.ndarray:
    return most_probable(probabilities.reshape(-1, probabilities.shape[2])).reshape(probabilities.shape[:2])
