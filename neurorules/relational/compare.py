"""Whether two programs decide one predicate alike. Every counterexample is run before it is shown."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurorules.errors import NeurorulesError, SettingError
from neurorules.language.goals import CallGraph, is_question
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Signature, Struct, rule, variables
from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.relational.answers import by_grounding, probabilities
from neurorules.relational.clauses import NotAJoin, probability
from neurorules.relational.facts import Examples, Facts
from neurorules.relational.implication import Implication, Undecided
from neurorules.words import counted, percent


@dataclass(frozen=True)
class FactSet(Counterexample):
    """`input` has the facts, each true; all others are false. The sides give the probability of one atom."""

    def __str__(self) -> str:
        ((atom, first),), (second,) = self.first.items(), self.second.values()
        facts = " ".join(f"{fact}." for fact in self.input) or "no facts"
        sides = f"{first:.4g} in the first, and {second:.4g} in the second"
        return f"With {facts}\n  {atom} has probability {sides}."


@dataclass(frozen=True, kw_only=True)
class RelationComparison(Comparison):
    """`cause` says why it is undecided. With data, `rows` counts its examples."""

    target: Signature
    cause: str = ""
    rows: int | None = None
    data_agreement: float | None = None
    accuracy: tuple[float, ...] | None = None

    @property
    def headline(self) -> str:
        if self.equivalent is None:
            return f"Undecided: no difference in {self.target} was found, and no proof, since {self.cause}."
        if self.equivalent:
            return f"Equivalent: proved to decide {self.target} alike on every set of facts."
        return f"Not equivalent: they decide {self.target} differently on some facts."

    @property
    def details(self) -> tuple[str, ...]:
        lines = ["Probabilities count only through the decision: true above 0.5."] * bool(self.equivalent)
        if self.rows and self.data_agreement is not None:
            lines.append(f"They agree on {percent(self.data_agreement)} of {counted(self.rows, 'example')}.")
        if self.accuracy:
            lines.append(
                "Accuracy: {} for the first, {} for the second.".format(*map(percent, self.accuracy))
            )
        return tuple(lines)

    def as_dict(self) -> dict[str, Any]:
        on_data = {"rows": self.rows, "data_agreement": self.data_agreement, "accuracy": self.accuracy}
        return super().as_dict() | (on_data if self.rows else {})

    def __str__(self) -> str:
        return "\n\n".join(["\n".join([self.headline, *self.details]), *map(str, self.counterexamples)])


def compare(
    first: Program, second: Program, target: Signature, examples: Examples | None = None
) -> RelationComparison:
    for program in (first, second):
        if target not in program.defined:
            raise SettingError(f"{program.source.name} has no rule for {target}")
    sides = _rules_of(first, second, target), _rules_of(second, first, target)
    found, cause = [], ""
    for proving, refuting in (sides, sides[::-1]):
        try:
            witness = Implication(proving, refuting, target).witness()
            if witness and not (difference := _smallest(*witness, sides)):
                raise Undecided("the rules' probabilities add up to the decision")
            found += [difference] if witness and difference else []
        except Undecided as error:
            cause = str(error)
    if not cause and not all(_is_decisive(side) for side in sides):
        cause = "probabilities at or below 0.5, or in helper rules, add up to the decision"
    result = RelationComparison(
        equivalent=False if found else None if cause else True,
        agreement=None if found or cause else 1.0,
        counterexamples=tuple(found),
        target=target,
        cause=cause,
    )
    return result if examples is None else _on_examples(result, first, second, examples)


def _on_examples(
    result: RelationComparison, first: Program, second: Program, examples: Examples
) -> RelationComparison:
    ours, theirs = (probabilities(program.statements, examples) > 0.5 for program in (first, second))
    return replace(
        result,
        equivalent=False if result.equivalent is None and (ours != theirs).any() else result.equivalent,
        rows=len(examples),
        data_agreement=float(np.mean(ours == theirs)),
        accuracy=tuple(float(np.mean(each == examples.labels)) for each in (ours, theirs))
        if examples.labels.any()
        else None,
    )


def _rules_of(program: Program, other: Program, target: Signature) -> list[Clause]:
    """What only one side defines is background: its rules serve both, and its facts are left open."""
    own = [each for each in program.clauses if not is_question(each)]
    borrowed = [each for each in other.clauses if each.heads[0].atom.signature not in program.defined]
    clauses = own + borrowed
    with_rules = {each.heads[0].atom.signature for each in clauses if each.body or variables(each)}
    kept = (with_rules | (program.defined & other.defined)) & set(CallGraph(clauses).needed_by([target]))
    return [each for each in clauses if any(head.atom.signature in kept for head in each.heads)]


def _is_decisive(clauses: list[Clause]) -> bool:
    """Whether an atom is above 0.5 just where some rule proves it."""
    called = CallGraph(clauses).callers
    try:
        return all(
            probability(each) > (0.5 if each.heads[0].atom.signature not in called else 1 - 1e-12)
            for each in clauses
        )
    except NotAJoin:
        return False


def _smallest(atom: Struct, facts: list[Struct], sides: tuple[list[Clause], list[Clause]]) -> FactSet | None:
    """The facts less all that the difference does not need, or None if the programs do not differ there."""

    def answers(kept: list[Struct]) -> list[float]:
        found = []
        for side in sides:
            known = Facts(program=Program((*side, *map(rule, kept))))
            row = np.array([[known.constants.of(arg) for arg in atom.args]])
            found.append(float(by_grounding(Examples(known, atom.signature, row, np.ones(1, bool)))[0]))
        return found

    def differ(kept: list[Struct]) -> bool:
        try:
            return len({chance > 0.5 for chance in answers(kept)}) == 2
        except NeurorulesError:
            return False

    if not differ(facts):
        return None
    for size in (64, 16, 4, 1, 1):
        for start in reversed(range(0, len(facts), size)):
            if differ(fewer := facts[:start] + facts[start + size :]):
                facts = fewer
    first, second = answers(facts)
    return FactSet(dict.fromkeys(sorted(map(str, facts)), True), {str(atom): first}, {str(atom): second})
