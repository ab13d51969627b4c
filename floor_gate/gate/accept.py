"""Recording a split's faults in the config, and its rows in the baseline."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from floor_gate.config.declaration import Accept, Declaration
from floor_gate.config.document import parse_config, sides
from floor_gate.config.editing import with_accepts, with_both_accepts
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.core.storage import Decoded, decode, replace_files
from floor_gate.core.text import quote
from floor_gate.data.load import read_split
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Store, read_if_present
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.explain.explain import explain
from floor_gate.explain.model import Explanation
from floor_gate.gate.baseline import Baseline, baseline_path
from floor_gate.gate.cache import remember
from floor_gate.gate.change_test.review import run_change_test, size_in_rows
from floor_gate.gate.check import check
from floor_gate.gate.configs import read_base_config
from floor_gate.gate.difference import with_groups
from floor_gate.gate.fingerprints import Fingerprints, against_baseline
from floor_gate.gate.history import SplitHistory, with_declaration
from floor_gate.gate.policy import acceptance, covers, faults_beyond, tightened, today, wants_clean_rows
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.renewal import is_still_needed, near_the_line
from floor_gate.gate.report import SplitReport
from floor_gate.gate.runner import CheckOptions
from floor_gate.gate.scope import uncommitted
from floor_gate.stats.methods.results import faults_in_words

# The faults of a change, as opposed to those of the split, which a renewal checks against its caps.
_FAULTS_OF_A_CHANGE = {"leaky_change", "shrunk_below_half", "shrunk_while_small", "redeclared"}


@dataclass(frozen=True)
class Offer:
    """What `accept` would record of one split."""

    explanation: Explanation
    accept: Accept | None  # None if the split has no need of one.
    baseline: list[str] = field(default_factory=list)  # Its rows' lines, under a method that tests changes.
    withdraws: bool = False  # It passes, so the `accept` that it has is taken away.
    # Where new rows must be clean: how many of them it leaves outside the baseline, and how many it takes in.
    left_outside: int = 0
    taken_in: int = 0
    unlisted: int = 0  # The rows that it takes in which the old baseline lacks, or has in another wording.
    their_cues: list[str] = field(default_factory=list)  # What the change test holds against those, in words.
    replaces: Accept | None = None
    as_committed: bool = False  # It is of the last commit's rows, and leaves an uncommitted change to the gate.


@dataclass(frozen=True)
class Acceptance:
    """What `accept` did."""

    offers: dict[str, Offer | FloorGateError] = field(default_factory=dict)  # By split.
    updated: list[str] = field(default_factory=list)  # The files that were written.
    merged: list[str] = field(default_factory=list)  # The files whose conflicts were resolved.
    still_blocked: list[SplitReport] = field(default_factory=list)  # Of uncommitted changes.
    let_through: list[str] = field(default_factory=list)  # The splits whose blocked rows now count as accepted.


def accept_splits(
    project: Project, names: list[str], reason: str | None, expires: datetime.date | None, options: CheckOptions
) -> Acceptance:
    """Accept these splits, or with no names all of them. One that cannot be accepted does not stop the others.

    Without a `reason`, nothing new is accepted: a merge is finished, or else each `accept` is tightened and its
    baseline renewed.
    """
    if expires and expires < today():
        raise FloorGateError(f"--expires {expires} is in the past, so nothing would be accepted. Give a later day.")
    merged = _finish_merge(project)
    if merged and not (reason or expires):
        return Acceptance(merged=merged)
    config = project.require_config()
    baseline = _baseline_in_force(project, config.path)  # If it is damaged, say so before the long part.
    selected = list(map(config.require, names)) or [split for split in config.splits if reason or split.accept]
    if not reason and not (selected and all(split.accept for split in selected)):
        raise FloorGateError("Say why with --reason. Only a split that is already accepted can do without one.")
    blocked = _blocked_changes(project, [split.name for split in selected if split.accept], options)
    offers: dict[str, Offer | FloorGateError] = {}
    for split in selected:
        try:
            source, last_day = load_source(split, project.disk), expires or _unexpired_last_day(split)
            items, refused = read_split(source), blocked.get(split.name)
            has_leaky_rows = bool(refused and refused.change and not refused.change.passed)
            if reason and (committed := _before_its_first_baseline(project, split, items, baseline)):
                analysis = analyse(split, committed, options.progress, with_filter=False)
                if upgrade := _upgrade(analysis, reason, last_day, has_leaky_rows):
                    offers[split.name] = upgrade
                    continue
            analysis = analyse(split, items, options.progress, with_filter=False)
            offer = offer_for(analysis, reason, last_day, if_near=bool(names))
            if refused and (not reason or (has_leaky_rows and wants_clean_rows(split))):
                raise _refusal(refused)
            remember(project, source, offer.explanation, offer.baseline)
            if offer.accept and wants_clean_rows(split):
                offer = _keeping_new_rows_clean(offer, items, baseline, takes_them_in=bool(reason))
            offer = _with_unlisted_rows(replace(offer, replaces=split.accept), split, items, baseline)
            if offer.their_cues and not reason:
                raise _unreviewed(split.name, offer)
            offers[split.name] = offer
        except FloorGateError as error:
            offers[split.name] = error
    due = {name: o for name, o in offers.items() if isinstance(o, Offer) and (o.accept or o.withdraws)}
    if not due:
        return Acceptance(offers, [], merged)
    files = _config_with(project, config.path, {name: offer.accept for name, offer in due.items()})
    files |= _baseline_with(project, config.path, {name: offer.baseline for name, offer in due.items()})
    _write(project, files)
    after = _blocked_changes(project, [name for name in due if due[name].baseline or name in blocked], options)
    let_through = [name for name in due if name in blocked and blocked[name].decision and name not in after]
    return Acceptance(offers, list(files), merged, list(after.values()), let_through)


def _before_its_first_baseline(
    project: Project, declaration: Declaration, split: Split, baseline: Baseline
) -> Split | None:
    """Return a split's committed rows, if they have since changed and it has an `accept` but no baseline."""
    if not (declaration.accept and declaration.has_change_test and project.repository):
        return None
    if against_baseline(declaration.name, split, baseline).lines:
        return None
    scope = uncommitted(project.repository)
    config = project.config(scope.head)
    base_config, _ = read_base_config(project, scope, config, None)
    history = SplitHistory(scope, config, base_config, SplitReader())
    old = history.predecessor(declaration)
    if old is None or old.accept is None or (source := history.source_at_base(old)) is None:
        return None
    committed = history.reader.split_if_readable(with_declaration(source, declaration))
    committed = committed or history.reader.split_if_readable(source)
    return committed if committed and committed.digest != split.digest else None


