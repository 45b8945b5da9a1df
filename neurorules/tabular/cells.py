"""Temporary."""

from neurorules.tabular.conditions import cell as cell  # noqa
from neurorules.tabular.conditions import cell_column as cell_column  # noqa
from neurorules.tabular.conditions import columns_read as columns_read  # noqa
from neurorules.tabular.conditions import holds as holds  # noqa
from neurorules.tabular.conditions import input_atoms as input_atoms  # noqa
from neurorules.tabular.conditions import is_comparison as is_comparison  # noqa
from neurorules.tabular.conditions import value_of as value_of  # noqa
