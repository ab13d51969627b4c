"""Taking "(A) ", "(B) ", ... off options, but only where every option has the one that its place gives."""

from __future__ import annotations

import re
from typing import NamedTuple

from floor_gate.splits.reading_rules import ReadingRules

_FIRST_RULES = re.compile(
    r"\s*(?:[(\[]([A-Za-z]|\d{1,2})[)\]][.:]?\s*|([A-Za-z]|\d{1,2})[.):]\s+|([A-Z])[)．、])(?=\S)"
)
_PREFIX = re.compile(
    r"""(?P<before>\s*)
    (?P<mark>
        [(\[（](?P<bracketed>[A-Za-z]|\d{1,2})[)\]）](?:[.:](?!\d))?
      | (?P<letter>[A-Za-z])[.:)．、：）]
      | (?P<number>\d{1,2})(?:[)）]|[.:．、：](?!\d))  # 1.5 and 2:30 are whole options.
    )
    (?P<after>\s*)""",
    re.VERBOSE,
)
_INITIALS_OR_RATIO = re.compile(r"\s*[A-Za-z][.:][A-Za-z](?:[.:]|$)")  # "A.D. 70" beside "B.C. 70".


class Parted(NamedTuple):
    prefixes: list[str]
    texts: list[str | None]


def part_prefixes(options: list[str | None], rules: ReadingRules) -> Parted | None:
    """None if the options have no prefixes."""
    return _part(options) if rules.any_prefix else _part_by_first_rules(options)


def _fits_place(name: str, at: int) -> bool:
    return name.lower() in (chr(ord("a") + at), str(at + 1))


def _part(options: list[str | None]) -> Parted | None:
    """White space that all the options share goes with the prefix. The rest stays, since it is a cue."""
    found: dict[int, re.Match[str]] = {}
    for at, text in enumerate(options):
        if text:
            prefix = _PREFIX.match(text)
            if not (prefix and _fits_place(prefix["bracketed"] or prefix["letter"] or prefix["number"], at)):
                return None
            found[at] = prefix
    filled = {at: prefix for at, prefix in found.items() if prefix.end() < len(prefix.string)}
    if len(filled) < 2 or all(_INITIALS_OR_RATIO.match(prefix.string) for prefix in filled.values()):
        return None
    before = _shared_start([prefix["before"] for prefix in filled.values()])
    after = _shared_start([prefix["after"] for prefix in filled.values()])
    parted = Parted([""] * len(options), [None] * len(options))
    for at, prefix in filled.items():
        own_space = prefix["before"].removeprefix(before) + prefix["after"].removeprefix(after)
        parted.prefixes[at] = before + prefix["mark"] + after
        parted.texts[at] = own_space + prefix.string[prefix.end() :]
    return parted


def _shared_start(spaces: list[str]) -> str:
    shared = spaces[0]
    while not all(space.startswith(shared) for space in spaces):
        shared = shared[: min(len(shared) - 1, *map(len, spaces))]
    return shared


def _part_by_first_rules(options: list[str | None]) -> Parted | None:
    parted = Parted([], [])
    for at, text in enumerate(options):
        prefix = _FIRST_RULES.match(text) if text else None
        if text and not (prefix and _fits_place(prefix[prefix.lastindex or 0], at)):
            return None
        parted.prefixes.append(prefix[0] if prefix else "")
        parted.texts.append(text[prefix.end() :] if text and prefix else None)
    return parted
