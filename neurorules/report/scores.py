"""Counting what a model gets right. A label is an index into the classes, or negative where there is none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurorules.language.vocabulary import Value
from neurorules.models.curve import spread

MOST_MISTAKES = 12
_MOST_CLASSES = 24


@dataclass(frozen=True)
class ClassScore:
    """`predicted_as` is the class's line of the matrix. `recall` is None for a class with no row."""

    name: Value
    predicted_as: tuple[int, ...]
    rows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Confusion:
    """Of many classes only the commonest have a line, and one last column stands for the `others`."""

    classes: tuple[ClassScore, ...]
    others: int
    labelled: int
    right: int
    commonest: int

    @property
    def accuracy(self) -> float:
        return self.right / self.labelled

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the commonest class."""
        return self.commonest / self.labelled


def confusion(classes: Sequence[Value], predictions: np.ndarray, labels: np.ndarray) -> Confusion:
    predictions, labels = predictions[labels >= 0], labels[labels >= 0]
    actual, given, right = (
        np.bincount(each, minlength=len(classes))
        for each in (labels, predictions, labels[predictions == labels])
    )
    shown = np.sort(np.argsort(-actual, kind="stable")[:_MOST_CLASSES])

    def score(label: int) -> ClassScore:
        counts = np.bincount(predictions[labels == label], minlength=len(classes))[shown].tolist()
        rest = [int(actual[label]) - sum(counts)] if len(shown) < len(classes) else []
        recall, precision = (float(right[label] / n) if n else None for n in (actual[label], given[label]))
        return ClassScore(classes[label], (*counts, *rest), int(actual[label]), recall, precision)

    others = len(classes) - len(shown)
    return Confusion(tuple(map(score, shown)), others, len(labels), int(right.sum()), int(actual.max()))


def class_counts(classes: Sequence[Value], predictions: np.ndarray) -> dict[Value, int]:
    return dict(zip(classes, np.bincount(predictions, minlength=len(classes)).tolist(), strict=True))


def telling_mistakes(predictions: np.ndarray, confidence: np.ndarray, labels: np.ndarray) -> list[int]:
    """Each kind of confusion in turn, the commonest first, and of each a spread from the surest down."""
    wrong = np.flatnonzero((labels >= 0) & (predictions != labels))
    wrong = wrong[np.argsort(-confidence[wrong], kind="stable")]
    kinds = labels[wrong] * (predictions.max() + 1) + predictions[wrong]
    names, counts = np.unique(kinds, return_counts=True)
    groups = [wrong[kinds == name] for name in names[np.argsort(-counts, kind="stable")][:MOST_MISTAKES]]
    turns = (group for turn in range(MOST_MISTAKES) for group, rows in enumerate(groups) if turn < len(rows))
    taken = list(turns)[:MOST_MISTAKES]
    spreads = [iter(spread(len(rows), taken.count(group))) for group, rows in enumerate(groups)]
    return [int(groups[group][next(spreads[group])]) for group in taken]
