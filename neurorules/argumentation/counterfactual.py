"""Temporary."""

from neurorules.tabular.counterfactual import find_change as smallest_graph_change  # noqa
