"""What a certificate says, in the one form that every format is read into, and what verifying it found."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from floor_gate.config.declaration import Declaration
from floor_gate.core.records import Record, validated
from floor_gate.data.sources.source import Source
from floor_gate.stats.methods.registry import METHODS
from floor_gate.stats.methods.results import Result

if TYPE_CHECKING:
    from floor_gate.explain.analysis import Analysis


class Step(Record):
    name: Literal["schema", "signatures", "data", "replay", "status"]
    outcome: Literal["ok", "failed", "unchecked"]
    message: str


class Verification(Record):
    """The steps of verifying one certificate, up to the first that failed. It is true if none did."""

    certificate: str
    steps: list[Step]

    @property
    def ok(self) -> bool:
        return self.steps[-1].name == "status" and all(step.outcome != "failed" for step in self.steps)

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Replayed:
    """How a certificate compares with its replay, which is a new run of its method on the data."""

    difference: str | None
    extent: str  # What agrees if nothing differs, and what was not compared.


def first_difference(claimed: Any, replayed: Any, path: str = "") -> str | None:
    """Say where a claim first differs from the replay. Keys that the replay lacks are not compared."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        pairs = [(f"{path}.{key}".lstrip("."), claimed.get(key), value) for key, value in replayed.items()]
    elif isinstance(claimed, list) and isinstance(replayed, list) and len(claimed) == len(replayed):
        pairs = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip(claimed, replayed, strict=True))]
    else:
        return None if claimed == replayed else f"{path} is {claimed!s:.80}, but the replay gives {replayed!s:.80}"
    return next(filter(None, (first_difference(one, other, where) for where, one, other in pairs)), None)


def not_compared(claimed: Any, replayed: Any, path: str = "") -> Iterator[str]:
    """Yield the fields of a claim that the replay lacks, and that `first_difference` therefore skips."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        for key, value in claimed.items():
            where = f"{path}.{key}".lstrip(".")
            yield from not_compared(value, replayed[key], where) if key in replayed else [where]
    elif isinstance(claimed, list) and isinstance(replayed, list):
        for one, other in zip(claimed, replayed, strict=False):
            yield from not_compared(one, other, path)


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
    compare: Callable[[Analysis, Source], Replayed]  # Compares the certificate with a replay on these files.
    signatures: list[Signature] = field(default_factory=list)
    # None in a format that holds no digest of the items. Then only the hashes and a replay can confirm it.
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
