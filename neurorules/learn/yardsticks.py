"""Two standard models to hold a learned one against: a decision tree of its size, and logistic regression."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from neurorules.language.vocabulary import Kind
from neurorules.learn.tables import Examples
from neurorules.tabular.column_tests import is_ordered
from neurorules.tabular.rows import Rows
from neurorules.tabular.scores import Scores, scores
from neurorules.words import counted

_FOLDS = 5
_MOST_ROWS, _MOST_FOLDED_ROWS = 30_000, 10_000
_MOST_VALUES = 50


@dataclass(frozen=True)
class Yardsticks:
    """The tree has a split for each literal or edge of the model. `splits` is less if its leaves are pure."""

    tree: Scores
    logistic: Scores
    splits: int


def score_table(name: str, own: Scores, others: Yardsticks | None) -> list[str]:
    """The lines of a table with a model's own scores first."""
    rows = {name: own}
    if others is not None:
        rows[f"a decision tree with {counted(others.splits, 'split')}"] = others.tree
        rows["logistic regression"] = others.logistic
    lines = [" accuracy    AUC  log loss  calibration error"]
    for title, each in rows.items():
        auc = "-" if each.auc is None else f"{each.auc:.3f}"
        lines.append(
            f"{each.accuracy:9.2%}{auc:>7}{each.log_loss:10.3f}{each.calibration_error:19.3f}  {title}"
        )
    return lines


def yardsticks(train: Examples, test: Examples, size: int) -> Yardsticks:
    """Both learn from at most 30,000 rows of `train`, and are scored on `test`."""
    (tree, logistic), splits = _predictions(_sample(train, _MOST_ROWS), test.rows, size)
    return Yardsticks(scores(tree, test.labels), scores(logistic, test.labels), splits)


def cross_validated_yardsticks(examples: Examples, size: int) -> Yardsticks:
    """For a single table: each fifth of at most 10,000 rows is predicted from the others."""
    examples = _sample(examples, _MOST_FOLDED_ROWS)
    folds = (examples.ranks(np.random.default_rng(0)) * _FOLDS).astype(int)
    found, splits = np.zeros((2, len(examples), len(examples.target.values))), 0
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        found[:, held], splits = _predictions(examples.take(kept), examples.rows.take(held), size)
    return Yardsticks(scores(found[0], examples.labels), scores(found[1], examples.labels), splits)


def _sample(examples: Examples, most: int) -> Examples:
    sampled = examples.ranks(np.random.default_rng(0)) * len(examples) < most
    return examples.take(np.flatnonzero(sampled & (examples.labels >= 0)))


def _predictions(train: Examples, rows: Rows, size: int) -> tuple[np.ndarray, int]:
    """The two models' probabilities, of shape (2, rows, classes), and the tree's splits."""
    # scikit-learn takes most of a second to load.
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    counts = np.bincount(train.labels, train.weights, len(train.target.values))
    found = np.tile(counts / (counts.sum() or 1), (2, len(rows), 1))
    if np.count_nonzero(counts) < 2:
        return found, 0
    features = _features(train.rows)
    known, new = features(train.rows), features(rows)
    tree = DecisionTreeClassifier(max_leaf_nodes=size + 1, random_state=0) if size else None
    # Their warnings, such as one on slow convergence, are about settings that the user cannot reach.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for place, model in enumerate([tree, LogisticRegression(tol=1e-3)]):
            if model is not None:
                model.fit(known, train.labels, sample_weight=train.weights)
                found[place][:, model.classes_] = model.predict_proba(new)
    return found, 0 if tree is None else int(tree.get_n_leaves()) - 1


def _features(known: Rows) -> Callable[[Rows], np.ndarray]:
    """Standardised numbers, with the mean for a missing one, and one-hot categories."""
    columns = known.vocabulary.columns
    ordered = [column.predicate for column in columns if is_ordered(column)]
    commonest = {
        column.predicate: np.argsort(-np.bincount(known.cells[column.predicate] + 1))[:_MOST_VALUES] - 1
        for column in columns
        if column.kind is not Kind.NUMERIC
    }

    def numbers(rows: Rows) -> np.ndarray:
        table = np.array([rows.numbers(name) for name in ordered]).reshape(len(ordered), len(rows)).T
        return np.ma.masked_invalid(np.clip(table, -1e100, 1e100))

    means, spreads = numbers(known).mean(axis=0), numbers(known).std(axis=0)

    def features(rows: Rows) -> np.ndarray:
        standard = np.ma.filled((numbers(rows) - means) / spreads, 0).clip(-1e6, 1e6)
        one_hot = (rows.cells[name][:, None] == values for name, values in commonest.items())
        return np.hstack([np.zeros((len(rows), 1)), standard, *one_hot], dtype=np.float32)

    return features
