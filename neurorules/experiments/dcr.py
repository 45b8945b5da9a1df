"""One run of an experiment of the DCR paper. The demos show it, and the benchmarks repeat it."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from torch import Tensor

from neurorules.datasets import concepts as generated
from neurorules.experiments.baselines import (
    Judge,
    baseline_judge,
    counterfactual_area,
    fit_baselines,
    path_length,
    reasoner_judge,
    sensitivity,
)
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.learn.concepts.explanations import Explanations, explain_reasoner
from neurorules.learn.concepts.pipeline import Pipeline
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.learn.concepts.summary import ConceptSummary, roc_auc
from neurorules.learn.concepts.training import concept_examples
from neurorules.learn.run import Run
from neurorules.models.concepts.model import ConceptModel
from neurorules.nn.reasoner import ConceptReasoner

TASKS = {"xor": generated.concept_xor, "trigonometry": generated.trigonometry, "dot": generated.dot}
TRAINING_SHARE = 0.8
PAPER = {
    "xor": (0.0, 0.344, 2.0),
    "trigonometry": (0.0, 0.255, 3.0),
    "dot": (0.165, 0.394, 2.0),
    "mutagenicity": (0.0, 0.705, 13.57),
}
"""Sensitivity, counterfactual area and rule length, from tables 4, 5 and 8 of Barbiero et al."""


class Part(NamedTuple):
    """The training or the test examples, encoded. `labels` index the classes."""

    embeddings: Tensor
    truths: Tensor
    labels: np.ndarray
    concepts: np.ndarray | None = None


class Figures(NamedTuple):
    """One model on the test examples. A model with no account of its predictions has only an AUC."""

    auc: float | None
    sensitivity: float | None = None
    counterfactual: float | None = None
    rule_length: float | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    reasoner: ConceptReasoner
    train: Part
    test: Part
    concept_names: list[str]
    seed: int
    known: str | None = None
    class_names: tuple[Value, ...] | None = field(default=None, kw_only=True)

    def explain(self, part: Part) -> Explanations:
        return explain_reasoner(
            self.reasoner,
            *part[:3],
            concepts=part.concepts,
            concept_names=self.concept_names,
            class_names=self.class_names,
            target="y" if self.class_names is None else "class",
        )

    @cached_property
    def program(self) -> Program:
        return self.explain(self.train).program(seed=self.seed)

    @cached_property
    def summary(self) -> ConceptSummary:
        return self.explain(self.test).summary(self.program)

    def figures(self) -> Figures:
        judge = reasoner_judge(self.reasoner, self.test.embeddings)
        return Figures(self.summary.auc, *self._explanation_figures(judge), self.summary.rule_length)

    def baselines(self, on: Literal["truths", "embeddings"]) -> dict[str, Figures]:
        train, test = (getattr(part, on).flatten(1).numpy() for part in (self.train, self.test))
        if on == "embeddings":
            # A graph's context is the same in each concept's embedding.
            distinct = np.sort(np.unique(train, axis=1, return_index=True)[1])
            train, test = train[:, distinct], test[:, distinct]
        found = {}
        for name, model in fit_baselines(train, self.train.labels, self.seed):
            judge = baseline_judge(model) if on == "truths" else None
            area = roc_auc(model.predict_proba(test), self.test.labels)
            figures = Figures(area) if judge is None else Figures(area, *self._explanation_figures(judge))
            found[name] = figures._replace(rule_length=path_length(model, test))
        return found

    def _explanation_figures(self, judge: Judge) -> tuple[float, float]:
        truths = self.test.truths.numpy()
        return sensitivity(judge, truths, np.random.default_rng(self.seed)), counterfactual_area(
            judge, truths
        )


class GeneratedStudy:
    """3,000 examples: 70% to train on, 10% to stop on and 20% to test on.

    The `experiment` is on the DCR network alone, as in the paper. The `model` adds the program to it.
    """

    def __init__(self, name: str, seed: int, **settings: Any) -> None:
        train, self.test = TASKS[name](seed=seed).split(TRAINING_SHARE)
        examples = concept_examples(train.inputs, train.concepts, train.labels)
        self._pipeline = Pipeline(examples, ConceptSettings(**settings), Run(seed=seed, progress=True))
        model = self._pipeline.train_network()
        first, second = (
            Part(*model.encode(part.inputs), part.labels, part.concepts) for part in (train, self.test)
        )
        reasoner = copy.deepcopy(model.network.reasoner)
        self.experiment = Experiment(reasoner, first, second, list(model.concept_names), seed, train.known)

    @cached_property
    def model(self) -> ConceptModel:
        return self._pipeline.learn_program()

    def test_arrays(self) -> dict[str, np.ndarray]:
        return {"inputs": self.test.inputs, "labels": self.test.labels, "concepts": self.test.concepts}
