"""A query made ready to evaluate, for any number of examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from neurorules.errors import InferenceError
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, Term
from neurorules.logic.circuit import compile_circuit, shrink
from neurorules.logic.formula import FALSE, Ref
from neurorules.logic.grounding import Questions
from neurorules.logic.patterns import standard_order
from neurorules.nn.program_layer.evaluation import CircuitFunction
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.table import WeightTable
from neurorules.words import listed


class Budgets(NamedTuple):
    grounding: int
    compiling: int

    def trial(self) -> Budgets:
        """What an attempt may spend if there is another way to the answer."""
        return Budgets(*(max(budget // 8, 1) for budget in self))


class Plan(Protocol):
    """`size` is about the count of numbers that it stores, and `width` of those that one example needs."""

    table: WeightTable
    answers: tuple[Struct, ...]
    evidence: tuple[Struct, ...]
    exact: bool
    size: int
    width: int

    def __call__(self, table: Tensor, dtype: torch.dtype, labels: Sequence[Term] | None) -> Tensor:
        """Log probabilities (answers, examples), which are NaN where the evidence never holds.

        `labels` has the last argument of each example's query. The result then has one row.
        """


class CircuitPlan:
    """Exact inference. With `labelled`, a label that is no answer has probability 0."""

    exact = True

    def __init__(
        self,
        program: Program,
        questions: Questions,
        learned: LearnedProbabilities | None,
        budget: int,
        *,
        labelled: bool = False,
    ) -> None:
        roots = sorted_answers(questions)
        circuit = compile_circuit(
            questions.formula,
            [*roots.values(), FALSE] if labelled else list(roots.values()),
            evidence=[ref for _, ref in questions.evidence],
            budget=budget,
            names={ref: seen.atom for seen, ref in questions.evidence} | {r: a for a, r in roots.items()},
        )
        groups = [
            questions.formula.groups[variable] for variable in circuit.variables if isinstance(variable, int)
        ]
        self.table = WeightTable(program, groups, learned)
        bounds = circuit.outcome_bounds
        rows = np.repeat(self.table.first_rows - bounds[:-1], np.diff(bounds)) + np.arange(
            bounds[0], bounds[-1]
        )
        self.circuit = CircuitFunction(shrink(circuit), rows, self.table.row_count)
        self.answers = tuple(roots)
        self.evidence = tuple(seen.goal for seen, _ in questions.evidence)
        self.size, self.width = self.circuit.product_count + 10 * len(roots), self.circuit.value_count
        self._places = {answer.args[-1]: place for place, answer in enumerate(roots)} if labelled else {}

    def __call__(self, table: Tensor, dtype: torch.dtype, labels: Sequence[Term] | None) -> Tensor:
        if labels is None and not self.answers:
            return table.new_empty(0, table.shape[1], dtype=dtype)
        if labels is None:
            return self.circuit(table, dtype)
        picks = [self._places.get(label, len(self.answers)) for label in labels]
        return self.circuit(table, dtype, torch.tensor(picks, device=table.device))


def sorted_answers(questions: Questions) -> dict[Struct, Ref]:
    return {
        atom: answers[atom] for answers in questions.answers for atom in sorted(answers, key=standard_order)
    }


def no_evidence(plan: Plan, learned: LearnedProbabilities | None, where: str) -> InferenceError:
    """Why a plan's result is NaN."""
    if learned is not None:
        learned.check()
    seen = listed(plan.evidence, 8)
    if plan.exact:
        return InferenceError(f"contradictory evidence: {seen} has probability 0{where}")
    return InferenceError(
        f"no sampled world has the evidence {seen}{where}. If it is possible, raise samples=."
    )
