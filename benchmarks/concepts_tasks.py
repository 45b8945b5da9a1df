"""The tasks of the concept benchmarks, each as a function from a seed to its examples."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from PIL import Image

import neurorules as nr
from neurorules.experiments.molecules import MoleculeStudy
from neurorules.formats.images.folder import AttributedImages
from neurorules.formats.tables import write_csv
from neurorules.learn.concepts.pipeline import Pipeline
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.learn.concepts.training import concept_examples
from neurorules.learn.run import Run

# For each concept, the digits that have it. The label is the digit.
DIGIT_CONCEPTS = {
    "even": (0, 2, 4, 6, 8),
    "large": (5, 6, 7, 8, 9),
    "loop": (0, 6, 8, 9),
    "prime": (2, 3, 5, 7),
    "straight": (1, 4, 7),
}
IMAGES = 2000
CONCEPTS, RULES, LENGTH, PLANTED_EXAMPLES = 30, 8, 4, 10_000


class Part(NamedTuple):
    inputs: Any
    concepts: Any
    labels: np.ndarray


@dataclass(frozen=True)
class Task:
    """`rules` are the planted ones that the concepts can state. `known` is the whole truth, if they can."""

    train: Part
    test: Part
    rules: list[str] = field(default_factory=list)
    known: str | None = None
    encoder: Callable[[], torch.nn.Module | None] = lambda: None
    settings: dict[str, Any] = field(default_factory=dict)

    def with_few_labels(self, share: float, seed: int) -> Task:
        """The training examples keep their concepts on this share."""
        concepts = np.array(self.train.concepts, float)
        concepts[np.random.default_rng(seed).permutation(len(concepts))[round(share * len(concepts)) :]] = (
            np.nan
        )
        return replace(self, train=self.train._replace(concepts=concepts))


def dcr_network(inputs: Any, concepts: Any, labels: Any, seed: int = 0, **settings: Any) -> nr.ConceptModel:
    """The first stage of `learn_concepts`, before any rule is sought."""
    examples = concept_examples(inputs, concepts, labels)
    return Pipeline(examples, ConceptSettings(**settings), Run(seed=seed)).train_network()


def generated(make: Callable[..., Any], seed: int) -> Task:
    train, test = make(seed=seed).split()
    return Task(*(Part(part.inputs, part.concepts, part.labels) for part in (train, test)), known=train.known)


def planted(seed: int, hidden: int = 2) -> Task:
    """The label is a disjunction of rules. In `hidden` of them, one literal is a bit that no concept shows.

    The inputs are a random mixture of all the bits, as 1 and -1 with Gaussian noise.
    """
    random = np.random.default_rng(seed)
    bits = random.random((PLANTED_EXAMPLES, CONCEPTS + hidden)) < 0.5
    labels, rules = np.zeros(len(bits), bool), []
    for place in range(RULES):
        columns, signs = np.sort(random.choice(CONCEPTS, LENGTH, replace=False)), random.random(LENGTH) < 0.5
        if place < hidden:
            columns[-1] = CONCEPTS + place
        else:
            goals = (
                "\\+ " * (not sign) + f"c{column}(X)" for column, sign in zip(columns, signs, strict=True)
            )
            rules.append(f"y(X, 1) :- {', '.join(goals)}.")
        labels |= (bits[:, columns] == signs).all(axis=1)
    inputs = (2 * bits - 1 + random.normal(0, 0.25, bits.shape)) @ random.normal(size=(bits.shape[1], 64))
    cut = round(0.8 * len(bits))
    parts = (
        Part(inputs[rows].astype(np.float32), bits[rows, :CONCEPTS], labels[rows].astype(int))
        for rows in (slice(cut), slice(cut, None))
    )
    return Task(*parts, rules=rules, known=None if hidden else "\n".join(rules))


@cache
def digit_files(part: str, size: int) -> AttributedImages:
    """Save digits as CelebA comes, with 1 and -1 in a table, and read them back."""
    images = getattr(nr.datasets.mnist(), part)
    with tempfile.TemporaryDirectory() as folder:
        records = []
        for index, digit in enumerate(images.digits[:IMAGES].tolist()):
            Image.fromarray(images.pixels[index]).save(Path(folder, f"{index}.png"))
            records.append(
                [f"{index}.png", *(1 if digit in own else -1 for own in DIGIT_CONCEPTS.values()), digit]
            )
        write_csv(Path(folder, "attributes.csv"), ["image_id", *DIGIT_CONCEPTS, "digit"], records)
        return nr.read_image_folder(folder, Path(folder, "attributes.csv"), target="digit", size=size)


def digits(size: int = 28) -> Task:
    found = (digit_files(part, size) for part in ("train", "test"))
    return Task(*(Part(part.images, part.concepts.to_numpy(), part.labels.to_numpy()) for part in found))


def digits_by_resnet(weights: Path | None = None) -> Task:
    def encoder() -> torch.nn.Module:
        return nr.nn.ImageBackbone("resnet18", pretrained=False, weights=weights)

    return replace(digits(32), encoder=encoder, settings={"epochs": 5, "batch_size": 64})


def molecules(seed: int) -> Task:
    study = MoleculeStudy(nr.datasets.mutagenicity(), seed)
    (graphs, labels), (test_graphs, test_labels) = study.parts
    return Task(Part(graphs, study.concepts, labels), Part(test_graphs, None, test_labels))


def read_cub() -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and the test birds: one 0/1 column for each value of each attribute, and the species."""
    folder = Path(os.environ.get("NEURORULES_DATA", "."), "CUB")
    paths = [folder / f"attributes-{part}.csv" for part in ("train", "test")]
    if not all(path.is_file() for path in paths):
        sys.exit(f"This needs {paths[0]} and {paths[1]}: see docs/benchmarks/concepts.md.")
    birds = pd.concat([pd.read_csv(path) for path in paths], keys=["train", "test"])
    values = pd.get_dummies(birds.drop(columns="species"), dtype=np.float32)
    return [
        (values.loc[part].to_numpy(), birds["species"].loc[part].to_numpy()) for part in ("train", "test")
    ]


def birds(seed: int, concepts: int = 150) -> Task:
    """The inputs are all the attribute values, and the concepts a random choice among them."""
    parts = read_cub()
    chosen = np.random.default_rng(seed).choice(parts[0][0].shape[1], concepts, replace=False)
    return Task(*(Part(inputs, inputs[:, chosen], species) for inputs, species in parts))


TASKS: dict[str, Callable[[int], Task]] = {
    "xor": lambda seed: generated(nr.datasets.concept_xor, seed),
    "trigonometry": lambda seed: generated(nr.datasets.trigonometry, seed),
    "dot": lambda seed: generated(nr.datasets.dot, seed),
    "planted": planted,
    "determined": lambda seed: planted(seed, hidden=0),
    "digits": lambda seed: digits(),
    "resnet": lambda seed: digits_by_resnet(),
    "mutagenicity": molecules,
    "cub": birds,
}
