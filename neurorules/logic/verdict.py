"""What every comparison of two models reports, whatever kind they are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from neurorules.display import Displayed


@dataclass(frozen=True)
class Counterexample:
    """An input (atom or column → value; None is a missing cell), and what each side concludes from it."""

    input: Mapping[str, Any]
    first: Any
    second: Any

    def as_dict(self) -> dict[str, Any]:
        return {"input": dict(self.input), "first": self.first, "second": self.second}


@dataclass(frozen=True, kw_only=True)
class Comparison(Displayed):
    """True only where the two models are proved equivalent. Subclasses add detail and `__str__`.

    `equivalent` is None where there is neither a proof nor a counterexample. `agreement` is the share
    of all inputs on which the models agree.
    """

    equivalent: bool | None
    agreement: float | None
    counterexamples: tuple[Counterexample, ...] = ()

    def __bool__(self) -> bool:
        return self.equivalent is True

    @property
    def headline(self) -> str:
        return {True: "Equivalent.", False: "Not equivalent.", None: "Undecided."}[self.equivalent]

    @property
    def details(self) -> tuple[str, ...]:
        """The sentences that follow the headline."""
        return ()

    def as_dict(self) -> dict[str, Any]:
        return {
            "equivalent": self.equivalent,
            "agreement": self.agreement,
            "counterexamples": [counterexample.as_dict() for counterexample in self.counterexamples],
        }
