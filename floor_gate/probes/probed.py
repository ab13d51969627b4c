"""A sample with its probes built."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.blocks import map_in_order
from floor_gate.engine.features import Fittable
from floor_gate.engine.markers import Markers
from floor_gate.probes.registry import Probe
from floor_gate.probes.surface import Surface
from floor_gate.splits.sample import Sample


@dataclass(frozen=True)
class Built:
    """Each probe puts what it builds, under its name, in the table for its kind."""

    measures: dict[str, Array] = field(default_factory=dict)
    models: dict[str, Fittable] = field(default_factory=dict)
    scans: dict[str, Markers] = field(default_factory=dict)


@dataclass(frozen=True)
class Probed(Built, Sample):
    probes: dict[str, Probe] = field(default_factory=dict)  # In the method's order, which breaks ties.
    not_run: dict[str, str] = field(default_factory=dict)  # The others, with the reason.

    def only(self, names: Collection[str]) -> Self:
        return replace(
            self,
            probes={name: probe for name, probe in self.probes.items() if name in names},
            measures={name: built for name, built in self.measures.items() if name in names},
            models={name: built for name, built in self.models.items() if name in names},
            scans={name: built for name, built in self.scans.items() if name in names},
        )

    def take(self, groups: Array) -> Self:
        rows = np.flatnonzero(groups[self.groups.parts])
        models = map_in_order(lambda model: model.take(rows), self.models.values())
        return replace(
            super().take(groups),
            measures={name: scores[rows] for name, scores in self.measures.items()},
            models=dict(zip(self.models, models, strict=True)),
            scans={name: markers.take(rows) for name, markers in self.scans.items()},
        )


def build_probes(sample: Sample, probes: Iterable[Probe], word_lists: Mapping[str, Sequence[str]]) -> Probed:
    surface = Surface.of(sample, word_lists)
    probed = Probed(**{part.name: getattr(sample, part.name) for part in fields(Sample)})
    for probe in probes:
        if probe.needs and not probe.needs.met(surface):
            probed.not_run[probe.name] = probe.needs.otherwise
        else:
            probed.probes[probe.name] = probe
    _ = surface.words  # Before the threads start, or each might cut the texts into words.
    map_in_order(lambda probe: probe.add_to(probed, surface), probed.probes.values())
    return probed
