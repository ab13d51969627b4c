"""Comparing a split with its base. `check` and the remedies share this, so that they cannot disagree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.data.sources.source import Source
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.review import Reviewed, reviewed
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.difference import difference, on_unchanged_lines, with_groups
from floor_gate.gate.fingerprints import against_baseline
from floor_gate.gate.plan import RequiredPolicy
from floor_gate.gate.policy import NO_CHANGE, has_halved, needs_clean_rows, strictest
from floor_gate.stats.methods.outcome import Outcome
from floor_gate.stats.methods.results import Result
from floor_gate.stats.sample import arrange


class Before(Analysis):
    """A split as it was before a change, tested under today's method."""

    @classmethod
    def tested(cls, declaration: Declaration, split: Split, progress: Progress) -> Before:
        outcome = analyse(declaration, split, prefixed(progress, "at the base, "), with_filter=False).outcome
        return cls(declaration, split, outcome)


class Evidence(NamedTuple):
    """What comparing a split with its base found, before any policy is applied."""

    base: Result | None = None  # None if there is no base, or the decision cannot depend on its result.
    change: Change | None = None
    review: Reviewed | None = None


def judge(
    before: Analysis | Split | None,
    after: Analysis,
    policies: Sequence[RequiredPolicy],
    baseline: Baseline | None = None,
    progress: Progress = silent,
) -> tuple[Decision, Reviewed | None]:
    """Return the decision that `check` would reach on a change, and the change test's review if that ran."""
    base, change, review = compare(before, after, baseline, progress, must_be_clean=needs_clean_rows(policies))
    return strictest(policies, after.outcome.result, base, change, None), review


def compare(
    before: Analysis | Split | None,
    after: Analysis,
    baseline: Baseline | None,
    progress: Progress,
    *,
    must_be_clean: bool,
) -> Evidence:
    """Run the change test. If `before` is an untested split, it is tested only if the decision may depend on it."""
    declaration, result = after.declaration, after.outcome.result
    if before is None and must_be_clean:  # Its first commit may hold more than was accepted.
        outside = against_baseline(declaration.name, after.split, baseline).outside
        if outside.any() and not outside.all():
            before = with_groups(after.split, ~outside)
    if before is None:
        return Evidence()
    earlier = before if isinstance(before, Split) else before.split

    @cache
    def base() -> Outcome:
        return (Before.tested(declaration, before, progress) if isinstance(before, Split) else before).outcome

    def failing_at_base() -> Iterator[str]:
        yield from (cell.probe for cell in base().result.failing_cells())

    if not declaration.has_change_test:
        review = None
    elif earlier is after.split:
        review = Reviewed(NO_CHANGE)
    # If the layout has changed, every row is new, and the test of the whole split is the test of the change.
    elif earlier.layout.has_options == after.split.layout.has_options:
        progress(f"{declaration.name}: testing the change")
        review = reviewed(declaration, earlier, after.split, failing_at_base(), baseline, must_be_clean=must_be_clean)
    else:
        review = None
    change = review.change if review else None
    if change and change.edited and not change.passed:
        change = change.model_copy(update={"blames_edits": _blames_edits(change, earlier, after.split)})
    is_clean = result.passes and change is not None and change.passed
    if is_clean and isinstance(before, Split):
        sample = arrange(before)
        if not has_halved(result, sample.effective_units(), int((~sample.repeats).sum())):
            return Evidence(None, change, review)
    return Evidence(base().result, change, review)


def compare_with_unreadable(
    base: Source, source: Source, after: Analysis, baseline: Baseline | None, progress: Progress, *, must_be_clean: bool
) -> Evidence:
    """Run the change test without parsing the base, so that mending a file cannot bring a leaky batch in.

    The older rows are those whose lines the base's files have, or else those that the baseline lists.
    The rows outside the baseline are also tested alone, since many harmless edits could drown them.
    """
    _, listed, outside = against_baseline(after.declaration.name, after.split, baseline)
    older = on_unchanged_lines(after.split, source, base)
    older = older if older.any() else listed
    evidence = Evidence()
    for groups in [older | ~outside, older] if (~outside & ~older).any() else [older]:
        if groups.any() and (evidence.change is None or evidence.change.passed):
            before = with_groups(after.split, groups)
            evidence = compare(before, after, baseline, progress, must_be_clean=must_be_clean)
    return evidence


def _blames_edits(change: Change, before: Split, now: Split) -> bool:
    """Say whether most of the cues' examples are edited rows or, with no examples, most of the changed rows are."""
    shown = {example.place for cue in change.cues for example in cue.examples}
    if not shown:
        return 2 * change.edited >= change.added
    edited = np.flatnonzero(difference(before, now).edited[now.groups]).tolist()
    return 2 * len(shown.intersection(map(now.place, edited))) >= len(shown)
