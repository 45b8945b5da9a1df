"""Temporary."""

from neurorules.tabular.vocabulary import allowing as allowing  # noqa
from neurorules.tabular.vocabulary import extend_values as extend_values  # noqa
from neurorules.tabular.vocabulary import merge as merge  # noqa
from neurorules.tabular.vocabulary import with_own_target as with_own_target  # noqa
