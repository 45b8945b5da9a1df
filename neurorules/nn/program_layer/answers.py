"""A query's answers: picking one for each example of a batch, and reading those of an open query."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.errors import DataError
from neurorules.language.syntax import ListTerm, Number, String, Struct, Term, variables
from neurorules.logic.patterns import bindings
from neurorules.nn.program_layer.arguments import Item, integer_values
from neurorules.nn.program_layer.inputs import Batch, whole_numbers
from neurorules.nn.program_layer.shapes import Example, Renaming, parse_goal


class Solutions(Mapping[str, Tensor]):
    """The log probability of each answer of one query, by the answer's text, likeliest first."""

    def __init__(self, example: Example, answers: Sequence[Struct], logs: Tensor) -> None:
        self._example, self._answers, self._logs = example, answers, logs

    @property
    def best(self) -> dict[str, Any] | None:
        """Each variable's value in the likeliest answer, if there is one: a number, a string or a list."""
        if not self._order:
            return None
        found = bindings([self._goal], [self._answer(self._order[0])])
        return {each.name: _plain(found[each.name]) for each in variables(self._goal) if each.name in found}

    def __getitem__(self, answer: str) -> Tensor:
        return self._logs[self._places[answer if answer in self._places else str(parse_goal(answer))]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._order)

    def __repr__(self) -> str:
        logs = self._logs.tolist()
        shown = [f"{self._answer(place)}: {logs[place]:.4g}" for place in self._order[:3]]
        return "{" + ", ".join(shown + ["..."] * (len(self) > 3)) + "}"

    @cached_property
    def _goal(self) -> Struct:
        return parse_goal(self._example.written.goal)

    @cached_property
    def _order(self) -> list[int]:
        logs, places = self._logs.detach().sort(descending=True, stable=True)
        return places[~logs.isneginf()].tolist()

    @cached_property
    def _places(self) -> dict[str, int]:
        return {str(self._answer(place)): place for place in self._order}

    def _answer(self, place: int) -> Term:
        return _with_items(self._answers[place], self._example.items) if self._answers else self._goal


def _with_items(term: Term, items: Renaming) -> Term:
    match term:
        case Struct(name, (Number(int(index)),)) if Item(name, (index,)) in items:
            return items[Item(name, (index,))].term()
        case Struct(name, args):
            return Struct(name, tuple(_with_items(arg, items) for arg in args))
        case ListTerm(parts, tail):
            return ListTerm(tuple(_with_items(part, items) for part in parts), tail)
    return term


def _plain(term: Term) -> Any:
    match term:
        case Number(value) | String(value) | Struct(value, ()):
            return value
        case ListTerm(items, None):
            return [_plain(item) for item in items]
    return str(term)


class AnswerPicker(nn.Module):
    """Picks one answer for each example, where the one query has one variable with integer values."""

    values: Tensor

    def __init__(self, queries: Sequence[Struct], sorted_answers: Sequence[Struct]) -> None:
        super().__init__()
        names = [variable.name for query in queries for variable in variables(query)]
        self.names = frozenset(names) - {"_"}
        values = []
        if len(queries) == len(self.names) == len(set(names)) == 1:
            values = integer_values([bindings(queries, [answer])[names[0]] for answer in sorted_answers])
        usable = all(abs(value) <= torch.iinfo(torch.long).max for value in values)
        self._counts_from_zero = values == list(range(len(values)))
        self.register_buffer("values", torch.tensor(values if usable else []), persistent=False)

    def forward(self, batch: Batch) -> Tensor | None:
        """The index of each example's answer, or None if the caller wants all answers."""
        if self.names.isdisjoint(batch.tensors):
            return None
        if not self.values.numel():
            raise DataError(
                "a variable can be passed only if it is the one variable of one query, with integer values. "
                "Call the layer without it, and pick columns by their place in layer.answers."
            )
        (name,) = self.names
        given = whole_numbers(batch.tensors[name], name, batch.size).contiguous()
        last = self.values.shape[0] - 1
        picks = (given if self._counts_from_zero else torch.searchsorted(self.values, given)).clamp(0, last)
        if not torch.equal(found := self.values.index_select(0, picks), given):
            example = int((found != given).nonzero()[0])
            raise DataError(
                f"the query has no answer with {name} = {int(given[example])}, "
                f"which example {example} asks for"
            )
        return picks
