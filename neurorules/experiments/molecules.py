"""Concepts and rules for Mutagenicity, checked against the NO2 and NH2 groups that the data marks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from neurorules.datasets import Molecules
from neurorules.experiments.dcr import TRAINING_SHARE, Experiment, Part
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, negation
from neurorules.learn.concepts.graphs import GraphConcepts, learn_graph_concepts
from neurorules.learn.concepts.programs import run_program
from neurorules.learn.concepts.summary import roc_auc
from neurorules.learn.concepts.training import learn_concepts, learn_reasoner
from neurorules.models.concepts.model import ConceptModel
from neurorules.nn.graph_encoder import graph_batch

# Each group is known by the atom that only it has.
_GROUPS = {"NO2": "O", "NH2": "H"}


@dataclass(frozen=True, eq=False)
class MoleculeStudy:
    """A graph network and its concepts, from 80% of the molecules."""

    molecules: Molecules
    seed: int

    @cached_property
    def parts(self) -> list[tuple[list[Any], np.ndarray]]:
        order = np.random.default_rng(self.seed).permutation(len(self.molecules.graphs))
        labels = np.unique(self.molecules.labels, return_inverse=True)[1]
        parts = np.split(order, [round(TRAINING_SHARE * len(order))])
        return [([self.molecules.graphs[i] for i in part], labels[part]) for part in parts]

    @cached_property
    def concepts(self) -> GraphConcepts:
        return learn_graph_concepts(*self.parts[0], node_names=self.molecules.atoms, seed=self.seed)

    @cached_property
    def model(self) -> ConceptModel:
        graphs, labels = self.parts[0]
        names = np.unique(self.molecules.labels)[labels]
        return learn_concepts(graphs, self.concepts, names, target="class", seed=self.seed)

    def test_arrays(self) -> dict[str, np.ndarray]:
        graphs, labels = self.parts[1]
        joined = graph_batch(graphs, torch.device("cpu"))
        arrays = {"inputs": joined.x, "edge_index": joined.edge_index, "batch": joined.batch}
        return {name: each.numpy() for name, each in arrays.items()} | {
            "labels": np.unique(self.molecules.labels)[labels]
        }

    def head_auc(self) -> float | None:
        graphs, labels = self.parts[1]
        return roc_auc(self.concepts.head_probabilities(graphs), labels)

    def experiment(self, *, context: bool = True, temperature: float = 100.0) -> Experiment:
        train, test = (
            Part(*self.concepts.encode(graphs, context=context), labels) for graphs, labels in self.parts
        )
        reasoner = learn_reasoner(
            *train[:3], temperature=temperature, patience=6, batch_size=128, seed=self.seed
        )
        classes = tuple(np.unique(self.molecules.labels).tolist())
        return Experiment(reasoner, train, test, self.concepts.concept_names, self.seed, class_names=classes)


class Group(NamedTuple):
    """Among the test molecules that have the group, the shares with a marked concept and called mutagens."""

    molecules: int
    with_concept: float
    predicted_mutagen: float
    truly_mutagen: float


@dataclass(frozen=True)
class GroupCheck:
    """A concept is marked if most of its atoms are. `towards` and `against` count its literals."""

    marked_concepts: list[str]
    towards: int
    against: int
    groups: dict[str, Group]

    def __str__(self) -> str:
        lines = [
            f"Concepts that lie mostly in a marked group: {', '.join(self.marked_concepts) or 'none'}.",
            f"Literals in which one of them speaks for a mutagen: {self.towards}. Against: {self.against}.",
            "",
            "group    molecules  with such a concept  predicted mutagen  truly mutagen",
        ]
        for name, (count, *shares) in self.groups.items():
            lines.append(f"{name:8} {count:9,}  {shares[0]:19.0%}  {shares[1]:17.0%}  {shares[2]:13.0%}")
        return "\n".join(lines)


def check_groups(study: MoleculeStudy, experiment: Experiment) -> GroupCheck:
    (graphs, labels), names = study.parts[1], study.concepts.concept_names
    training = study.parts[0][0]
    concepts = study.concepts.node_concepts(training)
    marks = np.concatenate([graph.marked for graph in training])
    marked = np.flatnonzero(2 * np.bincount(concepts, marks) > np.bincount(concepts))
    truths, program = experiment.test.truths.numpy() > 0.5, experiment.program
    assert program.vocabulary is not None
    predicted = run_program(program, truths, program.vocabulary)
    members = {
        name: np.array(
            [bool(graph.x[graph.marked, study.molecules.atoms.index(atom)].any()) for graph in graphs]
        )
        for name, atom in _GROUPS.items()
    }
    members["neither"] = ~np.any(list(members.values()), axis=0)
    facts = np.stack([truths[:, marked].any(axis=1), predicted == 0, labels == 0])
    groups = {
        name: Group(int(own.sum()), *facts[:, own].mean(axis=1).tolist()) for name, own in members.items()
    }
    return GroupCheck([names[k] for k in marked], *_votes(program, [names[k] for k in marked]), groups)


def _votes(program: Program, concepts: Sequence[str]) -> tuple[int, int]:
    votes = [
        (goal == Struct(name)) == (clause.heads[0].atom.args == (Struct("mutagen"),))
        for clause in program.clauses
        for goal in clause.body
        for name in concepts
        if goal in (Struct(name), negation(Struct(name)))
    ]
    return sum(votes), len(votes) - sum(votes)
