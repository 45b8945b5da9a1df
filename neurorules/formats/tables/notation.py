"""Numbers and dates as people write them: 1,234.5 and 1.234,5, (12), $5, 5 kg, 31/01/2024 and 31 Jan 2024."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from neurorules.language.dates import date_number, date_text

_CODES = """USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN TRY RUB UAH BRL
    MXN ARS CLP COP ZAR NGN KES EGP ILS AED SAR KRW HKD TWD SGD THB MYR IDR PHP VND PKR BDT zł Kč kr Rs"""
_CURRENCY = rf"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[£¥¢฿₠-₿]|{'|'.join(_CODES.split())})"
_SAME_UNIT = {
    "$": "usd",
    "us$": "usd",
    "€": "eur",
    "£": "gbp",
    "¥": "jpy",
    "₹": "inr",
    "lbs": "lb",
    "none": "",
}
_MEASURES = """mg g kg lb oz mm cm m km in ft mi ml l ms s sec min h hr hour day week month year kb mb gb tb
    °c °f km/h mph"""
MEASURES = frozenset(_MEASURES.split())
"""Words that are surely units. Any other is taken for one only where a whole column shares it."""
MAGNITUDES = frozenset({"k", "M", "b", "bn", "mn", "mio", "mrd", "thousand", "million", "billion"})
"""Words that may multiply a number, so that dropping them would change it."""
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?:(?P<early>{_CURRENCY}) ?)?(?P<sign>[-+])? ?(?:(?P<late>{_CURRENCY}) ?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?: ?(?:(?P<after>%|{_CURRENCY} ?)|(?P<measure>°? ?[^\W\d_]{{1,12}}[23]?(?:/\w{{1,6}})?\.?|°)))?"
    r"(?(open)\)|(?P<minus>-)?)"
)
# Groups of two come before the last group in India: 12,34,567.
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{decimal}]\d*)?"
_DIGITS = {mark: re.compile(_GROUPED.format(decimal=mark, thousands=other)) for mark, other in (".,", ",.")}
_DECISIVE_VOTES = 10
_TYPOGRAPHY = str.maketrans("−–’", "--'")


_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = tuple(
    re.compile(_WEEKDAY + form + _TIME, re.IGNORECASE | re.ASCII)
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


class Amount(NamedTuple):
    """A number as it is written, and its unit, which is a `word` unless it is a currency or `%`."""

    number: float
    unit: str
    word: bool

    def times(self, factor: float) -> float:
        # In decimals, so that 1.1% is 0.011.
        return (
            self.number if factor == 1 else float(Decimal(repr(self.number)) * Decimal(repr(float(factor))))
        )


def unit_key(unit: str) -> str:
    """Equal for `€` and `EUR`, and for `year` and `Years`. No unit is `none`, or empty."""
    if unit == "M":  # a million, where m is a metre
        return unit
    key = unicodedata.normalize("NFKC", unit).lower().replace(" ", "").rstrip(".")
    return _SAME_UNIT.get(key, key.removesuffix("s") if len(key) > 3 or key in ("kgs", "hrs") else key)


def parse_number(text: str, decimal: str) -> float | None:
    """The number that a text spells with this decimal mark, if it has no word for a unit."""
    amount = parse_amount(text, decimal)
    return None if amount is None or amount.word else amount.times(0.01 if amount.unit == "%" else 1)


def parse_amount(text: str, decimal: str) -> Amount | None:
    if not text.isascii():
        # NFKC would turn 10² into 102.
        if any(unicodedata.category(each) == "No" for each in re.sub(r"(?<=m)[²³]", "", text)):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    match = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    signs = [mark for mark in (match["open"], match["sign"], match["minus"]) if mark]
    whole, _, fraction = match["digits"].partition(decimal)
    units = [unit for unit in match.group("early", "late", "after", "measure") if unit]
    if len(signs) > 1 or len(units) > 1 or not (fraction.isdigit() or not fraction):
        return None
    number = float(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}{match['exponent'] or ''}")
    unit = unit_key(units[0]) if units else ""
    return Amount(-number if signs and signs != ["+"] else number, unit, bool(match["measure"]))


def parse_date(text: str, order: str, years_from: int = 1969) -> float | None:
    """The number of the date that a text spells, in UTC if it names a zone."""
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        fields = dict(zip(order, (parts["first"], parts["next"], parts["year"]), strict=True))
        parts |= {"day": fields["d"], "month": fields["m"], "year": fields["y"]}
    try:
        return date_number(_moment(parts, years_from))
    except (ValueError, OverflowError):
        return None


def _moment(parts: dict[str, str], years_from: int) -> datetime:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year = years_from + (year - years_from) % 100
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    month = _MONTH_NUMBERS.get(parts["month"].lower()) or int(parts["month"])
    moment = datetime(
        year, month, int(parts["day"]), hour, int(parts["minute"] or 0), int(parts["second"] or 0)
    )
    if zone := parts["zone"]:
        moment -= timedelta(hours=int(zone), minutes=int(zone[0] + (parts["zone_minutes"] or "0")))
    return moment


def number_as_date(number: float) -> float | None:
    """A number in a column of dates: 20240131 already, a spreadsheet's days, or milliseconds since 1970."""
    # pandas writes those in JSON. Twelve digits could also be 202401311430, unless they are a midnight.
    if 1e12 <= number < 1e13 or (0 < abs(number) < 1e13 and number % 86_400_000 == 0):
        return date_number(datetime(1970, 1, 1) + timedelta(milliseconds=number))
    if _SERIALS[0] <= number < _SERIALS[1]:
        return date_number(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)))
    return number if date_text(number) else None


@dataclass(frozen=True)
class Notation:
    """Two `ways` to `parse` a text, which matter only to those texts in which `marks` finds something."""

    parse: Callable[[str, str], object]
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


DECIMALS = Notation(parse_amount, (".", ","), re.compile(r"[.,](?:\d|$)"))
DATE_ORDERS = Notation(parse_date, ("dmy", "mdy"), re.compile(r"^\d\d?[-/]\d\d?[-/]\d\d"))
