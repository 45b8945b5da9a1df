"""The layer: a program as a torch module."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, InferenceError, LimitError, SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, variables
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET, Questions, ground_questions
from neurorules.logic.grounding.grounder import Grounder, stated_queries
from neurorules.logic.patterns import substitute
from neurorules.nn.program_layer.answers import AnswerPicker, Solutions
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.expected import ExpectedTensors
from neurorules.nn.program_layer.inputs import Batch, whole_numbers
from neurorules.nn.program_layer.learned import learned_probabilities
from neurorules.nn.program_layer.networks import bind_networks, predict
from neurorules.nn.program_layer.outputs import Outputs
from neurorules.nn.program_layer.planner import Planner, too_large
from neurorules.nn.program_layer.plans import Budgets, CircuitPlan, no_evidence
from neurorules.nn.program_layer.shapes import (
    Evidence,
    Example,
    Renaming,
    Shape,
    Shaper,
    example_text,
    parse_goal,
)
from neurorules.nn.program_layer.solving import Solving


class ProgramLayer(nn.Module):
    """The log probabilities of a program's queries, given its evidence. By default they are exact.

    >>> program = nr.parse("nn(net, [X], Y, [0, 1])::d(X, Y). s(X, Y, S) :- d(X, A), d(Y, B), S is A + B.")
    >>> layer = ProgramLayer(program, "s(a, b, S)", networks={"net": nn.Softmax(-1)})
    >>> left, right = torch.zeros(2, 1, 2)
    >>> layer(a=left, b=right).exp()  # (batch, answers), in the order of `layer.answers`
    tensor([[0.2500, 0.5000, 0.2500]])
    >>> layer(a=left, b=right, S=torch.tensor([1])).exp()  # (batch,)
    tensor([0.5000])
    >>> layer.solve(["s(x(0), x(1), 2)", "d(x(2), 0)"], x=torch.zeros(3, 2)).exp()
    tensor([0.2500, 0.5000])

    The semantics are those of Manhaeve et al., "DeepProbLog: Neural Probabilistic Logic Programming".

    Args:
        program: Its `t(...)::` probabilities become parameters of the layer.
        query: What a call of the layer answers: one goal or several, by default the program's own queries. A
            name such as `a` that reaches a network stands for the tensor passed as `a=`, and `a(2)` for
            `a[:, 2]`. `solve` needs no query here.
        networks: The module for each `nn(name, ...)::`. It maps a batch of each argument to probabilities:
            (batch, values) for a distribution, and (batch,) or (batch, 1) otherwise.
        labels: Names in `nn(name, ...)::` that have no network, because their argument is the value itself.
        approximate: Estimate from sampled worlds where no small circuit is found.
        samples: How many worlds such an estimate draws for each example.
        max_steps: The budget for grounding.
        compile_budget: The budget for compiling.
    """

    answers: tuple[Struct, ...]
    _like: Tensor

    def __init__(
        self,
        program: Program,
        query: str | Struct | Sequence[str | Struct] | None = None,
        *,
        networks: Mapping[str, Callable[..., Tensor]] = MappingProxyType({}),
        labels: Collection[str] = (),
        approximate: bool = False,
        samples: int = 4096,
        max_steps: int = DEFAULT_BUDGET,
        compile_budget: int = COMPILE_BUDGET,
    ) -> None:
        super().__init__()
        if not isinstance(program, Program):
            raise SettingError(
                f"the program must be a Program, not a {type(program).__name__}. "
                "Make one with neurorules.parse(text) or neurorules.load(path)."
            )
        _check_counts(samples=samples, max_steps=max_steps, compile_budget=compile_budget)
        self._program = program
        self._labels = frozenset([labels] if isinstance(labels, str) else labels)
        self.networks = bind_networks(program, networks, self._labels)
        self._queries = _queries(program, query, max_steps)
        full = Budgets(max_steps, compile_budget)
        budgets = full.trial() if approximate else full
        questions, self._plan = None, None
        if self._queries:
            with _past_budget(approximate):
                questions = ground_questions(program, self._queries, budget=budgets.grounding)
        groups = questions.formula.groups if questions else None
        self.learned = learned_probabilities(program, groups, max_steps)
        if questions:
            _check_answers(questions)
            with _past_budget(approximate):
                self._plan = CircuitPlan(program, questions, self.learned, budgets.compiling)
        ground_queries = tuple(goal for goal in self._queries if not variables(goal))
        self.answers = self._plan.answers if self._plan else ground_queries
        self._picker = AnswerPicker(self._queries, self.answers if self._plan else ())
        calls = self._plan.table.calls if self._plan else []
        for each in calls:
            each.check(self.networks, self._labels)
        self._expected = ExpectedTensors(self._queries, groups or (), calls, self._picker.names)
        self._planner = Planner(program, self.learned, full, int(samples) if approximate else 0)
        # It holds nothing, and follows `.to(...)`, so it tells the layer's device and type.
        self.register_buffer("_like", torch.empty(0), persistent=False)

    def forward(self, /, **tensors: Tensor) -> Tensor:
        """(batch, answers), or (batch,) if a tensor gives the value of the query's variable."""
        if not self._queries:
            raise SettingError(
                "calling the layer needs a query: pass one to ProgramLayer, state query(...) in the program, "
                "or use layer.solve(queries)"
            )
        batch = Batch(tensors, like := self._like)
        self._expected.check_lengths(tensors)
        if (plan := self._plan) is None:
            return self._estimate(batch)
        self._expected.check_names(tensors)
        picks = self._picker(batch)
        if not batch.size:
            return self._nothing(tensors.values(), (0, len(self.answers)) if picks is None else (0,))
        if self._expected.are_passed_on:
            batch.pass_on(self.networks, (call for each in plan.table.calls for call in each.arguments))
        working = working_dtype(like.device)
        predicted, dtype = predict(plan.table.calls, batch, self.networks, working)
        learned = self.learned(working) if plan.table.learns and self.learned else None
        results = plan.circuit(plan.table.fill(predicted, learned, batch.size, like), dtype, picks)
        if plan.circuit.has_evidence and (impossible := results[0].isnan()).any():
            where = f" in example {int(impossible.nonzero()[0])}" if plan.table.calls else ""
            raise no_evidence(plan, self.learned, where)
        return results.t().contiguous() if picks is None else results.view(-1)

    def solve(
        self,
        queries: str | Struct | Iterable[str | Struct],
        /,
        *,
        facts: str | Sequence[str | None] | None = None,
        evidence: Evidence | Sequence[Evidence] = None,
        **sources: Any,
    ) -> Tensor | list[Solutions]:
        """The log probability of each ground query, (queries,). Each network runs once for all of them.

        If a query has a variable, the result is a list instead. For each query it has a mapping from answers
        to log probabilities, whose `best` has the variables' values in the likeliest answer.

        Args:
            queries: One goal for each example, such as `"total([x(0), x(1)], 7)"`.
            facts: For each example, clauses for it alone, such as `"edge(a, b). 0.3::edge(b, c)."`.
            evidence: For each example, what was seen: `"wet, \\+ rain"` or `{"wet": True, "rain": False}`.
            sources: With `x=images`, `x(3)` and `tensor(x(3))` stand for `images[3]`. A list will do,
                or a mapping, read as `x("cat.png")`.
        """
        goals = [queries] if isinstance(queries, str | Struct) else list(queries)
        if not goals:
            return self._nothing(sources.values(), (0,))
        texts = map(
            example_text, goals, _each("facts", facts, len(goals)), _each("evidence", evidence, len(goals))
        )
        return self._solve(self._shaper.examples(texts, sources), sources)

    def trained_program(self) -> Program:
        """The program with each `t(...)` replaced by its present value.

        A layer with a query leaves those that no query has reached.
        """
        return self._program if self.learned is None else self.learned.trained_program()

    def extra_repr(self) -> str:
        parts = [textwrap.shorten(", ".join(map(str, self._queries)), 80, placeholder="...")]
        if self._plan:
            parts.append(f"answers={len(self.answers)}, products={self._plan.circuit.product_count}")
        if self._planner.samples:
            parts.append(f"approximate=True, samples={self._planner.samples}")
        return ", ".join(filter(None, parts))

    @cached_property
    def _shaper(self) -> Shaper:
        return Shaper(self._program)

    def _solve(self, examples: Sequence[Example], sources: Mapping[str, Any]) -> Any:
        outputs = Outputs(self.networks, self._labels, sources, self._like)
        results = Solving(examples, self._planner, outputs, self._like).results()
        if isinstance(results, Tensor) and not results.requires_grad and torch.is_grad_enabled():
            return results + self._nothing(sources.values(), (0,)).sum()  # so that `backward` always works
        return results

    def _estimate(self, batch: Batch) -> Tensor:
        """A call of a layer that has no circuit for its query."""
        names = sorted(self._picker.names)
        if {each.name for goal in self._queries for each in variables(goal)} - batch.tensors.keys():
            raise DataError(
                "the query has too many answers to list. Pass each variable's value for each example, "
                "or let layer.solve find the likeliest answers."
            )
        shape = (batch.size,) if names and len(self._queries) == 1 else (batch.size, len(self._queries))
        if not batch.size:
            return self._nothing(batch.tensors.values(), shape)
        given = {name: whole_numbers(batch.tensors[name], name, batch.size).tolist() for name in names}
        examples = []
        for row in range(batch.size):
            items, values = Renaming(), {name: Number(given[name][row]) for name in names}
            items.row = (row,)
            texts = [Shape(str(substitute(goal, values))) for goal in self._queries]
            examples += [Example(text, items, text) for text in texts]
        return self._solve(examples, batch.tensors).view(shape)

    def _nothing(self, inputs: Iterable[object], shape: tuple[int, ...]) -> Tensor:
        """The result for an empty batch, which many networks cannot take. Its gradient is zero."""
        tensors = [each for each in (*self.parameters(), *inputs) if isinstance(each, Tensor)]
        sources = [each.flatten()[:0].to(self._like.device) for each in tensors if each.is_floating_point()]
        return torch.cat([self._like, *sources]).view(shape)


