"""What the user may ask of the rule learner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.learn.run import require_count
from neurorules.learn.tables import TableSettings


@dataclass(frozen=True, kw_only=True)
class RuleSettings(TableSettings):
    """`RuleClassifier` says what each one means."""

    method: Literal["dcr", "search"] = "dcr"
    max_rules: int | None = None
    max_literals: int | None = None
    helpers: bool = True
    known: Program | None = None
    refit: bool = False
    stability: int = 0

    def __post_init__(self) -> None:
        if self.method not in ("dcr", "search"):
            raise SettingError(f"method must be 'dcr' or 'search', not {self.method!r}")
        super().__post_init__()
        require_count("max_rules", self.max_rules, 1, optional=True)
        require_count("max_literals", self.max_literals, 1, optional=True)
        require_count("stability", self.stability, 0)
        if not isinstance(self.known, Program | None):
            raise SettingError(
                f"known must be a Program, from `load` or `parse`, not a {type(self.known).__name__}"
            )
        if self.refit and self.known is None:
            raise SettingError("refit needs known rules (--known FILE), whose probabilities it fits")
        if self.refit and (self.max_rules or self.max_literals or self.stability):
            raise SettingError("refit learns no rules, so it takes no limit on their size and no stability")

    @property
    def weak(self) -> bool:
        """Whether a rule may be wrong on most of its rows."""
        return self.objective == "likelihood"
