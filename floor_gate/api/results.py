"""What the functions return about a tested split, for Python and for the renderers."""

from __future__ import annotations

from floor_gate.data.load import Parsed
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.explain import explain, strata_of
from floor_gate.explain.model import Explanation
from floor_gate.fixing.advice import with_advice
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.lines import WorkLine, worklist_for
from floor_gate.gate.decision import Decision
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.render.notebook import ExplainedResult


def advised(analysis: Analysis, source: Source | None, *, detailed: bool = False) -> Explanation:
    """Explain a result with its strata and its remedies. With a `source`, these name its columns of further answers."""
    return with_advice(explain(analysis, detailed=detailed, by_stratum=True), analysis, source)


def report_on(opened: OpenSplit, explanation: Explanation, decision: Decision | None = None) -> SplitReport:
    """Gather all that a renderer says about a split."""
    return SplitReport(Identity.of(opened.source, opened.arguments, opened.config_arguments), explanation, decision)


def explained_result(opened: OpenSplit, target: Target, explanation: Explanation, parsed: Parsed) -> ExplainedResult:
    """Return the result as Python shows it, with its strata and its worklist."""
    if not opened.caller.is_command:
        strata = strata_of(target.whole.declaration, target.whole.split)
        explanation = explanation.model_copy(update={"by_stratum": strata})
    return ExplainedResult.of(explanation, frame_lines(opened, target, parsed))


def frame_lines(opened: OpenSplit, target: Target, parsed: Parsed) -> list[WorkLine] | None:
    """Return the worklist for `to_frame()`, or None for a private split, which has none."""
    if opened.declaration.private:
        return None
    return worklist_for(target, text_cells(parsed)) if target.analysis.cues and not opened.caller.is_command else []
