"""Temporary."""

from neurorules.tabular.column_tests import HEIGHTS as HEIGHTS  # noqa
from neurorules.tabular.column_tests import Membership as Membership  # noqa
