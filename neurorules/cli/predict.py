"""`neurorules predict`"""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from neurorules.cli.output import FILE, emit_json, json_option, note, output_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.errors import DataError
from neurorules.files import check_destination, replacing
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.models.protocol import Bound, Predictions
from neurorules.words import percent


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@output_option("the CSV")
@target_option
@reading_options
@json_option
def predict(model: Path, data: Path, output: Path | None, target: str | None, as_json: bool) -> None:
    """Print CSV with the prediction and each class's probability, one line for each row of DATA.

    DATA needs only the columns that MODEL reads, in any order. If it has the target too, the accuracy
    goes to standard error.
    """
    if output is not None:
        check_destination(output, model, data)
    bound = as_model(model).bind_in_parts(DataFile(data, table_layout()), target=target)
    parts: Iterable[Predictions] = _scored(bound)
    if as_json:
        parts = list(parts)
    pieces = (part.csv(header=not number).encode() for number, part in enumerate(parts))
    if output is not None:
        with replacing(output) as file:
            file.writelines(pieces)
    elif not as_json:
        # Nothing is printed until the last row has been read, so that bad input leaves no half result.
        with tempfile.SpooledTemporaryFile(2**24) as spool:
            for piece in pieces:
                spool.write(piece)
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout.buffer)
    if as_json:
        emit_json(_joined(list(parts)).as_dict())


def _joined(parts: list[Predictions]) -> Predictions:
    extras = {name: np.concatenate([part.extras[name] for part in parts]) for name in parts[0].extras}
    return Predictions(parts[0].classes, np.concatenate([part.probabilities for part in parts]), extras)


def _scored(parts: Iterable[Bound]) -> Iterator[Predictions]:
    """After the last part, the accuracy goes to standard error."""
    right = labelled = 0
    for part in parts:
        yield part.predictions
        with suppress(DataError):  # labels that cannot be read are no reason to withhold predictions
            if (labels := part.labels) is not None:
                right += int((part.predictions.places == labels).sum())
                labelled += int((labels >= 0).sum())
    if labelled:
        note(f"Accuracy: {percent(right / labelled)} ({right:,} of {labelled:,} labelled {part.unit}s)")
