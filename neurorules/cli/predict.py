"""`neurorules predict`"""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from itertools import chain
from pathlib import Path

import click
import numpy as np

from neurorules.cli.output import FILE, emit_json, json_option, note, output_option, target_option
from neurorules.cli.tables import reading_options, table_layout
from neurorules.errors import DataError
from neurorules.files import check_destination, check_ending, replacing
from neurorules.models.data import DataFile
from neurorules.models.loading import as_model
from neurorules.models.protocol import Bound, Predictions
from neurorules.tabular.scores import Scores, scores
from neurorules.words import counted, percent

# Probabilities that are held in memory to be scored, however long the table is.
_MOST_KEPT = 4_000_000


@click.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@output_option("the CSV")
@target_option
@reading_options
@json_option
def predict(model: Path, data: Path, output: Path | None, target: str | None, as_json: bool) -> None:
    """Print CSV with the prediction and each class's probability, one line for each row of DATA.

    DATA needs only the columns that MODEL reads, in any order. If it has the target too, the accuracy,
    AUC, log loss and calibration error go to standard error.
    """
    if output is not None:
        check_destination(output, model, data)
    bound = as_model(model).bind_in_parts(DataFile(data, table_layout()), target=target)
    first, tally = next(bound), _Tally()
    if output is not None:
        check_ending(output, "a table of predictions", ".csv")
    parts: Iterable[Predictions] = map(tally.add, chain([first], bound))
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
    figures = tally.figures()
    if tally.labelled:
        note(tally.text(figures, first))
    if as_json:
        emit_json(_joined(list(parts)).as_dict() | figures)


def _joined(parts: list[Predictions]) -> Predictions:
    extras = {name: np.concatenate([part.extras[name] for part in parts]) for name in parts[0].extras}
    return Predictions(parts[0].classes, np.concatenate([part.probabilities for part in parts]), extras)


@dataclass
class _Tally:
    """The labelled examples so far. All are counted, and the first are kept to score their probabilities."""

    right: int = 0
    labelled: int = 0
    kept: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)

    def add(self, part: Bound) -> Predictions:
        predictions = part.predictions
        with suppress(DataError):  # labels that cannot be read are no reason to withhold predictions
            if (labels := part.labels) is not None:
                if not part.selection and self.labelled * len(predictions.classes) < _MOST_KEPT:
                    self.kept.append(part.labelled())
                self.right += int((predictions.places == labels).sum())
                self.labelled += int((labels >= 0).sum())
        return predictions

    def figures(self) -> dict[str, float | None]:
        found = dict.fromkeys(each.name for each in fields(Scores))
        if self.kept:
            found = asdict(scores(*map(np.concatenate, zip(*self.kept, strict=True))))
        return found | {"accuracy": self.right / self.labelled if self.labelled else None}

    def text(self, figures: dict[str, float | None], first: Bound) -> str:
        counts = f"{self.right:,} of {counted(self.labelled, f'labelled {first.unit}')}"
        named = {"AUC": "auc", "log loss": "log_loss", "calibration error": "calibration_error"}
        line = ", ".join(
            f"{name} {figures[key]:.3f}" for name, key in named.items() if figures[key] is not None
        )
        scored = sum(len(labels) for _, labels in self.kept)
        extent = f" (on the first {scored:,})" if scored < self.labelled else ""
        remark = first.selection or f"Probabilities: {line}{extent}"
        return f"Accuracy: {percent(self.right / self.labelled)} ({counts})\n{remark}"
