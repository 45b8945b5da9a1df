"""The tensors that a layer's own query reads, and what is wrong with a call that passes others."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence

from torch import Tensor

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.language.syntax import Struct, Term, walk
from neurorules.logic.formula import Group, Predicted
from neurorules.nn.program_layer.arguments import Item, Passed, integer_values, within
from neurorules.nn.program_layer.inputs import suggestion
from neurorules.nn.program_layer.networks import Calls


class ExpectedTensors:
    """A caller may also pass a tensor that turns out to make no difference, and the queries' `variables`."""

    def __init__(
        self,
        queries: Sequence[Struct],
        groups: Iterable[Group],
        calls: Iterable[Calls],
        variables: frozenset[str],
    ) -> None:
        read = list(within(argument for each in calls for call in each.arguments for argument in call))
        self.are_passed_on = any(isinstance(argument, Passed) for argument in read)
        self._needed = {argument.name for argument in read if isinstance(argument, Item)}
        self._variables = variables
        terms = [argument for query in queries for argument in query.args]
        terms += [term for g in groups if isinstance(g.weights, Predicted) for term in g.weights.inputs]
        extents = _extents(terms)
        self._accepted = extents.keys() | variables
        self._extents = {name: each for name, each in extents.items() if each}

    def check_names(self, tensors: Mapping[str, Tensor]) -> None:
        for name in tensors.keys() - self._accepted:
            wanted = self._needed | self._variables
            raise DataError(f"the query has no input called {name}. {suggestion(name, wanted)}")
        if missing := sorted(self._needed - tensors.keys()):
            raise DataError(f"the query needs more tensors: pass {', '.join(f'{n}=...' for n in missing)}")

    def check_lengths(self, tensors: Mapping[str, Tensor]) -> None:
        for name, extents in self._extents.items():
            lengths = tensors[name].shape[1:] if name in tensors else ()
            for dimension, (length, extent) in enumerate(zip(lengths, extents, strict=False), 1):
                if length > extent:
                    message = (
                        f"{name} has {length} items along dimension {dimension}, but "
                        f"the query reads only {extent}. For inputs of different lengths, use layer.solve."
                    )
                    warnings.warn(message, NeurorulesWarning, stacklevel=5)


def _extents(terms: Iterable[Term]) -> dict[str, tuple[int, ...]]:
    """For each name, how far it is read along each dimension that is indexed."""
    indices: dict[str, list[list[int]]] = {}
    for node in (node for term in terms for node in walk(term) if isinstance(node, Struct)):
        indices.setdefault(node.name, []).append(integer_values(node.args))
    return {
        name: tuple(max(each) + 1 for each in zip(*lists, strict=False)) for name, lists in indices.items()
    }
