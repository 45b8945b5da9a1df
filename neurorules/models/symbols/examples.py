"""A symbol model on examples."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from neurorules.errors import DataError, SettingError
from neurorules.formats.images import checked_inputs, checked_labels, read_examples
from neurorules.formats.images.pictures import Pictures
from neurorules.formats.problog.checking import ExportCheck
from neurorules.language.matching import find_name
from neurorules.language.printer import wrap
from neurorules.language.vocabulary import Value, Vocabulary
from neurorules.models.curve import Curve, accuracy, coverage, measure, most_useful_first, spread
from neurorules.models.data import as_file, naming
from neurorules.models.findings import Findings, Gallery, Mistake, Reading, RuleLine, Section, Wording
from neurorules.models.protocol import Bound, Model, Predictions
from neurorules.models.sentences import definitions, probability_of
from neurorules.models.symbols.exports import check_readings
from neurorules.models.symbols.rules import SymbolRules
from neurorules.tabular.counterfactual import Change
from neurorules.tabular.explain import SILENT, RowExplanation
from neurorules.tabular.model import most_probable
from neurorules.tabular.rows import shown
from neurorules.words import counted, listed

if TYPE_CHECKING:
    from neurorules.models.symbols.model import SymbolModel

# Both engines take tens of milliseconds an example, so a large file is checked on an even spread of it.
MAX_CHECKED = 500

_SAMPLES = 10
_MOST_SAMPLES = 400
_WORDING = Wording(
    title="Symbols and rules",
    support=Markup(
        "<em>Support</em> counts the examples on which a rule fires, given the likeliest symbols."
    ),
    changes="With each comes the likeliest other symbol, for one input, that would put it right.",
)
_SYMBOLS = (
    "What the encoder reads as each symbol: an even spread from the surest to the least sure, each with its "
    "probability. Under a symbol stands its share of all images."
)


class SymbolExamples(Bound):
    """`data` is a file, the inputs, or a mapping with `inputs` and `labels`."""

    def __init__(self, model: Model, data: Any) -> None:
        self.model, self._data = model, data
        self.network: SymbolModel = model.subject
        if file := as_file(data):
            form, self.name = self.network._form, str(file.path)
            examples = read_examples(
                file.path,
                labelled=None,
                target=form.target,
                shape=form.shape,
                columns=form.columns,
                open_table=file.open_table,
            )
            self.inputs, self._labels = examples.inputs, examples.labels
            return
        arrays = data if isinstance(data, Mapping) else {"inputs": data}
        if "inputs" not in arrays:
            raise DataError("the data must hold its images under the key 'inputs', and any 'labels' beside")
        self.inputs = checked_inputs(arrays["inputs"], "inputs", images=False)
        self._labels = checked_labels(arrays["labels"], len(self), "labels") if "labels" in arrays else None

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def readings(self) -> np.ndarray:
        with naming(self._data):
            return self.network.predict_symbols(self.inputs)

    @cached_property
    def cells(self) -> np.ndarray:
        return self.readings.argmax(axis=2)

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.inputs)

    @property
    def is_lifted(self) -> bool:
        return self.network.table != self.network.program

    @cached_property
    def classes(self) -> Sequence[Value]:
        return tuple(dict.fromkeys([*self.network.classes, *(self._labels or ())]))

    @cached_property
    def labels(self) -> np.ndarray | None:
        places = {label: place for place, label in enumerate(self.classes)}
        return None if self._labels is None else np.array([places[label] for label in self._labels])

    def predict(self) -> Predictions:
        readings = self.readings
        with naming(self._data):
            return Predictions(self.network.classes, self.network.label_probabilities(readings))

    def explain(self, row: int, *, fixed: Collection[str] = ()) -> RowExplanation:
        """The change is the likeliest other symbol, for one input, that gives another label."""
        symbols, cell, decision = self.network.symbols, self.cells[row], self.predictions.places[row]
        names = [f"{self.pictures.noun} {slot}" for slot in range(1, len(cell) + 1)]
        held = [find_name(name, names) for name in fixed]
        if None in held:
            raise SettingError(
                f"cannot hold {[*fixed][held.index(None)]} fixed: the inputs are {listed(names)}"
            )
        rules = SymbolRules(self.network.program, self.classes)
        fired = np.flatnonzero(rules.said(cell[None])[:, 0] != SILENT)
        others = (each for each in self._other_readings(row) if each[0] not in held and each[2] != decision)
        change = next((Change({names[n]: symbols[new]}, self.classes[k]) for n, new, k in others), None)
        return RowExplanation(
            self.classes[decision],
            float(self.predictions.probabilities[row, decision]),
            tuple(str(rules.clauses[place]) for place in fired),
            {name: symbols[symbol] for name, symbol in zip(names, cell, strict=True)},
            change,
            proved=change is not None,
        )

    def check_export(self, to: str) -> tuple[str, ExportCheck]:
        text, sample = self.model.export(to), self.inputs[spread(len(self), MAX_CHECKED)]
        with naming(self._data):
            return text, check_readings(self.network, self.network.predict_symbols(sample), text, to)

    def findings(self, mistakes: Sequence[int]) -> Findings:
        network, labels = self.network, self.labels
        rules = SymbolRules(network.program, self.classes)
        said = rules.said(self.cells)
        curve, wording = None if labels is None else self._curve(rules, said, labels), _WORDING
        texts = {"The program": str(network.program)}
        texts["The program, as ProbLog loads it"] = self.model.export("problog")
        if self.is_lifted:
            texts["The rules as they were learned, which the law replaced"] = str(network.table)
        if curve and self.is_lifted:
            table = f"The law replaced a table of {counted(curve.points[-1].size, 'learned rule')}."
            wording = replace(
                wording, curve=f"{table} This is that table, cut down to its most useful rules."
            )
        galleries = tuple(map(self._gallery, range(len(network.symbols))))
        return Findings(
            target=rules.interface.goal.name,
            size={
                "rule": sum(not rules.is_default(each) for each in rules.clauses),
                "symbol": len(galleries),
            },
            rules=tuple(
                RuleLine(
                    rules.sentence(clause, self.pictures.noun),
                    wrap(clause),
                    rules.concluded(clause),
                    probability_of(clause),
                    coverage(own, labels),
                    is_fallback=rules.is_default(clause),
                )
                for clause, own in zip(rules.clauses, said, strict=True)
            ),
            definitions=definitions(network.program, Vocabulary(()), rules.clauses),
            texts=texts,
            curve=curve,
            mistakes=() if labels is None else tuple(self._mistake(each, said, labels) for each in mistakes),
            sections=(Section("Symbols", _SYMBOLS, galleries=galleries),),
            wording=wording,
        )

    def _reading(self, example: int, slot: int) -> Reading:
        symbol = self.cells[example, slot]
        chance = float(self.readings[example, slot, symbol])
        return Reading(self.pictures.address(example, slot), self.network.symbols[symbol], chance)

    def _gallery(self, symbol: int) -> Gallery:
        places = np.argwhere(self.cells == symbol)
        ranked = places[np.argsort(-self.readings[self.cells == symbol, symbol], kind="stable")]
        count = max(1, min(_SAMPLES, _MOST_SAMPLES // len(self.network.symbols)))
        samples = tuple(self._reading(*place) for place in ranked[spread(len(ranked), count)])
        return Gallery(self.network.symbols[symbol], f"{len(places) / self.cells.size:.1%}", samples)

    def _curve(self, rules: SymbolRules, said: np.ndarray, labels: np.ndarray) -> Curve:
        """A law cannot be cut down, so there the curve is that of the rules which it replaced."""
        if self.is_lifted:
            rules = SymbolRules(self.network.table, self.classes)
            said = rules.said(self.cells)
        defaults = {place for place, clause in enumerate(rules.clauses) if rules.is_default(clause)}
        right_without = rules.predictions(self.readings, defaults) == labels
        order = [place for place in most_useful_first(said, right_without, labels) if place not in defaults]
        curve = measure(
            order, lambda kept: accuracy(rules.predictions(self.readings, {*kept, *defaults}), labels)
        )
        if not self.is_lifted:
            return curve
        return Curve(
            tuple(replace(each, added=()) for each in curve.points), accuracy(self.predictions.places, labels)
        )

    def _mistake(self, example: int, said: np.ndarray, labels: np.ndarray) -> Mistake:
        mistake = Mistake(
            tuple((np.flatnonzero(said[:, example] != SILENT) + 1).tolist()),
            remark=f"No other symbol for one {self.pictures.noun} makes the label likely.",
            readings=tuple(self._reading(example, slot) for slot in range(self.cells.shape[1])),
        )
        for slot, symbol, label in self._other_readings(example):
            if label == labels[example]:
                old, new = (shown(self.network.symbols[each]) for each in (self.cells[example, slot], symbol))
                chance = self.readings[example, slot, symbol]
                return replace(
                    mistake,
                    changes=((f"{self.pictures.noun} {slot + 1}", old, new),),
                    outcome=self.classes[label],
                    remark=f"The encoder gives that symbol a probability of {chance:.2g}.",
                )
        return mistake

    def _other_readings(self, example: int) -> list[tuple[int, int, int]]:
        """Each slot and other symbol in it that makes some label likely, with that label: likeliest first."""
        own = self.readings[example]
        options = np.argwhere(np.arange(own.shape[1]) != self.cells[example][:, None])
        options = options[np.argsort(-own[options[:, 0], options[:, 1]], kind="stable")]
        trials = np.repeat(own[None], len(options), axis=0)
        trials[np.arange(len(options)), options[:, 0]] = np.eye(own.shape[1])[options[:, 1]]
        chances = self.network.label_probabilities(trials)
        return np.column_stack([options, most_probable(chances)])[chances.max(axis=1) > 0.5].tolist()
