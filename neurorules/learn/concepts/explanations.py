"""The rules that a reasoner writes for a set of examples, and all that can be read from them."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from torch import Tensor

from neurorules.errors import DataError, SettingError
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value, Vocabulary
from neurorules.learn.concepts import programs
from neurorules.learn.concepts.local_rules import (
    Counterfactual,
    GlobalRule,
    LocalRule,
    Mistake,
    Reader,
    Reading,
)
from neurorules.learn.concepts.summary import (
    ConceptSummary,
    ceiling,
    concept_accuracy,
    program_figures,
    roc_auc,
    share_equal,
)
from neurorules.learn.rules.search import Rule
from neurorules.learn.run import require_count
from neurorules.models.concepts import arguments
from neurorules.models.concepts.inference import Decisions
from neurorules.models.concepts.program import place_of
from neurorules.nn.reasoner import ConceptReasoner


def explain_reasoner(
    reasoner: ConceptReasoner,
    embeddings: Any,
    truths: Any,
    labels: Any = None,
    *,
    concepts: Any = None,
    concept_names: Sequence[str] | None = None,
    class_names: Sequence[Value] | None = None,
    target: str = "y",
    output: int | None = None,
) -> Explanations:
    """Read the rules of any `ConceptReasoner`, for embeddings and truths such as it takes.

    The true `labels` and `concepts` serve only to judge the rules. The layer's outputs are rival classes,
    unless `output` picks one of them as a label of a multi-label task.
    """
    if not isinstance(reasoner, ConceptReasoner):
        raise SettingError(f"reasoner must be a ConceptReasoner, not a {type(reasoner).__name__}")
    if output is not None and not (isinstance(output, Integral) and 0 <= output < reasoner.classes):
        raise SettingError(f"output must be a whole number from 0 to {reasoner.classes - 1}, not {output!r}")
    embeddings = arguments.as_embeddings(embeddings, reasoner.embedding_size).cpu().clone()
    count, width = embeddings.shape[:2]
    truths = arguments.as_degrees("truths", truths, count, width).clone()
    concept_names = arguments.column_names(concepts) if concept_names is None else concept_names
    names = arguments.checked_names("concept_names", concept_names, width, "c")
    classes = arguments.checked_classes(class_names, reasoner.classes if output is None else 1)
    if concepts is not None:
        concepts = arguments.as_degrees(
            "concepts", arguments.in_order("concepts", concepts, names), count, width, gaps=True
        )
    reader = Reader(reasoner, output)
    return Explanations(
        arguments.concept_vocabulary(names, target, classes),
        reader,
        reader.read(embeddings, truths),
        embeddings,
        truths,
        None if labels is None else arguments.class_indices(labels, count, classes),
        concepts,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """One `LocalRule` for each example: index it, or loop over it. Examples count from 0."""

    vocabulary: Vocabulary
    _reader: Reader
    _reading: Reading
    _embeddings: Tensor
    _truths: Tensor
    _labels: np.ndarray | None
    _concepts: Tensor | None
    _decisions: Decisions | None = None

    def __len__(self) -> int:
        return len(self._truths)

    def __getitem__(self, example: int) -> LocalRule:
        example = self._place(example)
        return self._local_rule(example, self._reading, example)

    def __iter__(self) -> Iterator[LocalRule]:
        return (self[example] for example in range(len(self)))

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} examples over {len(self.vocabulary.columns)} concepts>"

    def global_rules(self) -> list[GlobalRule]:
        """The distinct local rules that hold on their example, commonest first."""
        return [
            GlobalRule(
                self._classes[rule.label],
                count,
                self._literals(rule),
                programs.as_clause(rule, self.vocabulary),
            )
            for rule, count in self._counted()
        ]

    def program(self, *, simplify: bool = True, most: int = 500, seed: int = 0) -> Program:
        """A program over the Boolean concepts, fitted to the labels or, with none, to the predictions.

        The rule search starts from the global rules and makes them stand alone. With `simplify=False`
        you get the `most` commonest just as the network wrote them, which is the paper's equation 7.
        """
        require_count("most", most, 1)
        if not len(self):
            raise DataError("a program needs at least one example, but there are none")
        labels = self._predicted if self._labels is None else self._labels
        rules = self._counted(most)
        if simplify:
            return programs.searched_program(
                [rule for rule, _ in rules], self._read, labels, self.vocabulary, seed
            )
        return programs.verbatim_program(rules, self._read, labels, self.vocabulary)

    def mistakes(self) -> list[Mistake]:
        """Each wrong prediction, with the rule behind it."""
        if self._labels is None:
            raise SettingError("mistakes need the true labels: pass labels when you ask for the explanations")
        wrong = np.flatnonzero(self._predicted != self._labels).tolist()
        return [Mistake(self._classes[self._labels[i]], self[i], self._misread(i)) for i in wrong]

    def counterfactual(self, example: int, *, fixed: Collection[str] = ()) -> Counterfactual | None:
        """The paper's: flip the rule's concepts, the most relevant first, until the prediction changes.

        The embeddings stay as they are, and so do the concepts named in `fixed`. None if it never changes.
        """
        example = self._place(example)
        order = self._flipping_order(example, [fixed] if isinstance(fixed, str) else fixed)
        truths = self._truths[example].repeat(len(order), 1)
        for step, concept in enumerate(order):
            truths[step:, concept] = float(not self._read[example, concept])
        reading = self._reader.read(self._embeddings[example].expand(len(order), -1, -1), truths)
        degrees = self._reader.class_degrees(reading.outputs)
        changed = degrees.argmax(axis=1) != self._predicted[example]
        if not changed.any():
            return None
        # Where no rule holds, the truest wins by noise. So prefer a step where the new class's rule holds.
        firm = changed & (degrees.max(axis=1) > 0.5)
        step = int((firm if firm.any() else changed).argmax())
        changes = {self._names[k]: not self._read[example, k] for k in order[: step + 1]}
        return Counterfactual(changes, self[example], self._local_rule(example, reading, step))

    def summary(self, program: Program | None = None) -> ConceptSummary:
        """The reasoner beside the model's program, or beside a `program` over the Boolean concepts.

        A reasoner that has no model is set beside a program fitted on these very examples.
        """
        if not len(self):
            return ConceptSummary(examples=0)
        labels, known = self._labels, None if self._concepts is None else self._concepts.numpy()
        if program is None and self._decisions is not None:
            decided, figures = self._decisions.places, program_figures(self._decisions, labels)
        else:
            decided = programs.run_program(program or self.program(), self._read, self.vocabulary)
            accuracy = share_equal(decided, labels)
            figures = {"accuracy": accuracy, "sure_share": 1.0, "sure_accuracy": accuracy}
        concepts = None if known is None or np.isnan(known).any() else known > 0.5
        claimed = np.ones(len(self), bool) if self._reader.output is None else self._predicted == 1
        return ConceptSummary(
            examples=len(self),
            network_accuracy=share_equal(self._predicted, labels),
            auc=None
            if labels is None
            else roc_auc(self._reader.class_degrees(self._reading.outputs), labels),
            concept_accuracy=concept_accuracy(self._read, known),
            agreement=share_equal(decided, self._predicted),
            ceiling=None if labels is None else ceiling(self._read, labels),
            true_ceiling=None if labels is None or concepts is None else ceiling(concepts, labels),
            local_rules=len(self._counted()),
            rule_length=float(np.count_nonzero(self._signs) / len(self)),
            rule_error=float(np.mean(self._holds != claimed)),
            fitted_here=program is None and self._decisions is None,
            **figures,
        )

    @cached_property
    def _names(self) -> list[str]:
        return [column.name for column in self.vocabulary.columns]

    @cached_property
    def _classes(self) -> tuple[Value, ...]:
        assert self.vocabulary.target is not None
        return self.vocabulary.target.values

    @cached_property
    def _read(self) -> np.ndarray:
        """The Boolean concepts, as the network reads them."""
        return self._truths.numpy() > 0.5

    @cached_property
    def _predicted(self) -> np.ndarray:
        return self._reader.class_degrees(self._reading.outputs).argmax(axis=1)

    @cached_property
    def _signs(self) -> np.ndarray:
        return programs.signs_of(self._reading.roles, self._reading.relevances)

    @cached_property
    def _holds(self) -> np.ndarray:
        return ((self._signs == 0) | ((self._signs > 0) == self._read)).all(axis=1)

    def _counted(self, most: int | None = None) -> list[tuple[Rule, int]]:
        labels = self._predicted if self._reader.output is None else np.ones(len(self), int)
        return programs.count_rules(labels[self._holds], self._signs[self._holds], most)

    def _local_rule(self, example: int, reading: Reading, row: int) -> LocalRule:
        degrees = self._reader.class_degrees(reading.outputs[row : row + 1])[0]
        label = int(degrees.argmax()) if self._reader.output is None else 1
        rule = programs.as_rule(label, programs.signs_of(reading.roles[row], reading.relevances[row]))
        clause = programs.as_clause(rule, self.vocabulary)
        return LocalRule(
            example, self._classes[degrees.argmax()], float(degrees[label]), self._literals(rule), clause
        )

    def _literals(self, rule: Rule) -> dict[str, bool]:
        return {self._names[concept]: positive for concept, positive in rule.literals}

    def _misread(self, example: int) -> tuple[str, ...] | None:
        if self._concepts is None:
            return None
        known = self._concepts[example].numpy()
        return tuple(
            self._names[k] for k in np.flatnonzero((self._read[example] != (known > 0.5)) & ~np.isnan(known))
        )

    def _flipping_order(self, example: int, fixed: Collection[str]) -> list[int]:
        held = {place_of(name, self._names, "concept") for name in fixed}
        obstacles = self._reader.obstacles(self._embeddings[example], self._truths[example])
        # A label that is false can only become true by way of its rule's false literals.
        denied = self._reader.output is not None and self._predicted[example] == 0
        flippable = obstacles if denied else self._signs[example] != 0
        # At a high temperature the relevances all tie. Then what keeps the nearest rival false comes first.
        order = np.lexsort((~obstacles, -self._reading.relevances[example].round(2)))
        return [concept for concept in order.tolist() if flippable[concept] and concept not in held]

    def _place(self, example: int) -> int:
        if not -len(self) <= operator.index(example) < len(self):
            raise IndexError(f"there is no example {example}: there are {len(self):,}, counted from 0")
        return operator.index(example) % len(self)
