"""The adapter for a symbol model. Only work that runs its encoder imports torch."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.models.networks import WithNetworks
from neurorules.models.protocol import Bound
from neurorules.models.symbols.examples import SymbolExamples
from neurorules.models.symbols.exports import without_networks

if TYPE_CHECKING:
    from neurorules.models.symbols.model import SymbolModel  # noqa: F401


class SymbolAdapter(WithNetworks["SymbolModel"]):
    kind, noun, has_own_symbols = "symbols", "a symbol model", True
    restorer = "neurorules.models.symbols.model:restored"

    def bind(self, data: Any, *, target: str | None = None) -> Bound:
        if target is not None:
            raise SettingError("a symbol model knows its own label column, so it takes no target")
        return SymbolExamples(self, data)

    def without_networks(self) -> Program:
        return without_networks(self.program)
