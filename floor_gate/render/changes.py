"""What to say about the change to a split."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.text import listing, percent, plural
from floor_gate.explain.model import Example, Finding
from floor_gate.gate.decision import Change
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Block, Heading, Item, Line
from floor_gate.stats.probes.registry import is_of_order

_EXAMPLES = 5


def counts_of(change: Change) -> dict[str, int]:
    """Count a change's rows as a reader would, with an edited row neither added nor removed."""
    return {"added": change.added - change.edited, "edited": change.edited, "removed": change.removed - change.edited}


def extent(report: SplitReport) -> str | None:
    """Give the size of the change in words, such as "30 pairs added, 2 edited"."""
    if not (report.change and report.result):
        return None
    counts = [(count, what) for what, count in counts_of(report.change).items() if count]
    if not counts:
        return "no row changed"
    (first, what), *rest = counts
    noun = LAYOUTS[report.result.layout].noun
    return ", ".join([f"{plural(first, noun)} {what}", *(f"{count:,} {what}" for count, what in rest)])


def is_too_small(change: Change | None) -> bool:
    """Say whether a change adds rows, but too few for the change test."""
    return change is not None and change.added > 0 and change.passed and not change.tested


def known_cues(report: SplitReport) -> list[Finding]:
    """Return the split's cues that show in the changed rows, but no model's, which half of any rows favour by luck."""
    return [finding for finding in report.findings if finding.changed and not finding.fitted]


def changed_rows_of(finding: Finding) -> tuple[str, list[Example]]:
    """Say how many changed rows add to a finding, and return the first few."""
    said = f"{plural(finding.changed or 0, 'changed row')} {'adds' if finding.changed == 1 else 'add'} to it:"
    return said, finding.changed_examples[:_EXAMPLES]


def cue_items(change: Change) -> list[Item]:
    return [Item(cue.summary, "this change", "bad", "", cue.examples[:_EXAMPLES], cue.fix) for cue in change.cues]


def change_blocks(report: SplitReport) -> list[Block]:
    """Describe the change. These blocks go between a split's title and the description of the whole split."""
    change = report.change
    if change is None or not (change.added or change.removed):
        return []
    said = f"This change: {extent(report)}."
    before, now = (result.blind_score if result else None for result in (report.base, report.result))
    if before and now:
        said += f" The blind score goes from {percent(before.score, now.score)} to {percent(now.score, before.score)}."
    blocks: list[Block] = [Line(said)]
    if not change.passed:
        blocks += [*cue_items(change), Line(what_to_do(change))]
    elif is_too_small(change):
        blocks += _too_small(report, change)
    elif change.counterweight:
        blocks.append(Line("These rows lean against a cue of the split, which helps to balance it.", "quiet"))
    elif change.added:
        blocks.append(Line("These rows bring in no cue of their own.", "quiet"))
    return [*blocks, Heading("The whole split")]


def what_to_do(change: Change) -> str:
    files = listing(dict.fromkeys(example.place.file for cue in change.cues for example in cue.examples), 3)
    mend = "Reorder the options of" if all(is_of_order(cue.probe) for cue in change.cues) else "Mend"
    return f"{mend} all such rows{f' in {files}' if files else ''}, or leave them out. `accept` does not cover them."


def renewal_line(report: SplitReport) -> Iterator[Line]:
    if report.decision and report.decision.reason_to_renew:
        yield Line(f"{report.decision.reason_to_renew} To renew it:", "quiet", renewal(report))


def renewal(report: SplitReport) -> str:
    """Return the command that renews an `accept`. It has `--reason` if the rows to take in have a cue."""
    return f"floor-gate accept {report.split.arguments}" + (' --reason "WHY"' if leaked_before(report) else "")


def leaked_before(report: SplitReport) -> bool:
    """Say whether the rows outside its baseline had a cue without this change."""
    growth = report.change.since_baseline if report.change else None
    return growth is not None and growth.leaked_before


def _too_small(report: SplitReport, change: Change) -> Iterator[Block]:
    said = "The change is too small to test by itself."
    growth = change.since_baseline
    if growth and growth.tested:
        said += f" It was tested with the others since the split was accepted, {plural(growth.rows, 'row')} in all."
    yield Line(said, "quiet")
    for finding in known_cues(report):
        yield Item(finding.summary, "known cue", "warn", *changed_rows_of(finding))
