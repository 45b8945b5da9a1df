"""What the learners of tables take: labelled rows with their weights, and the settings that they share."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from neurorules.errors import DataError, SettingError
from neurorules.language.spelling import nearest
from neurorules.language.vocabulary import Column, Value
from neurorules.tabular.rows import Rows

ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
Objective: TypeAlias = Literal["accuracy", "likelihood"]
Texts: TypeAlias = str | Collection[str] | None
OBJECTIVES = get_args(Objective)

_MOST_REPEATS = 100
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Examples:
    """`labels` index the target's values. A learner only measures on the `test` examples.

    `positions` says where each row stood in the user's table, if some were left out.
    """

    rows: Rows
    labels: np.ndarray
    weights: np.ndarray
    positions: np.ndarray | None = None
    test: Examples | None = None

    @classmethod
    def unweighted(cls, rows: Rows, labels: np.ndarray, test: Examples | None = None) -> Examples:
        return cls(rows, labels, np.ones(len(labels)), test=test)

    @property
    def target(self) -> Column:
        assert self.rows.vocabulary.target is not None
        return self.rows.vocabulary.target

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: np.ndarray) -> Examples:
        return Examples(self.rows.take(indices), self.labels[indices], self.weights[indices])

    def with_cells(self, cells: Mapping[str, np.ndarray]) -> Examples:
        """With cells for more predicates than the vocabulary's columns, such as helpers."""
        return replace(self, rows=self.rows.with_cells(cells))

    def in_fixed_order(self) -> Examples:
        """Sorted by a hash of each row, so that the order of a table's rows does not sway what is learned."""
        keys = self.labels.astype(np.uint64)
        for cells in (*self.rows.cells.values(), self.weights):
            keys = (keys ^ np.nan_to_num(cells.astype(float), nan=-1.5).view(np.uint64)) * _HASH_MULTIPLIER
            keys ^= keys >> np.uint64(29)
        return self.take(np.argsort(keys, kind="stable"))

    def ranks(self, rng: np.random.Generator) -> np.ndarray:
        """A random number in [0, 1) for each row, evenly spaced from 0 within each class.

        The rows below any bound are a stratified sample that has every class.
        """
        ranks = np.empty(len(self))
        for label in np.unique(self.labels):
            members = np.flatnonzero(self.labels == label)
            ranks[members] = rng.permutation(len(members)) / len(members)
        return ranks

    def weighted(self, class_weight: ClassWeight) -> Examples:
        """The examples to learn from, each with a weight above zero.

        Small whole weights repeat their rows. Others only say how much a row matters, and add no evidence.
        """
        weights = self.weights
        _check_weights(weights)
        examples = Examples(self.rows, self.labels.astype(np.intp), np.ones(len(self)))
        if (weights != weights.round()).any() or weights.mean() > _MOST_REPEATS:
            examples = replace(examples, weights=weights / weights.max())
        elif (weights != 1).any():
            examples = examples.take(np.repeat(np.arange(len(self)), weights.astype(np.intp)))
        if class_weight is None and (examples.weights == 1).all():
            return examples
        shares = examples.weights * _class_factors(examples, class_weight)[examples.labels]
        if not shares.any():
            raise SettingError("class_weight leaves every row with a weight of zero")
        # Kish's effective number of rows, or a few heavy rows would pass for strong evidence.
        shares = shares / shares.max()
        return replace(examples, weights=shares * shares.sum() / (shares**2).sum()).take(
            np.flatnonzero(shares)
        )


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    """What both learners of tables take. `RuleClassifier` says what each one means."""

    objective: Objective = "accuracy"
    class_weight: ClassWeight = None
    never: Texts = ()
    increasing: Texts = ()
    decreasing: Texts = ()
    monotone_class: Value | None = None

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            raise SettingError(f"objective must be 'accuracy' or 'likelihood', not {self.objective!r}")
        for name in ("never", "increasing", "decreasing"):
            if not all(isinstance(each, str) for each in several(getattr(self, name))):
                raise SettingError(f"{name} must be a string or a list of them, not {getattr(self, name)!r}")
        if self.monotone_class is not None and not several(self.increasing) + several(self.decreasing):
            raise SettingError(
                "--class goes with --increasing or --decreasing. A goal names the class itself."
            )


def several(texts: Texts) -> tuple[str, ...]:
    if texts is None:
        return ()
    return tuple(texts) if isinstance(texts, Collection) and not isinstance(texts, str) else (texts,)


def _check_weights(weights: np.ndarray) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        found = "missing" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise DataError(f"a row's weight must be a finite number from 0 up, but one is {found}")
    if not weights.any():
        raise DataError("every row's weight is zero, so there is nothing to learn from")


def _class_factors(examples: Examples, class_weight: ClassWeight) -> np.ndarray:
    names = [str(value) for value in examples.target.values]
    factors = np.ones(len(names))
    if class_weight == "balanced":
        totals = np.bincount(examples.labels, examples.weights, len(factors))
        return np.divide(1, totals, out=factors, where=totals > 0)
    if not isinstance(class_weight, Mapping | None):
        raise SettingError(f"class_weight must be 'balanced' or map classes to weights, not {class_weight!r}")
    for label, factor in (class_weight or {}).items():
        if str(label) not in names:
            meant = nearest(str(label), names)
            advice = f"Did you mean {meant}?" if meant else f"The classes are {', '.join(names[:30])}."
            raise SettingError(
                f"a weight is given for {label}, which is not a class of {examples.target.name}. {advice}"
            )
        if not (isinstance(factor, Real) and 0 <= factor < math.inf):
            raise SettingError(
                f"the weight of the class {label} must be a finite number from 0 up, not {factor!r}"
            )
        factors[names.index(str(label))] = factor
    return factors
