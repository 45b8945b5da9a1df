"""What the networks make of the inputs of one call of `solve`, whichever queries ask."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.nn.devices import evaluating
from neurorules.nn.program_layer.arguments import Item, renamed
from neurorules.nn.program_layer.evaluation import working_dtype
from neurorules.nn.program_layer.inputs import Call, Sources
from neurorules.nn.program_layer.networks import Calls, Kind, predict


class Outputs:
    """`ask` for calls, `run` each network once on all of them, then take `rows`.

    `dtype` is the type for results.
    """

    def __init__(
        self, networks: nn.ModuleDict, labels: Collection[str], sources: Mapping[str, Any], like: Tensor
    ) -> None:
        self._networks, self._labels, self._reader = networks, labels, Sources(sources, like)
        self.dtype = torch.promote_types(like.dtype, torch.float32)
        self._asked: dict[Kind, Calls] = {}
        self._tables: dict[Kind, Tensor] = {}
        self._single: dict[Kind, dict[Call, Tensor]] = {}

    def ask(self, own: Calls, renamings: Collection[Mapping[Item, Item]]) -> list[int]:
        """The places of a plan's calls, example after example."""
        own.check(self._networks, self._labels)
        shared = self._asked.setdefault(own.kind, Calls(own.name, own.domain))
        return [shared.place(renamed(call, items)) for items in renamings for call in own.arguments]

    def run(self) -> None:
        self._tables = dict(zip(self._asked, self._predict(list(self._asked.values())), strict=True))

    def rows(self, own: Calls, places: list[int]) -> Tensor:
        """The table of a plan's calls, with a column for each example."""
        table = self._tables[own.kind]
        found = table.index_select(0, torch.tensor(places, device=table.device))
        return found.view(-1, len(own.arguments) * own.outcome_count).t()

    def column(self, own: Calls, items: Mapping[Item, Item]) -> Tensor:
        """The same for one example, whose calls need not have been asked for."""
        known = self._single.setdefault(kind := own.kind, {})
        if not known and kind in self._asked:
            known.update(zip(self._asked[kind].arguments, self._tables[kind], strict=True))
        calls = [renamed(call, items) for call in own.arguments]
        wants_gradient = torch.is_grad_enabled()
        for call in calls:
            if call not in known:
                own.check(self._networks, self._labels)
                # Batch normalisation cannot train on one input.
                with evaluating(self._networks), torch.set_grad_enabled(wants_gradient):
                    known[call] = self._predict([Calls(own.name, own.domain, {call: 0})])[0][0]
        return torch.cat([known[call] for call in calls])[:, None]

    def _predict(self, calls: list[Calls]) -> list[Tensor]:
        """For each, a row of outcomes for each call."""
        reader = self._reader
        reader.pass_on(self._networks, (call for each in calls for call in each.arguments))
        tables, dtype = predict(calls, reader, self._networks, working_dtype(reader.like.device))
        self.dtype = torch.promote_types(self.dtype, dtype)
        return [table.view(len(each.arguments), -1) for each, table in zip(calls, tables, strict=True)]
