"""Files of facts, as Prolog and ProbLog users write them.

Plain facts go straight into tables, since a million syntax trees take gigabytes. The parser gets the rest.
"""

from __future__ import annotations

import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError, LimitError, NeurorulesWarning, ProgramError
from neurorules.files import PathLike, decode, read_bytes
from neurorules.language.checks import check_probabilities
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.program import Program, Source
from neurorules.language.syntax import Clause, Head, Signature, Statement, Struct, Variable, variables
from neurorules.relational.facts import Constants, Examples, Facts, is_background

MAX_FACT_BYTES = 256 << 20

_GAP = r"(?:\s++|%[^\n]*+|/\*[\s\S]*?\*/)*+"
_CONSTANT = r"(?:[a-z]\w*+|-?\d{1,30}+(?:\.\d{1,30}+)?+|'[^'\\\n,]*+')"
_ATOM = rf"(?P<name>[a-z]\w*+)\((?P<args>[ \t]*+{_CONSTANT}[ \t]*+(?:,[ \t]*+{_CONSTANT}[ \t]*+)*+)\)"
_END = r"\.(?=[\s%]|\Z)"
_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ANYTHING = rf"(?P<other>(?:%[^\n]*+|/\*[\s\S]*?\*/|{_QUOTED}|(?!{_END})[\s\S])++\.?)"
_FACT = re.compile(rf"{_GAP}(?:{_ATOM}{_END}|{_ANYTHING}|\.)?", re.ASCII)
_EXAMPLE = re.compile(rf"{_GAP}(?:(?P<sign>pos|neg)\({_ATOM}\){_END}|{_ANYTHING}|\.)?", re.ASCII)
_PRINTED_ALIKE = re.compile(r"[a-z]\w{4,}|0|[1-9]\d*", re.ASCII)
_FOR_PROLOG_ONLY = re.compile(r":-\s*(dynamic|discontiguous|multifile|table|style_check|set_prolog_flag)\b")


class _Numbering(dict[str, int]):
    """A constant's number, by any spelling."""

    def __init__(self, constants: Constants) -> None:
        self._constants = constants

    def __missing__(self, spelling: str) -> int:
        text = spelling.strip()
        if text[0] == "'":
            text = str(Struct(text[1:-1]))
        elif not _PRINTED_ALIKE.fullmatch(text):
            text = str(Struct(text)) if text[0].isalpha() else repr(float(text) if "." in text else int(text))
        self[spelling] = self._constants.of_text(text)
        return self[spelling]


def read_source(path: PathLike, encoding: str | None) -> Source:
    if os.path.isfile(path) and os.path.getsize(path) > MAX_FACT_BYTES:
        raise LimitError(f"{path} is larger than {MAX_FACT_BYTES >> 20} MB, the limit for a file of facts")
    return Source(os.fspath(path), decode(read_bytes(path), os.fspath(path), encoding))


def statements(source: Source) -> Iterator[tuple[int, str]]:
    """Where each statement starts, and its text."""
    for found in _FACT.finditer(source.text):
        if found.lastgroup:
            start = found.start("other" if found["other"] else "name")
            yield start, source.text[start : found.end()]


def read_facts(source: Source, constants: Constants) -> Facts:
    """Queries, evidence and the directives that only Prolog needs are left out."""
    numbering, others = _Numbering(constants), []
    flat: dict[tuple[str, int], list[int]] = defaultdict(list)
    for found in _FACT.finditer(source.text):
        if found["name"] in ("query", "evidence"):
            others.append((found.start("name"), found.end()))
        elif found["name"]:
            args = found["args"].split(",")
            flat[found["name"], len(args)] += map(numbering.__getitem__, args)
        elif found["other"] and not _FOR_PROLOG_ONLY.match(found["other"]):
            others.append(found.span("other"))
    parsed, rest = _parsed(source, others), list[Statement]()
    for statement in filter(is_background, parsed.statements):
        if isinstance(statement, Clause) and _is_plain_fact(statement):
            flat[statement.heads[0].atom.signature] += map(constants.of, statement.heads[0].atom.args)
        else:
            _refuse_capitalised_names(statement, source)
            rest.append(statement)
    if any(signature.name == "evidence" for signature in parsed.defined):
        message = f"{source.name}: evidence is left out; state what is known as facts"
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    plain = {Signature(*key): np.array(rows, np.int64).reshape(-1, key[1]) for key, rows in flat.items()}
    program = Program(tuple(rest), source)
    if errors := [each for each in check_probabilities(program) if each.severity == "error"]:
        raise ProgramError(*errors)
    return Facts(constants, plain, program)


