"""What to say about a subset from `repair` or `prune`, and about what it loses."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from floor_gate.base.text import listing, plural, quote
from floor_gate.data.kept_ids import KeptIds
from floor_gate.findings.report import SplitReport
from floor_gate.methods.results import faults_in_words
from floor_gate.remedies.repair import Repair
from floor_gate.reports.advice import what_is_counted, worklist_command
from floor_gate.reports.blocks import Block, Grid, Heading, Item, Line, Title, section
from floor_gate.reports.charts import Dot, Figure, curve, dot_plot
from floor_gate.reports.comparison import AUC_SCALE, span
from floor_gate.reports.fix import standing
from floor_gate.reports.narrative import MOST_FINDINGS, bare_item, verdict
from floor_gate.research.prune import RANDOM_SUBSETS, Classifier, CohortTest, Pruning
from floor_gate.research.retention import Agreement, Fidelity, StratumKept

_MOST_STRATA = 40
_SIGNIFICANT = 0.05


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
    yield from _harness_lines(repair.kept_ids)
    if repair.dropped and len(repair.written) > 1:  # A list of row numbers is one file, and is no copy.
        yield Line(f"Look the copy over, and put it in place of {listing(report.split.files, 3)}.")
    yield from section("The cues that it had", cues)
    yield from what_is_counted(report) if report.decision and report.decision.blamed_rows else ()
    yield from retention_blocks(repair.strata, repair.fidelity)


def _harness_lines(ids: KeptIds | None) -> Iterator[Line]:
    """How to use the file. Neither harness complains of a list that does not fit its tasks."""
    if ids is None:
        return
    keeping = [name for name, kept in ids.tasks.items() if kept]
    empty = listing(quote(name) for name, kept in ids.tasks.items() if not kept)
    names = f"Rename {listing(map(quote, keeping), 3)} in the file if your tasks have other names"
    if ids.harness == "lm-eval":
        order = (
            "their `doc_id`"
            if ids.id_column
            else "their order in each task, from 0, so it must not filter or sort them"
        )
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


def prune_blocks(pruning: Pruning) -> Iterator[Block]:
    facts = f"Audit-Prune, strategy {pruning.strategy}, AUC {pruning.auc_before:.3f} before; {AUC_SCALE}"
    yield Title(pruning.name, facts=facts)
    if pruning.kept is None:
        lowest = min(area for _, area in pruning.path)
        yield Line(
            f"No subset reached an AUC of {pruning.theta:g}; the lowest seen was {lowest:.3f}. Raise --theta.", "bad"
        )
    else:
        yield Line(
            f"Kept {pruning.kept:,} of {pruning.pairs:,} pairs. Their AUC is {pruning.auc:.3f}, and "
            f"{pruning.fresh_auc:.3f} on ten fresh fold assignments."
        )
        reasons = f" ({faults_in_words(pruning.gate_reasons)}). Pruning sees six cues only; `repair` aims at the gate"
        passed = pruning.gate_status == "CERTIFIED"
        yield Line(
            f"Under {pruning.gate_method} the subset is {pruning.gate_status}{'' if passed else reasons}.",
            "good" if passed else "warn",
        )
    yield from (Line(f"Wrote {path}", "quiet") for path in pruning.written)
    yield from _harness_lines(pruning.kept_ids)
    if pruning.sweep:
        rows = [
            [
                f"{p.theta:.2f}",
                *([f"{p.kept:,}", f"{p.auc:.3f}", f"{p.fresh_auc:.3f}"] if p.kept else ["not reached", "-", "-"]),
            ]
            for p in pruning.sweep
        ]
        yield from (Heading("Sweep"), Grid(["theta", "pairs kept", "AUC", "fresh AUC"], rows))
    yield from retention_blocks(pruning.strata, pruning.fidelity)
    if pruning.cohort:
        yield from _cohort_blocks(pruning.cohort)


def prune_figures(pruning: Pruning) -> Iterator[Figure]:
    points = [(float(pruning.pairs - size), area) for size, area in pruning.path]
    yield Figure(
        "AUC as pairs are removed", curve(points, "pairs removed", "AUC", (f"theta {pruning.theta:g}", pruning.theta))
    )
    if reached := [(point.theta, float(point.kept)) for point in pruning.sweep if point.kept]:
        yield Figure("Pairs kept at each theta", curve(reached, "theta", "Pairs kept"))
    for name, classifier in pruning.cohort.classifiers.items() if pruning.cohort else ():
        dots = [
            Dot("all pairs", classifier.all),
            Dot("random subsets", classifier.random_mean, (min(classifier.random), max(classifier.random))),
            Dot("kept pairs", classifier.kept, style="series0"),
        ]
        title = f"Paired accuracy on the cohort: {name}"
        yield Figure(title, dot_plot(dots, title), "By what it was fitted to. The band spans the random subsets.")


def _cohort_blocks(test: CohortTest) -> Iterator[Block]:
    yield Heading("Does cleaning help?")
    yield Line(
        f"How often a classifier picks the right answer in the cohort's {plural(test.pairs, 'pair')}, by what "
        "it was fitted to. Chance is 50%."
    )
    headers = ["features", "all pairs", "kept pairs", f"{RANDOM_SUBSETS} random subsets", "p", "cleaning"]
    yield Grid(headers, [[name, *_cohort_cells(classifier)] for name, classifier in test.classifiers.items()])
    reader = f" The reader is {test.model}." if test.model else ""
    yield Line(f"p is from McNemar's exact test of all pairs against the kept ones.{reader}", "quiet")
    if test.shared_pairs:
        yield Line(
            f"The split also holds {test.shared_pairs:,} of the cohort's pairs, so a classifier may have been fitted "
            "to them. Take them out of the cohort.",
            "warn",
        )


def _cohort_cells(classifier: Classifier) -> list[str]:
    random = f"{classifier.random_mean:.1%} ({min(classifier.random):.1%} to {max(classifier.random):.1%})"
    verdict = "helps" if classifier.only_kept > classifier.only_all else "hurts"
    clear = classifier.p < _SIGNIFICANT
    return [
        f"{classifier.all:.1%}",
        f"{classifier.kept:.1%}",
        random,
        f"{classifier.p:.2g}",
        verdict if clear else "unclear",
    ]
