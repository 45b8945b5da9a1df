"""One call that trains a concept model, and one that trains a reasoner on given embeddings."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import torch
from torch import nn

from neurorules.files import PathLike
from neurorules.language.program import Program
from neurorules.learn.concepts.examples import (
    ConceptExamples,
    read_examples,
    read_targets,
    require_two,
)
from neurorules.learn.concepts.graphs import GraphConcepts
from neurorules.learn.concepts.motifs import check_graphs
from neurorules.learn.concepts.pipeline import Pipeline, train_reasoner
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.learn.concepts.summary import ConceptSummary
from neurorules.learn.run import Learned, Run
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.loop import EarlyStopping, Schedule, hold_out, seeded, settings_from
from neurorules.models.concepts.arguments import as_degrees, as_embeddings
from neurorules.models.concepts.model import ConceptModel
from neurorules.nn.devices import as_device
from neurorules.nn.reasoner import ConceptReasoner
from neurorules.nn.tnorms import TNorm


def learn_concepts(
    inputs: Any,
    concepts: Any,
    labels: Any,
    *,
    encoder: nn.Module | None = None,
    concept_names: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    known: Program | None = None,
    start: ConceptModel | None = None,
    tolerance: float = ConceptSettings.tolerance,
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
    """Learn networks that read the concepts, and a DeepProbLog program that predicts the label from them.

    `concepts` has shape (examples, concepts), within [0, 1], with NaN where one is not labelled. For graphs
    it may be what `learn_graph_concepts` found. `labels` holds one class for each example, or has shape
    (examples, labels) with 0 and 1 for a multi-label task. `encoder` is any module that maps a batch of
    `inputs` to (batch, features); it is trained in place. Rows of numbers and images need none.

    A Deep Concept Reasoner proposes rules, a search shortens them, and the networks are then trained through
    the program. A sure rule may be wrong on the share `tolerance` of its examples; the reasoner decides where
    no rule is that good. `known` rules are held fixed, and others are learned for the cases that they leave.
    `start` is a model whose networks are copied and trained further.

    The `paper` recipe follows appendix B of Barbiero et al.: it trains the embeddings under a linear head,
    freezes them, and trains the reasoner. The program is then fitted to those networks, which stay fixed.
    A `checkpoint` file is written after each epoch, and the same call resumes from it.
    """
    settings = settings_from(ConceptSettings, locals())
    run = Run(seed=seed, device=device, checkpoint=checkpoint, progress=progress)
    return learn(
        concept_examples(inputs, concepts, labels, concept_names, target, start), settings, run
    ).model


def concept_examples(
    inputs: Any,
    concepts: Any,
    labels: Any,
    names: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    start: ConceptModel | None = None,
) -> ConceptExamples:
    """Concepts that were found in graphs bring the clusters that read them."""
    if not isinstance(concepts, GraphConcepts):
        return read_examples(inputs, concepts, labels, names, target, start)
    graphs, names = check_graphs(inputs, concepts.features), names or concepts.concept_names
    examples = read_examples(graphs, concepts.encode(graphs)[1], labels, names, target, start)
    return replace(examples, clusters=copy.deepcopy(concepts._clusters))


def learn(
    examples: ConceptExamples, settings: ConceptSettings, run: Run
) -> Learned[ConceptModel, ConceptSummary]:
    pipeline = Pipeline(examples, settings, run)
    pipeline.train_network()
    model = pipeline.learn_program()
    assert model.summary is not None
    return Learned(model, model.summary)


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
        train_reasoner(reasoner.to(where), embeddings, truths, targets, loop)
    return reasoner
