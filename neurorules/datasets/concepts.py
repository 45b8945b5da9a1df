"""The tasks of Barbiero et al., *Interpretable Neural-Symbolic Concept Reasoning*."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neurorules.datasets.dataset import fetch, generator
from neurorules.errors import SettingError

_URL = (
    "https://raw.githubusercontent.com/flyingdoog/PGExplainer/"
    "ee7020e7f61c2fd71bf612ab650db3cf7afb106c/dataset/Mutagenicity.zip"
)
_SHA256 = "20c0134bad28fa23a1dd928c6cf5afa6b6f1db10758d8622cfac7245207a95ca"
_ATOMS = ("C", "O", "Cl", "H", "N", "F", "Br", "S", "P", "I", "Na", "K", "Li", "Ca")
_CLASSES = np.array(["mutagen", "nonmutagen"])
_CREDIT = (
    "Kazius et al. 2005; Riesen and Bunke 2008; TUDataset (Morris et al. 2020); "
    "NO2 and NH2 marks by Luo et al. 2020"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ConceptTask:
    """Raw `inputs`, Boolean `concepts` of shape (examples, concepts), and 0/1 `labels`.

    `known` is the program behind the labels as plain ProbLog, where the concepts determine them.
    """

    name: str
    inputs: np.ndarray = field(repr=False)
    concepts: np.ndarray = field(repr=False)
    labels: np.ndarray = field(repr=False)
    concept_names: tuple[str, ...]
    known: str | None = field(default=None, repr=False)

    def split(self, train: float = 0.8) -> tuple[ConceptTask, ConceptTask]:
        """The first share `train` of the examples, and the rest."""
        cut = round(train * len(self.labels))
        if not 0 < cut < len(self.labels):
            raise SettingError(f"a share of {train} leaves one part of {len(self.labels):,} examples empty")
        first, second = (
            replace(self, inputs=self.inputs[part], concepts=self.concepts[part], labels=self.labels[part])
            for part in (slice(cut), slice(cut, None))
        )
        return first, second


def concept_xor(examples: int = 3000, seed: int = 0) -> ConceptTask:
    """Points of the unit square. The label is the XOR of the concepts: which coordinates pass one half."""
    points = generator(seed, examples=examples).uniform(size=(examples, 2))
    concepts = points > 0.5
    task = _task("xor", points, concepts, concepts[:, 0] ^ concepts[:, 1])
    return replace(task, known="y :- c0, \\+ c1.\ny :- \\+ c0, c1.\n")


def trigonometry(examples: int = 3000, seed: int = 0) -> ConceptTask:
    """Seven functions of three hidden numbers. The concepts are their signs, and the label is h₀ + h₁ > 0."""
    hidden = generator(seed, examples=examples).normal(0, 2, (examples, 3))
    inputs = np.column_stack([np.sin(hidden) + hidden, np.cos(hidden) + hidden, (hidden**2).sum(axis=1)])
    return _task("trigonometry", inputs, hidden > 0, hidden[:, 0] + hidden[:, 1] > 0)


def dot(examples: int = 3000, seed: int = 0) -> ConceptTask:
    """The sum and the difference of two hidden vectors, with the label a · b > 0.

    The concepts are a · (1, 1) > 0 and b · (−1, −1) > 0.
    """
    a, b = generator(seed, examples=examples).normal(0, 2, (2, examples, 2))
    concepts = np.column_stack([a.sum(axis=1) > 0, b.sum(axis=1) < 0])
    return _task("dot", np.hstack([a + b, a - b]), concepts, (a * b).sum(axis=1) > 0)


def _task(name: str, inputs: np.ndarray, concepts: np.ndarray, labels: np.ndarray) -> ConceptTask:
    return ConceptTask(
        name=name,
        inputs=inputs.astype(np.float32),
        concepts=concepts,
        labels=labels.astype(np.int64),
        concept_names=tuple(f"c{index}" for index in range(concepts.shape[1])),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Molecules:
    """Each graph is a torch-geometric `Data`.

    Its `x` is one-hot over `atoms`, and its `marked` says which atoms lie in a marked NO2 or NH2 group.
    """

    graphs: list[Any] = field(repr=False)
    labels: np.ndarray = field(repr=False)
    atoms: tuple[str, ...]
    credit: str


def mutagenicity() -> Molecules:
    """4,337 molecules, each `mutagen` or `nonmutagen`. It needs the `graphs` extra."""
    import torch

    from neurorules.nn.graph_encoder import graphs_extra

    data = graphs_extra("torch_geometric.data")
    with zipfile.ZipFile(fetch("Mutagenicity/Mutagenicity.zip", _URL, _SHA256)) as archive:
        bonds, bond_marks, owners, kinds, labels = (
            np.array(archive.read(f"Mutagenicity_{part}.txt").replace(b",", b" ").split(), dtype=np.int64)
            for part in ("A", "edge_gt", "graph_indicator", "node_labels", "graph_labels")
        )
    # The files count atoms and molecules from 1, and list both molecule by molecule.
    bonds, owners = bonds.reshape(-1, 2) - 1, owners - 1
    marked = np.zeros(len(owners), bool)
    marked[bonds[bond_marks == 1]] = True
    molecules = np.arange(len(labels) + 1)
    first_atom, first_bond = (np.searchsorted(of, molecules) for of in (owners, owners[bonds[:, 0]]))
    one_hot = np.eye(len(_ATOMS), dtype=np.float32)
    graphs = []
    for index in molecules[:-1]:
        atoms = slice(*first_atom[index : index + 2])
        edges = bonds[slice(*first_bond[index : index + 2])] - atoms.start
        graphs.append(
            data.Data(
                x=torch.from_numpy(one_hot[kinds[atoms]]),
                edge_index=torch.from_numpy(edges.T.copy()),
                marked=torch.from_numpy(marked[atoms].copy()),
            )
        )
    return Molecules(graphs=graphs, labels=_CLASSES[labels], atoms=_ATOMS, credit=_CREDIT)
