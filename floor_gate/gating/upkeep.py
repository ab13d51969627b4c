"""When an `accept` has fallen behind its split, so that renewing it is worth a commit."""

from __future__ import annotations

from floor_gate.base.text import plural
from floor_gate.config.declaration import Declaration
from floor_gate.findings.change import Change
from floor_gate.gating.policy import has_change_test, over_caps, tightened
from floor_gate.methods.results import Result

_WORTH_TIGHTENING = 0.03  # A cap's fall. Less may be the noise of ordinary growth.


def reason_to_renew(declaration: Declaration, result: Result, change: Change | None) -> str | None:
    accept = declaration.accept
    if accept is None or not has_change_test(declaration):
        return None
    if result.passes:
        return "It passes now, so it no longer needs its `accept`."
    if over_caps(accept, result):
        return None  # The decision says so, and only a new reason can raise a cap.
    growth = change.since_baseline if change else None
    if growth and growth.leaked_before:
        return (
            "The rows outside its baseline already have a cue, which may hide another. "
            "Mend them first: renewing accepts them as they are."
        )
    tighter = tightened(accept, result)
    # "*" falls, with no gain, whenever the largest probe under it starts to fail and so gets a cap of its own.
    named = accept.cues.keys() - {"*"} or accept.cues.keys()
    if tighter.cues and any(round(accept.cap(probe) - tighter.cap(probe), 6) >= _WORTH_TIGHTENING for probe in named):
        return "Its caps can be tightened."
    if set(accept.reasons) - set(tighter.reasons) or (accept.cues and not tighter.cues):
        return "Its `accept` covers a fault that it no longer has."
    if change is None or not change.added:
        return None
    if growth is None:
        return "It has no baseline, so a cue that comes in a few rows at a time would go unseen."
    if 2 * growth.rows > (result.groups if result.has_options else result.items):
        return f"Most of it, {plural(growth.rows, 'row')}, is newer than its baseline."
    return None
