"""A rule program over columns, shortened."""

from __future__ import annotations

from typing import Any, cast

from neurorules.models.loading import as_model
from neurorules.tabular import minimise as shortening
from neurorules.tabular.rules import TableProgram


def minimise(
    program: Any, data: Any = None, *, target: str | None = None, timeout: float = shortening.TIMEOUT
) -> shortening.Minimised:
    """A shorter program that is proved to decide every possible row alike, as the result's `program`.

    For rules with no directives, `data` says which values each column can have. After `timeout` seconds, the
    result is the shortest program so far.
    """
    rules = as_model(as_model(program).rules("minimised"))
    return shortening.minimise(cast(TableProgram, rules.guarded(data, target=target)), timeout)
