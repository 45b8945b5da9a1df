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
    Job,
    TextResult,
    read_examples,
)
from neurorules.cli.output import note
from neurorules.errors import SettingError
from neurorules.files import check_destination, read_text
from neurorules.language.parser import parse_program
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run
from neurorules.learn.tables import ClassWeight

OPTIONS = [
    KNOWN,
    click.Option(
        ["--refit"], is_flag=True, help="Learn no rules: only fit the probabilities of the --known ones."
    ),
    MAX_RULES,
    MAX_LITERALS,
    click.Option(
        ["--class-weight"],
        metavar="CLASS=WEIGHT",
        multiple=True,
        help="A class's weight, or balanced. Repeatable.",
    ),
    click.Option(["--weights"], metavar="COLUMN", help="The column that holds each row's weight."),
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
        if job.output.suffix.lower() == ".nrm":
            raise SettingError(f"rules over a table are text: write them to {job.output.with_suffix('.nr')}")
        # A refit keeps every statement of its file, so it may write over it.
        check_destination(job.output, None if options["refit"] else known)
    run = Run(seed=job.seed, device=options.pop("device"), jobs=options.pop("jobs"), progress=True)
    options |= {
        "method": job.method,
        "class_weight": _class_weights(options["class_weight"]),
        "helpers": not options.pop("no_helpers"),
        "known": known and parse_program(read_text(known), str(known)),
    }
    settings = RuleSettings(**{name: value for name, value in options.items() if value is not None})
    learned = learn_rules(read_examples(job, weights), settings, run)
    if job.output is not None:
        return job.finish(learned, f"{learned.summary}\n")
    note(f"\n{learned.summary}\n")
    return job.finish(learned, str(learned.model))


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
