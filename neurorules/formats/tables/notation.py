"""Numbers and dates as people write them: 1,234.5 and 1.234,5, (12), $5, 5%, 31/01/2024 and 31 Jan 2024."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

_CURRENCY = r"(?:[$€£¥₹] ?)"
_DRESSED = re.compile(
    rf"(?P<open>\()?{_CURRENCY}?(?P<sign>[-+])? ?{_CURRENCY}?(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)"
    rf"(?P<exponent>[eE][-+]?\d{{1,3}})?(?: ?(?P<percent>%)| ?{_CURRENCY})?(?(open)\)|(?P<minus>-)?)",
    re.ASCII,
)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = tuple(
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)/(?P<next>\d\d?)/{_YEAR}",
        r"(?P<first>\d\d?)-(?P<next>\d\d?)-(?P<year>\d{4})",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{{3,9}})[.,]?[- ]{_YEAR}",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SERIALS = (10_000, 100_000)


def _digits(decimal: str, thousands: str) -> re.Pattern[str]:
    # Groups of two come before the last group in India: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"(?:\d*|{grouped})(?:[{decimal}]\d*)?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_DECISIVE_VOTES = 10
_TYPOGRAPHY = str.maketrans("−–’", "--'")


def parse_number(text: str, decimal: str) -> float | None:
    """The number that a text spells with this decimal mark, if it spells one."""
    if not text.isascii():
        # NFKC would turn 10² into 102.
        if any(unicodedata.category(character) == "No" for character in text):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    match = _DRESSED.fullmatch(text) if len(text) < 400 else None
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    signs = [mark for mark in (match["open"], match["sign"], match["minus"]) if mark]
    whole, _, fraction = match["digits"].partition(decimal)
    if len(signs) > 1 or not (fraction.isdigit() or not fraction):
        return None
    exponent = int((match["exponent"] or "e0")[1:]) - (2 if match["percent"] else 0)
    number = float(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}e{exponent}")
    return -number if signs and signs != ["+"] else number


def parse_date(text: str, order: str) -> float | None:
    """The number of the date that a text spells, in UTC if it names a zone. `order` is "dmy" or "mdy"."""
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        pair = (parts["first"], parts["next"])
        parts["day"], parts["month"] = pair if order == "dmy" else pair[::-1]
    try:
        return _date_number(_moment(parts))
    except (ValueError, OverflowError):
        return None


def _moment(parts: dict[str, str]) -> datetime:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    month = _MONTH_NUMBERS.get(parts["month"].lower()) or int(parts["month"])
    moment = datetime(
        year, month, int(parts["day"]), hour, int(parts["minute"] or 0), int(parts["second"] or 0)
    )
    if zone := parts["zone"]:
        moment -= timedelta(hours=int(zone), minutes=int(zone[0] + (parts["zone_minutes"] or "0")))
    return moment


def _date_number(moment: datetime) -> float:
    return float(f"{moment.year}{moment:%m%d.%H%M%S}")


def number_as_date(number: float) -> float | None:
    """A number in a column of dates: either 20240131 already, or a spreadsheet's count of days, 45322."""
    if _SERIALS[0] <= number < _SERIALS[1]:
        return _date_number(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)))
    return number if 1e7 <= number < 1e8 else None


@dataclass(frozen=True)
class Notation:
    """Two `ways` to `parse` a text, which matter only to those texts in which `marks` finds something."""

    parse: Callable[[str, str], float | None]
    ways: tuple[str, str]
    marks: re.Pattern[str]

    def evident(self, texts: Iterable[str]) -> str | None:
        """The way of most of the texts that can be read in one way only: 1,5 but not 1,500."""
        votes: Counter[str] = Counter()
        for text in filter(self.marks.search, texts):
            if len(ways := [way for way in self.ways if self.parse(text, way) is not None]) == 1:
                votes.update(ways)
                if votes[ways[0]] == _DECISIVE_VOTES:
                    break
        return votes.most_common(1)[0][0] if votes else None

    def is_ambiguous(self, text: str) -> bool:
        return (
            bool(self.marks.search(text)) and len({self.parse(text, way) for way in self.ways} - {None}) == 2
        )


DECIMALS = Notation(parse_number, (".", ","), re.compile(r"[.,]"))
DATE_ORDERS = Notation(parse_date, ("dmy", "mdy"), re.compile(r"^\d\d?[-/]\d\d?[-/]\d\d"))
