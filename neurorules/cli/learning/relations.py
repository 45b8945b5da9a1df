"""`neurorules learn FOLDER` and `neurorules learn FACTS.pl --target NAME/ARITY`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from neurorules.cli.learning.job import COUNT, KNOWN, Job, TextResult
from neurorules.cli.output import note
from neurorules.cli.tables import table_layout
from neurorules.files import check_destination
from neurorules.learn.run import Run

OPTIONS = [
    KNOWN,
    click.Option(
        ["--max-body"], type=COUNT, metavar="N", help="Literals in one rule.  [default: the bias's, or 8]"
    ),
    click.Option(
        ["--max-vars"], type=COUNT, metavar="N", help="Variables in one rule.  [default: the bias's, or 9]"
    ),
    click.Option(["--no-recursion"], is_flag=True, help="Learn no recursive rules."),
    click.Option(
        ["--time-limit"],
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop the search then, with the best rules so far.  [default: 60]",
    ),
]


def learn(job: Job, known: Path | None, no_recursion: bool, **options: Any) -> TextResult:
    from neurorules.formats.relations import read_task, read_test
    from neurorules.learn.relations.learn import RelationSettings
    from neurorules.learn.relations.learn import learn as learn_rules
    from neurorules.models.loading import as_model

    if job.output is not None:
        folders = [path for path in (job.data, job.test) if path is not None and path.is_dir()]
        inputs = (file for folder in folders for file in folder.iterdir() if file.suffix.lower() != ".nr")
        check_destination(job.output, known, *inputs)
    examples, bias = read_task(job.data, job.target, table_layout())
    test = read_test(job.test, examples, table_layout()) if job.test else None
    options |= {
        "recursion": False if no_recursion else None,
        "known": known and as_model(known).rules("held fixed"),
    }
    settings = RelationSettings(
        bias=bias, **{name: value for name, value in options.items() if value is not None}
    )
    learned = learn_rules(examples, settings, Run(seed=job.seed, progress=True), test)
    if job.output is not None:
        return job.finish(learned, f"{learned.summary}\n")
    note(f"{learned.summary}\n")
    return job.finish(learned, str(learned.model))
