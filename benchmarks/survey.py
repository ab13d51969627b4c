"""Every real benchmark under `gate-v1`, as the table of docs/survey.md."""

from __future__ import annotations

from benchmarks.real_data import DECLARED, load
from floor_gate.findings.pipeline import analyse
from floor_gate.reports.narrative import size_of


def row(name: str) -> list[str]:
    analysis = analyse(*load(name))
    result, cue = analysis.outcome.result, "none found"
    if analysis.cues:
        main = analysis.cues[0][0]
        what = f"texts that {main.record.describe(main.feature)}" if main.feature else f"`{main.probe}`"
        where = " within strata" if main.strata else ""
        cue = f"{'wording' if main.of_wording else what}{where}, {main.astar:.2f}"
    repairable = "too small" if "source_below_floor" in result.reasons else "no"
    if result.kept_passes:
        dropped = sum(len(drop.items) for drop in analysis.outcome.drops)
        repairable = f"yes, keeping {1 - dropped / result.items:.0%}" if dropped else "no need"
    return [name, size_of(result), f"`{result.status}`", f"{result.tests[0].p:g}", cue, repairable]


if __name__ == "__main__":
    print("| benchmark | size | status | p | main cue, A\\* | repairable |\n" + "|---" * 6 + "|")
    for name in DECLARED:
        print(f"| {' | '.join(row(name))} |", flush=True)
