"""The tensors of one call, and how they reach the networks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.errors import DataError
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Number, String, Struct
from neurorules.nn.program_layer.arguments import Argument, Item, Passed, Stack, within

Call: TypeAlias = tuple[Argument, ...]
# An argument for each example. Text is a list.
Column: TypeAlias = Tensor | list[Any]


def suggestion(name: str, options: Collection[str]) -> str:
    if close := nearest(name, options):
        return f"Did you mean {close}?"
    return f"The choices are: {', '.join(sorted(options)) or 'none'}."


def whole_numbers(tensor: Column, name: object, size: int) -> Tensor:
    """A label for each example."""
    if not isinstance(tensor, Tensor) or tensor.shape != (size,):
        raise DataError(
            f"{name} must hold one label for each example, not the shape {tuple(np.shape(tensor))}"
        )
    if tensor.is_floating_point() and not (tensor == tensor.round()).all():
        raise DataError(f"{name} must hold whole numbers")
    return tensor.long()


class Reader:
    """Runs networks on arguments, for `size` examples at once. `like` has the layer's device and type."""

    def __init__(self, size: int, like: Tensor) -> None:
        self.size = size
        self.like = like
        self._passed: dict[Passed, Tensor] = {}

    def item(self, item: Item) -> Column:
        raise NotImplementedError

    def read(self, argument: Argument) -> Column:
        if type(argument) is Item:
            return self.item(argument)
        match argument:
            case Passed():
                return self._passed[argument]
            case Number(value):
                dtype = torch.long if isinstance(value, int) else self.like.dtype
                return self.like.new_full((self.size,), value, dtype=dtype)
            case Stack(parts):
                columns: list[Any] = [self.read(part) for part in parts]
                if len({getattr(column, "shape", None) for column in columns}) > 1:
                    listed = ", ".join(map(str, parts))
                    raise DataError(f"the items of [{listed}] cannot be stacked, because their shapes differ")
                if torch.is_tensor(columns[0]):
                    return torch.stack(columns, 1)
                return list(zip(*columns, strict=True))
        return [argument.text if isinstance(argument, String) else argument] * self.size

    def run(self, network: Callable[..., Any], calls: Sequence[Call]) -> list[tuple[Sequence[int], Any]]:
        """The network's outputs, with the places of their calls. It runs once for each shape of input."""
        read = [[self.read(argument) for argument in call] for call in calls]
        alike: dict[tuple[object, ...], list[int]] = defaultdict(list)
        for place, columns in enumerate(read):
            alike[tuple([isinstance(c, list) or (c.shape, c.dtype) for c in columns])].append(place)
        return [
            (places, network(*map(_joined, zip(*[read[place] for place in places], strict=True))))
            for places in alike.values()
        ]

    def pass_on(self, networks: nn.ModuleDict, calls: Iterable[Call]) -> None:
        """Run the networks whose outputs these calls read, each on all that it can take by then."""
        found = within(argument for call in calls for argument in call if type(argument) is not Item)
        wanted = dict.fromkeys(each for each in found if isinstance(each, Passed))
        while pending := dict.fromkeys(each for each in wanted if each not in self._passed):
            ready: dict[tuple[str, int], list[Passed]] = defaultdict(list)
            for each in pending:
                if not any(part in pending for part in within(each.parts)):
                    ready[each.network, len(each.parts)].append(each)
            for (name, _), group in ready.items():
                for places, output in self.run(networks[name], [each.parts for each in group]):
                    count = len(places) * self.size
                    if not isinstance(output, Tensor) or output.shape[:1] != (count,):
                        raise DataError(
                            f"the network {name} must return a tensor of {count} rows, one for each input"
                        )
                    self._passed.update(
                        zip((group[place] for place in places), output.split(self.size), strict=True)
                    )


def _joined(columns: tuple[Any, ...]) -> Column:
    return torch.cat(columns) if isinstance(columns[0], Tensor) else list(chain.from_iterable(columns))


