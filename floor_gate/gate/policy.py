"""Deciding whether a result may go through under a split's policy. Nothing here changes a status."""

from __future__ import annotations

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from floor_gate.config.declaration import Accept, Declaration
from floor_gate.core.text import listing
from floor_gate.explain.model import SERIOUS
from floor_gate.gate.decision import Change, Decision
from floor_gate.stats.methods.results import Result, faults_in_words
from floor_gate.stats.probes.registry import probe_in_words

# A cue's size, A*, is 0.5 at chance and 1 if it gives every label away.
# Sampling error moves it by up to about this much at 500 rows, and by less in a larger split.
_MARGIN_AT_500, _LEAST_MARGIN, _MOST_MARGIN = 0.06, 0.02, 0.15
_LEAST_MENDED = 0.03
_LOST_BASELINE = "This change alters the split's rows and removes its baseline. Restore the baseline from the base."
_WAY_THROUGH = "Merge the change to the config on its own, or have a reviewer override the gate for this change."
NO_CHANGE = Change(added=0, removed=0, edited=0, tested=False)


@dataclass(frozen=True)
class RequiredPolicy:
    """A policy that a split has to meet."""

    policy: Declaration
    redeclared: list[str] = field(default_factory=list)  # How the change has altered the reading, in words.
    loses_baseline: bool = False  # The change takes the split's rows out of the baseline.


def today() -> datetime.date:
    """Return the date in UTC, so that a hook and a CI runner agree."""
    return datetime.datetime.now(datetime.UTC).date()


def wants_clean_rows(declaration: Declaration) -> bool:
    return declaration.has_change_test and declaration.accept is not None and declaration.accept.new_rows == "clean"


def needs_clean_rows(policies: Sequence[RequiredPolicy]) -> bool:
    return any(wants_clean_rows(required.policy) for required in policies)


def strictest(
    policies: Sequence[RequiredPolicy],
    result: Result,
    base: Result | None,
    change: Change | None,
    override: str | None,
) -> Decision:
    """Apply each policy, and return the decision that lets least through."""
    decisions = []
    for one in policies:
        # A change may not both add rows and remove the baseline, which stops a cue from growing a few rows at a time.
        lost = [_LOST_BASELINE] if one.loses_baseline and change and change.added else []
        decisions.append(decide(one.policy, result, base, override, today(), one.redeclared + lost, change))
    worst = max(decisions, key=lambda decision: (decision.blocked, bool(decision.faults), bool(decision.waiver)))
    return replace(worst, base=base, change=change)


def decide(
    declaration: Declaration,
    result: Result,
    base: Result | None,
    override: str | None,
    today: datetime.date,
    redeclared: Sequence[str] = (),
    change: Change | None = None,
) -> Decision:
    """Apply one policy to a result, and to how it differs from the base's."""
    faults, notes, waiver = result.faults(), [], None
    if faults and declaration.accept:
        if declaration.accept.expires and today > declaration.accept.expires:
            notes.append(f"Its `accept` expired on {declaration.accept.expires}.")
        else:
            faults, notes = _beyond_accept(declaration.accept, faults, result, base, change)
            waiver = None if faults else "accept"
    if base and has_halved(result, base.units, base.groups - base.repeats):
        faults.append("shrunk_below_half")
        notes.append(f"It shrank to under half its size, from {base.items:,} texts to {result.items:,}.")
    if faults and base and not base.passes and base.items_sha256 != result.items_sha256:
        when = " the test, but within what is accepted" if covers(declaration.accept, base) else ", before this change"
        notes.append(f"The base already failed{when}.")
    if "surface" in faults and not declaration.accept and base and change and _was_there(result, base, change):
        notes.append("The new rows did not bring the cue: most of it is in the older rows.")
        if base.passes:
            notes.append("The split is near its line, so any change can tip it either way.")
    if change and not change.passed:
        faults, notes = [*faults, "leaky_change"], notes if faults else []
        if wants_clean_rows(declaration):
            notes.append('Its `accept` has `new_rows = "clean"`, so new rows may not have even an accepted cue.')
    if redeclared:
        faults, notes = [*faults, "redeclared"], [*redeclared, *(notes if faults else ())]
    if not faults:
        return Decision(notes=notes, waiver=waiver)
    return _enforced(declaration, faults, notes, override)


