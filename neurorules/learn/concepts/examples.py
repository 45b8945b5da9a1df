"""What a concept model learns from: raw inputs served in batches, concepts, and labels with their loss."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset, default_collate

from neurorules.errors import DataError, SettingError
from neurorules.language.vocabulary import Value
from neurorules.learn.concepts.checking import (
    as_degrees,
    as_tensor,
    check_finite,
    class_indices,
    column_names,
    has_many_labels,
    label_values,
)
from neurorules.nn.encoders import ImageEncoder, RowEncoder
from neurorules.nn.graph_encoder import graph_batch
from neurorules.nn.reasoner import ConceptReasoner

_SAMPLE = 2000
_RIVAL_WEIGHT = 0.3


class Inputs:
    """One array with the examples along its first axis, or a data set or list that gives one input each."""

    def __init__(self, values: Any) -> None:
        self.items: Any = values
        self.array: Tensor | None = None
        if isinstance(values, Dataset):
            if not hasattr(values, "__len__"):
                raise DataError("inputs must be a data set with a length, which can be indexed")
        elif not (isinstance(values, Sequence) and values and _is_record(values[0])):
            self.items = self.array = as_tensor("inputs", values)
            if self.array.dim() == 0:
                raise DataError("inputs must have shape (examples, ...), but it is one number")
            check_finite("inputs", self.array, "shape (examples, ...)")

    def __len__(self) -> int:
        return len(self.items)

    def batch(self, indices: Tensor, device: torch.device) -> Any:
        if self.array is not None:
            return self.array[indices].to(device)
        items = [self.items[index] for index in indices.tolist()]
        if hasattr(items[0], "edge_index"):
            return graph_batch(items, device)
        return _moved(default_collate(items), device)


def _is_record(item: Any) -> bool:
    return isinstance(item, Mapping) or hasattr(item, "edge_index")


def _moved(batch: Any, device: torch.device) -> Any:
    if isinstance(batch, Tensor):
        return as_tensor("inputs", batch).to(device)
    if isinstance(batch, Mapping):
        return {key: _moved(part, device) for key, part in batch.items()}
    return [_moved(part, device) for part in batch] if isinstance(batch, list) else batch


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
    ) -> Tensor:
        """Binary cross-entropy on the degrees and, unless `plain`, our additions to it."""
        wanted = self.values[batch]
        if self.classes is not None:
            wanted = functional.one_hot(wanted, self.outputs).float()
        roles, relevances = reasoner.rules(embeddings)
        degrees = reasoner.execute(truths, roles, relevances)
        if plain:
            return functional.binary_cross_entropy(degrees, wanted)
        # Any rule that fails will do for a class that is not the example's, and a counterfactual would
        # then follow nonsense. So those rules are also tried on another example, where they should be right.
        elsewhere = reasoner.execute(truths.detach().roll(1, 0), roles, relevances)
        unsound = _RIVAL_WEIGHT * (elsewhere * (1 - wanted) * (1 - 2 * wanted.roll(1, 0))).mean()
        if self.classes is None or self.outputs == 2:
            return functional.binary_cross_entropy(degrees, wanted) + unsound
        # Among many classes, the own one must weigh as much as all the others, and be pushed past them.
        weights = torch.where(wanted > 0, 1, 1 / (self.outputs - 1)) * self.outputs / 2
        ranking = functional.cross_entropy((degrees + 1e-9).log(), wanted)
        return functional.binary_cross_entropy(degrees, wanted, weights) + ranking + unsound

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
    """`concepts` is (examples, concepts). `input_names` are the columns of a DataFrame of inputs."""

    inputs: Inputs
    concepts: Tensor
    targets: Targets
    concept_names: Sequence[str] | None
    input_names: Sequence[str] | None


def read_examples(
    inputs: Any, concepts: Any, labels: Any, names: Sequence[str] | None, target: Any
) -> ConceptExamples:
    items = Inputs(inputs)
    known = require_two(as_degrees("concepts", concepts, len(items)))
    targets = read_targets(labels, len(items))
    targets = targets if target is None else replace(targets, names=target)
    names = column_names(concepts) if names is None else names
    return ConceptExamples(items, known, targets, names, column_names(inputs))


def require_two(truths: Tensor) -> Tensor:
    if truths.shape[1] < 2:
        raise DataError(
            "learning needs at least two concepts: they compete for relevance, and one alone has none"
        )
    return truths
