"""A program's text, and messages that point into it and say what to change."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from lark import UnexpectedInput, UnexpectedToken

from neurorules.errors import Diagnostic, ProgramError, Severity, UnsupportedError
from neurorules.language.builtins import INSTEAD_OF_DISTRIBUTIONS, NO_DISTRIBUTIONS
from neurorules.language.syntax import Node, Position

_PIECE = re.compile(r"""%.*|/\*[\s\S]*?\*/|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\w+|\S""")
_FULL_STOP = "end the clause with a full stop"

# Spellings from other languages, tried on the text that starts just before or at the error.
_HABITS = (
    (r"<=", "write `=<` for 'at most', or `:-` for 'if'"),
    (r"=>", "write `>=` for 'at least'; a rule is `head :- body`"),
    (r"!=|<>|/=", "write `=\\=` between numbers and `\\=` between other terms"),
    (r"<-\s*[\d.]", "`<-` is an arrow: put a space after `<` to compare with a negative number"),
    (r"&|and\b|AND\b", "write `,` for 'and'"),
    (r"\|\||or\b|OR\b", "write `;` for 'or'"),
    (r"[~¬]|![a-z]", "write `\\+` for 'not'"),
    (r":=|if\b|←", "write `:-` for 'if'"),
    (r"\^", "write `**` for a power"),
    (r"\?-", "ask with `query(...)`"),
    (r"[‘’“”]", "use straight quotes"),
    (r"(#|//)\s", "a comment starts with `%`"),
    (r"\.[^\W\d]", "put a space or a new line after the full stop"),
)


@dataclass(frozen=True)
class Source:
    """Where statements were read from, so that a message can point into the text.

    Where `text` joins several files, `later_files` has the number of lines before each, and its name.
    """

    name: str = "<program>"
    text: str = field(default="", repr=False)
    later_files: tuple[tuple[int, str], ...] = field(default=(), repr=False)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def diagnostic(
        self, node: Node | None, message: str, suggestion: str = "", severity: Severity = "error"
    ) -> Diagnostic:
        line, column = node.position if node is not None and node.position else (0, 0)
        excerpt = self._lines[line - 1] if 0 < line <= len(self._lines) else ""
        before, name = max((each for each in self.later_files if each[0] < line), default=(0, self.name))
        return Diagnostic(message, name, line - before, column, excerpt, suggestion, severity)

    def diagnostic_at(self, offset: int, message: str, suggestion: str = "") -> Diagnostic:
        line, column = self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
        return self.diagnostic(Node(position=Position(line, column)), message, suggestion)

    def error(self, node: Node | None, message: str, suggestion: str = "") -> ProgramError:
        return ProgramError(self.diagnostic(node, message, suggestion))


def syntax_error(error: UnexpectedInput, source: Source) -> ProgramError:
    """Turns the place where parsing stopped into a message that says what to change."""
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    offset = len(source.text) if at_end else error.pos_in_stream or 0
    wants_operand = "NUMBER" in (getattr(error, "expected", None) or getattr(error, "allowed", None) or ())
    if source.text.startswith("~", offset) and not wants_operand:
        return UnsupportedError(source.diagnostic_at(offset, NO_DISTRIBUTIONS, INSTEAD_OF_DISTRIBUTIONS))
    return ProgramError(_explained(source, offset, wants_operand))


def _explained(source: Source, offset: int, wants_operand: bool) -> Diagnostic:
    text = source.text
    at_end = offset == len(text)
    previous_end, open_brackets = _scan(text[:offset])
    rest, gap = text[offset:], text[previous_end:offset]
    found = match[0] if (match := _PIECE.match(rest)) else ""

    if found in ("'", '"'):
        return source.diagnostic_at(
            offset, "this quote is never closed", f"write \\{found} for a quote inside"
        )
    if found == "/" and rest.startswith("/*"):
        return source.diagnostic_at(offset, "this comment is never closed", "end it with */")
    if open_brackets and (at_end or re.match(r"\.(\s|$)", rest)):
        bracket = text[open_brackets[-1]]
        closing = ")" if bracket == "(" else "]"
        return source.diagnostic_at(
            open_brackets[-1], f"this `{bracket}` is never closed", f"add `{closing}`"
        )
    if at_end:
        return source.diagnostic_at(previous_end, "the text ends in the middle of a clause", _FULL_STOP)
    for pattern, advice in _HABITS:
        for start in (offset, offset - 1):
            if start >= 0 and (habit := re.compile(pattern).match(text, start)) and habit.end() > offset:
                return source.diagnostic_at(start, f"unexpected `{habit[0].strip()}`", advice)

    if wants_operand and rest.startswith("\\+"):
        advice = "put the negation in parentheses"
    elif wants_operand:
        advice = "expected an atom, a variable, a number or a list"
    elif found == "(" and gap:
        advice = "remove the space between the name and its arguments"
    elif found == "(":
        advice = "a predicate's name starts with a lower-case letter"
    elif found in ")]":
        advice = "it closes no open bracket of its kind"
    elif open_brackets:
        advice = "separate arguments with `,`, and quote a value that holds spaces or symbols"
    elif found == ":":
        advice = f"a clause has one `:-`: {_FULL_STOP}"
    elif "\n" in gap:
        return source.diagnostic_at(
            previous_end, "expected `.` or `,` here", f"{_FULL_STOP}, or go on with `,`"
        )
    else:
        advice = f"separate goals with `,`, and {_FULL_STOP}"
    shown = found[:30] if found.isprintable() else ascii(found[:30])[1:-1]
    return source.diagnostic_at(offset, f"unexpected `{shown}`", advice)


def _scan(text: str) -> tuple[int, list[int]]:
    """Where the last token of well-formed text ends, and where its open brackets are."""
    end, open_brackets = 0, []
    for piece in _PIECE.finditer(text):
        if not piece[0].startswith(("%", "/*")):
            end = piece.end()
        if piece[0] in ("(", "["):
            open_brackets.append(piece.start())
        elif piece[0] in (")", "]") and open_brackets:
            open_brackets.pop()
    return end, open_brackets
