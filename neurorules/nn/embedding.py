"""The concept embedding layer, and the network that joins it to an encoder and a reasoner."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.nn.reasoner import ConceptReasoner, check_degrees, check_floats, check_sizes, shape_of


class Concepts(NamedTuple):
    """`embeddings` and `truths` show any intervention. `logits` are always the layer's own, for its loss."""

    embeddings: Tensor
    truths: Tensor
    logits: Tensor


class ConceptEmbedding(nn.Module):
    """The layer of Espinosa Zarlenga et al., *Concept Embedding Models* (NeurIPS 2022).

    Each concept gets a positive and a negative embedding. One scorer, shared by all concepts, reads
    the pair and gives the truth degree, which then mixes the two.

    An intervention replaces a truth degree by its value in `known`, wherever `mask` is true. With `known`
    and no `mask`, the layer acts like dropout: in training mode it intervenes at random on the share
    `intervention_rate`, so that it learns to heed corrections, and in evaluation mode on none.

    Shapes: `features` is (batch, features), `known` is (batch, concepts) within [0, 1], and `mask` is
    Boolean, (concepts,) or (batch, concepts). The embeddings are (batch, concepts, embedding_size).

        >>> layer = ConceptEmbedding(features=10, concepts=3, embedding_size=8)
        >>> embeddings, truths, logits = layer(torch.randn(32, 10))
        >>> embeddings.shape, truths.shape
        (torch.Size([32, 3, 8]), torch.Size([32, 3]))
    """

    def __init__(
        self, features: int, concepts: int, embedding_size: int = 16, *, intervention_rate: float = 0.25
    ) -> None:
        super().__init__()
        check_sizes(features=features, concepts=concepts, embedding_size=embedding_size)
        if not isinstance(intervention_rate, Real) or not 0 <= float(intervention_rate) <= 1:
            raise SettingError(f"intervention_rate must lie in [0, 1], not {intervention_rate!r}")
        self.features: int = features
        self.concepts: int = concepts
        self.embedding_size: int = embedding_size
        self.intervention_rate: float = intervention_rate
        self.generator: nn.Linear = nn.Linear(features, concepts * 2 * embedding_size)
        self.scorer: nn.Linear = nn.Linear(2 * embedding_size, 1)

    def forward(self, features: Tensor, known: Tensor | None = None, mask: Tensor | None = None) -> Concepts:
        check_floats("features", features, "batch", self.features)
        pairs = nn.functional.leaky_relu(self.generator(features)).unflatten(1, (self.concepts, -1))
        logits = self.scorer(pairs).squeeze(-1)
        truths = self._intervened(torch.sigmoid(logits), known, mask)
        positive, negative = pairs.chunk(2, dim=-1)
        return Concepts(torch.lerp(negative, positive, truths.unsqueeze(-1).to(pairs.dtype)), truths, logits)

    def extra_repr(self) -> str:
        return f"concepts={self.concepts}, intervention_rate={self.intervention_rate}"

    def _intervened(self, truths: Tensor, known: Tensor | None, mask: Tensor | None) -> Tensor:
        if known is None:
            if mask is not None:
                raise DataError(f"mask needs known, a tensor of shape {tuple(truths.shape)}")
            return truths
        check_degrees("known", known, truths.shape)
        if mask is None:
            if not self.training:
                return truths
            mask = torch.rand_like(truths) < self.intervention_rate
        elif not isinstance(mask, Tensor) or mask.shape not in (truths.shape, truths.shape[1:]):
            shapes = f"{tuple(truths.shape[1:])} or {tuple(truths.shape)}"
            raise DataError(f"mask must be a tensor of shape {shapes}, not {shape_of(mask)}")
        elif mask.dtype != torch.bool:
            raise DataError(f"mask must hold true and false, not {mask.dtype}")
        return torch.where(mask.to(truths.device), known.to(truths), truths)


class GivenConcepts(nn.Module):
    """In the place of a `ConceptEmbedding`, for features that are the embeddings already.

    The last number of each is 1 where its concept is true, and -1 where it is false.
    """

    intervention_rate: float = 0.0

    def __init__(self, concepts: int, embedding_size: int) -> None:
        super().__init__()
        self.concepts = concepts
        self.embedding_size = embedding_size
        self.features = concepts * embedding_size

    def forward(self, features: Tensor, known: Tensor | None = None, mask: Tensor | None = None) -> Concepts:
        context, signs = features.unflatten(1, (self.concepts, -1)).split([self.embedding_size - 1, 1], dim=2)
        truths = (signs[..., 0] + 1) / 2
        logits = truths.logit(eps=1e-7)
        if known is not None and mask is not None:
            truths = torch.where(mask.to(truths.device), known.to(truths), truths)
        return Concepts(torch.cat([context, 2 * truths[..., None] - 1], dim=2), truths, logits)


class Reasoning(NamedTuple):
    """`degrees` is (batch, classes): how true each class's rule is. The rest is as in `Concepts`."""

    degrees: Tensor
    embeddings: Tensor
    truths: Tensor
    logits: Tensor


class ConceptNetwork(nn.Module):
    """The model of Barbiero et al., *Interpretable Neural-Symbolic Concept Reasoning* (ICML 2023).

    `encoder` is any module that maps a batch of inputs to (batch, features). `known` and `mask` are
    interventions, as for `ConceptEmbedding`.

        >>> network = ConceptNetwork(nn.Linear(4, 10), ConceptEmbedding(10, 3, 8), ConceptReasoner(8, 2))
        >>> network(torch.randn(32, 4)).degrees.shape
        torch.Size([32, 2])
    """

    def __init__(
        self, encoder: nn.Module, embedding: ConceptEmbedding | GivenConcepts, reasoner: ConceptReasoner
    ) -> None:
        super().__init__()
        if embedding.embedding_size != reasoner.embedding_size:
            raise SettingError(
                f"embedding has embedding_size {embedding.embedding_size}, "
                f"but reasoner has {reasoner.embedding_size}: they must be equal"
            )
        self.encoder = encoder
        self.embedding = embedding
        self.reasoner = reasoner

    def forward(self, inputs: Any, known: Tensor | None = None, mask: Tensor | None = None) -> Reasoning:
        concepts = self.embedding(self.features(inputs), known, mask)
        return Reasoning(self.reasoner(concepts.embeddings, concepts.truths), *concepts)

    def features(self, inputs: Any) -> Tensor:
        features = self.encoder(inputs)
        return features.flatten(1) if isinstance(features, Tensor) and features.dim() > 2 else features
