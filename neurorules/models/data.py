"""Data as users give it, and one vocabulary for it and the programs that read it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from neurorules.errors import DataError, SettingError
from neurorules.formats.tables import Layout, Table, as_table, borrow_vocabulary, read_chunks, read_table
from neurorules.language.checks import undefined_calls
from neurorules.language.program import Program
from neurorules.language.vocabulary import Vocabulary
from neurorules.tabular.usage import implied_vocabulary
from neurorules.tabular.vocabulary import borrow, merge


@dataclass(frozen=True)
class DataFile:
    """A path that is not read yet, since only the model knows what to look for. `layout` is for tables."""

    path: Path
    layout: Layout = field(default_factory=Layout)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def holds_facts(self) -> bool:
        """Whether it is relational data: a folder, or a Prolog file."""
        return self.path.is_dir() or self.path.suffix.lower() in (".pl", ".pro", ".problog", ".nr")

    def open_table(self, path: Path) -> Table:
        return read_table(path, self.layout)


def as_file(data: Any) -> DataFile | None:
    """None for data that is in memory."""
    if isinstance(data, DataFile):
        return data
    return DataFile(Path(data)) if isinstance(data, str | os.PathLike) else None


def to_table(data: Any) -> Table:
    """A path, a DataFrame, an array or a list of rows."""
    return read_table(file.path, file.layout) if (file := as_file(data)) else as_table(data)


def to_chunks(data: Any) -> Iterator[Table]:
    return read_chunks(file.path, file.layout) if (file := as_file(data)) else iter([as_table(data)])


@contextmanager
def naming(data: Any) -> Iterator[None]:
    """Say which file a complaint about arrays is about, if they came from one."""
    try:
        yield
    except DataError as error:
        if file := as_file(data):
            raise DataError(f"{file.path}: {error}") from None
        raise


def vocabulary_for(program: Program, data: Any, target: str | None) -> Vocabulary:
    """With no data, the program's own, or the one that its rules imply."""
    if data is not None:
        return vocabulary_with(to_table(data), [program], target)
    if vocabulary := program.vocabulary or implied_vocabulary([program], target):
        return vocabulary
    name = program.source.name
    raise SettingError(f"{name} is not rules over columns with one conclusion: name it with --target")


def vocabulary_with(table: Table, programs: Sequence[Program], target: str | None = None) -> Vocabulary:
    """What the programs declare. The table supplies the columns and the target that they use undeclared."""
    declared = reduce(merge, filter(None, (each.vocabulary for each in programs)), Vocabulary(()))
    borrowers = [program for program in programs if not (program.vocabulary and program.vocabulary.columns)]
    undeclared = {
        call.name for each in borrowers for call in undefined_calls(each)
    } - declared.by_predicate.keys()
    vocabulary = declared
    if undeclared or declared.target is None:
        lent = borrow_vocabulary(table, *(borrowers or programs), target=target)
        columns = (*declared.columns, *(column for column in lent.columns if column.predicate in undeclared))
        vocabulary = Vocabulary(columns, declared.target or lent.target)
    if vocabulary.target is None:
        names = " and ".join(program.source.name for program in programs)
        raise DataError(f"{names}: cannot tell what the rules predict. Name the column with --target.")
    if target is not None and (
        table.has(target) or target not in (vocabulary.target.name, vocabulary.target.predicate)
    ):
        header = table.header[table.position(target, " to take as the target")]
        vocabulary = replace(vocabulary, target=replace(vocabulary.target, name=header))
    for program in borrowers:
        vocabulary = borrow(program, vocabulary)
    return vocabulary
