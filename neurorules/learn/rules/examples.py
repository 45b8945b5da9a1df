"""Moved."""

from neurorules.learn.tables import Examples as Examples
