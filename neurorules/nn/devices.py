"""Where a network runs, and in which mode."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from neurorules.errors import SettingError


def as_device(device: str | torch.device | None) -> torch.device:
    """With None, CUDA where there is one. Under `torchrun`, plain `cuda` is this process's own GPU."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
        if chosen.type == "cuda" and chosen.index is None and under_torchrun():
            chosen = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise SettingError(f"device {device!r} cannot be used: {str(error).splitlines()[0]}") from None
    return chosen


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """A user may ask in the middle of training, so each part goes back to the mode that it had."""
    modes = [(part, part.training) for part in network.modules()]
    try:
        with torch.no_grad():
            network.eval()
            yield
    finally:
        for part, training in modes:
            part.training = training


def under_torchrun() -> bool:
    return {"RANK", "MASTER_ADDR"} <= os.environ.keys() and os.environ.get("WORLD_SIZE", "1") != "1"
