"""Fitting each rule's probability, with ProbLog's meaning: the rules of a class combine by noisy-or."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Number, Statement
from neurorules.learn.tables import Examples
from neurorules.tabular.class_rules import ClassRules, count_literals

# A rule stays above one half and a background below, so the rules decide alike with their weights rounded.
_RULE_RANGE = (0.501, 0.999)
_HIGHEST_BACKGROUND = 0.499
_WRONG_PER_LITERAL = 0.35
_STEPS = 100
_CONVERGED = 1e-6
_OLD_SUPPORT = re.compile(r"^% \d+ of \d+( other rows)?(?=\s*(%|/\*|$))")


def fit_probabilities(
    stated: ClassRules,
    examples: Examples,
    statements: Collection[int],
    *,
    learned: bool = True,
    weak: bool = False,
) -> Program:
    """The program with new probabilities and support comments on the rules among these statements.

    A rule that was not `learned` may be wrong on most of its rows, and then falls below one half.
    With `weak`, any rule may, and the probabilities are those of the highest likelihood.
    """
    rules, labels = stated.rules, examples.labels
    holding = stated.holding(examples.rows)
    firing = stated.firing(holding)
    free = np.array([rule.statement in statements and not rule.is_default for rule in rules], bool)
    background = np.array([not rule.tests for rule in rules], bool)
    chances = np.array([rule.probability for rule in rules], float)
    # Where a rule that is held fixed decides, the others say nothing.
    undecided = ~firing[:, [index for index in stated.proper if not free[index]]].any(axis=1)
    # A rule that yields to a class has no say on that class's rows.
    others = {classes: ~np.isin(labels, list(classes)) for classes in {rule.yields_to for rule in rules}}
    tried = holding & np.array([others[rule.yields_to] for rule in rules]).T
    for label in {rule.label for rule, is_free in zip(rules, free, strict=True) if is_free}:
        own = [index for index, rule in enumerate(rules) if rule.label == label and not rule.is_default]
        weights = examples.weights * undecided
        hit = labels == label
        deciding = [learned or weights[rows & hit].sum() > weights[rows].sum() / 2 for rows in tried.T[own]]
        lowest = np.where(deciding & ~background[own] & (not weak), _RULE_RANGE[0], 0)
        evidence = tried[:, own], hit, weights
        if weak and learned:
            sizes = [count_literals(Program((rules[index].clause,)), stated.about_classes) for index in own]
            evidence = _with_unseen_errors(*evidence, np.array(sizes) * free[own])
        chances[own] = fit_noisy_or(*evidence, np.where(free[own], np.nan, chances[own]), lowest)
    if not weak:
        chances[free & background] = _tamed(stated, chances[free & background])
    rewritten, counted = list(stated.program.statements), tried if weak else firing
    for index in np.flatnonzero(free):
        label = rules[index].label
        same_class = [other for other in stated.proper if rules[other].label == label]
        rows = ~counted[:, same_class].any(axis=1) if background[index] else counted[:, index]
        rows = rows & tried[:, index] if weak else rows
        support = f"{np.count_nonzero(labels[rows] == label)} of {np.count_nonzero(rows)}"
        note = f"{support} other rows" if background[index] and same_class else support
        rewritten[rules[index].statement] = _weighted(rewritten[rules[index].statement], chances[index], note)
    return replace(stated.program, statements=tuple(rewritten))


def _with_unseen_errors(
    tried: np.ndarray, hit: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add the errors that new rows will bring: rows that a rule wrongly covers, and rows that it misses.

    A row that a strong rule misses looks like the other rows of its class, so the weak rules may still hold.
    """
    hits, misses = weights[hit] @ tried[hit], weights[~hit] @ tried[~hit]
    wrong, missed = unseen_errors(sizes, misses)
    strong, count = (hits > misses) & (sizes > 0), np.count_nonzero(hit)
    missed_by_strong = weights[hit] * missed[strong].sum() / max(weights[hit].sum(), 1e-9)
    return (
        np.vstack([tried, np.eye(len(sizes), dtype=bool), tried[hit] & ~strong, sizes == 0]),
        np.concatenate([hit, np.zeros(len(sizes), bool), np.ones(count + 1, bool)]),
        np.concatenate([weights, wrong, missed_by_strong, [missed[~strong].sum()]]),
    )


def unseen_errors(sizes: np.ndarray, misses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By how many rows each rule looks better than it is: those wrongly covered, and those missed.

    Each literal is the best of many, so it owes some of its gain to chance, and more where there is noise.
    """
    wrong = _WRONG_PER_LITERAL * sizes * np.sqrt(1 + misses)
    return wrong, wrong / 5


def fit_noisy_or(
    tried: np.ndarray, hit: np.ndarray, weights: np.ndarray, given: np.ndarray, lowest: np.ndarray
) -> np.ndarray:
    """Fit the chances that are NaN in `given`, each from its `lowest` up.

    `tried` says how many chances each rule has on each row: whole numbers, or true and false.
    """
    free, misses = np.isnan(given), np.array([weights[~hit] @ column for column in tried[~hit].T])
    bounds = np.where(free, np.broadcast_arrays(lowest, _RULE_RANGE[1]), np.minimum(given, 1 - 1e-12))
    hazards = fit_hazards(
        tried[hit].astype(float), weights[hit], misses, np.ones(len(given)), -np.log1p(-bounds)
    )
    return np.where(free, -np.expm1(-hazards), given)


def fit_hazards(
    hits: np.ndarray, weights: np.ndarray, misses: np.ndarray, start: np.ndarray, bounds: Any = (0, 7)
) -> np.ndarray:
    """Maximise a noisy-or's likelihood, which is concave in the hazards -log(1 - p), by Newton's method.

    `hits` is (rows of the class, rules), and `misses` is the weight of the other rows that each rule covers.
    As Laplace's smoothing, each rule gets one more row of either kind.
    """
    low, high = np.maximum(bounds[0], 1e-9), np.maximum(bounds[1], 1e-9)
    covered = hits.any(axis=1)
    hits, weights = (
        np.vstack([hits[covered], np.eye(len(start))]),
        np.append(weights[covered], np.ones(len(start))),
    )

    def likelihood(hazards: np.ndarray) -> float:
        return float(weights @ log_chance(hits @ hazards) - (misses + 1) @ hazards)

    hazards = np.clip(start, low, high)
    best = likelihood(hazards)
    for _ in range(_STEPS):
        odds = 1 / np.expm1(np.minimum(hits @ hazards, 50))
        slopes = (weights * odds) @ hits - misses - 1
        free = np.where(slopes > 0, hazards < high, hazards > low)
        step, moving = np.zeros(len(hazards)), hits[:, free]
        step[free] = np.linalg.solve((moving.T * (weights * odds * (1 + odds))) @ moving, slopes[free])
        if step @ slopes < _CONVERGED:
            break
        for length in 0.25 ** np.arange(20):
            trial = np.clip(np.maximum(hazards + length * step, hazards / 4), low, high)
            if (value := likelihood(trial)) > best:
                break
        else:
            break
        hazards, best = trial, value
    return hazards


def log_chance(hazards: np.ndarray) -> np.ndarray:
    return np.log(-np.expm1(-hazards))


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
