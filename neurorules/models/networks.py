"""What the adapters of models with networks share. Only work that runs a network imports torch."""

from __future__ import annotations

from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

from neurorules.errors import SettingError
from neurorules.files import PathLike
from neurorules.formats.problog.checking import ExportCheck
from neurorules.language.program import Program
from neurorules.models.exports import export_program
from neurorules.models.protocol import Model
from neurorules.models.storage import ModelFile

Subject = TypeVar("Subject")


class WithNetworks(Model, Generic[Subject]):
    """`restorer` names the function that builds the subject from a model file, an encoder and a device."""

    restorer: ClassVar[str]

    def __init__(self, source: Any, encoder: Any = None, device: Any = None) -> None:
        self.program, self._source, self._options = source.program, source, (encoder, device)

    @classmethod
    def restore(cls, stored: ModelFile, *, encoder: Any = None, device: Any = None) -> Model:
        return cls(stored, encoder, device)

    @property
    def name(self) -> str:
        return str(self._source.path) if isinstance(self._source, ModelFile) else "<model>"

    @cached_property
    def subject(self) -> Subject:
        if isinstance(self._source, ModelFile):
            return resolve_name(self.restorer)(self._source, *self._options)
        return self._source

    def save(self, path: PathLike) -> None:
        subject: Any = self.subject
        subject.save(path)

    def without_networks(self) -> Program:
        """ProbLog has no networks, so there their clauses become comments on what to append."""
        raise NotImplementedError

    def export(self, to: str) -> str:
        return export_program(self.without_networks(), to) if to == "problog" else super().export(to)

    def check_export(self, to: str) -> ExportCheck:
        raise SettingError(f"{self.name} has networks: give inputs to check it on, as in --check test.npz")
