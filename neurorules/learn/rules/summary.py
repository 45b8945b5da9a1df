"""What the rule learner reports about a program, measured by running the statements that get printed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.learn.properties import proved_lines
from neurorules.learn.tables import Examples
from neurorules.learn.yardsticks import Yardsticks, score_table
from neurorules.tabular.class_rules import ClassRules
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.scores import Scores
from neurorules.words import counted

_ROWS_SHOWN = 10
_CLASSES_SHOWN = 20

# A rule of another resample is the same rule if the rows of both are this share of the rows of either.
_SAME_ROWS = 0.9


@dataclass(frozen=True)
class RuleRecord:
    """A rule holds on `support` training rows, and the share `precision` of them have its class.

    `stability` is the share of resamples in which it came back, where those were asked for.
    """

    rule: str
    support: int
    precision: float | None
    known: bool = False
    stability: float | None = None


@dataclass(frozen=True)
class Contradiction:
    """A known rule, and the training rows, counted from 1, where it holds and the class is another."""

    rule: str
    support: int
    rows: tuple[int, ...]

    def __str__(self) -> str:
        more = ", ..." if len(self.rows) > _ROWS_SHOWN else ""
        shown = ", ".join(map(str, self.rows[:_ROWS_SHOWN]))
        return (
            f"{self.rule}\n    wrong on {len(self.rows):,} of {counted(self.support, 'row')}: {shown}{more}"
        )


@dataclass(frozen=True, kw_only=True)
class RuleSummary:
    """`accuracy` and the figures down to `recall` are measured on `rows` rows, which `measured_on` names.

    On "test" and "training" rows they describe the printed program. On "held-out" rows they describe
    the program that was learned without those rows; `same_rules` says whether the printed one, learned
    from all rows, has the same rules. The other figures describe the printed program on all training rows.
    """

    rules: int
    literals: int
    accuracy: float
    auc: float | None
    log_loss: float
    calibration_error: float
    yardsticks: Yardsticks | None
    network_accuracy: float | None
    agreement: float | None
    uncovered: float
    conflicts: float
    recall: dict[Value, float]
    rows: int
    measured_on: Literal["test", "held-out", "training"]
    same_rules: bool
    training_rows: int
    training_accuracy: float
    records: tuple[RuleRecord, ...]
    contradictions: tuple[Contradiction, ...] = ()
    proved: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        size = f"{counted(self.rules, 'rule')} with {counted(self.literals, 'literal')}"
        fit = (
            f"{size}, right on {self.training_accuracy:.2%} of {counted(self.training_rows, 'training row')}."
        )
        parts = [fit, self._rule_table(), self._scores(), self._measures(), proved_lines(self.proved)]
        if self.contradictions:
            parts.append(
                "\n  ".join(["The data contradicts these known rules:", *map(str, self.contradictions)])
            )
        return "\n\n".join(filter(None, parts))

    def _rule_table(self) -> str:
        resampled = any(record.stability is not None for record in self.records)
        lines = [f"  support  precision  {'stability  ' * resampled}rule"]
        for record in self.records:
            stability = f"{_share(record.stability, 0):>9}  " * resampled
            note = "  % known" * record.known
            lines.append(
                f"{record.support:>9,}  {_share(record.precision, 1):>9}  {stability}{record.rule}{note}"
            )
        return "\n".join(lines) if self.records else ""

    def _scores(self) -> str:
        own = Scores(self.accuracy, self.auc, self.log_loss, self.calibration_error)
        return "\n".join([self._scope(), *score_table("the rules", own, self.yardsticks)])

    def _measures(self) -> str:
        figures = [
            ("accuracy of the network", self.network_accuracy),
            ("rules and network agree", self.agreement),
            ("no rule holds, so the default decides", self.uncovered),
            ("rules for different classes hold", self.conflicts or None),
            *(
                (f"recall of {label}", self.recall[label])
                for label in sorted(self.recall, key=self.recall.__getitem__)[:_CLASSES_SHOWN]
            ),
        ]
        return "\n".join(f"{_share(share, 2):>9}  {name}" for name, share in figures if share is not None)

    def _scope(self) -> str:
        match self.measured_on:
            case "test":
                return f"On {counted(self.rows, 'test row')}:"
            case "training":
                return "On the training rows, since none were held out:"
        sequel = (
            "all rows gave the same rules" if self.same_rules else "the printed rules, from all rows, differ"
        )
        return f"On {counted(self.rows, 'held-out row')}, for rules learned without them ({sequel}):"


def _share(share: float | None, places: int) -> str:
    return "-" if share is None else f"{share:.{places}%}"


@dataclass(frozen=True, eq=False)
class Assessment:
    """A program on labelled rows."""

    program: Program
    examples: Examples

    @cached_property
    def stated(self) -> ClassRules:
        assert self.program.vocabulary is not None
        return ClassRules(self.program, self.program.vocabulary)

    @cached_property
    def model(self) -> TableProgram:
        return TableProgram(self.program)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.model.probabilities(self.examples.rows)

    @cached_property
    def predictions(self) -> np.ndarray:
        return most_probable(self.probabilities)

    @cached_property
    def firing(self) -> np.ndarray:
        """Shape (rows, rules), for the rules that test the row."""
        return self.stated.firing(self.stated.holding(self.examples.rows))[:, self.stated.proper]

    @cached_property
    def rule_labels(self) -> np.ndarray:
        return np.array([self.stated.rules[index].label for index in self.stated.proper], np.intp)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predictions == self.examples.labels))

    @cached_property
    def classes_claimed(self) -> np.ndarray:
        """For each row, how many classes have a rule that fires."""
        claimed = np.zeros(len(self.examples.rows), np.intp)
        for label in np.unique(self.rule_labels):
            claimed += self.firing[:, self.rule_labels == label].any(axis=1)
        return claimed

    @property
    def recall(self) -> dict[Value, float]:
        labels = self.examples.labels
        return {
            value: float(np.mean(self.predictions[labels == label] == label))
            for label, value in enumerate(self.examples.target.values)
            if (labels == label).any()
        }

    def records(self, known: Collection[int], resamples: Sequence[Program]) -> tuple[RuleRecord, ...]:
        """`known` are the places of the user's statements."""
        others = [Assessment(program, self.examples) for program in resamples]
        records = []
        for index, label, fires in zip(self.stated.proper, self.rule_labels, self.firing.T, strict=True):
            statement = self.stated.rules[index].statement
            precision = float(np.mean(self.examples.labels[fires] == label)) if fires.any() else None
            returns = [other._has_rule(label, fires) for other in others if statement not in known]
            stability = float(np.mean(returns)) if returns else None
            text = str(self.program.statements[statement])
            records.append(RuleRecord(text, int(fires.sum()), precision, statement in known, stability))
        return tuple(records)

    def contradictions(self) -> tuple[Contradiction, ...]:
        """The rules that are wrong more often than their probability allows, by three standard deviations."""
        if not self.stated.proper:
            return ()
        found, positions = [], self.examples.positions
        numbers = 1 + (np.arange(len(self.examples)) if positions is None else positions)
        for index, fires in zip(self.stated.proper, self.firing.T, strict=True):
            rule, support = self.stated.rules[index], int(fires.sum())
            wrong = numbers[fires & (self.examples.labels != rule.label)]
            expected = support * (1 - rule.probability)
            if len(wrong) > expected + 3 * np.sqrt(expected * rule.probability):
                text = str(self.program.statements[rule.statement])
                found.append(Contradiction(text, support, tuple(wrong.tolist())))
        return tuple(found)

    def _has_rule(self, label: int, fires: np.ndarray) -> bool:
        own = self.firing[:, self.rule_labels == label].T
        return any((other & fires).sum() >= _SAME_ROWS * (other | fires).sum() for other in own)
