"""Temporary."""

from neurorules.tabular.class_rules import count_literals as count_literals  # noqa
from neurorules.language.goals import CallGraph


def resting_on(program, predicates):  # type: ignore
    return set(CallGraph(program.clauses).depending_on(predicates))
