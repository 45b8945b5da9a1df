"""`neurorules learn --method arguments`"""

from __future__ import annotations

from typing import Any

import click

from neurorules.cli.learning.job import JOBS, TABLE_OPTIONS, Job, TextResult, read_examples, table_settings
from neurorules.language.printer import comment
from neurorules.learn.arguments.settings import NUMERIC_FORMS, USUAL_EDGES, ArgumentSettings
from neurorules.learn.run import Run


def _count(name: str, description: str, unset: object = "no limit") -> click.Option:
    text = f"{description}  [default: {getattr(ArgumentSettings, name) or unset}]"
    return click.Option([f"--{name.replace('_', '-')}"], type=int, metavar="N", help=text)


OPTIONS = [
    _count("max_edges", "The most edges; a joint edge counts once for each source.", USUAL_EDGES),
    _count("max_depth", "The longest path; 1 allows no hidden argument."),
    _count("max_width", "The most hidden arguments in a layer."),
    _count("max_out_degree", "The most edges that leave one argument."),
    _count("max_joint", "The most sources of one edge; 1 allows no joint edge."),
    click.Option(
        ["--numeric"],
        type=click.Choice(NUMERIC_FORMS),
        multiple=True,
        help="What a numeric column may become. Repeatable.  [default: all three]",
    ),
    click.Option(
        ["--sparsity"],
        type=float,
        metavar="LAMBDA",
        help="The weight of size against accuracy, from 0 to 1.  [default: from the table]",
    ),
    _count("population_size", "The graphs in a generation."),
    _count("generations", "How long the search runs."),
    *TABLE_OPTIONS,
    JOBS,
]


def learn(job: Job, jobs: int | None, weights: str | None, **options: Any) -> TextResult:
    from neurorules.learn.arguments.learn import learn as learn_graph

    settings = ArgumentSettings(**table_settings(options))
    run = Run(seed=job.seed, jobs=jobs, progress=True)
    learned = learn_graph(read_examples(job, weights), settings, run)
    graph, summary = learned.model, str(learned.summary)
    if job.output is None:
        return job.finish(learned, "\n".join([str(graph), *map(comment, summary.split("\n"))]))
    return job.finish(learned, "\n".join([*map(str, graph.program.clauses), "", summary]))
