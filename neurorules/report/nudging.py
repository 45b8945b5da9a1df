"""Temporary."""

from functools import partial

from neurorules.tabular.counterfactual import find_change

nudge = partial(find_change, prove=False)
