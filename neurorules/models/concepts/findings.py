"""What a report says of a concept model: its rules, its concepts, and what correcting them does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from neurorules.formats.images.pictures import Pictures
from neurorules.language.printer import wrap
from neurorules.language.syntax import Clause, Struct, Term
from neurorules.models.concepts.columns import without_example
from neurorules.models.concepts.explain import smallest_correction
from neurorules.models.concepts.program import is_neural
from neurorules.models.concepts.sentences import TRUTH, ConceptWords
from neurorules.models.curve import accuracy, coverage, measure, sampled, spread
from neurorules.models.findings import (
    Definition,
    Findings,
    Headline,
    Mistake,
    RuleLine,
    Sample,
    Section,
    Sentence,
    Wording,
)
from neurorules.models.sentences import probability_of
from neurorules.tabular.explain import SILENT
from neurorules.words import counted, percent

if TYPE_CHECKING:
    from neurorules.models.concepts.examples import ConceptExamples

_BATCH = 128
_SAMPLES, _MOST_SAMPLES = 8, 400
_MOST_CORRECTED = 1000  # examples on which corrections are tried
_MOST_TRIALS = 400  # sets of concepts of one size, for each mistake
_MOST_LISTED = 8
_WORDING = Wording(
    title="Concepts and rules",
    support=Markup(
        "A <em>sure</em> rule decides from the concepts alone. A <em>gated</em> rule asks the reasoner, a "
        "network, to choose among some classes. <em>Support</em> counts the examples on which a rule fires, "
        "with each concept rounded to true or false."
    ),
    changes="With each comes a change of concepts that alters the answer: the correction of those that are "
    "misread, or else the fewest.",
    cells="Each concept's probability",
)


class ConceptFindings:
    """`known` has the concepts' labels, with NaN for none, and `misread` marks where the networks differ."""

    def __init__(self, bound: ConceptExamples) -> None:
        self.bound, self.program, self.labels = bound, bound.rules, bound.labels
        self.names, self.target = bound.subject.concept_names, bound.rules.targets[bound.place]
        self.truths = bound.read.truths.numpy()
        self.known = np.full(self.truths.shape, np.nan) if bound.concepts is None else bound.concepts
        self.misread = ~np.isnan(self.known) & ((self.known > 0.5) != (self.truths > 0.5))
        array = bound.inputs.array
        self.pictures = Pictures(np.empty(0) if array is None else array.cpu().numpy()[:, None])

    def findings(self, mistakes: Sequence[int]) -> Findings:
        program, sure = self.program, self.bound.decisions.sure
        written = [clause for clause in program.program.clauses if not is_neural(clause)]
        flat = dict(zip(written, without_example(program, written), strict=True))
        words = ConceptWords.for_program(program, self.names, self.bound.subject.targets, self.bound.place)
        lines = [self._line(clause, words(flat[clause]), said) for clause, said in self._said]
        labelled = np.sum(~np.isnan(self.known))
        right = self._accuracy(sure)
        return Findings(
            target=self.bound.subject.targets[self.bound.place],
            size={"rule": sum(not line.is_fallback for line in lines), "concept": len(self.names)},
            rules=tuple(lines),
            definitions=tuple(
                Definition(words(flat[clause]), wrap(clause), probability_of(clause))
                for clause in written
                if not program.is_target(clause.heads[0].atom)
            ),
            texts={"The program, as DeepProbLog loads it": self.bound.model.export("deepproblog")},
            mistakes=tuple(map(self._mistake, mistakes)),
            sections=(self._concepts(), *self._corrections()),
            headlines=(
                Headline(
                    "Sure rules decide",
                    float(sure.mean()),
                    "of the examples" if right is None else f"and are {percent(right)} right there",
                ),
            ),
            figures={
                "sure_share": float(sure.mean()),
                "sure_accuracy": right,
                "concept_accuracy": float(1 - self.misread.sum() / labelled) if labelled else None,
            },
            wording=_WORDING,
        )

    @cached_property
    def _said(self) -> list[tuple[Clause, np.ndarray]]:
        """Each rule of the target, with the class that it gives each example, or `SILENT`."""
        read, parts = self.bound.read, []
        rounded = (read.truths > 0.5).float()
        for truths, scores in zip(rounded.split(_BATCH), read.scores.split(_BATCH), strict=True):
            chances = self.bound.subject._inference.firing(truths, scores)
            parts.append(np.where(chances.sum(axis=2) > 0.5, chances.argmax(axis=2), SILENT))
        pairs = zip(self.program.rules, np.concatenate(parts).T, strict=True)
        return [(clause, said) for clause, said in pairs if clause.heads[0].atom.name == self.target]

    def _accuracy(self, among: np.ndarray) -> float | None:
        if self.labels is None or not (self.labels[among] >= 0).any():
            return None
        return accuracy(self.bound.decisions.places[among], self.labels[among])

    def _line(self, clause: Clause, sentence: Sentence, said: np.ndarray) -> RuleLine:
        is_fallback = bool(clause.body) and all(map(self._denies_a_class, clause.body))
        rows = sampled(said, self.labels, max(2, min(_SAMPLES, _MOST_SAMPLES // len(self._said))))
        return RuleLine(
            replace(sentence, conditions=(), lead="Otherwise,") if is_fallback else sentence,
            wrap(clause),
            tuple(self.program.classes[each] for each in np.unique(said[said != SILENT])),
            probability_of(clause),
            coverage(said, self.labels),
            is_fallback=is_fallback,
            note="" if is_fallback else "Gated" if self.program.is_gated(clause) else "Sure",
            samples=tuple(
                Sample(f"#{row + 1}", is_wrong, self.pictures.address(row, 0))
                for row, is_wrong in rows.items()
            ),
        )

    def _denies_a_class(self, goal: Term) -> bool:
        match goal:
            case Struct("\\+", (Struct() as atom,)):
                return atom.name == self.target
        return False

    def _concepts(self) -> Section:
        labelled, wrong = np.sum(~np.isnan(self.known), axis=0), self.misread.sum(axis=0)
        table = [["Concept", "Read as true", "Used by the rules", "Labelled", "Accuracy"]]
        for place, name in enumerate(self.names):
            true = percent(float(np.mean(self.truths[:, place] > 0.5)))
            used = "yes" if place in self.program.concepts_read else "no"
            right = percent(1 - wrong[place] / labelled[place]) if labelled[place] else "–"
            table.append([name, true, used, f"{labelled[place]:,}", right])
        about = "A network reads each concept from the input. "
        if not labelled.any():
            about += "With concept labels in the data, the page would also show their accuracy."
            return Section("Concepts", about, table=[line[:3] for line in table])
        about += f"It agrees with {percent(1 - wrong.sum() / labelled.sum())} of the concept labels."
        return Section("Concepts", about, table=table)

    def _corrections(self) -> list[Section]:
        """Accuracy as ever more concepts take their labels, the most often misread first."""
        has_labels = ~np.isnan(self.known)
        if self.labels is None or not len(
            rows := np.flatnonzero((self.labels >= 0) & has_labels.any(axis=1))
        ):
            return []
        rows = rows[spread(len(rows), _MOST_CORRECTED)]
        labels, ranked = self.labels[rows], np.argsort(-self.misread.sum(axis=0), kind="stable")
        order = [int(place) for place in ranked if has_labels[:, place].any()]
        curve = measure(order, lambda concepts: accuracy(self._corrected(rows, concepts), labels))
        table = [["Corrected next", "Concepts corrected", "Accuracy"]]
        for point in curve.points:
            added = self.names[point.added[0] - 1] if point.added else "none"
            more = f" and {len(point.added) - 1} more" if len(point.added) > 1 else ""
            table.append([added + more, str(point.size), percent(point.accuracy)])
        about = (
            "The accuracy when labels take the place of what the networks read, for the most often misread "
            f"concepts first. It is measured on {counted(len(rows), 'example')} with concept labels."
        )
        return [
            Section(
                "Correcting concepts", about, table=table, curve=curve, axis="Concepts corrected", leads=False
            )
        ]

    def _corrected(self, rows: np.ndarray, concepts: Sequence[int]) -> np.ndarray:
        """The predictions with these concepts at their labels."""
        known = np.where(np.isin(np.arange(len(self.names)), concepts), self.known[rows], np.nan)
        return self.bound.decide(self.bound.corrected(known, rows)).places

    def _mistake(self, row: int) -> Mistake:
        truths, misread = self.truths[row], np.flatnonzero(self.misread[row])
        mistake = Mistake(
            tuple(place for place, (_, said) in enumerate(self._said, 1) if said[row] != SILENT),
            cells=tuple((name, f"{truth:.2f}") for name, truth in zip(self.names, truths, strict=True)),
            picture=self.pictures.address(row, 0),
        )
        (corrected,) = self._corrected(np.array([row]), misread.tolist())
        if corrected != self.bound.decisions.places[row]:
            flips = {self.names[place]: truths[place] <= 0.5 for place in misread}
            outcome, remark = self.program.classes[corrected], "That corrects what the networks misread."
        else:
            change, proved = smallest_correction(self.bound, row, most_trials=_MOST_TRIALS)
            if change is None:
                return replace(mistake, remark="No change of concepts was found that alters the answer.")
            flips, outcome = dict(change.cells), change.prediction
            remark = "" if proved else "A smaller change may exist. "
            if not np.isnan(self.known[row]).all():
                remark += (
                    "Correcting the misread concepts does not help."
                    if len(misread)
                    else "No concept is misread."
                )
        changes = [(name, TRUTH[not new], TRUTH[bool(new)]) for name, new in flips.items()]
        if len(changes) > _MOST_LISTED:
            remark = f"And {len(changes) - _MOST_LISTED} more. {remark}"
        return replace(mistake, changes=tuple(changes[:_MOST_LISTED]), outcome=outcome, remark=remark)
