"""A rule program as a classifier of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurorules.errors import UnsupportedError
from neurorules.language.checks import require_runnable
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Learnable, Neural, rule
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.logic.formula import Formula, Ref
from neurorules.tabular.classes import class_atoms, class_goal, class_goals
from neurorules.tabular.conditions import columns_read, ground_over, open_conditions, truths
from neurorules.tabular.intervals import NO_DROP, Shift
from neurorules.tabular.model import UNKNOWN, leads_between, most_probable
from neurorules.tabular.probability import make_plan
from neurorules.tabular.rows import Rows
from neurorules.tabular.vocabulary import extend_values, respelt, with_own_target

# Cells of working memory for one batch: small enough to stay in the processor's cache.
_BATCH_CELLS = 2**21


class TableProgram:
    """A program bound to a vocabulary, its own unless one is given. It is a `GuardedModel`."""

    additive = False
    memberships = ()

    def __init__(self, program: Program, vocabulary: Vocabulary | None = None) -> None:
        vocabulary = vocabulary or program.vocabulary
        if vocabulary is None or vocabulary.target is None:
            advice = "declare one, as in :- target(class, [edible, poisonous])."
            raise program.source.error(None, "the program declares no target", advice)
        _require_fit_for_rows(program, vocabulary)
        self.program, self.vocabulary, self.target = program, vocabulary, vocabulary.target
        self.class_atoms = class_atoms(program, self.target)
        self.plan = make_plan(*ground_over(program, class_goals(self.class_atoms), vocabulary))

    @property
    def formula(self) -> Formula:
        return self.plan.formula

    @property
    def guards(self) -> tuple[Ref, ...]:
        return self.plan.guards

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the rules read. A row needs no others."""
        read = {name for test in open_conditions(self.formula, self.guards) for name in columns_read(test)}
        called = CallGraph(self.program.clauses).callers
        return tuple(c for c in self.vocabulary.columns if c.predicate in read or c.signature in called)

    def probabilities(self, rows: Rows) -> np.ndarray:
        if (model := self.covering(rows)) is not self:
            return model.probabilities(rows)
        result = np.empty((len(rows), len(self.class_atoms)))
        size = max(4096, _BATCH_CELLS // len(self.plan.steps))
        for start in range(0, len(rows), size):
            guards = truths(self.formula, self.guards, rows.take(slice(start, start + size)))
            result[start : start + size] = self.plan.evaluate(guards[None])[0]
        return result

    def covering(self, rows: Rows) -> TableProgram:
        """This model, or one that also knows the rows' unseen values: `grade(G), G > 3` must see a 7."""
        vocabulary = extend_values(self.vocabulary, rows.vocabulary.columns)
        return self.over(vocabulary)

    def over(self, vocabulary: Vocabulary) -> TableProgram:
        return self if vocabulary == self.vocabulary else TableProgram(self.program, vocabulary)

    @property
    def definitions(self) -> list[Clause]:
        target = self.target
        classes = {atom.signature for atom in self.class_atoms if atom} | {target.signature}
        taken = classes | {column.signature for column in self.vocabulary.columns}
        helpers = [
            clause
            for clause in self.program.clauses
            if not is_question(clause) and taken.isdisjoint(head.atom.signature for head in clause.heads)
        ]
        own = ((atom, label) for label, atom in enumerate(self.class_atoms) if atom)
        return helpers + [rule(a, [class_goal(target, k)]) for a, k in own if a.signature != target.signature]

    def leads(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        exact = (low == high).all(axis=1)
        sides = self.plan.evaluate(low[None] if exact.all() else np.stack([low, high]))
        return leads_between(sides[0], sides[-1], np.where(exact, most_probable(sides[0]), UNKNOWN))

    def drop(self, label: int, inputs: Sequence[Shift], *, jump: bool) -> np.ndarray:
        change = self.plan.shift(label, inputs).change
        return np.zeros(inputs[0].before.shape[1]) if change is None else -change[0] - NO_DROP


def bind_program(program: Program, common: Vocabulary) -> TableProgram:
    return TableProgram(respelt(program, common), with_own_target(common, program.vocabulary))


def _require_fit_for_rows(program: Program, vocabulary: Vocabulary) -> None:
    # A target that rules name in another form, such as `y(yes)` for `y`, has no values to check.
    target = vocabulary.target
    checked = vocabulary if target and target.kind is not Kind.BOOLEAN else replace(vocabulary, target=None)
    require_runnable(program, checked)
    report = program.source.diagnostic
    for head in (head for clause in program.clauses for head in clause.heads):
        if isinstance(head.probability, Learnable | Neural):
            advice = "rules over a table need numbers before `::`"
            raise UnsupportedError(report(head, f"{head.probability} has no value yet", advice))
        if head.atom.name == "evidence" and head.atom.args:
            raise UnsupportedError(
                report(head, "rules over a table take no evidence", "each row is the evidence")
            )
