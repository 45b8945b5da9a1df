"""The steps of the concept learner: train the reasoner, find the rules, and train through them."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import torch
from sklearn.preprocessing import scale
from torch import Tensor, nn

from neurorules.errors import DataError, LimitError, NeurorulesWarning
from neurorules.learn.concepts.cases import MOST_SEARCHED_CLASSES, Case, Evidence, find_cases
from neurorules.learn.concepts.examples import ConceptExamples, Targets, default_encoder
from neurorules.learn.concepts.filling import filled
from neurorules.learn.concepts.known import Known, is_whole, read_known
from neurorules.learn.concepts.local_rules import Reader
from neurorules.learn.concepts.objective import Objective
from neurorules.learn.concepts.probe import fit_probe, refit_probe
from neurorules.learn.concepts.programs import count_rules, signs_of
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.learn.concepts.summary import ConceptSummary, model_summary
from neurorules.learn.concepts.writing import known_chances, program_of
from neurorules.learn.rules.search import Rule
from neurorules.learn.run import Run
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.loop import EarlyStopping, Epoch, hold_out, seeded
from neurorules.models.concepts.model import ConceptModel
from neurorules.models.concepts.networks import Perception
from neurorules.nn.devices import as_device
from neurorules.nn.embedding import ConceptEmbedding, ConceptNetwork, GivenConcepts
from neurorules.nn.encoders import count_features
from neurorules.nn.reasoner import ConceptReasoner
from neurorules.words import listed

# The paper gives the embeddings 500 epochs and the reasoner 3,000.
_SECOND_STAGE = 6
# Training through the program gets this share of the epochs that the reasoner needed, and of its rate.
_FINETUNING_EPOCHS = 0.3
_FINETUNING_RATE = 0.3
_MOST_SEARCHED = 20_000  # examples
_MOST_CANDIDATES = 40
_MOST_RULES = (64, 24, 8, 0)  # each is tried where the program with more is too hard to compile
_MOST_OPTIMISM = 2.0
_LEAST_NOISE, _MOST_NOISE = 1e-3, 0.1


class Pipeline:
    """One run of the learner. `labels` is (examples, targets), and indexes the classes."""

    def __init__(self, examples: ConceptExamples, settings: ConceptSettings, run: Run) -> None:
        self.examples, self.settings, self.run = examples, settings.completed(), run
        self.device = as_device(run.device)
        self.labels = examples.targets.distributions(torch.arange(len(examples.inputs))).argmax(dim=2).numpy()

    def train_network(self) -> ConceptModel:
        """The first stage: the model with its DCR network trained, and no learned rules yet."""
        settings = self.settings
        with seeded(self.run.seed, self.device):
            self.split = hold_out(len(self.labels), settings.validation)
            self.model = copy.deepcopy(settings.start) or self.new_model()
            self.networks = self.model._networks.to(self.device)
            self.objective = Objective(self.networks, self.examples, settings, self.split.training)
            self.concepts = self._filled_concepts()
            self.objective.concepts = self.concepts.to(self.device)
            self.known = self._apply_known()
            self.loop = self._loop()
            if settings.start is None:
                self.model.history = self._train_reasoner(self.loop)
        return self.model

    def learn_program(self) -> ConceptModel:
        """The second stage, which changes the model of the first."""
        with seeded(self.run.seed, self.device):
            if self.settings.start is None:
                self._fit_probe()
            if self.known is not None:
                self._find_program(self.known)
            if self.settings.recipe != "paper":
                self._finetune(self.loop)
        self.model.summary = self._summary()
        if self.networks.gate.probe is not None:
            refit_probe(self.networks.gate, self._probed(), self.labels[:, 0])
        return self.model

    def new_model(self) -> ConceptModel:
        examples, settings, inputs = self.examples, self.settings, self.examples.inputs
        encoder, width = examples.clusters or settings.encoder, examples.concepts.shape[1]
        if encoder is None:
            encoder = default_encoder(inputs, self.split.training, standardise=settings.recipe != "paper")
        pair = inputs.batch(torch.arange(2), self.device)
        features = count_features(encoder.to(self.device), pair, DataError)
        embedding: ConceptEmbedding | GivenConcepts
        if examples.clusters is None:
            assert settings.embedding_size is not None
            rate = settings.intervention_rate
            embedding = ConceptEmbedding(features, width, settings.embedding_size, intervention_rate=rate)
        else:
            embedding = GivenConcepts(width, features // width)
        model = ConceptModel(
            ConceptNetwork(encoder, embedding, self.new_reasoner(embedding.embedding_size)),
            concept_names=examples.concept_names,
            class_names=examples.targets.classes,
            target=examples.targets.names,
            multilabel=examples.targets.classes is None,
        )
        model.input_names = examples.input_names
        if inputs.array is not None:
            model._networks.form = model._networks.form_of(inputs.array)
        return model

    def new_reasoner(self, size: int) -> ConceptReasoner:
        settings, outputs = self.settings, self.examples.targets.outputs
        return ConceptReasoner(size, outputs, tnorm=settings.tnorm, temperature=settings.temperature)

    def candidates(self, read: Perception, place: int) -> list[Rule]:
        """The local rules that the reasoner writes most often for one target."""
        if len(self.model.class_names) > MOST_SEARCHED_CLASSES:
            return []
        reader = Reader(self.model.network.reasoner, place if self.model.multilabel else None)
        reading = reader.read(read.embeddings, read.truths)
        predicted = reader.class_degrees(reading.outputs).argmax(axis=1)
        claimed = np.ones(len(predicted), bool) if reader.output is None else predicted == 1
        signs = signs_of(reading.roles, reading.relevances)
        return [rule for rule, _ in count_rules(predicted[claimed], signs[claimed], _MOST_CANDIDATES)]

    def _apply_known(self) -> list[Known] | None:
        """The model gets the known rules at once, so that a fault in them costs no training.

        None where they are a whole program, and no rule is left to learn.
        """
        model, program = self.model, self.settings.known
        if program is None:
            self._warn_of_unlabelled()
            return [Known()] * len(model.targets)
        if is_whole(program, model._rules):
            model.program = program
            return None
        known = read_known(program, model._rules)
        # Until labelled examples show otherwise, only the known rules give their classes. With the reasoner
        # free to do so too, nothing would tie an unlabelled concept to them.
        classes = set(range(len(model.class_names)))
        self._set_program(
            known, [[Case((), tuple(sorted(classes - own.concluded or classes)))] for own in known]
        )
        rows = self.split.training[~self.concepts[self.split.training].isnan().any(dim=1)][:_MOST_SEARCHED]
        if len(rows) and self._excluded(rows, self.concepts[rows]) > self.settings.tolerance:
            self._set_program(known, [[Case((), tuple(sorted(classes)))]] * len(known))
        return known

    def _excluded(self, rows: Tensor, truths: Tensor) -> float:
        """The share of these examples whose label the program rules out."""
        allowed = self.model._inference.allowed(truths)
        return float(1 - np.take_along_axis(allowed, self.labels[rows.numpy(), :, None], axis=2).mean())

    def _warn_of_unlabelled(self) -> None:
        absent = self.examples.concepts[self.split.training].isnan().all(dim=0).tolist()
        if any(absent) and self.settings.start is None:
            names = listed(list(compress(self.model.concept_names, absent)))
            message = f"no example has a label for {names}, so nothing ties that name to its network"
            warnings.warn(message, NeurorulesWarning, stacklevel=6)

    def _filled_concepts(self) -> Tensor:
        concepts, array = self.examples.concepts, self.examples.inputs.array
        if not concepts.isnan().any():
            return concepts
        clues = [self.examples.targets.distributions(torch.arange(len(concepts))).flatten(1)]
        if array is not None and array.dim() == 2:
            clues.append(torch.from_numpy(scale(array.double().cpu().numpy())).float())
        elif getattr(self.model.network.encoder, "frozen", False):
            clues.append(self.objective.all_features())
        return torch.from_numpy(
            filled(concepts.numpy(), torch.cat(clues, dim=1).double().numpy(), self.split.training.numpy())
        )

    def _loop(self) -> EarlyStopping:
        settings, examples, network = self.settings, self.examples, self.model.network
        data = examples.inputs.array, examples.concepts, examples.targets.values
        weights = network.parameters() if settings.start else ()
        described = replace(settings, known=None), str(settings.known), self.run.seed
        saved = Checkpoint(self.run.checkpoint, *data, *weights, network, *described)
        return EarlyStopping(settings, self.split, self.run, saved, plain=settings.recipe == "paper")

    def _train_reasoner(self, loop: EarlyStopping) -> list[Epoch]:
        network, objective, title = self.model.network, self.objective, "Training the concept model"
        if self.settings.recipe != "paper" and self.settings.known is not None:
            return loop.train(
                title, self.networks, partial(objective.through, self.model._inference, _LEAST_NOISE)
            )
        if self.settings.recipe != "paper":
            return loop.train(title, network, objective.joint)
        head = nn.Linear(
            network.embedding.concepts * network.embedding.embedding_size, network.reasoner.classes
        )
        parts = nn.ModuleList([network.encoder, network.embedding, head.to(self.device)])
        history = loop.train("Training the concept embeddings", parts, partial(objective.under_head, head))
        loop = replace(loop, schedule=replace(self.settings, epochs=_SECOND_STAGE * self.settings.epochs))
        read = objective.perceive(torch.arange(len(self.labels)))
        return history + train_reasoner(
            network.reasoner, read.embeddings, read.truths, objective.targets, loop
        )

    def _fit_probe(self) -> None:
        is_multiclass = len(self.model.class_names) > 2
        if is_multiclass and self.settings.recipe != "paper" and len(self.split.validation):
            degrees = self.objective.perceive(self.split.validation).degrees
            if gate := fit_probe(self._probed(), self.labels[:, 0], self.split, degrees):
                self.networks.gate = gate.to(self.device)

    def _probed(self) -> np.ndarray:
        """Rows of numbers as they came in, or else the encoder's features."""
        features = self.objective.all_features()
        rows = features[:, self.model.network.embedding.features :]
        return (rows if rows.numel() else features).float().numpy()

    def _find_program(self, known: Sequence[Known]) -> None:
        rows = self.split.training[:_MOST_SEARCHED]
        read, labels = self.objective.perceive(rows), self.labels[rows.numpy()]
        truths, right = self._truths(rows, read), read.scores.argmax(dim=2).numpy() == labels
        labelled = ~self.examples.concepts[rows].isnan().any(dim=1).numpy()
        shared = len(self.model.class_names), self._optimism(right), self.settings.tolerance
        evidence = [
            Evidence(truths.numpy(), labelled, own, reasoned, *shared)
            for own, reasoned in zip(labels.T, right.T, strict=True)
        ]
        left = known_chances(self.model._rules, known, (truths > 0.5).float()) <= 0.5
        evidence = [own.take(left[:, place]) for place, own in enumerate(evidence)]
        candidates = [self.candidates(read, place) for place in range(len(known))]
        for most in _MOST_RULES:
            cases = [
                find_cases(own, candidates[place], self.run.seed, most) for place, own in enumerate(evidence)
            ]
            try:
                self._set_program(known, cases, evidence)
                return
            except LimitError:
                if not most:
                    raise

    def _set_program(
        self, known: Sequence[Known], cases: Sequence[Sequence[Case]], evidence: Sequence[Evidence] = ()
    ) -> None:
        self.model.program = program_of(self.model._rules, known, cases, evidence)

    def _truths(self, rows: Tensor, read: Perception) -> Tensor:
        """The concepts' labels where there are any, and else what the network reads."""
        known = self.concepts[rows]
        return torch.where(known.isnan(), read.truths, known)

    def _optimism(self, right: np.ndarray) -> float:
        """How many times more often the reasoner errs on held-out examples than on those it learned from."""
        if not len(held := self.split.validation):
            return 1.0
        wrong = self.objective.perceive(held).scores.argmax(dim=2).numpy() != self.labels[held.numpy()]
        return float(np.clip(wrong.mean() / max(1 - right.mean(), 1e-9), 1, _MOST_OPTIMISM))

    def _finetune(self, loop: EarlyStopping) -> None:
        settings, inference, rows = self.settings, self.model._inference, self.split.training[:_MOST_SEARCHED]
        has_gaps = self.concepts[rows].isnan().any()
        truths = self._truths(rows, self.objective.perceive(rows)) if has_gaps else self.concepts[rows]
        excluded = self._excluded(rows, truths)
        noise = float(np.clip(excluded, _LEAST_NOISE, _MOST_NOISE))
        assert settings.learning_rate is not None
        schedule = replace(settings, learning_rate=_FINETUNING_RATE * settings.learning_rate)
        if settings.start is None:
            needed = 1 + np.argmin([loss if held is None else held for loss, held in self.model.history])
            epochs = math.ceil(_FINETUNING_EPOCHS * needed)
            schedule = replace(schedule, epochs=epochs, patience=2 * epochs)
        loop = replace(loop, schedule=schedule, finetune=True)
        loop.train(
            "Training through the program", self.networks, partial(self.objective.through, inference, noise)
        )

    def _summary(self) -> ConceptSummary:
        rows = self.split.validation if len(self.split.validation) else self.split.training
        read, known = self.objective.perceive(rows), self.examples.concepts[rows].numpy()
        summary = model_summary(self.model, read, self.labels[rows.numpy()], known)
        return replace(summary, fitted_here=rows is self.split.training)


def train_reasoner(
    reasoner: ConceptReasoner, embeddings: Tensor, truths: Tensor, targets: Targets, loop: EarlyStopping
) -> list[Epoch]:
    def loss_of(batch: Tensor) -> Tensor:
        device = targets.values.device
        concepts = embeddings[batch].to(device), truths[batch].to(device)
        return targets.loss(reasoner, *concepts, batch, plain=loop.plain)[0]

    return loop.train("Training the reasoner", reasoner, loss_of)
