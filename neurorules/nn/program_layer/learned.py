"""The probabilities of `t(...)::` clauses: parameters while they train, and numbers in the program after."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, NeurorulesError
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Learnable, Struct, Term, rule, variables
from neurorules.logic.formula import Group, Learned
from neurorules.logic.grounding import ground
from neurorules.logic.parameters import Parameters, Use, keys_of, with_probabilities
from neurorules.logic.patterns import standard_order, substitute
from neurorules.nn.program_layer.evaluation import working_dtype

# A softmax never leaves exactly 0, so t(0) and t(1) start this far inside.
_LOWEST_START = 1e-6


class LearnedProbabilities(nn.Module):
    """A softmax over the trained outcomes of each clause, so that no step can break a disjunction.

    Its table has a block of rows for each use of a clause: the heads, then "none".
    The parameters that the layer's query reaches come first. The trained program states those that are used.
    """

    rows: Tensor
    blocks: Tensor

    def __init__(self, program: Program, reached: Collection[Use], others: Collection[Use]) -> None:
        super().__init__()
        self._program = program
        self._used = set(reached)
        # Sorted, so that a saved state does not depend on the order of grounding.
        uses = sorted({*reached, *others}, key=self._order)
        self._blocks = {use: Parameters.of(program, use[0]) for use in uses}
        blocks = list(self._blocks.values())
        *first_rows, self.row_count = accumulate((len(block.starts) for block in blocks), initial=0)
        self._first_rows = dict(zip(uses, first_rows, strict=True))
        self._reached_count = sum(len(self._blocks[use].trained) for use in self._used)
        slots = [(index, block, outcome) for index, block in enumerate(blocks) for outcome in block.trained]
        starts = [max(block.starts[outcome], _LOWEST_START) for _, block, outcome in slots]
        self.logits = nn.Parameter(torch.tensor([math.log(start) for start in starts]))
        rows = [first_rows[index] + outcome for index, _, outcome in slots]
        self.register_buffer("rows", torch.tensor(rows), persistent=False)
        self.register_buffer("blocks", torch.tensor([index for index, _, _ in slots]), persistent=False)
        # Not buffers, which `.float()` would round.
        self._shares = torch.tensor([block.share for _, block, _ in slots], dtype=torch.float64)
        self._starts = torch.tensor(
            [start for block in blocks for start in block.starts], dtype=torch.float64
        )

    def first_row(self, clause: int, keys: tuple[Term, ...]) -> int | None:
        if (clause, keys) not in self._blocks:
            return None
        self._used.add((clause, keys))
        return self._first_rows[clause, keys]

    def forward(self, dtype: torch.dtype) -> Tensor:
        logits = self.logits.to(dtype)
        blank = logits.new_zeros(len(self._blocks))
        peaks = blank.scatter_reduce(0, self.blocks, logits.detach(), "amax", include_self=False)
        weights = (logits - peaks[self.blocks]).exp()
        shares = weights / blank.index_add(0, self.blocks, weights)[self.blocks]
        return self._starts.to(logits).index_copy(0, self.rows, shares * self._shares.to(logits))

    def check(self) -> None:
        if not self.logits.isfinite().all():
            raise DataError("a t(...) parameter is NaN or infinite: training has diverged")

    def trained_program(self) -> Program:
        table = self(working_dtype(self.logits.device)).tolist()
        probabilities = {}
        for use in sorted(self._used, key=self._order):
            block, first = self._blocks[use], self._first_rows[use]
            probabilities[use] = block.rounded(table[first : first + len(block.starts)])
        return with_probabilities(self._program, probabilities)

    def _order(self, use: Use) -> tuple[object, ...]:
        return use not in self._used, use[0], list(map(standard_order, use[1]))

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *others: Any) -> None:
        """A state may hold just the parameters that the query reaches."""
        logits = state.get(f"{prefix}logits", self.logits.new_empty(0))
        if len(logits) == self._reached_count:
            rest = self.logits.detach()[len(logits) :]
            state[f"{prefix}logits"] = torch.cat([logits, rest.to(logits)])
        super()._load_from_state_dict(state, prefix, *others)


def learned_probabilities(
    program: Program, groups: Iterable[Group] | None, budget: int
) -> LearnedProbabilities | None:
    """`groups` are those that the layer's own query reaches, if it has one that could be grounded."""
    uses = list(_learnable_uses(program, budget))
    reached = [(g.clause, g.weights.keys) for g in groups or () if isinstance(g.weights, Learned)]
    if not uses and not reached:
        return None
    return LearnedProbabilities(program, uses if groups is None else reached, uses)


def _learnable_uses(program: Program, budget: int) -> Iterator[Use]:
    """Each `t(...)` clause with each value that the program gives its keys."""
    for index, clause in enumerate(program.clauses):
        if any(isinstance(head.probability, Learnable) for head in clause.heads):
            # A clause that has no answer here is refused once a query reaches it.
            with suppress(NeurorulesError):
                Parameters.of(program, index)
                yield from ((index, keys) for keys in _key_values(program, clause, budget))


def _key_values(program: Program, clause: Clause, budget: int) -> list[tuple[Term, ...]]:
    goal = Struct("$keys", keys_of(clause))
    if not variables(goal):
        return [goal.args]

    def proved(values: dict[str, Term]) -> list[tuple[Term, ...]]:
        helper = rule(goal, (substitute(each, values) for each in clause.body))
        extended = replace(program, statements=(*program.statements, helper))
        return [
            answer.args
            for answer in ground(extended, [goal], budget=budget).answers[0]
            if not variables(answer)
        ]

    try:
        return proved({})
    except NeurorulesError:  # the body needs a value from its caller, such as the image that a network reads
        given = {each for head in clause.heads for each in variables(head.atom)} - set(variables(goal))
        return proved({each.name: Struct("$any") for each in given})
