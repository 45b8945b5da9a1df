"""Temporary."""

from neurorules.argumentation.model import stand_in as stand_in  # noqa
