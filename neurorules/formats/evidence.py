"""The evidence files of `problog lfi`: examples made of `evidence(...)` clauses, between lines of dashes."""

from __future__ import annotations

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from neurorules.errors import DataError, NeurorulesWarning, ProgramError
from neurorules.files import PathLike, read_text
from neurorules.language.goals import calls
from neurorules.language.parser import collector_paused, make_source, parse_program
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Clause, Head, Signature, Struct, Term, variables
from neurorules.logic.fitting import Examples, Observations
from neurorules.logic.grounding.grounder import NO_INPUTS, Grounder, Literal, stated_evidence

# The number of an atom, and what was seen of it.
_Seen: TypeAlias = list[tuple[int, bool]]

_SEPARATOR = re.compile(r"^[^\S\n]*---.*\n?", re.MULTILINE)
_EVIDENCE = re.compile(rb"\b(evidence|observe)\s*\(")
_SNIFFED_BYTES = 1 << 20
_STATEMENTS = {Signature("evidence", 1), Signature("evidence", 2), Signature("observe", 1)}
_TRUTHS: dict[Term, bool] = {Struct("true"): True, Struct("false"): False}


def is_evidence_file(path: PathLike) -> bool:
    """By its ending, or else by its first lines. A pipe cannot be looked into, and counts as one."""
    if (ending := Path(path).suffix.lower()) in (".pl", ".nr", ".ev", ".csv") or not os.path.isfile(path):
        return ending != ".csv"
    with open(path, "rb") as file:
        return _EVIDENCE.search(file.read(_SNIFFED_BYTES).replace(b"\0", b"")) is not None


@collector_paused()
def read_evidence(paths: Sequence[PathLike], program: Program, budget: int, encoding: str | None) -> Examples:
    """The examples that observe something. Each atom must be one of `program`'s."""
    reader = _Reader(program, budget)
    places: list[str] = []
    found: dict[int, dict[int, bool]] = defaultdict(dict)
    for name, line, text in (block for path in paths for block in _blocks(path, encoding)):
        if seen := reader.example(text, name, line):
            first_line = line + text[: len(text) - len(text.lstrip())].count("\n")
            for atom, truth in seen:
                if found[atom].setdefault(len(places), truth) != truth:
                    both = list(reader.atoms)[atom]
                    raise DataError(
                        f"{name}:{first_line}: this example has {both} both true and false. "
                        "A line of dashes, ---, goes between two examples."
                    )
            places.append(f"{name}:{first_line}")
    names = ", ".join(os.fspath(path) for path in paths)
    if not places:
        raise DataError(f"{names}: there is no example. Write lines such as evidence(rain, true).")
    observed = {
        atom: Observations(np.array(list(found[number])), np.array(list(found[number].values())))
        for atom, number in reader.atoms.items()
        if number in found
    }
    return Examples(names, len(places), observed, places.__getitem__)


def _blocks(path: PathLike, encoding: str | None) -> Iterator[tuple[str, int, str]]:
    """The file's name, and each example's first line and text."""
    source, line = make_source(read_text(path, encoding), os.fspath(path)), 1
    for text in _SEPARATOR.split(source.text):
        yield source.name, line, text
        line += text.count("\n") + 1


class _Reader:
    """`atoms` numbers those that were observed."""

    def __init__(self, program: Program, budget: int) -> None:
        self.atoms: dict[Struct, int] = {}
        self._program, self._budget = program, budget
        self._plain_line = cache(self._read_plain_line)
        self._has_warned = False

    def example(self, text: str, name: str, line: int) -> _Seen:
        """Examples repeat a few lines, so each is parsed once. Anything else runs as a program."""
        seen: _Seen = []
        for each in text.split("\n"):
            if (plain := self._plain_line(each)) is None:
                return self._run(text, name, line)
            seen += plain
        return seen

    def _read_plain_line(self, text: str) -> _Seen | None:
        try:
            statements = parse_program(text).statements
        except ProgramError:
            return None
        seen = []
        for statement in statements:
            match statement:
                case Clause((Head(Struct("evidence", (Struct() as atom, *stated)), None, False),), ()):
                    truth = _TRUTHS.get(stated[0]) if len(stated) == 1 else None if stated else True
                    if atom.signature == ("\\+", 1) and isinstance(atom.args[0], Struct) and not stated:
                        atom, truth = atom.args[0], False
                    if truth is None or atom.signature not in self._program.defined or variables(atom):
                        return None
                    seen.append((self.atoms.setdefault(atom, len(self.atoms)), truth))
                case _:
                    return None
        return seen

    def _run(self, text: str, name: str, line: int) -> _Seen:
        # `observe` is another name for `evidence`. The blank lines keep the file's line numbers.
        example = parse_program("\n" * (line - 1) + text, name)
        self._warn_of_idle_clause(example)
        if ("observe", 1) in example.defined:
            example = parse_program(f"{example.source.text}\nevidence(Atom) :- observe(Atom).", name)
        literals = list(stated_evidence(Grounder(example, NO_INPUTS, self._budget)))
        for literal in literals:
            self._check(literal, example)
        return [(self.atoms.setdefault(each.atom, len(self.atoms)), each.positive) for each in literals]

    def _check(self, literal: Literal, example: Program) -> None:
        signature, defined = literal.atom.signature, self._program.defined
        if signature not in defined:
            name = nearest(signature.name, sorted(each.name for each in defined))
            meant = min((each for each in defined if each.name == name), default=None)
            message = f"{self._program.source.name} has no clause for {signature}"
            raise example.source.error(literal.place, message, f"did you mean {meant}?" if meant else "")
        if variables(literal.atom):
            advice = "a name that starts with a capital needs quotes"
            raise example.source.error(literal.place, f"the evidence {literal.atom} has a variable", advice)

    def _warn_of_idle_clause(self, example: Program) -> None:
        used = _STATEMENTS.union(call.signature for clause in example.clauses for call in calls(clause))
        idle = [clause for clause in example.clauses if clause.heads[0].atom.signature not in used]
        if idle and not self._has_warned:
            self._has_warned = True
            advice = f"to observe it, write evidence({idle[0].heads[0].atom})."
            message = "only evidence counts in an example, so this clause and others like it are left out"
            warning = example.source.diagnostic(idle[0], message, advice, "warning")
            warnings.warn(str(warning), NeurorulesWarning, stacklevel=2)
