"""The steps from examples to a program: propose rules, search, write clauses and fit probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from neurorules.language.program import Program
from neurorules.language.vocabulary import Column
from neurorules.learn.rules.binarise import binarise
from neurorules.learn.rules.draft import Draft, DraftRule, draft_clauses
from neurorules.learn.rules.drafting import STEPS, Drafter
from neurorules.learn.rules.known import KnownRules, read_known
from neurorules.learn.rules.probabilities import fit_probabilities
from neurorules.learn.rules.search import Rule
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run
from neurorules.learn.tables import Examples
from neurorules.tabular.class_rules import ClassRules
from neurorules.tabular.column_tests import Known, OneOf

if TYPE_CHECKING:
    from neurorules.learn.rules.network import Network


@dataclass(frozen=True, eq=False)
class Pipeline:
    """`helpers` are the user's own helper predicates. The examples must have cells for them."""

    known: KnownRules
    settings: RuleSettings
    run: Run
    rng: np.random.Generator
    helpers: Sequence[Known | Column] = ()

    def propose(self, examples: Examples) -> tuple[Network | None, Draft]:
        """Train the network, where the method has one. It sees the table's own columns, and all its rows."""
        if self.settings.method != "dcr" or not (space := binarise(examples)).concepts:
            return None, Draft()
        from neurorules.learn.rules.network import train_network  # torch takes seconds to load

        return train_network(space, self.rng, self.run)

    def search(self, examples: Examples, start: Draft, title: str = "", *, afresh: bool = True) -> Draft:
        """Rules for the rows that the known rules leave."""
        if not len(left := self.known.undecided(examples)):
            commonest = int(np.bincount(examples.labels, examples.weights).argmax())
            return Draft(default=commonest if self.known.default is None else self.known.default)
        with (self.run if title else replace(self.run, progress=False)).bar(title, STEPS) as advance:
            drafter = Drafter(binarise(left, self.helpers), self.settings, self.known, self.rng, advance)
            return drafter.draft(start) if afresh else drafter.carry_on(start)

    def program(self, draft: Draft, examples: Examples) -> Program:
        opening = self.known.opening
        clauses = draft_clauses(draft, self.known.undecided(examples), self.known, weak=self.settings.weak)
        stated = ClassRules(Program((*opening, *clauses)), examples.rows.vocabulary)
        new = range(len(opening), len(stated.program.statements))
        return fit_probabilities(stated, examples, new, weak=self.settings.weak)


def search_program(examples: Examples, start: Sequence[Rule], seed: int) -> Program:
    """A program with no helpers over Boolean columns, from rules that name them by their places."""
    vocabulary = examples.rows.vocabulary
    proposals = (
        DraftRule(label, tuple((OneOf(vocabulary.columns[k], (1,)), positive) for k, positive in literals))
        for label, literals in start
    )
    settings = RuleSettings(helpers=False)
    pipeline = Pipeline(read_known(None, vocabulary), settings, Run(), np.random.default_rng(seed))
    return pipeline.program(pipeline.search(examples, Draft(tuple(proposals))), examples)
