"""A Deep Concept Reasoner on the concepts of a table, trained on a short budget to propose rules."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.bits import unpack
from neurorules.learn.rules.draft import Draft, DraftRule
from neurorules.learn.rules.search import local_rules
from neurorules.learn.rules.thresholds import entropy
from neurorules.learn.run import Run
from neurorules.learn.training.loop import Trainer, seeded
from neurorules.nn.devices import as_device
from neurorules.nn.reasoner import ConceptReasoner
from neurorules.tabular.column_tests import Concept, truths
from neurorules.tabular.rows import Rows

_MOST_CONCEPTS = 96
_EMBEDDING = 8
_CONTEXT = 48
_BATCH = 32
_MOST_STEPS = 450
_MOST_EPOCHS = 60
# Steps times the concepts and classes of each: wide tasks get fewer steps.
_BUDGET = 3e5
_LEARNING_RATE = 0.02
_TEMPERATURE = 0.5
_PROPOSING_ROWS = 1000
_MOST_PROPOSALS = 40


class _Model(nn.Module):
    """A concept's embedding joins its own truth with a summary of the whole row."""

    def __init__(self, concepts: int, classes: int) -> None:
        super().__init__()
        self.context = nn.Sequential(
            nn.Linear(concepts, _CONTEXT), nn.LeakyReLU(), nn.Linear(_CONTEXT, concepts * _EMBEDDING)
        )
        self.own = nn.Parameter(0.5 * torch.randn(concepts, _EMBEDDING))
        self.reasoner = ConceptReasoner(_EMBEDDING, classes, tnorm="product", temperature=_TEMPERATURE)

    def embed(self, concepts: Tensor) -> Tensor:
        signs = 2 * concepts - 1
        return self.context(signs).view(*concepts.shape, _EMBEDDING) + signs.unsqueeze(-1) * self.own

    def forward(self, concepts: Tensor) -> Tensor:
        return self.reasoner(self.embed(concepts), concepts)


@dataclass(frozen=True, eq=False)
class Network:
    concepts: tuple[Concept, ...]
    model: _Model

    def predict(self, rows: Rows) -> np.ndarray:
        with torch.no_grad(), _one_thread():
            return torch.cat(
                [self.model(batch).argmax(dim=1) for batch in self._inputs(rows).split(1024)]
            ).numpy()

    def proposals(self, rows: Rows, most: int | None = _MOST_PROPOSALS) -> Draft:
        """The rules that the network writes for these rows, each for the class that it predicts."""
        with torch.no_grad(), _one_thread():
            roles, relevances = self.model.reasoner.rules(self.model.embed(self._inputs(rows)))
        counts = local_rules(roles.numpy(), relevances.numpy(), self.predict(rows))
        return Draft(
            tuple(
                DraftRule(label, tuple((self.concepts[concept], positive) for concept, positive in literals))
                for (label, literals), _ in counts.most_common(most)
            )
        )

    def _inputs(self, rows: Rows) -> Tensor:
        return torch.from_numpy(np.column_stack([truths(concept, rows) for concept in self.concepts])).float()


def train_network(space: ConceptSpace, rng: np.random.Generator, run: Run) -> tuple[Network, Draft]:
    """The network, and the rules that it writes most often. The caller's random state is left as it was."""
    examples, where, chosen = space.examples, as_device(run.device or "cpu"), _most_telling(space)
    inputs = torch.from_numpy(unpack(space.bits.truths[chosen]).T.copy())
    targets = torch.eye(len(examples.target.values))
    labels, shares = torch.from_numpy(examples.labels), examples.weights / examples.weights.sum()
    count = int(np.count_nonzero(shares))
    steps = round(
        min(_MOST_STEPS, _MOST_EPOCHS * max(1, count / _BATCH), max(30, _BUDGET / len(chosen) / len(targets)))
    )
    batches = torch.from_numpy(rng.choice(len(shares), (steps, min(_BATCH, 2 * count)), p=shares))
    with seeded(int(rng.integers(2**63)), where), _one_thread():
        model = _Model(len(chosen), len(targets)).float().to(where)
        trainer = Trainer(model, torch.optim.Adam(model.parameters(), _LEARNING_RATE, fused=True))
        for step in trainer.steps("Training the network", steps, run):
            trainer.scale_rates(min(1, 2 * (1 - step / steps)))
            degrees = model(inputs[batches[step]].to(where).float())
            wanted = targets[labels[batches[step]]].to(degrees)
            trainer.update(nn.functional.binary_cross_entropy(degrees, wanted))
    network = Network(tuple(space.concepts[index] for index in chosen), model.cpu())
    return network, network.proposals(examples.rows.take(rng.choice(len(shares), _PROPOSING_ROWS, p=shares)))


def _most_telling(space: ConceptSpace) -> np.ndarray:
    """The concepts that say most about the class. Each further one of the same column counts for less."""
    layout = space.bits.layout
    by_class = ((layout.labels[:, None] == layout.classes) * layout.weights[:, None]).astype(np.float32)
    totals = np.bitwise_count(layout.valid) @ by_class
    inside = np.array([np.bitwise_count(bits & layout.valid) @ by_class for bits in space.bits.truths], float)
    gains = entropy(totals.astype(float)) - entropy(inside) - entropy(np.maximum(totals - inside, 0))
    used: dict[str, int] = {}
    for index in np.argsort(-gains, kind="stable"):
        column = space.concepts[index].column.predicate
        used[column] = used.get(column, 0) + 1
        gains[index] /= used[column] ** 2
    return np.sort(np.argsort(-gains, kind="stable")[:_MOST_CONCEPTS])


@contextmanager
def _one_thread() -> Iterator[None]:
    """The tensors are small, and sums split over threads would round differently from machine to machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
