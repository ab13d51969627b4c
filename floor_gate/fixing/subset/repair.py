"""What `repair` does: it finds a subset that passes, and writes it with the reason for each dropped row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floor_gate.certificates.document import serialised
from floor_gate.certificates.issue import issue, origin_of
from floor_gate.certificates.signing import PrivateKey
from floor_gate.config.declaration import Declaration
from floor_gate.core.arrays import Array
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.storage import create_files, read_bytes, refuse_existing
from floor_gate.data.load import Parsed, read_split
from floor_gate.data.quality import repeated_groups
from floor_gate.data.writing.subsets import beside, refuse_damaging, row_numbers_file, subset_paths, subset_source
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.explain.cue import Cue
from floor_gate.explain.findings import most_worth_rewriting
from floor_gate.explain.model import Example
from floor_gate.explain.sentences import described
from floor_gate.explain.texts_to_edit import pulls, until_balanced
from floor_gate.fixing.sheets import not_a_formula, sheet
from floor_gate.fixing.subset.harness_ids import KeptIds, ids_for
from floor_gate.fixing.subset.retention import Fidelity, StratumKept, rank_fidelity, read_models, strata_kept
from floor_gate.fixing.target import BaseCommit, Target, target_of
from floor_gate.fixing.worklist.lines import telling_words
from floor_gate.gate.difference import difference
from floor_gate.stats.ceiling import twin_sets
from floor_gate.stats.methods.outcome import Drop
from floor_gate.stats.methods.results import Result

_WORTH_REWRITING = 15
_ORIGIN_NOTE = (
    "The in-family probes chose these rows from the source, so their pass here is expected. "
    "The eight held-out probes had no part in the choice."
)
_NEW_ROWS_NOTE = "The cues that failed chose these rows from the source, newest first, so their pass here is expected."
_SETS_NOTE = "These rows are the sets of twins in the source. They were tested together, and no probe chose among them."
_MOST_ROUNDS = 8
_DROPPED, _CERTIFICATE = ".dropped.csv", ".certificate.json"


class Subset(NamedTuple):
    """What the search found."""

    target: Target  # The test of the whole split.
    drops: list[Drop] | None  # None if no subset that passes was found.
    note: str  # What its certificate says of how the rows were chosen.
    base: BaseCommit | None
    new: Array  # Marks the items that the base lacks.
    edited: Array  # Marks the new items that are edits of the base's rows.
    breaks_sets: bool = False  # A subset passes, but none was found that keeps each set of twins together.


class Repair(Record):
    """What `repair` reports. Row numbers count from 0, across the shards."""

    result: Result  # The test of the source.
    repaired: bool
    rows: int
    kept_rows: list[int] = []
    dropped: dict[int, str] = {}
    new_rows: list[int] | None = None  # With a base, the rows that were added or edited since.
    edited_rows_dropped: int = 0  # The dropped new rows that the base has in another wording.
    older_rows_blamed: int = 0  # Kept rows of the base that the gate tested together with the change.
    written: list[str] = []
    kept_ids: KeptIds | None = None
    strata: list[StratumKept] = []
    fidelity: Fidelity | None = None
    worth_rewriting: list[Example] = []
    breaks_sets: bool = False

    @property
    def new_rows_dropped(self) -> int:
        return len(self.dropped.keys() & set(self.new_rows or ()))


def refuse_used_outputs(parsed: Parsed, out: Path, *, ids_only: bool) -> None:
    """Refuse, before the search, to write over a file or to write a damaged copy."""
    if ids_only:
        # A second run may write the same numbers again, which is no overwriting.
        if not (out.is_file() and re.fullmatch(rb'[\d\s,\[\]]+|\{".*": \[.*\]\}+\n', read_bytes(out))):
            refuse_existing([out])
    else:
        refuse_existing([*subset_paths(parsed.source, out), beside(out, _DROPPED), beside(out, _CERTIFICATE)])
        refuse_damaging(parsed)


def find_subset(declaration: Declaration, split: Split, base: BaseCommit | None, progress: Progress = silent) -> Subset:
    """Find the rows to drop. With a `base`, the gate must let the rest through, and the new rows go first.

    The sets of twins alone are tried too, since the filter may break up sets that cannot leak.
    """
    search = _Search(declaration, split, base, progress)
    found = search.first_subset()
    if found.drops:
        drops = search.with_whole_sets(found.drops, found.new)
        found = found._replace(drops=drops, breaks_sets=drops is None)
    if found.drops is not None and (base or not found.drops):
        return found
    most = len(split.texts) if found.drops is None else sum(len(drop.items) for drop in found.drops)
    for kept in dict.fromkeys(tuple(_items_in_sets(split, whole=whole)) for whole in (False, True)):
        others = np.setdiff1d(np.arange(len(split.texts)), kept)
        drops = [Drop(others, "it is outside the sets of twins that pass by themselves")]
        if 0 < len(others) < most and search.keeps_each_label(drops) and search.test(drops).is_met:
            return found._replace(drops=drops, note=_SETS_NOTE, breaks_sets=False)
    return found


@dataclass(frozen=True)
class _Search:
    """The steps of the search. Drops number their items as the whole split does, and None means that none pass."""

    declaration: Declaration
    split: Split
    base: BaseCommit | None
    progress: Progress

    def kept(self, drops: list[Drop]) -> Array:
        is_kept = np.ones(len(self.split.texts), dtype=bool)
        for drop in drops:
            is_kept[drop.items] = False
        return np.flatnonzero(is_kept)

    def keeps_each_label(self, drops: list[Drop]) -> bool:
        return len(np.unique(self.split.labels[self.kept(drops)])) == len(np.unique(self.split.labels))

    def test(self, drops: list[Drop]) -> Target:
        return target_of(self.declaration, self.split.subset(self.kept(drops)), self.base, self.progress)

    def first_subset(self) -> Subset:
        """Find a subset, with no regard for twins. With a base, filtering the whole split is the last resort."""
        split, base = self.split, self.base
        new = edited = np.zeros(len(split.texts), dtype=bool)
        if base:
            changed = difference(base.before.split, split)
            new, edited = changed.added[split.groups], changed.edited[split.groups]
            target = target_of(self.declaration, split, base, self.progress)
            drops = [] if target.is_met else self._drop_new_rows(target, new)
            if drops is not None:
                return Subset(target, drops, _NEW_ROWS_NOTE, base, new, edited)
        target = target_of(self.declaration, split, base, self.progress, with_filter=True)
        outcome = target.whole.outcome
        drops = outcome.drops if outcome.result.kept_passes else None
        if drops is not None and target.decision and not self.test(drops).is_met:
            notes = ["The gate would block the change to that subset."] if drops else []
            decision = replace(target.decision, notes=[*target.decision.notes, *notes])
            target, drops = replace(target, decision=decision), None
        return Subset(target, drops, _ORIGIN_NOTE, base, new, edited)

    def with_whole_sets(self, drops: list[Drop], new: Array) -> list[Drop] | None:
        """Drop more, until each set of twins stays or goes as one. If a cue comes back, the rest is filtered."""
        while len(rest := _rest_of_sets(self.split, self.kept(drops), new)):
            drops = [*drops, Drop(rest, "another row of its set of twins was dropped")]
            if not self.keeps_each_label(drops):
                return None
            if not self.test(drops).is_met:
                if (filtered := self._filter_the_rest(drops)) is None:
                    return None
                drops = filtered
        return drops

    def _drop_new_rows(self, target: Target, new: Array) -> list[Drop] | None:
        """Drop the `new` items that add most to each cue, or else all of them, and only then run the filter."""
        drops: list[Drop] = []
        for _ in range(_MOST_ROUNDS):
            items = self.kept(drops)[target.items]
            steps = [Drop(items[step.items], step.reason) for step in _balancing_drops(target.analysis, new[items])]
            if not steps:
                break
            drops += steps
            if not self.keeps_each_label(drops):
                return None
            target = self.test(drops)
            if target.is_met:
                return drops
        # The new rows that are left add nothing that can be named. They still go before any older one.
        kept = self.kept(drops)
        all_new = [*drops, Drop(kept[new[kept]], "it is new, and no subset was found that passes with it")]
        if new[kept].any() and self.keeps_each_label(all_new) and self.test(all_new).is_met:
            return all_new
        return self._filter_the_rest(drops)

    def _filter_the_rest(self, drops: list[Drop]) -> list[Drop] | None:
        """Add what the filter drops from the rest. The gate is asked too, since a subset can pass and be blocked."""
        kept = self.kept(drops)
        outcome = analyse(self.declaration, self.split.subset(kept), self.progress).outcome
        drops = drops + [Drop(kept[drop.items], drop.reason) for drop in outcome.drops]
        return drops if outcome.result.kept_passes and self.test(drops).is_met else None


def _items_in_sets(split: Split, *, whole: bool) -> list[int]:
    """List the items in sets of twins, without repeats. A `whole` set has a row for each option, or each label."""
    distinct = np.flatnonzero(~_repeats(split))
    sets = twin_sets(split.subset(distinct))
    if whole:
        labels = len(np.unique(split.labels))
        sets = [rows for rows in sets if len(rows) == (len(rows[0]) if split.layout.has_options else labels)]
    return sorted(int(distinct[item]) for rows in sets for row in rows for item in row)


def _rest_of_sets(split: Split, kept: Array, new: Array) -> Array:
    """Return the kept items whose set has lost a row. Older rows are spared where only `new` ones were dropped."""
    distinct = np.flatnonzero(~_repeats(split))  # Dropping a repeat costs its set nothing.
    is_dropped = ~np.isin(np.arange(len(split.texts)), kept)
    groups: set[int] = set()
    for rows in twin_sets(split.subset(distinct)):
        items = distinct[[row.start for row in rows]]
        if len(lost := items[is_dropped[items]]):
            groups.update(split.groups[items[new[items]] if new[lost].all() else items].tolist())
    return kept[np.isin(split.groups[kept], list(groups))]


def _repeats(split: Split) -> Array:
    """Mark the items of each group that repeats an earlier one."""
    return np.isin(split.groups, split.groups[repeated_groups(split)])


def _balancing_drops(analysis: Analysis, new: Array) -> Iterator[Drop]:
    """Drop the new groups that add most to each cue, until the new ones are balanced among themselves."""
    sample = analysis.sample
    staying = new[sample.items[sample.starts]]
    if analysis.outcome.result.too_repetitive and (repeats := _repeats(analysis.split) & new).any():
        yield Drop(np.flatnonzero(repeats), "it is new, and repeats another row")
        return
    cues = [one for cue in analysis.cues for one in (*telling_words(cue), cue)]
    # A model's scores hold the plainer cues too, so it waits until those are gone.
    for turn in ([cue for cue in cues if not cue.fitted], [cue for cue in cues if cue.fitted]):
        before = staying.sum()
        for cue in turn:
            if len(groups := _adding_most(cue, staying)):
                staying[groups] = False
                yield Drop(sample.items[np.isin(sample.groups.parts, groups)], f"it is new, and {_why(cue)}")
        if staying.sum() < before:
            return


def _adding_most(cue: Cue, among: Array) -> Array:
    gains = cue.sample.groups.total(pulls(cue)) * among
    groups = np.flatnonzero(gains > 0)
    groups = groups[np.argsort(-cue.favour[groups], kind="stable")]
    chosen: Array = groups[until_balanced(gains[groups], float(gains.sum()))]
    return chosen


def _why(cue: Cue) -> str:
    if cue.feature and len(cue.columns) == 1:
        return f"too many texts of one label {described(cue)}"
    return f"its label shows in {cue.definition.reads}"


def repair_split(
    found: Subset,
    parsed: Parsed,
    out: Path | None,
    *,
    ids_only: bool = False,
    harness: str | None = None,
    models: Path | None = None,
    key: PrivateKey | None = None,
    progress: Progress = silent,
) -> Repair:
    """Write the subset that was found, with its certificate if it passes. With no `out`, nothing is written."""
    source, split, result = parsed.source, parsed.split, found.target.whole.outcome.result
    correctness = read_models(models, parsed) if models else None
    rows = np.unique(split.rows)
    worst = _worth_rewriting(found.target)
    failed = Repair(result=result, repaired=False, rows=len(rows), worth_rewriting=worst, breaks_sets=found.breaks_sets)
    if found.drops is None:
        return failed
    dropped = {int(row): drop.reason for drop in found.drops for row in split.rows[drop.items]}
    kept = np.setdiff1d(rows, list(dropped))
    files: dict[Path, bytes] = {}
    kept_ids = None
    if out and harness:
        files[out], kept_ids = ids_for(harness, parsed, kept.tolist(), out)
    elif out and ids_only:
        files[out] = row_numbers_file(kept.tolist(), out)
    elif out:
        subset = subset_source(parsed, dropped, out)
        # The new bytes are read and tested afresh, so the certificate is about what was written.
        retest = target_of(subset.declaration, read_split(subset), found.base, progress)
        of_subset = retest.whole.outcome.result
        if not retest.is_met:
            return failed
        files = {Path(file.path): file.data for file in subset.files}
        files[beside(out, _DROPPED)] = _dropped_rows(split, dropped)
        if of_subset.passes:  # Otherwise it is its `accept` that lets it through.
            origin = origin_of(result, source, source.named_from(out.parent), found.note) if dropped else None
            certificate = beside(out, _CERTIFICATE)
            files[certificate] = serialised(issue(of_subset, subset, out.parent, key, origin), str(certificate))
    create_files(files)
    older = rows[:0] if found.target.blamed is None else split.rows[found.target.blamed & ~found.new]
    return Repair(
        result=result,
        repaired=True,
        rows=len(rows),
        kept_rows=kept.tolist(),
        dropped=dropped,
        new_rows=np.unique(split.rows[found.new]).tolist() if found.base else None,
        edited_rows_dropped=len(np.setdiff1d(split.rows[found.edited], kept)),
        older_rows_blamed=len(np.intersect1d(older, kept)),
        written=list(map(str, files)),
        kept_ids=kept_ids,
        strata=strata_kept(split, kept),
        fidelity=rank_fidelity(correctness, split, kept) if correctness else None,
    )


def _worth_rewriting(target: Target) -> list[Example]:
    """List the rows that leak most. Those of a whole set are left out, since a change to one would break its set."""
    split = target.whole.split
    spared = np.unique(split.rows[_items_in_sets(split, whole=True)]).tolist()
    places = {split.places[row] for row in spared}
    worst = most_worth_rewriting(target.analysis, _WORTH_REWRITING + len(spared))
    return [example for example in worst if example.place not in places][:_WORTH_REWRITING]


def _dropped_rows(split: Split, dropped: dict[int, str]) -> bytes:
    texts: dict[int, list[str]] = {row: [] for row in sorted(dropped)}
    for item in np.flatnonzero(np.isin(split.rows, list(dropped))).tolist():
        texts[int(split.rows[item])] += [split.classes[split.labels[item]], split.texts[item]]
    most = max(map(len, texts.values()), default=2)
    header = ["row", "file", "line", "reason"]
    header += [f"{name} {at + 1}" for at in range(most // 2) for name in ("label", "text")]
    rows = (
        [row, *split.places[row][:2], dropped[row], *cells, *[""] * (most - len(cells))] for row, cells in texts.items()
    )
    return sheet(header, rows, not_a_formula)
