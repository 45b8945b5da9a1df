"""A concept model's clauses in words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from markupsafe import Markup

from neurorules.language.syntax import Clause, Struct, Term, Variable
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.models.concepts.program import ConceptProgram, Gate
from neurorules.models.findings import Sentence
from neurorules.models.sentences import ClauseWords, joined, named

TRUTH = ("false", "true")
_MOST_NAMED = 6


class ConceptWords(ClauseWords):
    """For a clause that has lost its argument for the example."""

    def __init__(self, clause: Clause, vocabulary: Vocabulary, gates: Sequence[Gate]) -> None:
        super().__init__(clause, vocabulary)
        self._gates = {gate.predicate: gate for gate in gates}

    @classmethod
    def for_program(
        cls, program: ConceptProgram, concepts: Sequence[str], targets: Sequence[str], place: int
    ) -> Callable[[Clause], Sentence]:
        """`concepts` and `targets` are the names as the user spelt them."""
        pairs = zip(concepts, program.concepts, strict=True)
        vocabulary = Vocabulary(
            tuple(Column(name, predicate, Kind.BOOLEAN, TRUTH) for name, predicate in pairs),
            Column(targets[place], program.targets[place], Kind.CATEGORICAL, program.classes),
        )
        return lambda clause: replace(cls(clause, vocabulary, program.gates).sentence(), lead="Always,")

    def absorbs(self, goal: Term) -> bool:
        match goal:
            case Struct(predicate, (Variable(name),)) if gate := self._gates.get(predicate):
                classes = joined((named(each, "value") for each in gate.classes), "or")
                options = (
                    classes if len(gate.classes) <= _MOST_NAMED else f"one of {len(gate.classes)} classes"
                )
                self.meanings[name] = Markup("{}, as the reasoner chooses").format(options)
                return True
        return super().absorbs(goal)

    def condition(self, goal: Term) -> Markup:
        if isinstance(goal, Struct) and goal.name in self._gates and len(goal.args) == 1:
            return Markup("the reasoner chooses {}").format(self.value(goal.args[0]))
        return super().condition(goal)
