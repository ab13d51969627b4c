"""What to say about a split: the verdict, the cues, and what to do next."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from floor_gate.base.compression import SUFFIX_PATTERN
from floor_gate.base.shares import percent
from floor_gate.base.text import plural
from floor_gate.findings.model import Finding
from floor_gate.findings.report import Examination, Failure, Skipped, SplitReport
from floor_gate.mends.names import SUBJECTS
from floor_gate.methods.registry import METHODS
from floor_gate.methods.results import WHOLE_SPLIT_VIEWS, Result
from floor_gate.probes.registry import PROBES
from floor_gate.reports.blocks import Block, Grid, Heading, Item, Line, Title, Tone
from floor_gate.reports.changes import change_blocks, upkeep_line
from floor_gate.splits.layouts import LAYOUTS

MOST_FINDINGS = 5
_TONES: dict[str, Tone] = {"serious": "bad", "moderate": "warn", "slight": "quiet"}
_FAULTS = {
    "surface": "leaks",
    "filter_reached_floor_with_cues": "leaks",
    "source_below_floor": "too small",
    "repeats": "too many repeats",
    "not_scorable": "cannot be scored",
    "filtered": "only a subset passes",
    "leaky_change": "the change leaks",
    "new_marker": "a new giveaway",
    "kept_below_floor": "too few rows are left once filtered",
    "held_out_probes": "leaks",
    "held_out_within_stratum": "leaks inside a stratum",
    "redeclared": "redeclared, so a person should look",
    "shrunk_below_half": "lost over half its rows",
    "shrunk_while_small": "too small, and shrinking",
}
_SUBJECTS_OF_BENCHMARKS = {"negation": "negation", "hedge": "hedging"}
_WAIVERS = {"accept": "ACCEPTED", "override": "OVERRIDDEN", "report": "REPORTED"}


def verdict(report: SplitReport) -> tuple[str, Tone]:
    if report.result is None and not (report.decision and report.decision.faults):
        return ("NOT CHECKED", "warn") if report.skipped else ("ERROR", "bad")
    if report.decision is None:
        assert report.result
        subset_only = report.result.status == "CERTIFIED" and not report.result.passes
        return (
            ("SUBSET CERTIFIED", "warn") if subset_only else (report.result.status, "bad" if report.fails else "good")
        )
    if report.decision.waiver:
        return _WAIVERS[report.decision.waiver], "warn"
    return ("BLOCKED", "bad") if report.decision.blocked else ("PASSED", "good")


def size_of(result: Result) -> str:
    return plural(result.groups if result.has_options else result.items, LAYOUTS[result.layout].noun)


def score_of(result: Result) -> str:
    blind = result.blind_score
    return f"{blind.score:.0%} (chance {blind.chance:.0%})" if blind else "-"


def _reads(probe: str) -> str:
    return PROBES[probe].reads if probe in PROBES else f"its matches of {probe}"


def _main_cue(result: Result, findings: Sequence[Finding]) -> str:
    """The first finding, or without any the largest probe that fails."""
    if findings:
        return f"{_reads(findings[0].probes[0])}, {findings[0].astar:.2f}"
    if result.passes or not (cells := result.failing_cells()):
        return "none"
    largest = max(cells, key=lambda cell: (cell.view in WHOLE_SPLIT_VIEWS, cell.astar))
    return f"{_reads(largest.probe)}, {largest.astar:.2f}"


def diagnosis(report: SplitReport) -> str:
    """The verdict in a sentence or two."""
    if isinstance(report.outcome, Failure):
        return report.outcome.message
    if isinstance(report.outcome, Skipped):
        return f"Not checked: {report.outcome.reason}."
    result = report.outcome.result
    if result.passes:
        if result.slight_cells():
            return "No cue in the surface of the text is large enough to block."
        return "No probe could read the labels from the surface of the text."
    said = []
    if "source_below_floor" in result.reasons:
        said.append(
            "The split is too small to tell whether it leaks."
            if not report.findings
            else "The split is too small to certify."
        )
    if "not_scorable" in result.reasons:
        said += [notice.message for notice in result.warnings if notice.code == "not_scorable"]
    if result.too_repetitive:
        most = METHODS[result.method].most_repeats
        said.append(f"{result.repeats:,} of its {result.groups:,} entries are repeats; at most {most:.0%} may be.")
    if report.findings:
        slight = all(finding.severity == "slight" for finding in report.findings)
        said.append(f"The labels can be read from the surface of the text{', though only slightly' if slight else ''}.")
    if result.kept_passes and result.kept == result.units:
        said.append("Without the repeats, it passes.")
    elif result.kept_passes and METHODS[result.method].weighs_classes and not result.has_options:
        said.append(f"A subset of about {min(result.kept / result.units, 0.99):.0%} of its size passes.")
    elif result.kept_passes:
        said.append(f"A subset with {result.kept:,} of its {result.units:,} {unit_name(result)} passes.")
    elif result.stopped_at_floor and "source_below_floor" not in result.reasons:
        said.append("Dropping rows does not fix it: the cues remain when no more rows can go.")
    elif result.rounds and "source_below_floor" not in result.reasons:
        said.append("No subset that passes was found.")
    return " ".join(said)


def blind_line(result: Result) -> str | None:
    """The first thing to read, under a method that has a blind score."""
    blind = result.blind_score
    if blind is None:
        return None
    measure = "" if result.has_options else " (averaged over the labels)"
    score, chance = percent(blind.score, blind.chance), percent(blind.chance, blind.score)
    said = f"Guessing from the form alone scores {score}{measure}; chance is {chance}."
    if result.failing_cells():
        return said
    if blind.score > blind.chance and not result.slight_cells():
        said += " The tests cannot tell that gap from luck, which favours the best of many probes."
    return f"{said} With 95% confidence, none of these probes scores over {math.ceil(round(100 * blind.upper, 6))}%."


def passing_caveats(result: Result) -> list[str]:
    """What a result lets through on purpose."""
    said = []
    if slight := [cell for cell in result.slight_cells() if result.passes]:
        cell = max(slight, key=lambda cell: cell.astar)
        shown = f"a text's label shows in {_reads(cell.probe)} (size {cell.astar:.3f})"
        said.append(f"A cue that is too small to block: {shown}.")
    if result.intended:
        said.append(f"Intended, and so not tested: {result.intended.in_words()}.")
    return said


def faults_in_brief(examination: Examination) -> str:
    repeats = "It has too many repeats." if examination.result.too_repetitive else None
    return " ".join(filter(None, [examination.outlook, repeats, *(f.summary for f in examination.findings[:1])]))


def unit_name(result: Result) -> str:
    return f"{LAYOUTS[result.layout].noun}s" if result.has_options else METHODS[result.method].labelled_units


def next_steps(report: SplitReport) -> Iterator[Line]:
    if report.result is None or not report.fails:
        return
    if report.change and not report.change.passed:
        if report.examination and report.examination.mends:
            yield way_to_fix(report, report.examination.mends)
    elif not report.result.passes:
        yield from _ways_to_mend(report, report.result)
        yield from _ways_to_accept(report, report.result)
        yield from _way_to_declare(report, report.result)
    if report.decision:
        how = 'pass --override "WHY" (for a commit, set FLOOR_GATE_OVERRIDE; in a pull request, use its label)'
        yield Line(f"If this one change must go in, {how}.", "quiet")


def _ways_to_mend(report: SplitReport, result: Result) -> Iterator[Line]:
    if result.too_repetitive and result.has_options and not report.split.has_question:
        yield Line("If the repeats are different questions with the same answers, name the `question` column.")
    arguments = report.split.arguments
    mends = report.examination.mends if report.examination else []
    if mends:
        yield way_to_fix(report, mends)
    if needs_rewording(report):
        yield _way_to_reword(report)
    elif report.findings and not mends:
        yield Line("Reorder the options by hand: `fix` cannot, since their order means something.")
    if result.kept_passes:
        grown = report.base is not None and report.base.items < result.items
        hint = " (with --base REF, it drops the rows added since that commit first)" if grown else ""
        command = f"floor-gate repair {arguments} --out {copy_name('repaired', report)}"
        yield Line(
            f"{'Or drop' if mends or report.findings else 'Drop'} rows, and write the subset that passes{hint}:",
            command=command,
        )


def way_to_fix(report: SplitReport, mends: list[str]) -> Line:
    subjects = " and ".join(SUBJECTS[name] for name in mends)
    command = f"floor-gate fix {report.split.arguments} --out {copy_name('fixed', report)}"
    return Line(f"Write a copy that keeps every row, and evens out {subjects}:", command=command)


def beside_accept(report: SplitReport) -> Iterator[Line]:
    """The remedies aim at a split with no cue, which is more than the gate asks of an accepted one."""
    if report.split.accepted:
        yield Line(
            "This counts every cue, those under the split's `accept` too, so the gate may ask for less. "
            "To see whether a change in the work tree would go through, and which of its rows to mend:",
            "warn",
            "floor-gate check",
        )


def needs_rewording(report: SplitReport) -> bool:
    return any(finding.probes[0] != "position" for finding in report.findings)


def _way_to_reword(report: SplitReport) -> Line:
    arguments = report.split.arguments
    if report.split.private:
        return Line("See the rows, on your own machine:", command=f"floor-gate certify {arguments} --no-private")
    shown = f" ({report.written.page} shows those that leak most)" if report.written.page else ""
    command = f"floor-gate report {arguments} --out worklist.csv"
    return Line(f"List the texts to reword, with what to do to each{shown}:", command=command)


def copy_name(stem: str, report: SplitReport) -> str:
    """For `--out`: in the format of the split's file and never that file itself, or for several shards a folder."""
    file = PurePath(report.split.files[0]).name if report.split.files and report.split.shards == 1 else ""
    suffix = re.search(rf"\.[A-Za-z]+({SUFFIX_PATTERN})?$", file)
    ending = suffix[0] if suffix else ""
    return f"{stem}-again{ending}" if file == stem + ending else stem + ending


