"""What the functions return about a tested split, for Python and for the renderers."""

from __future__ import annotations

from collections.abc import Callable

from floor_gate.data.writing.rewriting import TextCell
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.explain import strata_of
from floor_gate.explain.model import Explanation
from floor_gate.fixing.advice import with_candidate_columns
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.lines import worklist_for
from floor_gate.gate.decision import Decision
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.render.notebook import ExplainedResult


def report_on(opened: OpenSplit, explanation: Explanation, decision: Decision | None = None) -> SplitReport:
    """Gather all that a renderer says about a split."""
    report = SplitReport(Identity.of(opened.source, opened.arguments, opened.config_arguments), explanation, decision)
    return with_candidate_columns(report, opened.source) if opened.caller.is_command else report


def explained_result(
    opened: OpenSplit, target: Target, explanation: Explanation, cells: Callable[[], list[TextCell]]
) -> ExplainedResult:
    """Return the result as Python shows it, with its strata and its worklist."""
    if opened.caller.is_command:
        return ExplainedResult.of(explanation, [])
    strata = strata_of(target.whole.declaration, target.whole.split)
    explanation = explanation.model_copy(update={"by_stratum": strata})
    if opened.declaration.private:
        return ExplainedResult.of(explanation, None)
    return ExplainedResult.of(explanation, worklist_for(target, cells()) if target.analysis.cues else [])
