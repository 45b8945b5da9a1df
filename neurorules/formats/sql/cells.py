"""A table's cells in SQL, read as `predict` reads them, whether the database holds them typed or as text."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from neurorules.formats.sql.query import Query, Sql, among, cases, fill, flag, source_column
from neurorules.formats.tables.text import (
    BOOLEAN_LETTERS,
    BOOLEAN_WORDS,
    MISSING_WORDS,
    NO_NUMBER_WORDS,
    as_text,
    tidy,
)
from neurorules.language.matching import fold, value_key
from neurorules.language.vocabulary import Column, Kind, Value

UNSEEN = " (unseen)"
"""The category of a cell that is neither missing nor a known value. No real one starts with a space."""

_NO_NUMBER = sorted({word.lower() for word in MISSING_WORDS} | NO_NUMBER_WORDS)
_PAIRS = (*BOOLEAN_WORDS, *BOOLEAN_LETTERS)
_TEXT = "TRIM(CAST(:cell AS TEXT))"
# A plain CAST of a word is an error in some engines, and 0 in others.
_NUMBER = """CASE WHEN REGEXP_LIKE(:text, '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$')
    THEN CAST(:cell AS DOUBLE) END"""
_NUMBER_WITHOUT_REGEXP = {
    # SQLite's comparison converts a text only if it is a number throughout.
    "sqlite": """CASE WHEN CAST(:cell AS DOUBLE) = :cell OR CAST(:cell AS INTEGER) = :cell
        THEN CAST(:cell AS DOUBLE) END""",
    **dict.fromkeys(["tsql", "fabric"], "TRY_CAST(:cell AS DOUBLE)"),
}
_DATE_DIGITS = (
    "REPLACE(REPLACE(REPLACE(REPLACE(SUBSTRING(:text, 1, 19), '-', ''), ':', ''), ' ', '.'), 'T', '.')"
)
_IS_ISO_IN_UTC = """:text LIKE '____-__-__%' AND NOT :text LIKE '%:%-%'
    AND (NOT :text LIKE '%:%+%' OR :text LIKE '%+00' OR :text LIKE '%+00:00')"""


class Cell:
    """One column. `tested` are the categories that the model asks about."""

    def __init__(self, query: Query, column: Column, tested: Collection[Value]) -> None:
        self._query, self._column, self._tested = query, column, tested
        self._source = source_column(column.name)
        self.unreadable: Sql | None = None
        """Where a cell that must be a number is neither one nor missing. Known once `number` is asked for."""

    @cached_property
    def number(self) -> Sql:
        """NULL where it is missing. A date is the number that reads like it."""
        template = _NUMBER_WITHOUT_REGEXP.get(self._query.settings.dialect, _NUMBER)
        if self._column.date:
            iso = fill(_IS_ISO_IN_UTC, text=self._text), fill(_DATE_DIGITS, text=self._text)
            digits = self._named(cases([iso], self._text), "digits")
            cast = self._named(fill(template, cell=digits, text=digits), "number")
            number = self._named(fill("CASE WHEN :x BETWEEN 1e7 AND 1e8 THEN :x END", x=cast), "")
        else:
            text = fill(_TEXT, cell=self._source)
            number = self._named(fill(template, cell=self._source, text=text), "")
        is_word = among(fill("LOWER(:text)", text=self._text), _NO_NUMBER)
        doubt = fill(":number IS NULL AND NOT :is_word", number=number, is_word=is_word)
        self.unreadable = self._named(flag(doubt), "unreadable")
        return number

    @cached_property
    def truth(self) -> Sql:
        """1 or 0. Any word that does not mean true counts as false, as a missing cell does."""
        false, true = (fold(as_text(value)) for value in self._column.values)
        words = [word for word in (true, *(word for _, word in _PAIRS), "1.0") if word != false]
        return self._named(flag(self._is_spelt(words)), "")

    @cached_property
    def category(self) -> Sql:
        """A value's own spelling as text, or `UNSEEN`, or else the empty text."""
        return self._named(cases(list(self._branches()), UNSEEN if UNSEEN in self._tested else ""), "")

    def _branches(self) -> Iterator[tuple[Sql, Value]]:
        """An exact spelling counts first, then a word for a missing cell, and then a looser spelling."""
        values = [value for value in self._column.values if value != UNSEEN]
        keys = Counter(map(value_key, values))
        if UNSEEN not in self._tested:
            tested = set(map(value_key, self._tested))
            values = [value for value in values if value_key(value) in tested]
        for value in values:
            text = as_text(value)
            if keys[value_key(value)] > 1 or text in MISSING_WORDS or not _folds_plainly(text):
                yield among(self._text, [tidy(text)]), text
        if UNSEEN in self._tested or any(value_key(value) in _NO_NUMBER for value in values):
            yield among(fill("COALESCE(:text, '')", text=self._text), sorted(MISSING_WORDS)), ""
        for value in values:
            key = value_key(value)
            others = _synonyms(key, keys) if isinstance(key, str) else [str(key), str(float(key))]
            yield self._is_spelt([fold(as_text(value)), *others]), as_text(value)

    def _is_spelt(self, keys: list[str]) -> Sql:
        return among(self._folded, [key + stop for key in keys for stop in ("", ".")])

    @cached_property
    def _text(self) -> Sql:
        return self._named(fill(_TEXT, cell=self._source), "text")

    @cached_property
    def _folded(self) -> Sql:
        """SQLite's LOWER knows only ASCII, so each other letter that the values have is replaced."""
        words = [value for value in self._column.values if isinstance(value, str)]
        letters = {form for word in words for each in word + fold(word) for form in _forms(each)}
        changes = {each: fold(each) for each in sorted(letters) if not each.isascii() and fold(each) != each}
        if any(" " in fold(word) for word in words):
            changes |= {"\xa0": " ", "  ": " "}
        text = self._text
        for old, new in changes.items():
            replaced = fill("REPLACE(:text, :old, :new)", text=text, old=old, new=new)
            text = self._query.shallow(replaced, f"{self._column.predicate} folding")
        return self._named(fill("LOWER(:text)", text=text), "lower")

    def _named(self, value: Sql, role: str) -> Sql:
        return self._query.named(value, f"{self._column.predicate} {role}")


def _folds_plainly(text: str) -> bool:
    return text.isascii() and fold(text) == text.lower()


def _synonyms(key: str, keys: Collection[Value]) -> list[str]:
    """A database stores a column of t and f, or of yes and no, as true and false, or as 1 and 0."""
    truths = {word: truth for pair in _PAIRS for truth, word in enumerate(pair)}
    # Rules with no directives have `other` for the values that they do not name.
    own = [truths.get(str(each)) for each in keys if each != "other"]
    if key not in truths or None in own or len(set(own)) < len(own):
        return []
    return [pair[truths[key]] for pair in BOOLEAN_WORDS]


def _forms(letter: str) -> set[str]:
    """In either case, with its accent joined to it or after it."""
    joined = {letter, letter.upper(), letter.title()}
    return joined | {unicodedata.normalize("NFD", each) for each in joined}


def holds_numbers(column: Column) -> bool:
    if column.kind is Kind.CATEGORICAL:
        return bool(column.values) and not any(isinstance(value, str) for value in column.values)
    return column.kind is Kind.NUMERIC
