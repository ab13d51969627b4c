"""What to say about a certificate that was checked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from floor_gate.certificates.verdict import Verification
from floor_gate.reports.blocks import Block, Line, Title, Tone

_TONES: dict[str, Tone] = {"ok": "plain", "failed": "bad", "unchecked": "warn"}


def verification_blocks(verification: Verification, done: str) -> Iterator[Block]:
    yield Title(verification.certificate, done if verification else f"NOT {done}", "good" if verification else "bad")
    for step in verification.steps:
        yield Line(f"{step.name + ':':<12}{step.outcome:<11}{step.message}", _TONES[step.outcome])


def verification_json(verification: Verification) -> dict[str, Any]:
    return {"verified": verification.ok, **verification.model_dump()}