def _check_counts(**settings: object) -> None:
    for name, value in settings.items():
        if not isinstance(value, Real) or value < 1:
            raise SettingError(f"{name} must be at least 1, not {value}")


def _queries(
    program: Program, query: str | Struct | Sequence[str | Struct] | None, budget: int
) -> list[Struct]:
    if query is None:
        return [literal.goal for literal in stated_queries(Grounder(program, {}, budget))]
    return [parse_goal(each) for each in ([query] if isinstance(query, str | Struct) else query)]


@contextmanager
def _past_budget(approximate: bool) -> Iterator[None]:
    try:
        yield
    except LimitError as error:
        if not approximate:
            raise too_large(error) from None


def _check_answers(questions: Questions) -> None:
    for goal, answers in zip(questions.queries, questions.answers, strict=True):
        if not answers:
            raise InferenceError(f"the query {goal} has no answers, so the layer would have no columns")


def _each(name: str, given: Any, count: int) -> Iterable[Any]:
    """One text or mapping stands for all examples."""
    is_column = getattr(given, "ndim", None) == 1
    if isinstance(given, str) or not (is_column or isinstance(given, Sequence)):
        return [given] * count
    if len(given) != count:
        raise SettingError(
            f"there are {count} queries, but {name} has {len(given)} entries: give one for each query"
        )
    return given
