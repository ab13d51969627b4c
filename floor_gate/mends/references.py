"""Telling when a text leans on the order of the options."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence

from floor_gate.engine.numbers import sole_number

_MARK = r"(?:[(\[]?[A-J][)\].]?|[(\[]?[a-j][)\]]|[(\[]?[1-9][)\]]?)"
_BARE_MARK = r"[(\[]?[A-Ja-j1-9][)\].]?"
_JOINT = r"(?:\s*[,&、和或与]\s*|,?\s+(?i:and|or|nor|but not|y|e|et|ou|o|und|oder|и|или)\s+)"
_OPTION = r"(?:options?|choices?|answers?|alternatives?|responses?)"
_ORDINAL = r"(?:first|second|third|fourth|fifth|last|previous|preceding|next|other)"
_PLACE = rf"(?:{_ORDINAL}|1st|2nd|3rd|[45]th|final|prior|earlier|remaining|middle|others)"
_STAND_IN = r"(?:ones?|two|three|four|[2-4]|pair|(?:\w+\s+)?(?:statements?|items?|possibilit\w+))"
_NAMED = (
    rf"\b(?i:{_OPTION})(?:\s+is)?:?\s+{_MARK}(?!\w|[.,]\d)",
    rf"(?i:\b{_ORDINAL}\s+(?:\w+\s+)?{_OPTION}\b)",
    r"选项\s*[A-J]|[A-J]\s*选?项|选\s*[A-J]",
)
_IN_AN_OPTION = re.compile(
    "|".join(
        (
            *_NAMED,
            # "All of the above", "None of these", "Neither".
            r"(?i:\b(?:all|none|both|neither|either|any|each|one|two|three|some)\b(?:\s+\w+){0,3}?\s+"
            r"(?:above|below|foregoing|preceding|aforementioned|listed)\b)",
            r"(?i:\b(?:the|as|see)\s+(?:above|below|former|latter)\b)",
            r"(?i:\b(?:all|none|both|neither|either|any)\s+(?:of\s+)?(?:the\s+)?"
            rf"(?:these|those|them|others|following|{_OPTION})(?:\s+(?:{_OPTION}|is|are)\b|\W*$))",
            r"(?i:^\W*(?:all|none|both|neither|either|other|above)(?:\s+(?:is|are)\s+\w+)?\W*$)",
            # "The first two", "the last one", "the second and third": a place, with no noun to say of what.
            rf"(?i:\b(?:the|both|neither|either|only)\s+{_PLACE}(?:\s+{_STAND_IN})?"
            r"(?:\W*$|\s*,|\s+(?:and|or|nor|but|is|are|only|both|together|combined|listed|given)\b))",
            rf"(?i:^\W*{_PLACE}(?:(?:{_JOINT}{_PLACE})+|\s+{_STAND_IN})(?:\s+only)?\W*$)",
            # "Both A and B", "(a) or (c)", "B only".
            rf"(?<![\w'’-])[(\[]?[A-J][)\]]?{_JOINT}[(\[]?[A-J](?![A-Za-z0-9'’-])",
            rf"^\W*(?i:(?:both|either|neither|only)\s+)?{_BARE_MARK}(?:{_JOINT}{_BARE_MARK})+"
            r"(?i:\s+(?:only|both|(?:are|is)\s+\w+))?\W*$",
            rf"(?i:\b(?:both|either|neither)\s+{_BARE_MARK}{_JOINT}{_BARE_MARK}(?!\w))",
            r"(?i:^\W*(?:only\s+\(?[a-j]|\(?[a-j]\)?\s+only)\W*$)",
            r"(?i:\b(?:same\s+as|as\s+in|like|than|except))\s+\(?[A-J]\)?(?:[.,]|$| but\b)|(?<!\w)\([A-Ja-j]\)",
            # "The above" in other languages.
            r"(?i:\b(?:anteriores|anteriors|acima|ci-dessus|précédent(?:e?s)|precedenti|obigen|genannten"
            r"|bovenstaande|powyższ\w+|yukarıdaki\w*|di atas)\b|перечисленн|вышеуказанн)",
            r"^以上|以上(?:都|皆|均|全|各|选项|答案|说法)|上述|上記|위의|모두|ما سبق|उपरोक्त|उपर्युक्त",
        )
    )
)
_IN_PROSE = re.compile(
    "|".join(
        (
            *_NAMED,
            r"(?<!\w)\([A-Ja-j]\)",
            r"(?<!\S)[Aa][.):]\s(?s:.{1,2000}?)\s[Bb][.):]\s",
            r"\b[A-J](?:\s+is|\s+are)\s+(?:the\s+)?(?:(?:in)?correct|right|wrong|best)\b",
            r"(?i:\b(?:so|hence|thus|therefore|ans|correct|choose|pick))\W{1,3}[A-J](?:\W*$|[.,)])",
        )
    )
)
_FIGURE = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def refers_to_a_place(option: str) -> bool:
    """Such as "None of the above", or "Both A and B"."""
    return _IN_AN_OPTION.search(option) is not None


def cites_an_option(prose: str) -> bool:
    """Whether a question or an explanation names an option by its letter or place."""
    return _IN_PROSE.search(prose) is not None


def are_sorted_numbers(options: Sequence[str]) -> bool:
    """Two numbers are always in one order or the other, so only rising counts for them."""
    steps = [after - before for before, after in itertools.pairwise(map(_number, options))]
    is_sorted = all(step >= 0 for step in steps) or (len(steps) > 1 and all(step <= 0 for step in steps))
    return is_sorted and any(steps)  # Texts that all cite one figure are in no order.


def _number(option: str) -> float:
    """For a range such as "6 to 10", where it starts."""
    if not math.isnan(number := sole_number(option)):
        return number
    first = _FIGURE.search(option)
    return float(first[0].replace(",", "")) if first else math.nan
