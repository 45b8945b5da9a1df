"""`neurorules learn`"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from neurorules.cli.learning import arguments, concepts, relations, rules, symbols
from neurorules.cli.learning.columns import COLUMN_OPTIONS
from neurorules.cli.learning.job import Job
from neurorules.cli.output import FILE, emit, json_option, note, output_option
from neurorules.cli.tables import READING_OPTIONS
from neurorules.files import check_destination, check_ending


class _Learner(NamedTuple):
    """A module of `cli.learning`, what it learns, what asks for it, and whether it takes a job.

    `endings` are those of the files that can hold its model.
    """

    module: ModuleType
    learns: str
    use: str
    takes: Callable[[Job, dict[str, Any]], bool]
    endings: tuple[str, ...] = (".nr", ".pl")


_WITH_NETWORKS = (".nrm", ".zip", ".nr", ".pl")
# The last learner that takes a job gets it.
_LEARNERS = [
    _Learner(rules, "Rules", "a table and --method dcr or search", lambda job, flags: True),
    _Learner(arguments, "An argument graph", "--method arguments", lambda job, _: job.method == "arguments"),
    _Learner(
        symbols,
        "Symbols and rules",
        "--symbols",
        lambda job, flags: flags["symbols"] is not None or job.ends_in(".npz"),
        _WITH_NETWORKS,
    ),
    _Learner(
        relations,
        "Rules with variables",
        "a folder or a file of facts",
        lambda job, flags: flags["symbols"] is None and job.holds_facts,
    ),
    _Learner(
        concepts, "A concept model", "--images, or an archive of concepts", concepts.takes, _WITH_NETWORKS
    ),
]


class _Learn(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """A section for each learner, which repeats the flags that it shares with others."""
        groups = {f"{each.learns}, with {each.use}": each.module.OPTIONS for each in _LEARNERS}
        groups["Reading a table"] = [*READING_OPTIONS, *COLUMN_OPTIONS]
        grouped = {option.name for group in groups.values() for option in group}
        common = [option for option in self.get_params(ctx) if option.name not in {*grouped, "data"}]
        for title, options in {"Options": common, **groups}.items():
            with formatter.section(title):
                formatter.write_dl([line for option in options if (line := option.get_help_record(ctx))])


@click.command(cls=_Learn)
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
    """Learn a model from DATA: a table, a folder or a .pl file of facts, or an .npz archive of inputs.

    DATA and the flags say which kind of model. Each kind has a section below.
    """
    job = Job(data, target, output, method, seed, test)
    learner = next(each for each in reversed(_LEARNERS) if each.takes(job, options))
    if learner.module not in (rules, arguments):
        if method != "dcr":
            raise click.UsageError(f"--method {method} learns from a table, not from images or facts")
        for option in filter(_is_given, COLUMN_OPTIONS):
            if not (option.name == "ignore" and learner.module is concepts and not job.ends_in(".npz")):
                note(f"warning: {option.opts[-1]} has no effect on this kind of data")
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
            if option.name not in own and _is_given(option):
                raise click.UsageError(f"{option.opts[-1]} works only with {other.use}")
    return own


def _is_given(option: click.Option) -> bool:
    return click.get_current_context().get_parameter_source(option.name or "") is not ParameterSource.DEFAULT


learn.params += {option.name: option for each in _LEARNERS for option in each.module.OPTIONS}.values()
learn.params += [*READING_OPTIONS, *COLUMN_OPTIONS]
