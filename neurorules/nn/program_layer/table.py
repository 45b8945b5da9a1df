"""Where each weight of a circuit comes from: the program's numbers, its parameters, networks or labels."""

from __future__ import annotations

from collections.abc import Collection
from itertools import accumulate
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.language.program import Program
from neurorules.language.syntax import Neural, Term
from neurorules.logic.circuit import Circuit
from neurorules.logic.formula import Fixed, Formula, Learned, Predicted
from neurorules.logic.weights import remainder
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.inputs import Batch, placeholders
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.networks import Calls


class WeightTable:
    """The layout of a table with a column for each example. `rows[i]` holds the circuit's `i`-th weight."""

    def __init__(
        self,
        program: Program,
        formula: Formula,
        circuit: Circuit,
        learned: LearnedProbabilities | None,
        labels: Collection[str],
    ) -> None:
        self._labels = frozenset(labels)
        fixed: list[float] = []
        calls: dict[tuple[str, int, tuple[Term, ...]], tuple[int, Calls]] = {}
        places = []  # of each variable: its part of the table, and its first row there
        for variable in circuit.variables:
            assert isinstance(variable, int)
            group = formula.groups[variable]
            match group.weights:
                case Fixed(probabilities):
                    places.append((0, len(fixed)))
                    fixed += (*probabilities, remainder(probabilities))
                case Learned(keys) if learned is not None:
                    places.append((1, learned.first_row(group.clause, keys)))
                case Predicted(name, arguments):
                    domain = cast(Neural, program.clauses[group.clause].heads[0].probability).domain
                    new = (2 + len(calls), Calls(name, domain))
                    part, call = calls.setdefault((name, len(arguments), domain), new)
                    places.append((part, call.first_row(arguments)))
        self.calls = [call for _, call in calls.values()]
        sizes = [len(fixed), learned.row_count if learned else 0, *(call.row_count for call in self.calls)]
        *starts, self.row_count = accumulate(sizes, initial=0)
        first_rows = np.array([starts[part] + row for part, row in places], dtype=np.int64)
        bounds = circuit.outcome_bounds
        self.rows = np.repeat(first_rows - bounds[:-1], np.diff(bounds)) + np.arange(bounds[0], bounds[-1])
        # Not a buffer, which `.float()` would round: 1e-300 would become 0.
        self._fixed = torch.tensor(fixed, dtype=torch.float64)[:, None]
        arguments = tuple(term for call in self.calls for terms in call.arguments for term in terms)
        self.placeholders = frozenset(name for term in arguments for name in placeholders(term))

    def fill(
        self, batch: Batch, networks: nn.ModuleDict, learned: LearnedProbabilities | None, like: Tensor
    ) -> tuple[Tensor, torch.dtype]:
        """The table, and the type that results should have: the widest among the networks and the layer."""
        working, result = working_dtype(like.device), torch.promote_types(like.dtype, torch.float32)
        predicted = []
        for call in self.calls:
            if call.name in self._labels:
                predicted.append(call.label_table(batch, working))
            else:
                outputs = call.run(networks[call.name], batch)
                predicted.append(call.table(outputs, working))
                result = torch.promote_types(result, outputs.dtype)
        shared = [self._fixed.to(like.device, working)] if self._fixed.numel() or not predicted else []
        if learned is not None:
            shared.append(learned(working)[:, None])
        parts = [*(part.expand(-1, batch.size) for part in shared), *predicted]
        return parts[0] if len(parts) == 1 else torch.cat(parts), result
