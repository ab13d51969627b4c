"""Reading the exact value of a number, in figures or in English words, of its unit, and of a time of day."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction

Token = str | Fraction  # A word or sign, or a number.

_GROUPED = r"(?!0)\d{1,3}(?:(?:[, ']\d{3}){1,9}(?:\.\d{1,30})?|(?:\.\d{3}){1,9},\d{1,30}|(?:\.\d{3}){2,9})(?![\d/])"
NUMBER = (
    r"(?:(?:\d{1,30} +)?\d{1,30} ?/ ?(?!0)\d{1,30}(?![.,]?\d)"
    rf"|(?:{_GROUPED}|\d{{1,30}}(?:[.,]\d{{1,30}})?|(?<![\w.])\.\d{{1,30}})"
    r"(?:e-?\d\d?(?!\d)| ?[*x] ?10\^-?\d\d?(?!\d)|(?:st|nd|rd|th)\b)?)"
)
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_COUNTS = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())} | {
    word: 10 * tens for tens, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)
}
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES = {word: Fraction(size) for word, size in _MULTIPLES.items()} | {
    word + ending: Fraction(1, parts) for word, parts in _PARTS.items() for ending in ("", "s")
}
_METRIC = (("", "", 1), ("k", "kilo", 1000), ("c", "centi", Fraction(1, 100)), ("m", "milli", Fraction(1, 1000)))
# Each unit's names, with its size in a base unit.
_SIZES = [
    *(
        (f"{letter}{symbol} " + " ".join(prefix + name for name in names.split()), size, symbol)
        for symbol, names in (("m", "metre meter"), ("g", "gram"), ("l", "litre liter"), ("w", "watt"), ("j", "joule"))
        for letter, prefix, size in _METRIC
    ),
    *(("s sec second", 1, "s"), ("min minute", 60, "s"), ("h hr hour", 3600, "s"), ("day", 86_400, "s")),
    *(("week", 604_800, "s"), ("month", 1, "month"), ("yr year", 12, "month"), ("° deg degree", 1, "°")),
    *(("$ dollar usd", 1, "$"), ("¢ cent", Fraction(1, 100), "$"), ("€ euro eur", 1, "€"), ("£ pound gbp", 1, "£")),
    ("ms millisecond", Fraction(1, 1000), "s"),
    *(("¥ yen", 1, "¥"), ("₹ rupee", 1, "₹"), ("% percent", Fraction(1, 100), ""), ("k", 1000, "")),
]
UNITS: dict[Token, tuple[Fraction | int, str]] = {
    name + ending: (size, base) for names, size, base in _SIZES for name in names.split() for ending in ("s", "")
}
_TIME = re.compile(
    r"(?<![\w.:])(?P<hour>[01]?\d|2[0-4])(?=[:.h]\d|\s*[ap]\.?m\b| o['’]clock)"
    r"(?:[:.h](?P<minute>[0-5]\d)(?::00)?)?(?![.:]?\d)(?: o['’]clock)?(?:\s*(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)


def with_numbers(words: Sequence[str]) -> list[Token]:
    """Replace each number by its value, whether it takes one word, as "1,200" does, or several."""
    tokens: list[Token] = []
    at = 0
    while at < len(words):
        is_signed = words[at] in ("-", "minus", "negative") and not (tokens and isinstance(tokens[-1], Fraction))
        value, end = _number_at(words, at + is_signed)
        tokens.append(words[at] if value is None else -value if is_signed else value)
        at = at + 1 if value is None else end
    return tokens


def _number_at(words: Sequence[str], start: int) -> tuple[Fraction | None, int]:
    """Read the number that starts here, if one does. Return it, and where it ends."""
    parts: list[Fraction] = []  # They add up to it, as 2,000 and 300 and 5 do.
    at, place = start, Fraction(1)
    while at < len(words):
        word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
        if not parts and re.fullmatch(NUMBER, word):
            parts.append(_value_of(word))
        elif word in _COUNTS and place < 1:
            parts.append(_COUNTS[word] * place)
            place /= 10
        elif word in _COUNTS and (not parts or words[at - 1] == "and" or _has_room(parts[-1], _COUNTS[word])):
            parts.append(Fraction(_COUNTS[word]))
        elif word in _SCALES and (parts or word in ("half", *_MULTIPLES) or words[at - 1 : at] == ["a"]):
            scale = _SCALES[word]
            scaled = [part for part in parts if part < scale] if scale > 1 else parts[-1:]
            scaled = scaled or parts[-1:]
            parts = [*parts[: len(parts) - len(scaled)], sum(scaled or [Fraction(1)], Fraction()) * scale]
        elif parts and word == "point" and following in _COUNTS:
            place = Fraction(1, 10)
        elif parts and word == "a" and following in _SCALES:
            parts += [Fraction(1)] if words[at - 1] == "and" else []
        elif not (parts and word == "and" and _goes_on(words[at - 1], words[at + 1 : at + 3])):
            break
        at += 1
    return (sum(parts, Fraction()) if parts else None), at


def _has_room(part: Fraction, count: int) -> bool:
    """Say whether a count continues a number, as "three" does after "forty" and does not after "two"."""
    return part > count and part % (10 if count < 10 else 100) == 0


def _goes_on(previous: str, following: Sequence[str]) -> bool:
    """Say whether an "and" is inside a number, as in "a hundred and five" and "two and a half"."""
    is_a_part = len(following) == 2 and following[0] in ("a", *_COUNTS) and _SCALES.get(following[1], 1) < 1
    return is_a_part or (previous in _MULTIPLES and bool(following) and following[0] in _COUNTS)


def _value_of(figures: str) -> Fraction:
    if "/" in figures:
        return sum(map(Fraction, re.sub(" ?/ ?", "/", figures).split()), Fraction())
    digits, *power = re.split(r"e| ?[*x] ?10\^", figures.rstrip("stndrh"))
    if re.fullmatch(_GROUPED, digits):
        digits = re.sub(r"\." if re.search(r"\..*[.,]", digits) else "[, ']", "", digits)
    return Fraction(digits.replace(",", ".")) * Fraction(10) ** int(power[0] if power else 0)


def in_base_units(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Convert each number that has a known unit, so that "5 km" is "5,000 metres" and "50%" is "0.5"."""
    converted: list[Token] = []
    for token in tokens:
        if token in UNITS and converted and isinstance(number := converted[-1], Fraction):
            size, base = UNITS[token]
            converted[-1:] = [number * size, *filter(None, [base])]
        else:
            converted.append(token)
    return tuple(converted)


