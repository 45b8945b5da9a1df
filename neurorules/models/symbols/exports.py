"""A symbol model for ProbLog and DeepProbLog, which are given what the encoder reads."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neurorules.formats.problog.checking import ExportCheck
from neurorules.language.printer import comment, wrap
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Neural, Number, Struct, Variable, rule
from neurorules.language.vocabulary import value_term
from neurorules.logic.align.interface import Interface, find_interface
from neurorules.models.exports import Cases, Outputs, check_cases, check_networks

if TYPE_CHECKING:
    from neurorules.models.symbols.model import SymbolModel


def without_networks(program: Program) -> Program:
    """ProbLog has no networks, so there the encoder's clause becomes a comment on what to append."""
    networks = [clause for clause in program.clauses if isinstance(clause.heads[0].probability, Neural)]
    rest = [statement for statement in program.statements if statement not in networks]
    interface = find_interface(program)
    sample = _reading(interface, Struct("x1"), [0.9, 0.1])
    notes = [
        *(line for clause in networks for line in wrap(clause).split("\n")),
        "ProbLog cannot run that network. Append what it reads in each input, as a fact or as a choice:",
        f"  {sample.heads[0].atom}.    or    {sample}",
    ]
    # ProbLog refuses a predicate with no clause.
    declared = rule(Struct(interface.slots[0].name, (Variable("_"),) * 2), [Struct("fail")])
    first = replace(declared, above=tuple(map(comment, notes)))
    return replace(program, statements=(first, *rest))


def check_readings(model: SymbolModel, readings: np.ndarray, text: str, to: str) -> ExportCheck:
    """Give the real engine the encoder's readings, and compare its answers with the model's."""
    ours = model.label_probabilities(readings)
    names = [Struct(f"x{slot}") for slot in range(1, readings.shape[1] + 1)]
    queries = [str(_query(model, names, label)) for label in range(len(model.classes))]
    if to == "problog":
        facts = [
            [str(_reading(model._interface, *each)).rstrip(".") for each in zip(names, example, strict=True)]
            for example in readings.tolist()
        ]
        return check_cases(Cases(text, queries, facts, ours), to, "the export", "examples")
    return _check_deepproblog(model, text, readings, ours)


def _check_deepproblog(model: SymbolModel, text: str, readings: np.ndarray, ours: np.ndarray) -> ExportCheck:
    heads = (clause.heads[0].probability for clause in model.program.clauses)
    network = next(head.network for head in heads if isinstance(head, Neural))
    names = [
        [Struct(f"x{example}_{slot}") for slot in range(readings.shape[1])]
        for example in range(len(readings))
    ]
    outputs: Outputs = {
        (network, (name,)): readings[example, slot].tolist()
        for example, row in enumerate(names)
        for slot, name in enumerate(row)
    }
    atoms = [[_query(model, row, label) for label in range(len(model.classes))] for row in names]
    return check_networks(model.program, text, atoms, outputs, ours)


def _query(model: SymbolModel, inputs: list[Struct], label: int) -> Struct:
    return Struct(model._interface.goal.name, (*inputs, value_term(model.classes[label])))


def _reading(interface: Interface, subject: Struct, probabilities: list[float]) -> Clause:
    """The encoder's answer for one input, as an annotated disjunction over the first so many symbols."""
    atoms = (Struct(interface.slots[0].name, (subject, symbol)) for symbol in interface.declared)
    return Clause(tuple(Head(atom, Number(p)) for atom, p in zip(atoms, probabilities, strict=False)))
