"""`neurorules learn` from inputs with labelled concepts."""

from __future__ import annotations

import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from neurorules.cli.learning.columns import without_ignored
from neurorules.cli.learning.job import COUNT, DEVICE, KNOWN, Job, TextResult
from neurorules.cli.learning.symbols import CHECKPOINT, EPOCHS
from neurorules.cli.output import FILE, note
from neurorules.cli.tables import open_table, table_layout
from neurorules.errors import SettingError
from neurorules.files import check_destination, write_text
from neurorules.language.printer import comment

if TYPE_CHECKING:
    from neurorules.models.concepts.data import ConceptData
    from neurorules.models.concepts.model import ConceptModel

_LARGEST_SIDE, _LARGEST_BACKBONE_SIDE = 64, 224

OPTIONS = [
    click.Option(
        ["--images"],
        metavar="COLUMN",
        help="Learn a concept model from the image files that this column names, with the other columns as "
        "concepts. An .npz archive of inputs, labels and concepts needs no flag.",
    ),
    click.Option(
        ["--concept", "concepts"],
        multiple=True,
        metavar="COLUMN",
        help="Take only the columns so named. Repeatable.",
    ),
    click.Option(
        ["--tolerance"],
        type=float,
        metavar="SHARE",
        help="How often a sure rule may be wrong. With more, rules decide more.  [default: 0.01]",
    ),
    click.Option(["--start"], type=FILE, help="A model whose networks are trained further."),
    click.Option(
        ["--image-size"],
        type=COUNT,
        metavar="PIXELS",
        help="The side to scale image files to.  [default: theirs, up to 64, or 224 for a backbone]",
    ),
    click.Option(["--backbone"], metavar="NAME", help="A pretrained torchvision network as the encoder."),
    click.Option(["--backbone-weights"], type=FILE, help="The backbone's weights, as a safetensors file."),
    click.Option(["--frozen"], is_flag=True, help="Do not train the backbone."),
    KNOWN,
    EPOCHS,
    CHECKPOINT,
    DEVICE,
]


def takes(job: Job, flags: dict[str, Any]) -> bool:
    if flags["symbols"] is not None:
        return False
    arrays = set()
    if job.ends_in(".npz"):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(job.data) as archive:
            arrays = {Path(name).stem for name in archive.namelist()}
    return bool(flags["images"] or flags["start"] or arrays & {"concepts", "concept_names", "edge_index"})


def learn(
    job: Job,
    *,
    images: str | None,
    concepts: tuple[str, ...],
    start: Path | None,
    image_size: int | None,
    backbone: str | None,
    backbone_weights: Path | None,
    frozen: bool,
    known: Path | None,
    **settings: Any,
) -> TextResult:
    if backbone is None and (backbone_weights or frozen):
        raise click.UsageError("--backbone-weights and --frozen need --backbone, as in --backbone resnet18")
    if job.ends_in(".npz") and (images or concepts or image_size):
        raise click.UsageError("--images, --concept and --image-size are for a table of image files")
    for path in filter(None, (job.output, settings["checkpoint"])):
        check_destination(path, job.data, job.test, known, backbone_weights)
    if job.output and settings["checkpoint"] and job.output.resolve() == settings["checkpoint"].resolve():
        raise SettingError(f"{job.output} is named for two outputs: give each a file of its own")

    from neurorules.learn.concepts.graphs import learn_graph_concepts
    from neurorules.learn.concepts.training import learn_concepts
    from neurorules.learn.training.distributed import join_group
    from neurorules.models.data import naming
    from neurorules.models.loading import as_model
    from neurorules.nn.backbone import ImageBackbone

    program = None if known is None else as_model(known).program
    first = None if start is None else _concept_model(start)
    data = _read(
        job, first, images, concepts, image_size, _LARGEST_BACKBONE_SIDE if backbone else _LARGEST_SIDE
    )
    encoder = None if backbone is None else ImageBackbone(backbone, weights=backbone_weights, frozen=frozen)
    if job.output is None or job.output.suffix.lower() in (".nr", ".pl"):
        note("warning: only the program will be kept. To keep the networks too, write a model: -o model.nrm")
    with naming(job.data):
        if data.concepts is None and isinstance(data.inputs, list) and first is None:
            found = learn_graph_concepts(data.inputs, data.labels, seed=job.seed, device=settings["device"])
            data = replace(data, concepts=found)
        model = learn_concepts(
            data.inputs,
            data.concepts,
            data.labels,
            concept_names=data.concept_names,
            target=job.target if job.ends_in(".npz") else None,
            encoder=encoder,
            known=program,
            start=first,
            seed=job.seed,
            **{name: value for name, value in settings.items() if value is not None},
        )
    if not join_group().leads:
        raise click.exceptions.Exit
    if images and (form := model._networks.form):
        model._networks.form = replace(form, columns=(images,))
    return _finish(job, model)


