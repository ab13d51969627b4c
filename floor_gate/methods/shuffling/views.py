"""The ways in which one probe's scores are set against the labels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.ranks import Contrast, Partition, astar, auroc
from floor_gate.splits.sample import Sample

# Terms are rounded to whole multiples of 1/_SCALE before they are summed, so that sums are exact.
_SCALE = 720720 << 12
_Z_SCALE = 1 << 20


class CellValues(NamedTuple):
    """One cell under a block of labellings."""

    statistic: Array
    auroc: Array
    stratum: Array | None = None
    strata: tuple[Array, Array] | None = None  # Each stratum's statistic and AUROC, under the block's first labelling.


class Views:
    """The partitions of a sample that its cells need."""

    def __init__(self, sample: Sample) -> None:
        self.partitions = {"split": Partition.whole(len(sample.items))}
        self.strata_of_groups: Partition | None = None
        starts = sample.starts
        if (sample.labels != sample.labels[starts][sample.groups.parts]).any():
            self.partitions["groups"] = sample.groups
        if sample.strata is not None and sample.strata.min() != sample.strata.max():
            if sample.has_options:
                self.strata_of_groups = Partition(sample.strata[starts])
            else:
                self.partitions["strata"] = Partition(sample.strata)


class Block:
    """What the views share across probes under one block of labellings."""

    def __init__(self, views: Views, labels: Array) -> None:
        self._views, self._labels = views, labels
        self._pairs = {name: partition.pairs(labels) for name, partition in views.partitions.items()}
        if "groups" in self._pairs:
            pairs = self._pairs["groups"]
            self._mixed = (pairs > 0).sum(axis=0)
            self._group_weights = np.where(pairs > 0, _SCALE / np.maximum(pairs, 1), 0)
            self._variance_weights = self._group_weights / _ordered_pairs(views.partitions["groups"])
            if views.strata_of_groups is not None:
                self._mixed_by_stratum = views.strata_of_groups.total(pairs > 0)

    def contrasts(self, partitions: Mapping[str, Partition], scores: Array) -> dict[str, Contrast]:
        """The scores' contrast in each partition. The pooled view needs no spread, and is much quicker without one."""
        return {
            name: Contrast(partition.leads(scores, self._labels), np.empty(0))
            if name == "split"
            else partition.contrast(scores, self._labels)
            for name, partition in partitions.items()
        }

    def read(self, contrasts: Mapping[str, Contrast], *, one_sided: bool) -> dict[str, CellValues]:
        def sided(values: Array) -> Array:
            return values if one_sided else np.abs(values)

        readings = {}
        if "split" in contrasts:
            lead, pairs = contrasts["split"].lead[0], self._pairs["split"][0]
            readings["pooled"] = CellValues(sided(lead), auroc(lead, pairs))
        if "groups" in contrasts:
            leads = np.rint(contrasts["groups"].lead * self._group_weights)
            lead = leads.sum(axis=0)
            readings["within_group"] = CellValues(sided(lead), auroc(lead, self._mixed * float(_SCALE)))
            if (strata := self._views.strata_of_groups) is not None:
                lead = strata.total(leads)
                variance = strata.total(np.rint(contrasts["groups"].spread * self._variance_weights))
                areas = auroc(lead, self._mixed_by_stratum * _SCALE)
                readings["worst_stratum"] = _worst(sided(_z(lead, variance * _SCALE)), areas)
        if "strata" in contrasts:
            strata, pairs = self._views.partitions["strata"], self._pairs["strata"]
            lead = contrasts["strata"].lead
            z = sided(_z(lead, contrasts["strata"].spread * pairs / _ordered_pairs(strata)))
            areas = auroc(lead, pairs)
            readings["worst_stratum"] = _worst(z, areas)
            total = np.rint(np.maximum(z, 0) * np.sqrt(strata.sizes)[:, None] * _Z_SCALE).sum(axis=0)
            sizes = strata.sizes[:, None] * (pairs > 0)
            weighted = np.rint((np.maximum(areas, 0.5) if one_sided else astar(areas)) * sizes * _Z_SCALE)
            mean = np.maximum(weighted.sum(axis=0) / (np.maximum(sizes.sum(axis=0), 1) * _Z_SCALE), 0.5)
            readings["within_strata"] = CellValues(total, mean)
        return readings


def _ordered_pairs(partition: Partition) -> Array:
    pairs: Array = np.maximum(partition.sizes * (partition.sizes - 1), 1)[:, None]
    return pairs


def _z(lead: Array, variance: Array) -> Array:
    z: Array = lead / np.sqrt(np.where(variance > 0, variance, np.inf))
    return z


def _worst(z: Array, areas: Array) -> CellValues:
    worst = z.argmax(axis=0)
    chosen = (worst, np.arange(z.shape[1]))
    # Rounded, so that a z reached by two routes ties with itself.
    return CellValues(
        np.rint(z[chosen] * _Z_SCALE), areas[chosen], worst, (np.rint(z[:, 0] * _Z_SCALE), areas[:, 0].copy())
    )
