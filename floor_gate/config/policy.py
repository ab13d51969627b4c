"""The keys that say what the gate does with a result."""

from __future__ import annotations

import datetime
from typing import Annotated, Literal

from pydantic import Field

from floor_gate.base.records import Record


class Accept(Record):
    """The faults that the gate lets through, for a benchmark that already has them."""

    reason: str = Field(min_length=1, pattern=r"\S")
    cues: dict[str, Annotated[float, Field(ge=0.5, le=1)]] = Field(
        default_factory=dict,
        description='The largest whole-split A* let through, by probe; "*" for the rest.',
    )
    reasons: list[Literal["repeats", "source_below_floor"]] = Field(default_factory=list)
    expires: datetime.date | None = Field(default=None, description="The last day on which this holds.")
    new_rows: Literal["clean"] | None = Field(
        default=None, description='"clean" tests rows outside the baseline against chance, not the accepted rows.'
    )

    def cap(self, probe: str) -> float:
        """0.5, which lets no cue through, if nothing covers the probe."""
        return self.cues.get(probe, self.cues.get("*", 0.5))

    def joined(self, other: Accept) -> Accept:
        """What either one lets through, with both reasons, the earlier last day and the stricter `new_rows`."""
        return Accept(
            reason=max(self.reason, other.reason, key=len)
            if self.reason in other.reason or other.reason in self.reason
            else f"{self.reason} {other.reason}",
            cues={probe: max(self.cap(probe), other.cap(probe)) for probe in self.cues | other.cues},
            reasons=sorted({*self.reasons, *other.reasons}),
            expires=min(filter(None, (self.expires, other.expires)), default=None),
            new_rows=self.new_rows or other.new_rows,
        )


class Policy(Record):
    private: bool = Field(default=False, description="No output quotes a row or points to one.")
    enforce: Literal["block", "report"] = Field("block", description='"report" shows faults but never blocks.')
    accept: Accept | None = None
