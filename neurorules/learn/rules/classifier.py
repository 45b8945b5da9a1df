"""Moved."""

from neurorules.learn.classifiers import RuleClassifier as RuleClassifier
