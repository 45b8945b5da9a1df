"""Temporary."""

from neurorules.tabular.rows import shown as shown  # noqa
