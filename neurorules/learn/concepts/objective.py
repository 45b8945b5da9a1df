"""The losses that train a concept model's networks, each a function of a batch of examples."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.learn.concepts.examples import ConceptExamples
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.models.concepts.inference import Inference
from neurorules.models.concepts.networks import BATCH, Networks, Perception
from neurorules.nn.devices import device_of, evaluating

_REASONER_WEIGHT = 0.1


class Objective:
    """`training` are the examples whose concepts may be counted. A frozen encoder reads each example once."""

    def __init__(
        self, networks: Networks, examples: ConceptExamples, settings: ConceptSettings, training: Tensor
    ) -> None:
        self.networks, self.inputs, self.settings = networks, examples.inputs, settings
        self.device = device_of(networks)
        self.concepts, self.targets = examples.concepts.to(self.device), examples.targets.to(self.device)
        seen = self.concepts[training]
        # For each concept, how many false examples there are to a true one.
        rarity = ((1 - seen).nansum(dim=0) + 1) / (seen.nansum(dim=0) + 1)
        self._rarity = rarity if settings.balance_concepts else None
        self._cached: Tensor | None = None
        if getattr(networks.network.encoder, "frozen", False):
            self._cached = self.all_features()

    def joint(self, batch: Tensor) -> Tensor:
        """The concepts' loss and the reasoner's."""
        concept_loss, reasoner_loss, *_ = self._forward(batch)
        return concept_loss + reasoner_loss

    def through(self, inference: Inference, noise: float, batch: Tensor) -> Tensor:
        """The negative log likelihood of the concepts, and of the label under the program.

        A share `noise` of the labels is taken to be random, or one that the rules exclude would bend the
        concepts to fit. Some of the reasoner's own loss keeps its local rules right where it is not asked.
        """
        concept_loss, reasoner_loss, truths, scores = self._forward(batch)
        loss = truths.shape[1] * concept_loss + _REASONER_WEIGHT * reasoner_loss
        chances = inference.probabilities(truths, scores)
        chances = (1 - noise) * chances + noise / chances.shape[2]
        return loss - (self.targets.distributions(batch) * chances.log()).sum(dim=2).mean()

    def under_head(self, head: nn.Module, batch: Tensor) -> Tensor:
        """The concepts' loss, and that of an ordinary head on their embeddings."""
        embeddings, _, loss = self._embed(self._features(batch), batch)
        return loss + self.targets.score_loss(head(embeddings.flatten(1)), batch)

    def perceive(self, rows: Tensor) -> Perception:
        unknown = torch.full((len(rows), self.concepts.shape[1]), torch.nan)
        return self.networks.perceive(self._read_features(rows), unknown)

    def all_features(self) -> Tensor:
        return torch.cat([batch.cpu() for batch in self._read_features(torch.arange(len(self.inputs)))])

    def _forward(self, batch: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        features, reasoner = self._features(batch), self.networks.network.reasoner
        embeddings, truths, concept_loss = self._embed(features, batch)
        loss, degrees = self.targets.loss(reasoner, embeddings, truths, batch, plain=False)
        return concept_loss, loss, truths, self.networks.gate(degrees, features)

    def _embed(self, features: Tensor, batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embeddings and the truths after random interventions, and the loss on the labelled concepts."""
        layer = self.networks.network.embedding
        known, labelled = self.concepts[batch].nan_to_num(), ~self.concepts[batch].isnan()
        mask = labelled & (torch.rand_like(known) < layer.intervention_rate) if layer.training else None
        embeddings, truths, logits = layer(self.networks.encoded(features), known, mask)
        weights = labelled / labelled.float().mean().clamp(min=1e-9)
        loss = functional.binary_cross_entropy_with_logits(logits, known, weights, pos_weight=self._rarity)
        return embeddings, truths, self.settings.concept_weight * loss

    def _features(self, batch: Tensor) -> Tensor:
        if self._cached is not None:
            return self._cached[batch].to(self.device)
        return self.networks.features(self.inputs.batch(batch, self.device))

    def _read_features(self, rows: Tensor) -> Iterator[Tensor]:
        for batch in rows.split(BATCH) if len(rows) else ():
            with evaluating(self.networks):
                features = self._features(batch)
            yield features
