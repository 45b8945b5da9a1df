"""The mistakes in a model."""

from __future__ import annotations

from typing import Any

from neurorules.errors import Diagnostic, ProgramError
from neurorules.models.loading import as_model


def check(model: Any, data: Any = None) -> list[Diagnostic]:
    """Errors and warnings, in reading order. Rules with no directives are checked against `data`."""
    try:
        return as_model(model).check(data)
    except ProgramError as error:
        return list(error.diagnostics)
