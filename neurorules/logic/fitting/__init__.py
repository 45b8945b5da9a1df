"""Parameter learning: the `t(...)` probabilities that make partial observations most likely."""

from neurorules.logic.fitting.examples import Examples, Observations
from neurorules.logic.fitting.pipeline import RESTARTS, FittedProgram, fit

__all__ = ["RESTARTS", "Examples", "FittedProgram", "Observations", "fit"]
