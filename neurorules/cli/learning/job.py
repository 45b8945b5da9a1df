"""What every learner of `neurorules learn` is asked to do, and the flags that several of them share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from neurorules.cli.learning.columns import table_examples
from neurorules.cli.output import FILE
from neurorules.errors import SettingError
from neurorules.files import write_text
from neurorules.language.spelling import nearest
from neurorules.learn.run import Learned
from neurorules.learn.tables import Examples
from neurorules.tabular.column_tests import numbers
from neurorules.tabular.rows import Rows

COUNT = click.IntRange(min=1)

KNOWN = click.Option(["--known"], type=FILE, help="Rules to hold fixed. New rules cover what they miss.")
MAX_RULES = click.Option(["--max-rules"], type=COUNT, metavar="N", help="Learn at most this many rules.")
MAX_LITERALS = click.Option(
    ["--max-literals"], type=COUNT, metavar="N", help="Learn at most this many literals in all."
)
JOBS = click.Option(["--jobs"], type=int, metavar="N", help="Processes to work in; -1 for all cores.")
DEVICE = click.Option(
    ["--device"],
    metavar="NAME",
    help="Where networks train: cpu, cuda or cuda:N.  [default: cpu; for images, cuda if there is one]",
)


@dataclass(frozen=True)
class Job:
    data: Path
    target: str | None
    output: Path | None
    method: str
    seed: int
    test: Path | None

    def ends_in(self, *suffixes: str) -> bool:
        return self.data.suffix.lower() in suffixes

    @property
    def holds_facts(self) -> bool:
        from neurorules.models.data import DataFile

        return DataFile(self.data).holds_facts

    def finish(self, learned: Learned[Any, Any], text: str) -> TextResult:
        """Write a model that is text to the output file, if there is one. `text` is what the user sees."""
        if self.output is not None:
            write_text(self.output, str(learned.model))
            text += f"\nWrote {self.output}."
        return TextResult(
            text, {**learned.summary.as_dict(), "program": str(learned.model), "output": self.output}
        )


@dataclass(frozen=True)
class TextResult:
    text: str
    content: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        return self.content

    def __str__(self) -> str:
        return self.text


def read_examples(job: Job, weights: str | None = None) -> Examples:
    """The job's tables. The column of `weights` is not an input."""
    examples = table_examples(job.data, job.test, job.target)
    if weights is None:
        return examples
    rows = examples.rows
    columns = {column.name: column for column in rows.vocabulary.columns}
    if (column := columns.pop(weights, None)) is None:
        meant = nearest(weights, list(columns))
        advice = f"Did you mean {meant}?" if meant else f"If it was left out, add --kind {weights}=numeric."
        raise SettingError(f"--weights names {weights}, which is not one of the input columns. {advice}")
    if any(isinstance(value, str) for value in column.values):
        raise SettingError(f"--weights names {weights}, which does not hold numbers")
    cells = {name: values for name, values in rows.cells.items() if name != column.predicate}
    inputs = Rows(replace(rows.vocabulary, columns=tuple(columns.values())), cells, len(rows))
    return replace(examples, rows=inputs, weights=numbers(column, rows))
