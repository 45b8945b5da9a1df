"""Temporary."""

from neurorules.tabular.lint import likely_slips as doubts  # noqa
from neurorules.tabular.lint import warn_of_slips as warn_of_doubts  # noqa
