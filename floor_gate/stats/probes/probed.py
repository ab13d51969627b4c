"""A sample with its probes built."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import map_in_order
from floor_gate.stats.engine.features import Fittable, Presence
from floor_gate.stats.engine.markers import Markers
from floor_gate.stats.probes.registry import Blend, Measure, MinorMeasure, Model, Patterns, Probe, Scan
from floor_gate.stats.probes.surface import Surface
from floor_gate.stats.sample import Sample


@dataclass(frozen=True)
class Built:
    """What the probes have built, in one table for each kind of probe, by name."""

    measures: dict[str, Array] = field(default_factory=dict)
    models: dict[str, Fittable] = field(default_factory=dict)
    scans: dict[str, Markers] = field(default_factory=dict)
    patterns: dict[str, Markers] = field(default_factory=dict)  # The features of a model, where they have names.
    blends: dict[str, dict[str, float]] = field(default_factory=dict)

    def add(self, probe: Probe, surface: Surface) -> None:
        """Build a probe into its table. A minor measure is only cached on the surface, for `standing` to read."""
        name = probe.name
        if isinstance(probe, MinorMeasure):
            surface.measure(probe)
        elif isinstance(probe, Measure):
            self.measures[name] = surface.measure(probe)
        elif isinstance(probe, Model):
            self.models[name] = probe.build(surface)
        elif isinstance(probe, Patterns):
            markers = self.patterns[name] = probe.build(surface)
            sorts, firsts = np.unique(markers.sorts, return_index=True)
            fitted = [sort for sort, at in zip(sorts, firsts, strict=True) if probe.is_fitted(markers.feature(at))]
            self.models[name] = Presence.of(markers.matrix[:, np.flatnonzero(np.isin(markers.sorts, fitted))])
        elif isinstance(probe, Scan):
            self.scans[name] = probe.build(surface)
        elif isinstance(probe, Blend):
            self.blends[name] = {part: weight for part, weight in probe.weights.items() if part in surface.running}

    @property
    def named_features(self) -> dict[str, Markers]:
        return self.scans | self.patterns

    def is_fitted(self, name: str) -> bool:
        return name in self.models or name in self.blends


@dataclass(frozen=True)
class Probed(Built, Sample):
    probes: dict[str, Probe] = field(default_factory=dict)  # In the method's order, which breaks ties.
    not_run: dict[str, str] = field(default_factory=dict)  # The others, with the reason.
    masked: bool = False  # The probes read the texts without some words.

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
        models = map_in_order(lambda model: model.take(rows), self.models.values())
        return replace(
            super().take(groups),
            measures={name: scores[rows] for name, scores in self.measures.items()},
            models=dict(zip(self.models, models, strict=True)),
            scans={name: markers.take(rows) for name, markers in self.scans.items()},
            patterns={name: markers.take(rows) for name, markers in self.patterns.items()},
        )


def build_probes(
    sample: Sample, probes: Iterable[Probe], word_lists: Mapping[str, Sequence[str]], hidden: Sequence[str] = ()
) -> Probed:
    return replace(probed_on(sample, Surface.of(sample, word_lists, hidden), probes), masked=bool(hidden))


def probed_on(sample: Sample, surface: Surface, probes: Iterable[Probe]) -> Probed:
    """Build those of the probes whose needs a sample's surface meets."""
    probed = Probed(**{part.name: getattr(sample, part.name) for part in fields(Sample)})
    for probe in probes:
        if probe.needs and not probe.needs.met(surface):
            probed.not_run[probe.name] = probe.needs.otherwise
        else:
            probed.probes[probe.name] = probe
            if isinstance(probe, Measure):
                surface.measures[probe.name] = probe
    surface.running = probed.probes.keys()
    _ = surface.words  # Before the threads start, or each might cut the texts into words.
    map_in_order(lambda probe: probed.add(probe, surface), probed.probes.values())
    return probed
