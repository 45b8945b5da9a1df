"""Temporary."""

from neurorules.tabular.compare import RuleMatches as RuleMatches  # noqa
