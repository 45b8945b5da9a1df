"""A concept model is compared as rules over its concepts, for every answer of the reasoner."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

from neurorules.language.goals import CallGraph
from neurorules.language.program import Program
from neurorules.models.concepts.columns import over_cells, over_columns
from neurorules.models.concepts.program import ConceptProgram, is_neural
from neurorules.models.programs import ProgramAdapter
from neurorules.models.protocol import Model


def over_concepts(first: Model, second: Model, data: Any, target: str | None) -> dict[str, Any] | None:
    """The models, data and target to compare in their place. None if neither is a concept model or its text.

    The data becomes the concepts that the first model with networks reads in it.
    """
    own = [_concept_program(model) for model in (first, second)]
    if (reader := own[0] or own[1]) is None:
        return None

    name = reader.targets[reader.target_place(target)]

    def flat(model: Model, rules: ConceptProgram | None) -> Model:
        if rules is not None:
            return ProgramAdapter(_needed_for(name, over_columns(rules, rules.target_place(target))))
        clauses = over_cells(reader, [c for c in model.program.clauses if not is_neural(c)])
        if tuple(clauses) == model.program.clauses:
            return model
        return ProgramAdapter(
            _needed_for(name, replace(model.program, statements=(*model.program.directives, *clauses)))
        )

    if data is not None and (whole := [each for each in (first, second) if each.kind == "concepts"]):
        data = cast(Any, whole[0].bind(data, target=target)).readings
    return {"first": flat(first, own[0]), "second": flat(second, own[1]), "data": data, "target": None}


def _concept_program(model: Model) -> ConceptProgram | None:
    if model.kind == "concepts":
        return cast(Any, model).concept_program
    return None if model.has_own_symbols else ConceptProgram.recognised(model.program)


def _needed_for(target: str, program: Program) -> Program:
    """Without the rules for other labels, and those for a class 0 that only restate the rules for 1."""
    graph = CallGraph(program.clauses)
    if not (needed := set(graph.needed_by(each for each in program.defined if each.name == target))):
        return program
    kept = (clause for clause in program.clauses if any(h.atom.signature in needed for h in clause.heads))
    return replace(program, statements=(*program.directives, *kept))
