"""Comparing a split with its base. `check` and the remedies share this, so that they cannot disagree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from floor_gate.config.declaration import Declaration
from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.data.sources.source import Source
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.review import Review, run_change_test
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.difference import on_unchanged_lines, with_groups
from floor_gate.gate.fingerprints import against_baseline
from floor_gate.gate.policy import NO_CHANGE, RequiredPolicy, has_halved, needs_clean_rows, strictest
from floor_gate.stats.methods.results import Result
from floor_gate.stats.sample import arrange


@dataclass
class Base:
    """A split as it was before a change. It is tested only once its result is needed, under today's declaration."""

    declaration: Declaration
    split: Split
    progress: Progress = silent
    result: Result | None = None

    def test(self) -> Result:
        if self.result is None:
            progress = prefixed(self.progress, "at the base, ")
            self.result = analyse(self.declaration, self.split, progress, with_filter=False).outcome.result
        return self.result

    def failing_probes(self) -> Iterator[str]:
        """Yield the probes that fail at the base. As a generator, it tests nothing until it is read."""
        yield from (cell.probe for cell in self.test().failing_cells())


class Comparison(NamedTuple):
    """What comparing a split with its base found, before any policy is applied."""

    base: Result | None = None  # None if there is no base, or the decision cannot depend on its result.
    change: Change | None = None
    review: Review | None = None


def judge(
    base: Base,
    after: Analysis,
    policies: Sequence[RequiredPolicy],
    baseline: Baseline | None = None,
    progress: Progress = silent,
) -> tuple[Decision, Review | None]:
    """Return the decision that `check` would reach on a change, and the change test's review if that ran."""
    found = compare(base, after, baseline, progress, must_be_clean=needs_clean_rows(policies))
    return strictest(policies, after.outcome.result, found.base, found.change, None), found.review


def compare(
    base: Base | None, after: Analysis, baseline: Baseline | None, progress: Progress, *, must_be_clean: bool
) -> Comparison:
    """Run the change test, and test the whole base too if the decision may depend on it."""
    declaration, split, result = after.declaration, after.split, after.outcome.result
    if base is None and must_be_clean:  # Its first commit may hold more than was accepted.
        outside = against_baseline(declaration.name, split, baseline).outside
        if outside.any() and not outside.all():
            base = Base(declaration, with_groups(split, ~outside), progress)
    if base is None:
        return Comparison()
    # If the layout has changed, every row is new, and the test of the whole split is the test of the change.
    if not declaration.has_change_test or base.split.layout.has_options != split.layout.has_options:
        return Comparison(base.test())
    if base.split is split:
        review = Review(NO_CHANGE)
    else:
        progress(f"{declaration.name}: testing the change")
        review = run_change_test(
            declaration, base.split, split, base.failing_probes(), baseline, must_be_clean=must_be_clean
        )
    if base.result is None and (not result.passes or not review.change.passed or _is_under_half_of(base.split, result)):
        base.test()
    return Comparison(base.result, review.change, review)


def compare_with_unreadable(
    base: Source, source: Source, after: Analysis, baseline: Baseline | None, progress: Progress, *, must_be_clean: bool
) -> Comparison:
    """Run the change test without parsing the base, so that mending a file cannot bring a leaky batch in.

    The older rows are those whose lines the base's files have, or else those that the baseline lists.
    The rows outside the baseline are also tested alone, since many harmless edits could drown them.
    """
    _, listed, outside = against_baseline(after.declaration.name, after.split, baseline)
    older = on_unchanged_lines(after.split, source, base)
    older = older if older.any() else listed
    found = Comparison()
    for groups in [older | ~outside, older] if (~outside & ~older).any() else [older]:
        if groups.any() and (found.change is None or found.change.passed):
            before = Base(after.declaration, with_groups(after.split, groups), progress)
            found = compare(before, after, baseline, progress, must_be_clean=must_be_clean)
    return found


def _is_under_half_of(before: Split, result: Result) -> bool:
    most = before.group_count  # Neither count can be higher, which spares most commits the counting.
    if not has_halved(result, most, most):
        return False
    sample = arrange(before)
    return has_halved(result, sample.effective_units(), int((~sample.repeats).sum()))
