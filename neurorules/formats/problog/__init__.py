"""Exports to ProbLog and DeepProbLog, and the real engines' verdict on them."""

from neurorules.formats.problog.export import class_queries, portable, to_problog

__all__ = ["class_queries", "portable", "to_problog"]
