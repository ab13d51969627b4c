"""What to do next about a split that fails."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path, PurePath

from floor_gate.core.text import plural
from floor_gate.data.readers.compression import SUFFIX_PATTERN
from floor_gate.explain.model import ADD_QUESTIONS, DO_NOT_REWORD
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Line
from floor_gate.stats.methods.registry import METHODS
from floor_gate.stats.methods.results import Result
from floor_gate.stats.probes.registry import PROBES, is_of_order

_OTHER_REMEDIES = "For other remedies, see docs/mend.md#which-remedy in floor-gate."


def next_steps(report: SplitReport) -> Iterator[Line]:
    """Yield the one step that best suits a split that fails, and say where the others are."""
    result, decision = report.result, report.decision
    if result is None or not report.fails:
        return
    needs_upgrade = decision is not None and decision.needs_upgrade
    if report.change and not report.change.passed:
        yield from islice(_ways_to_mend_the_change(report), 1)
    elif not (result.passes or needs_upgrade):
        if result.too_repetitive and result.has_options and not result.question:
            yield Line("If the repeats are different questions with the same answers, name the `question` column.")
        yield from islice(_ways_to_mend(report, result), 1)
        yield from _way_to_declare(report, result)
    if needs_upgrade and not result.passes:
        yield _way_to_upgrade(report)
    said = [] if result.passes and not (report.change and report.change.cues) else [_OTHER_REMEDIES]
    if decision:
        how = 'set FLOOR_GATE_OVERRIDE="WHY" for the commit, or label the pull request floor-gate-override'
        said.append(f"If this one change must go in, {how}.")
    yield Line(" ".join(said), "quiet")


def _way_to_upgrade(report: SplitReport) -> Line:
    return Line(
        "Its `accept` has no baseline, and does not cover the rows that were already there. Record the committed rows "
        "and their cues (for a pull request, do that on the base branch, and merge it first):",
        command=f'floor-gate accept {report.split.arguments} --reason "WHY"',
    )


def _ways_to_mend_the_change(report: SplitReport) -> Iterator[Line]:
    """Yield the ways to get a blocked change through, the best first."""
    has_base = report.decision and report.decision.base_ref
    mends = report.explanation.mends if report.explanation and not report.split.accepted else []
    if has_base and report.candidate_flags:
        yield from way_to_choose(report, report.arguments_with_base)
    if mends and (len(report.findings) <= len(mends) or not has_base):
        yield way_to_fix(report, mends)
    if has_base and report.split.private:
        yield way_to_drop_new_rows(report)
    elif has_base:
        yield Line("List the change's texts to mend, with what to do to each:", command=worklist_command(report))


def way_to_drop_new_rows(report: SplitReport) -> Line:
    """Say how to drop the new rows that bring a cue or, if they are edits, how to undo them and keep the rows."""
    change, ref = report.change, report.decision and report.decision.base_ref
    if change and change.blames_edits and ref:
        command = shlex.join(["git", "checkout", "--patch", ref, "--", *report.split.files])
        return Line("To undo the edits that bring the cue, and keep their rows (git asks about each):", command=command)
    edits = " (an edited row counts as new)" if change and change.edited else ""
    command = f"floor-gate repair {report.arguments_with_base} --out {copy_name('repaired', report)}"
    return Line(f"To leave out the new rows that add to a cue{edits}, and keep the older ones:", command=command)


def _ways_to_mend(report: SplitReport, result: Result) -> Iterator[Line]:
    """Yield the remedies for a split that fails as a whole, the best first."""
    decision, base, arguments = report.decision, report.base, report.split.arguments
    grown = base is not None and base.items < result.items
    if grown and report.split.accepted and decision and decision.base_ref and {*decision.faults} <= {"surface"}:
        yield way_to_drop_new_rows(report)
    if decision and base and base.failing_cells() and not report.split.accepted:  # The change is not to blame.
        yield from _ways_to_accept(report, result)
    if not all(finding.from_repeats for finding in report.findings):
        yield from _ways_to_keep_every_row(report)
    if result.kept_passes and not (base and 2 * result.kept < base.units):  # That would be blocked.
        hint = " (with --base REF, it drops the rows added since that commit first)" if grown else ""
        command = f"floor-gate repair {arguments} --out {copy_name('repaired', report)}"
        which = "the repeats" if result.too_repetitive and result.kept == result.units else "rows"
        yield Line(f"Drop {which}, and write the subset that passes{hint}:", command=command)
    if report.findings and report.findings[0].from_repeats:
        yield Line("Keep each row once, and test the split again.")
    yield from _ways_to_accept(report, result)


def _ways_to_keep_every_row(report: SplitReport) -> Iterator[Line]:
    """Yield the remedies that drop no row, the best first. The last is true only if no other applies."""
    mends = report.explanation.mends if report.explanation else []
    if report.candidate_flags or not mends:  # A choice among candidates makes the mends too.
        yield from way_to_choose(report, report.split.arguments)
    if mends:
        yield way_to_fix(report, mends)
    if needs_rewording(report):
        yield _way_to_reword(report)
    if needs_other_rows(report):
        yield way_to_balance_rows(report)
    if any(finding.fix == ADD_QUESTIONS for finding in report.findings):
        yield Line("Add questions whose right answer has the other word, until neither word is right more often.")
    yield Line("Reorder the options by hand: `fix` cannot, since their order means something.")


def way_to_choose(report: SplitReport, arguments: str) -> Iterator[Line]:
    """Say how to choose among candidate answers, if the options have more cues than the mends can remove."""
    cues = [(cue.probe, cue.fix) for cue in (report.change.cues if report.change else [])]
    cues = cues or [(finding.probes[0], finding.fix) for finding in report.findings]
    mends = report.explanation.mends if report.explanation else []
    if report.split.private or not (report.result and report.result.has_options):
        return
    if len(cues) <= len(mends) or all(is_of_order(probe) or fix == ADD_QUESTIONS for probe, fix in cues):
        return
    if flags := report.candidate_flags:
        yield Line(
            "These columns look like further answers. If they are, choose among them, and keep every question:",
            command=f"floor-gate fix {arguments} {flags} --out {copy_name('fixed', report)}",
        )
    else:
        yield Line(
            "To keep every question, give `fix` more wrong answers to choose among. List those that need one:",
            command=f"floor-gate fix {arguments} --wanted {_unused('wanted')}.jsonl",
        )


def way_to_fix(report: SplitReport, mends: list[str], arguments: str | None = None) -> Line:
    command = f"floor-gate fix {arguments or report.split.arguments} --out {copy_name('fixed', report)}"
    return Line(f"Write a copy that keeps every row, and evens out {' and '.join(mends)}:", command=command)


def what_is_counted(report: SplitReport) -> Iterator[Line]:
    """Say which rows and cues a remedy counts, where the gate asks for more or less than the whole split's test."""
    decision = report.decision
    if decision and decision.blamed_rows:
        yield Line(f"The cues count only the {plural(decision.blamed_rows, 'row')} that the gate tested together.")
    elif report.split.accepted and report.findings:
        way = "" if decision else " To aim only at getting an uncommitted change through, add --base HEAD."
        said = "This counts every cue, those under the split's `accept` too, so the gate may ask for less."
        yield Line(said + way, "warn")


