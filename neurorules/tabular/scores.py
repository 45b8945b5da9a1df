"""How well a model's probabilities predict, rank and calibrate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from neurorules.tabular.model import most_probable

_BINS = 10


@dataclass(frozen=True)
class Scores:
    """`auc` is the mean over the classes, each against the rest. It is None if the rows have one class."""

    accuracy: float
    auc: float | None
    log_loss: float
    calibration_error: float


def scores(probabilities: np.ndarray, labels: np.ndarray) -> Scores:
    """For probabilities of shape (rows, classes). A label of -1 is a class that the model lacks."""
    shares = normalised(probabilities)
    own = np.where(labels >= 0, shares[np.arange(len(labels)), labels], 0)
    areas = [_auc(shares[:, k], labels == k) for k in np.unique(labels[labels >= 0]) if (labels != k).any()]
    stated, observed, rows = calibration_curve(probabilities, labels)
    return Scores(
        float(np.mean(most_probable(probabilities) == labels)),
        float(np.mean(areas)) if areas else None,
        float(np.log(1 / np.maximum(own, np.finfo(float).eps)).mean()),
        float(np.average(np.abs(stated - observed), weights=rows)),
    )


def normalised(probabilities: np.ndarray) -> np.ndarray:
    """Rules for several classes may hold at once, or none may, so ProbLog's answers need not add up to 1."""
    totals = probabilities.sum(axis=1, keepdims=True)
    even = np.full_like(probabilities, 1 / probabilities.shape[1], dtype=float)
    return np.divide(probabilities, totals, out=even, where=totals > 0)


def calibration_curve(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """In ten bins of equal width, less the empty ones: the mean probability, the true share and the rows.

    Of two classes it follows the second, and of more, each row's predicted one.
    """
    shares = normalised(probabilities)
    followed = np.ones(len(labels), int) if shares.shape[1] == 2 else most_probable(shares)
    stated = shares[np.arange(len(labels)), followed]
    bins = np.unique(np.minimum(stated * _BINS, _BINS - 1).astype(int), return_inverse=True)[1]
    rows = np.bincount(bins)
    return np.bincount(bins, stated) / rows, np.bincount(bins, followed == labels) / rows, rows


def _auc(stated: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive row stands above a negative one. A tie counts half."""
    negatives = np.sort(stated[~positive])
    below = sum(np.searchsorted(negatives, stated[positive], side).mean() for side in ("left", "right"))
    return float(below / 2 / len(negatives))
