"""A shorter program that decides every possible row alike."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from neurorules.errors import LimitError, NeurorulesError, SettingError
from neurorules.language.goals import CallGraph, calls, is_question
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Statement, Term, variables
from neurorules.tabular.class_rules import class_rules, count_literals
from neurorules.tabular.difference import differences
from neurorules.tabular.model import predicted
from neurorules.tabular.rewrite import rewritten
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.space import space_of
from neurorules.words import counted

TIMEOUT = 10.0

# Pruning grounds the program once for each goal, so a longer one is pruned only if it cannot be rewritten.
_MOST_PRUNED = 150


class Size(NamedTuple):
    literals: int
    rules: int

    def __str__(self) -> str:
        return f"{counted(self.rules, 'rule')} and {counted(self.literals, 'literal')}"


@dataclass(frozen=True)
class Minimised:
    """`program` is proved to decide as the original does. It is the original if nothing shorter was found.

    With `timed_out`, it is the shortest that was found in the time.
    """

    program: Program
    before: Size
    after: Size
    dropped_probabilities: bool = False
    timed_out: bool = False

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.after._asdict(),
            "before": self.before._asdict(),
            "equivalent": True,
            "timed_out": self.timed_out,
            "program": str(self.program),
        }

    def __str__(self) -> str:
        lines = [f"From {self.before} to {self.after}, proved to decide alike on every possible row."]
        if self.after == self.before:
            lines = [f"Nothing shorter was found than its {self.before}."]
        if self.dropped_probabilities:
            lines.append("The new rules have no probabilities; learn --known --refit fits them.")
        if self.timed_out:
            lines.append("The search ran out of time. With a larger --timeout it may find a shorter program.")
        return "\n".join(lines)


def minimise(model: TableProgram, timeout: float = TIMEOUT) -> Minimised:
    """Rewriting may take half of `timeout`, in seconds, and pruning the rest."""
    if not timeout > 0:
        raise SettingError(f"the timeout must be a number of seconds above 0, not {timeout}")
    before, halfway, deadline = _size(model), time.monotonic() + timeout / 2, time.monotonic() + timeout
    fresh = None
    with suppress(LimitError):
        if (program := rewritten(model, before.literals, halfway)) is not None:
            fresh = TableProgram(program, model.vocabulary)
    timed_out = time.monotonic() > halfway
    if fresh and not (_size(fresh) < before and differences(model, fresh, deadline=deadline)):
        fresh = None
    best = model if fresh and before.literals > _MOST_PRUNED else pruned(model, deadline)
    if fresh and _size(fresh) < _size(best):
        best = fresh
    timed_out |= time.monotonic() > deadline
    if (after := _size(best)) >= before:
        return Minimised(model.program, before, before, timed_out=timed_out)
    return Minimised(best.program, before, after, best is fresh and bool(model.formula.groups), timed_out)


def _size(model: TableProgram) -> Size:
    about_classes = CallGraph(model.program.clauses).depending_on(a.signature for a in model.class_atoms if a)
    rules = {rule.statement for rule in class_rules(model).rules if not rule.is_fallback}
    return Size(count_literals(model.program, about_classes), len(rules))


def pruned(model: TableProgram, deadline: float) -> TableProgram:
    """Less the clauses and goals that no decision depends on. What stays keeps its form and weights."""
    rows = space_of(model).sample(2000)
    expected = predicted(model, rows)

    def if_equivalent(statements: list[Statement]) -> TableProgram | None:
        if time.monotonic() > deadline:
            return None
        try:
            trial = TableProgram(replace(model.program, statements=tuple(statements)), model.vocabulary)
            # Most trials fail, and a sample shows that sooner than a proof.
            alike = trial.class_atoms == model.class_atoms and (predicted(trial, rows) == expected).all()
            return trial if alike and differences(model, trial, deadline=deadline) else None
        except NeurorulesError:  # such as a variable that the dropped goal had bound
            return None

    best, before = model, None
    # A helper becomes idle only once its callers are gone, so go round until nothing more drops.
    while best is not before:
        before = best
        # Whole clauses go first: they save the most, if the time runs out.
        for place in _clause_places(best):
            statements = list(best.program.statements)
            best = if_equivalent(statements[:place] + statements[place + 1 :]) or best
        for place in _clause_places(best):
            while shorter := next(filter(None, map(if_equivalent, _with_a_goal_less(best, place))), None):
                best = shorter
    return best


def _clause_places(model: TableProgram) -> list[int]:
    """From the last, so that dropping one moves none of those that are still to come."""
    statements = enumerate(model.program.statements)
    return [place for place, each in statements if isinstance(each, Clause) and not is_question(each)][::-1]


def _with_a_goal_less(model: TableProgram, place: int) -> Iterator[list[Statement]]:
    statements = list(model.program.statements)
    clause, before, after = statements[place], statements[:place], statements[place + 1 :]
    assert isinstance(clause, Clause)
    about_classes = {atom.signature for atom in model.class_atoms if atom is not None}
    bodies: list[tuple[Term, ...]] = []
    for index, goal in enumerate(clause.body):
        if any(call.signature in about_classes for call in calls(replace(clause, body=(goal,)))):
            continue
        others = (*clause.body[:index], *clause.body[index + 1 :])
        # `age(Age), Age > 37` goes as a whole.
        bodies += [tuple(each for each in others if set(variables(each)).isdisjoint(variables(goal))), others]
    for body in dict.fromkeys(bodies):
        # The rule now covers other rows, so its comment goes too.
        yield [*before, replace(clause, body=body, beside=""), *after]
