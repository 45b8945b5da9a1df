"""A trained concept network with its names: it predicts, takes interventions and explains itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.language.vocabulary import Value
from neurorules.learn.concepts import checking
from neurorules.learn.concepts.examples import Inputs
from neurorules.learn.concepts.explanations import Explanations, explain_reasoner
from neurorules.learn.concepts.local_rules import Reader
from neurorules.learn.training.loop import Epoch
from neurorules.nn.embedding import ConceptNetwork

_BATCH = 256


class ConceptModel:
    """What `learn_concepts` returns. You can also wrap a network that you trained in your own loop.

    A multi-class model has one target, and `class_names` for the network's outputs. A `multilabel` model
    has one target for each output. `interventions` map a concept's name to the truth degree that replaces
    the network's own: one number, or one for each example.
    """

    def __init__(
        self,
        network: ConceptNetwork,
        *,
        concept_names: Sequence[str] | None = None,
        class_names: Sequence[Value] | None = None,
        target: str | Sequence[str] | None = None,
        multilabel: bool = False,
    ) -> None:
        outputs = network.reasoner.classes
        self.network = network
        self.multilabel = multilabel
        self.concept_names = checking.checked_names(
            "concept_names", concept_names, network.embedding.concepts, "c"
        )
        self.class_names = checking.checked_classes(class_names, 1 if multilabel else outputs)
        default = None if multilabel else "y"
        self.targets = checking.checked_names(
            "target", default if target is None else target, outputs if multilabel else 1, "y"
        )
        self.input_names: Sequence[str] | None = None
        self.history: list[Epoch] = []
        for name in self.targets:
            checking.concept_vocabulary(self.concept_names, name, self.class_names)

    def __repr__(self) -> str:
        task = f"{len(self.targets)} labels" if self.multilabel else f"{len(self.class_names)} classes"
        return f"<ConceptModel: {len(self.concept_names)} concepts, {task}>"

    def encode(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> tuple[Tensor, Tensor]:
        """Embeddings, (examples, concepts, size), and truth degrees, (examples, concepts), on the CPU."""
        examples, layer = (
            Inputs(checking.in_order("inputs", inputs, self.input_names)),
            self.network.embedding,
        )
        known, mask = self._interventions({} if interventions is None else interventions, len(examples))
        embeddings, truths = torch.empty(*known.shape, layer.embedding_size), torch.empty(known.shape)
        with _evaluating(self.network):
            for start in range(0, len(examples), _BATCH):
                batch = torch.arange(start, min(start + _BATCH, len(examples)))
                features = self.network.features(examples.batch(batch, layer.scorer.weight.device))
                concepts = layer(features, known[batch], mask)
                embeddings[batch], truths[batch] = (
                    concepts.embeddings.float().cpu(),
                    concepts.truths.float().cpu(),
                )
        return embeddings, truths

    def degrees(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> np.ndarray:
        """How true each output's rule is: shape (examples, outputs). These are not probabilities."""
        return Reader(self.network.reasoner).read(*self.encode(inputs, interventions=interventions)).outputs

    def predict(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> np.ndarray:
        """Each example's class, or for a multi-label model an array of shape (examples, labels)."""
        degrees = self.degrees(inputs, interventions=interventions)
        if self.multilabel:
            return np.array(self.class_names)[(degrees > 0.5).astype(int)]
        places = degrees.argmax(axis=1) if degrees.shape[1] > 1 else (degrees[:, 0] > 0.5).astype(int)
        mixed = len({isinstance(name, str) for name in self.class_names}) > 1
        return np.array(self.class_names, dtype=object if mixed else None)[places]

    def explain(
        self,
        inputs: Any,
        labels: Any = None,
        *,
        concepts: Any = None,
        target: str | None = None,
        interventions: Mapping[str, Any] | None = None,
    ) -> Explanations:
        """The rule behind each prediction. The true `labels` and `concepts` serve only to judge the rules.

        A multi-label model explains one label at a time: name it as `target`.
        """
        if target is None and len(self.targets) > 1:
            raise SettingError(f"say which label to explain, as in target={self.targets[0]!r}")
        output = 0 if target is None else checking.place_of(target, self.targets, "target")
        embeddings, truths = self.encode(inputs, interventions=interventions)
        if self.multilabel and labels is not None and checking.has_many_labels(labels):
            labels = checking.in_order("labels", labels, self.targets)
            labels = checking.as_degrees("labels", labels, len(truths), len(self.targets))[:, output] > 0.5
        return explain_reasoner(
            self.network.reasoner,
            embeddings,
            truths,
            labels,
            concepts=concepts,
            concept_names=self.concept_names,
            class_names=self.class_names,
            target=self.targets[output],
            output=output if self.multilabel else None,
        )

    def _interventions(self, interventions: Mapping[str, Any], count: int) -> tuple[Tensor, Tensor]:
        known = torch.zeros(count, len(self.concept_names))
        mask = torch.zeros(len(self.concept_names), dtype=torch.bool)
        if not hasattr(interventions, "items"):
            raise SettingError(
                f"interventions must map names to truth degrees, as in {{{self.concept_names[0]!r}: 1}}"
            )
        for name, values in interventions.items():
            place, argument = (
                checking.place_of(name, self.concept_names, "concept"),
                f"interventions[{name!r}]",
            )
            degrees, expected = checking.as_tensor(argument, values), f"one number or have shape ({count},)"
            if degrees.shape not in ((), (1,), (count,)):
                raise DataError(f"{argument} must be {expected}, not {tuple(degrees.shape)}")
            if not ((degrees >= 0) & (degrees <= 1)).all():
                raise DataError(f"{argument} must lie in [0, 1], with no NaN, and be {expected}")
            known[:, place], mask[place] = degrees, True
        return known, mask


@contextmanager
def _evaluating(network: nn.Module) -> Iterator[None]:
    """A user may ask in the middle of training, so each part goes back to the mode that it had."""
    modes = [(part, part.training) for part in network.modules()]
    try:
        with torch.no_grad():
            network.eval()
            yield
    finally:
        for part, training in modes:
            part.training = training