def _upgrade(committed: Analysis, reason: str, expires: datetime.date | None, change_leaks: bool) -> Offer | None:
    """Offer to accept only the committed rows, if the change leaks or the old `accept` does not cover them.

    Such an `accept` blocks every change, and mending it must not accept the change too.
    """
    old, result = committed.declaration.accept, committed.outcome.result
    if "not_scorable" in result.reasons or (covers(old, result) and not change_leaks):
        return None
    offer = offer_for(committed, reason, expires)
    return replace(offer, replaces=old, as_committed=True) if offer.accept else None


def _keeping_new_rows_clean(offer: Offer, split: Split, baseline: Baseline, *, takes_them_in: bool) -> Offer:
    """Adjust the offer for a split whose new rows must be clean: a renewal leaves them outside the baseline."""
    lines, _, outside = against_baseline(split.name, split, baseline)
    count = size_in_rows(split, outside)
    if takes_them_in or not lines:
        return replace(offer, taken_in=count if lines else 0)
    # If no accepted row is left, the old lines stay: without any, later rows would not be tested together.
    kept = list(itertools.compress(offer.baseline, ~outside)) or lines
    return replace(offer, baseline=kept, left_outside=count)


def _with_unlisted_rows(offer: Offer, declaration: Declaration, split: Split, baseline: Baseline) -> Offer:
    """Test the rows that an offer takes in as one change, since they may have been committed past the gate.

    Removing an `accept` takes in every row. The new rows are also tested alone, since edited ones could drown them.
    """
    if not (declaration.accept and (offer.baseline or offer.withdraws)):
        return offer
    lines, listed, outside = against_baseline(split.name, split, baseline)
    taken = ~outside if offer.left_outside else np.ones_like(outside)
    if not (lines and (taken & ~listed).any()):
        return offer
    offer = replace(offer, unlisted=size_in_rows(split, taken & ~listed))
    for older in [listed] if (listed == ~outside).all() else [~outside, listed]:
        if older.any() and (taken & ~older).any():
            before, now = (with_groups(split, rows) for rows in (older, taken))
            if cues := run_change_test(declaration, before, now, declaration.accept.cues).change.cues:
                return replace(offer, their_cues=[cue.summary for cue in cues])
    return offer


def _unreviewed(name: str, offer: Offer) -> FloorGateError:
    return FloorGateError(
        f"{quote(name)} was not renewed: tested as one change, the rows added or edited since its baseline have a cue "
        f"of their own. {' '.join(offer.their_cues)} Mend them or, to accept them as they are, say why with --reason."
    )


def _blocked_changes(project: Project, names: list[str], options: CheckOptions) -> dict[str, SplitReport]:
    """Return the reports of those splits whose uncommitted change `check` blocks or cannot judge."""
    if not (names and project.repository):
        return {}
    reports, _, _ = check(project, uncommitted(project.repository), replace(options, only=names))
    return {
        report.name: report
        for report in reports
        if report.fails and (report.decision is None or _FAULTS_OF_A_CHANGE.intersection(report.decision.faults))
    }


