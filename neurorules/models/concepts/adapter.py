"""The adapter for a concept model. Only work that runs its networks imports torch."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from neurorules.language.program import Program
from neurorules.language.syntax import Clause
from neurorules.models.concepts.columns import over_cells, over_columns
from neurorules.models.concepts.program import ConceptProgram
from neurorules.models.networks import WithNetworks
from neurorules.models.storage import ModelFile, reading_settings
from neurorules.tabular.rules import TableProgram, bind_program

if TYPE_CHECKING:
    from neurorules.models.concepts.examples import ConceptExamples
    from neurorules.models.concepts.model import ConceptModel  # noqa: F401


class ConceptAdapter(WithNetworks["ConceptModel"]):
    kind, noun = "concepts", "a concept model"
    proof_scope = (
        "The proof covers every way in which the concepts can be true or false, whatever the reasoner says."
    )
    restorer = "neurorules.models.concepts.model:restored"

    @cached_property
    def concept_program(self) -> ConceptProgram:
        if not isinstance(stored := self._source, ModelFile):
            return stored._rules
        with reading_settings(stored):
            names = [stored.network[key] for key in ("concepts", "targets", "classes")]
            return ConceptProgram.undecided(*names).with_program(stored.program)

    def bind(self, data: Any, *, target: str | None = None) -> ConceptExamples:
        from neurorules.models.concepts.examples import ConceptExamples

        return ConceptExamples(self, data, target)

    def guarded(self, data: Any = None, *, target: str | None = None) -> TableProgram:
        rules = self.concept_program
        place = rules.target_place(target)
        return bind_program(over_columns(rules, place), rules.vocabulary(place))

    def over_cells(self, clause: Clause) -> Clause:
        return over_cells(self.concept_program, [clause])[0]

    def free_columns(self) -> tuple[str, ...]:
        return tuple(gate.predicate for gate in self.concept_program.gates)

    def without_networks(self) -> Program:
        return self.concept_program.without_networks()
