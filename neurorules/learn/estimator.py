"""The scikit-learn side of a classifier over tables."""

from __future__ import annotations

import math
import warnings
from abc import ABCMeta, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from neurorules.errors import DataError, LimitError, NeurorulesWarning
from neurorules.formats.tables import Table, as_table, encode
from neurorules.formats.tables.inference import declared_kinds, vocabulary_for
from neurorules.formats.tables.kinds import as_category, boolean_spellings
from neurorules.formats.tables.table import distinct_names
from neurorules.formats.tables.text import as_text, shown
from neurorules.language.vocabulary import Column, Kind, Value
from neurorules.learn.run import Run, require_count
from neurorules.learn.tables import Examples
from neurorules.tabular.model import TableModel, most_probable
from neurorules.tabular.rows import Rows
from neurorules.tabular.scores import normalised
from neurorules.words import counted

_MOST_SPARSE_CELLS = 200_000_000

_Settings = TypeVar("_Settings")


class TableClassifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """Takes a DataFrame, an array or lists, with Boolean, categorical and numeric columns and missing cells.

    A subclass is a dataclass of its parameters, with `_fit`. Named columns are matched by name at prediction,
    in any order and among others.

    After `fit`, `vocabulary_` says how each column was read, and `model_` is what predicts.
    """

    n_jobs: int | None
    kinds: Mapping[str, str] | None
    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _fit(self, examples: Examples, run: Run) -> TableModel:
        """Learn a model, and keep what users may want to see of it."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of `X` that have a label in `y`. A row of weight 2 counts as two rows."""
        table = _as_table(X)
        name = _target_name(y, table)
        y, weights = self._checked_target(y, len(table)), _as_weights(sample_weight, len(table))
        positions = _labelled(y)
        table = table if len(positions) == len(y) else table.take(positions)
        classes, indices = _classes(y[positions])
        target, values = _target_column(name, classes)
        labels = np.array([target.values.index(value) for value in values])[indices]
        vocabulary = vocabulary_for(table, target, labels, declared_kinds(table, self.kinds), set())
        examples = Examples(encode(table, vocabulary), labels, weights[positions], positions)
        self.model_ = self._fit(examples, Run(seed=self._seed(), jobs=self.n_jobs))
        self.vocabulary_, self.classes_, self.n_features_in_ = vocabulary, classes, len(table.header)
        self._class_values, self._header = values, table.header
        if table.layout.header:
            self.feature_names_in_ = np.array(table.header, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, of shape (rows, classes), in the order of `classes_`."""
        return normalised(self._probabilities(X)[:, self._model_positions()])

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class, spelt as in `y`."""
        probabilities, positions = self._probabilities(X), self._model_positions()
        return self.classes_[np.argsort(positions)[most_probable(probabilities[:, sorted(positions)])]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _settings(self, kind: Callable[..., _Settings]) -> _Settings:
        """The learner's settings, from the parameters of the same names."""
        given = {name: getattr(self, name) for name in signature(kind).parameters}
        if isinstance(weights := given.get("class_weight"), Mapping):
            given["class_weight"] = {as_category(as_text(label)): each for label, each in weights.items()}
        if given.get("monotone_class") is not None:
            given["monotone_class"] = as_category(as_text(given["monotone_class"]))
        return kind(**given)

    def _seed(self) -> int:
        if not isinstance(self.random_state, Integral):
            return int(check_random_state(self.random_state).randint(2**31))
        require_count("random_state", self.random_state, 0)
        return int(self.random_state)

    def _probabilities(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.probabilities(rows)

    def _rows(self, X: Any) -> Rows:
        """New rows, typed as the model needs them."""
        check_is_fitted(self)
        table = _as_table(X)
        if not (table.layout.header and hasattr(self, "feature_names_in_")):
            if len(table.header) != self.n_features_in_:
                raise DataError(
                    f"X has {len(table.header)} features, but {type(self).__name__} "
                    f"is expecting {self.n_features_in_} features as input."
                )
            table = replace(table, header=self._header, layout=replace(table.layout, header=True))
        return encode(table, self.model_.vocabulary)

    def _model_positions(self) -> list[int]:
        """Where the model lists each of `classes_`."""
        target = self.model_.vocabulary.target
        assert target is not None
        return [target.values.index(value) for value in self._class_values]

    def _checked_target(self, y: Any, rows: int) -> np.ndarray:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if isinstance(y, str):
            raise DataError(f"y must hold the labels, not a column's name: pass X[{y!r}], and drop it from X")
        # NumPy would turn NaN among words into the word "nan".
        has_gaps = isinstance(y, list | tuple) and pd.isna(np.array(y, dtype=object)).any()
        y = np.array(y, dtype=object) if has_gaps else np.asarray(y)
        if y.dtype.kind == "c":
            raise DataError("y: Complex data not supported")
        if y.ndim != 1 and y.shape[1:] != (1,):
            raise DataError(
                f"y should be a 1d array, with one label for each row, but its shape is {y.shape}"
            )
        if len(y) != rows:
            raise DataError(f"X has {counted(rows, 'row')}, but y has {counted(len(y), 'label')}")
        return y if y.ndim == 1 else column_or_1d(y, warn=True)


def _as_table(X: Any) -> Table:
    if sparse.issparse(X):
        if math.prod(X.shape) > _MOST_SPARSE_CELLS:
            size = " by ".join(f"{length:,}" for length in X.shape)
            raise LimitError(
                f"X is a sparse matrix of {size}, too large to hold densely. Select columns first."
            )
        X = X.toarray()
    return as_table(X, name="X")


def _target_name(y: Any, table: Table) -> str:
    own = getattr(y, "name", None) or next(iter(getattr(y, "columns", ())), None)
    return distinct_names([*table.header, own if isinstance(own, str) else "y"])[-1]


def _as_weights(sample_weight: Any, rows: int) -> np.ndarray:
    try:
        weights = np.asarray(1 if sample_weight is None else sample_weight, float)
    except (TypeError, ValueError):
        raise DataError("sample_weight must hold numbers") from None
    if weights.shape not in ((), (rows,)):
        raise DataError(
            f"sample_weight must hold one number for each of the {rows} rows, not shape {weights.shape}"
        )
    return np.broadcast_to(weights, rows)


def _labelled(y: np.ndarray) -> np.ndarray:
    """The places of the rows that have a label."""
    missing = pd.isna(y)
    if missing.all():
        raise DataError("Input y contains NaN in every row, so there is nothing to learn from")
    if missing.any():
        message = f"leaving out {counted(int(missing.sum()), 'row')} with no label in y"
        warnings.warn(message, NeurorulesWarning, stacklevel=3)
    return np.flatnonzero(~missing)


def _classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels in order, and each row's index among them."""
    # The bins of `pd.cut` are classes as they stand.
    if not all(isinstance(label, pd.Interval) for label in y):
        y = _plain_labels(y)
    classes, indices = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        message = f"y has only one class, {shown(classes[0])}, so the model always predicts it"
        warnings.warn(message, NeurorulesWarning, stacklevel=3)
    return classes, indices


def _plain_labels(y: np.ndarray) -> np.ndarray:
    if y.dtype == object and not all(isinstance(label, str) for label in y):
        if any(isinstance(label, str) for label in y):
            raise DataError("Unknown label type: y mixes text with other values. Give all labels one type.")
        y = np.array(y.tolist())
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise DataError("Input y contains infinity, which cannot be a class")
    is_text = y.dtype.kind in "UST" or isinstance(y[0], str)
    if not is_text and (kind := type_of_target(y)) not in ("binary", "multiclass"):
        raise DataError(f"Unknown label type: y is {kind}. Rules predict classes, so group its values first.")
    return y


def _target_column(name: str, classes: np.ndarray) -> tuple[Column, list[Value]]:
    """The target as a file of these labels would give it, and the value that stands for each class."""
    texts = [as_text(label) for label in classes]
    values = [as_category(text) for text in texts]
    if len(set(values)) < len(values):
        values = list(texts)
    if len(values) == 1:
        # A program's target has at least two classes.
        return Column(name, "", Kind.CATEGORICAL, (values[0], f"not {texts[0]}")), values
    spellings = boolean_spellings(Counter(texts))
    if spellings and set(spellings) == set(values) and str(spellings[1]).lower() != "yes":
        return Column(name, "", Kind.BOOLEAN, spellings), values
    return Column(name, "", Kind.CATEGORICAL, tuple(values)), values
