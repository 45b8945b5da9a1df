"""A concept model: networks that read the concepts, and the program that predicts from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.files import PathLike
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.models.concepts import arguments
from neurorules.models.concepts.inference import Decisions, Inference
from neurorules.models.concepts.inputs import Inputs
from neurorules.models.concepts.networks import ConceptOutput, GateOutput, Networks, Perception
from neurorules.models.concepts.program import ConceptProgram, concept_network, place_of
from neurorules.models.concepts.storage import Parts, restore, store
from neurorules.models.protocol import Predictions
from neurorules.models.storage import ModelFile, write_model_file
from neurorules.nn.embedding import ConceptNetwork
from neurorules.nn.gate import GateScores

if TYPE_CHECKING:
    from neurorules.learn.concepts.explanations import Explanations
    from neurorules.learn.concepts.summary import ConceptSummary
    from neurorules.learn.training.loop import Epoch


class ConceptModel:
    """What `learn_concepts` returns. It predicts by running `program` on what `network` reads.

    You can also wrap a network that you trained in your own loop. Its program then leaves every example to
    the reasoner, until you assign another or pass the model to `learn_concepts` as `start`.

    A multi-class model has one target, and `class_names` for the network's outputs. A `multilabel` model
    has one target for each output. `interventions` map a concept's name to the truth degree that replaces
    the network's own: one number, or one for each example, with NaN where the network's own stays.
    """

    _model_kind = "concepts"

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
        self._networks = Networks(network, GateScores(outputs, multilabel=multilabel))
        self.multilabel = multilabel
        self.concept_names = arguments.checked_names(
            "concept_names", concept_names, network.embedding.concepts, "c"
        )
        self.class_names = arguments.checked_classes(class_names, 1 if multilabel else outputs)
        default = None if multilabel else "y"
        self.targets = arguments.checked_names(
            "target", default if target is None else target, outputs if multilabel else 1, "y"
        )
        self.input_names: Sequence[str] | None = None
        self.history: list[Epoch] = []
        self.summary: ConceptSummary | None = None
        for name in self.targets:
            arguments.concept_vocabulary(self.concept_names, name, self.class_names)
        self._rules = ConceptProgram.undecided(self.concept_names, self.targets, self.class_names)
        self._compiled: Inference | None = None
        self._has_rules = False

    def __repr__(self) -> str:
        task = f"{len(self.targets)} labels" if self.multilabel else f"{len(self.class_names)} classes"
        return f"<ConceptModel: {len(self.concept_names)} concepts, {task}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    @property
    def network(self) -> ConceptNetwork:
        """The encoder, the concept embeddings and the reasoner."""
        return self._networks.network

    @network.setter
    def network(self, network: ConceptNetwork) -> None:
        self._networks.network = network

    @property
    def program(self) -> Program:
        """The DeepProbLog program that predicts. Assign an edited one to change the model."""
        return self._rules.program

    @program.setter
    def program(self, program: Program) -> None:
        if not isinstance(program, Program):
            raise SettingError(
                f"program must be a Program, not a {type(program).__name__}: use neurorules.parse"
            )
        self._compiled = Inference(self._rules.with_program(program))
        self._rules, self._has_rules = self._compiled.rules, True
        self._compiled.warn_of_gaps()

    @property
    def networks(self) -> dict[str, nn.Module]:
        """The module behind each `nn(name, ...)::`, from a batch of inputs to probabilities.

        DeepProbLog and `ProgramLayer` take them as they are. They share this model's weights.
        """
        found: dict[str, nn.Module] = {
            concept_network(name): ConceptOutput(self._networks, place)
            for place, name in enumerate(self._rules.concepts)
        }
        for gate in self._rules.gates:
            classes = [self.class_names.index(value) for value in gate.classes]
            found[gate.network] = GateOutput(self._networks, gate.target, classes)
        return found

    def predict(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> np.ndarray:
        """Each example's class, or for a multi-label model an array of shape (examples, labels)."""
        places = self._decisions(self._perceive(inputs, interventions)).places
        mixed = len({isinstance(name, str) for name in self.class_names}) > 1
        classes = np.array(self.class_names, dtype=object if mixed else None)
        return classes[places if self.multilabel else places[:, 0]]

    def predict_proba(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> np.ndarray:
        """Each class's probability under the program or, for a multi-label model, each label's."""
        probabilities = self._decisions(self._perceive(inputs, interventions)).probabilities
        return probabilities[:, :, 1] if self.multilabel else probabilities[:, 0]

    def decide(
        self, inputs: Any, *, target: str | None = None, interventions: Mapping[str, Any] | None = None
    ) -> Predictions:
        """The `predictions`, their `probabilities`, and `sure`: whether sure rules decided each example.

        A multi-label model answers for one label at a time: name it as `target`.
        """
        place = self._rules.target_place(target)
        return (
            self._decisions(self._perceive(inputs, interventions))
            .of_target(place)
            .as_predictions(self.class_names)
        )

    def encode(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> tuple[Tensor, Tensor]:
        """Embeddings, (examples, concepts, size), and truth degrees, (examples, concepts), on the CPU."""
        return self._perceive(inputs, interventions)[:2]

    def degrees(self, inputs: Any, *, interventions: Mapping[str, Any] | None = None) -> np.ndarray:
        """How true the reasoner's rule for each output is: (examples, outputs). Not probabilities."""
        return self._perceive(inputs, interventions).degrees.numpy()

    def explain(
        self,
        inputs: Any,
        labels: Any = None,
        *,
        concepts: Any = None,
        target: str | None = None,
        interventions: Mapping[str, Any] | None = None,
    ) -> Explanations:
        """The reasoner's local rule for each example. The true `labels` and `concepts` only judge the rules.

        A multi-label model explains one label at a time: name it as `target`.
        """
        place, read = self._rules.target_place(target), self._perceive(inputs, interventions)
        if self.multilabel and labels is not None and arguments.has_many_labels(labels):
            labels = arguments.in_order("labels", labels, self.targets)
            labels = (
                arguments.as_degrees("labels", labels, len(read.truths), len(self.targets))[:, place] > 0.5
            )
        # Local rules can be made into a program by the rule search, so they belong to the learners.
        found = resolve_name("neurorules:explain_reasoner")(
            self.network.reasoner,
            read.embeddings,
            read.truths,
            labels,
            concepts=concepts,
            concept_names=self.concept_names,
            class_names=self.class_names,
            target=self.targets[place],
            output=place if self.multilabel else None,
        )
        if not self._has_rules:
            return found
        return replace(found, _decisions=self._decisions(read).of_target(place))

    def save(self, path: PathLike) -> None:
        """Write a `.nrm` file, which `load_model` reads."""
        names = self.concept_names, self.class_names, self.targets, self.input_names
        write_model_file(path, store(self.program, Parts(self._networks, self.multilabel, *names)))

    @property
    def _inference(self) -> Inference:
        self._compiled = self._compiled or Inference(self._rules)
        return self._compiled

    def _decisions(self, read: Perception) -> Decisions:
        return self._inference.decide(read.truths, read.scores)

    def _inputs(self, inputs: Any) -> Inputs:
        return Inputs(arguments.in_order("inputs", inputs, self.input_names))

    def _perceive(self, inputs: Any, interventions: Mapping[str, Any] | None = None) -> Perception:
        examples = self._inputs(inputs)
        known = self._interventions({} if interventions is None else interventions, len(examples))
        return self._networks.perceive(self._networks.feature_batches(examples), known)

    def _interventions(self, interventions: Mapping[str, Any], count: int) -> Tensor:
        known = torch.full((count, len(self.concept_names)), torch.nan)
        if not hasattr(interventions, "items"):
            raise SettingError(
                f"interventions must map names to truth degrees, as in {{{self.concept_names[0]!r}: 1}}"
            )
        for name, values in interventions.items():
            place = place_of(name, self.concept_names, "concept")
            argument, expected = f"interventions[{name!r}]", f"one number or have shape ({count},)"
            degrees = arguments.as_tensor(argument, values)
            if degrees.shape not in ((), (1,), (count,)):
                raise DataError(f"{argument} must be {expected}, not {tuple(degrees.shape)}")
            if ((degrees < 0) | (degrees > 1)).any():
                raise DataError(f"{argument} must lie in [0, 1], and be {expected}")
            known[:, place] = degrees
        return known


def restored(stored: ModelFile, encoder: nn.Module | None, device: Any) -> ConceptModel:
    parts = restore(stored, encoder, device)
    model = ConceptModel(
        parts.networks.network,
        concept_names=parts.concepts,
        class_names=parts.classes,
        target=parts.targets,
        multilabel=parts.multilabel,
    )
    model._networks, model.input_names, model.program = parts.networks, parts.input_names, stored.program
    return model
