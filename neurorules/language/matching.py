"""The one rule by which a name or a value that a user wrote finds a column or a category.

The exact spelling wins. Failing that, a looser one does, if it fits only one candidate.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import Any, ClassVar

from neurorules.language.vocabulary import Column, Value


def fold(text: str) -> str:
    """A key shared by spellings that differ in letter case, spacing, letter width or a final full stop."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return key[:-1] if key.endswith(".") and key.strip(".") else key


def name_key(name: str) -> str:
    """A looser key for column names: `Capital Gain`, `capital_gain` and R's `Capital.Gain` share it.

    It has no accents, as the name in rules of a column such as `Město` has none.
    """
    return re.sub(r"^# |[\s_.\-\u0300-\u036f]+", "", unicodedata.normalize("NFD", fold(name)))


def value_key(value: Value) -> Value:
    """Equal for spellings of one category: `Foul` and `foul`, or `+1`, `01` and `1`."""
    if not isinstance(value, str):
        return value
    digits = value.removeprefix("+")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else fold(value)


class Values:
    """Categories, indexed for many look-ups."""

    keys: ClassVar[tuple[Callable[[Any], Hashable], ...]] = (value_key,)

    def __init__(self, candidates: Iterable[Value]) -> None:
        self._exact = {candidate: position for position, candidate in enumerate(candidates)}
        self._loose = [(key, defaultdict[Hashable, list[int]](list)) for key in self.keys]
        for key, index in self._loose:
            for candidate, position in self._exact.items():
                index[key(candidate)].append(position)

    def find(self, wanted: Value, taken: Container[int] = ()) -> int | None:
        """The position of the candidate that `wanted` means. A loose match passes over those `taken`."""
        if wanted in self._exact:
            return self._exact[wanted]
        for key, index in self._loose:
            found = [position for position in index.get(key(wanted), ()) if position not in taken]
            if len(found) == 1 and key(wanted) != "":
                return found[0]
        return None


class Names(Values):
    """The names of columns or of sheets."""

    keys = (fold, name_key)


def find_value(value: Value, values: Iterable[Value]) -> int | None:
    return Values(values).find(value)


def spelt_as(values: Sequence[Value], known: Sequence[Value]) -> list[Value]:
    """Each value as `known` spells it: `YORK` is its `York`, unless either lists more than one spelling."""
    index, spellings = Values(known), Counter(map(value_key, values))
    places = (index.find(value) if spellings[value_key(value)] == 1 else None for value in values)
    return [value if place is None else known[place] for value, place in zip(values, places, strict=True)]


def find_name(name: str, names: Iterable[str]) -> int | None:
    return Names(names).find(name)


def find_column(name: str, columns: Iterable[Column]) -> Column | None:
    """The column that a user means, by its header or by its name in rules."""
    columns = list(columns)
    for attribute in ("name", "predicate"):
        if exact := [column for column in columns if getattr(column, attribute) == name]:
            return exact[0]
    for attribute in ("name", "predicate"):
        if (position := find_name(name, (getattr(column, attribute) for column in columns))) is not None:
            return columns[position]
    return None
