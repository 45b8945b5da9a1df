"""The tensors of one call, and the terms of a program that stand for them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.language.spelling import nearest
from neurorules.language.syntax import ListTerm, Number, Struct, Term, variables
from neurorules.nn.program_layer.patterns import bindings


def placeholders(term: Term) -> Iterator[str]:
    """The names of the tensors that a network's argument reads."""
    match term:
        case Number():
            return
        case Struct("tensor", (Struct() as inner,)):
            yield from placeholders(inner)
        case Struct(name, indices) if all(
            isinstance(i, Number) and isinstance(i.value, int) for i in indices
        ):
            yield name
        case ListTerm(items, None) if items:
            for item in items:
                yield from placeholders(item)
        case _:
            raise SettingError(
                f"a network cannot read {term}. Its arguments are names such as a, "
                "indexed names such as a(0), numbers, and lists of these."
            )


def suggestion(name: str, options: Collection[str]) -> str:
    if close := nearest(name, options):
        return f"Did you mean {close}?"
    return f"The choices are: {', '.join(sorted(options)) or 'none'}."


def whole_numbers(tensor: Tensor, name: str | Term, size: int) -> Tensor:
    """A label for each example."""
    if tensor.shape != (size,):
        raise DataError(f"{name} must hold one label for each example, not the shape {tuple(tensor.shape)}")
    if tensor.is_floating_point() and not (tensor == tensor.round()).all():
        raise DataError(f"{name} must hold whole numbers")
    return tensor.long()


class Batch:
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
        self.size = sizes.pop() if sizes else 1
        self.tensors = tensors
        self._like = like
        # One `unbind` has one gradient, where each `tensor[:, i]` would make a whole tensor for its own.
        self._slices: dict[tuple[str, tuple[Term, ...]], tuple[Tensor, ...]] = {}

    def read(self, term: Term) -> Tensor:
        match term:
            case Struct("tensor", (Struct() as inner,)):
                return self.read(inner)
            case Struct(name, ()):
                return self.tensors[name]
            case Struct(name, (*outer, Number(index))):
                slices = self._sliced(name, tuple(outer))
                if not 0 <= index < len(slices):
                    shape = tuple(self.tensors[name].shape)
                    raise DataError(f"the program reads {term}, but {name} has the shape {shape}")
                return slices[int(index)]
            case Number(value):
                dtype = torch.long if isinstance(value, int) else self._like.dtype
                return self._like.new_full((self.size,), value, dtype=dtype)
        assert isinstance(term, ListTerm)
        items = [self.read(item) for item in term.items]
        if len({item.shape for item in items}) > 1:
            raise DataError(f"the items of {term} cannot be stacked, because their shapes differ")
        return torch.stack(items, dim=1)

    def _sliced(self, name: str, indices: tuple[Term, ...]) -> tuple[Tensor, ...]:
        if (name, indices) not in self._slices:
            tensor = self.read(Struct(name, indices))
            self._slices[name, indices] = tensor.unbind(1) if tensor.dim() > 1 else ()
        return self._slices[name, indices]


def integer_values(terms: Sequence[Term]) -> list[int]:
    """The terms as integers, or nothing if one of them is anything else."""
    values = [term.value for term in terms if isinstance(term, Number) and isinstance(term.value, int)]
    return values if len(values) == len(terms) else []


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
