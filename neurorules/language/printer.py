"""Lays statements out as a page: long lines wrapped, comments in their places."""

from __future__ import annotations

from collections.abc import Iterable

from neurorules.language.notation import ARGUMENT, COMPARISON
from neurorules.language.syntax import BREAK, Clause, Statement, breakable, priority

_WIDTH = 110
_INDENT = "    "


def comment(text: str) -> str:
    """Any text as a comment that stays on its line."""
    return ("% " + "".join(c if c.isprintable() else " " for c in text)).rstrip()


def lay_out(statements: Iterable[tuple[Statement, str]], closing_comments: Iterable[str]) -> str:
    """Set each statement's text among its comments, with no blank line doubled or at either end."""
    lines: list[str] = []
    for statement, text in statements:
        lines += [*statement.above, f"{text}  {statement.beside}" if statement.beside else text]
    lines += closing_comments
    kept = [line for index, line in enumerate(lines) if line or (index and lines[index - 1])]
    return "\n".join(kept).rstrip("\n") + "\n" if kept else ""


def wrap(statement: Statement) -> str:
    """A statement on one line if it fits, else with a goal on each line."""
    text = breakable(statement)
    if len(text) <= _WIDTH or not (isinstance(statement, Clause) and statement.body):
        return _fill(text, _INDENT)
    lines: list[str] = []
    for goal in statement.body:
        if lines and priority(goal) == COMPARISON:  # a test stays beside the goal that feeds it
            lines[-1] += "," + BREAK + breakable(goal, ARGUMENT)
        else:
            lines.append(_INDENT + breakable(goal, ARGUMENT))
    heads = (";" + BREAK).join(map(breakable, statement.heads))
    body = ",\n".join(_fill(line, _INDENT * 2) for line in lines)
    return f"{_fill(heads, _INDENT)} :-\n{body}."


def _fill(text: str, indent: str) -> str:
    first, *pieces = text.split(BREAK)
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + 1 + len(piece) <= _WIDTH:
            lines[-1] += " " + piece
        else:
            lines.append(indent + piece)
    return "\n".join(lines)
