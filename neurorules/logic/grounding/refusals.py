"""Errors raised where the place in the program is not known. The solver adds it."""

from __future__ import annotations

from neurorules.errors import InferenceError, NeurorulesError, ProgramError, UnsupportedError
from neurorules.language.source import Source
from neurorules.language.syntax import Node

OTHER_ENGINE = "`neurorules query --engine problog` runs the program in ProbLog itself"


def no_answer(source: Source, node: Node | None, message: str, suggestion: str = "") -> InferenceError:
    """An error that points into the text. The command line adds the word "error" itself."""
    return InferenceError(str(source.diagnostic(node, message, suggestion)).replace(": error: ", ": ", 1))


class Refusal(Exception):
    """A goal cannot be run as it stands."""

    error: type[ProgramError] = ProgramError

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion

    def at(self, source: Source, node: Node | None) -> NeurorulesError:
        return self.error(source.diagnostic(node, self.message, self.suggestion))


class Unsupported(Refusal):
    error = UnsupportedError

    def __init__(self, message: str, suggestion: str = OTHER_ENGINE) -> None:
        super().__init__(message, suggestion)
