"""A user's own probes: the number of times that a pattern matches."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Remark
from floor_gate.core.text import quote
from floor_gate.stats.probes.feature_words import scale_of
from floor_gate.stats.probes.registry import Measure


def own_probe(name: str, pattern: str) -> Measure:
    return Measure(
        name=name,
        reads=f"its matches of {name}",
        build=lambda surface: _matches(name, pattern, surface.strings),
        scale=scale_of(name),
        intricacy=0,
        advice=f"Make {name} match both sides equally often.",
    )


def ascii_remarks(probes: Mapping[str, str], texts: Sequence[str]) -> list[Remark]:
    """Warn of each probe that matches nothing, where the cause may be that its classes know only ASCII."""
    advice = (
        r"In a pattern, \b, \w and \d know only ASCII. For any letter write \pL, and for \b write (^|\PL) or (\PL|$)."
    )
    return [
        Remark(code="unmatched_probe", message=f"Your probe {quote(name)} matches no text. {advice}")
        for name, pattern in probes.items()
        if re.search(r"\\[bwd]", pattern) and not (pattern.isascii() and all(map(str.isascii, texts)))
        if not _matches(name, pattern, texts).any()
    ]


def _matches(name: str, pattern: str, strings: Sequence[str]) -> Array:
    """Count the pattern's matches in each text. RE2 takes linear time, and `verify` may run a stranger's pattern."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.array(strings, pa.large_string())
    try:
        # Each match grows by a byte. pyarrow's own count lets ^ match again after every match.
        marked = pc.replace_substring_regex(texts, pattern, r"\0x")
    except pa.ArrowInvalid as error:
        raise FloorGateError(
            f"`probes.{name}`: {quote(pattern)} is not a pattern that RE2 takes ({error}). Mend it; "
            "RE2 has no look-around and no back-references."
        ) from None
    counts: Array = pc.subtract(pc.binary_length(marked), pc.binary_length(texts)).to_numpy()
    return counts
