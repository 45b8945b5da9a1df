"""`neurorules learn --symbols K`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from neurorules.cli.learning.job import DEVICE, Job, TextResult
from neurorules.cli.output import FILE, note
from neurorules.cli.tables import open_table
from neurorules.errors import DataError, SettingError
from neurorules.files import check_destination, write_text
from neurorules.language.printer import comment
from neurorules.learn.run import Run

if TYPE_CHECKING:
    from neurorules.formats.images import ImageExamples

EPOCHS = click.Option(
    ["--epochs"],
    type=int,
    metavar="N",
    help="Passes over the examples.  [default: 8; for concepts, until no gain]",
)
CHECKPOINT = click.Option(
    ["--checkpoint"],
    type=FILE,
    help="Keep the state of training here, and resume from it.",
)

OPTIONS = [
    click.Option(
        ["--symbols"],
        type=int,
        metavar="K",
        help="Learn from images, each of which shows one of K symbols. DATA is an .npz archive of inputs and "
        "labels, or a table whose columns name image files.",
    ),
    click.Option(["--symbol-name"], metavar="NAME", help="The symbols' predicate.  [default: symbol]"),
    EPOCHS,
    click.Option(["--no-augment"], is_flag=True, help="Do not turn and shift the images during training."),
    click.Option(["--no-lift"], is_flag=True, help="Keep the rules, even where they have a law."),
    click.Option(
        ["--samples"],
        type=FILE,
        help="Where to write the PNG of samples of each symbol.  [default: beside the model]",
    ),
    CHECKPOINT,
    DEVICE,
]


def learn(
    job: Job,
    *,
    symbols: int | None,
    symbol_name: str | None,
    epochs: int | None,
    no_augment: bool,
    no_lift: bool,
    samples: Path | None,
    checkpoint: Path | None,
    device: str | None,
) -> TextResult:
    if symbols is None:
        raise SettingError(
            f"say how many different symbols the images of {job.data} show, as in --symbols 10"
        )
    is_text = job.output is None or job.output.suffix.lower() in (".nr", ".pl")
    if samples is None and job.output is not None and (job.output.is_file() or not job.output.exists()):
        samples = job.output.with_suffix(".symbols.png")
    _check_outputs(job, samples, checkpoint)
    train, test = _read(job)
    if is_text:
        note("warning: only the program will be kept. To keep the encoder too, write a model: -o model.nrm")

    from neurorules.learn.symbols import learner
    from neurorules.learn.training.distributed import join_group
    from neurorules.models.data import naming

    settings = learner.SymbolSettings(
        symbols=symbols,
        epochs=epochs,
        augment=not no_augment,
        lift=not no_lift,
        target=train.target or job.target or learner.SymbolSettings.target,
        symbol_name=symbol_name or learner.SymbolSettings.symbol_name,
    )
    run = Run(seed=job.seed, device=device, checkpoint=checkpoint, progress=True)
    with naming(job.data):
        learned = learner.learn(train, settings, run)
    model, summary = learned.model, learned.summary
    if not join_group().leads:
        raise click.exceptions.Exit
    if job.output is not None and is_text:
        write_text(job.output, str(model.program))
    elif job.output is not None:
        model.save(job.output)
    lines, tested = str(summary).split("\n"), test and model.score(test.inputs, test.labels)
    if tested is not None:
        lines.append(f"Test accuracy of the encoder and the rules: {tested:.2%}")
    if samples is not None:
        model.save_samples(samples, train.inputs)
        lines.append(f"Samples of each symbol: {samples}")
    # With no file to write, all that is printed is a program that can be saved as it is.
    lines = list(map(comment, lines)) if job.output is None else [*lines, f"Model: {job.output}"]
    content = summary.as_dict() | {
        "accuracy": summary.accuracy if tested is None else tested,
        "train_accuracy": summary.accuracy,
        "test_accuracy": tested,
        "program": str(model.program),
        "output": job.output,
        "samples": samples,
    }
    return TextResult("\n".join([str(model.program), *lines]), content)


def _check_outputs(job: Job, *others: Path | None) -> None:
    outputs = [path for path in (job.output, *others) if path is not None]
    for place, path in enumerate(outputs):
        check_destination(path, job.data, job.test)
        if path.resolve() in [earlier.resolve() for earlier in outputs[:place]]:
            raise SettingError(f"{path} is named for two outputs: give each a file of its own")


def _read(job: Job) -> tuple[ImageExamples, ImageExamples | None]:
    """Both files are read before training, so that a fault in the second does not cost a run."""
    from neurorules.formats.images import read_examples

    train = read_examples(job.data, labelled=True, target=job.target, open_table=open_table)
    if job.test is None:
        return train, None
    shape = train.inputs.shape
    test = read_examples(
        job.test,
        labelled=True,
        target=train.target or job.target,
        shape=shape[2:],
        columns=train.columns,
        open_table=open_table,
    )
    if test.inputs.shape[1:] != shape[1:]:
        raise DataError(
            f"{job.test}: an example has the shape {test.inputs.shape[1:]} (slots, channels, height, width), "
            f"but those of {job.data} have {shape[1:]}"
        )
    return train, test
