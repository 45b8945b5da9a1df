"""The networks behind a concept model's neural predicates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.models.concepts.inputs import Inputs
from neurorules.models.encoders import InputForm, on_scale
from neurorules.nn.backbone import ImageBackbone
from neurorules.nn.devices import device_of, evaluating
from neurorules.nn.embedding import ConceptNetwork
from neurorules.nn.encoders import RowEncoder
from neurorules.nn.gate import GateScores
from neurorules.nn.reasoner import cached_batch_size

BATCH = 256


class Perception(NamedTuple):
    """What the networks read. `scores` are the gates' logits, (examples, targets, classes)."""

    embeddings: Tensor
    truths: Tensor
    degrees: Tensor
    scores: Tensor


class Networks(nn.Module):
    """`form` describes the training inputs, if they were one array."""

    def __init__(self, network: ConceptNetwork, gate: GateScores, form: InputForm | None = None) -> None:
        super().__init__()
        self.network, self.gate, self.form = network, gate, form

    def features(self, batch: Any) -> Tensor:
        """The encoder's features. Rows of numbers follow them, since the gate's probe reads the rows."""
        features, encoder = self.network.features(batch), self.network.encoder
        if type(encoder) is RowEncoder:
            return torch.cat([features, encoder.standardised(batch)], dim=1)
        return features

    def encoded(self, features: Tensor) -> Tensor:
        """The encoder's own part of the features."""
        if type(self.network.encoder) is RowEncoder:
            return features[:, : self.network.embedding.features]
        return features

    def read(self, features: Tensor, known: Tensor | None = None) -> Perception:
        """`known` is (examples, concepts), with NaN where the network's own reading stays."""
        interventions = () if known is None else (known.nan_to_num(), ~known.isnan())
        embeddings, truths, _ = self.network.embedding(self.encoded(features), *interventions)
        degrees = self.network.reasoner(embeddings, truths)
        return Perception(embeddings, truths, degrees, self.gate.to(degrees.device)(degrees, features))

    def feature_batches(self, inputs: Inputs) -> Iterator[Tensor]:
        """The features of inputs that a user gives, which may be on another scale than those of training."""
        if not len(inputs):
            return
        factor = self._scale_factor(inputs)
        for rows in torch.arange(len(inputs)).split(BATCH):
            batch = inputs.batch(rows, device_of(self))
            with evaluating(self):
                features = self.features(batch if factor == 1 else factor * self._as_read(batch))
            yield features

    def perceive(self, batches: Iterable[Tensor], known: Tensor) -> Perception:
        """`read` for batches of features, with the result on the CPU."""
        layer, outputs = self.network.embedding, self.network.reasoner.classes
        scores = (outputs, 2) if self.gate.yes_or_no else (1, outputs)
        shapes = (layer.concepts, layer.embedding_size), (layer.concepts,), (outputs,), scores
        found, end = Perception(*(torch.empty(len(known), *shape) for shape in shapes)), 0
        size = cached_batch_size(self.network.reasoner, layer.concepts)
        with evaluating(self):
            for features in (part for batch in batches for part in batch.split(size)):
                start, end = end, end + len(features)
                read = self.read(features.to(device_of(self)), known[start:end])
                for whole, part in zip(found, read, strict=True):
                    whole[start:end] = part.float().cpu()
        return found

    def form_of(self, array: Tensor) -> InputForm:
        lowest, highest = self._as_read(torch.stack([array.min(), array.max()])).float().tolist()
        return InputForm(tuple(array.shape[1:]), lowest, highest)

    def _scale_factor(self, inputs: Inputs) -> float:
        if self.form is None or inputs.array is None or inputs.array.dim() < 3:
            return 1
        form = self.form_of(inputs.array)
        extremes = np.array([form.lowest, form.highest])
        scaled = on_scale(extremes, self.form)
        return 1 if scaled is extremes else float(np.ptp(scaled) / np.ptp(extremes))

    def _as_read(self, images: Tensor) -> Tensor:
        """A backbone takes bytes as shares of 255."""
        is_bytes = isinstance(self.network.encoder, ImageBackbone) and not images.is_floating_point()
        return images / 255 if is_bytes else images


class ConceptOutput(nn.Module):
    """From a batch of inputs to one concept's probability, (batch, 1)."""

    def __init__(self, networks: Networks, concept: int) -> None:
        super().__init__()
        self.networks, self.concept = networks, concept

    def forward(self, inputs: Any) -> Tensor:
        network = self.networks.network
        return network.embedding(network.features(inputs)).truths[:, self.concept, None]


class GateOutput(nn.Module):
    """From a batch of inputs to one gate's distribution over its classes, (batch, classes)."""

    def __init__(self, networks: Networks, target: int, classes: Sequence[int]) -> None:
        super().__init__()
        self.networks, self.target, self.classes = networks, target, list(classes)

    def forward(self, inputs: Any) -> Tensor:
        scores = self.networks.read(self.networks.features(inputs)).scores
        return scores[:, self.target, self.classes].softmax(dim=1)
