"""What a user says about the rules to look for, as in Popper's `bias.pl`."""

from __future__ import annotations

from dataclasses import dataclass, field

from neurorules.language.syntax import Signature


@dataclass(frozen=True, kw_only=True)
class Bias:
    """Whatever is None or left out is free, or is inferred from the facts.

    `inputs` has the argument positions that must be bound when a predicate is called.
    """

    head: Signature | None = None
    body: tuple[Signature, ...] | None = None
    types: dict[Signature, tuple[str, ...]] = field(default_factory=dict)
    inputs: dict[Signature, frozenset[int]] = field(default_factory=dict)
    max_vars: int | None = None
    max_body: int | None = None
    recursion: bool = True
