"""Suggestions for misspelt names."""

from __future__ import annotations

import re
from collections.abc import Iterable


def nearest(word: str, options: Iterable[str], *, likeness: float = 0.6) -> str | None:
    """The option spelt most like `word`, letter case aside, if any is close."""
    from difflib import get_close_matches

    folded = {option.casefold(): option for option in options}
    word = word.casefold()
    # Swapped letters are the commonest slip, and difflib scores them low in a short word.
    close = [option for option in folded if sorted(option) == sorted(word)]
    close = get_close_matches(word, close, n=1, cutoff=0.5) or get_close_matches(word, folded, 1, likeness)
    return folded[close[0]] if close else None


def is_misspelling(word: str, other: str) -> bool:
    """Whether two names differ by so little that one is likely a slip for the other.

    `x1` beside `x2`, `unsafe` beside `safe` and `male` beside `female` are different names.
    """
    if abs(len(word) - len(other)) > 1 or re.sub(r"\d", "", word) == re.sub(r"\d", "", other):
        return False
    return nearest(word, [other], likeness=0.85) is not None
