"""Relational data as people keep it: Popper's three files, one file of facts, or a folder of CSV files."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neurorules.errors import DataError, ProgramError, SettingError
from neurorules.files import PathLike
from neurorules.formats.relations.bias import read_bias
from neurorules.formats.relations.prolog import read_examples, read_facts, read_source
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Number, Signature, Statement, variables
from neurorules.relational.bias import Bias
from neurorules.relational.facts import Constants, Examples, Facts, Headers
from neurorules.words import listed

if TYPE_CHECKING:
    from neurorules.formats.tables import Layout


def read_task(
    path: PathLike,
    target: str | Signature | None,
    layout: Layout | None = None,
    *,
    declared: Headers | None = None,
) -> tuple[Examples, Bias]:
    """The examples with their facts, and the bias. With no `exs.pl`, the target's facts are the examples.

    Data that is not learned from needs no bias, and has the columns that are `declared` for it.
    """
    path, encoding = Path(path), layout.encoding if layout else None
    files, facts = _files(path), read_background(path, layout, declared or {})
    with_bias = declared is None
    bias = read_bias(read_source(files["bias.pl"], encoding)) if with_bias and "bias.pl" in files else Bias()
    if "exs.pl" not in files:
        return _own_facts(
            facts, _signature(target or bias.head, facts.predicates, path), os.fspath(path)
        ), bias
    wanted = target if isinstance(target, Signature) else bias.head
    examples = read_examples(read_source(files["exs.pl"], encoding), facts, wanted)
    _signature(target or examples.target, [examples.target], files["exs.pl"])
    return replace(examples, facts=_own_facts(facts, examples.target, "").facts), bias


def read_test(path: PathLike, training: Examples, layout: Layout | None = None) -> Examples:
    declared = {signature.name: header for signature, header in training.facts.headers.items()}
    return read_task(path, training.target, layout, declared=declared)[0]


def read_background(path: Path, layout: Layout | None, declared: Headers) -> Facts:
    files = _files(path)
    if not path.is_dir() or "bk.pl" in files:
        return read_facts(
            read_source(files.get("bk.pl", path), layout.encoding if layout else None), Constants()
        )
    from neurorules.formats.relations.tables import SUFFIXES, read_tables

    if not (tables := [each for each in files.values() if each.suffix.lower() in SUFFIXES]):
        raise DataError(f"{path}: the folder has no bk.pl and no CSV file, so there are no facts")
    return read_tables(tables, layout, declared)


def _files(path: Path) -> dict[str, Path]:
    """A folder's files by their names in lower case, less the hidden ones."""
    found = sorted(path.iterdir()) if path.is_dir() else []
    return {each.name.lower(): each for each in found if not each.name.startswith((".", "~$"))}


def _signature(target: str | Signature | None, predicates: list[Signature], path: Path) -> Signature:
    """The predicate that the user named, with or without its arity."""
    if isinstance(target, Signature):
        return target
    if target is None:
        choices = listed(predicates, 12)
        raise SettingError(f"{path}: name the predicate with --target NAME/ARITY. There are {choices}.")
    spelt = target.replace(" ", "").casefold()
    found = [
        each for each in predicates if spelt in (each.name.casefold(), f"{each.name.casefold()}/{each.arity}")
    ]
    found = [each for each in found if target.startswith(each.name)] or found
    if len(found) == 1 and found[0].arity:
        return found[0]
    if found:
        raise SettingError(
            f"{path}: {target} must name one predicate with arguments, and matches {listed(found)}"
        )
    close = nearest(spelt, map(str, predicates))
    advice = f"Did you mean {close}?" if close else f"There are {listed(predicates, 12)}."
    raise SettingError(f"{path} has no fact of {target}. {advice}")


def _own_facts(facts: Facts, target: Signature, name: str) -> Examples:
    """The target's facts as examples, taken out of the background. One at or below 0.5 is a negative."""
    rows, labels, kept = [], [], list[Statement](facts.program.directives)
    for clause in facts.program.clauses:
        head = clause.heads[0]
        if all(each.atom.signature != target for each in clause.heads):
            kept.append(clause)
        elif (
            clause.body
            or len(clause.heads) > 1
            or variables(clause)
            or not isinstance(head.probability, Number)
        ):
            advice = "take it out of the facts; to hold it fixed, put it in a file for --known"
            raise ProgramError(
                facts.program.source.diagnostic(clause, f"this is a rule for the target {target}", advice)
            )
        else:
            rows.append([facts.constants.of(arg) for arg in head.atom.args])
            labels.append(head.probability.value > 0.5)
    plain = dict(facts.plain)
    positives = plain.pop(target, np.empty((0, target.arity), np.int64))
    atoms = np.concatenate([positives, np.array(rows, np.int64).reshape(-1, target.arity)])
    truths = np.append(np.ones(len(positives), bool), np.array(labels, bool))
    background = replace(facts, plain=plain, program=replace(facts.program, statements=tuple(kept)))
    return Examples(background, target, atoms, truths, name, closed=bool(truths.all()))