def refuse(required: RequiredPolicy, override: str | None) -> Decision:
    """Decide on a change that cannot be tested, because the base's declaration cannot read its data."""
    return _enforced(required.policy, ["redeclared"], [*required.redeclared, _WAY_THROUGH], override)


def _was_there(result: Result, base: Result, change: Change) -> bool:
    """Say whether the older rows are to blame: the change accounts for at most a third of each failing cue."""
    before, now = _cue_sizes(base), _cue_sizes(result)
    most = (change.added + change.removed) / max(result.units, 1) / 2
    rises = {cell.probe: now[cell.probe] - before.get(cell.probe, 0.5) for cell in result.failing_cells()}
    is_old = all(3 * min(rise, most) <= now[probe] - 0.5 for probe, rise in rises.items())
    return change.passed and change.added > change.edited and is_old


def faults_beyond(accept: Accept, result: Result) -> list[str]:
    """List the faults of the whole split that an `accept` does not let through, ignoring its last day."""
    return [] if result.passes else _beyond_accept(accept, result.faults(), result, None, None)[0]


def covers(accept: Accept | None, result: Result) -> bool:
    return accept is not None and not faults_beyond(accept, result)


def _enforced(declaration: Declaration, faults: list[str], notes: list[str], override: str | None) -> Decision:
    """Decide on faults that no `accept` covers: they block, unless the split only reports or is overridden."""
    if declaration.enforce == "report":
        return Decision(faults=faults, notes=[*notes, 'Not blocked: `enforce = "report"`.'], waiver="report")
    if override:
        return Decision(faults=faults, notes=[*notes, f"Overridden: {override}"], waiver="override")
    return Decision(blocked=True, faults=faults, notes=notes)


def cap_for(result: Result, size: float) -> float:
    """Return the cap for a cue: its size, plus a margin for sampling error in a split this large."""
    margin = min(max(_MARGIN_AT_500 * math.sqrt(500 / result.groups), _LEAST_MARGIN), _MOST_MARGIN)
    return min(1, math.ceil(round((size + margin) * 100, 6)) / 100)


def acceptance(
    result: Result, reason: str, expires: datetime.date | None = None, new_rows: Literal["clean"] | None = None
) -> Accept:
    """Make an `accept` of today's faults, with room for ordinary growth. A passing split gets only the "*" cap."""
    faults, sizes = result.faults(), _cue_sizes(result)
    cap = partial(cap_for, result)
    failing = sorted({cell.probe for cell in result.failing_cells()}, key=lambda probe: (-sizes[probe], probe))
    cues = {probe: cap(sizes[probe]) for probe in failing}
    if failing or result.passes or new_rows:
        # As a split grows, probes that are near the line today will cross it.
        cues["*"] = cap(max((size for probe, size in sizes.items() if probe not in cues), default=0.5))
    reasons = [fault for fault in faults if fault in ("repeats", "source_below_floor")]
    return Accept.model_validate(
        {"reason": reason, "cues": cues, "reasons": reasons, "expires": expires, "new_rows": new_rows}
    )


def tightened(accept: Accept, result: Result) -> Accept:
    """Fit an `accept` to today's faults, without ever loosening it."""
    fresh, sizes = acceptance(result, accept.reason, accept.expires, accept.new_rows), _cue_sizes(result)
    if result.passes:
        # A passing split keeps its `accept` for the sake of the probes that it names, so those keep their caps.
        named = {probe: cap_for(result, sizes[probe]) for probe in accept.cues if probe in sizes}
        fresh = fresh.model_copy(update={"cues": named | fresh.cues})
    if accept.cues.keys() == {"*"} and max(sizes.values(), default=0.5) < SERIOUS:
        # A lone "*" is for a split near its line, whose sizes rise and fall by luck, so it does not follow each fall.
        fresh = fresh.model_copy(update={"cues": {"*": cap_for(result, SERIOUS)}})
    # A probe that loses its own cap falls under "*", so it keeps one that is lower.
    probes = [*fresh.cues, *(probe for probe in accept.cues if accept.cap(probe) < fresh.cap(probe))]
    cues = {probe: min(fresh.cap(probe), accept.cap(probe)) for probe in probes}
    reasons = [reason for reason in fresh.reasons if reason in accept.reasons]
    return fresh.model_copy(update={"cues": cues, "reasons": reasons})


