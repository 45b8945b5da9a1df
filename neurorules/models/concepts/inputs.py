"""Raw inputs of any kind, served in batches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from neurorules.errors import DataError
from neurorules.models.concepts.arguments import as_tensor, check_finite
from neurorules.nn.graph_encoder import graph_batch


class Inputs:
    """One array with the examples along its first axis, or a data set or list that gives one input each."""

    def __init__(self, values: Any) -> None:
        self.items: Any = values
        self.array: Tensor | None = None
        if isinstance(values, Dataset):
            if not hasattr(values, "__len__"):
                raise DataError("inputs must be a data set with a length, which can be indexed")
        elif not (isinstance(values, Sequence) and values and _is_record(values[0])):
            self.items = self.array = as_tensor("inputs", values)
            if self.array.dim() == 0:
                raise DataError("inputs must have shape (examples, ...), but it is one number")
            check_finite("inputs", self.array, "shape (examples, ...)")

    def __len__(self) -> int:
        return len(self.items)

    def batch(self, indices: Tensor, device: torch.device) -> Any:
        if self.array is not None:
            return self.array[indices].to(device)
        items = [self.items[index] for index in indices.tolist()]
        if hasattr(items[0], "edge_index"):
            return graph_batch(items, device)
        return _moved(default_collate(items), device)


def _is_record(item: Any) -> bool:
    return isinstance(item, Mapping) or hasattr(item, "edge_index")


def _moved(batch: Any, device: torch.device) -> Any:
    if isinstance(batch, Tensor):
        return as_tensor("inputs", batch).to(device)
    if isinstance(batch, Mapping):
        return {key: _moved(part, device) for key, part in batch.items()}
    return [_moved(part, device) for part in batch] if isinstance(batch, list) else batch
