"""A program for ProbLog or DeepProbLog, and that engine's verdict on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neurorules.errors import SettingError
from neurorules.formats.problog import portable, to_problog
from neurorules.formats.problog.checking import (
    SINGLE_PRECISION,
    ExportCheck,
    check_deepproblog,
    compare_answers,
    compare_queries,
)
from neurorules.formats.problog.deepproblog import own_names, renamed, to_deepproblog
from neurorules.formats.problog.engines import deepproblog_probabilities, run_problog, run_problog_cases
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, Term, Variable
from neurorules.language.vocabulary import Vocabulary
from neurorules.logic.query import query

Outputs = dict[tuple[str, tuple[Term, ...]], list[float]]
"""What each network, by its name, gives for each tuple of arguments."""


@dataclass(frozen=True, eq=False)
class Cases:
    """What a real engine needs to check an export: its text, queries, and facts for each example.

    `answers` are our own probabilities, of shape (examples, queries).
    """

    text: str
    queries: Sequence[str]
    facts: Sequence[Sequence[str]]
    answers: np.ndarray


def export_program(program: Program, to: str, vocabulary: Vocabulary | None = None) -> str:
    if to == "problog":
        return to_problog(program, vocabulary)
    return to_deepproblog(program if vocabulary is None else portable(program, vocabulary))


def check_cases(cases: Cases, to: str, name: str, unit: str) -> ExportCheck:
    engine = "ProbLog" if to == "problog" else "DeepProbLog"
    theirs = run_problog_cases(
        cases.text, cases.queries, cases.facts, name=name, engine=engine, progress=True
    )
    return replace(compare_answers(cases.answers, theirs, cases.queries, engine=engine), unit=unit)


def check_networks(
    program: Program, text: str, atoms: Sequence[Sequence[Struct]], outputs: Outputs, ours: np.ndarray
) -> ExportCheck:
    """DeepProbLog's verdict on `text`, the export, where its networks give these `outputs`.

    `atoms` has each example's answers, with the class last, and `ours` has their probabilities.
    """
    renaming = own_names(program)
    exported = [[renamed(atom, renaming) for atom in own] for own in atoms]
    asked = (replace(atom, args=(*atom.args[:-1], Variable("Y"))) for own in exported for atom in own)
    answers = deepproblog_probabilities(text, list(dict.fromkeys(asked)), outputs, name="the export")
    theirs = np.array([[answers.get(atom, 0.0) for atom in own] for own in exported])
    names = [f"{atom.name}(..., {atom.args[-1]})" for atom in atoms[0]]
    check = compare_answers(ours, theirs, names, engine="DeepProbLog", tolerance=SINGLE_PRECISION)
    return replace(check, unit="examples")


def check_queries(program: Program, text: str, to: str) -> ExportCheck:
    """On the program's own queries. `text` is its export."""
    name = program.source.name
    if to == "deepproblog":
        return check_deepproblog(program)
    if ("query", 1) not in program.defined:
        raise SettingError(f"{name} has no query to check: give a table, as in --check data.csv")
    return compare_queries(query(program), run_problog(text, name=f"the export of {name}"))
