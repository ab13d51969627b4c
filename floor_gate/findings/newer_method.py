"""The warning for a split that passes only because it names no method, and so gets the first one."""

from __future__ import annotations

from collections.abc import Callable

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, prefixed, silent
from floor_gate.base.remarks import NEWER_METHOD_BLOCKS, Remark
from floor_gate.config.declaration import Declaration
from floor_gate.findings.pipeline import analyse
from floor_gate.methods.faults import faults_in_words
from floor_gate.methods.gate_v2 import GATE_V2
from floor_gate.methods.results import Result
from floor_gate.splits.split import Split


def newer_method_warnings(
    declaration: Declaration, result: Result, read: Callable[[Declaration], Split], progress: Progress = silent
) -> list[Remark]:
    """Run the newest method too, and say so if it blocks. It `read`s the rows afresh, by its own rules."""
    if not result.passes or "method" in declaration.model_fields_set:
        return []
    newer = declaration.model_copy(update={"method": GATE_V2.name})
    try:
        analysis = analyse(newer, read(newer), prefixed(progress, f"under {newer.method}, "), with_filter=False)
    except FloorGateError as error:
        why = f"cannot read it: {error}"
    else:
        if analysis.outcome.result.passes:
            return []
        cue = [finding.summary for finding in analysis.findings()[:1]]
        why = " ".join([f"blocks it ({faults_in_words(analysis.outcome.result.faults())}).", *cue])
    message = (
        f"This pass is under {result.method}, the default. The newer {newer.method} {why} "
        f"Use `--method {newer.method}` to see more."
    )
    return [Remark(code=NEWER_METHOD_BLOCKS, message=message)]
