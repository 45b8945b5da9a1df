"""The properties that a learned model must keep. A learner builds them in, and `verify` has the last word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from neurorules.errors import LimitError, SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Statement, Struct, Term, Variable, chain, rule, unchain
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.learn.tables import Examples, TableSettings, several
from neurorules.logic.formula import FALSE
from neurorules.tabular.class_rules import class_heads
from neurorules.tabular.conditions import conditions
from neurorules.tabular.model import GuardedModel
from neurorules.tabular.monotone import Monotone, Trend
from neurorules.tabular.never import Goal, Never
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.verify import Property, verify

_TRUE, _FAIL = Struct("true"), Struct("fail")


class Direction(NamedTuple):
    """Raising the column moves the probability of the class `label` only up (`sign` 1) or only down (-1)."""

    predicate: str
    label: int
    sign: int

    def allows(self, label: int, slope: np.ndarray | float) -> np.ndarray:
        """Whether evidence for a class may move with the column in this way. NaN is both up and down."""
        return np.asarray(slope) * (self.sign if label == self.label else -self.sign) >= 0


@dataclass(frozen=True)
class Properties:
    """`ruled_out` has, for some classes, the bodies that say where the class must not be predicted."""

    claims: tuple[Property, ...] = ()
    directions: tuple[Direction, ...] = ()
    ruled_out: dict[int, list[tuple[Term, ...]]] = field(default_factory=dict)
    goals: tuple[Goal, ...] = ()

    def open_rows(self, examples: Examples) -> Examples:
        """The rows to learn from: their own class is allowed, and so is some other."""
        if not self.goals:
            return examples
        allowed = ~np.any([goal.forbidden(examples.rows) for goal in self.goals], axis=0)
        is_open = allowed[np.arange(len(examples)), examples.labels] & (allowed.sum(axis=1) > 1)
        if not is_open.any():
            raise SettingError("the goals of --never settle every row, so there is nothing to learn")
        return examples.take(np.flatnonzero(is_open))

    def prove(self, model: GuardedModel) -> tuple[str, ...]:
        """Each property in words. A model that is not proved to keep them all never reaches the user."""
        results = [verify(model, claim) for claim in self.claims]
        for result in results:
            if result.holds is None:
                raise LimitError(f"the learned model is not proved, so try a smaller one. {result}")
            if not result.holds:
                cause = "the properties contradict each other, or a known rule"
                raise SettingError(f"no model was learned: {cause}.\n{result}")
        return tuple(result.claim for result in results)


def read_properties(
    settings: TableSettings, vocabulary: Vocabulary, known: Sequence[Statement] = ()
) -> Properties:
    """Checked against the table before any work. A goal may call the helpers of the `known` statements."""
    nevers = [Never(goal) for goal in several(settings.never)]
    monotones = [
        Monotone(column, settings.monotone_class, increasing)
        for increasing, columns in ((True, settings.increasing), (False, settings.decreasing))
        for column in several(columns)
    ]
    if not (nevers or monotones):
        return Properties()
    target = vocabulary.target
    assert target is not None
    blank = TableProgram(Program((*known, rule(class_heads(target, vocabulary)[-1], [_FAIL]))), vocabulary)
    trends, goals = [Trend(each, blank) for each in monotones], [Goal(each, blank) for each in nevers]
    ruled_out: dict[int, list[tuple[Term, ...]]] = {}
    for never in nevers:
        asked, *helpers = never.program(blank).clauses
        for label in range(len(target.values)):
            body = tuple(unchain(",", _given(chain(",", asked.body), target, label)))
            if _is_possible(replace(asked, body=body), helpers, vocabulary):
                ruled_out.setdefault(label, []).append(body)
    directions = (Direction(each.name, each.label, 1 if each.increasing else -1) for each in trends)
    return Properties((*nevers, *monotones), tuple(directions), ruled_out, tuple(goals))


def proved_lines(claims: Sequence[str]) -> str:
    return "\n".join(f"Proved: {claim}." for claim in claims)


def _is_possible(asked: Clause, helpers: Sequence[Clause], vocabulary: Vocabulary) -> bool:
    return conditions(Program((asked, *helpers)), [asked.heads[0].atom], vocabulary)[1][0] != FALSE


def _given(goal: Term, target: Column, label: int) -> Term:
    """What is left of a goal once the class is known."""
    match goal:
        case Struct("," | ";" as name, (_, _)):
            neutral, deciding = (_TRUE, _FAIL) if name == "," else (_FAIL, _TRUE)
            parts = [_given(part, target, label) for part in unchain(name, goal)]
            if deciding in parts:
                return deciding
            return chain(name, [part for part in parts if part != neutral] or [neutral])
        case Struct("\\+", (negated,)):
            inner = _given(negated, target, label)
            return _FAIL if inner == _TRUE else _TRUE if inner == _FAIL else replace(goal, args=(inner,))
        case Struct() if goal.signature == target.signature:
            if target.kind is Kind.BOOLEAN:
                return _TRUE if label else _FAIL
            own = target.atom(target.values[label])
            if isinstance(goal.args[0], Variable):
                return Struct("=", (*goal.args, *own.args))
            return _TRUE if goal == own else _FAIL
    return goal
