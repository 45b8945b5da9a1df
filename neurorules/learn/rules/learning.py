# type: ignore
"""Moved to `learn`."""

from types import SimpleNamespace

from neurorules.learn.rules.learn import learn
from neurorules.learn.run import Run
from neurorules.learn.tables import Examples


def learn_rules(rows, labels, settings, test=None):
    examples = Examples.unweighted(rows, labels, test and Examples.unweighted(*test))
    found = learn(examples, settings[0], Run(seed=settings[1]))
    content = {**found.summary.as_dict(), "program": str(found.model)}
    return SimpleNamespace(program=found.model, summary=found.summary, as_dict=lambda: content)
