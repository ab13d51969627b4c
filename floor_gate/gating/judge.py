"""The gate's decision on one split. Every command that needs it calls `judge`, so that no two can disagree."""

from __future__ import annotations

from collections.abc import Sequence

from floor_gate.base.progress import Progress, prefixed, silent
from floor_gate.changes.baseline import Baseline
from floor_gate.changes.new_markers import new_markers
from floor_gate.changes.review import Reviewed, reviewed
from floor_gate.config.declaration import Declaration
from floor_gate.findings.analysis import Analysis, analyse
from floor_gate.findings.report import Decision
from floor_gate.gating.case import Terms
from floor_gate.gating.policy import NO_CHANGE, strictest
from floor_gate.probes.probed import build_probes
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split


class Before(Analysis):
    """A split as it was before a change, tested under today's method."""

    @classmethod
    def tested(cls, declaration: Declaration, split: Split, progress: Progress) -> Before:
        outcome = analyse(declaration, split, prefixed(progress, "at the base, "), with_filter=False).outcome
        return cls(declaration, split, outcome)


def judge(
    before: Analysis | None,
    after: Analysis,
    terms: Sequence[Terms],
    baseline: Baseline | None = None,
    override: str | None = None,
    progress: Progress = silent,
) -> tuple[Decision, Reviewed | None]:
    """Compare a split with what it was, and decide under the strictest of the `terms`.

    If the change test ran, its review comes too, since that knows which rows it blames.
    """
    declaration, result = after.declaration, after.outcome.result
    review, markers = None, []
    if before and not declaration.has_change_test:
        if any(cell.critical_g for cell in result.failing_cells()):
            probes = before.outcome.sample or build_probes(
                arrange(before.split), declaration.procedure.probes, declaration.words
            )
            markers = new_markers(after, probes, before.outcome.result)
    elif before and before.split is after.split:
        review = Reviewed(NO_CHANGE)
    # If the layout has changed, every row is new, and the test of the whole split is the test of the change.
    elif before and before.split.layout.has_options == after.split.layout.has_options:
        progress(f"{declaration.name}: testing the change")
        failing = {cell.probe for cell in before.outcome.result.failing_cells()}
        review = reviewed(declaration, before.split, after.split, failing, baseline)
    base, change = before.outcome.result if before else None, review.change if review else None
    return strictest(terms, result, base, markers, change, override), review
