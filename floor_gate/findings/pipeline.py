"""One split, from its items to what is said about it."""

from __future__ import annotations

from floor_gate.base.progress import Progress, prefixed, silent
from floor_gate.base.remarks import Remark
from floor_gate.config.declaration import Declaration
from floor_gate.findings.details import details_of
from floor_gate.findings.explain import Analysis
from floor_gate.findings.outlook import outlook
from floor_gate.findings.report import Examination
from floor_gate.methods.outcome import Settings
from floor_gate.methods.results import Intended
from floor_gate.splits.split import Split


def settings_of(declaration: Declaration, progress: Progress = silent, *, with_filter: bool = True) -> Settings:
    return Settings(
        min_units=declaration.min_units,
        words=declaration.words,
        progress=prefixed(progress, f"{declaration.name}: "),
        with_filter=with_filter,
        tolerance=declaration.tolerance,
        own_probes=declaration.probes,
        intended=Intended(words=declaration.intended.words, probes=declaration.intended.probes),
    )


def analyse(
    declaration: Declaration, split: Split, progress: Progress = silent, *, with_filter: bool = True
) -> Analysis:
    settings = settings_of(declaration, progress, with_filter=with_filter)
    return Analysis(declaration, split, declaration.procedure.run(split, settings))


def shown_remarks(declaration: Declaration, split: Split) -> list[Remark]:
    return [Remark(code=r.code, message=r.message) if declaration.private else r for r in split.remarks]


def examine(analysis: Analysis, base: Split | None = None, *, detailed: bool = False) -> Examination:
    """With a `base`, each finding also says which of the changed rows add to it."""
    split, outcome = analysis.split, analysis.outcome
    of_method = [Remark(code=remark.code, message=remark.message) for remark in outcome.remarks]
    return Examination(
        result=outcome.result,
        findings=analysis.findings(base),
        mends=[] if outcome.result.passes else _mends(analysis),
        outlook=outlook(split, outcome.result),
        remarks=shown_remarks(analysis.declaration, split) + of_method,
        details=details_of(analysis) if detailed else None,
    )


def _mends(analysis: Analysis) -> list[str]:
    from floor_gate.findings.mendable import mends_on_offer  # Its patterns are slow to compile.

    return mends_on_offer(analysis)
