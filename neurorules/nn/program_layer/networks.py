"""The probabilities of `nn(...)::` clauses: from the user's networks, or from labels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Neural, Term
from neurorules.nn.program_layer.inputs import Batch, integer_values, suggestion, whole_numbers
from neurorules.words import listed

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
    arguments: dict[tuple[Term, ...], int] = field(default_factory=dict)

    @property
    def row_count(self) -> int:
        return len(self.arguments) * (len(self.domain) or 2)

    def first_row(self, arguments: tuple[Term, ...]) -> int:
        """Where the table holds this call, which is added if it is new."""
        return self.arguments.setdefault(arguments, len(self.arguments)) * (len(self.domain) or 2)

    def check(self, networks: nn.ModuleDict, labels: Collection[str]) -> None:
        name = self.name
        if name not in networks and name not in labels:
            raise SettingError(f'the query needs the network {name}: pass networks={{"{name}": ...}}')
        if name in labels and any(len(arguments) != 1 for arguments in self.arguments):
            raise SettingError(f"{name} is a label, so nn({name}, [...]) takes exactly one argument")

    def run(self, network: Callable[..., Tensor], batch: Batch) -> Tensor:
        """The network's outputs, call after call. It runs once, unless the arguments differ in shape."""
        calls = [[batch.read(term) for term in arguments] for arguments in self.arguments]
        if len({tuple((tensor.shape, tensor.dtype) for tensor in call) for call in calls}) > 1:
            return torch.cat([self._shaped(network(*call), batch.size) for call in calls])
        return self._shaped(network(*map(torch.cat, zip(*calls, strict=True))), len(calls) * batch.size)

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

    def label_table(self, batch: Batch, dtype: torch.dtype) -> Tensor:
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
