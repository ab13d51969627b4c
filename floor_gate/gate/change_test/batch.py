"""The rows that are tested together, and those that they are compared with."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.gate.change_test.thresholds import (
    FEWEST_LABELLINGS,
    FEWEST_OF_A_CLASS,
    MOST_CLASSES,
    MOST_GROUPS,
    ONE_SIDED,
)
from floor_gate.gate.difference import NO_CLASS
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.registry import Method
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.sample import arrange


@dataclass(frozen=True)
class Pool:
    """A batch and its base, probed as one sample so that they share their features. Each array marks items."""

    sample: Probed
    rows: Array
    own: Array  # The rows that this change brings.
    batch: Array  # The rows, with any that were borrowed.
    removed: Array  # With the same borrowed rows, if any were removed.
    base: Array
    origins: Array  # For each of the rows, its item in the split that it came from.
    replaced: float  # The share of the rows that removed ones could account for.
    is_sampled: bool  # The batch has more rows than these.

    def groups_in(self, items: Array) -> Array:
        groups: Array = items[self.sample.starts]
        return groups

    @cached_property
    def batch_sample(self) -> Probed:
        """The sample of the batch alone, in which an edited row is not a repeat of its older version."""
        groups = self.groups_in(self.batch)
        originals = np.cumsum(~self.sample.repeats)[groups]
        return _ready_to_test(replace(self.sample.take(groups), repeats=np.diff(originals, prepend=0) == 0))


@dataclass(frozen=True)
class Batch:
    """Rows to test together. Each array marks groups: `rows` and `own` of `split`, and the others of `earlier`."""

    method: Method
    options: MethodOptions
    split: Split
    rows: Array
    earlier: Split
    base: Array
    removed: Array
    failing_at_base: Callable[[], Collection[str]] = tuple  # Names the probes, lazily, since few batches ask.
    own: Array | None = None  # This change's rows, if the batch spans several changes. Sampling keeps them.
    words_only: bool = False  # Only a giveaway word or mark can count against it.
    against_chance: bool = False  # It has no base, so every cue of its own counts against it.

    @property
    def own_groups(self) -> Array:
        return self.rows if self.own is None else self.own

    @property
    def is_testable(self) -> bool:
        return bool(self.rows.any()) and _log_labellings(self._joined(self.borrowed)[0]) >= math.log(FEWEST_LABELLINGS)

    def permutation_tests(self, rows: Probed) -> PermutationTests:
        return PermutationTests(rows, self.options.tolerance)

    def alone(self) -> Probed:
        """Probe the batch's rows without their base."""
        return _ready_to_test(self._probed(self._joined(self.borrowed)[0], words_only=self.words_only))

    @cached_property
    def pool(self) -> Pool:
        borrowed = self.borrowed
        base = _sampled(self.earlier, self.base & self._comparable & ~borrowed, MOST_GROUPS)
        removed = _sampled(self.earlier, self.removed & self._comparable, MOST_GROUPS)
        split, own, others = self._joined(base | removed | borrowed)
        sample = self._probed(split)
        rows = sample.items < len(own)
        sources = np.concatenate([own, others])[sample.items]

        def marked(groups: Array, of: Split = self.earlier, among: Array = ~rows) -> Array:
            items = np.zeros(len(rows), dtype=bool)
            items[among] = groups[of.groups[sources[among]]]
            return items

        return Pool(
            sample=sample,
            rows=rows,
            own=marked(self.own_groups, self.split, rows),
            batch=rows | marked(borrowed),
            removed=marked(removed | borrowed if removed.any() else removed),
            base=marked(base),
            origins=sources,
            replaced=min(1, int(self.removed.sum()) / int(self.rows.sum())),
            is_sampled=bool((self.rows != self._sampled_rows).any()),
        )

    @cached_property
    def _comparable(self) -> Array:
        comparable: Array = np.bincount(self.earlier.groups, self.earlier.labels == NO_CLASS) == 0
        return comparable

    @cached_property
    def _sampled_rows(self) -> Array:
        rows = _sampled(self.split, self.rows, MOST_GROUPS)
        return rows if self.own is None else rows | _sampled(self.split, self.own, MOST_GROUPS)

    @cached_property
    def borrowed(self) -> Array:
        """Base rows that stand in for the other labels, since rows that nearly all have one show no cue alone."""
        counts = np.bincount(self.split.labels[self._sampled_rows[self.split.groups]])
        most, rest = int(counts.max()), int(counts.sum() - counts.max())
        if self.split.layout.has_options or most <= ONE_SIDED * rest:
            return np.zeros(len(self.base), dtype=bool)
        without = np.bincount(self.earlier.groups, self.earlier.labels == counts.argmax()) == 0
        spare = self.base & self._comparable & ~self.removed & without
        # Half are left, so that the base still has both sides to show its own cues with.
        return _sampled(self.earlier, spare, min(most - rest, int(spare.sum()) // 2))

    def _joined(self, others: Array) -> tuple[Split, Array, Array]:
        """Join the batch's rows and these earlier groups into one split. Also return the items taken from each."""
        own = np.flatnonzero(self._sampled_rows[self.split.groups])
        taken = np.flatnonzero(others[self.earlier.groups])
        first = self.split.subset(own)
        return _end_to_end(first, self.earlier.subset(taken)) if len(taken) else first, own, taken

    def _probed(self, split: Split, *, words_only: bool = False) -> Probed:
        probes = tuple(p for p in self.method.probes if (p.of_words if words_only else not p.of_whole_split))
        return probe_sample(replace(self.method, probes=probes), arrange(split), self.options)


def _ready_to_test(sample: Probed) -> Probed:
    """Drop a sample's repeats, small classes and strata, since a batch has too few rows to test each."""
    if sample.repeats.any():
        sample = sample.take(~sample.repeats)
    counts = np.bincount(sample.labels)
    largest = np.argsort(-counts, kind="stable")[:MOST_CLASSES].tolist()
    classes = [label for label in largest if counts[label] >= FEWEST_OF_A_CLASS] or largest[:1]
    return replace(sample, strata=None, only_classes=tuple(sorted(classes)) if len(sample.split.classes) > 2 else ())


def _sampled(split: Split, groups: Array, most: int) -> Array:
    """Choose at most this many of the marked groups, by their texts, so that the order of rows does not matter."""
    if groups.sum() <= most:
        return groups
    items = np.flatnonzero(groups[split.groups])
    hashes = [zlib.crc32(split.texts[item].encode(errors="surrogatepass")) for item in items.tolist()]
    if split.questions:
        asked = (split.questions[item].encode(errors="surrogatepass") for item in items.tolist())
        hashes = list(map(zlib.crc32, asked, hashes))
    tickets = np.bincount(split.groups[items], hashes, len(groups)) % (1 << 32)
    candidates = np.flatnonzero(groups)
    selected = np.zeros(len(groups), dtype=bool)
    selected[candidates[np.argsort(tickets[candidates], kind="stable")[:most]]] = True
    return selected


def _log_labellings(split: Split) -> float:
    """Return the logarithm of the number of ways in which a split's labels could be dealt to its texts."""

    def orderings(counts: Sequence[int]) -> float:
        return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)

    if not split.layout.has_options:
        return orderings(np.bincount(split.labels).tolist())
    sizes, wrong = np.bincount(split.groups), np.bincount(split.groups, split.labels)
    return sum(map(orderings, zip(wrong.tolist(), (sizes - wrong).tolist(), strict=True)))


def _end_to_end(first: Split, second: Split) -> Split:
    """Join two splits into one, with the columns of the first."""

    def joined(one: list[str] | None, other: list[str] | None) -> list[str] | None:
        return None if one is None else one + (other or [""] * len(second.texts))

    positions = None
    if first.positions is not None and second.positions is not None:
        positions = np.concatenate([first.positions, second.positions])
    return replace(
        first,
        texts=first.texts + second.texts,
        labels=np.concatenate([first.labels, second.labels]),
        groups=np.concatenate([first.groups, second.groups + first.group_count]),
        rows=np.concatenate([first.rows, second.rows]),
        places=(),
        strata=joined(first.strata, second.strata),
        questions=joined(first.questions, second.questions),
        positions=positions,
        media=joined(first.media, second.media),
    )
