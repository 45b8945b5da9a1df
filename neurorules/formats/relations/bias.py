"""Popper's `bias.pl`. It is an answer-set program, of which only the plain declarations are read."""

from __future__ import annotations

import re
import warnings
from typing import Any

from neurorules.errors import NeurorulesWarning, ProgramError
from neurorules.formats.relations.prolog import statements
from neurorules.language.program import Source
from neurorules.language.syntax import Signature
from neurorules.relational.bias import Bias
from neurorules.words import counted, listed

_NAME = r"([a-z]\w*)"
_TUPLE = rf"{_NAME},\(?(\w+(?:,\w+)*),?\)?"
_FORMS = {
    "head_pred": (rf"{_NAME},(\d{{1,3}})", "head_pred(name, 2)."),
    "body_pred": (rf"{_NAME},(\d{{1,3}})", "body_pred(name, 2)."),
    "type": (_TUPLE, "type(name, (person, number))."),
    "direction": (rf"{_NAME},\(?((?:in|out)(?:,(?:in|out))*),?\)?", "direction(name, (in, out))."),
    "max_vars": (r"([1-9]\d{0,2})", "max_vars(6)."),
    "max_body": (r"([1-9]\d{0,2})", "max_body(6)."),
}
_DECLARATION = re.compile(rf"({'|'.join(_FORMS)})\((.*)\)\.")
_COMMENT_OR_SPACE = re.compile(r"%[^\n]*|\s+")


def read_bias(source: Source) -> Bias:
    found: dict[str, Any] = {"types": {}, "inputs": {}, "recursion": False}
    body, skipped = [], []
    for start, spelt in _split(source):
        text = _COMMENT_OR_SPACE.sub("", spelt)
        if text == "enable_recursion.":
            found["recursion"] = True
        elif ":-" in text or not (declaration := _DECLARATION.fullmatch(text)):
            skipped.append(source.text.count("\n", 0, start) + 1)
        elif not (parts := re.fullmatch(_FORMS[declaration[1]][0], declaration[2])):
            message = f"this {declaration[1]} cannot be read"
            raise ProgramError(source.diagnostic_at(start, message, f"write {_FORMS[declaration[1]][1]}"))
        elif declaration[1] == "body_pred":
            body.append(Signature(parts[1], int(parts[2])))
        elif declaration[1] == "head_pred":
            if found.setdefault("head", head := Signature(parts[1], int(parts[2]))) != head:
                message = f"one predicate is learned at a time, and that is already {found['head']}"
                raise ProgramError(source.diagnostic_at(start, message))
        elif declaration[1].startswith("max_"):
            found[declaration[1]] = int(parts[1])
        elif declaration[1] == "type":
            found["types"][Signature(parts[1], parts[2].count(",") + 1)] = tuple(parts[2].split(","))
        else:
            inputs = frozenset(place for place, way in enumerate(parts[2].split(",")) if way == "in")
            found["inputs"][Signature(parts[1], parts[2].count(",") + 1)] = inputs
    if skipped:
        message = (
            f"{source.name}: skipped {counted(len(skipped), 'statement')}, at line {listed(skipped)}. "
            f"Only facts of {', '.join(_FORMS)} and enable_recursion are read."
        )
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    return Bias(body=tuple(dict.fromkeys(body)) or None, **found)


def _split(source: Source) -> list[tuple[int, str]]:
    """Answer-set programs have %* block comments *%, and need no space after a full stop."""
    text = re.sub(r"%\*[\s\S]*?\*%", lambda block: re.sub(r".", " ", block[0]), source.text)
    return [
        (start + part.start(), part[0])
        for start, spelt in statements(Source(source.name, text))
        for part in re.finditer(r"(?:%[^\n]*|[\s\S])+?(?:\)\.(?=[a-z])|\Z)", spelt)
    ]
