"""What is said about a certificate that was checked, and the badge that is drawn from one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from floor_gate.render.blocks import Block, Line, Title, Tone
from floor_gate.stats.methods.results import Result

if TYPE_CHECKING:  # The hook draws on this file, and most commits verify nothing.
    from floor_gate.certificates.verify import Verification

_TONES: dict[str, Tone] = {"ok": "plain", "failed": "bad", "unchecked": "warn"}
_PREFIX = b'<svg xmlns="http://www.w3.org/2000/svg" data-generator="floor-gate"'


def verification_blocks(verification: Verification, done: str) -> Iterator[Block]:
    yield Title(verification.certificate, done if verification else f"NOT {done}", "good" if verification else "bad")
    for step in verification.steps:
        yield Line(f"{step.name + ':':<12}{step.outcome:<11}{step.message}", _TONES[step.outcome])


def verification_json(verification: Verification) -> dict[str, Any]:
    return {"verified": verification.ok, **verification.model_dump()}


def badge(result: Result) -> bytes:
    """Draw the badge. Nothing is escaped: it holds only numbers, and a method and status that the schema limits."""
    words, colour = result.status.lower().replace("_", " "), "#1a7f37" if result.passes else "#b42318"
    if result.status == "CERTIFIED" and not result.passes:
        words, colour = "subset certified", "#9a6700"
    if blind := result.blind_score:
        words += f" | blind {blind.score:.0%}, chance {blind.chance:.0%}"
    if result.intended:
        words += " | intended cues left out"
    label = f"FLOOR {result.method}"
    left, right = (round(6.4 * len(text)) + 14 for text in (label, words))
    return (
        _PREFIX
        + (
            f' width="{left + right}" height="20" role="img" aria-label="{label}: {words}">'
            f"<title>{label}: {words}</title>"
            f'<clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath>'
            f'<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#444"/>'
            f'<rect x="{left}" width="{right}" height="20" fill="{colour}"/></g>'
            '<g fill="#fff" text-anchor="middle" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
            f'<text x="{left / 2}" y="14">{label}</text><text x="{left + right / 2}" y="14">{words}</text></g></svg>\n'
        ).encode()
    )


def is_badge(data: bytes) -> bool:
    return data.startswith(_PREFIX)
