"""Where a network runs."""

from __future__ import annotations

import os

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


def under_torchrun() -> bool:
    return {"RANK", "MASTER_ADDR"} <= os.environ.keys() and os.environ.get("WORLD_SIZE", "1") != "1"
