"""What verifying a certificate found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from floor_gate.base.records import Record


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
    """A certificate set against its replay."""

    difference: str | None
    extent: str  # What agrees if nothing differs, and what was not compared.


def first_difference(claimed: Any, replayed: Any, path: str = "") -> str | None:
    """Where a claim departs from the replay. Keys that the replay lacks are not compared."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        pairs = [(f"{path}.{key}".lstrip("."), claimed.get(key), value) for key, value in replayed.items()]
    elif isinstance(claimed, list) and isinstance(replayed, list) and len(claimed) == len(replayed):
        pairs = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip(claimed, replayed, strict=True))]
    else:
        return None if claimed == replayed else f"{path} is {claimed!s:.80}, but the replay gives {replayed!s:.80}"
    return next(filter(None, (first_difference(one, other, where) for where, one, other in pairs)), None)


def not_compared(claimed: Any, replayed: Any, path: str = "") -> Iterator[str]:
    """The fields that `first_difference` passes over."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        for key, value in claimed.items():
            where = f"{path}.{key}".lstrip(".")
            yield from not_compared(value, replayed[key], where) if key in replayed else [where]
    elif isinstance(claimed, list) and isinstance(replayed, list):
        for one, other in zip(claimed, replayed, strict=False):
            yield from not_compared(one, other, path)
