"""A sample with its probes built."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import map_values
from floor_gate.stats.engine.bayes import Fittable, Presence
from floor_gate.stats.engine.markers import Markers
from floor_gate.stats.probes.registry import Blend, Measure, MinorMeasure, Model, Patterns, Probe, Scan
from floor_gate.stats.probes.surface import Surface
from floor_gate.stats.sample import Sample


@dataclass(frozen=True)
class Probed(Sample):
    """A sample with what its probes have built, in one table for each kind of probe. All are in the method's order."""

    probes: dict[str, Probe] = field(default_factory=dict)
    not_run: dict[str, str] = field(default_factory=dict)  # The other probes, with the reason.
    masked: bool = False  # The probes read the texts without some words.
    measures: dict[str, Array] = field(default_factory=dict)  # Without the minor ones.
    models: dict[str, Fittable] = field(default_factory=dict)
    scans: dict[str, Markers] = field(default_factory=dict)
    patterns: dict[str, Markers] = field(default_factory=dict)  # The features of a model, where they have names.
    blends: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def named_features(self) -> dict[str, Markers]:
        return self.scans | self.patterns

    def is_fitted(self, name: str) -> bool:
        return name in self.models or name in self.blends

    def only(self, names: Collection[str]) -> Self:
        """Return a copy with only these probes, and the parts of any blend among them."""
        names = {*names, *(part for name in names for part in self.blends.get(name, ()))}
        return replace(
            self,
            probes={name: probe for name, probe in self.probes.items() if name in names},
            measures={name: built for name, built in self.measures.items() if name in names},
            models={name: built for name, built in self.models.items() if name in names},
            scans={name: built for name, built in self.scans.items() if name in names},
            patterns={name: built for name, built in self.patterns.items() if name in names},
            blends={name: built for name, built in self.blends.items() if name in names},
        )

    def take(self, groups: Array) -> Self:
        rows = np.flatnonzero(groups[self.groups.parts])
        return replace(
            super().take(groups),
            measures={name: scores[rows] for name, scores in self.measures.items()},
            models=map_values(lambda model: model.take(rows), self.models),
            scans={name: markers.take(rows) for name, markers in self.scans.items()},
            patterns={name: markers.take(rows) for name, markers in self.patterns.items()},
        )


def build_probes(
    sample: Sample, probes: Iterable[Probe], word_lists: Mapping[str, Sequence[str]], hidden: Sequence[str] = ()
) -> Probed:
    return replace(probed_on(sample, Surface.of(sample, word_lists, hidden), probes), masked=bool(hidden))


def probed_on(sample: Sample, surface: Surface, probes: Iterable[Probe]) -> Probed:
    """Build those of the probes whose needs the surface meets. A measure that the surface already holds is kept."""
    probed = Probed(**{part.name: getattr(sample, part.name) for part in fields(Sample)})
    for probe in probes:
        if probe.needs and not probe.needs.met(surface):
            probed.not_run[probe.name] = probe.needs.otherwise
            continue
        probed.probes[probe.name] = probe
        if isinstance(probe, Measure) and probe.placed:
            surface.placed[probe.name] = surface.has_number if probe.of_numbers else np.ones(len(sample.items), bool)

    def build(probe: Probe) -> Any:
        if isinstance(probe, Patterns):
            markers = probe.build(surface)
            return markers, _fitted_part(probe, markers)
        return surface.measured[probe.name] if probe.name in surface.measured else probe.build(surface)

    surface.running = probed.probes.keys()
    _ = surface.words  # Before the threads start, or each might cut the texts into words.
    # The measures come first, since `standing` and `context` read them.
    surface.measured = map_values(build, {name: p for name, p in probed.probes.items() if isinstance(p, Measure)})
    for name, built in map_values(build, probed.probes).items():
        probe = probed.probes[name]
        if isinstance(probe, Patterns):
            probed.patterns[name], probed.models[name] = built
        elif isinstance(probe, Scan):
            probed.scans[name] = built
        elif isinstance(probe, Model):
            probed.models[name] = built
        elif isinstance(probe, Blend):
            probed.blends[name] = {part: weight for part, weight in built.items() if part in probed.probes}
        elif not isinstance(probe, MinorMeasure):
            probed.measures[name] = built
    return probed


def _fitted_part(probe: Patterns, markers: Markers) -> Presence:
    """Return those of a probe's features that naive Bayes is fitted on."""
    sorts, firsts = np.unique(markers.sorts, return_index=True)
    fitted = [sort for sort, at in zip(sorts, firsts, strict=True) if probe.is_fitted(markers.feature(at))]
    return Presence.of(markers.matrix[:, np.flatnonzero(np.isin(markers.sorts, fitted))])
