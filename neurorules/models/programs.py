"""The adapter for a program with no network. It imports what reads data late, so that a query starts fast."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from neurorules.errors import SettingError
from neurorules.files import PathLike, check_ending, write_text
from neurorules.language.program import Program
from neurorules.language.syntax import Neural
from neurorules.models.protocol import Bound, Model

if TYPE_CHECKING:
    from neurorules.formats.tables import Table
    from neurorules.language.vocabulary import Vocabulary


class ProgramAdapter(Model):
    """`stand_in` is rules that read the model's columns and conclude its classes."""

    kind, noun = "rules", "a rule program"

    def __init__(self, program: Program) -> None:
        self.program = self.stand_in = program

    @property
    def subject(self) -> Any:
        return self.program

    def save(self, path: PathLike) -> None:
        check_ending(path, "the text of a model", ".nr", ".pl")
        write_text(path, str(self.program))

    def bind(self, data: Any, *, target: str | None = None) -> Bound:
        from neurorules.models.data import to_table

        table = to_table(data)
        return self.on_table(self.guarded(table, target=target), table)

    def bind_in_parts(self, data: Any, *, target: str | None = None) -> Iterator[Bound]:
        from neurorules.models.data import to_chunks

        guarded = None
        for table in to_chunks(data):
            guarded = guarded or self.guarded(table, target=target)
            yield self.on_table(guarded, table)

    def guarded(self, data: Any = None, *, target: str | None = None) -> Any:
        from neurorules.models.data import vocabulary_for
        from neurorules.tabular.lint import warn_of_slips

        if any(isinstance(clause.heads[0].probability, Neural) for clause in self.program.clauses):
            raise SettingError(
                f"{self.name} reads a network, and its text alone cannot run: use the .nrm file or the "
                "model that holds the network"
            )
        return warn_of_slips(self.over(vocabulary_for(self.stand_in, data, target)))

    def over(self, vocabulary: Vocabulary) -> Any:
        from neurorules.tabular.rules import bind_program

        return bind_program(self.program, vocabulary)

    def on_table(self, guarded: Any, table: Table) -> Bound:
        from neurorules.models.rules import RulesOnTable

        return RulesOnTable(self, guarded, table)
