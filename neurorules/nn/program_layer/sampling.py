"""Approximate inference on a ground formula: thousands of sampled worlds at once, as arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, Term
from neurorules.logic.formula import Choice, Input
from neurorules.logic.graph import Graph
from neurorules.logic.grounding import ground_questions
from neurorules.logic.weights import outcome_count
from neurorules.logic.worlds import holds, pack, unpack
from neurorules.nn.program_layer.estimate import Sample, estimate, log_drawn, new_generator
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.open_numbers import GOAL, Arithmetic, with_open_numbers
from neurorules.nn.program_layer.plans import sorted_answers
from neurorules.nn.program_layer.table import WeightTable

# Listing a world costs about a quarter of drawing one.
_LISTED_PER_SAMPLE = 4


class SampledPlan:
    """`open_numbers` is for a ground goal, whose last argument may be `LABEL` or `FLOAT_LABEL`."""

    def __init__(
        self,
        program: Program,
        goal: Struct,
        learned: LearnedProbabilities | None,
        budget: int,
        samples: int,
        *,
        open_numbers: bool,
    ) -> None:
        asked = (with_open_numbers(program, goal), [GOAL]) if open_numbers else (program, [goal])
        questions = ground_questions(*asked, budget=budget, cells=open_numbers)
        roots = sorted_answers(questions)
        self.answers = (goal,) if open_numbers else tuple(roots)
        self.evidence = tuple(seen.goal for seen, _ in questions.evidence)
        formula = questions.formula
        self._refs = [*roots.values(), *(ref for _, ref in questions.evidence)]
        self._graph = Graph(formula, self._refs)
        leaves = [formula.nodes[index] for index in self._graph.variables]
        chosen = dict.fromkeys(leaf.group for leaf in leaves if isinstance(leaf, Choice))
        self._choices = {group: place for place, group in enumerate(chosen)}
        self._inputs = [leaf for leaf in leaves if isinstance(leaf, Input)]
        self._arithmetic = Arithmetic(program, self._inputs)
        groups = [*(formula.groups[group] for group in chosen), *self._arithmetic.groups]
        self._sizes = [outcome_count(formula, group) for group in chosen]
        self._sizes += map(len, self._arithmetic.domains)
        self.table = WeightTable(program, groups, learned)
        self.exact = math.prod(self._sizes) <= _LISTED_PER_SAMPLE * samples
        self._samples = math.prod(self._sizes) if self.exact else samples
        self.size = 3 * (self._graph.size + len(self._arithmetic.steps))
        per_world = 1 + len(groups) + len(self._arithmetic.steps) + len(roots) // 8 + self._graph.size // 64
        self.width = self._samples * per_world

    def __call__(self, table: Tensor, dtype: torch.dtype, labels: Sequence[Term] | None) -> Tensor:
        columns = table.detach().cpu().numpy()
        weights = [
            columns[row : row + size] for row, size in zip(self.table.first_rows, self._sizes, strict=True)
        ]
        if self.exact:
            examples, outcomes, drawn = _every_world(weights, table.shape[1])
        else:
            examples, outcomes, drawn = _sampled_worlds(weights, self._samples)
        values = [cast(Number, label).value for label in labels or ()]
        given = np.array(values, dtype=np.float64)[examples] if labels else None
        compared = self._arithmetic(outcomes[len(self._choices) :], given)
        truths = self._truths(outcomes, dict(zip(map(id, self._inputs), compared, strict=True)))
        answers, seen = np.split(truths, [len(self.answers)])
        rows = outcomes + self.table.first_rows[:, None]
        worlds = Sample(examples, rows, drawn, answers, np.asarray(seen.all(0)) if self.evidence else None)
        return estimate(table, worlds, dtype)

    def _truths(self, outcomes: NDArray[Any], compared: dict[int, NDArray[np.bool_]]) -> NDArray[np.bool_]:
        """A row for each answer and each piece of evidence, and a column for each world."""

        def leaf(node: Choice | Input) -> int:
            if isinstance(node, Input):
                return pack(compared[id(node)])
            return pack(outcomes[self._choices[node.group]] == node.index)

        count = outcomes.shape[1]
        found = [unpack(each & (1 << count) - 1, count) for each in holds(self._graph, self._refs, leaf)]
        return np.array(found, dtype=bool).reshape(len(found), count)


def _every_world(weights: list[NDArray[Any]], size: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The example, the outcomes and the log chance of being drawn, of each world that is possible."""
    sizes = [len(each) for each in weights]
    outcomes = np.indices(sizes, dtype=np.int32).reshape(len(sizes), math.prod(sizes))
    possible = np.ones((size, outcomes.shape[1]), dtype=bool)
    for each, picked in zip(weights, outcomes, strict=True):
        if not each.all():
            possible &= each[picked].T > 0
    examples, worlds = possible.nonzero()
    return examples, outcomes[:, worlds], np.zeros(len(worlds))


def _sampled_worlds(
    weights: list[NDArray[Any]], samples: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The same for a sample. About one choice in a world is blind, in case a network is sure and wrong."""
    generator, size, blind = new_generator(), weights[0].shape[1], 1 / (len(weights) + 1)
    chances = [(1 - blind) * each + blind * (each > 0) / (each > 0).sum(0) for each in weights]
    outcomes = np.zeros((len(weights), size, samples), dtype=np.min_scalar_type(max(map(len, weights))))
    keys = np.zeros((size, samples), dtype=np.uint64)
    for picked, each in zip(outcomes, chances, strict=True):
        draws, bounds = generator.random((size, samples), dtype=np.float32), each.cumsum(0)
        for bound in (bounds[:-1] / bounds[-1]).astype(np.float32):
            picked += (draws >= bound[:, None]).view(np.uint8)
        keys += picked * (generator.integers(2**63, dtype=np.uint64) | np.uint64(1))
    # Equal worlds have equal keys. With its sample's number in the low bits, a plain sort finds one of each.
    bits = np.uint64(samples.bit_length())
    keys = np.sort(keys << bits | np.arange(samples, dtype=np.uint64))
    is_first = np.ones(keys.shape, dtype=bool)
    is_first[:, 1:] = (keys[:, 1:] ^ keys[:, :-1]) >> bits > 0
    examples = np.repeat(np.arange(size), is_first.sum(1))
    which = (keys[is_first] & (np.uint64(1) << bits) - np.uint64(1)).astype(np.int64)
    outcomes = outcomes.reshape(len(weights), -1).take(examples * samples + which, axis=1)
    with np.errstate(divide="ignore"):
        logs = sum(
            np.log(each).take(picked * np.int64(size) + examples)
            for each, picked in zip(chances, outcomes, strict=True)
        )
    return examples, outcomes, log_drawn(np.asarray(logs), samples)
