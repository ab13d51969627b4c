"""The permutation test, which sets every probe's scores against the labels in every view, as one family."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.progress import Progress, silent
from floor_gate.core.remarks import PlainRemark
from floor_gate.core.threads import block_ranges, each_in_order
from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.engine.permutations import adjusted_p, ordered_p, standardised, z_over_shuffles
from floor_gate.stats.engine.ranks import Contrast, Partition, astar, auroc
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, WHOLE_SPLIT_VIEWS, Cell, CueStrength
from floor_gate.stats.probes.fitted import Fitted
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.sample import Sample

# Terms are rounded to whole multiples of 1/_SCALE before they are summed, so that sums are exact.
_SCALE = 720720 << 12
_Z_SCALE = 1 << 20
_BLIND_NULL_AUROC = 0.55
_RELATED_ROWS_Z = -3.5


class CellValues(NamedTuple):
    """One cell under a block of labellings."""

    statistic: Array
    auroc: Array
    # Under the block's first labelling: the worst stratum, and each stratum's statistic and AUROC.
    stratum: int | None = None
    strata: tuple[Array, Array] | None = None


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
    """One block of labellings, with the counts that every probe's views need of it."""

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
        """Return the scores' contrast in each partition. The pooled view leaves out the spread, to save time."""
        return {
            name: Contrast(partition.leads(scores, self._labels), np.empty(0))
            if name == "split"
            else partition.contrast(scores, self._labels)
            for name, partition in partitions.items()
        }

    def read(self, contrasts: Mapping[str, Contrast], *, one_sided: bool) -> dict[str, CellValues]:
        """Turn one probe's contrasts into a cell for each view that they allow."""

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
    """Take, under each labelling, the stratum with the largest z."""
    worst = z.argmax(axis=0)
    chosen = (worst, np.arange(z.shape[1]))
    # Rounded, so that a z reached by two routes ties with itself.
    rounded = np.rint(z * _Z_SCALE)
    return CellValues(rounded[chosen], areas[chosen], int(worst[0]), (rounded[:, 0].copy(), areas[:, 0].copy()))


class CellKey(NamedTuple):
    probe: str
    view: str
    target: int


class Evidence(NamedTuple):
    """One cell's values under the observed labelling, which comes first, and under every shuffle."""

    key: CellKey
    fitted: bool
    statistics: Array
    aurocs: Array
    stratum: int | None
    p: float
    strata: tuple[Array, Array] | None = None  # Each stratum's observed statistic and AUROC.

    @property
    def sizes(self) -> Array:
        """Its A* under each labelling. A fitted probe counts only above chance."""
        return np.maximum(self.aurocs, 0.5) if self.fitted else astar(self.aurocs)

    @property
    def size(self) -> float:
        """Its observed A*, rounded as it is shown."""
        return round(float(self.sizes[0]), 4)

    @property
    def z(self) -> float:
        """Its observed statistic, in standard deviations above the mean of all the labellings."""
        return float(standardised(self.statistics)[0])

    @property
    def z_over_shuffles(self) -> float:
        """Its `z`, with the observed value left out of the mean and the spread."""
        return z_over_shuffles(self.statistics)


