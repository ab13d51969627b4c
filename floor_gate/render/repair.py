"""What to say about a subset from `repair`, and about what a subset loses."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from floor_gate.core.text import listing, plural, quote
from floor_gate.fixing.subset.harness_ids import KeptIds
from floor_gate.fixing.subset.repair import Repair
from floor_gate.fixing.subset.retention import Agreement, Fidelity, StratumKept
from floor_gate.gate.report import SplitReport
from floor_gate.render.advice import what_is_counted, worklist_command
from floor_gate.render.blocks import Block, Grid, Heading, Item, Line, Title, section, span
from floor_gate.render.fix import standing
from floor_gate.render.narrative import MOST_FINDINGS, bare_item, verdict

_MOST_STRATA = 40


def repair_blocks(repair: Repair, report: SplitReport) -> Iterator[Block]:
    cues = map(bare_item, report.findings[:MOST_FINDINGS])
    if not repair.repaired:
        yield Title(report.name, "NOT REPAIRABLE", "bad", f"{repair.result.method}, {repair.result.status}")
        sets = " But no subset was found that passes with each set of twins kept together." * repair.breaks_sets
        yield Line(f"{standing(report)}{sets} Nothing was written.")
        yield from what_is_counted(report)
        yield from section("Cues", cues)
        if repair.worth_rewriting:
            yield from (Heading("The rows most worth rewriting"), Item("", examples=repair.worth_rewriting))
        return
    kept = len(repair.kept_rows)
    unchanged = verdict(report)[0] if report.decision else "CERTIFIED"
    yield Title(report.name, "REPAIRED" if repair.dropped else unchanged, "good", repair.result.method)
    outcome = "get through the gate" if report.decision and report.split.accepted else "pass"
    yield Line(f"Kept {kept:,} of {repair.rows:,} rows ({kept / repair.rows:.1%}), and they {outcome}.")
    if repair.new_rows is not None and repair.dropped:
        new, older = repair.new_rows_dropped, len(repair.dropped) - repair.new_rows_dropped
        yield Line(f"Dropped {new:,} of the {len(repair.new_rows):,} new or edited rows, and {older:,} of the older.")
    if repair.edited_rows_dropped:
        lost = plural(repair.edited_rows_dropped, "older row")
        yield Line(f"That loses {lost} that had only been edited. To lose none, undo the edits instead.", "warn")
    if repair.older_rows_blamed:
        left = plural(repair.older_rows_blamed, "committed row")
        yield Line(f"The cue was found in this change together with {left}, which the copy keeps.", "warn")
        if not report.split.private:
            yield Line("To list the texts to mend, those too:", command=worklist_command(report))
    yield from (Line(f"Wrote {path}", "quiet") for path in repair.written)
    yield from harness_lines(repair.kept_ids)
    if repair.dropped and len(repair.written) > 1:  # A list of row numbers is one file, and is no copy.
        yield Line(f"Look the copy over, and put it in place of {listing(report.split.files, 3)}.")
    yield from section("The cues that it had", cues)
    if report.decision and report.decision.blamed_rows:
        yield from what_is_counted(report)
    yield from retention_blocks(repair.strata, repair.fidelity)


def harness_lines(ids: KeptIds | None) -> Iterator[Line]:
    """Say how to use a file of ids, since neither harness complains of a list that does not fit its tasks."""
    if ids is None:
        return
    keeping = [name for name, kept in ids.tasks.items() if kept]
    empty = listing(quote(name) for name, kept in ids.tasks.items() if not kept)
    names = f"Rename {listing(map(quote, keeping), 3)} in the file if your tasks have other names"
    if ids.harness == "lm-eval":
        by_order = "their order in each task, from 0, so it must not filter or sort them"
        order = "their `doc_id`" if ids.id_column else by_order
        command = shlex.join(["lm_eval", "--tasks", ",".join(keeping), "--samples", ids.file])
        yield Line(
            f"Rows are named by {order}. {names}: a task that it lacks is run whole. The command clears the "
            "harness's cache of prompts, which cannot tell a subset from the whole task.",
            command=f"{command} --cache_requests delete --model MODEL",
        )
        if empty:
            yield Line(f"No row is kept of {empty}. Leave that out of --tasks, or all its rows are run.", "warn")
        return
    said = "Rows are named by their `id`, which the task must give its samples."
    said += f" {names}, and run them together." if len(ids.tasks) > 1 else ""
    yield Line(said, command=f"inspect eval TASKS --run-config {shlex.quote(ids.file)}")
    if empty:
        yield Line(f"No row is kept of {empty}, so Inspect runs none.", "warn")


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
