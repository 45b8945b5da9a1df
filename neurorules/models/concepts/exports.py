"""The verdict of real ProbLog or DeepProbLog on a concept model's export, given what its networks read."""

from __future__ import annotations

from itertools import product

from torch import Tensor

from neurorules.formats.problog.checking import ExportCheck
from neurorules.language.syntax import Clause, Head, Number, Struct
from neurorules.language.vocabulary import value_term
from neurorules.models.concepts.inference import Inference
from neurorules.models.concepts.program import ConceptProgram, concept_network
from neurorules.models.exports import Cases, Outputs, check_cases, check_networks

_EXAMPLE = Struct("x")


def check_readings(inference: Inference, truths: Tensor, scores: Tensor, text: str, to: str) -> ExportCheck:
    rules, ours = inference.rules, inference.decide(truths, scores).probabilities.reshape(len(truths), -1)
    choices = [choice.tolist() for choice in inference.choices(scores.double())]
    readings = [
        (own, [choice[row] for choice in choices]) for row, own in enumerate(truths.double().tolist())
    ]
    queries = list(map(str, _queries(rules, _EXAMPLE)))
    if to == "problog":
        facts = [_facts(rules, *reading) for reading in readings]
        return check_cases(Cases(text, queries, facts, ours), to, "the export", "examples")
    examples = [Struct(f"x{row}") for row in range(len(readings))]
    outputs: Outputs = {}
    for example, (concepts, gates) in zip(examples, readings, strict=True):
        outputs |= {
            (concept_network(rules.concepts[k]), (example,)): [concepts[k]] for k in rules.concepts_read
        }
        outputs |= {(gate.network, (example,)): own for gate, own in zip(rules.gates, gates, strict=True)}
    return check_networks(rules.program, text, [_queries(rules, each) for each in examples], outputs, ours)


def _queries(rules: ConceptProgram, example: Struct) -> list[Struct]:
    return [
        Struct(name, (example, value_term(value))) for name, value in product(rules.targets, rules.classes)
    ]


def _facts(rules: ConceptProgram, concepts: list[float], gates: list[list[float]]) -> list[str]:
    """A probabilistic fact for each concept, and an annotated disjunction for each gate."""
    choices = [
        [Head(Struct(rules.concepts[k], (_EXAMPLE,)), Number(concepts[k]))] for k in rules.concepts_read
    ]
    for gate, chances in zip(rules.gates, gates, strict=True):
        atoms = (Struct(gate.predicate, (_EXAMPLE, value_term(value))) for value in gate.classes)
        choices.append([Head(atom, Number(chance)) for atom, chance in zip(atoms, chances, strict=True)])
    return [str(Clause(tuple(heads))).rstrip(".") for heads in choices]
