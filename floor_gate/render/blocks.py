"""A small document model, so that the terminal, the job summary and the page say the same words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from floor_gate.explain.model import Example

Tone = Literal["good", "bad", "warn", "plain", "quiet"]

# Control characters, and the invisible ones that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Title:
    text: str
    tag: str = ""
    tone: Tone = "plain"
    facts: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Line:
    text: str
    tone: Tone = "plain"
    command: str = ""  # Something to run, on a line of its own.


@dataclass(frozen=True)
class Item:
    text: str
    tag: str = ""
    tone: Tone = "plain"
    lead: str = ""  # Introduces the examples.
    examples: Sequence[Example] = ()
    fix: str = ""


@dataclass(frozen=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Title | Heading | Line | Item | Grid


def section(heading: str, blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks under a heading, or nothing if there are none."""
    body = list(blocks)
    return [Heading(heading), *body] if body else []


def visible(text: str) -> str:
    """Return the text on one line, with each control character spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def inert_in_logs(text: str) -> str:
    """Break up workflow commands: GitHub's runner obeys `::` at the start of a line, and `##[` anywhere."""
    return re.sub(r"(?m)^(\s*)::", r"\1> ::", text.replace("##[", "## ["))


def span(interval: tuple[float, float], sign: str = "") -> str:
    return f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}"
