"""Where each probability comes from: the program's numbers, its parameters, networks or labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import cast

import numpy as np
import torch
from torch import Tensor

from neurorules.language.program import Program
from neurorules.language.syntax import Neural
from neurorules.logic.formula import Fixed, Group, Learned, Predicted
from neurorules.logic.weights import remainder
from neurorules.nn.program_layer.arguments import as_argument
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.networks import Calls, Kind


class WeightTable:
    """The layout of a table with a column for each example.

    The outcomes of the `i`-th group are in the rows from `first_rows[i]` on.
    """

    def __init__(
        self, program: Program, groups: Iterable[Group], learned: LearnedProbabilities | None
    ) -> None:
        fixed: list[float] = []
        calls: dict[Kind, tuple[int, Calls]] = {}
        places = []  # of each group: its part of the table, and its first row there
        for group in groups:
            match group.weights:
                case Fixed(probabilities):
                    places.append((0, len(fixed)))
                    fixed += (*probabilities, remainder(probabilities))
                case Learned(keys):
                    if learned is None or (row := learned.first_row(group.clause, keys)) is None:
                        raise program.source.error(
                            program.clauses[group.clause],
                            f"the layer has no parameter for {group.atoms[0]}",
                            "Parameters are made with the layer, so the program's own clauses must give "
                            "each key, as in t(_, X)::up(X) :- coin(X).",
                        )
                    places.append((1, row))
                case Predicted(name, inputs):
                    domain = cast(Neural, program.clauses[group.clause].heads[0].probability).domain
                    new = (2 + len(calls), Calls(name, domain))
                    part, each = calls.setdefault((name, len(inputs), domain), new)
                    places.append((part, each.place(tuple(map(as_argument, inputs))) * each.outcome_count))
        self.calls = [each for _, each in calls.values()]
        self.learns = any(part == 1 for part, _ in places)
        sizes = [len(fixed), learned.row_count if learned and self.learns else 0]
        sizes += [len(each.arguments) * each.outcome_count for each in self.calls]
        *starts, self.row_count = accumulate(sizes, initial=0)
        self.first_rows = np.array([starts[part] + row for part, row in places], dtype=np.int64)
        self._fixed = np.array(fixed)[:, None]

    def fill(self, predicted: Sequence[Tensor], learned: Tensor | None, size: int, like: Tensor) -> Tensor:
        """`predicted` has the table of each of `calls`."""
        shared = []
        if len(self._fixed) or not predicted:
            shared.append(torch.as_tensor(self._fixed, dtype=working_dtype(like.device), device=like.device))
        if learned is not None and self.learns:
            shared.append(learned[:, None])
        parts = [*(part.expand(-1, size) for part in shared), *predicted]
        return parts[0] if len(parts) == 1 else torch.cat(parts)
