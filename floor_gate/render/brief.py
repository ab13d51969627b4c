"""What the hook prints: a line for a split that goes through, and no more than a screen for one that does not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from floor_gate.core.text import listing, plural
from floor_gate.gate.report import SplitReport
from floor_gate.render import changes, narrative
from floor_gate.render.blocks import Block, Item, Line, Title
from floor_gate.stats.methods.results import faults_in_words

_EXAMPLES, _MOST_NAMED = 3, 3


def in_brief(reports: Sequence[SplitReport], details: str) -> list[Block]:
    """Return the hook's output, with what is blocked last. `details` is the command that says more."""
    blocked = [report for report in reports if report.fails]
    blocks: list[Block] = [_one_line(report) for report in reports if not report.fails]
    if not blocked:
        return blocks
    first, *others = blocked
    blocks += _blocked(first)
    if others:
        blocks.append(Line(f"Also stopped: {listing((report.name for report in others), _MOST_NAMED)}.", "bad"))
    return [*blocks, Line("For all the details:", "quiet", details)]


def _one_line(report: SplitReport) -> Line:
    tag, tone = narrative.verdict(report)
    facts = [_size(report) or narrative.diagnosis(report).rstrip(".")]
    if report.result and report.result.blind_score:
        facts.append(f"blind score {narrative.score_of(report.result)}")
    if too_small := changes.is_too_small(report.change):
        facts.append("too few to test alone")
    if report.decision and report.decision.faults:
        facts.append(faults_in_words(report.decision.faults))
        facts += report.decision.notes[-1:]  # What let them through.
    if report.remarks:
        facts.append(plural(len(report.remarks), "warning"))
    if any(remark.code == "near_the_line" for remark in report.remarks):
        facts.append(f'near the line: to let it grow, run `{changes.renewal(report)} --reason "WHY"`')
    facts += [remark.message.rstrip(".") for remark in report.remarks if remark.code == "new_rows"]
    facts += [notice.rstrip(".") for notice in report.config_changes]
    if report.decision and report.decision.reason_to_renew:
        facts.append(_renewal_advice(report))
    if too_small and (cue := next(iter(changes.known_cues(report)), None)):
        places = listing(map(str, sorted(example.place for example in cue.changed_examples)), 2)
        facts.append(f"a known cue shows in {places}: {cue.summary}")
    return Line(f"{tag} {report.name}{narrative.despite_strata(report)}: {'; '.join(facts)}", tone)


def _renewal_advice(report: SplitReport) -> str:
    command = changes.renewal(report)
    if changes.leaked_before(report):
        return f"the rows outside its baseline have a cue: mend them, or accept them with `{command}`"
    return f"worth renewing with `{command}`"


def _blocked(report: SplitReport) -> Iterator[Block]:
    """Say why a split is blocked, with its first cue and the next step."""
    from floor_gate.render.advice import next_steps  # A passing commit has no use for it.

    result, change, decision = report.result, report.change, report.decision
    yield Title(report.name, *narrative.verdict(report), _size(report))
    if change and not change.passed:
        yield _shortened(changes.cue_items(change)[0])
        yield Line(changes.what_to_do(change))
    else:
        if not (result and result.passes):
            yield Line(narrative.diagnosis(report))
        if report.outlook and not report.findings:
            yield Line(report.outlook)
        yield from (Line(note, "bad") for note in (decision.notes if decision else ()))
        if report.findings:
            yield _shortened(narrative.finding_item(report.findings[0]))
        yield from narrative.strata_lines(report)
    yield from next_steps(report)


def _size(report: SplitReport) -> str:
    """Give the size of the change, or else that of the split, or "" if it has no result."""
    return changes.extent(report) or (narrative.size_of(report.result) if report.result else "")


def _shortened(item: Item) -> Item:
    return replace(item, examples=item.examples[:_EXAMPLES])
