"""Predicate and variable names for the columns of a table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from neurorules.language.builtins import RESERVED
from neurorules.language.notation import is_plain
from neurorules.language.syntax import Signature

_OPERATORS = frozenset({"as", "div", "is", "mod", "not", "rdiv", "rem", "xor"})


def predicate_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A plain atom for each name, all distinct, none of them ProbLog's own or `taken`.

    A name that is already such an atom keeps its spelling, wherever it stands among the others.
    """
    names, used = list(names), set(taken)
    kept = {}
    for index, name in enumerate(names):
        if is_plain(name) and not is_reserved(name) and name not in used:
            kept[index] = name
            used.add(name)
    return [kept.get(index) or _claim(_normalised(name), used) for index, name in enumerate(names)]


def is_reserved(name: str) -> bool:
    """Whether a column of any kind is barred from this predicate name."""
    return name in _OPERATORS or Signature(name, 0) in RESERVED or Signature(name, 1) in RESERVED


def variable_name(predicate: str) -> str:
    """`CapitalGain` for `capital_gain`."""
    name = "".join(word[:1].upper() + word[1:] for word in predicate.split("_"))
    return name if name[:1].isupper() and is_plain("x" + name) else "X"


def _normalised(name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented).lower().replace("'", "")
    atom = "_".join("".join(c if c != "_" and is_plain("x" + c) else " " for c in spaced).split())
    if not is_plain(atom):
        return f"column_{atom}".rstrip("_")
    return atom + "_" if is_reserved(atom) else atom


def _claim(wanted: str, used: set[str]) -> str:
    name, number = wanted, 1
    while name in used:
        number += 1
        name = f"{wanted.rstrip('_')}_{number}"
    used.add(name)
    return name