class Family:
    """The permutation test of all the probes. It keeps its shuffles, so that a longer run only adds to them."""

    def __init__(self, sample: Probed, progress: Progress = silent) -> None:
        self.sample = sample
        self.permutations = -1
        self.scans = {name: MarkerScan(markers) for name, markers in sample.scans.items() if markers.width}
        self._progress = progress
        self._views = Views(sample)
        self._null = sample.null()
        self._ranked = {
            name: {part: partition.ranked(scores) for part, partition in self._views.partitions.items()}
            for name, scores in sample.measures.items()
            if scores.min() < scores.max()
        }
        self.fitted = Fitted(sample)
        self._blocks: list[dict[CellKey, CellValues]] = []

    def run(self, permutations: int) -> list[Evidence]:
        """Shuffle up to this many times in all, and return the cells that can be scored, worst first."""
        widths = [scan.width for scan in self.scans.values()] + [self.fitted.width]
        numbers = range(self.permutations + 1, permutations + 1)
        blocks = block_ranges(numbers, len(self.sample.items), max(widths))
        self._report(max(self.permutations, 0), permutations)
        for block, cells in zip(blocks, each_in_order(self._read, blocks), strict=True):
            self._blocks.append(cells)
            self._report(block[-1], permutations)
        self.permutations = permutations
        statistics = {key: np.concatenate([b[key].statistic for b in self._blocks]) for key in self._blocks[0]}
        keys = [key for key, values in statistics.items() if values.min() < values.max()]
        if not keys:
            return []
        ordered = ordered_p(np.array([statistics[key] for key in keys]))
        adjusted = adjusted_p(ordered)
        return [
            self._evidence(keys[cell], statistics[keys[cell]], float(adjusted[cell]))
            for cell in np.argsort(ordered[:, 0], kind="stable")
        ]

    def _report(self, done: int, due: int) -> None:
        self._progress(f"testing {len(self.sample.items):,} texts, shuffle {done:,} of {due:,}", done / due)

    def _evidence(self, key: CellKey, statistics: Array, p: float) -> Evidence:
        first, aurocs = self._blocks[0][key], np.concatenate([block[key].auroc for block in self._blocks])
        return Evidence(key, self.sample.is_fitted(key.probe), statistics, aurocs, first.stratum, p, first.strata)

    def _read(self, numbers: range) -> dict[CellKey, CellValues]:
        classes = self._null.block(numbers)
        cells: dict[CellKey, CellValues] = {}
        for target in self.sample.targets:
            read = self._probes_under((classes == target).astype(np.float64), numbers.start == 0)
            for name in self.sample.probes:
                cells.update({CellKey(name, view, target): values for view, values in read.get(name, {}).items()})
        return cells

    def _probes_under(self, labels: Array, has_observed: bool) -> dict[str, dict[str, CellValues]]:
        """Return each probe's views under these labellings, except for probes that are the same for every text."""
        block, sample = Block(self._views, labels), self.sample
        read = {name: {"pooled": CellValues(*scan.largest(labels))} for name, scan in self.scans.items()}
        for name, by_part in self._ranked.items():
            read[name] = block.read(
                {part: ranked.contrast(labels) for part, ranked in by_part.items()}, one_sided=False
            )
        for name, scores in (self.fitted.scores_noting_first if has_observed else self.fitted.scores)(labels):
            partitions = self._views.partitions
            if sample.has_options and (name in sample.patterns or name in sample.blends):
                partitions = {"groups": sample.groups}  # Their scores only compare the options of one question.
            read[name] = block.read(block.contrasts(partitions, scores), one_sided=True)
            del scores  # Before the next probe's are made.
        return read


def critical_value(permuted: Array) -> float:
    """Return the value that 95% of the permutations do not exceed."""
    return float(np.sort(permuted)[-(len(permuted) + 1) // 20])


def cell_of(sample: Probed, evidence: Evidence, cue: CueStrength | None) -> Cell:
    """Sum up a cell's evidence as it is shown and stored."""
    probe, view, target = evidence.key
    by_g = view == GIVEAWAY_VIEW or probe in sample.scans
    return Cell(
        probe=probe,
        view=view,
        astar=min(evidence.size, 1),
        p=evidence.p,
        label=sample.split.classes[target] if len(sample.split.classes) > 2 else None,
        stratum=None if evidence.stratum is None else sample.stratum_names[evidence.stratum],
        chance=None if by_g else round(critical_value(evidence.sizes[1:]), 4),
        g=round(float(evidence.statistics[0]), 2) if by_g else None,
        critical_g=round(critical_value(evidence.statistics[1:]), 2) if by_g else None,
        cue=cue,
    )


def obstacle_to(sample: Probed, evidence: list[Evidence]) -> str | None:
    """Say why a sample cannot be scored, if it cannot."""
    if not evidence:
        return "No probe can tell any two of these texts apart, so nothing was tested. Check the text columns."
    pooled = [cell for cell in evidence if cell.fitted and cell.key.view == "pooled"]
    grouped = not sample.has_options and sample.group_sizes.max() > 1
    if grouped and any(cell.aurocs[1:].mean() > _BLIND_NULL_AUROC for cell in pooled):
        return (
            "The labels go with the size of their group, so shuffling among groups of one size cannot "
            "hide them and the test is blind. Remove `group`, or give the labels groups of like sizes."
        )
    return None


def related_rows(sample: Probed, evidence: list[Evidence]) -> list[PlainRemark]:
    """Warn if a fitted probe scores far below chance, which near-copies in different folds cause."""
    if not any(cell.fitted and cell.key.view in WHOLE_SPLIT_VIEWS and cell.z < _RELATED_ROWS_Z for cell in evidence):
        return []
    message = (
        "Near-copies with opposite labels sit in different groups, as in a counterbalanced set. "
        "That is no cue, but it dulls the probes that learn wording."
    )
    advice = "" if sample.has_options else " Name a `group` column that ties related rows together."
    return [PlainRemark(code="related_rows", message=message + advice)]
