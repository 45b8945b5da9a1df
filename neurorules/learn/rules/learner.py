# type: ignore
"""Moved to `pipeline`."""

from types import SimpleNamespace

from neurorules.learn.rules.known import read_known
from neurorules.learn.rules.pipeline import Pipeline
from neurorules.learn.run import Run


def Learner(vocabulary, settings, rng):
    steps = Pipeline(read_known(None, vocabulary), settings[0], Run(), rng)
    return SimpleNamespace(program=steps.program, draft=lambda rows, _, start, __: steps.search(rows, start))
