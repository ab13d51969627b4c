"""What to say about a split's strata, and about its commonest label."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.base.text import listing, quote
from floor_gate.findings.report import SplitReport
from floor_gate.methods.stratum_score import StratumScore
from floor_gate.probes.registry import probe_in_words
from floor_gate.reports.blocks import Line

_MOST_NAMED = 3


def majority_lines(report: SplitReport) -> Iterator[Line]:
    if report.explanation and (majority := report.explanation.majority):
        label = "" if majority.label is None else f", {quote(majority.label, 30)},"
        said = f"Always giving the commonest label{label} is right in {majority.share:.0%} of the rows"
        averaged = report.result and report.result.blind_score
        yield Line(said + (", though averaged over the labels it scores chance." if averaged else "."))


def strata_lines(report: SplitReport) -> Iterator[Line]:
    """Name the strata that leak most. Where none was tested alone, as in the hook, name those that failed the split."""
    strata = report.by_stratum
    tested = [stratum for stratum in strata if stratum.leaks is not None]
    untested = f" {len(strata) - len(tested):,} more could not be tested alone." if len(tested) < len(strata) else ""
    if leaking := [stratum for stratum in tested if stratum.leaks]:
        count = f"{len(leaking):,} of {len(tested):,} strata {'leaks' if len(leaking) == 1 else 'leak'}"
        yield Line(f"Tested alone, {count}: {listing(map(_described, leaking), _MOST_NAMED)}.{untested}", "warn")
    elif len(tested) > 1:
        said = f"Tested alone, none of {len(tested):,} strata is shown to leak; a small one can hide a cue."
        yield Line(said + untested, "quiet")
    elif report.result and not report.result.passes and not strata:
        cells = sorted(report.result.failing_cells(), key=lambda cell: -cell.astar)
        if names := dict.fromkeys(quote(c.stratum, 40) for c in cells if c.stratum and c.view == "worst_stratum"):
            yield Line(f"The strata in which a cue is surest: {listing(names, _MOST_NAMED)}.", "warn")


def _described(stratum: StratumScore) -> str:
    cue = f"; {probe_in_words(stratum.cue)}" if stratum.cue else ""
    return f"{quote(stratum.name, 40)} (blind score {stratum.score:.0%}, chance {stratum.chance:.0%}{cue})"
