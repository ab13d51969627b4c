"""Telling when two texts are one answer, though they are spelt differently.

Where that is in doubt they count as one, since losing a candidate costs less than a question with two right answers.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import lru_cache

from floor_gate.data.items.cells import normalised
from floor_gate.fixing.candidates.quantities import (
    NUMBER,
    UNITS,
    Token,
    in_base_units,
    is_rounding_of,
    with_numbers,
    with_times_as_in,
)
from floor_gate.stats.probes.word_lists import ENGLISH_WORDS

Tokens = tuple[Token, ...]

_BEFORE_FOLDING = (
    (r"[⁰¹²³⁴-⁹⁻]+", r"^\g<0>"),
    (r"[¼-¾⅐-⅞]", r" \g<0>"),
)
_AFTER_FOLDING = (
    (r"[\u0300-\u0333\u200b-\u200f\ufeff]", ""),  # Accents, and characters of no width.
    (r"^\s*(?:(?:option |choice )?(?:[(\[]?[a-j][)\]]|[a-j][.:]\s|\(?[1-9]\)\s)|[-•*]\s(?!\d))(?=.*\w)", ""),
    (r"(\*+|`+|_+)(.+)\1(?=\W*$)", r"\2"),  # Markdown.
    (r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))", r" \1\2/\3\4"),
    (r"\$(.+)\$(?!\d)", r"\1"),
    (r"\\(?:text\w*|math\w+)\{([^{}]*)\}|\{(,)\}", r"\1\2"),
    (r"\\(?:boxed|left|right|[,;!()\[\]])", ""),
    (r"\\?sqrt", "√"),
    (r"\\?\bpi\b|(?<=\d)pi\b", "π"),
    (r"\\times|\\cdot|[×·]", "*"),
    (r"\^\{?\\circ\}?", "°"),
    (r"(?<=[\^√])[{(](-?\w+)[})]", r"\1"),
    (r"[−–—‐]", "-"),
    (r"⁄", "/"),
    (r"n['’]t\b", " not"),
    (r"\bper cent\b", "%"),
    (r"(?<=[\w)])-(?=[\w(])|\s-+\s|(?<![\w)+])\+(?=\d)|\\", " "),  # A hyphen or a dash is no minus sign.
    (rf"([$€£¥₹])\s*(-?{NUMBER}(?: (?:thousand|[mb]illion))?)", r"\2 \1"),
)
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"{NUMBER}|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0e31-\u0e4e])+|[<>=!]=|!\b|\S")
_PUNCTUATION = frozenset(".,;:!?\"'`‘’“”«»。、¿¡।")
# Words that add nothing at either end of an answer.
_EMPTY = frozenset(
    "the it s is that this answer correct right final of course surely clearly obviously certainly definitely indeed "
    "actually really simply just exactly precisely naturally probably perhaps maybe likely think believe { }".split()
)
# Words that add nothing to an answer which has none in their place: "in Paris" is "Paris", but is not "to Paris".
_SMALL = (
    _EMPTY
    | {*ENGLISH_WORDS["function"].split(), *"()[]=≈~"}
    | set(
        "about around roughly approximately approx circa only yes well say guess sure fact most quite called known "
        "named namely itself equal equals total result value rs usd mr mrs ms dr sir".split()
    )
)
# Words that make another answer of one, even if the question has them too.
_CONTRARY = frozenset(
    f"{ENGLISH_WORDS['negation']} non wrong incorrect except but or than more less fewer least before after over under "
    "above below half twice times squared cubed π".split()
)
_MOST_UNIT_WORDS = 3
# Cyrillic and Greek letters, and the Latin ones that they look like.
_LOOK_ALIKES = str.maketrans(
    "асԁеһіјорԛѕԝхуАВСЕНІЈКМОРЅТХУοΑΒΕΗΙΚΜΝΟΡΤΧΥΖ",
    "acdehijopqswxyABCEHIJKMOPSTXYoABEHIKMNOPTXYZ",
)


@lru_cache(maxsize=4096)
def tokens_in(text: str) -> Tokens:
    """Read a text as its words, numbers and signs, without case, accents, punctuation, markup or an option's letter."""
    for pattern, plain in _BEFORE_FOLDING:
        text = re.sub(pattern, plain, text)
    text = unicodedata.normalize("NFKD", text).casefold()
    for pattern, plain in _AFTER_FOLDING:
        text = re.sub(pattern, plain, text)
    return tuple(token for token in with_numbers(_TOKEN.findall(text)) if token not in _PUNCTUATION)


@lru_cache(maxsize=4096)
def canonical(text: str) -> str:
    """Reduce a text to a form that its other spellings share. "43.10" is "43.1", but "-5" is not "5"."""
    tokens = in_base_units(_trimmed(tokens_in(text)))
    return "".join(one if isinstance(one, str) else f"<{one}>" for one in tokens) or "".join(text.split())


def single_spaced(text: str) -> str:
    """Return a text without the differences of spacing that a spreadsheet or a model may bring."""
    return " ".join(normalised(text).split())


def trigrams(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[at : at + 3] for at in range(len(text))}


def is_same_answer(one: str, other: str, question: str = "") -> bool:
    """Say whether one text is the other, in another spelling or with small words or the question's words round it."""
    if canonical(one) == canonical(other):
        return True
    if re.search("[A-Za-z]", one + other):
        one, other, question = (text.translate(_LOOK_ALIKES) for text in (one, other, question))
    one = with_times_as_in(other, one)
    first, second, asked = _trimmed(tokens_in(one)), _trimmed(tokens_in(other)), set(tokens_in(question))
    return any(
        _adds_nothing(*sorted(pair, key=len), asked=asked)
        for pair in ((first, second), (in_base_units(first), in_base_units(second)))
    )


def tokens_around(part: Tokens, whole: Tokens) -> Iterator[tuple[Tokens, Tokens]]:
    """Yield what stands before and after each place where `whole` holds `part`."""
    for at in range(len(whole) - len(part) + 1 if part else 0):
        if whole[at : at + len(part)] == part:
            yield whole[:at], whole[at + len(part) :]


def _adds_nothing(short: Tokens, long: Tokens, *, asked: Collection[Token]) -> bool:
    numbers = [token for token in short if isinstance(token, Fraction)]
    long = tuple(next((one for one in numbers if is_rounding_of(one, token)), token) for token in long)
    if short in (("yes",), ("no",)):  # What follows only gives the reason.
        return long[:1] == short
    is_a_number = len(short) == len(numbers) == 1
    for before, after in tokens_around(short, long):
        if any(isinstance(token, Fraction) or token in _CONTRARY for token in before + after):
            continue
        if "and" in before[-1:] + after[:1]:
            continue
        has_unit = is_a_number and len(after) <= _MOST_UNIT_WORDS and all(map(_may_be_a_unit, after))
        added = map(str, before if has_unit else before + after)
        if all(word in _SMALL or (word.isalpha() and word in asked) for word in added):
            return True
    return False


def _may_be_a_unit(token: Token) -> bool:
    """Say whether a word after a number may be what it counts. A lone letter, as in "5x", is more likely algebra."""
    return token in UNITS or token in ("/", "c", "f") or len(str(token)) > 1


def _trimmed(tokens: Tokens) -> Tokens:
    telling = [at for at, token in enumerate(tokens) if token not in _EMPTY and (at or token not in ("a", "an"))]
    return tokens[telling[0] : telling[-1] + 1] if telling else tokens
