"""Warnings for likely mistakes in rules over columns."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from neurorules.errors import Diagnostic, NeurorulesWarning
from neurorules.language.goals import CallGraph
from neurorules.language.matching import fold
from neurorules.language.spelling import nearest
from neurorules.language.syntax import chain, negation
from neurorules.tabular.classes import conclusions, head_atoms
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.usage import stated_heads


def warn_of_slips(model: TableProgram) -> TableProgram:
    for slip in likely_slips(model):
        warnings.warn(str(slip), NeurorulesWarning, stacklevel=3)
    return model


def likely_slips(model: TableProgram) -> Iterator[Diagnostic]:
    program, target = model.program, model.target
    atoms = {atom: value for atom, value in zip(model.class_atoms, target.values, strict=True) if atom}
    for atom, value in atoms.items():
        if atom.name != target.predicate and fold(atom.name) != fold(str(value)):
            message = f"taking {atom} to mean that {target.name} is {value}"
            yield program.source.diagnostic(head_atoms(program, atom.signature)[0], message, "", "warning")

    about_classes = set(CallGraph(program.clauses).depending_on(atom.signature for atom in atoms))
    stated = {head.signature for head in stated_heads(program)}
    for signature in conclusions(program):
        if signature in stated - about_classes:
            meant = nearest(signature.name, [target.predicate])
            yield program.source.diagnostic(
                head_atoms(program, signature)[0],
                f"{signature} is left out: it is not the target, {target.predicate}, and no rule uses it",
                f"did you mean {meant}?" if meant and meant != signature.name else "",
                "warning",
            )

    for clause in program.clauses:
        head = clause.heads[0]
        others = [negation(atom) for atom in atoms if atom != head.atom]
        if head.atom in atoms and others and not clause.body and head.probability is None:
            yield program.source.diagnostic(
                clause,
                f"{head.atom} holds on every row, so it ties with the rules for other classes",
                f"for a default, write {head.atom} :- {chain(',', others)}.",
                "warning",
            )
