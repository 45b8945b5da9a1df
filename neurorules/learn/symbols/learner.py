"""From raw inputs and labels to a symbol model."""

from __future__ import annotations

import copy
import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.files import PathLike
from neurorules.formats.images import ImageExamples, checked_inputs, checked_labels
from neurorules.language.naming import predicate_names
from neurorules.language.vocabulary import Value
from neurorules.learn.run import Learned, Run, require_count
from neurorules.learn.symbols.cells import Cells, count_cells, find_collapse
from neurorules.learn.symbols.discovery import ATTEMPTS, discover
from neurorules.learn.symbols.induction import Wording, induce
from neurorules.learn.symbols.training import BATCH, Examples, TaskHead, finetune
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.distributed import join_group
from neurorules.learn.training.loop import seeded, settings_from
from neurorules.models.encoders import InputForm
from neurorules.models.symbols.model import SymbolModel, SymbolSummary, label_order
from neurorules.nn.devices import as_device, device_of
from neurorules.nn.encoders import ImageEncoder, SymbolEncoder, count_features, read_symbols
from neurorules.tabular.model import most_probable

_DISCOVERY = "discovery"
_EPOCHS = 8
_STEPS = range(500, 10_001)


@dataclass(frozen=True, kw_only=True)
class SymbolSettings:
    """`learn_symbols` describes each."""

    symbols: int
    encoder: nn.Module | None = None
    epochs: int | None = None
    augment: bool | None = None
    lift: bool = True
    target: str = "label"
    symbol_name: str = "symbol"

    def __post_init__(self) -> None:
        require_count("symbols", self.symbols, 2)
        require_count("epochs", self.epochs, 1, optional=True)
        if not isinstance(self.encoder, nn.Module | None):
            raise SettingError(f"encoder must be a torch.nn.Module, not a {type(self.encoder).__name__}")

    @property
    def reads_images(self) -> bool:
        return self.encoder is None or isinstance(self.encoder, ImageEncoder)


