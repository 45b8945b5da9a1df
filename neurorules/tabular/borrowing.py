"""Temporary."""

from neurorules.tabular.vocabulary import borrow as borrow  # noqa
from neurorules.tabular.vocabulary import respelt as respelt  # noqa
from neurorules.tabular.rules import bind_program as bind_program  # noqa
