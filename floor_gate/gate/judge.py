"""The gate's decision on one split. Every command that needs it calls `judge`, so that no two can disagree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.case import RequiredPolicy
from floor_gate.gate.change_test.review import Reviewed, reviewed
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.difference import difference
from floor_gate.gate.fingerprints import against_baseline
from floor_gate.gate.policy import NO_CHANGE, has_halved, strictest, wants_clean_rows
from floor_gate.stats.methods.outcome import Outcome
from floor_gate.stats.sample import arrange


class Before(Analysis):
    """A split as it was before a change, tested under today's method."""

    @classmethod
    def tested(cls, declaration: Declaration, split: Split, progress: Progress) -> Before:
        outcome = analyse(declaration, split, prefixed(progress, "at the base, "), with_filter=False).outcome
        return cls(declaration, split, outcome)


def judge(
    before: Analysis | Split | None,
    after: Analysis,
    terms: Sequence[RequiredPolicy],
    baseline: Baseline | None = None,
    override: str | None = None,
    progress: Progress = silent,
) -> tuple[Decision, Reviewed | None]:
    """Compare a split with what it was, and decide under the strictest of the `terms`.

    If `before` has not been tested, that is done only where the decision may turn on it.
    If the change test ran, its review comes too, since that knows which rows it blames.
    """
    declaration, result = after.declaration, after.outcome.result
    must_be_clean = any(wants_clean_rows(one.policy) for one in terms)
    if before is None and must_be_clean:  # Its first commit may hold more than was accepted.
        outside = against_baseline(declaration.name, after.split, baseline).outside
        if outside.any() and not outside.all():
            before = after.split.subset(np.flatnonzero(~outside[after.split.groups]))
    if before is None:
        return strictest(terms, result, None, None, override), None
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
            return strictest(terms, result, None, change, override), review
    return strictest(terms, result, base().result, change, override), review


def _blames_edits(change: Change, before: Split, now: Split) -> bool:
    """Whether most of the rows that its cues show are edits; or if they show none, most of the changed rows."""
    shown = {example.place for cue in change.cues for example in cue.examples}
    if not shown:
        return 2 * change.edited >= change.added
    edited = np.flatnonzero(difference(before, now).edited[now.groups]).tolist()
    return 2 * len(shown.intersection(map(now.place, edited))) >= len(shown)
