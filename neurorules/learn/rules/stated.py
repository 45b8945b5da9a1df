"""Moved."""

from neurorules.tabular import class_rules

Stated, class_heads = class_rules.ClassRules, class_rules.class_heads
