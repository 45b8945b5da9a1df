"""The probabilities of `t(...)::` clauses: parameters while they train, and numbers in the program after."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

import torch
from torch import Tensor, nn

from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Learnable, Number, Statement, Struct, Term
from neurorules.logic.weights import remainder, starting_probabilities
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.patterns import bindings, standard_order, substitute

# A softmax never leaves exactly 0, so t(0) and t(1) start this far inside.
_LOWEST_START = 1e-6
_PRINTED_DIGITS = 6


@dataclass(frozen=True)
class _Block:
    """One clause with one value for its keys: its rows in the table are its heads, then "none"."""

    first_row: int
    starts: tuple[float, ...]
    trained: tuple[int, ...]

    @property
    def share(self) -> float:
        """What the fixed heads leave to the trained outcomes."""
        return math.fsum(self.starts[outcome] for outcome in self.trained)


class LearnedProbabilities(nn.Module):
    """A softmax over the trained outcomes of each clause, so that no step can break a disjunction."""

    rows: Tensor
    blocks: Tensor

    def __init__(self, program: Program, uses: Iterable[tuple[int, tuple[Term, ...]]]) -> None:
        super().__init__()
        self._program = program
        self._blocks: dict[tuple[int, tuple[Term, ...]], _Block] = {}
        self.row_count = 0
        # Sorted, so that a saved state does not depend on the order of grounding.
        for clause, keys in sorted(set(uses), key=lambda use: (use[0], list(map(standard_order, use[1])))):
            block = self._blocks[clause, keys] = _block(program, program.clauses[clause], self.row_count)
            self.row_count += len(block.starts)
        blocks = list(self._blocks.values())
        slots = [(index, block, outcome) for index, block in enumerate(blocks) for outcome in block.trained]
        starts = [max(block.starts[outcome], _LOWEST_START) for _, block, outcome in slots]
        self.logits = nn.Parameter(torch.tensor([math.log(start) for start in starts]))
        rows = [block.first_row + outcome for _, block, outcome in slots]
        self.register_buffer("rows", torch.tensor(rows), persistent=False)
        self.register_buffer("blocks", torch.tensor([index for index, _, _ in slots]), persistent=False)
        # Not buffers, which `.float()` would round.
        self._shares = torch.tensor([block.share for _, block, _ in slots], dtype=torch.float64)
        self._starts = torch.tensor(
            [start for block in blocks for start in block.starts], dtype=torch.float64
        )

    def first_row(self, clause: int, keys: tuple[Term, ...]) -> int:
        return self._blocks[clause, keys].first_row

    def forward(self, dtype: torch.dtype) -> Tensor:
        logits = self.logits.to(dtype)
        blank = logits.new_zeros(len(self._blocks))
        peaks = blank.scatter_reduce(0, self.blocks, logits.detach(), "amax", include_self=False)
        weights = (logits - peaks[self.blocks]).exp()
        shares = weights / blank.index_add(0, self.blocks, weights)[self.blocks]
        return self._starts.to(logits).index_copy(0, self.rows, shares * self._shares.to(logits))

    def trained_program(self) -> Program:
        table = self(working_dtype(self.logits.device)).tolist()
        instances: dict[int, list[Clause]] = {}
        for (index, keys), block in self._blocks.items():
            clause = self._program.clauses[index]
            probabilities = _rounded(block, table[block.first_row : block.first_row + len(block.starts)])
            if index in instances:  # the comments stay with the first
                clause = replace(clause, above=(), beside="")
            instances.setdefault(index, []).append(_instance(clause, keys, probabilities))
        numbers = count()
        statements: list[Statement] = []
        for each in self._program.statements:
            statements += instances.get(next(numbers), [each]) if isinstance(each, Clause) else [each]
        return replace(self._program, statements=tuple(statements))


def _block(program: Program, clause: Clause, first_row: int) -> _Block:
    starts = starting_probabilities(clause, program.source)
    trained = [index for index, head in enumerate(clause.heads) if isinstance(head.probability, Learnable)]
    # A disjunction that starts out complete stays complete. A lone head needs "none" to trade with.
    if (left := remainder(starts)) or len(trained) == 1:
        trained.append(len(starts))
    return _Block(first_row, (*starts, left), tuple(trained))


def _rounded(block: _Block, probabilities: list[float]) -> list[float]:
    """Short numbers with the same total. The largest takes up the slack, so none becomes 0 or 1."""
    rounded = [float(f"{probability:.{_PRINTED_DIGITS}g}") for probability in probabilities]
    largest = max(block.trained, key=probabilities.__getitem__)
    others = math.fsum(rounded[outcome] for outcome in block.trained if outcome != largest)
    rounded[largest] = round(block.share - others, 15)
    return rounded


def _instance(clause: Clause, keys: tuple[Term, ...], probabilities: list[float]) -> Clause:
    learnable = [head.probability for head in clause.heads if isinstance(head.probability, Learnable)]
    values = bindings(dict.fromkeys(key for annotation in learnable for key in annotation.keys), keys)
    heads = []
    for head, probability in zip(clause.heads, probabilities, strict=False):
        atom = Struct(head.atom.name, tuple(substitute(arg, values) for arg in head.atom.args))
        stated = Number(probability) if isinstance(head.probability, Learnable) else head.probability
        heads.append(replace(head, atom=atom, probability=stated))
    return replace(clause, heads=tuple(heads), body=tuple(substitute(goal, values) for goal in clause.body))
