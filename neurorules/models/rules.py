"""A rule program on the rows of a table."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from markupsafe import Markup

from neurorules.formats.problog import class_queries
from neurorules.formats.problog.checking import row_facts
from neurorules.language.printer import wrap
from neurorules.language.syntax import Clause
from neurorules.models.curve import Curve, coverage, measure, most_useful_first, silenced
from neurorules.models.exports import Cases, export_program
from neurorules.models.findings import Findings, RuleLine, Sentence, Wording
from neurorules.models.sentences import definitions, in_words, named, probability_of, statement
from neurorules.models.tables import OnTable
from neurorules.tabular.class_rules import count_literals, ruled_atoms
from neurorules.tabular.explain import SILENT, Firing, Role, RowExplanation, explain_row
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram

_WEAK_RULES = Wording(
    support=Markup(
        "Each rule that fires is one more chance of its class: rules with the <em>probabilities</em> 0.2 and "
        "0.3 give 1 − 0.8 × 0.7 = 0.44 together. {}"
    ).format(Wording.support)
)


class RulesOnTable(OnTable[TableProgram]):
    def explain(self, row: int, *, fixed: Collection[str] = ()) -> RowExplanation:
        return explain_row(self.decider, self.rows, row, self.held(fixed))

    def engine_cases(self, to: str) -> Cases:
        atoms = class_queries(self.decider.target)
        return Cases(
            export_program(self.decider.program, to, self.declared),
            [str(atom) for atom in atoms.values()],
            row_facts(self.rows),
            self.predictions.probabilities[:, list(atoms)],
        )

    def findings(self, mistakes: Sequence[int]) -> Findings:
        model, firing = self.decider, Firing(self.decider, self.rows)
        for said, role in zip(firing.said, firing.roles, strict=True):
            if role is Role.DEFAULT:  # weak rules can outvote it together
                said[said != self.predictions.places] = SILENT
        has_weak_rules = any(_is_weak(firing.clauses[place]) for place in firing.proper)
        literals = count_literals(model.program, firing.about_classes)
        return Findings(
            target=model.target.name,
            size={"rule": len(firing.proper), "literal": literals},
            splits=literals,
            rules=tuple(
                RuleLine(
                    _sentence(model, firing, place),
                    wrap(clause),
                    tuple(model.target.values[label] for label in firing.labels[place]),
                    probability_of(clause),
                    coverage(firing.said[place], self.labels),
                    is_fallback=firing.roles[place] is not Role.RULE,
                )
                for place, clause in enumerate(firing.clauses)
            ),
            otherwise=_implicit_default(model),
            definitions=definitions(model.program, model.vocabulary, firing.clauses),
            texts={
                "The program, as ProbLog loads it": export_program(model.program, "problog", model.vocabulary)
            },
            curve=self._curve(firing),
            mistakes=tuple(self.mistakes(mistakes, firing.acting)),
            wording=_WEAK_RULES if has_weak_rules else Wording(),
        )

    def _curve(self, firing: Firing) -> Curve | None:
        if self.labels is None or not firing.proper:
            return None

        def keeping(kept: Collection[int]) -> TableProgram:
            dropped = [firing.clauses[place] for place in set(firing.proper).difference(kept)]
            return TableProgram(silenced(self.decider.program, dropped), self.decider.vocabulary)

        right_without = most_probable(keeping(()).probabilities(self.rows)) == self.labels
        ranks = most_useful_first(firing.said[firing.proper], right_without, self.labels)
        return measure([firing.proper[rank] for rank in ranks], lambda kept: self.accuracy_of(keeping(kept)))


def _sentence(model: TableProgram, firing: Firing, place: int) -> Sentence:
    clause, (label, *others) = firing.clauses[place], firing.labels[place]
    sentence = in_words(clause, model.vocabulary)
    if others or len(clause.heads) > 1:
        return sentence
    value = named(model.target.values[label], "value")
    conclusion = statement(model.target.name, "may be" if _is_weak(clause) else "is", value)
    match firing.roles[place]:
        case Role.BACKGROUND:
            return Sentence((), statement(model.target.name, "may still be", value), "Where no rule fires,")
        case Role.DEFAULT if firing.yields_to_all(place):
            return Sentence((), conclusion, "Otherwise,")
    return replace(sentence, conclusion=conclusion, lead="In every row,")


def _is_weak(clause: Clause) -> bool:
    return (probability := probability_of(clause)) is not None and probability <= 0.5


def _implicit_default(model: TableProgram) -> Sentence | None:
    atoms = ruled_atoms(model)
    if None not in atoms:
        return None
    value = named(model.target.values[atoms.index(None)], "value")
    return Sentence((), statement(model.target.name, "is", value), "Otherwise,")
