"""A shorter program that decides every possible row alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from neurorules.errors import LimitError, NeurorulesError
from neurorules.language.goals import CallGraph, calls, is_question
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Statement, variables
from neurorules.tabular.class_rules import class_rules, count_literals
from neurorules.tabular.difference import differences
from neurorules.tabular.model import predicted
from neurorules.tabular.rewrite import rewritten
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.space import space_of
from neurorules.words import counted

# Pruning grounds the program once for each goal, so a longer one is only rewritten.
_MOST_PRUNED = 150


class Size(NamedTuple):
    literals: int
    rules: int

    def __str__(self) -> str:
        return f"{counted(self.rules, 'rule')} and {counted(self.literals, 'literal')}"


@dataclass(frozen=True)
class Minimised:
    """`program` is proved to decide as the original does. It is the original if nothing shorter was found."""

    program: Program
    before: Size
    after: Size
    dropped_probabilities: bool = False

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.after._asdict(),
            "before": self.before._asdict(),
            "equivalent": True,
            "program": str(self.program),
        }

    def __str__(self) -> str:
        if self.after == self.before:
            return f"Nothing shorter was found than its {self.before}."
        note = "\nThe new rules have no probabilities; learn --known --refit fits them."
        text = f"From {self.before} to {self.after}, proved to decide alike on every possible row."
        return text + note * self.dropped_probabilities


def minimise(model: TableProgram) -> Minimised:
    before = _size(model)
    best = pruned(model) if before.literals <= _MOST_PRUNED else model
    is_rewritten = False
    with suppress(LimitError):
        if (program := rewritten(model, _size(best).literals)) is not None:
            fresh = TableProgram(program, model.vocabulary)
            if _size(fresh) < _size(best) and differences(model, fresh):
                best, is_rewritten = fresh, True
    if (after := _size(best)) >= before:
        return Minimised(model.program, before, before)
    return Minimised(best.program, before, after, is_rewritten and bool(model.formula.groups))


def _size(model: TableProgram) -> Size:
    about_classes = CallGraph(model.program.clauses).depending_on(a.signature for a in model.class_atoms if a)
    rules = {rule.statement for rule in class_rules(model).rules if not rule.is_fallback}
    return Size(count_literals(model.program, about_classes), len(rules))


def pruned(model: TableProgram) -> TableProgram:
    """Less the clauses and goals that no decision depends on. What stays keeps its form and weights."""
    rows = space_of(model).sample(2000)
    expected = predicted(model, rows)

    def if_equivalent(statements: list[Statement]) -> TableProgram | None:
        try:
            trial = TableProgram(replace(model.program, statements=tuple(statements)), model.vocabulary)
            # Most trials fail, and a sample shows that sooner than a proof.
            alike = trial.class_atoms == model.class_atoms and (predicted(trial, rows) == expected).all()
            return trial if alike and differences(model, trial) else None
        except NeurorulesError:  # such as a variable that the dropped goal had bound
            return None

    best, before = model, None
    # A helper becomes idle only once its callers are gone, so go round until nothing more drops.
    while best is not before:
        before = best
        for place in reversed(range(len(best.program.statements))):
            count = len(best.program.statements)
            while len(best.program.statements) == count and (
                shorter := next(filter(None, map(if_equivalent, _shorter(best, place))), None)
            ):
                best = shorter
    return best


def _shorter(model: TableProgram, place: int) -> Iterator[list[Statement]]:
    statements = list(model.program.statements)
    clause, before, after = statements[place], statements[:place], statements[place + 1 :]
    if not isinstance(clause, Clause) or is_question(clause):
        return
    yield before + after
    about_classes = {atom.signature for atom in model.class_atoms if atom is not None}
    for index, goal in enumerate(clause.body):
        if any(call.signature in about_classes for call in calls(replace(clause, body=(goal,)))):
            continue
        others = [*clause.body[:index], *clause.body[index + 1 :]]
        # `age(Age), Age > 37` goes as a whole. The rule now covers other rows, so its comment goes too.
        unrelated = [other for other in others if set(variables(other)).isdisjoint(variables(goal))]
        for body in dict.fromkeys((tuple(unrelated), tuple(others))):
            yield [*before, replace(clause, body=body, beside=""), *after]
