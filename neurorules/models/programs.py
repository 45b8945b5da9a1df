"""The adapter for a program with no network. It imports what reads data late, so that a query starts fast."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from neurorules.errors import Diagnostic, SettingError
from neurorules.files import PathLike, check_ending, write_text
from neurorules.language.program import Program
from neurorules.models.protocol import Bound, Model

if TYPE_CHECKING:
    from neurorules.formats.sql.query import SqlSettings
    from neurorules.formats.tables import Table
    from neurorules.language.vocabulary import Vocabulary
    from neurorules.models.data import DataFile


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

        if facts := self.as_facts(data):
            from neurorules.models.relations import RulesOnFacts

            return RulesOnFacts(self, facts, target)
        table = to_table(data)
        return self.on_table(self.guarded(table, target=target), table)

    def bind_in_parts(self, data: Any, *, target: str | None = None) -> Iterator[Bound]:
        from neurorules.models.data import to_chunks

        if self.as_facts(data):
            yield self.bind(data, target=target)
            return
        guarded = None
        for table in to_chunks(data):
            guarded = guarded or self.guarded(table, target=target)
            yield self.on_table(guarded, table)

    def rules(self, purpose: str) -> Program:
        return self.program

    def check(self, data: Any = None) -> list[Diagnostic]:
        if data is not None and (facts := self.as_facts(data)):
            from neurorules.models.relations import with_background

            return ProgramAdapter(with_background(self.program, facts)).check()
        return super().check(data)

    def as_facts(self, data: Any) -> DataFile | None:
        """The data, if it is facts for rules with variables."""
        from neurorules.models.data import as_file

        file = as_file(data)
        if not self.program.relation:
            return file if file and file.holds_facts and not self.stand_in.vocabulary else None
        if file is None or file.path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
            raise self.cannot("run on one table: its rules need a folder or a file of facts")
        return file

    def guarded(self, data: Any = None, *, target: str | None = None) -> Any:
        from neurorules.models.data import vocabulary_for
        from neurorules.tabular.lint import warn_of_slips

        if self.program.relation:
            raise SettingError(
                f"{self.name} has rules over facts, and this needs rules over a table's columns"
            )
        if self.reads_networks:
            raise SettingError(
                f"{self.name} reads a network, and its text alone cannot run: use the .nrm file or the "
                "model that holds the network"
            )
        return warn_of_slips(self.over(vocabulary_for(self.stand_in, data, target)))

    def over(self, vocabulary: Vocabulary) -> Any:
        from neurorules.tabular.rules import bind_program

        return bind_program(self.program, vocabulary)

    def to_sql(self, settings: SqlSettings, guarded: Any = None) -> str:
        from neurorules.formats.sql.rules import rules_to_sql

        return rules_to_sql(guarded or self.guarded(), settings)

    def on_table(self, guarded: Any, table: Table) -> Bound:
        from neurorules.models.rules import RulesOnTable

        return RulesOnTable(self, guarded, table)
