"""What every learner of `neurorules learn` is asked to do, and the flags that several of them share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import click

COUNT = click.IntRange(min=1)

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
