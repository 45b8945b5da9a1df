"""Finding the symbols: start with too many, train, and merge those that behave alike.

An encoder with just enough symbols collapses: two kinds of input share one symbol, and no small step
parts them. With symbols to spare each kind finds a free one. Recovery is the same routine, run again.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor, nn
from torch.nn import functional

from neurorules.learn.symbols.cells import Collapse, count_cells, find_collapse
from neurorules.learn.symbols.training import Examples, TaskHead, explore, training_logits
from neurorules.learn.training.loop import Trainer
from neurorules.nn.devices import device_of
from neurorules.nn.encoders import SymbolEncoder, read_features, read_symbols

ATTEMPTS = 3

_SAMPLE = 8000  # examples that heads are fitted to and merges are judged on
_CLUSTERED = 4000  # inputs that k-means sees
_CLUSTERED_VALUES = 1024
_IMITATION_STEPS = 30
_EXPLORING_STEPS = 250
_FITTING_STEPS = 300
_FITTING_BATCH = 256
_DOUBT = 0.02


@dataclass(frozen=True)
class Discovery:
    encoder: SymbolEncoder
    head: TaskHead
    collapse: Collapse


def discover(
    encoder: SymbolEncoder, examples: Examples, symbols: int, advance: Callable[[], None]
) -> tuple[Discovery, int]:
    """The best of up to `ATTEMPTS` tries, and how many were made."""
    spare = min(2 * symbols + 6, len(examples) * examples.slots)
    sample = examples.sample(_SAMPLE)
    imitate_clusters(encoder, sample, spare)
    found: list[Discovery] = []
    while True:
        head = _fit_head(read_symbols(encoder, sample.inputs).argmax(dim=-1), sample, spare, encoder)
        explore(encoder, head, examples, _EXPLORING_STEPS * (len(found) + 1))
        found.append(_merge(encoder, head, sample, symbols))
        advance()
        if not found[-1].collapse or len(found) == ATTEMPTS:
            best = max(found, key=lambda attempt: (not attempt.collapse, attempt.collapse.explained))
            return best, len(found)
        encoder = copy.deepcopy(encoder)
        features = read_features(encoder, sample.inputs.flatten(0, 1)[:_CLUSTERED])
        _fit_choice(encoder, features, _cluster(features, spare), spare)


def imitate_clusters(encoder: SymbolEncoder, sample: Examples, symbols: int) -> None:
    """Start from inputs that look alike: rough symbols already show the head something of the table."""
    device = device_of(encoder)
    inputs = sample.inputs.flatten(0, 1)[:_CLUSTERED]
    clusters = _cluster(inputs.flatten(1), symbols).to(device)
    encoder.choice = nn.Linear(encoder.choice.in_features, symbols).to(device)
    trainer = Trainer(encoder.train(), torch.optim.Adam(encoder.parameters(), lr=3e-3))
    for chosen in trainer.batches(len(inputs), _FITTING_BATCH, _IMITATION_STEPS):
        logits = training_logits(encoder, inputs[chosen].to(device))
        trainer.update(functional.cross_entropy(logits, clusters[chosen]))


def _cluster(points: Tensor, count: int) -> Tensor:
    kept = torch.randperm(points.shape[1])[:_CLUSTERED_VALUES].to(points.device)
    means = KMeans(count, n_init=1, max_iter=20, random_state=int(torch.randint(2**31, ())))
    with warnings.catch_warnings():
        # Clean symbols may give fewer distinct points than clusters, which does no harm here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return torch.from_numpy(means.fit_predict(points[:, kept].float().cpu().numpy())).long()


def _merge(encoder: SymbolEncoder, head: TaskHead, sample: Examples, symbols: int) -> Discovery:
    features = read_features(encoder, sample.inputs.flatten(0, 1))
    with torch.no_grad():
        read = encoder.choice(features).argmax(dim=-1)
        costs = _replacement_costs(head, read.view(len(sample), -1), sample.labels.to(read.device))
    _fit_choice(encoder, features, torch.from_numpy(merge_symbols(costs, symbols))[read.cpu()], symbols)
    with torch.no_grad():
        merged = encoder.choice(features).argmax(dim=-1).view(len(sample), -1).cpu()
    cells = count_cells(merged.numpy(), sample.labels.numpy(), sample.classes)
    return Discovery(encoder, _fit_head(merged, sample, symbols, encoder), find_collapse(cells, symbols))


def _replacement_costs(head: TaskHead, read: Tensor, labels: Tensor) -> np.ndarray:
    """`costs[s, t]`: the labels that the head would lose if every input read as s were read as t."""
    spare = head.embeddings.shape[1]
    gains = torch.zeros(spare, spare, device=read.device)
    for part, wanted in zip(read.split(_FITTING_BATCH), labels.split(_FITTING_BATCH), strict=True):
        chances = head.alternatives(functional.one_hot(part, spare).float(), wanted).exp()
        gains.index_add_(0, part.flatten(), chances.flatten(0, 1))
    return (gains.diagonal().unsqueeze(1) - gains).cpu().numpy()


def merge_symbols(costs: np.ndarray, count: int) -> np.ndarray:
    """Drop the most replaceable symbol until `count` remain, and give each symbol its heir's new index."""
    kept = list(range(len(costs)))
    while len(kept) > count:
        kept.remove(min(kept, key=lambda gone: costs[:, [s for s in kept if s != gone]].min(axis=1).sum()))
    heirs = costs[:, kept].argmin(axis=1)
    heirs[kept] = range(len(kept))
    return heirs


def _fit_choice(encoder: SymbolEncoder, features: Tensor, wanted: Tensor, symbols: int) -> None:
    """Give the encoder a new last layer that reads `features` as the `wanted` symbols."""
    encoder.choice = nn.Linear(features.shape[1], symbols).to(features.device)
    # A layer that is sure of everything would leave no gradient on the inputs that it misreads.
    _fit(encoder.choice, features, wanted.to(features.device), doubt=_DOUBT)


def _fit_head(read: Tensor, sample: Examples, symbols: int, encoder: SymbolEncoder) -> TaskHead:
    device = device_of(encoder)
    head = TaskHead(sample.slots, symbols, sample.classes).to(device)
    _fit(head, functional.one_hot(read, symbols).float().to(device), sample.labels.to(device))
    return head


def _fit(module: nn.Module, inputs: Tensor, wanted: Tensor, doubt: float = 0.0) -> None:
    trainer = Trainer(module, torch.optim.Adam(module.parameters(), lr=1e-2, fused=True))
    for chosen in trainer.batches(len(inputs), _FITTING_BATCH, _FITTING_STEPS):
        trainer.update(
            functional.cross_entropy(module(inputs[chosen]), wanted[chosen], label_smoothing=doubt)
        )
