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
from neurorules.learn.tables import OBJECTIVES, ClassWeight, Examples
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
TABLE_OPTIONS = [
    click.Option(
        ["--objective"],
        type=click.Choice(OBJECTIVES),
        help="likelihood learns for log loss, so that the probabilities rank.  [default: accuracy]",
    ),
    click.Option(
        ["--class-weight"],
        metavar="CLASS=WEIGHT",
        multiple=True,
        help="A class's weight, or balanced. Repeatable.",
    ),
    click.Option(["--weights"], metavar="COLUMN", help="The column that holds each row's weight."),
    click.Option(
        ["--never"], metavar="GOAL", multiple=True, help="Learn a model in which no row satisfies GOAL."
    ),
    click.Option(
        ["--increasing"], metavar="COLUMN", multiple=True, help="Raising COLUMN never lowers --class."
    ),
    click.Option(
        ["--decreasing"], metavar="COLUMN", multiple=True, help="Raising COLUMN never raises --class."
    ),
    click.Option(
        ["--class", "monotone_class"], metavar="CLASS", help="The class whose probability those two follow."
    ),
]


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


def table_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as settings for a learner of tables."""
    options = options | {"class_weight": _class_weights(options["class_weight"])}
    return {name: value for name, value in options.items() if value not in (None, ())}


def _class_weights(settings: tuple[str, ...]) -> ClassWeight:
    if settings == ("balanced",):
        return "balanced"
    weights: dict[str, float] = {}
    for setting in settings:
        label, _, weight = setting.rpartition("=")
        try:
            weights[label.strip()] = float(weight if label else "")
        except ValueError:
            raise SettingError(
                f"--class-weight takes CLASS=WEIGHT, such as fraud=10, or balanced alone, not {setting!r}"
            ) from None
    return weights or None