def needs_rewording(report: SplitReport) -> bool:
    """Say whether any cue is one that editing the texts can remove."""
    kept = (ADD_QUESTIONS, DO_NOT_REWORD)
    return not all(is_of_order(finding.probes[0]) or finding.fix.startswith(kept) for finding in report.findings)


def needs_other_rows(report: SplitReport) -> bool:
    """Say whether a cue is in texts that are labelled true or false, which must not be reworded."""
    return any(finding.fix.startswith(DO_NOT_REWORD) for finding in report.findings)


def way_to_balance_rows(report: SplitReport) -> Line:
    said = "Add rows of the other label that have the same cue, or drop rows that have it. Do not reword them"
    if report.split.private:
        return Line(f"{said}.")
    return Line(f"{said}. List the rows:", command=worklist_command(report, report.split.arguments))


def _way_to_reword(report: SplitReport) -> Line:
    arguments = report.split.arguments
    if report.split.private:
        return Line("See the rows, on your own machine:", command=f"floor-gate certify {arguments} --no-private")
    shown = f" ({report.written.page} shows those that leak most)" if report.written.page else ""
    command = worklist_command(report, arguments)
    return Line(f"List the texts to reword, with what to do to each{shown}:", command=command)


def copy_name(stem: str, report: SplitReport) -> str:
    """Suggest an unused name for `--out`: a file in the split's own format or, for several shards, a folder."""
    file = PurePath(report.split.files[0]).name if report.split.files and report.split.shards == 1 else ""
    suffix = re.search(rf"\.[A-Za-z]+({SUFFIX_PATTERN})?$", file)
    ending = suffix[0] if suffix else ""
    return _unused(stem, file) + ending


def worklist_command(report: SplitReport, arguments: str | None = None) -> str:
    return f"floor-gate report {arguments or report.arguments_with_base} --out {_unused('worklist')}.csv"


def _unused(stem: str, *others: str) -> str:
    """Number a stem until no file here starts with it, since a remedy overwrites nothing."""
    taken = {re.split("[.-]", name)[0] for name in (*others, *(path.name for path in Path().glob(f"{stem}*")))}
    return next(name for name in chain([stem], (f"{stem}{number}" for number in count(2))) if name not in taken)


def _ways_to_accept(report: SplitReport, result: Result) -> Iterator[Line]:
    faults = report.decision.faults if report.decision else []
    if "not_scorable" in result.reasons or {"shrunk_while_small", "redeclared"}.intersection(faults):
        return
    only_small = "source_below_floor" in result.reasons and not report.findings
    aim = "let it grow towards the floor" if only_small else "live with today's faults, and block only new ones"
    if named := report.split.arguments if report.decision else report.split.config_arguments:
        if report.decision is None and result.blind_score and not only_small:
            aim += " (this does not let through a change whose own rows bring in a cue)"
        yield Line(f"To {aim}:", command=f'floor-gate accept {named} --reason "WHY"')
    else:
        yield Line(f"To {aim}, set up the gate, which offers to accept the split as it is:", command="floor-gate init")


def _way_to_declare(report: SplitReport, result: Result) -> Iterator[Line]:
    """Suggest `intended`, if the main cue is something that a benchmark may be meant to test."""
    named = [finding for finding in report.findings if not finding.from_repeats]
    named = [finding for finding in named if not finding.fitted] or named
    if not named or "intended" not in METHODS[result.method].extra_keys:
        return
    if (probe := named[0].probes[0]) in PROBES and (subject := PROBES[probe].subject):
        yield Line(
            f"If {subject} is what it tests, say so in the config, with the words at stake: "
            f'intended = {{ probes = ["{probe}"], words = [...] }}. Commit that apart from any change to the data.',
            "quiet",
        )