def learn_symbols(
    inputs: Any,
    labels: Any,
    *,
    symbols: int,
    encoder: nn.Module | None = None,
    epochs: int | None = None,
    augment: bool | None = None,
    lift: bool = SymbolSettings.lift,
    target: str = SymbolSettings.target,
    symbol_name: str = SymbolSettings.symbol_name,
    seed: int = Run.seed,
    device: str | torch.device | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> SymbolModel:
    """Learn to read each input as one of so many `symbols`, and the rules that take symbols to the label.

    `inputs` is (examples, slots, [channels,] height, width), and `labels` has a number or a text for each
    example. No input has a label of its own. The method starts from Barbiero et al., *Interpretable
    Neural-Symbolic Concept Reasoning* (ICML 2023).

    `encoder` is your own network from a batch of inputs, of any shape, to a batch of features; a copy of it
    is trained. `augment` slightly turns and shifts the images, by default with our encoder only.
    `epochs` is 8 unless the examples are very few or very many. `lift` replaces the rules by their law,
    if they have one. `target` and `symbol_name` name the program's two predicates.
    `device` is CUDA where there is one. A run that is given the `checkpoint` file of a broken one resumes it.
    """
    settings = settings_from(SymbolSettings, locals())
    array = checked_inputs(inputs, "inputs", images=settings.reads_images)
    examples = ImageExamples(array, checked_labels(labels, len(array), "labels"))
    run = Run(seed=seed, device=device, checkpoint=checkpoint, progress=progress)
    return learn(examples, settings, run).model


def learn(images: ImageExamples, settings: SymbolSettings, run: Run) -> Learned[SymbolModel, SymbolSummary]:
    inputs, device = images.inputs, as_device(run.device)
    classes, examples = _examples(inputs, images.labels or [])
    if settings.symbols > (count := len(examples) * examples.slots):
        raise SettingError(f"{count:,} inputs cannot show {settings.symbols:,} different symbols")
    if settings.augment and inputs.ndim not in (4, 5):
        raise SettingError(f"augment needs images, but each input has the shape {inputs.shape[2:]}")
    head, reader = predicate_names([settings.target, settings.symbol_name])
    wording = Wording(head, reader, classes, int(settings.symbols))
    form = InputForm(
        inputs.shape[2:], float(inputs.min()), float(inputs.max()), images.columns, images.target
    )
    with seeded(run.seed, device):
        untrained = _symbol_encoder(settings.encoder, examples, form, wording.symbols, device)
        encoder, attempts = _train(untrained, examples, settings, run)
        distributions = read_symbols(encoder, examples.inputs).numpy()
        cells = count_cells(distributions.argmax(axis=-1), examples.labels.numpy(), len(classes))
        rules = induce(cells, wording, lift=settings.lift)
    for parameter in encoder.choice.parameters():
        parameter.data = parameter.data[rules.order]
    model = SymbolModel(encoder, rules.program, rules.table, form)
    predicted = most_probable(model.label_probabilities(distributions[..., rules.order]))
    right = np.array(model.classes, object)[predicted] == np.array(images.labels, object)
    summary = SymbolSummary(
        examples=len(right),
        symbols=len(rules.order),
        rules=len(rules.table.clauses) - 1,
        spurious=rules.spurious,
        accuracy=float(right.mean()),
        unseen=rules.unseen,
        attempts=attempts,
        collapse=_doubts(cells, [model.symbols[place] for place in np.argsort(rules.order)]),
        lift=rules.lift,
    )
    return Learned(replace(model, summary=summary), summary)


def _doubts(cells: Cells, names: list[Value]) -> tuple[str, ...]:
    findings = find_collapse(cells, len(names)).describe(names)
    for finding in findings:
        warnings.warn(f"the symbols are in doubt: {finding}", NeurorulesWarning, stacklevel=4)
    return tuple(findings)


def _examples(inputs: np.ndarray, labels: list[Value]) -> tuple[list[Value], Examples]:
    classes = sorted(set(labels), key=label_order)
    if len(classes) < 2:
        raise DataError(f"every example has the label {classes[0]!r}, so there is nothing to learn")
    if len(classes) > max(len(labels) // 2, 20):
        raise DataError(
            f"{len(labels):,} examples have {len(classes):,} different labels; rules need labels that recur"
        )
    if inputs.min() == inputs.max():
        raise DataError(f"every value of every input is {inputs.flat[0]:g}, so there is nothing to read")
    codes = {label: code for code, label in enumerate(classes)}
    return classes, Examples(torch.from_numpy(inputs), torch.tensor([codes[y] for y in labels]), len(classes))


def _steps(epochs: int | None, examples: int) -> int:
    steps = math.ceil((epochs or _EPOCHS) * examples / BATCH)
    return steps if epochs else min(max(steps, _STEPS[0]), _STEPS[-1])


def _symbol_encoder(
    network: nn.Module | None, examples: Examples, form: InputForm, symbols: int, device: torch.device
) -> SymbolEncoder:
    if network is None:
        network = ImageEncoder(form.shape, pixel_range=(form.lowest, form.highest))
        network.to(memory_format=torch.channels_last)
    else:
        network = copy.deepcopy(network)
    features = count_features(network.to(device), examples.inputs[:2, 0].to(device).float(), SettingError)
    return SymbolEncoder(network, features=features, symbols=symbols).to(device)


def _train(
    encoder: SymbolEncoder, examples: Examples, settings: SymbolSettings, run: Run
) -> tuple[SymbolEncoder, int]:
    """The trained encoder, and the attempts that finding its symbols took."""
    symbols, steps = encoder.choice.out_features, _steps(settings.epochs, len(examples))
    augment = settings.reads_images if settings.augment is None else settings.augment
    kept = Checkpoint(
        run.checkpoint, examples.inputs, examples.labels, str(encoder), steps, augment, run.seed
    )
    if (saved := kept.load(_DISCOVERY)) is None:
        with (run if join_group().leads else Run()).bar("Finding the symbols", ATTEMPTS) as advance:
            found, attempts = discover(encoder, examples, symbols, advance)
        encoder, head = found.encoder, found.head
        kept.save(_DISCOVERY, (attempts, encoder.state_dict(), head.state_dict(), torch.get_rng_state()))
    else:
        head = TaskHead(examples.slots, symbols, examples.classes).to(device_of(encoder))
        attempts, encoder_state, head_state, random_state = saved
        encoder.load_state_dict(encoder_state)
        head.load_state_dict(head_state)
        torch.set_rng_state(random_state)
    finetune(encoder, head, examples, steps, run, kept, augment=augment)
    return encoder, attempts
