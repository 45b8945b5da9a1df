"""One call that trains a concept model, and one that trains a reasoner on given embeddings."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.errors import DataError, SettingError
from neurorules.files import PathLike
from neurorules.learn.concepts.checking import as_degrees, as_embeddings
from neurorules.learn.concepts.examples import (
    ConceptExamples,
    Targets,
    default_encoder,
    read_examples,
    read_targets,
    require_two,
)
from neurorules.learn.concepts.model import ConceptModel
from neurorules.learn.run import Learned, Run
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.loop import EarlyStopping, Epoch, Schedule, hold_out, seeded, settings_from
from neurorules.nn.devices import as_device
from neurorules.nn.embedding import ConceptEmbedding, ConceptNetwork
from neurorules.nn.encoders import count_features
from neurorules.nn.reasoner import ConceptReasoner
from neurorules.nn.tnorms import TNorm

_EMBEDDING_SIZES = {"joint": 16, "paper": 128}
# The paper gives the embeddings 500 epochs and the reasoner 3,000.
_SECOND_STAGE = 6

_Embed = Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]


@dataclass(frozen=True, kw_only=True)
class ConceptSettings(Schedule):
    """`learn_concepts` describes each."""

    encoder: nn.Module | None = field(default=None, repr=False)
    recipe: Literal["joint", "paper"] = "joint"
    embedding_size: int | None = None
    tnorm: str | TNorm = "godel"
    temperature: float = 100.0
    intervention_rate: float = 0.25
    concept_weight: float = 1.0
    balance_concepts: bool = False
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipe not in _EMBEDDING_SIZES:
            raise SettingError(f"recipe must be 'joint' or 'paper', not {self.recipe!r}")
        if not isinstance(self.concept_weight, Real) or not 0 <= self.concept_weight < math.inf:
            raise SettingError(f"concept_weight must be a number from 0 up, not {self.concept_weight!r}")
        if not isinstance(self.encoder, nn.Module | None):
            raise SettingError(f"encoder must be a torch module, not a {type(self.encoder).__name__}")


def learn_concepts(
    inputs: Any,
    concepts: Any,
    labels: Any,
    *,
    encoder: nn.Module | None = None,
    concept_names: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    recipe: Literal["joint", "paper"] = ConceptSettings.recipe,
    embedding_size: int | None = None,
    tnorm: str | TNorm = ConceptSettings.tnorm,
    temperature: float = ConceptSettings.temperature,
    intervention_rate: float = ConceptSettings.intervention_rate,
    concept_weight: float = ConceptSettings.concept_weight,
    balance_concepts: bool = ConceptSettings.balance_concepts,
    epochs: int = Schedule.epochs,
    patience: int = Schedule.patience,
    batch_size: int = Schedule.batch_size,
    learning_rate: float | None = None,
    validation: float = Schedule.validation,
    device: str | torch.device | None = None,
    checkpoint: PathLike | None = None,
    seed: int = Run.seed,
    progress: bool = True,
) -> ConceptModel:
    """Train an encoder, concept embeddings and a Deep Concept Reasoner.

    `concepts` has shape (examples, concepts), within [0, 1]. `labels` holds one class for each example,
    or has shape (examples, labels) with 0 and 1 for a multi-label task. `encoder` is any module that maps
    a batch of `inputs` to (batch, features); it is trained in place. Rows of numbers and images need none.

    The `joint` recipe trains all parts together. `paper` follows appendix B of Barbiero et al.:
    it trains the embeddings under a linear head, freezes them, and then trains the reasoner.
    A `checkpoint` file is written after each epoch, and the same call resumes from it.
    """
    settings = settings_from(ConceptSettings, locals())
    run = Run(seed=seed, device=device, checkpoint=checkpoint, progress=progress)
    return learn(read_examples(inputs, concepts, labels, concept_names, target), settings, run).model


def learn(
    examples: ConceptExamples, settings: ConceptSettings, run: Run
) -> Learned[ConceptModel, list[Epoch]]:
    inputs, known, targets = examples.inputs, examples.concepts, examples.targets
    encoder, device, paper = settings.encoder, as_device(run.device), settings.recipe == "paper"
    if settings.learning_rate is None:
        # The paper's rate suits its two small layers, and would wreck a pretrained encoder.
        settings = replace(settings, learning_rate=1e-2 if encoder is None else 1e-3)
    size = _EMBEDDING_SIZES[settings.recipe] if settings.embedding_size is None else settings.embedding_size
    with seeded(run.seed, device):
        split = hold_out(len(inputs), settings.validation)
        if encoder is None:
            encoder = default_encoder(inputs, split.training, standardise=not paper)
        features = count_features(encoder.to(device), inputs.batch(torch.arange(2), device), DataError)
        network = ConceptNetwork(
            encoder,
            ConceptEmbedding(features, known.shape[1], size, intervention_rate=settings.intervention_rate),
            ConceptReasoner(size, targets.outputs, tnorm=settings.tnorm, temperature=settings.temperature),
        )
        model = ConceptModel(
            network.to(device),
            concept_names=examples.concept_names,
            class_names=targets.classes,
            target=targets.names,
            multilabel=targets.classes is None,
        )
        model.input_names = examples.input_names
        rarity = _rarity(known[split.training]).to(device) if settings.balance_concepts else None
        saved = Checkpoint(run.checkpoint, inputs.array, known, targets.values, network, settings, run.seed)
        loop = EarlyStopping(settings, split, run, saved, plain=paper)
        known, targets = known.to(device), targets.to(device)

        def embed(batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            """The embeddings and the truths, after random interventions, and the concept loss."""
            features = network.features(inputs.batch(batch, device))
            embeddings, truths, logits = network.embedding(features, known[batch])
            loss = functional.binary_cross_entropy_with_logits(logits, known[batch], pos_weight=rarity)
            return embeddings, truths, settings.concept_weight * loss

        if paper:
            model.history = _train_embeddings(network, embed, targets, loop)
            loop = replace(loop, schedule=replace(settings, epochs=_SECOND_STAGE * settings.epochs))
            model.history += _train_reasoner(network.reasoner, *model.encode(inputs.items), targets, loop)
        else:
            model.history = _train_jointly(network, embed, targets, loop)
    return Learned(model, model.history)


def learn_reasoner(
    embeddings: Any,
    truths: Any,
    labels: Any,
    *,
    tnorm: str | TNorm = ConceptSettings.tnorm,
    temperature: float = ConceptSettings.temperature,
    epochs: int = Schedule.epochs,
    patience: int = Schedule.patience,
    batch_size: int = Schedule.batch_size,
    learning_rate: float = 5e-3,
    validation: float = Schedule.validation,
    device: str | torch.device | None = None,
    checkpoint: PathLike | None = None,
    seed: int = Run.seed,
    progress: bool = True,
) -> ConceptReasoner:
    """Train a Deep Concept Reasoner on fixed embeddings, (examples, concepts, size), and their truths.

    Its outputs are the distinct `labels` in sorted order, or the columns of a multi-label task.
    """
    schedule, embeddings = settings_from(Schedule, locals()), as_embeddings(embeddings)
    run, where = Run(seed=seed, checkpoint=checkpoint, progress=progress), as_device(device)
    truths = require_two(as_degrees("truths", truths, *embeddings.shape[:2]))
    targets = read_targets(labels, len(truths)).to(where)
    with seeded(seed, where):
        split = hold_out(len(truths), validation)
        reasoner = ConceptReasoner(embeddings.shape[2], targets.outputs, tnorm=tnorm, temperature=temperature)
        saved = Checkpoint(checkpoint, embeddings, truths, targets.values, reasoner, schedule, seed)
        loop = EarlyStopping(schedule, split, run, saved)
        _train_reasoner(reasoner.to(where), embeddings, truths, targets, loop)
    return reasoner


def _train_jointly(
    network: ConceptNetwork, embed: _Embed, targets: Targets, loop: EarlyStopping
) -> list[Epoch]:
    def loss_of(batch: Tensor) -> Tensor:
        embeddings, truths, concept_loss = embed(batch)
        return concept_loss + targets.loss(network.reasoner, embeddings, truths, batch, plain=False)

    return loop.train("Training the concept model", network, loss_of)


def _train_embeddings(
    network: ConceptNetwork, embed: _Embed, targets: Targets, loop: EarlyStopping
) -> list[Epoch]:
    head = nn.Linear(network.embedding.concepts * network.embedding.embedding_size, targets.outputs)

    def loss_of(batch: Tensor) -> Tensor:
        embeddings, _, concept_loss = embed(batch)
        return concept_loss + targets.score_loss(head(embeddings.flatten(1)), batch)

    parts = nn.ModuleList([network.encoder, network.embedding, head.to(targets.values.device)])
    return loop.train("Training the concept embeddings", parts, loss_of)


def _train_reasoner(
    reasoner: ConceptReasoner, embeddings: Tensor, truths: Tensor, targets: Targets, loop: EarlyStopping
) -> list[Epoch]:
    def loss_of(batch: Tensor) -> Tensor:
        device = targets.values.device
        concepts = embeddings[batch].to(device), truths[batch].to(device)
        return targets.loss(reasoner, *concepts, batch, plain=loop.plain)

    return loop.train("Training the reasoner", reasoner, loss_of)


def _rarity(known: Tensor) -> Tensor:
    """For each concept, how many false examples there are to a true one."""
    return ((1 - known).sum(dim=0) + 1) / (known.sum(dim=0) + 1)