def _ways_to_accept(report: SplitReport, result: Result) -> Iterator[Line]:
    faults = report.decision.faults if report.decision else []
    if "not_scorable" in result.reasons or {"shrunk_while_small", "redeclared"}.intersection(faults):
        return
    if report.judgement and report.judgement.new_markers:
        yield Line("This change brings in a new giveaway, which `accept` does not cover.")
        return
    only_small = "source_below_floor" in result.reasons and not report.findings
    aim = "let it grow towards the floor" if only_small else "live with today's faults, and block only new ones"
    if named := report.split.arguments if report.decision else report.split.config_arguments:
        yield Line(f"To {aim}:", command=f'floor-gate accept {named} --reason "WHY"')
    else:
        yield Line(f"To {aim}, set up the gate, which offers to accept the split as it is:", command="floor-gate init")


def _way_to_declare(report: SplitReport, result: Result) -> Iterator[Line]:
    if not report.findings or "intended" not in METHODS[result.method].extra_keys:
        return
    if (probe := report.findings[0].probes[0]) in _SUBJECTS_OF_BENCHMARKS:
        yield Line(
            f'If {_SUBJECTS_OF_BENCHMARKS[probe]} is what it tests, name the probe "{probe}" and its words under '
            "`intended`. Commit that apart from any change to the data.",
            "quiet",
        )


