"""Gradient descent that can be repeated, interrupted and resumed."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, NamedTuple, TypeVar, cast

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.learn.run import Run, require_count
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.distributed import ProcessGroup, join_group
from neurorules.nn.devices import device_of

_WEIGHT_DECAY = 4e-5
# Small data would otherwise get too few steps in an epoch for `patience` to mean anything.
_FEWEST_STEPS = 8
_SMALLEST_BATCH = 16
_LEAST_GAIN = 1e-4

_Settings = TypeVar("_Settings")


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make the block repeatable, with gradients on, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), torch.enable_grad():
        torch.default_generator.manual_seed(int(seed))
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(int(seed))
        yield


@dataclass(eq=False)
class Trainer:
    """A module with its optimiser. Whatever else a resumed run needs, the caller keeps in `state`.

    With `clip`, longer gradients are shortened to that norm.
    """

    module: nn.Module
    optimiser: torch.optim.Optimizer
    group: ProcessGroup = field(default_factory=ProcessGroup)
    clip: float | None = None
    state: dict[str, Any] = field(default_factory=dict)

    def steps(
        self, title: str, count: int, run: Run, checkpoint: Checkpoint | None = None, *, save_every: int = 1
    ) -> Iterator[int]:
        """Count up to `count` from where the checkpoint stopped, saving after the caller's work on a step."""
        saved = checkpoint and checkpoint.load(title)
        start = self._restore(saved) if saved else 0
        self.group.synchronise(self.module)
        with (run if self.group.leads else Run()).bar(title, count - start) as advance:
            for step in range(start, count):
                yield step
                advance()
                if checkpoint and ((step + 1) % save_every == 0 or step + 1 == count):
                    checkpoint.save(title, self._snapshot(step + 1))
        self.group.synchronise(self.module)
        self.module.zero_grad()

    def batches(self, examples: int, size: int, count: int) -> Iterator[Tensor]:
        """So many full batches of indices, shuffled afresh for each pass."""
        self.state.pop("waiting", None)
        return (self.next_batch(examples, size) for _ in range(count))

    def next_batch(self, examples: int, size: int) -> Tensor:
        waiting = self.state.get("waiting", torch.empty(0, dtype=torch.long))
        while len(waiting) < size:
            waiting = torch.cat([waiting, torch.randperm(examples)])
        self.state["waiting"] = waiting[size:]
        return waiting[:size]

    def update(self, loss: Tensor, share: float | None = None) -> None:
        """One step down the gradient. `share` is this process's part of the batch, if the parts differ."""
        if self.group.total(float(not loss.isfinite())):
            raise DataError(
                "training diverged: the loss is NaN or infinite; "
                "check the scale of the inputs, or try a lower learning rate"
            )
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        self.optimiser.zero_grad()
        loss.backward()
        self.group.average_gradients(weights, share)
        if self.clip is not None:
            nn.utils.clip_grad_norm_(weights, self.clip, foreach=True)
        self.optimiser.step()

    def scale_rates(self, factor: float) -> None:
        """Set each learning rate to this multiple of its first value."""
        for group in self.optimiser.param_groups:
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * factor

    def _snapshot(self, step: int) -> tuple[Any, ...]:
        device = device_of(self.module)
        random = torch.get_rng_state(), torch.cuda.get_rng_state(device) if device.type == "cuda" else None
        return step, self.module.state_dict(), self.optimiser.state_dict(), self.state, *random

    def _restore(self, snapshot: tuple[Any, ...]) -> int:
        step, weights, optimiser, state, random, cuda_random = snapshot
        self.module.load_state_dict(weights)
        self.optimiser.load_state_dict(optimiser)
        # A fused step walks a weight and its moments in memory order, so they must share their layout.
        for weight, moments in self.optimiser.state.items():
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = torch.empty_like(weight).copy_(moments[name])
        self.state.update(state)
        torch.set_rng_state(random)
        if cuda_random is not None and (device := device_of(self.module)).type == "cuda":
            torch.cuda.set_rng_state(cuda_random, device)
        return step


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Training by epochs, until the loss on the `validation` share has not fallen for `patience` of them."""

    epochs: int = 500
    patience: int = 15
    batch_size: int = 256
    learning_rate: float | None = 5e-3
    validation: float = 0.125

    def __post_init__(self) -> None:
        for name in ("epochs", "patience", "batch_size"):
            require_count(name, getattr(self, name), 1)
        rate = self.learning_rate
        if rate is not None and not (isinstance(rate, Real) and 0 < rate < math.inf):
            raise SettingError(f"learning_rate must be a number above 0, not {rate!r}")
        if not isinstance(self.validation, Real) or not 0 <= self.validation < 1:
            raise SettingError(f"validation must be a share from 0 up to 1, not {self.validation!r}")


def settings_from(kind: type[_Settings], arguments: Mapping[str, Any]) -> _Settings:
    """The settings among a public function's arguments."""
    return kind(**{each.name: arguments[each.name] for each in fields(cast(Any, kind))})


