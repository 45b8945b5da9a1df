"""Data-parallel training under `torchrun`. In a lone process, everything here does nothing."""

from __future__ import annotations

import atexit
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn

from neurorules.nn.devices import under_torchrun


@dataclass(frozen=True)
class ProcessGroup:
    """The processes that train one model. All must call each method, and in the same order."""

    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes files and shows progress."""
        return self.rank == 0

    def share(self, batch: Tensor) -> Tensor:
        """This process's part of a batch of indices that all of them hold."""
        return batch[self.rank :: self.size]

    def from_leader(self, values: Tensor) -> Tensor:
        """The leader's tensor. The others pass one of the same shape and type."""
        if self.size > 1:
            values = values.detach().clone(memory_format=torch.contiguous_format)
            distributed.broadcast(values, src=0)
        return values

    @torch.no_grad()
    def synchronise(self, module: nn.Module) -> None:
        """Give every process the leader's weights, and its buffers such as batch statistics."""
        for tensor in (*module.parameters(), *module.buffers()) if self.size > 1 else ():
            tensor.copy_(self.from_leader(tensor))

    def total(self, value: float) -> float:
        """The sum over all processes."""
        if self.size == 1:
            return value
        summed = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(summed)
        return summed.item()

    def average_gradients(self, parameters: Iterable[nn.Parameter], weight: float | None = None) -> None:
        """Call it between `backward` and `step`. `weight` is this process's part of the batch, if uneven."""
        if self.size == 1:
            return
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in trained]
        # One message for all: its latency costs more than its length.
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        distributed.all_reduce(flat.mul_(1 / self.size if weight is None else weight))
        parts = flat.split([parameter.numel() for parameter in trained])
        for parameter, gradient, part in zip(trained, gradients, parts, strict=True):
            parameter.grad = gradient.copy_(part.view(parameter.shape))


def join_group() -> ProcessGroup:
    """The process group that is open, else the one that `torchrun` describes, else a group of one."""
    if not distributed.is_available():
        return ProcessGroup()
    if not distributed.is_initialized():
        if not under_torchrun():
            return ProcessGroup()
        distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        atexit.register(_leave)
    return ProcessGroup(distributed.get_rank(), distributed.get_world_size())


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
