"""`neurorules learn`"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from neurorules.cli.learning import arguments, concepts, relations, rules, symbols
from neurorules.cli.learning.job import Job
from neurorules.cli.output import FILE, emit, json_option, note, output_option
from neurorules.cli.tables import COLUMN_OPTIONS, READING_OPTIONS
from neurorules.files import check_destination, check_ending


class _Learner(NamedTuple):
    """A module of `cli.learning`, what its flags work with, and whether it takes a job with these flags.

    `endings` are those of the files that can hold its model.
    """

    module: ModuleType
    use: str
    takes: Callable[[Job, dict[str, Any]], bool]
    endings: tuple[str, ...] = (".nr", ".pl")


# The last learner that takes a job gets it.
_LEARNERS = [
    _Learner(rules, "--method dcr or search", lambda job, flags: True),
    _Learner(arguments, "--method arguments", lambda job, flags: job.method == "arguments"),
    _Learner(
        symbols,
        "--symbols",
        lambda job, flags: flags["symbols"] is not None or job.ends_in(".npz"),
        (".nrm", ".zip", ".nr", ".pl"),
    ),
    _Learner(relations, "facts", lambda job, flags: flags["symbols"] is None and job.holds_facts),
    _Learner(concepts, "--images, or an archive of concepts", concepts.takes, (".nrm", ".zip", ".nr", ".pl")),
]


@click.command()
@click.argument("data", type=FILE)
@click.option(
    "--target", metavar="NAME", help="The column to predict or, for facts, the predicate: NAME/ARITY."
)
@output_option("the model")
@click.option(
    "--method",
    type=click.Choice(["dcr", "search", "arguments"]),
    default="dcr",
    show_default=True,
    help="dcr: a Deep Concept Reasoner proposes rules and a search finishes them. "
    "search: the search alone, in seconds. arguments: an argument graph.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="One seed gives one result.")
@click.option("--test", type=FILE, help="Held-out data, used only to report accuracy.")
@json_option
def learn(
    data: Path,
    target: str | None,
    output: Path | None,
    method: str,
    seed: int,
    test: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn a model from DATA.

    \b
    a table, with --target           rules, or with --method arguments an argument graph
    a folder or a .pl file of facts  rules with variables
    an .npz archive with concepts,   a concept model: networks, and rules over what they read
      or a table with --images
    images, with --symbols           symbols, and rules over them
    """
    job = Job(data, target, output, method, seed, test)
    learner = next(each for each in reversed(_LEARNERS) if each.takes(job, options))
    if method != "dcr" and learner.module not in (rules, arguments):
        raise click.UsageError(f"--method {method} learns from a table, not from images or facts")
    if output is not None:
        check_destination(output, data, test)
        check_ending(output, "this model", *learner.endings)
        if output.suffix.lower() == ".pl":
            note(f"warning: {output} will hold directives that ProbLog refuses. `export` makes it loadable.")
    emit(learner.module.learn(job, **_own_flags(learner, options)), as_json)


def _own_flags(learner: _Learner, values: dict[str, Any]) -> dict[str, Any]:
    """The values of this learner's flags. A flag of another is refused, with the use it is for."""
    own = {option.name: values[option.name] for option in learner.module.OPTIONS}
    for other in _LEARNERS:
        for option in other.module.OPTIONS:
            source = click.get_current_context().get_parameter_source(option.name)
            if option.name not in own and source is not ParameterSource.DEFAULT:
                raise click.UsageError(f"{option.opts[-1]} works only with {other.use}")
    return own


learn.params += {option.name: option for each in _LEARNERS for option in each.module.OPTIONS}.values()
learn.params += [*READING_OPTIONS, *COLUMN_OPTIONS]
