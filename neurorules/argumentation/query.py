"""Temporary."""

from neurorules.argumentation.solver import Strengths as Strengths  # noqa
from neurorules.argumentation.solver import query_graph as query_graph  # noqa