def read_examples(source: Source, facts: Facts, target: Signature | None) -> Examples:
    """`pos(atom).` and `neg(atom).`, in their order. All are of the `target`, or else of one predicate."""
    numbering, flat, labels = _Numbering(facts.constants), list[int](), []
    for found in _EXAMPLE.finditer(source.text):
        if found["sign"]:
            sign, name, place = found["sign"], found["name"], found.start("name")
            args = list(map(numbering.__getitem__, found["args"].split(",")))
        elif found["other"] and not _FOR_PROLOG_ONLY.match(found["other"]):
            sign, atom = _example(source, found.span("other"))
            name, args, place = atom.name, list(map(facts.constants.of, atom.args)), found.start("other")
        else:
            continue
        target = target or Signature(name, len(args))
        if (name, len(args)) != target:
            message = f"this is an example of {Signature(name, len(args))}, but the target is {target}"
            raise ProgramError(source.diagnostic_at(place, message))
        flat += args
        labels.append(sign == "pos")
    if target is None or not labels:
        raise DataError(f"{source.name}: there is no example. Write each as pos(atom). or neg(atom).")
    return Examples(facts, target, np.array(flat).reshape(len(labels), -1), np.array(labels), source.name)


def _example(source: Source, span: tuple[int, int]) -> tuple[str, Struct]:
    text = source.text[span[0] : span[1]]
    try:
        term = parse_term(text)
    except ProgramError:
        _parsed(source, [span])  # raises the same error, at its place in the file
        raise
    match term:
        case Struct("pos" | "neg" as sign, (Struct(_, (_, *_)) as atom,)) if not variables(atom):
            return sign, atom
    advice = (
        "write pos(atom). or neg(atom). for an atom with arguments and no variable; quote capitals: 'Ann'"
    )
    raise ProgramError(source.diagnostic_at(span[0], "this is not an example", advice))


def _parsed(source: Source, spans: list[tuple[int, int]]) -> Program:
    """The statements at these places. Blanks stand for the others, so that messages name the right line."""
    pieces, offset = [], 0
    for start, end in spans:
        lines = source.text.count("\n", offset, start)
        column = start - max(offset, source.text.rfind("\n", offset, start) + 1)
        pieces += ["\n" * lines, " " * column, source.text[start:end]]
        offset = end
    return replace(parse_program("".join(pieces), source.name), source=source)


def _refuse_capitalised_names(statement: Statement, source: Source) -> None:
    """`parent(Ann, bob).` would make everyone a parent of Bob."""
    if isinstance(statement, Clause) and not statement.body:
        uses = Counter(variable.name for variable in variables(statement))
        for arg in (arg for head in statement.heads for arg in head.atom.args):
            if isinstance(arg, Variable) and arg.name[0] != "_" and uses[arg.name] == 1:
                message = f"{arg} starts with a capital, so it is a variable and the fact holds of everything"
                raise source.error(arg, message, f"write '{arg}' for a name, or _ for any value")


def _is_plain_fact(clause: Clause) -> bool:
    atom = clause.heads[0].atom
    plain = clause.heads == (Head(atom),) and not clause.body
    return plain and bool(atom.args) and not variables(atom)
