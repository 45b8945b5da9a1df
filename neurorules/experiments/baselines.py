"""The DCR paper's two measures of an explanation, and the two-class models that it compares with.

The paper outlines the measures in its section 4.4. The details follow its authors' experiment code.
"""

from __future__ import annotations

import importlib.util
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor

from neurorules.nn.reasoner import ConceptReasoner

RADII = (0.1, 0.2, 0.3, 0.4, 0.5)
_MOST_FLIPS = 6
_LEAST_CONFIDENCE = 0.1
_DRAWS = 50
_HELD_OUT = 0.125


class Verdicts(NamedTuple):
    """`degrees` is (examples, classes). `weights` says how each concept bears on the truest class."""

    degrees: np.ndarray
    weights: np.ndarray


Judge: TypeAlias = Callable[[np.ndarray], Verdicts]
"""From truth degrees, (examples, concepts), always of the same examples."""


def reasoner_judge(reasoner: ConceptReasoner, embeddings: Tensor, *, abstain: bool = False) -> Judge:
    """A weight is the literal's relevance with its sign, or 0 where the relevance gate hides the literal.

    With `abstain`, an example whose truest rule is below one half has no explanation, as in `torch-explain`.
    """
    with torch.no_grad():
        roles, relevances = reasoner.rules(embeddings.to(next(reasoner.parameters()).device))

    def judge(truths: np.ndarray) -> Verdicts:
        values = torch.from_numpy(truths).to(roles)
        degrees = reasoner.execute(values, roles, relevances)
        own = torch.arange(len(degrees)), slice(None), degrees.argmax(dim=1)
        shown = 1 - relevances[own] < reasoner.tnorm.iff(roles[own], values)
        if abstain:
            shown &= degrees.amax(dim=1, keepdim=True) > 0.5
        weights = torch.where(roles[own] > 0.5, 1, -1) * relevances[own] * shown
        return Verdicts(degrees.cpu().numpy(), weights.cpu().numpy())

    return judge


def sensitivity(judge: Judge, truths: np.ndarray, rng: np.random.Generator) -> float:
    """How far an explanation moves under uniform noise that leaves the prediction as it is.

    It is the mean, over the radius 0 and `RADII`, of the L1 distance divided by the explanation's length.
    """
    degrees, weights = judge(truths)
    lengths = np.linalg.norm(weights, axis=1)
    distances = [0.0]
    for radius in RADII:
        moved, waiting = weights.copy(), np.ones(len(truths), bool)
        for _ in range(_DRAWS):
            noisy = judge(np.clip(truths + rng.uniform(-radius, radius, truths.shape), 0, 1))
            fits = waiting & (noisy.degrees.argmax(axis=1) == degrees.argmax(axis=1))
            moved[fits] = noisy.weights[fits]
            if not (waiting := waiting & ~fits).any():
                break
        counted = ~waiting & (lengths > 0)
        ratios = np.abs(moved - weights).sum(axis=1)[counted] / lengths[counted]
        distances.append(ratios.mean() if counted.any() else 0.0)
    return float(np.mean(distances))


def counterfactual_area(judge: Judge, truths: np.ndarray) -> float:
    """The mean confidence in the first prediction, relative to its start, over 0 to 6 flipped concepts.

    Each flip turns the weightiest concept left against the prediction. k flips give at least 1 / (k + 1).
    """
    degrees, weights = judge(truths)
    examples, predicted = np.arange(len(truths)), degrees.argmax(axis=1)
    start = degrees[examples, predicted]
    counted = start >= _LEAST_CONFIDENCE
    curve, truths = [1.0], truths.copy()
    for concepts in np.argsort(-np.abs(weights), axis=1, kind="stable").T[:_MOST_FLIPS]:
        truths[examples, concepts] = weights[examples, concepts] <= 0
        curve.append(np.mean(judge(truths).degrees[examples, predicted][counted] / start[counted]))
    return float(np.mean(curve))


def fit_baselines(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[tuple[str, Any]]:
    """Each model, with the settings that do best on the last eighth of the examples."""
    cut = round(len(labels) * (1 - _HELD_OUT))
    for name, candidates in _candidates(seed).items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = [model.fit(inputs[:cut], labels[:cut]) for model in candidates]
        areas = [roc_auc_score(labels[cut:], model.predict_proba(inputs[cut:])[:, 1]) for model in fitted]
        yield name, fitted[int(np.argmax(areas))]


def _candidates(seed: int) -> dict[str, list[Any]]:
    candidates: dict[str, list[Any]] = {
        "logistic regression": [LogisticRegression(C=strength) for strength in (0.01, 1)],
        "decision tree": [
            DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=seed)
            for depth, leaf in ((2, 1), (4, 5), (10, 10), (None, 2))
        ],
        "ReLU network": [
            MLPClassifier((64,), learning_rate_init=rate, early_stopping=True, random_state=seed)
            for rate in (1e-3, 1e-2)
        ],
    }
    if importlib.util.find_spec("xgboost"):
        from xgboost import XGBClassifier

        candidates["XGBoost"] = [
            XGBClassifier(max_depth=depth, learning_rate=0.1, max_bin=64, random_state=seed)
            for depth in (3, 6)
        ]
    return candidates


def baseline_judge(model: Any) -> Judge | None:
    """The model with its own account of each prediction, if it has one."""
    if not isinstance(model, LogisticRegression | MLPClassifier | DecisionTreeClassifier):
        return None

    def judge(truths: np.ndarray) -> Verdicts:
        degrees = model.predict_proba(truths)
        if isinstance(model, DecisionTreeClassifier):
            return Verdicts(degrees, _path_weights(model, truths))
        return Verdicts(degrees, _slopes(model, truths) * (2 * degrees.argmax(axis=1)[:, None] - 1))

    return judge


def path_length(model: Any, inputs: np.ndarray) -> float | None:
    """For a tree, the mean number of tests on the way to a leaf."""
    if not isinstance(model, DecisionTreeClassifier):
        return None
    return model.decision_path(inputs).nnz / len(inputs) - 1


def _slopes(model: Any, truths: np.ndarray) -> np.ndarray:
    """Around each example a ReLU network is a linear model."""
    if isinstance(model, LogisticRegression):
        return model.coef_.repeat(len(truths), axis=0)
    hidden, output = model.coefs_
    return ((truths @ hidden + model.intercepts_[0] > 0) * output[:, 0]) @ hidden.T


def _path_weights(model: DecisionTreeClassifier, truths: np.ndarray) -> np.ndarray:
    """1 for a concept that the path last asks to be high, and -1 for low."""
    tree, weights = model.tree_, np.zeros(truths.shape)
    visits = model.decision_path(truths).toarray() > 0
    for node in np.flatnonzero(tree.feature >= 0):
        here, concept = visits[:, node], tree.feature[node]
        weights[here, concept] = np.where(visits[here, tree.children_right[node]], 1, -1)
    return weights
