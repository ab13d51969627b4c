"""Putting values from a dataset into messages."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can spell but no file or terminal can hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def quote(value: object, width: int = 60) -> str:
    """Show a value from a dataset inside a message, on one line and of bounded length."""
    text = " ".join(str(value).splitlines())
    return f'"{text[: width - 1]}…"' if len(text) > width else f'"{text}"'


def listing(values: Iterable[str], most: int = 12) -> str:
    shown = list(values)
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def nearest(name: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f" Did you mean {quote(close[0])}?" if close else ""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def percent(value: float, beside: float) -> str:
    """A share as a percentage, with a decimal where it would otherwise look nearly the same as the one `beside` it."""
    return f"{value:.1%}" if abs(value - beside) < 0.03 or 0.995 <= value < 1 else f"{value:.0%}"
