"""Moved."""

from neurorules.learn.classifiers import ArgumentClassifier as ArgumentClassifier
