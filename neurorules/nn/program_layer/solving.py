"""A query for each example: run each network once on all that it must read, then evaluate shape by shape."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from neurorules.errors import ProgramError
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Struct
from neurorules.nn.program_layer.answers import Solutions
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.networks import Calls
from neurorules.nn.program_layer.outputs import Outputs
from neurorules.nn.program_layer.planner import Planner, Recipe, Route
from neurorules.nn.program_layer.plans import Plan, no_evidence
from neurorules.nn.program_layer.running import Runner, RunPlan
from neurorules.nn.program_layer.shapes import Example, Renaming, Shape, parse_goal
from neurorules.nn.program_layer.table import WeightTable

_NUMBERS_AT_ONCE = 2**22
# The estimate where no sample proves a query. It keeps a loss finite, as the floor of `BCELoss` does.
_LOG_UNPROVED = -100.0


class _Part(NamedTuple):
    """Some examples of one plan. `logs` is (answers, examples)."""

    indices: list[int]
    answers: tuple[Struct, ...]
    logs: Tensor


class Solving:
    """One call of `ProgramLayer.solve`.

    It holds recipes, not their plans, so that the cache bounds the memory of a large call too.
    """

    def __init__(self, examples: Sequence[Example], planner: Planner, outputs: Outputs, like: Tensor) -> None:
        self._examples, self._planner, self._outputs, self._like = examples, planner, outputs, like
        self._learned = planner.learned(working_dtype(like.device)) if planner.learned else None
        if planner.learned and planner.samples:
            planner.learned.check()  # nothing can be drawn from NaN
        routes: dict[Shape, Route] = {}
        self._calls: dict[Recipe, list[Calls]] = {}
        for index, example in enumerate(examples):
            if example.shape not in routes:
                route = routes[example.shape] = self._route(index)
                self._calls[route.recipe] = planner.plan(route.recipe).table.calls
        self._routes = [routes[example.shape] for example in examples]

    def results(self) -> Tensor | list[Solutions]:
        buckets: dict[Recipe, list[int]] = defaultdict(list)
        for index, route in enumerate(self._routes):
            buckets[route.recipe].append(index)
        places = {recipe: self._ask(recipe, indices) for recipe, indices in buckets.items()}
        self._outputs.run()
        # The plans that are still in the cache go first, before the others push them out.
        recipes = sorted(buckets, key=self._planner.has_plan, reverse=True)
        parts = [part for recipe in recipes for part in self._parts(recipe, buckets[recipe], places[recipe])]
        if all(route.is_ground for route in self._routes):
            order = np.argsort([index for part in parts for index in part.indices])
            logs = torch.cat([part.logs[0] for part in parts])
            return logs[torch.as_tensor(order, device=logs.device)]
        solutions = {
            index: Solutions(self._examples[index], () if self._routes[index].is_ground else answers, column)
            for indices, answers, logs in parts
            for index, column in zip(indices, logs.unbind(1), strict=True)
        }
        return [solutions[index] for index in range(len(self._examples))]

    def _route(self, index: int) -> Route:
        example = self._examples[index]
        try:
            return self._planner.route(example.shape)
        except ProgramError:
            # A syntax error should quote what the caller wrote.
            parse_goal(example.written.goal, f"<query {index}>")
            parse_program(example.written.facts, f"<facts {index}>")
            raise

    def _ask(self, recipe: Recipe, indices: list[int]) -> list[list[int]]:
        renamings = [self._examples[index].items for index in indices]
        return [self._outputs.ask(own, renamings) for own in self._calls[recipe]]

    def _parts(self, recipe: Recipe, indices: list[int], places: list[list[int]]) -> Iterator[_Part]:
        plan = self._planner.plan(recipe)
        if isinstance(plan, Runner):
            for index in indices:
                fill = partial(self._fill_one, self._examples[index].items)
                runs = RunPlan(plan, self._planner.samples, fill)
                yield self._evaluated(runs, fill(runs.table), [index])
            return
        predicted = list(map(self._outputs.rows, plan.table.calls, places))
        table = plan.table.fill(predicted, self._learned, len(indices), self._like)
        step = max(_NUMBERS_AT_ONCE // plan.width, 1)
        for number, columns in enumerate(table.split(step, 1) if step < len(indices) else [table]):
            yield self._evaluated(plan, columns, indices[number * step : (number + 1) * step])

    def _fill_one(self, items: Renaming, table: WeightTable) -> Tensor:
        return table.fill(
            [self._outputs.column(own, items) for own in table.calls], self._learned, 1, self._like
        )

    def _evaluated(self, plan: Plan, table: Tensor, indices: list[int]) -> _Part:
        labels = [label for index in indices if (label := self._routes[index].label) is not None]
        logs = plan(table, self._outputs.dtype, labels or None)
        if plan.evidence and (impossible := logs.isnan().any(0)).any():
            index = indices[int(impossible.nonzero()[0])]
            raise no_evidence(plan, self._planner.learned, f" in example {index}")
        if not plan.exact and self._routes[indices[0]].is_ground:
            logs = logs.masked_fill(logs.isneginf(), _LOG_UNPROVED)
        return _Part(indices, plan.answers, logs)
