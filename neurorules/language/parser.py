"""Text to programs."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from lark import UnexpectedInput

from neurorules.errors import ProgramError
from neurorules.language.dates import with_dates
from neurorules.language.program import Program
from neurorules.language.source import Source, syntax_error
from neurorules.language.syntax import (
    Annotation,
    Clause,
    Directive,
    Head,
    Learnable,
    ListTerm,
    Neural,
    Node,
    Number,
    Statement,
    Struct,
    Term,
    Variable,
    children,
    unchain,
)
from neurorules.language.terms import OversizedNumber, Parsed, term_parser

MAX_DEPTH = 200

_COMMENT = r"%[^\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:\s+|{_COMMENT})*+")
_BESIDE = re.compile(r"(?:[^\S\n]*/\*(?:(?!\*/).)*\*/)*+(?:[^\S\n]*%.*)?")
_COMMENT_OR_BLANK_LINE = re.compile(rf"({_COMMENT})|\n[^\S\n]*\n")
_COMMENT_OR_QUOTED = re.compile(rf"""({_COMMENT})|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_CONNECTIVES = {(",", 2), (";", 2), (":-", 2), (":-", 1), ("->", 2), ("::", 2), ("\\+", 1)}


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing and grounding keep nearly all that they allocate, so looking for garbage doubles their time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@collector_paused()
def parse_program(text: str, name: str = "<program>") -> Program:
    """Parse a program. Comments inside a clause move above it."""
    source = make_source(text, name)
    statements, closing_comments = read_statements(source)
    hoisted = (
        replace(statement, above=statement.above + inner) if (inner := inner_comments(spelt)) else statement
        for statement, spelt in statements
    )
    return Program(tuple(hoisted), source, closing_comments)


def parse_term(text: str, name: str = "<term>") -> Term:
    """Parse one term, such as a query. The full stop is optional."""
    source = make_source(text.rstrip().removesuffix(".") + " .", name)
    (term, end), *others = _terms(source) or _terms(make_source(".", name))
    if others or isinstance(term, list):
        raise ProgramError(
            source.diagnostic_at(end - 1, "expected one term, but another follows this full stop")
        )
    _check_depth(term, source)
    return term


def join_programs(programs: Sequence[Program]) -> Program:
    """One program with the statements of all. A message still gives the right file and line."""
    joined, *others = programs
    for other in others:
        before = joined.source.text.count("\n") + 1
        text = other.source.text or str(other)
        moved = parse_program("\n" * before + text)
        files = ((0, other.source.name), *other.source.later_files)
        later = (*joined.source.later_files, *((before + lines, name) for lines, name in files))
        source = Source(joined.source.name, f"{joined.source.text}\n{text}", later)
        joined = Program(joined.statements + moved.statements, source, moved.closing_comments)
    return joined


def make_source(text: str, name: str) -> Source:
    return Source(name, text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


@collector_paused()
def read_statements(source: Source) -> tuple[list[tuple[Statement, str]], tuple[str, ...]]:
    """Each statement with its own text, and the comments after the last."""
    text, offset = source.text, 0
    statements: list[Statement] = []
    spelt: list[str] = []
    for found, end in _terms(source):
        start = _end_of(_GAP, text, offset)
        above = tuple(_comments_and_blank_lines(text[offset:start])) if start - offset > 1 else ()
        offset = _end_of(_BESIDE, text, end)
        beside = text[end:offset].strip()
        if isinstance(found, list):
            found[0] = replace(found[0], above=above) if above else found[0]
            found[-1] = replace(found[-1], beside=beside) if beside else found[-1]
            statements += found
            spelt += text[start:end].split("\n")
        else:
            statements.append(_statement(found, source, above, beside))
            spelt.append(text[start:end])
            if end - start > MAX_DEPTH:
                _check_depth(statements[-1], source)
    closing_comments = tuple(_comments_and_blank_lines(text[offset:]))
    return list(zip(with_dates(statements, source), spelt, strict=True)), closing_comments


def inner_comments(spelt: str) -> tuple[str, ...]:
    if "%" not in spelt and "/*" not in spelt:
        return ()
    return tuple(found.rstrip() for found in _COMMENT_OR_QUOTED.findall(spelt) if found)


def _terms(source: Source) -> Parsed:
    try:
        return cast(Parsed, term_parser().parse(source.text))
    except UnexpectedInput as error:
        raise syntax_error(error, source) from None
    except OversizedNumber as error:
        raise ProgramError(
            source.diagnostic_at(error.args[0].start_pos, "this number is too large")
        ) from None


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _comments_and_blank_lines(gap: str) -> Iterator[str]:
    return (found.rstrip() for found in _COMMENT_OR_BLANK_LINE.findall(gap))


def too_deep(root: Node) -> Node | None:
    """A node past `MAX_DEPTH`, if there is one. Hashing and comparing trees recurse, and could fail there."""
    level = [root]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in children(node)]):
            return None
    return level[0]


