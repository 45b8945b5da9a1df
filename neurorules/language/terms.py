"""Lark's side of parsing: the terms that the grammar's rules build."""

from __future__ import annotations

import math
import re
from functools import cache
from sys import intern
from typing import TypeAlias

from lark import Lark, Token, Transformer, v_args

from neurorules.language.grammar import load_parser
from neurorules.language.notation import AGGREGATE, unquote
from neurorules.language.syntax import (
    Clause,
    Head,
    ListTerm,
    Number,
    Position,
    String,
    Struct,
    Term,
    Variable,
)

_MAX_DIGITS = 3000  # Python refuses to print an integer much longer
_SYNONYMS = {"<-": ":-", "not": "\\+"}
_FLAT_PART = re.compile(r"""'[^']*'|"[^"]*"|[^\s,():]+""")

# Each statement as a term, or each run of plain facts as clauses, with the offset just past its full stop.
Parsed: TypeAlias = tuple[tuple[Term | list[Clause], int], ...]


class OversizedNumber(Exception):
    """Raised with the token of a number that Python cannot hold."""


@cache
def term_parser() -> Lark:
    return load_parser(_TermBuilder())


def _at(token: Token) -> Position:
    return Position(token.line or 0, token.column or 0)


def _name(text: str) -> str:
    return unquote(text) if text.startswith("'") else text


def _plain_fact(text: str, line: int, column: int) -> Clause:
    """One line of `PLAIN_FACTS`, which the grammar has already found well formed."""
    parts = list(_FLAT_PART.finditer(text, 0, len(text) - 1))
    weight = _flat_argument(parts.pop(0)[0], Position(line, column)) if text[0].isdigit() else None
    atom = _flat_term(parts, line, column)
    start = (weight or atom).position
    return Clause((Head(atom, weight, position=start),), position=start)


def _flat_term(parts: list[re.Match[str]], line: int, column: int) -> Struct:
    name, *arguments = parts
    args = tuple([_flat_argument(part[0], Position(line, column + part.start())) for part in arguments])
    return Struct(intern(name[0]), args, position=Position(line, column + name.start()))


def _flat_argument(text: str, position: Position) -> Term:
    first = text[0]
    if first.islower():
        return Struct(intern(text), position=position)
    if first.isdigit() or first == "-":
        return Number(float(text) if "." in text or "e" in text else int(text), position=position)
    if first == "'":
        return Struct(text[1:-1], position=position)
    return String(text[1:-1], position=position) if first == '"' else Variable(text, position=position)


@v_args(inline=True)
class _TermBuilder(Transformer[Token, object]):
    def program(self, *statements: tuple[Term, int]) -> Parsed:
        return statements

    def plain_facts(self, token: Token) -> tuple[list[Clause], int]:
        lines = token.rstrip()
        line, column = _at(token)
        facts = [
            _plain_fact(text, line + index, 1 if index else column)
            for index, text in enumerate(lines.split("\n"))
        ]
        return facts, (token.start_pos or 0) + len(lines)

    def statement(self, term: Term, full_stop: Token) -> tuple[Term, int | None]:
        return term, full_stop.end_pos

    def infix(self, left: Term, operator: Token, right: Term) -> Term:
        return Struct(_SYNONYMS.get(operator, operator.value), (left, right), position=left.position)

    def prefix(self, operator: Token, operand: Term) -> Term:
        if operator == "-" and isinstance(operand, Number):
            return Number(-operand.value, position=_at(operator))
        return Struct(_SYNONYMS.get(operator, operator.value), (operand,), position=_at(operator))

    def number(self, token: Token) -> Term:
        if token.startswith("0x") or token.isdigit():
            if len(token) <= _MAX_DIGITS:
                return Number(int(token, 16 if token.startswith("0x") else 10), position=_at(token))
        elif math.isfinite(value := float(token)):
            return Number(value, position=_at(token))
        raise OversizedNumber(token)

    def variable(self, token: Token) -> Term:
        return Variable(token.value, position=_at(token))

    def string(self, token: Token) -> Term:
        return String(unquote(token.value), position=_at(token))

    def atom(self, token: Token) -> Term:
        if token[0].isupper():  # a capital beyond ASCII
            return self.variable(token)
        return Struct(_name(token.value), position=_at(token))

    def aggregate(self, token: Token) -> Term:
        function, variable = token[:-1].split("<")
        parts = Struct(function, position=_at(token)), Variable(variable, position=_at(token))
        return Struct(AGGREGATE, parts, position=_at(token))

    def compound(self, functor: Token, args: tuple[Term, ...]) -> Term:
        name = _name(functor[:-1])
        return Struct("\\+" if (name, len(args)) == ("not", 1) else name, args, position=_at(functor))

    def flat_term(self, token: Token) -> Term:
        return _flat_term(list(_FLAT_PART.finditer(token)), *_at(token))

    def list_term(self, bracket: Token, items: tuple[Term, ...] = (), tail: Term | None = None) -> Term:
        if isinstance(tail, ListTerm):
            items, tail = items + tail.items, tail.tail
        return ListTerm(items, tail, position=_at(bracket))

    def arguments(self, *terms_and_commas: Term) -> tuple[Term, ...]:
        return terms_and_commas[::2]
