"""The adapter for a symbol model. Only work that runs its encoder imports torch."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from neurorules.errors import SettingError
from neurorules.files import PathLike
from neurorules.formats.problog.checking import ExportCheck
from neurorules.models.exports import export_program
from neurorules.models.protocol import Bound, Model
from neurorules.models.storage import ModelFile
from neurorules.models.symbols.examples import SymbolExamples
from neurorules.models.symbols.exports import without_networks

if TYPE_CHECKING:
    from neurorules.models.symbols.model import SymbolModel


class SymbolAdapter(Model):
    kind, noun, has_own_symbols = "symbols", "a symbol model", True

    def __init__(self, source: SymbolModel | ModelFile, encoder: Any = None, device: Any = None) -> None:
        self.program, self._source, self._options = source.program, source, (encoder, device)

    @classmethod
    def restore(cls, stored: ModelFile, *, encoder: Any = None, device: Any = None) -> Model:
        return cls(stored, encoder, device)

    @property
    def name(self) -> str:
        return str(self._source.path) if isinstance(self._source, ModelFile) else "<model>"

    @cached_property
    def subject(self) -> SymbolModel:
        from neurorules.models.symbols.model import restored

        return restored(self._source, *self._options) if isinstance(self._source, ModelFile) else self._source

    def save(self, path: PathLike) -> None:
        self.subject.save(path)

    def bind(self, data: Any, *, target: str | None = None) -> Bound:
        if target is not None:
            raise SettingError("a symbol model knows its own label column, so it takes no target")
        return SymbolExamples(self, data)

    def export(self, to: str) -> str:
        return export_program(without_networks(self.program), to) if to == "problog" else super().export(to)

    def check_export(self, to: str) -> ExportCheck:
        raise SettingError(f"{self.name} reads images: give some to check it on, as in --check pairs.npz")
