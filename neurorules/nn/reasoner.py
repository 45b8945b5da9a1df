"""The Deep Concept Reasoner: a network writes a rule for each example, and fuzzy logic runs it."""

from __future__ import annotations

import math
from numbers import Integral, Real

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.nn.tnorms import Godel, TNorm, as_tnorm

# Up to this many concepts, looking for the weakest literal first costs more than it saves.
_FEW_CONCEPTS = 4
_SATURATED = 40  # from here up, a sigmoid is exactly 1 even in double precision
# Numbers in one batch's largest tensor: small enough to stay in the processor's cache.
_BATCH_CELLS = 2**19
_CACHED = 2**17  # literals that a processor's cache holds at once


class ConceptReasoner(nn.Module):
    """Equations 2 to 6 of Barbiero et al., *Interpretable Neural-Symbolic Concept Reasoning* (ICML 2023).

    Two small networks read each concept's embedding and give, for each class, the concept's role
    (1 keeps it, 0 negates it) and its relevance. The output is the conjunction of the relevant
    literals. The networks are shared by all concepts, so their number may change between calls.

    `temperature` is the paper's τ: above 1 it makes rules longer, and below 1 shorter.

    Shapes: `embeddings` is (batch, concepts, embedding_size) and `truths` is (batch, concepts), within
    [0, 1]. The output is (batch, classes): a truth degree for each class, not a distribution.

        >>> layer = ConceptReasoner(embedding_size=8, classes=2)
        >>> layer(torch.randn(32, 5, 8), torch.rand(32, 5)).shape
        torch.Size([32, 2])
    """

    def __init__(
        self, embedding_size: int, classes: int, *, tnorm: str | TNorm = "godel", temperature: float = 1.0
    ) -> None:
        super().__init__()
        check_sizes(embedding_size=embedding_size, classes=classes)
        if not isinstance(temperature, float | Real) or not math.isfinite(temperature):
            raise SettingError(f"temperature must be a finite number, not {temperature!r}")
        self.embedding_size = embedding_size
        self.classes = classes
        self.tnorm = as_tnorm(tnorm)
        self.temperature = temperature
        self.role_network = _perceptron(embedding_size, classes)
        self.relevance_network = _perceptron(embedding_size, classes)

    def forward(self, embeddings: Tensor, truths: Tensor) -> Tensor:
        roles, relevances = self.rules(embeddings)
        check_degrees("truths", truths, embeddings.shape[:2])
        return self._conjoin(truths, roles, relevances)

    def rules(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Each example's rule for each class: roles and relevances, both (batch, concepts, classes)."""
        check_floats("embeddings", embeddings, "batch", "concepts", self.embedding_size)
        if not embeddings.shape[1]:
            raise DataError(
                f"embeddings must have at least one concept, not the shape {shape_of(embeddings)}"
            )
        roles = torch.sigmoid(self.role_network(embeddings))
        shares = torch.log_softmax(self.relevance_network(embeddings), dim=1)
        return roles, torch.sigmoid(shares.sub(shares.mean(dim=1, keepdim=True), alpha=self.temperature))

    def execute(self, truths: Tensor, roles: Tensor, relevances: Tensor) -> Tensor:
        """Run given rules on `truths`, for example to see what a changed concept would do."""
        if not isinstance(roles, Tensor) or roles.dim() != 3 or roles.shape[1] == 0:
            raise DataError(
                f"roles must be a tensor of shape (batch, concepts, classes), not {shape_of(roles)}"
            )
        check_degrees("roles", roles, roles.shape)
        check_degrees("relevances", relevances, roles.shape)
        check_degrees("truths", truths, roles.shape[:2])
        return self._conjoin(truths, roles, relevances)

    def extra_repr(self) -> str:
        return f"tnorm={self.tnorm}, temperature={self.temperature}"

    def _conjoin(self, truths: Tensor, roles: Tensor, relevances: Tensor) -> Tensor:
        truths = truths.to(roles.dtype).unsqueeze(-1)
        if type(self.tnorm) is Godel:
            return _godel_rules(truths, roles, relevances)
        literals = self.tnorm.iff(roles, truths)
        return self.tnorm.all(self.tnorm.implies(relevances, literals), dim=1)


def cached_batch_size(reasoner: ConceptReasoner, concepts: int) -> int:
    """How many examples to give the reasoner at once, where no gradient is needed."""
    return max(1, _BATCH_CELLS // (concepts * max(reasoner.classes, reasoner.embedding_size)))


def run_rules(reasoner: ConceptReasoner, embeddings: Tensor, *truths: Tensor) -> list[Tensor]:
    """The degrees of the rules for `embeddings`, on each of `truths`.

    Among many classes the rules are too large to keep for the gradient. Where every concept is relevant,
    only each rule's weakest literal is kept. The relevances' gradient is zero there, and is left unset.
    """
    is_large = reasoner.classes > reasoner.embedding_size and embeddings.shape[1] > _FEW_CONCEPTS
    if not (is_large and type(reasoner.tnorm) is Godel and _all_relevant(reasoner, embeddings)):
        rules = reasoner.rules(embeddings)
        return [reasoner.execute(own, *rules) for own in truths]
    hidden, last = _before_last_layer(reasoner.role_network, embeddings)
    degrees = []
    for own, weakest in zip(truths, _weakest_literals(last, hidden, torch.stack(truths)), strict=True):
        roles = torch.sigmoid((hidden.take_along_dim(weakest[..., None], 1) * last.weight).sum(2) + last.bias)
        degrees.append(1 - _falsity(own.gather(1, weakest), roles))
    return degrees


@torch.no_grad()
def _all_relevant(reasoner: ConceptReasoner, embeddings: Tensor) -> bool:
    """Among k concepts, a relevance's logit is at least (τ - 1) log k, less the spread of the scores."""
    hidden, last = _before_last_layer(reasoner.relevance_network, embeddings)
    spread = (hidden.amax(dim=1) - hidden.amin(dim=1)) @ last.weight.abs().T
    return bool((reasoner.temperature - 1) * math.log(embeddings.shape[1]) - spread.max() > _SATURATED)


@torch.no_grad()
def _weakest_literals(last: nn.Linear, hidden: Tensor, truths: Tensor) -> Tensor:
    """`truths` is (sets, batch, concepts). The result is a concept for each of (sets, batch, classes)."""
    size = max(1, _CACHED // (hidden.shape[1] * last.out_features)) if hidden.is_cpu else len(hidden)
    parts = zip(hidden.split(size), truths[..., None].split(size, dim=1), strict=True)
    return torch.cat([_falsity(own, last(part).sigmoid()).max(dim=2).indices for part, own in parts], dim=1)


def _godel_rules(truths: Tensor, roles: Tensor, relevances: Tensor) -> Tensor:
    """Equations 2 to 4 in fewer steps. Only a rule's weakest literal counts, so only it needs a gradient."""
    if roles.shape[1] > _FEW_CONCEPTS:
        with torch.no_grad():
            weakest = _shortfall(truths, roles, relevances).max(dim=1, keepdim=True).indices
        parts = (truths.expand_as(roles), roles, relevances)
        truths, roles, relevances = (part.gather(1, weakest) for part in parts)
    return 1 - _shortfall(truths, roles, relevances).max(dim=1).values


def _shortfall(truths: Tensor, roles: Tensor, relevances: Tensor) -> Tensor:
    """ψ ∧ ¬(φ ⇔ c): how far a relevant literal is from true."""
    return relevances.minimum(_falsity(truths, roles))


def _falsity(truths: Tensor, roles: Tensor) -> Tensor:
    """¬(φ ⇔ c)."""
    return roles.maximum(truths).minimum(1 - roles.minimum(truths))


def _perceptron(size: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(size, size), nn.LeakyReLU(), nn.Linear(size, outputs))


def _before_last_layer(perceptron: nn.Sequential, embeddings: Tensor) -> tuple[Tensor, nn.Linear]:
    first, activation, last = perceptron
    assert isinstance(last, nn.Linear)
    return activation(first(embeddings)), last


def check_sizes(**sizes: object) -> None:
    for name, size in sizes.items():
        if not isinstance(size, Integral) or size < 1:
            raise SettingError(f"{name} must be a whole number of at least 1, not {size!r}")


def check_floats(name: str, values: Tensor, *shape: str | int) -> None:
    """Only the last size of `shape` is fixed."""
    expected = f"a tensor of shape ({', '.join(map(str, shape))})"
    if not isinstance(values, Tensor) or values.dim() != len(shape) or values.shape[-1] != shape[-1]:
        raise DataError(f"{name} must be {expected}, not {shape_of(values)}")
    if not values.is_floating_point():
        raise DataError(f"{name} must hold floating-point numbers, not {values.dtype}")
    # One sum costs less than a test of every number, but it may overflow on its own.
    if not math.isfinite(values.detach().sum()) and not values.isfinite().all():
        raise DataError(f"{name} holds NaN or an infinity; it must be {expected} of finite numbers")


def check_degrees(name: str, degrees: Tensor, shape: torch.Size) -> None:
    if not isinstance(degrees, Tensor) or degrees.shape != shape:
        raise DataError(f"{name} must be a tensor of shape {tuple(shape)}, not {shape_of(degrees)}")
    if not degrees.numel():
        return
    lowest, highest = map(float, degrees.detach().aminmax())
    if math.isnan(lowest):
        raise DataError(f"{name} holds NaN; it must lie in [0, 1], with shape {tuple(shape)}")
    if lowest < 0 or highest > 1:
        raise DataError(
            f"{name} must lie in [0, 1] but runs from {lowest:g} to {highest:g}; "
            f"if these are logits, apply a sigmoid first (the shape {tuple(shape)} is right)"
        )


def shape_of(value: object) -> str:
    return str(tuple(value.shape)) if isinstance(value, Tensor) else f"a {type(value).__name__}"