def _refusal(report: SplitReport) -> FloorGateError:
    name = quote(report.name)
    if report.decision is None:
        why = report.failure.message if report.failure else ""
        return FloorGateError(f"The uncommitted change to {name} cannot be judged, so it was not renewed. {why}")
    return FloorGateError(
        f"The gate blocks the uncommitted change to {name} ({faults_in_words(report.decision.faults)}), so it was "
        "not renewed. Mend those rows or leave them out first: `floor-gate check` shows them."
    )


def _unexpired_last_day(declaration: Declaration) -> datetime.date | None:
    """Return the `accept`'s last day if that has not passed, so that renewing keeps it."""
    expires = declaration.accept.expires if declaration.accept else None
    return expires if expires and expires >= today() else None


def offer_for(
    analysis: Analysis,
    reason: str | None,
    expires: datetime.date | None,
    *,
    if_near: bool = False,
    new_rows: Literal["clean"] | None = None,
) -> Offer:
    """Work out a tested split's `accept`. Without a `reason`, it must have one already.

    With `if_near`, a split that passes gets one too, if it is near its line. An `accept` keeps its `new_rows`.
    """
    declaration, split = analysis.declaration, analysis.split
    result, old, tests_changes = analysis.outcome.result, declaration.accept, declaration.has_change_test
    if result.passes and not ((old and is_still_needed(old, result)) or (if_near and reason and near_the_line(result))):
        return Offer(explain(analysis), None, withdraws=tests_changes and old is not None)
    new_rows = old.new_rows if old else new_rows
    accept = acceptance(result, reason, expires, new_rows) if reason else _renewed(analysis, expires)
    if faults := faults_beyond(accept, result):
        causes = [notice.message for notice in result.warnings if notice.code == "not_scorable"]
        why = " ".join(causes) or f"Its fault: {faults_in_words(faults)}."
        raise FloorGateError(f"{quote(declaration.name)} could not be tested, and that cannot be accepted. {why}")
    return Offer(explain(analysis), accept, Fingerprints(split).lines() if tests_changes else [])


def _renewed(analysis: Analysis, expires: datetime.date | None) -> Accept:
    accept, result = analysis.declaration.accept, analysis.outcome.result
    assert accept
    if (accept.expires and not expires) or faults_beyond(accept, result):
        raise FloorGateError(
            f"{quote(analysis.declaration.name)} is beyond what its `accept` covers, or that has expired. "
            "To accept it as it is now, say why with --reason."
        )
    return tightened(accept, result).model_copy(update={"expires": expires})


def _finish_merge(project: Project) -> list[str]:
    """Resolve merge conflicts in the config and baseline by keeping what either side accepted. Return the paths."""
    try:
        path = project.require_config().path
    except FloorGateError as error:
        if error.file is None or not sides(_decoded(project, error.file).text):
            raise
        path = error.file
    files, config, baseline = {}, _decoded(project, path), baseline_path(path)
    if both := sides(config.text):
        files[path] = config.encode(with_both_accepts(*both, path))
    if both := sides(_decoded(project, baseline).text):
        ours, theirs = (Baseline.parse(side.encode(), baseline) for side in both)
        files[baseline] = ours.joined(theirs).serialised()
    _write(project, files)
    return list(files)


def record_baselines(project: Project, config_path: str, lines: Mapping[str, list[str]]) -> str | None:
    """Write these splits' sections of the baseline. Return the file's path, if it changed."""
    _write(project, files := _baseline_with(project, config_path, lines))
    return next(iter(files), None)


def _config_with(project: Project, path: str, accepts: Mapping[str, Accept | None]) -> dict[str, bytes]:
    """Map the config's path to its bytes with these `accept`s. It is read again, to keep an edit made meanwhile."""
    decoded = _decoded(project, path)
    data = decoded.encode(with_accepts(decoded.text, path, accepts))
    parse_config(data, path)
    return {path: data}


def _baseline_with(project: Project, config_path: str, lines: Mapping[str, list[str]]) -> dict[str, bytes]:
    """Map the baseline's path to its bytes with these sections replaced. It is empty if nothing changes."""
    before = _read_baseline(project.disk, config_path)
    now = Baseline({name: sorted(rows) for name, rows in {**before.sections, **lines}.items() if rows})
    return {} if now == before else {baseline_path(config_path): now.serialised()}


def _baseline_in_force(project: Project, config_path: str) -> Baseline:
    """Return the baseline on the disk, plus committed sections that it lacks, so deleting one forgives no row."""
    baseline = _read_baseline(project.disk, config_path)
    last = uncommitted(project.repository).base if project.repository else None
    try:
        return Baseline({**_read_baseline(last, config_path).sections, **baseline.sections}) if last else baseline
    except FloorGateError:  # Writing it anew is how a damaged one is mended.
        return baseline


def _read_baseline(store: Store, config_path: str) -> Baseline:
    path = baseline_path(config_path)
    return Baseline.parse(read_if_present(store, path) or b"", path)


def _decoded(project: Project, path: str) -> Decoded:
    return decode(read_if_present(project.disk, path) or b"", path)


def _write(project: Project, files: Mapping[str, bytes]) -> None:
    replace_files({project.root / path: data for path, data in files.items()})
