"""Running a reasoner over many examples, and what can be said of each one's own rule."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from neurorules.language.syntax import Clause
from neurorules.language.vocabulary import Value
from neurorules.nn.reasoner import ConceptReasoner, cached_batch_size
from neurorules.words import counted, listed


@dataclass(frozen=True)
class LocalRule:
    """The rule that the network wrote for one example, and how true it is there.

    `literals` maps each relevant concept's name to the value that the rule asks of it. A label that is
    predicted false is explained by its own rule, which then has a `degree` below one half.
    """

    example: int
    prediction: Value
    degree: float
    literals: Mapping[str, bool]
    clause: Clause

    def __str__(self) -> str:
        return f"{self.clause}  % {'holds' if self.degree > 0.5 else 'fails'}: degree {self.degree:.2f}"


@dataclass(frozen=True)
class GlobalRule:
    """A rule for the class `label`, which the network wrote for `count` examples."""

    label: Value
    count: int
    literals: Mapping[str, bool]
    clause: Clause

    def __str__(self) -> str:
        return f"{self.clause}  % {counted(self.count, 'example')}"


@dataclass(frozen=True)
class Mistake:
    """`misread` names the concepts that the network got wrong. It is None where the true ones are unknown."""

    label: Value
    rule: LocalRule
    misread: tuple[str, ...] | None

    def __str__(self) -> str:
        heading = (
            f"Example {self.rule.example} is labelled {self.label}, but predicted {self.rule.prediction}."
        )
        if self.misread:
            heading += f" The network misread {listed(list(self.misread))}."
        elif self.misread is not None:
            heading += " Its concepts were read right, so the rule or the label is at fault."
        return f"{heading}\n    {self.rule}"


@dataclass(frozen=True)
class Counterfactual:
    """`changes` maps each flipped concept's name to its new value, the most relevant first."""

    changes: Mapping[str, bool]
    before: LocalRule
    after: LocalRule

    def __str__(self) -> str:
        changes = listed(
            [f"{name} {str(value).lower()}" for name, value in self.changes.items()], len(self.changes)
        )
        return (
            f"With {changes}, example {self.before.example} goes from "
            f"{self.before.prediction} to {self.after.prediction}.\n    {self.after}"
        )


class Reading(NamedTuple):
    """`outputs` is the layer's own. `roles` and `relevances`, (examples, concepts), are each own rule's."""

    outputs: np.ndarray
    roles: np.ndarray
    relevances: np.ndarray


class Reader:
    """A copy of a reasoner, so that further training does not alter what was read.

    With an `output`, that one is a yes-or-no question and its rule is every example's own.
    Otherwise the outputs are rival classes, and an example's own rule is that of the truest.
    """

    def __init__(self, reasoner: ConceptReasoner, output: int | None = None) -> None:
        self.reasoner = copy.deepcopy(reasoner).float().eval().requires_grad_(False)
        self.output = 0 if reasoner.classes == 1 else output
        self.device = next(reasoner.parameters()).device

    def read(self, embeddings: Tensor, truths: Tensor) -> Reading:
        size = cached_batch_size(self.reasoner, truths.shape[1])
        parts = [self._read(*batch) for batch in zip(embeddings.split(size), truths.split(size), strict=True)]
        return Reading(*(torch.cat(column).numpy() for column in zip(*parts, strict=True)))

    def class_degrees(self, outputs: np.ndarray) -> np.ndarray:
        """Shape (examples, classes). A yes-or-no question has the classes no and yes."""
        if self.output is None:
            return outputs
        return np.column_stack([1 - outputs[:, self.output], outputs[:, self.output]])

    def obstacles(self, embeddings: Tensor, truths: Tensor) -> np.ndarray:
        """For one example, the concepts of the false literals in the rule of its nearest rival class.

        For a yes-or-no question, those in its one rule.
        """
        embeddings, truths = embeddings[None].to(self.device), truths[None].to(self.device)
        roles, relevances = self.reasoner.rules(embeddings)
        false = ((relevances > 0.5) & ((roles > 0.5) != (truths[..., None] > 0.5)))[0].cpu().numpy()
        if self.output is not None:
            return false[:, self.output]
        distances = false.sum(axis=0)
        distances[int(self.reasoner.execute(truths, roles, relevances).argmax())] = len(false) + 1
        return false[:, distances.argmin()]

    def _read(self, embeddings: Tensor, truths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        roles, relevances = self.reasoner.rules(embeddings.to(self.device))
        outputs = self.reasoner.execute(truths.to(self.device), roles, relevances)
        own = outputs.argmax(dim=1) if self.output is None else self.output
        examples = torch.arange(len(outputs), device=self.device)
        return outputs.cpu(), roles[examples, :, own].cpu(), relevances[examples, :, own].cpu()