class Epoch(NamedTuple):
    """The mean loss of one pass. `validation` is None where no example was held out."""

    training: float
    validation: float | None


class Split(NamedTuple):
    training: Tensor
    validation: Tensor


def hold_out(count: int, validation: float) -> Split:
    # Batch normalisation needs two examples in each process.
    if count < (fewest := 2 * join_group().size):
        raise DataError(f"learning needs at least {fewest} examples, not {count}")
    order, held = torch.randperm(count), min(round(validation * count), count - fewest)
    return Split(order[held:], order[:held])


@dataclass(frozen=True, eq=False)
class EarlyStopping:
    """`plain` is the DCR paper's optimiser: Adam with the decay in the loss, and gradients as they come.

    With `finetune` the rate falls evenly to zero, and the module stays as it came unless an epoch beats it.
    """

    schedule: Schedule
    split: Split
    run: Run
    checkpoint: Checkpoint | None
    plain: bool = False
    finetune: bool = False

    def train(self, title: str, module: nn.Module, loss_of: Callable[[Tensor], Tensor]) -> list[Epoch]:
        """Lower the loss of batches of indices. `module` ends at its best epoch, in evaluation mode."""
        schedule, trainer, first_seed = self.schedule, self._trainer(module), self._shared_seed()
        state = trainer.state
        state.update(history=[], best=math.inf, weights=module.state_dict(), waited=0)
        if self.finetune and (before := self._validate(trainer, loss_of)) is not None:
            state.update(best=before, weights=copy.deepcopy(module.state_dict()))
        for epoch in trainer.steps(title, schedule.epochs, self.run, self.checkpoint):
            if state["waited"] == schedule.patience:
                break
            if self.finetune:
                trainer.scale_rates(1 - epoch / schedule.epochs)
            seed = first_seed + 2 * epoch
            with seeded((seed + 1 + 2 * schedule.epochs * trainer.group.rank) % 2**32, device_of(module)):
                training = self._pass(trainer, loss_of, torch.Generator().manual_seed(seed))
                validation = self._validate(trainer, loss_of)
            state["history"].append((training, validation))
            loss = training if validation is None else validation
            state["waited"] = 0 if loss < state["best"] - _LEAST_GAIN else state["waited"] + 1
            if loss < state["best"]:
                state.update(best=loss, weights=copy.deepcopy(module.state_dict()))
            # As in the paper, the rate drops tenfold once two thirds of the patience are spent.
            if state["waited"] and state["waited"] == 2 * schedule.patience // 3:
                trainer.optimiser.param_groups[0]["lr"] /= 10
        module.load_state_dict(state["weights"])
        module.eval().zero_grad()
        return [Epoch(*epoch) for epoch in state["history"]]

    def _trainer(self, module: nn.Module) -> Trainer:
        assert self.schedule.learning_rate is not None
        weights = [parameter for parameter in module.parameters() if parameter.requires_grad]
        method = torch.optim.Adam if self.plain else torch.optim.AdamW
        optimiser = method(weights, self.schedule.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True)
        # A confident mistake of a rule gives a huge gradient.
        return Trainer(module, optimiser, join_group(), clip=None if self.plain else 1.0)

    def _shared_seed(self) -> int:
        seed, group = int(torch.randint(2**31, ())), join_group()
        own = torch.tensor([seed, len(self.split.training)])
        if group.total(float(not torch.equal(group.from_leader(own), own))):
            raise DataError("under torchrun, every process must pass all the examples and the same seed")
        return seed

    def _pass(self, trainer: Trainer, loss_of: Callable[[Tensor], Tensor], order: torch.Generator) -> float:
        trainer.module.train()
        indices, group, total = self.split.training, trainer.group, 0.0
        size = min(self.schedule.batch_size, max(_SMALLEST_BATCH, len(indices) // _FEWEST_STEPS))
        steps = min(math.ceil(len(indices) / size), len(indices) // (2 * group.size))
        for batch in indices[torch.randperm(len(indices), generator=order)].tensor_split(steps):
            loss = loss_of(share := group.share(batch))
            total += loss.item() * len(share)
            trainer.update(loss, len(share) / len(batch))
        group.synchronise(trainer.module)
        return group.total(total) / len(indices)

    @torch.no_grad()
    def _validate(self, trainer: Trainer, loss_of: Callable[[Tensor], Tensor]) -> float | None:
        if not len(self.split.validation):
            return None
        trainer.module.eval()
        batches = trainer.group.share(self.split.validation).split(self.schedule.batch_size)
        total = sum(loss_of(batch).item() * len(batch) for batch in batches if len(batch))
        return trainer.group.total(total) / len(self.split.validation)
