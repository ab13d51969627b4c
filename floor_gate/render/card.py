"""A few lines on a split, for its dataset card or a paper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from floor_gate.certificates.document import CAVEAT
from floor_gate.core.text import plural
from floor_gate.explain.model import Majority
from floor_gate.gate.report import SplitReport
from floor_gate.render import markdown, narrative
from floor_gate.render.blocks import Block, Line, Title
from floor_gate.render.narrative import MOST_FINDINGS
from floor_gate.stats.methods.results import Result, wilson_interval
from floor_gate.version import __version__

_START, _END = b"<!-- floor-gate card -->\n", b"<!-- end of floor-gate card -->\n"
_TWO_SIDED_95 = 1.959963984540054


def card_blocks(report: SplitReport, verify: str) -> Iterator[Block]:
    """Yield what the card says of a split. `verify` is the command that checks the result against the data."""
    result = report.result
    assert result and report.explanation
    tested = f"tested by floor-gate {__version__} with the method {result.method}"
    facts = f"{narrative.size_of(result)}, {tested}{narrative.despite_strata(report)}."
    yield Title(f"Surface cues in {report.name}", narrative.verdict(report)[0], facts=facts)
    yield Line(_blind_score(result, report.explanation.majority))
    yield from map(Line, filter(None, [narrative.ceiling_line(result), narrative.origin_line(result)]))
    yield from narrative.majority_lines(report)
    yield Line(" ".join([narrative.diagnosis(report), *narrative.passing_caveats(result)]))
    if narrative.no_question_line(result):
        yield Line("No question was read, so cues in one were not tested.")
    if report.findings:
        count = len(report.findings)
        which = f"The first {MOST_FINDINGS} of its {plural(count, 'cue')}" if count > MOST_FINDINGS else "Its cues"
        yield Line(f"{which}, with {narrative.SCALE}:")
        yield from map(narrative.bare_item, report.findings[:MOST_FINDINGS])
    yield from (Line(line.text) for line in narrative.strata_lines(report))
    yield Line(f"{CAVEAT + ' ' if result.passes else ''}To verify the result on the data:", command=verify)


def card(blocks: Iterable[Block]) -> bytes:
    return _START + b"\n" + markdown.render(blocks).encode() + b"\n" + _END


def is_card(data: bytes) -> bool:
    """Say whether a file is a card and nothing else. One with text added around it must not be replaced."""
    return data.startswith(_START) and data.endswith(_END)


def _blind_score(result: Result, majority: Majority | None) -> str:
    if (blind := result.blind_score) is None:
        return f"It has no blind score under {result.method}."
    trials = majority.trials if majority else result.groups - result.repeats
    low, high = wilson_interval(blind.score, trials, _TWO_SIDED_95)
    measure = "" if result.has_options else ", averaged over the labels"
    return (
        f"Its blind score, the best that one of many guessers gets from the form of the text alone{measure}, is "
        f"{blind.score:.1%} (95% interval {low:.1%} to {high:.1%}); chance is {blind.chance:.1%}."
    )
