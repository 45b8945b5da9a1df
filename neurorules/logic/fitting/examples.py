"""What a program is fitted to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurorules.language.program import Program
from neurorules.language.syntax import Signature, Struct


class Observations(NamedTuple):
    """The examples that observe one atom, in rising order, and what each saw."""

    examples: NDArray[np.integer]
    truths: NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    """Independent worlds, each observed in part. `place` gives an example's file and line, for messages.

    `inputs` has the atoms that a table's row gives to the program, and `holds` says in which rows a
    condition on them is true. The likelihood is conditional on them. `rules` is the program in their
    spelling, clause for clause.
    """

    name: str
    count: int
    observed: Mapping[Struct, Observations]
    place: Callable[[int], str]
    inputs: Mapping[Signature, Sequence[Struct]] = field(default_factory=dict)
    holds: Callable[[Struct], NDArray[np.bool_]] | None = None
    rules: Program | None = None
