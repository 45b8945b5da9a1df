"""The reasoner as the gate of a program: from truth degrees to logits among the classes."""

from __future__ import annotations

import torch
from torch import Tensor, nn

_FLOOR = 1e-6


class GateScores(nn.Module):
    """The logarithms of the reasoner's degrees, times `trust`, plus a linear `probe` times `probe_trust`.

    The reasoner learns slowly among many classes, and a linear model of the features then does better.
    The probe reads the last `probed` features. `degrees` is (batch, outputs). The scores are
    (batch, 1, outputs), or (batch, outputs, 2) where each output is a label of its own.
    """

    def __init__(self, outputs: int, *, multilabel: bool, probed: int = 0) -> None:
        super().__init__()
        self.yes_or_no = multilabel or outputs == 1
        self.trust = nn.Parameter(torch.ones(()))
        self.probe_trust = nn.Parameter(torch.zeros(()), requires_grad=False)
        self.probe = nn.Linear(probed, outputs).requires_grad_(False) if probed else None

    def forward(self, degrees: Tensor, features: Tensor) -> Tensor:
        shares = torch.stack([1 - degrees, degrees], dim=2) if self.yes_or_no else degrees[:, None]
        scores = self.trust * (shares.float() + _FLOOR).log()
        if self.probe is None:
            return scores
        return scores + self.probe_trust * self.probe(features[:, -self.probe.in_features :].float())[:, None]