def finding_item(finding: Finding) -> Item:
    lead, examples = "", finding.examples
    if finding.changed:
        lead = f"{plural(finding.changed, 'changed row')} {'adds' if finding.changed == 1 else 'add'} to it:"
        examples = finding.changed_examples[:5]
    elif finding.changed == 0:
        lead = "No changed row adds to it. It shows most in:"
    tag = (
        f"{finding.severity} {finding.astar:.3f}" if finding.astar < 0.53 else f"{finding.severity} {finding.astar:.2f}"
    )
    return Item(finding.summary, tag, _TONES[finding.severity], lead, examples, finding.fix)


def title_of(report: SplitReport) -> Title:
    result, facts = report.result, []
    if result:
        facts = [size_of(result), result.method]
        if verdict(report)[0] != result.status:
            facts.append(result.status)
    faults = (report.decision.faults if report.decision else []) or (result.reasons if result else [])
    plain = "; ".join(dict.fromkeys(_FAULTS.get(fault, fault.replace("_", " ")) for fault in faults))
    return Title(report.name, *verdict(report), ": ".join(filter(None, [", ".join(facts), plain])))


def describe(report: SplitReport) -> list[Block]:
    blocks: list[Block] = [title_of(report), *(Line(notice, "warn") for notice in report.config_changes)]
    if report.result and (blind := blind_line(report.result)):
        blocks.insert(1, Line(blind))
    blocks[1:1] = change_blocks(report)
    blocks.append(Line(diagnosis(report)))
    if report.result:
        blocks += [Line(caveat, "warn") for caveat in passing_caveats(report.result)]
    if report.outlook:
        blocks.append(Line(report.outlook, "quiet" if report.result and report.result.passes else "plain"))
    if report.decision:
        blocks += [Line(note, "bad" if report.decision.blocked else "warn") for note in report.decision.notes]
    if report.findings:
        blocks.append(Heading("Cues, with their size (0.50 is chance, 1.00 gives every label away)"))
        brief = report.decision is not None and (
            report.decision.waiver == "accept" or report.decision.faults == ["leaky_change"]
        )
        for finding in report.findings[:MOST_FINDINGS]:
            item = finding_item(finding)
            blocks.append(Item(item.text, item.tag, item.tone) if brief else item)
        if len(report.findings) > MOST_FINDINGS:
            more = plural(len(report.findings) - MOST_FINDINGS, "smaller cue")
            blocks.append(Line(f"The report page and the JSON output also list {more}.", "quiet"))
    if steps := [*next_steps(report), *upkeep_line(report)]:
        blocks += [Heading("What to do next"), *steps]
    if report.written.certificate:
        blocks.append(
            Line(
                f"Certificate: {report.written.certificate} ({'signed' if report.written.signed else 'unsigned'})",
                "quiet",
            )
        )
    return blocks


def overview(reports: Sequence[SplitReport]) -> Grid:
    """Each split's size and cues, beside those at the base if any split differs from it."""
    compared = any(r.base and r.result and r.base.tests != r.result.tests for r in reports)

    scored = any(report.result and report.result.blind_score for report in reports)
    columns = ["size", "blind score", "main cue"] if scored else ["size", "main cue"]

    def facts(result: Result | None, findings: Sequence[Finding] = ()) -> list[str]:
        if result is None:
            return ["-" for _ in columns]
        known = {"size": size_of(result), "blind score": score_of(result), "main cue": _main_cue(result, findings)}
        return [known[column] for column in columns]

    def figures(report: SplitReport) -> list[str]:
        # The base has no findings, so beside it both sides go by their probes.
        return [*facts(report.base), *facts(report.result)] if compared else facts(report.result, report.findings)

    headers = [f"{column} {when}" for when in ("at base", "now") for column in columns] if compared else columns
    rows = [[report.name, verdict(report)[0], *figures(report)] for report in reports]
    return Grid(["split", "verdict", *headers], rows)
