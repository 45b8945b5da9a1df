"""The settings of the concept learner."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal

from torch import nn

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.learn.training.loop import Schedule
from neurorules.models.concepts.model import ConceptModel
from neurorules.nn.encoders import RowEncoder
from neurorules.nn.tnorms import TNorm

_EMBEDDING_SIZES = {"joint": 16, "paper": 128}


@dataclass(frozen=True, kw_only=True)
class ConceptSettings(Schedule):
    """`learn_concepts` describes each."""

    encoder: nn.Module | None = field(default=None, repr=False)
    known: Program | None = None
    start: ConceptModel | None = field(default=None, repr=False)
    tolerance: float = 0.01
    recipe: Literal["joint", "paper"] = "joint"
    embedding_size: int | None = None
    tnorm: str | TNorm = "godel"
    temperature: float = 100.0
    intervention_rate: float = 0.25
    concept_weight: float = 1.0
    balance_concepts: bool = False
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipe not in _EMBEDDING_SIZES:
            raise SettingError(f"recipe must be 'joint' or 'paper', not {self.recipe!r}")
        if not isinstance(self.concept_weight, Real) or not 0 <= self.concept_weight < math.inf:
            raise SettingError(f"concept_weight must be a number from 0 up, not {self.concept_weight!r}")
        if not isinstance(self.encoder, nn.Module | None):
            raise SettingError(f"encoder must be a torch module, not a {type(self.encoder).__name__}")
        if not isinstance(self.tolerance, Real) or not 0 <= self.tolerance <= 1:
            raise SettingError(f"tolerance must be a share from 0 to 1, not {self.tolerance!r}")
        if not isinstance(self.known, Program | None):
            raise SettingError(
                f"known must be a Program, not a {type(self.known).__name__}: use neurorules.load"
            )
        if not isinstance(self.start, ConceptModel | None):
            raise SettingError(f"start must be a concept model, not a {type(self.start).__name__}")
        if self.start is not None and self.encoder is not None:
            raise SettingError("start has an encoder already, so pass no other")

    def completed(self) -> ConceptSettings:
        """With the defaults that depend on other settings filled in."""
        # The paper's rate suits its two small layers, and would wreck a pretrained encoder.
        encoder = self.start.network.encoder if self.start else self.encoder
        is_small = encoder is None or type(encoder) is RowEncoder or getattr(encoder, "frozen", False)
        size = _EMBEDDING_SIZES[self.recipe] if self.embedding_size is None else self.embedding_size
        return replace(
            self, embedding_size=size, learning_rate=self.learning_rate or (1e-2 if is_small else 1e-3)
        )
