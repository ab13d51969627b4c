"""What a probe is, and the table of them all. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from floor_gate.engine.arrays import Array
    from floor_gate.engine.features import Fittable
    from floor_gate.engine.markers import Feature, Markers
    from floor_gate.probes.probed import Built
    from floor_gate.probes.surface import Surface


class Scale(NamedTuple):
    """The words for a measure, each at its high end and then at its low end."""

    do: tuple[str, str]  # Right answers "are longer".
    picked: tuple[str, str]  # Always choosing the "longer option".


class Need(NamedTuple):
    """Something that a split must have for a probe to run."""

    met: Callable[[Surface], bool]
    otherwise: str  # What `not_tested` says.


@dataclass(frozen=True, kw_only=True)
class Probe:
    name: str
    reads: str  # What it reads in a text, such as "its length".
    advice: str
    needs: Need | None = None
    scale: Scale | None = None  # For a measure.
    sees: str | None = None  # For a model: it sees only "the wording". Models that see the same make one finding.
    marks: str | None = None  # A pattern for what it reads, which the report page highlights.

    def add_to(self, built: Built, surface: Surface) -> None:
        raise NotImplementedError

    def describe(self, feature: Feature) -> str:
        """One of its features, as what texts do: they "end with a full stop"."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Measure(Probe):
    """A number for each text, whatever the labels are."""

    build: Callable[[Surface], Array]

    def add_to(self, built: Built, surface: Surface) -> None:
        built.measures[self.name] = surface.measure(self)


@dataclass(frozen=True, kw_only=True)
class Model(Probe):
    """Features for naive Bayes, which scores each fold from the others."""

    build: Callable[[Surface], Fittable]

    def add_to(self, built: Built, surface: Surface) -> None:
        built.models[self.name] = self.build(surface)


@dataclass(frozen=True, kw_only=True)
class Scan(Probe):
    """Features that are each tested alone, so that a rare one is not drowned by the rest."""

    build: Callable[[Surface], Markers]
    phrase: Callable[[Feature], str]

    def add_to(self, built: Built, surface: Surface) -> None:
        built.scans[self.name] = self.build(surface)

    def describe(self, feature: Feature) -> str:
        return self.phrase(feature)


PROBES: dict[str, Probe] = {}
Registered = TypeVar("Registered", bound=Probe)


def register(probe: Registered) -> Registered:
    if PROBES.setdefault(probe.name, probe) is not probe:
        raise ValueError(f"two probes are named {probe.name}")
    return probe


def count_of(things: str) -> Scale:
    return Scale(
        (f"have more {things}", f"have fewer {things}"), (f"option with more {things}", f"option with fewer {things}")
    )
