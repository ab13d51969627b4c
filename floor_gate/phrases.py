"""Plain words for probes and features."""

from __future__ import annotations

from floor_gate.errors import quote

_PROBES = {
    "lexicality": "its spelling",
    "words": "its words",
    "length": "its length",
    "shape": "its pattern of capitals, digits and punctuation",
    "alpha_first": "its first letter",
    "alpha_last": "the initial of its last word",
    "negation": "its negation words",
    "hedge": "its hedging words",
    "function": "its share of small words",
    "punct": "its punctuation",
    "digits": "its digits",
    "caps": "its capitalised words",
    "word_len": "the length of its words",
    "char_ngram": "the parts of its words",
    "marker": "one word or mark",
    "position": "its place in the list",
    "overlap": "the words it shares with the question",
    "odd_one_out": "how like the other options it is",
}
_MARKS = {
    ".": "a full stop",
    ",": "a comma",
    "?": "a question mark",
    "!": "an exclamation mark",
    ":": "a colon",
    ";": "a semicolon",
    '"': "a quotation mark",
    "'": "an apostrophe",
    "-": "a hyphen",
}
_CLASSES = {
    "upper": "a capital letter",
    "lower": "a lower-case letter",
    "letter": "a letter",
    "digit": "a digit",
    "space": "white space",
    "punctuation": "punctuation",
    "symbol": "a symbol",
}


def describe_probe(probe: str) -> str:
    """What a probe reads in a text, such as "its length"."""
    return _PROBES[probe]


def describe_feature(kind: str, parts: tuple[str, ...]) -> str:
    """A phrase for a plural subject, such as "end with a full stop"."""
    if kind == "position":
        return f"are option {parts[0]} of {parts[1]}"
    verb = {"first": "start with", "last": "end with"}.get(kind.partition("_")[0], "contain")
    if kind.endswith("_class"):
        return f"{verb} {_CLASSES[parts[0]]}"
    if kind == "pair" and not all(part[0].isalnum() for part in parts):
        return f"{verb} {_name(parts[0])} followed by {_name(parts[1])}"
    return f"{verb} {_name(' '.join(parts))}"


def _name(token: str) -> str:
    return _MARKS.get(token) or quote(token)
