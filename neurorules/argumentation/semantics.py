"""Temporary."""

from neurorules.argumentation.solver import LARGEST_EXPONENT as LARGEST_EXPONENT  # noqa
from neurorules.argumentation.solver import sigmoid as sigmoid  # noqa
from neurorules.argumentation.solver import logit as logit  # noqa
