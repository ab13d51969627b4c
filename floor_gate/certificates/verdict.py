"""What verifying a certificate found."""

from __future__ import annotations

from typing import Any, Literal

from floor_gate.base.records import Record


class Step(Record):
    name: Literal["schema", "signatures", "data", "replay", "status"]
    outcome: Literal["ok", "failed", "unchecked"]
    message: str


class Verification(Record):
    """True if no step failed. The steps stop at the first that does."""

    certificate: str
    steps: list[Step]

    @property
    def ok(self) -> bool:
        return self.steps[-1].name == "status" and all(step.outcome != "failed" for step in self.steps)

    def __bool__(self) -> bool:
        return self.ok


def first_difference(claimed: Any, replayed: Any, path: str = "") -> str | None:
    """Where a claim departs from the replay. Keys that the replay lacks are not compared."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        pairs = [(f"{path}.{key}".lstrip("."), claimed.get(key), value) for key, value in replayed.items()]
    elif isinstance(claimed, list) and isinstance(replayed, list) and len(claimed) == len(replayed):
        pairs = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip(claimed, replayed, strict=True))]
    else:
        return None if claimed == replayed else f"{path} is {claimed!s:.80}, but the replay gives {replayed!s:.80}"
    return next(filter(None, (first_difference(one, other, where) for where, one, other in pairs)), None)


def replay_step(difference: str | None) -> Step:
    if difference:
        return Step(name="replay", outcome="failed", message=f"the certificate's {difference}")
    return Step(name="replay", outcome="ok", message="replayed the method on the data, and every figure agrees")
