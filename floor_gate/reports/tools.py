"""What to say about a repair and an audit, and about what a subset loses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from floor_gate.base.text import listing
from floor_gate.findings.report import SplitReport
from floor_gate.remedies.repair import Repair
from floor_gate.reports.advice import what_is_counted
from floor_gate.reports.blocks import Block, Grid, Heading, Item, Line, Title, section
from floor_gate.reports.charts import Dot, Figure, dot_plot
from floor_gate.reports.fix import standing
from floor_gate.reports.narrative import MOST_FINDINGS, bare_item, verdict
from floor_gate.research.audit import Audit
from floor_gate.research.retention import Agreement, Fidelity, StratumKept

AUC_SCALE = "an AUC of 0.5 is chance, and 1 gets every label"
_MOST_STRATA = 40


def repair_blocks(repair: Repair, report: SplitReport) -> Iterator[Block]:
    cues = map(bare_item, report.findings[:MOST_FINDINGS])
    if not repair.repaired:
        yield Title(report.name, "NOT REPAIRABLE", "bad", f"{repair.result.method}, {repair.result.status}")
        yield Line(f"{standing(report)} Nothing was written.")
        yield from what_is_counted(report)
        yield from section("Cues", cues)
        if repair.worth_rewriting:
            yield from (Heading("The rows most worth rewriting"), Item("", examples=repair.worth_rewriting))
        return
    kept = len(repair.kept_rows)
    yield Title(
        report.name,
        "REPAIRED" if repair.dropped else verdict(report)[0] if report.decision else "CERTIFIED",
        "good",
        repair.result.method,
    )
    outcome = "have no cue beyond what is accepted" if report.decision and report.split.accepted else "pass"
    yield Line(f"Kept {kept:,} of {repair.rows:,} rows ({kept / repair.rows:.1%}), and they {outcome}.")
    if repair.new_rows is not None and repair.dropped:
        new, older = repair.new_rows_dropped, len(repair.dropped) - repair.new_rows_dropped
        yield Line(f"Dropped {new:,} of the {len(repair.new_rows):,} new or edited rows, and {older:,} of the older.")
    yield from (Line(f"Wrote {path}", "quiet") for path in repair.written)
    if repair.dropped and len(repair.written) > 1:  # A list of row numbers is one file, and is no copy.
        yield Line(f"Look the copy over, and put it in place of {listing(report.split.files, 3)}.")
    yield from section("The cues that it had", cues)
    yield from what_is_counted(report) if report.decision and report.decision.blamed_rows else ()
    yield from retention_blocks(repair.strata, repair.fidelity)


def audit_blocks(audits: Sequence[Audit]) -> Iterator[Block]:
    yield Title("Surface6 audit", facts=f"six readable features; {AUC_SCALE}")
    rows = [
        [
            a.name,
            f"{a.items:,}",
            f"{a.auc:.3f}",
            span(a.interval),
            f"{a.p:g}",
            f"{a.accuracy:.3f}",
            f"{a.majority_rate:.3f}",
        ]
        for a in audits
    ]
    yield Grid(["split", "texts", "AUC", "95% interval", "p", "accuracy", "majority rate"], rows)
    for audit in audits:
        if reader := audit.reader:
            said = (
                f"{audit.name}: the reader {reader.model} (sha256 {reader.sha256[:12]}) has an AUC of {reader.auc:.3f}"
            )
            yield Line(f"{said}, p = {reader.p:g}. It reads meaning too, so this changes no status.")
    yield Heading("A plain scikit-learn guesser, on characters and standing")
    yield Grid(["split", "score", "95% interval", "chance", "texts read"], list(map(_guesser_row, audits)))
    yield Heading("The AUC without each family or feature")
    if len(audits) == 1:
        changes = [[name, f"{area:.3f}", f"{area - audits[0].auc:+.3f}"] for name, area in audits[0].ablations.items()]
        yield Grid(["left out", "AUC", "change"], changes)
    else:
        rows = [[audit.name, *(f"{area:.3f}" for area in audit.ablations.values())] for audit in audits]
        yield Grid(["split", *audits[0].ablations], rows)


def _guesser_row(audit: Audit) -> list[str]:
    guess = audit.guesser
    spread = f"{guess.interval[0]:.1%} to {guess.interval[1]:.1%}"
    read = "all" if guess.texts == audit.items else f"a sample of {guess.texts:,}"
    return [audit.name, f"{guess.score:.1%}", spread, f"{guess.chance:.1%}", read]


def audit_figures(audits: Sequence[Audit]) -> Iterator[Figure]:
    dots = [Dot(audit.name, audit.auc, audit.interval, "hot" if audit.p < 0.05 else "cool") for audit in audits]
    yield Figure("AUC by split", dot_plot(dots, "AUC by split"), "Bands are 95% intervals; red is p < 0.05.")
    for audit in audits:
        dots = [Dot(name, area) for name, area in sorted(audit.ablations.items(), key=lambda entry: entry[1])]
        chart = dot_plot([Dot("nothing", audit.auc, audit.interval, "hot"), *dots], "Ablations")
        yield Figure(f"{audit.name}: AUC with each left out", chart)


def retention_blocks(strata: Sequence[StratumKept], fidelity: Fidelity | None) -> Iterator[Block]:
    if strata:
        rows = [
            [s.stratum, f"{s.rows:,}", f"{s.kept:,}", f"{s.rows - s.kept:,}", f"{s.kept / s.rows:.0%}"] for s in strata
        ]
        yield Heading("What each stratum lost" + (f" (the {_MOST_STRATA} worst)" if len(rows) > _MOST_STRATA else ""))
        yield Grid(["stratum", "rows", "kept", "lost", "share kept"], rows[:_MOST_STRATA])
    if fidelity:
        yield Heading("Do the models keep their order? (1 is the same order, and 0 is no likeness)")
        yield Line(
            f"Spearman's rho is {_agreement(fidelity.spearman)}, and Kendall's tau {_agreement(fidelity.kendall)}."
        )
        rows = [[model, f"{before:.3f}", f"{fidelity.after[model]:.3f}"] for model, before in fidelity.before.items()]
        yield Grid(["model", "accuracy before", "after"], rows)


def _agreement(agreement: Agreement) -> str:
    if agreement.value is None or agreement.random is None:
        return "undefined, since the models tie"
    return f"{agreement.value:.3f} (random subsets of this size: {span(agreement.random)})"


def span(interval: tuple[float, float], sign: str = "") -> str:
    return f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}"
