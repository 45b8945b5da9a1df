"""A linear model that helps the reasoner to choose among many classes."""

from __future__ import annotations

import itertools
import warnings

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from neurorules.learn.training.loop import Split
from neurorules.nn.gate import GateScores

_WEIGHTS = (1.0, 0.5, 0.25, 0.0)
_LEAST_GAIN = 2  # standard errors of the held-out accuracy
_ABSENT = -30.0


def fit_probe(features: np.ndarray, labels: np.ndarray, split: Split, degrees: Tensor) -> GateScores | None:
    """The blend of the reasoner and a probe that does best on the held-out examples, which gave `degrees`.

    None unless it is right on significantly more of them than the reasoner alone.
    """
    gate = GateScores(degrees.shape[1], multilabel=False, probed=features.shape[1]).requires_grad_(False)
    training, held = split.training.numpy(), split.validation.numpy()
    if len(np.unique(labels[training])) < 3:
        return None
    _fit(gate, features[training], labels[training])
    wanted = torch.from_numpy(labels[held])

    def scores(weights: tuple[float, float]) -> Tensor:
        gate.trust.fill_(weights[0])
        gate.probe_trust.fill_(weights[1])
        return gate(degrees, torch.from_numpy(features[held]))[:, 0]

    best = min(
        itertools.product(_WEIGHTS, _WEIGHTS),
        key=lambda own: functional.cross_entropy(scores(own), wanted).item(),
    )
    gains = (scores(best).argmax(dim=1) == wanted).float() - (degrees.argmax(dim=1) == wanted).float()
    return gate if gains.sum() > _LEAST_GAIN * gains.norm() else None


def refit_probe(gate: GateScores, features: np.ndarray, labels: np.ndarray) -> None:
    """A probe needs no stopping, so in the end it learns from the held-out examples too."""
    if len(np.unique(labels)) > 2:
        _fit(gate, features, labels)


@torch.no_grad()
def _fit(gate: GateScores, features: np.ndarray, labels: np.ndarray) -> None:
    assert gate.probe is not None
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = LogisticRegression().fit(features, labels)
    gate.probe.weight.zero_()[fitted.classes_] = torch.from_numpy(fitted.coef_).to(gate.probe.weight)
    gate.probe.bias.fill_(_ABSENT)[fitted.classes_] = torch.from_numpy(fitted.intercept_).to(gate.probe.bias)
