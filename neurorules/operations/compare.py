"""Two models, compared by meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET
from neurorules.logic.verdict import Comparison
from neurorules.models.comparison import Pair
from neurorules.models.loading import as_model


def compare(
    first: Any,
    second: Any,
    data: Any = None,
    *,
    target: str | None = None,
    align: bool = False,
    queries: str | Sequence[str] = (),
    max_steps: int = DEFAULT_BUDGET,
    compile_budget: int = COMPILE_BUDGET,
) -> Comparison:
    """Compare two models by meaning. The result is true only if they are proved equivalent.

    With `data`, a path or a DataFrame, it also gives their agreement and accuracy on those rows.
    `target` names what is predicted, where the rules leave a choice. `align` first finds the renaming
    of discovered symbols under which two programs agree best.

    Programs that are not rules over a table are compared on `queries`, or else on their own queries or
    conclusions, within the budgets that `query` has.
    """
    budgets = {"max_steps": max_steps, "compile_budget": compile_budget}
    return Pair(as_model(first), as_model(second), data, target, align, queries, budgets).compare()
