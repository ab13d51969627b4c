"""One test that the gate runs, and whose policies judge its result."""

from __future__ import annotations

from dataclasses import dataclass, field

from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.gating.cache import fingerprint


@dataclass(frozen=True)
class Earlier:
    """A split as it was at the base."""

    source: Source
    # If it has been divided, the other parts. The rows that went to them are not this part's loss.
    other_parts: list[Source] = field(default_factory=list)
    takes_the_rest: bool = True


@dataclass(frozen=True)
class Terms:
    """A policy that a split has to meet."""

    policy: Declaration
    redeclared: list[str] = field(default_factory=list)  # How the change has altered the reading, in words.
    loses_baseline: bool = False  # The change takes the split's rows out of the baseline.


@dataclass(frozen=True)
class Case:
    """A split's files after a change and before it, with the policies that it has to meet."""

    source: Source
    terms: list[Terms]
    earlier: Earlier | None = None
    notices: list[str] = field(default_factory=list)
    # Set for a test under the base's keys, which gets no certificate: the split that advice should name.
    on_behalf_of: str | None = None
    baseline: DataFile | None = None
    with_filter: bool = False

    @property
    def is_changed(self) -> bool:
        return self.earlier is not None and fingerprint(self.earlier.source) != fingerprint(self.source)


@dataclass(frozen=True)
class Untestable:
    """Changed data that the base's declaration cannot read."""

    name: str
    terms: Terms
