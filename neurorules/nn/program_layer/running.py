"""Approximate inference with no ground formula: run the program in one sampled world after another.

A run makes only the choices that it meets, so it costs what a plain Prolog run would. Samples share a run
for as long as they choose alike, and a confident network needs few runs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurorules.errors import NeurorulesError
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, Term
from neurorules.logic.formula import TRUE, Group
from neurorules.logic.grounding import Grounder, Questions, questions_of
from neurorules.logic.patterns import standard_order
from neurorules.nn.program_layer.estimate import UNUSED, Sample, estimate, log_drawn, new_generator
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.table import WeightTable

# One example's numbers for a table.
Fill: TypeAlias = Callable[[WeightTable], Tensor]

# Each of the layer's `samples` pays for this many steps of running.
_STEPS_PER_SAMPLE = 8
_FEWEST_SAMPLES = 4


class Runner:
    """A query, ready to run in any world.

    `table` has the choices of one arbitrary run. Most runs meet the same, so the networks can read those
    inputs beforehand, in one batch.
    """

    def __init__(
        self, program: Program, goal: Struct, learned: LearnedProbabilities | None, budget: int
    ) -> None:
        self._program, self._goal, self._learned = program, goal, learned
        self._grounder = Grounder(program, {}, budget)
        met, generator = [], np.random.default_rng(0)

        def guess(group: Group) -> int:
            met.append(group)
            return int(generator.integers(max(len(group.atoms), 2)))

        with suppress(NeurorulesError):  # this world may be impossible
            self.run(guess)
        self.table = self.table_of(met)
        self.size = 10 * (len(program.clauses) + len(met))

    def run(self, decide: Callable[[Group], int]) -> tuple[Questions, int]:
        """The answers in the world that `decide` picks, and the steps that they took."""
        self._grounder.restart(decide)
        try:
            return questions_of(self._grounder, [self._goal]), self._grounder.budget.spent
        finally:
            self._grounder.restart()  # a cached runner must not keep an example's tensors alive

    def table_of(self, groups: Sequence[Group]) -> WeightTable:
        return WeightTable(self._program, groups, self._learned)


class _Run(NamedTuple):
    """The choices that were met, by their places in `_Sampler.groups`, and their outcomes."""

    places: list[int]
    outcomes: list[int]
    questions: Questions
    steps: int


class _Sampler:
    def __init__(self, runner: Runner, fill: Fill) -> None:
        self.groups: list[Group] = []
        self.chances: list[NDArray[np.float64]] = []
        self._runner, self._fill = runner, fill
        # Instances of a clause that have the same probabilities share a place.
        self._places: dict[object, int] = {}
        self._generator = new_generator()

    def distinct_runs(self, samples: int) -> tuple[list[_Run], int]:
        """The run that always takes the likeliest outcome, then the samples' runs; and the sample size."""
        runs = [self._run([], np.argmax)]
        samples = min(samples, max(samples * _STEPS_PER_SAMPLE // runs[0].steps, _FEWEST_SAMPLES))
        pending = list(self._departures(runs[0], 0, samples))
        while pending:
            start, count = pending.pop()
            runs.append(self._run(start, lambda chances: self._generator.multinomial(1, chances).argmax()))
            pending += self._departures(runs[-1], len(start), count - 1)
        return runs, samples

    def _run(self, start: list[int], choose: Callable[[NDArray[np.float64]], np.integer]) -> _Run:
        places, outcomes = [], list(start)

        def decide(group: Group) -> int:
            places.append(place := self._place(group))
            if len(places) > len(outcomes):
                outcomes.append(int(choose(self.chances[place])))
            return outcomes[len(places) - 1]

        return _Run(places, outcomes, *self._runner.run(decide))

    def _place(self, group: Group) -> int:
        place = self._places.setdefault((group.clause, group.weights), len(self.groups))
        if place == len(self.groups):
            table = self._runner.table_of([group])
            column = self._fill(table).detach()[table.first_rows[0] :, 0]
            chances = column[: len(group.atoms) + 1].cpu().double().numpy()
            self.chances.append(chances / chances.sum())
            self.groups.append(group)
        return place

    def _departures(self, run: _Run, depth: int, samples: int) -> Iterator[tuple[list[int], int]]:
        """Where samples that share the first `depth` outcomes of a run leave it, and how many do."""
        for position in range(depth, len(run.places)):
            if not samples:
                return
            counts = self._generator.multinomial(samples, self.chances[run.places[position]]).tolist()
            samples = counts[run.outcomes[position]]
            for outcome, count in enumerate(counts):
                if count and outcome != run.outcomes[position]:
                    yield [*run.outcomes[:position], outcome], count


class RunPlan:
    """The worlds of one example."""

    exact = False

    def __init__(self, runner: Runner, samples: int, fill: Fill) -> None:
        sampler = _Sampler(runner, fill)
        runs, samples = sampler.distinct_runs(samples)
        proved = [run.questions.answers[0] for run in runs]
        self.table = runner.table_of(sampler.groups)
        self.answers = tuple(sorted({answer for each in proved for answer in each}, key=standard_order))
        self.evidence = tuple(dict.fromkeys(seen.goal for run in runs for seen, _ in run.questions.evidence))
        rows, logs = np.full((max(len(run.places) for run in runs), len(runs)), UNUSED), np.zeros(len(runs))
        for column, (places, outcomes, *_) in enumerate(runs):
            rows[: len(places), column] = self.table.first_rows[places] + outcomes
            logs[column] = sum(math.log(sampler.chances[p][o]) for p, o in zip(places, outcomes, strict=True))
        logs[0] = 0  # the first run is always made
        holds = [[each.get(answer) == TRUE for each in proved] for answer in self.answers]
        observed = [all(ref == TRUE for _, ref in run.questions.evidence) for run in runs]
        self._worlds = Sample(
            np.zeros(len(runs), dtype=int),
            rows,
            log_drawn(logs, samples),
            np.array(holds, dtype=bool).reshape(-1, len(runs)),
            np.array(observed) if self.evidence else None,
        )
        self.size = self.width = 1 + rows.size

    def __call__(self, table: Tensor, dtype: torch.dtype, labels: Sequence[Term] | None) -> Tensor:
        return estimate(table, self._worlds, dtype)
