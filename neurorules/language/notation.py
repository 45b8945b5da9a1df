"""The operators, and how atoms and strings are spelt so that ProbLog loads them and we read them back."""

from __future__ import annotations

import re
from functools import lru_cache

ANYTHING = 1201
ARGUMENT = 900
COMPARISON = 700
SIGNED = 200
_COMPARISONS = r"= \= == \== < > =< >= =:= =\= @< @> @=< @>= =.. =@= is as"
# Each operator's priority, then the loosest that its left and right operands may be without parentheses.
INFIX = {
    ":-": (1200, 1100, 1100),
    ";": (1100, 1050, 1100),
    "->": (1050, 1000, 1050),
    ",": (1000, ARGUMENT, 1000),
    "::": (950, ARGUMENT, ARGUMENT),
    **dict.fromkeys(_COMPARISONS.split(), (COMPARISON, 600, 600)),
    ":": (600, 500, 600),
    **dict.fromkeys(("+", "-", "#", "/\\", "\\/", "><", "xor"), (500, 500, 450)),
    "^": (450, 0, 0),
    **dict.fromkeys(("*", "/", "//", "<<", ">>", "mod", "rem", "div", "rdiv"), (400, 400, SIGNED)),
    "**": (SIGNED, 0, 0),
}

# The name under which a head's `sum<Salary>` is held, with the function and the variable as arguments.
AGGREGATE = "$aggregate"

_DECODED = {"\\": "\\", "'": "'", '"': '"', "n": "\n", "t": "\t", "r": "\r"}
_ENCODED = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}
_ESCAPE = r"""\\(u[0-9a-fA-F]{4}|[\\'"ntr])"""


def is_plain(name: str) -> bool:
    """Whether ProbLog reads `name` as an atom without quotes."""
    return (
        name[:1].isalpha()
        and name[0].islower()
        and all(c in "_0123456789" or (c.isalpha() and (c.islower() or c.isupper())) for c in name)
    )


@lru_cache(maxsize=4096)
def spell(name: str) -> str:
    """The one spelling of an atom. ProbLog takes `'a'` and `a` for different arguments."""
    return name if is_plain(name) else quote(name, "'")


def quote(text: str, mark: str) -> str:
    spelt = [_escaped(character, mark) for character in text]
    # ProbLog decodes nothing, so a backslash is doubled only where we would misread it.
    for index, character in enumerate(text):
        if character == "\\":
            following = "".join(spelt[index + 1 : index + 6])
            if not following:
                spelt[index] = "\\u005c"  # before the closing mark, ProbLog takes any backslash for an escape
            elif re.match(_ESCAPE, "\\" + following):
                spelt[index] = "\\\\"
    return mark + "".join(spelt) + mark


def unquote(quoted: str) -> str:
    """The inverse of `quote`. It also takes Prolog's `''`, and keeps an unknown escape as it stands."""
    doubled = "|''" if quoted[0] == "'" else ""
    return re.sub(_ESCAPE + doubled, _unescaped, quoted[1:-1])


def _escaped(character: str, mark: str) -> str:
    if character == mark:
        return "\\" + mark
    if character.isprintable() or ord(character) > 0xFFFF:
        return character
    return _ENCODED.get(character, f"\\u{ord(character):04x}")


def _unescaped(match: re.Match[str]) -> str:
    code = match[1] or "'"
    return _DECODED.get(code) or chr(int(code[1:], 16))
