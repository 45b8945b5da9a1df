"""Moved."""

from neurorules.learn.rules.search import local_rules as local_rules
