"""The words in cells and headers: tidying them, and the words with a meaning."""

from __future__ import annotations

import datetime
import unicodedata

import numpy as np

from neurorules.language.vocabulary import plain_number

MISSING_WORDS = frozenset(["", *r"? NA na N/A n/a NaN nan NAN -nan NaT NULL null <NA> #N/A \N".split()])  # noqa: SIM905
"""A missing cell in any column."""

NO_NUMBER_WORDS = frozenset(
    {"none", "na", "n/a", "n.a", "null", "nan", "nil", "missing", "-", "--", "–", "—", ".", ".."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
"""A missing cell among numbers or dates, and a category anywhere else. Folded."""

BOOLEAN_WORDS = (("0", "1"), ("false", "true"), ("no", "yes"))
"""The spellings of false and true that make a column Boolean. Folded."""

BOOLEAN_LETTERS = (("n", "y"), ("f", "t"))
"""More of them, in a column that is known to be Boolean."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""What makes a spreadsheet take a cell for a formula."""

_INVISIBLE = {0: None, 0xFEFF: None, 0x200B: None, 0xA0: " ", 0x202F: " "}


def tidy(text: str) -> str:
    """Remove the differences that nobody can see, and the apostrophe that shields text in a spreadsheet."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode().translate(_INVISIBLE))
    text = text.strip()
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def as_text(value: object) -> str:
    """A Python value as a CSV file would hold it."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        # Through str, so that a float32 0.1 stays 0.1.
        return "" if np.isnan(value) else str(plain_number(float(str(value))))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds())
    return str(value)


def shown(text: object, width: int = 40) -> str:
    """A name or a cell, quoted for a message: short, and with no control codes for the terminal."""
    text = as_text(text)
    return repr(text if len(text) <= width else text[: width - 3] + "...")
