"""A concept model on examples."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from neurorules.formats.problog.checking import ExportCheck
from neurorules.formats.tables import Table, as_table
from neurorules.language.vocabulary import Value
from neurorules.models.concepts import arguments
from neurorules.models.concepts.data import ConceptData, read_for
from neurorules.models.concepts.explain import ConceptExplanation, explain_example
from neurorules.models.concepts.exports import check_readings
from neurorules.models.concepts.inference import Decisions
from neurorules.models.concepts.networks import BATCH, Perception
from neurorules.models.curve import spread
from neurorules.models.data import as_file, naming
from neurorules.models.findings import Findings
from neurorules.models.protocol import Bound, Predictions
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram

if TYPE_CHECKING:
    from neurorules.models.concepts.adapter import ConceptAdapter

# The engines take milliseconds for each literal of each example, so a large file is checked on a spread.
_MOST_CHECKED = 500
_MOST_CHECKED_LITERALS = 20_000


class ConceptExamples(Bound):
    """`data` is a file, the inputs, or a mapping with `inputs` and any of `labels` and `concepts`.

    A multi-label model needs a `target` for all but the check of its export.
    """

    model: ConceptAdapter

    def __init__(self, model: ConceptAdapter, data: Any, target: str | None) -> None:
        self.model, self.subject, self.rules = model, model.subject, model.concept_program
        self._source, self._target = data, target
        label = self.subject.targets[0 if target is None else self.place]
        if file := as_file(data):
            self.name, self._data = str(file.path), read_for(self.subject, file, label)
        elif isinstance(data, Mapping) and "inputs" in data:
            self._data = ConceptData.of_arrays(data)
        else:
            self._data = ConceptData(data)
        with naming(data):
            self.inputs = self.subject._inputs(self._data.inputs)

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def place(self) -> int:
        """The target's, among the model's."""
        return self.rules.target_place(self._target)

    @cached_property
    def features(self) -> Tensor:
        with naming(self._source):
            batches = [batch.cpu() for batch in self.subject._networks.feature_batches(self.inputs)]
        return torch.cat(batches) if batches else torch.empty(0)

    @cached_property
    def read(self) -> Perception:
        return self.corrected(np.full((len(self), len(self.rules.concepts)), np.nan))

    def corrected(self, known: np.ndarray, examples: np.ndarray | None = None) -> Perception:
        """What the networks read in these examples, or in all, where `known` is not NaN."""
        rows = torch.arange(len(self)) if examples is None else torch.from_numpy(examples)
        batches = (self.features[batch] for batch in rows.split(BATCH) if len(batch))
        return self.subject._networks.perceive(batches, torch.from_numpy(known).float())

    def decide(self, read: Perception) -> Decisions:
        return self.subject._decisions(read).of_target(self.place)

    @cached_property
    def decisions(self) -> Decisions:
        return self.decide(self.read)

    def predict(self) -> Predictions:
        return self.decisions.as_predictions(self.rules.classes)

    def firing(self, examples: np.ndarray | slice) -> np.ndarray:
        """The probability that each of `rules.rules` gives each class: (examples, rules, classes)."""
        return self.subject._inference.firing(self.read.truths[examples], self.read.scores[examples])

    @cached_property
    def concepts(self) -> np.ndarray | None:
        """The true concepts in the model's order, with NaN where one is not labelled."""
        if (given := self._data.concepts) is None:
            return None
        names = self._data.concept_names or arguments.column_names(given)
        with naming(self._source):
            width = len(names or self.rules.concepts)
            known = arguments.as_degrees("concepts", given, len(self), width, gaps=True).numpy()
        if names is not None and set(names) & set(self.subject.concept_names):
            columns = arguments.checked_names("concept_names", names, width, "")
            return pd.DataFrame(known, columns=columns).reindex(columns=self.subject.concept_names).to_numpy()
        return known if width == len(self.rules.concepts) else None

    @cached_property
    def classes(self) -> Sequence[Value]:
        unseen = (label for label in self._labels or () if label is not None)
        return tuple(dict.fromkeys([*self.rules.classes, *unseen]))

    @cached_property
    def labels(self) -> np.ndarray | None:
        places = {label: place for place, label in enumerate(self.classes)}
        if self._labels is None:
            return None
        return np.array([-1 if label is None else places[label] for label in self._labels])

    @cached_property
    def _labels(self) -> Sequence[Value | None] | None:
        given, targets = self._data.labels, self.subject.targets
        if given is None or (isinstance(given, list) and any(label is None for label in given)):
            return given
        with naming(self._source):
            if self.subject.multilabel and arguments.has_many_labels(given):
                given = arguments.in_order("labels", given, targets)
                given = arguments.as_degrees("labels", given, len(self), len(targets))[:, self.place] > 0.5
            return arguments.label_values(given, len(self))

    def explain(self, row: int, *, fixed: Collection[str] = ()) -> ConceptExplanation:
        return explain_example(self, row, fixed)

    def findings(self, mistakes: Sequence[int]) -> Findings:
        from neurorules.models.concepts.findings import ConceptFindings

        return ConceptFindings(self).findings(mistakes)

    def guarded(self) -> tuple[TableProgram, Rows]:
        """The Boolean concepts that the networks read, and each gate's likeliest class."""
        cells = dict(
            zip(self.rules.concepts, (self.read.truths > 0.5).T.numpy().astype(np.int8), strict=True)
        )
        for gate, choice in zip(
            self.rules.gates, self.subject._inference.choices(self.read.scores), strict=True
        ):
            cells[gate.predicate] = choice.argmax(dim=1).numpy().astype(np.int32)
        decider = self.model.guarded(target=self.rules.targets[self.place])
        return decider, Rows(decider.vocabulary, cells, len(self))

    @cached_property
    def readings(self) -> Table:
        """The rows of `guarded` as a table, with the labels."""
        rows = self.guarded()[1]
        columns: dict[str, list[Value | None]] = {
            c.name: [c.values[code] for code in rows.cells[c.predicate]] for c in rows.vocabulary.columns
        }
        if self._labels is not None:
            columns[self.subject.targets[self.place]] = list(self._labels)
        return replace(as_table(columns), name=self.name)

    def check_export(self, to: str) -> tuple[str, ExportCheck]:
        literals = sum(len(clause.body) for clause in self.rules.program.clauses)
        count = min(_MOST_CHECKED, max(10, _MOST_CHECKED_LITERALS // (literals + 1)))
        rows, text = spread(len(self), count), self.model.export(to)
        return text, check_readings(
            self.subject._inference, self.read.truths[rows], self.read.scores[rows], text, to
        )
