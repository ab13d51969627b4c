"""What to say about a copy with twins."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from floor_gate.core.text import listing, plural, quote
from floor_gate.fixing.result import Fix, Fixed
from floor_gate.fixing.twins.difficulty import MOST_EASIER
from floor_gate.fixing.twins.offers import WantedTwins
from floor_gate.fixing.twins.twinning import Twins
from floor_gate.fixing.writer import WriterUsage
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Block, Heading, Line, section
from floor_gate.render.fix import fix_command, fix_title, left_json, review_counts, standing, writer_lines
from floor_gate.render.narrative import MOST_FINDINGS, blind_line, finding_item


def twin_blocks(
    fixed: Fixed, twins: Twins, report: SplitReport, flags: str, usage: WriterUsage | None
) -> Iterator[Block]:
    """Describe a copy with twins. `flags` are those that a further round has to be given again."""
    fix, result = fixed.fix, fixed.target.whole.outcome.result
    yield fix_title(fixed, report, bool(twins.added))
    start = "The copy keeps" if fix.written else "No copy was written. It would keep"
    yield Line(f"{start} all {fix.rows:,} rows as they were, with {plural(twins.added, 'new twin')}.")
    yield Line(
        f"The most that any guesser can score without the question was {twins.ceiling_before:.1%}, "
        f"and is now {twins.ceiling_after:.1%}."
    )
    if blind := blind_line(result):
        yield Line(blind)
    files = (*fix.written, fix.review_sheet, fix.origin_file, fix.wanted_file)
    yield from (Line(f"Wrote {path}", "quiet") for path in files if path)
    yield from section("The twins", _of_twins(twins, fix, "option" if result.has_options else "label"))
    if usage:
        yield from section("The writer", writer_lines(usage, fix, "twin"))
    if not fixed.target.is_met:
        yield from (Heading("What is left"), Line(standing(report)))
        yield from map(finding_item, report.findings[:MOST_FINDINGS])
    yield from section("What to do next", _next_steps(fix, twins, report, flags))


def twins_json(twins: Twins, *, private: bool) -> dict[str, Any]:
    return twins.model_dump() | {"left": left_json(twins.left, private)}


def _of_twins(twins: Twins, fix: Fix, noun: str) -> Iterator[Line]:
    if twins.match_twins is not None:
        yield Line(
            f"The topic alone points to the right answer in {twins.match_originals:.0%} of the originals, and in "
            f"{twins.match_twins:.0%} of the twins."
        )
    if twins.too_easy:
        yield Line(
            f"The twins are over {MOST_EASIER * 100:.0f} points easier, so a model could answer them by their topic, "
            "and still guess the originals.",
            "bad",
        )
    if twins.missing:
        yield Line(f"There is no twin for {plural(twins.missing, f'wrong {noun}')}.", "warn")
    for left in twins.left:
        yield Line(f"Left out {plural(len(left.rows), 'question')}, each because {left.reason}.", "warn")
    for reason, count in twins.refused.items():
        yield Line(f"Set aside {plural(count, 'twin')}, each because {reason}.", "warn")
    if twins.blank_columns:
        columns = listing(map(quote, twins.blank_columns), 10)
        yield Line(f"Twins have nothing in {columns}, which may hold only for the originals.")
    if fix.reviewed:
        rejected, own = review_counts(fix, lambda line: line.right_now)
        put_in = f", and put in {plural(own, 'question')} of your own" if own else ""
        yield Line(f"Left out {plural(rejected, 'rejected twin')}{put_in}.")


def _next_steps(fix: Fix, twins: Twins, report: SplitReport, flags: str) -> Iterator[Line]:
    again = partial(fix_command, report, flags, "twinned")
    review = ["--review", fix.review_sheet] if fix.review_sheet and not report.split.private else []
    how_to_review = (
        f"Review {fix.review_sheet}: each twin must have its `right_now` as its only right answer. Write reject in "
        "`verdict`, or your own question in `instead`."
    )
    is_stuck = twins.too_easy and not twins.harder_wanted
    if is_stuck:
        yield Line(
            "No twin is replaced that the split already has, or that a reviewer kept. Run this on the originals alone, "
            "or reject the easy ones."
        )
    if fix.wanted_file and not is_stuck:
        if review:
            yield Line(how_to_review, "warn")
        missing = sum(len(line.twins) for line in fix.requests if isinstance(line, WantedTwins)) - twins.harder_wanted
        counts = (missing, "missing twin"), (twins.harder_wanted, "harder twin")
        yield Line(
            f"{fix.wanted_file} asks for {' and '.join(plural(count, noun) for count, noun in counts if count)}. "
            "Fill in each `question` that you can, as its `ask` says, and run this again on the source"
            f"{', with both files' if review else ''}:",
            command=again(*review, "--candidates", fix.wanted_file),
        )
    elif review:
        yield Line(f"{how_to_review} If you did either, bring the sheet back:", "warn", command=again(*review))
    if not (twins.added and fix.written):
        return
    put = f"the copy in place of {listing(report.split.files, 3)}, and commit {fix.origin_file} with it."
    if fix.passes:
        yield Line(f"Put {put}")
    elif _is_only_too_small(report) and not twins.too_easy:
        yield Line("To certify it, add more questions to the source, and give those twins too.")
        if report.decision is None:  # Otherwise the gate has already refused this copy.
            first = "" if report.split.accepted else "let the split grow with `floor-gate accept`. Then "
            yield Line(f"To use it until then, {first}put {put}")


def _is_only_too_small(report: SplitReport) -> bool:
    return report.result is not None and "source_below_floor" in report.result.reasons and not report.findings