def _concept_model(path: Path) -> ConceptModel:
    from neurorules.models.concepts.model import ConceptModel
    from neurorules.models.loading import load_model

    if not isinstance(model := load_model(path), ConceptModel):
        raise SettingError(f"--start takes the .nrm file of a concept model, and {path} is not one")
    return model


def _read(
    job: Job,
    start: ConceptModel | None,
    images: str | None,
    concepts: tuple[str, ...],
    side: int | None,
    largest_side: int,
) -> ConceptData:
    """A fault in the test file must not cost a run, so it is opened first."""
    from neurorules.formats.images.folder import attributed_images, own_side
    from neurorules.formats.images.reading import image_columns
    from neurorules.models.concepts.data import ConceptData, is_archive, read_archive

    if job.test is not None:
        _ = read_archive(job.test, "labels") if is_archive(job.test) else open_table(job.test)
    if is_archive(job.data):
        return read_archive(job.data, "labels")
    table, folder, form = open_table(job.data), job.data.parent, start and start._networks.form
    table = without_ignored(table)
    target = job.target or (start and (start.targets if start.multilabel else start.targets[0]))
    if not target:
        raise SettingError(f"say with --target which column of {job.data} holds the label")
    if images is None:
        column = image_columns(table, None, form.columns if form else ())[0]
    else:
        column = table.position(images, " of image files")
    if start is not None and not concepts:
        concepts = start.concept_names
    shape = form.shape if form else (3, *[side or own_side(table, column, folder, largest_side)] * 2)
    found = attributed_images(table, column, folder, target, concepts or None, shape, progress=True)
    return ConceptData(found.images, found.labels, found.concepts)


def _finish(job: Job, model: ConceptModel) -> TextResult:
    from neurorules.learn.concepts.summary import summary_on
    from neurorules.models.data import DataFile

    if job.output is not None and job.output.suffix.lower() in (".nr", ".pl"):
        write_text(job.output, str(model.program))
    elif job.output is not None:
        model.save(job.output)
    assert model.summary is not None
    lines = f"Held out of training: {model.summary}".split("\n")
    content = model.summary.as_dict() | {"validation_accuracy": model.summary.accuracy, "test_accuracy": None}
    if job.test is not None:
        tested = summary_on(model, DataFile(job.test, table_layout()))
        lines += f"On {job.test}: {tested}".split("\n")
        content |= tested.as_dict() | {"test_accuracy": tested.accuracy}
    rules = model._rules
    gated = sum(map(rules.is_gated, rules.rules))
    content |= {
        "rules": len(rules.rules),
        "gated_rules": gated,
        "program": str(model.program),
        "output": job.output,
    }
    # With no file to write, all that is printed is a program that can be saved as it is.
    lines = list(map(comment, lines)) if job.output is None else [*lines, f"Model: {job.output}"]
    return TextResult("\n".join([str(model.program), *lines]), content)
