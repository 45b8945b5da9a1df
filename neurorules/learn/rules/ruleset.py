"""Moved."""

from neurorules.learn.rules.search import Literal as Literal
from neurorules.learn.rules.search import Rule as Rule
from neurorules.learn.rules.search import fired as fired
