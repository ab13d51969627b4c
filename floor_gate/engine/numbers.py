"""The one number that a text holds."""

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
_SCALES = {
    "hundred": 1e2,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "trillion": 1e12,
    "万": 1e4,
    "億": 1e8,
    "亿": 1e8,
}


def sole_number(text: str) -> float:
    """Such as 1200 for "$1,200" and 0.75 for "3/4 km". NaN if the text has no number, or several."""
    found = _NUMBER.search(text)
    if found is None or _NUMBER.search(text, found.end()):
        return math.nan
    digits = re.sub(r"[,\s]", "", found["grouped"]) if found["grouped"] else found["plain"].replace(",", ".")
    under = float(found["under"] or 1)
    value = float(digits) / under * _SCALES.get((found["scale"] or "").lower(), 1) if under else math.nan
    if not math.isfinite(value):
        return math.nan
    return -value if found["minus"] else value
