"""Gradient descent on the encoder, through an auxiliary task head."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.learn.run import Run
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.distributed import ProcessGroup, join_group
from neurorules.learn.training.loop import Trainer
from neurorules.nn.devices import device_of
from neurorules.nn.encoders import ImageEncoder, SymbolEncoder

_HIDDEN = 128
BATCH = 64

_ENCODER_RATE = 3e-3
_HEAD_RATE = 1e-2
_WEIGHT_DECAY = 0.05
_SPREAD = 0.1
_SAVE_EVERY = 250
_WARM_UP = 0.1  # of the steps
_LEAST_SHARE = 8  # examples for each process, so that batch statistics mean something
# Distortions that leave an image's symbol as it is.
_TURN = 0.2  # radians
_STRETCH = 0.1
_SHEAR = 0.1
_SHIFT = 0.14  # of half the side: two pixels in 28


class TaskHead(nn.Module):
    """A perceptron from one symbol in each slot to the label. It trains the encoder, and is then discarded.

    `choices` is (batch, slots, symbols), one-hot along its last axis.
    """

    def __init__(self, slots: int, symbols: int, classes: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.5 * torch.randn(slots, symbols, _HIDDEN))
        self.output = nn.Linear(_HIDDEN, classes)

    def forward(self, choices: Tensor) -> Tensor:
        """Logits of the label: (batch, classes)."""
        return self.output(self._embed(choices).sum(dim=1).relu())

    def alternatives(self, choices: Tensor, labels: Tensor) -> Tensor:
        """log P(label) if one slot held another symbol and the rest stayed: (batch, slots, symbols)."""
        own = self._embed(choices)
        others = own.sum(dim=1, keepdim=True) - own
        logits = self.output((others.unsqueeze(2) + self.embeddings).relu())
        wanted = labels.view(-1, 1, 1, 1).expand(*choices.shape, 1)
        return logits.log_softmax(dim=-1).gather(-1, wanted).squeeze(-1)

    def _embed(self, choices: Tensor) -> Tensor:
        return torch.einsum("bsk,skh->bsh", choices, self.embeddings)


@dataclass(frozen=True)
class Examples:
    """`inputs` is (examples, slots, ...), in its own number type. `labels` index the classes."""

    inputs: Tensor
    labels: Tensor
    classes: int

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def slots(self) -> int:
        return self.inputs.shape[1]

    def sample(self, count: int) -> Examples:
        chosen = torch.randperm(len(self))[:count]
        return Examples(self.inputs[chosen], self.labels[chosen], self.classes)


def explore(encoder: SymbolEncoder, head: TaskHead, examples: Examples, steps: int) -> None:
    """Train at a steady rate, with a mild push to keep every symbol in use."""
    trainer = _trainer(encoder, head, ProcessGroup())
    for chosen in trainer.batches(len(examples), BATCH, steps):
        logits, labels = _read_batch(encoder, examples, chosen)
        use = logits.softmax(dim=-1).mean(dim=(0, 1))
        trainer.update(task_loss(head, logits, labels) + _SPREAD * (use * (use + 1e-9).log()).sum())


def finetune(
    encoder: SymbolEncoder,
    head: TaskHead,
    examples: Examples,
    steps: int,
    run: Run,
    checkpoint: Checkpoint,
    *,
    augment: bool,
) -> None:
    """The long stage: one cycle of the learning rate. It does not assume that symbols are equally common."""
    trainer = _trainer(encoder, head, group := join_group())
    size = max(math.ceil(BATCH / group.size), _LEAST_SHARE) * group.size
    for step in trainer.steps("Training the encoder", steps, run, checkpoint, save_every=_SAVE_EVERY):
        left = 1 - step / steps
        trainer.scale_rates(min((step + 1) / (_WARM_UP * steps), 1.0, left / (1 - _WARM_UP)))
        chosen = group.share(group.from_leader(trainer.next_batch(len(examples), size)))
        # The distortions fade, so that training ends on images like those it will be asked about.
        distortion = min(1.0, 0.3 + 3 * left) if augment else 0.0
        trainer.update(task_loss(head, *_read_batch(encoder, examples, chosen, distortion)))


def task_loss(head: TaskHead, logits: Tensor, labels: Tensor) -> Tensor:
    """-log P(label), summed exactly over one slot's symbols while the other slots hold a Gumbel sample.

    This sum stands in for the straight-through gradient, which is too noisy for a law such as the sum
    modulo 10, where no slot says anything about the label on its own. The slots' estimates are averaged
    inside the logarithm. Outside it, one slot's bad sample would teach every other slot a wrong symbol.
    """
    choices = functional.gumbel_softmax(logits.detach(), hard=True)
    paths = logits.log_softmax(dim=-1) + head.alternatives(choices, labels)
    return math.log(logits.shape[1]) - paths.logsumexp(dim=(1, 2)).mean()


def _trainer(encoder: SymbolEncoder, head: TaskHead, group: ProcessGroup) -> Trainer:
    weights = [
        {"params": encoder.parameters(), "lr": _ENCODER_RATE, "weight_decay": _WEIGHT_DECAY},
        {"params": head.parameters(), "lr": _HEAD_RATE, "weight_decay": 0.0},
    ]
    return Trainer(nn.ModuleList([encoder, head]).train(), torch.optim.AdamW(weights, fused=True), group)


def _read_batch(
    encoder: SymbolEncoder, examples: Examples, chosen: Tensor, distortion: float = 0.0
) -> tuple[Tensor, Tensor]:
    """The logits of the chosen examples' symbols, (batch, slots, symbols), and their labels."""
    device = device_of(encoder)
    inputs = examples.inputs[chosen].flatten(0, 1).to(device).float()
    logits = training_logits(encoder, distort(inputs, distortion) if distortion else inputs)
    return logits.view(len(chosen), examples.slots, -1), examples.labels[chosen].to(device)


def training_logits(encoder: SymbolEncoder, inputs: Tensor) -> Tensor:
    """The logits, computed in bfloat16 where our own encoder runs on a CPU that has it in hardware."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    halved = isinstance(encoder.network, ImageEncoder) and inputs.is_cpu and native()
    with torch.autocast("cpu", torch.bfloat16, enabled=halved):
        features = encoder.features(inputs)
    return encoder.choice(features.float())


def distort(images: Tensor, strength: float = 1.0) -> Tensor:
    """Turn, stretch, shear and shift each of (batch, [channels,] height, width) by its own amount."""
    planes = images.unsqueeze(1) if images.dim() == 3 else images
    draws = strength * (2 * torch.rand(6, len(images), device=images.device) - 1)
    turn, across, down = _TURN * draws[0], 1 + _STRETCH * draws[1], 1 + _STRETCH * draws[2]
    top = torch.stack([across * turn.cos(), _SHEAR * draws[3] - turn.sin(), _SHIFT * draws[4]], dim=1)
    bottom = torch.stack([turn.sin(), down * turn.cos(), _SHIFT * draws[5]], dim=1)
    grid = functional.affine_grid(torch.stack([top, bottom], dim=1), list(planes.shape), align_corners=False)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False).view_as(images)
