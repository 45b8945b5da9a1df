"""Moved."""

from neurorules.tabular.column_tests import OneOf as OneOf
