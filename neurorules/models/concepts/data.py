"""A concept model's examples in a file: an `.npz` archive, or a table of image files or of numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neurorules.errors import DataError
from neurorules.formats.images.arrays import read_arrays
from neurorules.formats.images.folder import read_pixels, read_truths
from neurorules.formats.images.reading import image_columns
from neurorules.formats.tables import Table, encode_labels, has_labels
from neurorules.formats.tables.quantities import read_numbers
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.models.data import DataFile, naming
from neurorules.nn.graph_encoder import split_graphs

if TYPE_CHECKING:
    from neurorules.models.concepts.model import ConceptModel

_OPTIONAL = ("labels", "concepts", "concept_names", "edge_index", "batch")


@dataclass(frozen=True, eq=False)
class ConceptData:
    """The arguments of `learn_concepts`. A label of None is missing."""

    inputs: Any
    labels: Any = None
    concepts: Any = None
    concept_names: Sequence[str] | None = None

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Any]) -> ConceptData:
        """With `edge_index` and `batch`, as torch-geometric joins graphs, the `inputs` are their nodes'."""
        inputs, names = arrays["inputs"], arrays.get("concept_names")
        if "edge_index" in arrays:
            inputs = split_graphs(inputs, arrays["edge_index"], arrays.get("batch"))
        names = None if names is None else np.ravel(names).astype(str).tolist()
        return cls(inputs, arrays.get("labels"), arrays.get("concepts"), names)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in (".npz", ".npy")


def read_archive(path: Path, *required: str) -> ConceptData:
    arrays = read_arrays(path, ("inputs", *required), _OPTIONAL)
    shape = arrays["inputs"].shape
    if len(shape) == 4 and shape[1] > 4 and shape[3] in (1, 3, 4):
        arrays["inputs"] = np.moveaxis(arrays["inputs"], 3, 1)
    with naming(path):
        return ConceptData.of_arrays(arrays)


def read_for(model: ConceptModel, file: DataFile, target: str) -> ConceptData:
    """The inputs as the model takes them, with whichever labels and concepts the file has."""
    if is_archive(file.path):
        return read_archive(file.path)
    table, form = file.open_table(file.path), model._networks.form
    if form is None:
        raise DataError(f"{file.path}: this model's inputs cannot be read from a table: give an .npz archive")
    if len(form.shape) == 1:
        inputs = _numbers(table, model)
    else:
        column = image_columns(table, None, form.columns)[0]
        inputs = read_pixels(table, column, file.path.parent, form.shape, progress=True)
    present = {name: place for name in model.concept_names if (place := table.find(name)) is not None}
    concepts = read_truths(table, list(present.values())).set_axis(list(present), axis=1) if present else None
    return ConceptData(
        inputs,
        _labels(table, model, target),
        None if concepts is None else concepts.reindex(columns=model.concept_names),
    )


def _numbers(table: Table, model: ConceptModel) -> np.ndarray:
    """By the names that the model knows, or else the columns that are neither a concept nor a target."""
    if model.input_names:
        places = [table.position(name) for name in model.input_names]
    else:
        others = {table.find(name) for name in (*model.concept_names, *model.targets)}
        places = [place for place in range(len(table.header)) if place not in others]
    columns = [np.empty((len(table), 0))]
    for place in places:
        numbers = read_numbers(table, place).values
        if (unread := ~np.isfinite(numbers)).any():
            raise DataError(
                f"{table.place(place, unread)} is not a number, and the encoder reads only numbers"
            )
        columns.append(numbers[table.columns[place].codes])
    return np.column_stack(columns)


def _labels(table: Table, model: ConceptModel, target: str) -> list[Any] | None:
    vocabulary = Vocabulary((), Column(target, target, Kind.CATEGORICAL, model.class_names))
    if not has_labels(table, vocabulary):
        return None
    # Labels that cannot be read are no reason to withhold predictions.
    with suppress(DataError):
        if model.class_names == (0, 1):
            truths = read_truths(table, [table.position(target)]).iloc[:, 0]
            return [None if pd.isna(truth) else int(truth) for truth in truths]
        return [None if place < 0 else model.class_names[place] for place in encode_labels(table, vocabulary)]
    return None
