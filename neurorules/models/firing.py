"""Which of a program's clauses conclude a class, and on which rows each of them does."""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from neurorules.language.goals import calls
from neurorules.language.syntax import Number, Struct
from neurorules.models.curve import SILENT, silence
from neurorules.tabular.class_rules import ClassRule, class_links, class_rules, ruled_atoms
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.size import resting_on

_BATCH = 20_000


class Role(Enum):
    """A rule tests the row. A default speaks only of other classes, and a background is a small chance."""

    RULE = auto()
    DEFAULT = auto()
    BACKGROUND = auto()


class Firing:
    """`said` is the class that each clause gives each row, or `SILENT`: shape (clauses, rows).

    A background is counted only on the rows where no rule fires, which are those that it was fitted on.
    """

    def __init__(self, model: TableProgram, rows: Rows) -> None:
        self._program, self._atoms, self._stated = model.program, ruled_atoms(model), class_rules(model)
        groups: dict[int, list[ClassRule]] = {}
        for rule in self._stated.rules:
            groups.setdefault(id(rule.clause), []).append(rule)
        self._groups = list(groups.values())
        self.clauses = [group[0].clause for group in self._groups]
        self.labels = [[rule.label for rule in group] for group in self._groups]
        classes = {atom.signature for atom in self._atoms if atom is not None}
        self.about_classes = resting_on(model.program, classes)
        self._links = class_links(model.program, classes)
        self.roles = [_role(group[0]) for group in self._groups]
        self.proper = [place for place, role in enumerate(self.roles) if role is Role.RULE]
        self.said = self._say(rows)

    def acting(self, row: int) -> list[int]:
        fired = np.flatnonzero(self.said[:, row] != SILENT).tolist()
        return [place for place in fired if self.roles[place] is not Role.BACKGROUND]

    def yields_to_all(self, place: int) -> bool:
        """Whether the clause says just that no other class holds."""
        body, label = self.clauses[place].body, self.labels[place][0]
        denied = [g.args[0] for g in body if isinstance(g, Struct) and g.signature == ("\\+", 1)]
        links = [each for each in self._program.clauses if each.heads[0].atom.signature in self._links]
        reached, size = set(denied), 0
        while size < (size := len(reached)):  # down a chain such as `earlier_than`
            reached |= {call for each in links if each.heads[0].atom in reached for call in calls(each)}
        others = (atom for k, atom in enumerate(self._atoms) if k != label and atom is not None)
        return len(denied) == len(body) and reached.issuperset(others)

    def _say(self, rows: Rows) -> np.ndarray:
        said = silence(len(self.clauses), len(rows), len(self._atoms))
        # A clause with several heads is credited with the likeliest, which is written last here.
        rules = [
            (place, rule)
            for place, group in enumerate(self._groups)
            for rule in sorted(group, key=self._head_probability)
        ]
        for batch in (slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH)):
            fired = self._stated.truths([rule.body for _, rule in rules], rows.take(batch))
            for (place, rule), fires in zip(rules, fired.T, strict=True):
                said[place, batch][fires] = rule.label
        claimed = (said[self.proper] != SILENT).any(axis=0)
        said[np.ix_([role is Role.BACKGROUND for role in self.roles], claimed)] = SILENT
        return said

    def _head_probability(self, rule: ClassRule) -> float:
        atom = self._atoms[rule.label]
        weights = (head.probability for head in rule.clause.heads if head.atom == atom)
        return next((weight.value for weight in weights if isinstance(weight, Number)), 1)


def _role(rule: ClassRule) -> Role:
    if not rule.is_fallback:
        return Role.RULE
    return Role.DEFAULT if rule.clause.body else Role.BACKGROUND
