"""A model's answers for some examples, and the reasons for one."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from neurorules.errors import SettingError
from neurorules.models.loading import as_model
from neurorules.models.protocol import Predictions
from neurorules.words import counted


def predict(model: Any, data: Any, *, target: str | None = None) -> Predictions:
    """Each example's class and probabilities. For a table, `data` is a path, a DataFrame or an array.

    `target` names the column that rules with no directives predict, where their head does not.
    """
    return as_model(model).bind(data, target=target).predictions


def explain(
    model: Any, data: Any, *, row: int, fixed: str | Collection[str] = (), target: str | None = None
) -> Any:
    """The rules that fired on a row, or each argument's and edge's contribution, and the smallest change
    that alters the answer.

    `data` is a path, a DataFrame or an array, and `row` counts from 1, as on the command line.
    The change leaves the `fixed` columns alone.
    """
    bound = as_model(model).bind(data, target=target)
    if not 1 <= row <= len(bound):
        count = counted(len(bound), bound.unit)
        raise SettingError(f"there is no {bound.unit} {row}: {bound.name} has {count}, counted from 1")
    return bound.explain(row - 1, fixed=[fixed] if isinstance(fixed, str) else fixed)