def _check_depth(root: Node, source: Source) -> None:
    if node := too_deep(root):
        advice = "split a long chain of operators over several rules, or use a list"
        raise source.error(node, f"terms nest more than {MAX_DEPTH} deep here", advice)


def _statement(term: Term, source: Source, above: tuple[str, ...], beside: str) -> Statement:
    body: tuple[Term, ...] = ()
    position = term.position
    match term:
        case Struct(":-", (goal,)):
            return Directive(goal, position=position, above=above, beside=beside)
        case Struct(":-", (conclusion, condition)):
            term, body = conclusion, tuple(unchain(",", condition))
    heads = tuple(_head(alternative, source) for alternative in unchain(";", term))
    return Clause(heads, body, position=position, above=above, beside=beside)


def _head(term: Term, source: Source) -> Head:
    position, probability, negated = term.position, None, False
    if isinstance(term, Struct) and term.signature == ("::", 2):
        probability, term = _annotation(term.args[0], source), term.args[1]
    if isinstance(term, Struct) and term.signature == ("\\+", 1):
        negated, term = True, term.args[0]
    if isinstance(term, Variable):
        raise source.error(
            term,
            f"the variable {term} cannot be the head of a clause",
            "a predicate's name starts with a lower-case letter",
        )
    if not isinstance(term, Struct):
        raise source.error(term, "the head of a clause must be an atom, such as `wet` or `edge(a, b)`")
    if term.signature == (",", 2) and isinstance(term.args[0], Number):
        raise source.error(term, "a decimal comma cannot stand in a probability", "write 0.5, not 0,5")
    if term.signature in _CONNECTIVES:
        raise source.error(
            term,
            f"`{term.name}` cannot stand in the head of a clause",
            "end each clause with a full stop, and put `:-` between a head and its body",
        )
    return Head(term, probability, negated, position=position)


def _annotation(term: Term, source: Source) -> Annotation:
    match term:
        case Struct("t", (start, *keys)):
            return Learnable(start, tuple(keys), position=term.position)
        case Struct("nn", (Struct(network, ()), ListTerm(inputs, None))):
            return Neural(network, inputs, position=term.position)
        case Struct("nn", (Struct(network, ()), ListTerm(inputs, None), Variable() as output)):
            return Neural(network, inputs, output, position=term.position)
        case Struct("nn", (Struct(network, ()), given, output, ListTerm((_, *_) as domain, None))):
            if isinstance(given, Variable):  # as in DeepProbLog, one input needs no list
                return Neural(network, (given,), output, domain, position=term.position)
            if isinstance(given, ListTerm) and given.tail is None:
                return Neural(network, given.items, output, domain, position=term.position)
    if isinstance(term, Struct) and term.name == "nn":
        raise source.error(
            term,
            "this is not a neural annotation",
            "write nn(network, [Input], Output, [value, ...]) or nn(network, [Input])",
        )
    return term
