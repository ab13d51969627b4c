"""What a certificate says, in the one form that every format is read into."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from floor_gate.base.validation import validated
from floor_gate.certificates.verdict import Replayed
from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.source import Source
from floor_gate.methods.registry import METHODS
from floor_gate.methods.results import Result

if TYPE_CHECKING:
    from floor_gate.findings.analysis import Analysis

CAVEAT = (
    "A pass means that these probes could not read the labels from the surface of the text at this size. "
    "It does not show that the labels are right, that no weaker cue exists, or that no other model can find one."
)


class Signature(NamedTuple):
    keyid: str
    sig: str


@dataclass(frozen=True)
class Claim:
    form: str  # The format, in words.
    files: dict[str, str]  # The SHA-256 of each, by name.
    keys: dict[str, Any]  # The split's keys as they were stored, with its name, files and method.
    compare: Callable[[Analysis, Source], Replayed]  # With a replay on these files.
    signatures: list[Signature] = field(default_factory=list)
    # None in a format that holds no digest of the items. Then only the bytes and a replay can bear it out.
    result: Result | None = None

    @property
    def name(self) -> str:
        return str(self.keys["name"])

    @property
    def can_replay(self) -> bool:
        """Whether this release has the certificate's method. A certificate opens without it."""
        return self.keys["method"] in METHODS

    def declaration(self, place: str) -> Declaration:
        """Build the keys with which to replay it. A certificate that names no question read none."""
        return validated(Declaration, self.keys | {"question": self.keys.get("question") or False}, place)