def _cue_sizes(result: Result) -> dict[str, float]:
    """Return each probe's size over the whole split or, if it was scored only by stratum, in its worst one."""
    return {cell.probe: cell.astar for cell in reversed(result.failing_cells())} | result.sizes()


def has_halved(result: Result, units: int, distinct_groups: int) -> bool:
    """Say whether a split is under half of this size, by either count."""
    return 2 * result.units < units or 2 * (result.groups - result.repeats) < distinct_groups


def _beyond_accept(
    accept: Accept, faults: list[str], result: Result, base: Result | None, change: Change | None
) -> tuple[list[str], list[str]]:
    """Return the faults that an `accept` does not cover, and the notes that explain it."""
    left = [fault for fault in faults if fault != "surface" and fault not in accept.reasons]
    notes = [f"Its `accept` does not cover this: {faults_in_words(left)}."] if left else []
    if "source_below_floor" in set(faults) - set(left) and base and result.units < base.units:
        left.append("shrunk_while_small")
        fall = f"fell from {base.units:,} to {result.units:,}"
        notes.append(f"An accepted small split may not shrink, and its count towards the floor {fall}.")
    over = {} if _adds_only_clean_rows(accept, change) else over_caps(accept, result)
    is_blameless = bool(over and base and change and _is_blameless(accept, result, base, change))
    if over and not is_blameless:
        left.append("surface")
        notes.append(f"Over what is accepted: {listing(over.values(), 4)}.")
    if left:
        return left, notes
    until = f" (until {accept.expires})" if accept.expires else ""
    notes = [f"Accepted{until}: {accept.reason}"]
    if is_blameless:
        notes.append(f"Over what is accepted, though this change makes it no worse: {listing(over.values(), 4)}.")
    return [], notes


def _adds_only_clean_rows(accept: Accept, change: Change | None) -> bool:
    """Say whether a change only adds rows that were tested against chance and passed. Caps then do not apply."""
    if accept.new_rows is None or change is None or change.since_baseline is None:
        return False
    return change.passed and change.added > 0 and not (change.removed or change.since_baseline.leaked_before)


def over_caps(accept: Accept, result: Result) -> dict[str, str]:
    """Map each failing probe that is over its cap to the words that say so."""
    sizes, over = _cue_sizes(result), {}
    for probe in dict.fromkeys(cell.probe for cell in result.failing_cells()):
        cap = accept.cues.get(probe, accept.cues.get("*"))
        if cap is None or sizes[probe] > cap:
            limit = "has no cap" if cap is None else f"is capped at {cap:g}"
            limit += ' by "*"' if cap is not None and probe not in accept.cues else ""
            over[probe] = f"{probe_in_words(probe)} (size {sizes[probe]:g}; `{probe}` {limit})"
    return over


def _is_blameless(accept: Accept, result: Result, base: Result, change: Change) -> bool:
    """Say whether a change is excused for probes over their caps: it mends the split, or they were over already.

    That needs a baseline, which then stops a cue from growing a few rows at a time.
    """
    if change.since_baseline is None or not (change.passed and change.added and base.failing_cells()):
        return False
    before, now = _cue_sizes(base), _cue_sizes(result)
    # Rounded, since in floats 0.59 - 0.56 is less than 0.03.
    mended = round(max(before[cell.probe] - now.get(cell.probe, 0.5) for cell in base.failing_cells()), 6)

    def is_excused(probe: str) -> bool:
        rise, cap = round(now[probe] - before.get(probe, 0.5), 6), accept.cap(probe)
        if (change.removed or change.counterweight) and mended >= _LEAST_MENDED and rise <= mended:
            return True  # Mending one cue has uncovered the next.
        was_over = before.get(probe, 0.5) > cap
        return was_over and (rise <= 0 or (not change.removed and now[probe] <= round(cap + _MARGIN_AT_500, 6)))

    return all(map(is_excused, over_caps(accept, result)))
