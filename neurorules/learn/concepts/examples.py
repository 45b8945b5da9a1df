"""What a concept model learns from: raw inputs served in batches, concepts, and labels with their loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.errors import DataError, SettingError
from neurorules.language.vocabulary import Value
from neurorules.models.concepts.arguments import (
    as_degrees,
    class_indices,
    column_names,
    has_many_labels,
    in_order,
    label_values,
)
from neurorules.models.concepts.inputs import Inputs
from neurorules.models.concepts.model import ConceptModel
from neurorules.nn.encoders import ImageEncoder, RowEncoder
from neurorules.nn.reasoner import ConceptReasoner, run_rules

_SAMPLE = 2000
_RIVAL_WEIGHT = 0.3


def default_encoder(inputs: Inputs, training: Tensor, *, standardise: bool) -> nn.Module:
    if inputs.array is None or inputs.array.dim() not in (2, 3, 4) or not inputs.array[0].numel():
        found = "a data set" if inputs.array is None else f"shape {tuple(inputs.array.shape)}"
        raise SettingError(
            "without an encoder, inputs must be an array of shape (examples, features) or "
            f"(examples, [channels,] height, width), not {found}"
        )
    if inputs.array.dim() > 2:
        sample = inputs.array[training[:_SAMPLE]].float()
        shape = (1, *sample.shape[1:])[-3:]
        if shape[0] > 4 and shape[2] in (1, 3, 4):
            raise DataError(f"inputs must have the channels before the height and the width, not {shape}")
        return ImageEncoder(shape, pixel_range=(sample.min().item(), sample.max().item()))
    rows = inputs.array[training].double()
    centre, spread = rows.mean(dim=0).float(), rows.std(dim=0).float()
    # A rare 0/1 column would get a huge scale, so such columns stay as they are.
    kept = ((rows == 0) | (rows == 1)).all(dim=0) | (not standardise)
    return RowEncoder(centre.masked_fill(kept, 0), spread.masked_fill(kept | (spread == 0), 1))


@dataclass(frozen=True, eq=False)
class Targets:
    """`values` index the `classes`. A multi-label task has no classes, and `values` is (examples, labels)."""

    values: Tensor
    classes: tuple[Value, ...] | None
    names: list[str] | None

    @property
    def outputs(self) -> int:
        return self.values.shape[1] if self.classes is None else len(self.classes)

    def to(self, device: torch.device) -> Targets:
        return replace(self, values=self.values.to(device))

    def loss(
        self, reasoner: ConceptReasoner, embeddings: Tensor, truths: Tensor, batch: Tensor, *, plain: bool
    ) -> tuple[Tensor, Tensor]:
        """Binary cross-entropy on the degrees with, unless `plain`, our additions to it; and the degrees."""
        wanted = self.values[batch]
        if self.classes is not None:
            wanted = functional.one_hot(wanted, self.outputs).float()
        if plain:
            (degrees,) = run_rules(reasoner, embeddings, truths)
            return functional.binary_cross_entropy(degrees, wanted), degrees
        # Any rule that fails will do for a class that is not the example's, and a counterfactual would
        # then follow nonsense. So those rules are also tried on another example, where they should be right.
        degrees, elsewhere = run_rules(reasoner, embeddings, truths, truths.detach().roll(1, 0))
        unsound = _RIVAL_WEIGHT * (elsewhere * (1 - wanted) * (1 - 2 * wanted.roll(1, 0))).mean()
        if self.classes is None or self.outputs == 2:
            return functional.binary_cross_entropy(degrees, wanted) + unsound, degrees
        # Among many classes, the own one must weigh as much as all the others, and be pushed past them.
        weights = torch.where(wanted > 0, 1, 1 / (self.outputs - 1)) * self.outputs / 2
        ranking = functional.cross_entropy((degrees + 1e-9).log(), wanted)
        return functional.binary_cross_entropy(degrees, wanted, weights) + ranking + unsound, degrees

    def distributions(self, batch: Tensor) -> Tensor:
        """The labels as (examples, targets, classes)."""
        wanted = self.values[batch]
        if self.classes is None:
            return torch.stack([1 - wanted, wanted], dim=2)
        return functional.one_hot(wanted, len(self.classes))[:, None].float()

    def score_loss(self, scores: Tensor, batch: Tensor) -> Tensor:
        """The loss of an ordinary head, which gives logits."""
        if self.classes is None:
            return functional.binary_cross_entropy_with_logits(scores, self.values[batch])
        return functional.cross_entropy(scores, self.values[batch])


def read_targets(labels: Any, count: int) -> Targets:
    if has_many_labels(labels):
        return Targets(as_degrees("labels", labels, count), None, column_names(labels))
    values = label_values(labels, count)
    classes = tuple(sorted(set(values), key=lambda value: (isinstance(value, str), value)))
    if len(classes) < 2:
        raise DataError(f"labels must hold at least two classes, not {len(classes)}")
    if any(isinstance(value, float) for value in classes) and len(classes) > count / 2:
        raise DataError(
            f"labels must be classes, but they look like measurements: {len(classes)} distinct numbers"
        )
    name = getattr(labels, "name", None)
    names = [name] if isinstance(name, str) else column_names(labels)
    return Targets(torch.from_numpy(class_indices(labels, count, classes)), classes, names)


@dataclass(frozen=True, eq=False)
class ConceptExamples:
    """`concepts` is (examples, concepts), with NaN where not labelled. `input_names` are a DataFrame's.

    Concepts that were found in graphs come with the `clusters` that read them.
    """

    inputs: Inputs
    concepts: Tensor
    targets: Targets
    concept_names: Sequence[str] | None
    input_names: Sequence[str] | None
    clusters: nn.Module | None = None


def read_examples(
    inputs: Any,
    concepts: Any,
    labels: Any,
    names: Sequence[str] | None,
    target: Any,
    start: ConceptModel | None = None,
) -> ConceptExamples:
    """With a model to `start` from, columns and classes are put in its order."""
    if start is not None:
        inputs = in_order("inputs", inputs, start.input_names)
        concepts = in_order("concepts", concepts, start.concept_names)
    items = Inputs(inputs)
    if concepts is None:
        width = len(start.concept_names if start else names or ())
        if not width:
            raise SettingError("with no concept labels, name the concepts: concept_names=[...]")
        concepts = torch.full((len(items), width), torch.nan)
    expected = None if start is None else len(start.concept_names)
    known = as_degrees("concepts", concepts, len(items), expected, gaps=True)
    targets = read_targets(labels, len(items)) if start is None else _targets_for(start, labels, len(items))
    targets = targets if target is None else replace(targets, names=target)
    names = column_names(concepts) if names is None else names
    return ConceptExamples(items, require_two(known), targets, names, column_names(inputs))


def _targets_for(model: ConceptModel, labels: Any, count: int) -> Targets:
    if model.multilabel:
        values = as_degrees("labels", in_order("labels", labels, model.targets), count, len(model.targets))
        return Targets(values, None, list(model.targets))
    places = torch.from_numpy(class_indices(labels, count, model.class_names))
    if model.network.reasoner.classes == 1:
        return Targets(places[:, None].float(), None, list(model.targets))
    return Targets(places, model.class_names, list(model.targets))


def require_two(truths: Tensor) -> Tensor:
    if truths.shape[1] < 2:
        raise DataError(
            "learning needs at least two concepts: they compete for relevance, and one alone has none"
        )
    return truths
