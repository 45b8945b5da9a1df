"""A trained encoder, followed by a program."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from neurorules.errors import DataError
from neurorules.files import PathLike
from neurorules.formats.images import checked_inputs, checked_labels, write_sheet
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.logic.align.interface import Interface, find_interface
from neurorules.logic.align.table import SymbolFunction, plain
from neurorules.logic.lift import Lift
from neurorules.models.encoders import InputForm, describe_network, on_scale, restore_network, weights_of
from neurorules.models.storage import ModelFile, damaged, read_model_file, write_model_file
from neurorules.nn.devices import as_device
from neurorules.nn.encoders import ImageEncoder, SymbolEncoder, read_symbols
from neurorules.tabular.model import most_probable

_SAMPLES = 12
_SAMPLED = 5_000


@dataclass(frozen=True)
class SymbolSummary:
    """`accuracy` is that of the encoder followed by the program, on the training examples.

    `rules` counts the learned rules before any lifting, and `spurious` those that were removed for want of
    support. `attempts` is above 1 where the encoder collapsed and was started again; `collapse` says
    what is still wrong with it. `unseen` estimates the share of new examples for which there is no rule.
    """

    examples: int
    symbols: int
    rules: int
    spurious: int
    accuracy: float
    unseen: float
    attempts: int
    collapse: tuple[str, ...]
    lift: Lift | None

    def as_dict(self) -> dict[str, Any]:
        lifted = self.lift is not None and self.lift.program is not None
        return vars(self) | {
            "collapse": list(self.collapse),
            "law": self.lift.law if self.lift and lifted else None,
            "lift": self.lift and self.lift.as_dict(),
        }

    def __str__(self) -> str:
        learned = f"{self.symbols} symbols and {self.rules:,} rules"
        removed = f"; {self.spurious:,} more had too little support" if self.spurious else ""
        lines = [f"Learned {learned} from {self.examples:,} examples{removed}."]
        if self.collapse:
            lines.append("The symbols are in doubt:")
            lines += [f"  {finding}" for finding in self.collapse]
        elif self.attempts > 1:
            lines.append(f"The symbols collapsed at first, and recovered at attempt {self.attempts}.")
        if self.lift is not None:
            lines.append(str(self.lift))
        if self.unseen >= 0.001:
            lines.append(f"About {self.unseen:.1%} of new examples will show symbols that no rule covers.")
        lines.append(f"Training accuracy of the encoder and the rules: {self.accuracy:.2%}")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class SymbolModel:
    """What `learn_symbols` returns. It predicts by running `program` on what `encoder` reads.

    `table` is the rules as they were learned. `program` is their law if they were lifted, and else the same.
    `encoder` gives one probability for each of `symbols`. `summary` is None for a model that was loaded.
    Inputs are arrays or tensors of shape (examples, slots, ...).
    """

    encoder: SymbolEncoder
    program: Program
    table: Program
    _form: InputForm
    summary: SymbolSummary | None = None

    _model_kind: ClassVar[str] = "symbols"

    def __repr__(self) -> str:
        slots, rules = len(self._interface.slots), len(self.program.clauses) - 1
        return f"<SymbolModel: {len(self.symbols)} symbols in {slots} slots, {rules} rules>"

    @property
    def symbols(self) -> tuple[Value, ...]:
        return tuple(map(plain, self._interface.declared))

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The labels that the program can give, in the order of `predict_proba`'s columns."""
        return tuple(sorted(map(plain, self._function.labels), key=label_order))

    def predict_symbols(self, inputs: Any) -> np.ndarray:
        """Each symbol's probability: (examples, slots, symbols). Any number of slots will do."""
        return read_symbols(self.encoder, torch.from_numpy(self._checked(inputs))).numpy()

    def predict_proba(self, inputs: Any) -> np.ndarray:
        """Each class's probability, as ProbLog gives it. What a row lacks of 1 lies on cells with no rule."""
        return self.label_probabilities(self.predict_symbols(inputs))

    def predict(self, inputs: Any) -> np.ndarray:
        """The most probable class of each example."""
        mixed = len({isinstance(label, str) for label in self.classes}) > 1
        classes = np.array(self.classes, dtype=object if mixed else None)
        return classes[most_probable(self.predict_proba(inputs))]

    def score(self, inputs: Any, labels: Any) -> float:
        """The share of examples whose label the encoder and the program get right."""
        predicted = self.predict(inputs).tolist()
        wanted = checked_labels(labels, len(predicted), "labels")
        return float(np.mean([ours == theirs for ours, theirs in zip(predicted, wanted, strict=True)]))

    def save(self, path: PathLike) -> None:
        """Write a `.nrm` file."""
        table = None if self.table == self.program else self.table
        network = describe_network(self.encoder, self._form)
        stored = ModelFile(self._model_kind, self.program, network, weights_of(self.encoder), table)
        write_model_file(path, stored)

    @classmethod
    def load(
        cls, path: PathLike, *, encoder: nn.Module | None = None, device: str | torch.device | None = None
    ) -> SymbolModel:
        """Read a `.nrm` file. For a model with your own `encoder`, pass a new one to take the weights."""
        return restored(read_model_file(path), encoder, device)

    def save_samples(self, path: PathLike, inputs: Any) -> None:
        """Write a PNG with a row for each symbol: images read as it, the surest first."""
        pool = self._checked(inputs)[:_SAMPLED]
        images = checked_inputs(pool, "inputs")
        images = images.reshape(-1, *images.shape[2:])
        chances = read_symbols(self.encoder, torch.from_numpy(pool)).flatten(0, 1).numpy()
        rows = {}
        for index, symbol in enumerate(self.symbols):
            own = np.flatnonzero(chances.argmax(axis=1) == index)
            ranked = own[np.argsort(-chances[own, index], kind="stable")]
            spread = np.linspace(0, 0.95 * len(own), min(_SAMPLES, len(own)), endpoint=False).astype(int)
            rows[f"{symbol}  ({len(own) / len(images):.1%})"] = images[ranked[spread]]
        write_sheet(path, rows)

    @cached_property
    def _interface(self) -> Interface:
        return find_interface(self.program)

    @cached_property
    def _function(self) -> SymbolFunction:
        return SymbolFunction(self._interface, self._interface.declared)

    def label_probabilities(self, distributions: np.ndarray) -> np.ndarray:
        if distributions.shape[1] != (slots := len(self._interface.slots)):
            raise DataError(f"the rules read {slots} inputs for each example, not {distributions.shape[1]}")
        labels = [plain(label) for label in self._function.labels]
        return self._function(distributions)[:, [labels.index(label) for label in self.classes]]

    def _checked(self, inputs: Any) -> np.ndarray:
        array = checked_inputs(inputs, "inputs", images=isinstance(self.encoder.network, ImageEncoder))
        if array.shape[2:] != self._form.shape:
            raise DataError(f"the model reads inputs of shape {self._form.shape}, not {array.shape[2:]}")
        return on_scale(array, self._form)


def restored(stored: ModelFile, encoder: nn.Module | None, device: str | torch.device | None) -> SymbolModel:
    if stored.kind != SymbolModel._model_kind:
        raise DataError(f"{stored.path} holds no symbol model: read it with neurorules.load_model")
    network, form = restore_network(stored, encoder)
    model = SymbolModel(network.to(as_device(device)), stored.program, stored.table or stored.program, form)
    if len(model.symbols) != (outputs := network.choice.out_features):
        raise damaged(stored.path, f"the program has {len(model.symbols)} symbols and the network {outputs}")
    return model


def label_order(label: Value) -> tuple[bool, Value]:
    return isinstance(label, str), label