def with_times_as_in(model: str, text: str) -> str:
    """Respell each time of day in `text` as `model` spells it, so that "5:42 pm" becomes its "17:42"."""
    times = list(_TIME.finditer(model))
    return _TIME.sub(lambda own: next((time for time in times if _may_be_one_time(own, time)), own)[0], text)


def _may_be_one_time(one: re.Match[str], other: re.Match[str]) -> bool:
    are_decimals = all(re.fullmatch(r"[\d.]+", time[0]) for time in (one, other))
    return not are_decimals and not _readings_of(one).isdisjoint(_readings_of(other))


def _readings_of(time: re.Match[str]) -> set[tuple[int, int]]:
    """Return each hour and minute that a time may mean. "5:42" has two readings, and "05:42" has one."""
    hour, minute = int(time["hour"]), int(time["minute"] or 0)
    if hour > 12 or (time["hour"].startswith("0") and not time["half"]):
        return {(hour % 24, minute)}
    return {(hour % 12 + 12 * (half == "p"), minute) for half in (time["half"] or "ap").lower()}


def is_rounding_of(one: Token, other: Token) -> bool:
    """Say whether one is a fraction that no decimal spells, and the other is that to two or more places."""
    if not (isinstance(one, Fraction) and isinstance(other, Fraction)):
        return False
    return any(
        round(exact, places) == rounded
        for exact, rounded in ((one, other), (other, one))
        if 10**30 % exact.denominator and 10 % rounded.denominator
        for places in range(2, 17)
    )
