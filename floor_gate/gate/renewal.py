"""When a split that goes through should get an `accept`, have it renewed, or lose it."""

from __future__ import annotations

import math
from dataclasses import replace

from floor_gate.config.declaration import Accept, Declaration
from floor_gate.core.remarks import Remark
from floor_gate.core.text import plural
from floor_gate.explain.model import shown_size
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.configs import baseline_in_force
from floor_gate.gate.decision import Change
from floor_gate.gate.history import SplitHistory
from floor_gate.gate.policy import covers, over_caps, tightened, today
from floor_gate.gate.report import SplitReport
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Cell, Result
from floor_gate.stats.probes.registry import PROBES, Blend, probe_in_words

_WORTH_TIGHTENING = 0.03  # How far a cap must be able to fall. Less may be the noise of ordinary growth.
_NEAR_CHANCE = 1.3  # The distance from chance that 1% of shuffles reach, as a multiple of the one that 5% do.
_NEAR_TOLERANCE = 0.8  # The share of the way from chance to the tolerance at which a cue is nearly large.
_OUTGROWN = "Its `accept` covers a fault that it no longer has."


def near_the_line(result: Result) -> Cell | None:
    """Return the largest cue that a few more ordinary rows could make a passing split fail on, if there is one."""
    cells = [cell for cell in _nearly_large(result) if cell.p <= 0.05 or _times_chance(cell) >= _NEAR_CHANCE]
    return max(cells, key=lambda cell: cell.astar, default=None) if result.passes else None


def near_the_line_warning(declaration: Declaration, result: Result, arguments: str) -> list[Remark]:
    """Warn of a split that only just passes, unless its policy would let it fail."""
    if declaration.accept or declaration.enforce == "report" or not (cell := near_the_line(result)):
        return []
    message = (
        f"It passes, but only just: {probe_in_words(cell.probe)} (size {shown_size(cell.astar)}) is near the line, "
        "so ordinary new rows may get it blocked. A cue blocks once it is both large enough and too sure to be luck. "
        "To let it grow, with its cues capped, run "
        f'`floor-gate accept {arguments} --reason "WHY"`.'
    )
    return [Remark(code="near_the_line", message=message)]


def new_rows_warning(declaration: Declaration, change: Change | None, arguments: str) -> list[Remark]:
    """Warn if rows that should be clean cannot be tested, or had a cue already, as after an override."""
    growth = change.since_baseline if change else None
    if not (declaration.accept and declaration.accept.new_rows):
        return []
    if not declaration.has_change_test:
        message = f"`accept.new_rows` does nothing under {declaration.method}. Remove it, or `method`."
    elif growth and growth.leaked_before:
        message = (
            "The rows outside its baseline should be clean, but had a cue before this change. "
            f'Mend them, or to accept them as they are, run `floor-gate accept {arguments} --reason "WHY"`.'
        )
    else:
        return []
    return [Remark(code="new_rows", message=message)]


def with_upgrade(history: SplitHistory, split: Declaration, report: SplitReport) -> SplitReport:
    """Mark a report whose `accept` has no baseline and does not cover the older rows, so that it blocks any change."""
    decision, before = report.decision, report.base or report.result
    if not (decision and decision.blocked and before and split.accept and split.has_change_test):
        return report
    olds = history.ancestors(split)
    in_force = olds[0].accept if olds and history.proposed and not history.is_unchanged(split) else split.accept
    if not (olds and in_force) or covers(in_force, before) or "not_scorable" in before.reasons:
        return report
    file = baseline_in_force(history)
    sections = Baseline.parse(file.data, file.path).sections if file else {}
    if split.name in sections or (report.change and report.change.since_baseline):
        return report
    return replace(report, decision=replace(decision, needs_upgrade=True))


def is_still_needed(accept: Accept, result: Result) -> bool:
    """Say whether a split that passes could soon fail again without its `accept`.

    An `accept` is harder to lose than to get, or a lucky commit would take it away.
    """
    if not accept.cues or (accept.expires and accept.expires < today()):
        return False
    named = accept.cues.keys() - {"*"}
    large = {cell.probe for cell in _nearly_large(result) if cell.view != GIVEAWAY_VIEW}
    return bool(near_the_line(result) or (large & named if named else large))


def _nearly_large(result: Result) -> list[Cell]:
    """Return the cells that would be about large enough to block, if they were surer. Blends are left out."""
    return [
        cell
        for test in result.tests
        for cell in test.cells
        if test.tolerance is not None
        and cell.astar - 0.5 >= _NEAR_TOLERANCE * (test.tolerance - 0.5)
        and not isinstance(PROBES.get(cell.probe), Blend)
    ]


def _times_chance(cell: Cell) -> float:
    """Return a cell's distance from chance, as a multiple of the distance that 95% of the shuffles stay within."""
    if cell.g and cell.critical_g:
        return math.sqrt(cell.g / cell.critical_g)  # G goes with the square of a distance.
    return (cell.astar - 0.5) / (cell.chance - 0.5) if cell.chance and cell.chance > 0.5 else 0


def reason_to_renew(declaration: Declaration, result: Result, change: Change | None) -> str | None:
    """Say why running `accept` again is worth a commit, or return None if it is not."""
    accept = declaration.accept
    if accept is None or not declaration.has_change_test:
        return None
    growth = change.since_baseline if change else None
    if growth and growth.leaked_before:
        if accept.new_rows:
            return None  # It has a warning of its own.
        return "The rows outside its baseline already have a cue, which may hide another. Mend them, or accept them."
    if result.passes and not is_still_needed(accept, result):
        return "It passes now, so it no longer needs its `accept`."
    if over_caps(accept, result):
        return None  # The decision says so, and only a new reason can raise a cap.
    if accept.new_rows and growth:  # Renewing would take in no new row, and the caps do not judge those.
        return _OUTGROWN if set(accept.reasons) - set(result.faults()) else None
    tighter = tightened(accept, result)
    # "*" falls, with no gain, whenever the largest probe under it starts to fail and so gets a cap of its own.
    named = accept.cues.keys() - {"*"} or accept.cues.keys()
    if tighter.cues and any(round(accept.cap(probe) - tighter.cap(probe), 6) >= _WORTH_TIGHTENING for probe in named):
        return "Its caps can be tightened."
    if set(accept.reasons) - set(tighter.reasons) or (accept.cues and not tighter.cues):
        return _OUTGROWN
    if change is None or not change.added:
        return None
    if growth is None:
        return "It has no baseline, so a cue that comes in a few rows at a time would go unseen."
    if 2 * growth.rows > (result.groups if result.has_options else result.items):
        return f"Most of it, {plural(growth.rows, 'row')}, is newer than its baseline."
    return None
