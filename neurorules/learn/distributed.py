"""Moved."""

from neurorules.nn.devices import as_device as as_device