class Batch(Reader):
    """`a` is the tensor of that name, and `a(2)` is `a[:, 2]`. With no tensors there is one example."""

    def __init__(self, tensors: Mapping[str, Tensor], like: Tensor) -> None:
        for name, tensor in tensors.items():
            if not isinstance(tensor, Tensor):
                raise DataError(f"{name} must be a tensor, not a {type(tensor).__name__}")
            if not tensor.dim():
                raise DataError(f"{name} has no batch dimension. For one example, pass {name}[None].")
        sizes = {tensor.shape[0] for tensor in tensors.values()}
        if len(sizes) > 1:
            listed = ", ".join(f"{name} has {len(tensor)}" for name, tensor in tensors.items())
            raise DataError(f"the tensors must have the same number of examples, but {listed}")
        super().__init__(sizes.pop() if sizes else 1, like)
        self.tensors = tensors
        # One `unbind` has one gradient, where each `tensor[:, i]` would make a whole tensor for its own.
        self._slices: dict[Item, tuple[Tensor, ...]] = {}

    def item(self, item: Item) -> Tensor:
        name, indices = item
        if not indices:
            return self.tensors[name]
        if (outer := Item(name, indices[:-1])) not in self._slices:
            tensor = self.item(outer)
            self._slices[outer] = tensor.unbind(1) if tensor.dim() > 1 else ()
        if not 0 <= indices[-1] < len(self._slices[outer]):
            raise DataError(
                f"the program reads {item}, but {name} has the shape {tuple(self.tensors[name].shape)}"
            )
        return self._slices[outer][indices[-1]]


class Sources(Reader):
    """`x(2)` is `x[2]`, whichever query asks. What is read moves to the layer's device."""

    def __init__(self, sources: Mapping[str, Any], like: Tensor) -> None:
        super().__init__(1, like)
        self._sources = sources

    def read(self, argument: Argument) -> Column:
        """A term that holds a string is text, unless it has the name of a source."""
        if isinstance(argument, Struct) and argument.name in self._sources:
            argument = Item.of(argument) or argument
        return super().read(argument)

    def item(self, item: Item) -> Column:
        if item.name not in self._sources:
            raise DataError(
                f"a network reads {item}, but no tensor is called {item.name}. "
                f"{suggestion(item.name, self._sources)}"
            )
        value = self._sources[item.name]
        try:
            for index in item.indices:
                if isinstance(index, int) and index < 0:
                    raise IndexError
                if isinstance(index, str) and isinstance(value, Tensor):
                    raise KeyError
                value = value[index]
        except (IndexError, KeyError, TypeError):
            raise DataError(f"a network reads {item}, but {item.name} has no such item") from None
        if isinstance(value, str):
            return [value]
        if not isinstance(value, Tensor | np.ndarray | np.number | int | float):
            raise DataError(f"{item} must be a tensor or a string, not a {type(value).__name__}")
        return self._moved(torch.as_tensor(value))[None]

    def run(self, network: Callable[..., Any], calls: Sequence[Call]) -> list[tuple[Sequence[int], Any]]:
        columns = [self._gathered(arguments) for arguments in zip(*calls, strict=True)]
        if any(column is None for column in columns):
            return super().run(network, calls)
        return [(range(len(calls)), network(*columns))]

    def _gathered(self, arguments: tuple[Any, ...]) -> Tensor | None:
        """The common case in one step: rows of one tensor."""
        if not all(type(each) is Item and len(each.indices) == 1 for each in arguments):
            return None
        name, *others = {each.name for each in arguments}
        source, rows = self._sources.get(name), [each.indices[0] for each in arguments]
        if others or not isinstance(source, Tensor) or not source.dim():
            return None
        present = range(len(source))
        if not all(type(row) is int and row in present for row in rows):
            return None
        return self._moved(source.index_select(0, torch.tensor(rows, device=source.device)))

    def _moved(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.like.device) if tensor.is_cpu else tensor
