"""`neurorules learn --method dcr` and `--method search`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from neurorules.cli.learning.job import (
    COUNT,
    DEVICE,
    JOBS,
    KNOWN,
    MAX_LITERALS,
    MAX_RULES,
    TABLE_OPTIONS,
    Job,
    TextResult,
    read_examples,
    table_settings,
)
from neurorules.cli.output import note
from neurorules.files import check_destination, read_text
from neurorules.language.parser import parse_program
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run

OPTIONS = [
    KNOWN,
    click.Option(
        ["--refit"], is_flag=True, help="Learn no rules: only fit the probabilities of the --known ones."
    ),
    MAX_RULES,
    MAX_LITERALS,
    *TABLE_OPTIONS,
    click.Option(
        ["--no-helpers"], is_flag=True, help="Invent no helper predicates (counts and weighted sums)."
    ),
    click.Option(
        ["--stability"],
        type=COUNT,
        metavar="N",
        help="Report how often each rule comes back in N resamples.",
    ),
    JOBS,
    DEVICE,
]


def learn(job: Job, known: Path | None, weights: str | None, **options: Any) -> TextResult:
    from neurorules.learn.rules.learn import learn as learn_rules

    if job.output is not None:
        # A refit keeps every statement of its file, so it may write over it.
        check_destination(job.output, None if options["refit"] else known)
    run = Run(seed=job.seed, device=options.pop("device"), jobs=options.pop("jobs"), progress=True)
    options |= {
        "method": job.method,
        "helpers": not options.pop("no_helpers"),
        "known": known and parse_program(read_text(known), str(known)),
    }
    settings = RuleSettings(**table_settings(options))
    learned = learn_rules(read_examples(job, weights), settings, run)
    if job.output is not None:
        return job.finish(learned, f"{learned.summary}\n")
    note(f"\n{learned.summary}\n")
    return job.finish(learned, str(learned.model))
