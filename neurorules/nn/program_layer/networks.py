"""The probabilities of `nn(...)::` clauses: from the user's networks, or from labels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Neural, Term
from neurorules.nn.program_layer.arguments import Passed, integer_values, within
from neurorules.nn.program_layer.inputs import Call, Reader, suggestion, whole_numbers
from neurorules.words import listed

# A network's name, its number of arguments and its values.
Kind: TypeAlias = tuple[str, int, tuple[Term, ...]]

# How far a distribution's total may be from 1. Half precision gets more.
_TOLERANCE = 1e-3
# Up to here it is the rounding of a softmax in single precision, and not worth dividing out.
_ROUNDING = 2e-6


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *arguments: Tensor) -> Tensor:
        return self.function(*arguments)


def bind_networks(
    program: Program, networks: Mapping[str, Callable[..., Tensor]], labels: Collection[str]
) -> nn.ModuleDict:
    """The networks as submodules, so that they train, move and save with the layer."""
    if not isinstance(networks, Mapping | nn.ModuleDict):
        raise SettingError('networks must map names to modules, as in networks={"mnist_net": net}')
    annotations = (head.probability for clause in program.clauses for head in clause.heads)
    declared = {each.network for each in annotations if isinstance(each, Neural)}
    for name in (*networks, *labels):
        if name not in declared:
            raise SettingError(f"the program has no nn({name}, ...). {suggestion(name, declared)}")
    modules = nn.ModuleDict()
    for name, network in networks.items():
        if name in labels:
            raise SettingError(f"{name} is among both the networks and the labels")
        if not callable(network):
            raise SettingError(f"the network {name} must be a module, not a {type(network).__name__}")
        try:
            modules[name] = network if isinstance(network, nn.Module) else _Function(network)
        except KeyError:
            raise SettingError(f"PyTorch does not allow a module called {name}: rename the network") from None
    return modules


@dataclass
class Calls:
    """Every call of one network with the same kind of result. An empty `domain` means one probability.

    Its table has a row for each outcome of each call, and a column for each example.
    """

    name: str
    domain: tuple[Term, ...]
    arguments: dict[Call, int] = field(default_factory=dict)

    @property
    def kind(self) -> Kind:
        return self.name, len(next(iter(self.arguments))), self.domain

    @property
    def outcome_count(self) -> int:
        return len(self.domain) or 2

    def place(self, call: Call) -> int:
        """Which of the calls this is. It is added if it is new."""
        return self.arguments.setdefault(call, len(self.arguments))

    def check(self, networks: nn.ModuleDict, labels: Collection[str]) -> None:
        passed = [
            each.network for call in self.arguments for each in within(call) if isinstance(each, Passed)
        ]
        for name in passed if self.name in labels else (self.name, *passed):
            if name not in networks:
                raise SettingError(f'the query needs the network {name}: pass networks={{"{name}": ...}}')
        if self.name in labels and any(len(call) != 1 for call in self.arguments):
            raise SettingError(
                f"{self.name} is a label, so nn({self.name}, [...]) takes exactly one argument"
            )

    def run(self, network: Callable[..., Tensor], reader: Reader) -> Tensor:
        """The network's outputs, call after call."""
        runs = reader.run(network, list(self.arguments))
        outputs = [self._shaped(output, len(places) * reader.size) for places, output in runs]
        if len(runs) == 1:
            return outputs[0]
        order = torch.tensor([place for places, _ in runs for place in places]).argsort()
        return torch.cat(outputs).unflatten(0, (len(order), -1))[order].flatten(0, 1)

    def table(self, outputs: Tensor, dtype: torch.dtype) -> Tensor:
        """The outputs, once they are known to be probabilities."""
        rows = outputs.unflatten(0, (len(self.arguments), -1)).transpose(1, 2)
        rows = rows.to(dtype, memory_format=torch.contiguous_format, copy=True)
        excess = self._excess(rows.detach(), max(_TOLERANCE, 4 * torch.finfo(outputs.dtype).eps))
        if self.domain:
            return (rows / rows.sum(1, keepdim=True) if excess > _ROUNDING else rows).flatten(0, 1)
        if excess > 0:
            rows = rows - (rows.detach() - 1).clamp_(min=0)  # `clamp` alone would stop the gradient at 1
        return torch.cat([rows, 1 - rows], dim=1).flatten(0, 1)

    def label_table(self, batch: Reader, dtype: torch.dtype) -> Tensor:
        """Certainty about the values that the arguments hold."""
        labels = torch.stack(
            [whole_numbers(batch.read(term), term, batch.size) for (term,) in self.arguments]
        )
        matches = (labels[:, None] == self._label_values.to(labels.device)).to(dtype)
        if matches.sum().item() != labels.numel():
            call, example = (matches.sum(1) != 1).nonzero()[0].tolist()
            raise DataError(
                f"{list(self.arguments)[call][0]} is {labels[call, example].item()} in example {example}, "
                f"but a label of {self.name} is one of {listed(self._label_values[:, 0].tolist(), 12)}"
            )
        return matches.flatten(0, 1)

    @cached_property
    def _label_values(self) -> Tensor:
        return torch.tensor(integer_values(self.domain) or list(range(len(self.domain))) or [1, 0])[:, None]

    def _shaped(self, outputs: Tensor, size: int) -> Tensor:
        if not isinstance(outputs, Tensor):
            raise DataError(f"the network {self.name} must return a tensor, not a {type(outputs).__name__}")
        wanted = (size, len(self.domain) or 1)
        if outputs.shape != wanted and (self.domain or outputs.shape != (size,)):
            what = f"{len(self.domain)} probabilities" if self.domain else "one probability"
            raise DataError(
                f"the network {self.name} returned the shape {tuple(outputs.shape)} for {size} inputs. "
                f"The program needs {what} for each: {wanted}."
            )
        outputs = outputs if outputs.is_floating_point() else outputs.float()
        return outputs if outputs.dim() == 2 else outputs[:, None]

    def _excess(self, rows: Tensor, tolerance: float) -> float:
        """How far a distribution's total is from 1, or a lone probability above it, if that is tolerable."""
        lowest = rows.min().item()
        smallest, largest = (bound.item() for bound in rows.sum(1).aminmax())
        excess = max(largest - 1, 1 - smallest) if self.domain else largest - 1
        if lowest >= 0 and excess <= tolerance:
            return excess
        if rows.isnan().any():
            raise DataError(f"the network {self.name} returned NaN")
        highest = rows.max().item()
        found = f"values from {lowest:.3g} to {highest:.3g}"
        if lowest >= 0 and highest <= 1:
            totals = rows.sum(1).flatten()
            found = f"a row that adds up to {totals[(totals - 1).abs().argmax()].item():.4g}"
        ending = "torch.nn.Softmax(dim=-1)" if self.domain else "torch.nn.Sigmoid()"
        raise DataError(
            f"the network {self.name} must return probabilities, but returned {found}. "
            f"If these are logits or log probabilities, end it with {ending}."
        )


def predict(
    calls: Sequence[Calls], reader: Reader, networks: nn.ModuleDict, dtype: torch.dtype
) -> tuple[list[Tensor], torch.dtype]:
    """The table of each, and the type for results: the widest among the networks and the layer.

    A name with no network is a label.
    """
    tables, widest = [], torch.promote_types(reader.like.dtype, torch.float32)
    for each in calls:
        if each.name in networks:
            outputs = each.run(networks[each.name], reader)
            tables.append(each.table(outputs, dtype))
            widest = torch.promote_types(widest, outputs.dtype)
        else:
            tables.append(each.label_table(reader, dtype))
    return tables, widest
