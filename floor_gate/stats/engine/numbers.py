"""The one number, date or time that a text holds."""

from __future__ import annotations

import math
import re

_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w)])[-−–][$€£¥]?)?
    (?: (?P<grouped>(?!0)\d{1,3}(?:[,\u00a0\u202f ]\d{3})+(?!\d)(?:\.\d+)?)
      | (?P<plain>\d+(?:[.,]\d+)?|(?<![\w.])\.\d+) (?:\s?/\s?(?P<under>\d+))? )
    (?:\s*(?P<scale>hundred|thousand|million|billion|trillion|万|億|亿))?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALES |= {"万": 1e4, "億": 1e8, "亿": 1e8}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
# These are compiled only when a text has several numbers.
_DATES = (
    rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月]{_DAY}",
    rf"(?P<month>\d\d?)/{_DAY}/{_YEAR}",
    rf"{_DAY}[-.](?P<month>\d\d?)[-.]{_YEAR}",
    rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}",
    rf"\b{_MONTH} {_DAY},? {_YEAR}",
)
_TIME = r"\D*(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?: ?(?P<half>[ap])\.?m\b)?\D*"
_LONGEST_DATED_TEXT = 200


def sole_number(text: str) -> float:
    """Return a text's one number, such as 1200 for "$1,200" and 0.75 for "3/4 km", or NaN if it has none or several.

    A date counts in years, and a time in hours.
    """
    found = _NUMBER.search(text)
    if found is None:
        return math.nan
    if _NUMBER.search(text, found.end()):
        return _moment(text) if len(text) <= _LONGEST_DATED_TEXT else math.nan
    digits = re.sub(r"[,\s]", "", found["grouped"]) if found["grouped"] else found["plain"].replace(",", ".")
    under = float(found["under"] or 1)
    value = float(digits) / under * _SCALES.get((found["scale"] or "").lower(), 1) if under else math.nan
    if not math.isfinite(value):
        return math.nan
    return -value if found["minus"] else value


def _moment(text: str) -> float:
    if time := re.fullmatch(_TIME, text, re.IGNORECASE):
        hour = int(time["hour"])
        if time["half"]:
            hour = hour % 12 + (12 if time["half"].lower() == "p" else 0)
        return hour + int(time["minute"]) / 60
    for pattern in _DATES:
        if date := re.fullmatch(rf"\D*?{pattern}\D*", text, re.IGNORECASE):
            parts = date.groupdict()
            month = int(parts["month"]) if "month" in parts else _MONTHS.index(parts["name"].casefold()) + 1
            day = int(parts["day"])
            if month > 12:
                month, day = day, month
            return int(parts["year"]) + (31 * (month - 1) + day - 1) / 372
    return math.nan
