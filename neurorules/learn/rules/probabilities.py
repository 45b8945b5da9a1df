"""Fitting each rule's probability, with ProbLog's meaning: the rules of a class combine by noisy-or."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Number, Statement
from neurorules.learn.tables import Examples
from neurorules.tabular.class_rules import ClassRules

# A rule stays above one half and a background below, so the rules decide alike with their weights rounded.
_RULE_RANGE = (0.501, 0.999)
_HIGHEST_BACKGROUND = 0.499
_STEPS = 200
_OLD_SUPPORT = re.compile(r"^% \d+ of \d+( other rows)?(?=\s*(%|/\*|$))")


def fit_probabilities(
    stated: ClassRules, examples: Examples, statements: Collection[int], *, learned: bool = True
) -> Program:
    """The program with new probabilities and support comments on the rules among these statements.

    A rule that was not `learned` may be wrong on most of its rows, and then falls below one half.
    """
    rules, labels = stated.rules, examples.labels
    holding = stated.holding(examples.rows)
    firing = stated.firing(holding)
    free = np.array([rule.statement in statements and not rule.is_default for rule in rules], bool)
    background = np.array([rule.is_background for rule in rules], bool)
    chances = np.array([rule.probability for rule in rules], float)
    # Where a rule that is held fixed decides, the others say nothing.
    undecided = ~firing[:, [index for index in stated.proper if not free[index]]].any(axis=1)
    for label in {rule.label for rule, is_free in zip(rules, free, strict=True) if is_free}:
        own = [index for index, rule in enumerate(rules) if rule.label == label and not rule.is_default]
        # A rule that yields to a class has no say on that class's rows.
        tried = np.column_stack([holding[:, i] & ~np.isin(labels, list(rules[i].yields_to)) for i in own])
        weights = examples.weights * undecided
        hit = labels == label
        deciding = [learned or weights[rows & hit].sum() > weights[rows].sum() / 2 for rows in tried.T]
        lowest = np.where(deciding & ~background[own], _RULE_RANGE[0], 0)
        chances[own] = fit_noisy_or(tried, hit, weights, np.where(free[own], np.nan, chances[own]), lowest)
    chances[free & background] = _tamed(stated, chances[free & background])
    rewritten = list(stated.program.statements)
    for index in np.flatnonzero(free):
        label = rules[index].label
        same_class = [other for other in stated.proper if rules[other].label == label]
        rows = ~firing[:, same_class].any(axis=1) if background[index] else firing[:, index]
        support = f"{np.count_nonzero(labels[rows] == label)} of {np.count_nonzero(rows)}"
        note = f"{support} other rows" if background[index] and same_class else support
        rewritten[rules[index].statement] = _weighted(rewritten[rules[index].statement], chances[index], note)
    return replace(stated.program, statements=tuple(rewritten))


def fit_noisy_or(
    tried: np.ndarray, hit: np.ndarray, weights: np.ndarray, given: np.ndarray, lowest: np.ndarray
) -> np.ndarray:
    """Fit the chances that are NaN in `given`, by expectation maximisation with Laplace's smoothing.

    `tried` says how many chances each rule has on each row: whole numbers, or true and false.
    """
    patterns, pattern_of = np.unique(tried[hit], axis=0, return_inverse=True)
    patterns = patterns.astype(float)
    hits = np.bincount(pattern_of, weights[hit], len(patterns))
    trials = np.array([weights @ column for column in tried.T])
    free = np.isnan(given)
    chances = np.where(free, np.where(lowest, 0.8, 0.1), given)
    for _ in range(_STEPS):
        either = -np.expm1(patterns @ np.log1p(-np.minimum(chances, 1 - 1e-12)))
        successes = chances * (hits / np.maximum(either, 1e-12) @ patterns)
        fitted = np.clip((successes + 1) / (trials + 2), lowest, _RULE_RANGE[1])
        before, chances = chances, np.where(free, fitted, chances)
        if np.abs(chances - before).max() < 1e-6:
            break
    return chances


def _tamed(stated: ClassRules, backgrounds: np.ndarray) -> np.ndarray:
    """Shrink the backgrounds until none can beat the default, or a rule that yields to other classes."""
    if not stated.proper and len(stated.class_atoms) == 2:
        return np.minimum(backgrounds, _RULE_RANGE[1])
    weakest = min([1.0, *(_RULE_RANGE[0] for index in stated.proper if stated.rules[index].yields_to)])
    backgrounds = np.minimum(backgrounds, _HIGHEST_BACKGROUND)
    while len(backgrounds) and weakest * np.prod(1 - backgrounds) <= backgrounds.max() + 1e-3:
        backgrounds = backgrounds * 0.95
    return backgrounds


def _weighted(clause: Statement, chance: float, support: str) -> Clause:
    assert isinstance(clause, Clause)
    rounded = round(float(chance), 3) if chance >= 0.001 else float(f"{max(chance, 1e-8):.1g}")
    return replace(
        clause, heads=(Head(clause.heads[0].atom, Number(rounded)),), beside=_beside(clause, support)
    )


def _beside(clause: Clause, support: str) -> str:
    """A new count takes the place of an old one, and the user's own comment stays."""
    remark = _OLD_SUPPORT.sub("", clause.beside).strip()
    return f"{comment(support)} {remark}".rstrip() if "\n" not in remark else remark
