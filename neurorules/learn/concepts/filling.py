"""Pseudo-labels for unlabelled concepts, where a linear model of the inputs and the class is sure of them.

A deep encoder overfits a few hundred labels, and the reasoner then bends the concepts to the task.
"""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

_FEWEST_LABELS, _MOST_LABELS = 30, 2000
_ERROR = 0.003  # the share of pseudo-labels that may be wrong, by cross-validation
_MARGIN = 0.2  # beyond the mistakes, since a few labels miss some; the classes score 1 and -1
_LEAST_COVERAGE = 0.5  # of the true and of the false examples, or the pseudo-labels would skew the concept


def filled(concepts: np.ndarray, clues: np.ndarray, training: np.ndarray) -> np.ndarray:
    """`concepts` with some of its NaN replaced. `clues` is (examples, features). `training` rows teach."""
    result = concepts.copy()
    for own in result.T:
        gaps, teaching = np.isnan(own), training[~np.isnan(own[training])][:_MOST_LABELS]
        # With as many labels as gaps there is little to gain.
        if gaps.mean() > 0.5 and len(teaching) >= _FEWEST_LABELS:
            own[gaps] = _guesses(clues[teaching], own[teaching] > 0.5, clues[gaps])
    return result


def _guesses(clues: np.ndarray, truths: np.ndarray, unlabelled: np.ndarray) -> np.ndarray:
    """1 or 0 where the score is further from zero than the mistakes' in cross-validation, else NaN."""
    model, signs = RidgeCV(np.logspace(-2, 3, 6)), 2.0 * truths - 1
    margins = signs * cross_val_predict(model, clues, signs, cv=KFold(5))
    least = max(0, -np.sort(margins)[int(_ERROR * len(margins))]) + _MARGIN
    if any(np.sum(margins[side] >= least) <= _LEAST_COVERAGE * side.sum() for side in (truths, ~truths)):
        return np.full(len(unlabelled), np.nan)
    scores = model.fit(clues, signs).predict(unlabelled)
    return np.where(np.abs(scores) > least, scores > 0, np.nan)
