"""What to say about a mended copy, and about a worklist."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from floor_gate.core.remarks import Place
from floor_gate.core.text import listing, plural, quote
from floor_gate.explain.model import shown_size
from floor_gate.fixing.candidates.old_cue import MOST_GAIN
from floor_gate.fixing.candidates.screening import set_aside_in_words
from floor_gate.fixing.effects import Edit
from floor_gate.fixing.mends.plan import KEYS
from floor_gate.fixing.mends.registry import SUBJECTS
from floor_gate.fixing.result import Fix, Fixed, LeftAlone, MadeMend
from floor_gate.fixing.review_sheet import REJECT, REVIEWER, SheetLine
from floor_gate.fixing.worklist.lines import WorkLine
from floor_gate.fixing.writer import WriterUsage
from floor_gate.gate.report import SplitReport
from floor_gate.render.advice import (
    copy_name,
    needs_other_rows,
    needs_rewording,
    way_to_balance_rows,
    way_to_drop_new_rows,
    way_to_fix,
    what_is_counted,
    worklist_command,
)
from floor_gate.render.blocks import Block, Grid, Heading, Line, Title, Tone, section
from floor_gate.render.narrative import (
    MOST_FINDINGS,
    blind_line,
    diagnosis,
    diagnosis_with_outlook,
    finding_item,
    size_of,
    title_of,
    verdict,
)

_MOST_PLACES = 5
_HOW_TO_REVIEW = "Write reject in `verdict` to undo a change, or your own text in `instead`."
_EFFECTS: dict[str, tuple[str, Tone]] = {
    "helped": ("lowered a cue", "plain"),
    "no_help": ("lowered no cue", "plain"),
    "ambiguous": ("gave a text the wording of one with another label", "bad"),
    "new_cue": ("made a new cue, which the edited split failed on", "bad"),
}


def fix_blocks(fixed: Fixed, report: SplitReport, flags: str = "", usage: WriterUsage | None = None) -> Iterator[Block]:
    """Describe a mended copy. `flags` are those that a further round has to be given again."""
    fix, result = fixed.fix, fixed.target.whole.outcome.result
    changed = any(line.verdict != REJECT for line in fix.changes)
    yield fix_title(fixed, report, changed)
    kept = f"The copy keeps all {fix.rows:,} rows" if changed else "Nothing was changed in the copy"
    what = " the gate" if report.decision else ""
    waiver = ", under its `accept`" if report.decision and report.decision.waiver == "accept" else ""
    start = f"{kept}, and it" if fix.written else "No copy was written. It"
    if fixed.target.is_met and fix.guesser and fix.guesser.old_cue_remains:
        yield Line(f"{start} passes{what or ' the probes'}{waiver}, but the old cue is still there.")
        yield Line(
            f"A guesser that learnt from the source still scores {fix.guesser.from_source:.1%} on "
            f"{'the new rows' if report.decision else 'it'}, over {MOST_GAIN * 100:.0f} points above chance. "
            "So could any model that has seen the source.",
            "bad",
        )
    else:
        yield Line(f"{start} {'passes' if fix.passes else 'does not pass'}{what}{waiver}.")
    if blind := blind_line(result):
        yield Line(blind)
    if result.passes and result.blind_score and fix.guesser and fix.guesser.after > result.blind_score.upper:
        said = f"But an independent guesser scores {fix.guesser.after:.1%}, over the probes' bound, so the copy is"
        yield Line(f"{said} easier to guess than its pass suggests. Give more candidates, and more varied ones.", "bad")
    yield from (Line(f"Wrote {path}", "quiet") for path in fix.written)
    if fix.review_sheet:
        yield Line(f"Wrote {fix.review_sheet}, which lists every change", "quiet")
    if fix.origin_file:
        yield Line(f"Wrote {fix.origin_file}, which records the mended rows for the certificate", "quiet")
    if fix.wanted_file:
        yield Line(f"Wrote {fix.wanted_file}, which asks for new answers to {plural(fix.wanted, 'question')}", "quiet")
    private = report.split.private
    if fix.edits:
        yield from section("Your edits", _of_edits(fix.edits, private))
    yield from section("Your review", _of_review(fix))
    places = None if private else fixed.target.whole.split.places
    if usage:
        yield from section("The writer", writer_lines(usage, fix))
    yield from section("The choice among candidates", _of_candidates(fix, places))
    yield from section("The mends", (line for mend in fix.mends for line in _of_mend(mend, places)))
    if fix.cues:
        yield Heading("The cues that it had, with their size (0.50 is chance)")
        sizes = [[shown_size(cue.before), shown_size(cue.after), cue.summary] for cue in fix.cues]
        yield Grid(["before", "now", "the cue, as it was"], sizes)
    if not fixed.target.is_met:
        yield from (Heading("What is left for a person"), Line(standing(report)))
        yield from map(finding_item, report.findings[:MOST_FINDINGS])
        yield from what_is_counted(report)
    yield from section("What to do next", _next_steps(fix, report, changed, flags))


def fix_title(fixed: Fixed, report: SplitReport, changed: bool) -> Title:
    passes, result = fixed.fix.passes, fixed.target.whole.outcome.result
    facts = f"{size_of(result)}, {result.method}"
    if passes == result.passes:  # Otherwise the gate has decided, and the status would seem to contradict it.
        facts += f", {result.status}"
    if passes:
        return Title(report.name, "FIXED" if changed else verdict(report)[0], "good", facts)
    return Title(report.name, "NOT FIXED", "bad", facts)


def fix_command(report: SplitReport, flags: str, stem: str, *more: str) -> str:
    """Return the command for a further round, whose copy is named after `stem`."""
    words = (report.arguments_with_base, flags, shlex.join(more), "--out", copy_name(stem, report))
    return " ".join(["floor-gate fix", *filter(None, words)])


def standing(report: SplitReport) -> str:
    """Say whether a split passes, or with a base whether the gate lets its change through, and if not, why."""
    if report.decision is None:
        return diagnosis_with_outlook(report)
    decision, change = report.decision, f"the change since {report.decision.base_ref}"
    if not decision.faults:
        return f"The gate lets {change} through."
    if report.decision.blamed_rows:
        return f"The gate finds a cue in {change}."
    return " ".join([diagnosis_with_outlook(report), *decision.notes])


def fix_json(fix: Fix, usage: WriterUsage | None = None, *, private: bool) -> dict[str, Any]:
    """Give a fix as JSON. A private split's mended rows are only counted, since they would hint at labels."""
    files = {"written", "review_sheet", "wanted_file", "origin_file"}
    return fix.model_dump(mode="json", include={"passes", "rows", "cues", "reviewed", "guesser", *files}) | {
        "replaced": fix.replaced.model_dump() | {"left": left_json(fix.replaced.left, private)},
        "wanted": fix.wanted,
        "writer": usage and usage.model_dump(),
        "mends": [
            {"name": mend.name, **_rows_json(mend.rows, private), "left": left_json(mend.left, private)}
            for mend in fix.mends
        ],
        "edits": [_edit_json(edit, private) for edit in fix.edits],
    }


def left_json(left: Sequence[LeftAlone], private: bool) -> list[dict[str, Any]]:
    return [{"reason": one.reason, **_rows_json(one.rows, private)} for one in left]


def _rows_json(rows: list[int], private: bool) -> dict[str, Any]:
    return {"count": len(rows)} if private else {"count": len(rows), "rows": rows}


def _edit_json(edit: Edit, private: bool) -> dict[str, Any]:
    shown = {} if private else {"file": edit.place.file, "line": edit.place.line, "text": edit.text}
    return shown | {"effect": edit.effect}


def worklist_blocks(lines: Sequence[WorkLine], report: SplitReport, path: Path) -> Iterator[Block]:
    """Describe a worklist, given the `lines` of one split."""
    yield title_of(report)
    dropping = [way_to_drop_new_rows(report)] if report.decision and report.decision.blamed_rows else []
    if not lines:
        if report.decision:
            yield Line(f"{standing(report)} {path} lists no text to reword.")
            yield from dropping
            return
        yield Line(f"{diagnosis(report)} No text carries a failing cue, so {path} lists none.")
        return
    needed = sum(line.needed for line in lines)
    aim = f" To balance the cues, change {needed:,}." if report.decision or needs_rewording(report) else ""
    yield Line(f"{path} lists {plural(len(lines), 'text')}, worst first.{aim}")
    rows = []
    for number, finding in enumerate(report.findings, 1):
        tasks = [task for line in lines for task in line.cues if task.finding == number]
        texts = sum(any(task.finding == number for task in line.cues) for line in lines)
        rows.append([f"{texts:,}", f"{tasks[0].to_balance if tasks else 0:,}", finding.summary])
    yield Grid(["texts", "to change", "cue"], rows)
    yield from what_is_counted(report)
    yield from section("What to do next", _as_alternatives([*_ways_to_use_a_worklist(report, path), *dropping]))


def _ways_to_use_a_worklist(report: SplitReport, path: Path) -> Iterator[Line]:
    mends = report.explanation.mends if report.explanation else []
    if mends:
        yield way_to_fix(report, mends, report.arguments_with_base)
    if needs_rewording(report):
        flags = f"--edits {shlex.quote(str(path))} --out {copy_name('edited', report)}"
        also = ", which also does that" if mends else ""
        yield Line(
            f"Edit `text` in the lines that are marked `needed`, then bring them back{also}:",
            command=f"floor-gate fix {report.arguments_with_base} {flags}",
        )
    elif needs_other_rows(report):
        yield Line(
            "Drop the rows that are marked `needed` from the data, or add rows as `do` says. Then test it again."
        )


def _as_alternatives(ways: Sequence[Line]) -> Iterator[Line]:
    """Word the ways as alternatives, since a worklist fits only the data that it was made from."""
    yield from ways[:1]
    yield from (replace(way, text=f"Or, {way.text[0].lower()}{way.text[1:]}") for way in ways[1:])


def worklist_json(lines: Sequence[WorkLine], path: Path) -> dict[str, Any]:
    return {"worklist": {"file": str(path), "texts": len(lines), "needed": sum(line.needed for line in lines)}}


def _of_edits(edits: Sequence[Edit], private: bool) -> Iterator[Line]:
    for effect, (said, tone) in _EFFECTS.items():
        if places := [edit.place for edit in edits if edit.effect == effect]:
            where = "" if private or effect == "helped" else _where(places)
            yield Line(f"{plural(len(places), 'edit')} {said}{where}.", tone)
    if rights := sum(edit.right_answer for edit in edits):
        yield Line(f"You reworded {plural(rights, 'right answer')}: check that each is still right.", "warn")
    rows = len({edit.place for edit in edits})
    yield Line(f"Check the labels of the {plural(rows, 'rewritten row')} again: no test here reads meaning.", "warn")


def review_counts(fix: Fix, subject: Callable[[SheetLine], object]) -> tuple[int, int]:
    """Count a review's rejections, and the reviewer's own texts. `subject` tells the lines of one row apart.

    The sheet also marks as rejected the line that an own text took the place of, but the reviewer did not.
    """
    rejected = Counter((line.row, subject(line)) for line in fix.changes if line.verdict == REJECT)
    standing_lines = (line for line in fix.changes if line.verdict != REJECT)
    own = Counter((line.row, subject(line)) for line in standing_lines if REVIEWER in line.source.split("; "))
    return (rejected - own).total(), own.total()


def _of_review(fix: Fix) -> Iterator[Line]:
    if fix.reviewed:
        rejected, own = review_counts(fix, lambda line: line.before)
        done = [f"undid {plural(rejected, 'rejected change')}"] if rejected else []
        done += [f"put in {plural(own, 'text')} of your own"] if own else []
        said = f"{', '.join(done).capitalize()}, and kept the others."
        yield Line(said if done else "Kept every change, since none was rejected.")
        if count := fix.reviewed.new_questions:
            yield Line(f"Made further changes in {plural(count, 'question')}, which `risk` marks as new.", "warn")


def _of_candidates(fix: Fix, places: Sequence[Place] | None) -> Iterator[Line]:
    replaced, guesser = fix.replaced, fix.guesser
    if guesser is None:
        return
    if replaced.removed:
        yield Line(f"Took out {plural(replaced.removed, 'surplus wrong option')}.")
    if replaced.texts:
        rights = f", {replaced.right_answers:,} of them right answers" if replaced.right_answers else ""
        yield Line(f"Replaced {plural(replaced.texts, 'text')} in {plural(replaced.questions, 'question')}{rights}.")
        yield Line(
            "No test here reads meaning: check that each new answer is as right, or as wrong, as it should be.", "warn"
        )
    elif not replaced.removed:
        yield Line("No text was replaced.")
    if counts := replaced.set_aside:
        yield Line(f"Set aside {plural(sum(counts.values()), 'candidate')}: {set_aside_in_words(counts)}.")
    for left in replaced.left:
        where = "" if places is None else _where([places[row] for row in left.rows])
        yield Line(f"Left {plural(len(left.rows), 'question')} whole, since {left.reason}{where}.", "warn")
    before, after, chance = (f"{share:.1%}" for share in (guesser.before, guesser.after, guesser.chance))
    yield Line(f"An independent guesser goes from {before} to {after}; chance is {chance}.")
    yield Line(f"Fitted to the source, it scores {guesser.from_source:.1%}.")


def _of_mend(mend: MadeMend, places: Sequence[Place] | None) -> Iterator[Line]:
    count, subject = len(mend.rows), SUBJECTS[mend.name]
    if count and mend.name == KEYS:
        yield Line(f"Reordered the options of {plural(count, 'question')}, to spread the right answers over the list.")
    elif count:
        yield Line(f"Evened out {subject} in {plural(count, 'row')}.")
    for left in mend.left:
        where = "" if places is None else _where([places[row] for row in left.rows])
        yield Line(f"Left {subject} alone in {plural(len(left.rows), 'row')}, since {left.reason}{where}.", "warn")


def _where(places: Sequence[Place]) -> str:
    return f" ({listing(dict.fromkeys(map(str, places)), _MOST_PLACES)})"


def _next_steps(fix: Fix, report: SplitReport, changed: bool, flags: str) -> Iterator[Line]:
    again = partial(fix_command, report, flags, "fixed")
    review = ["--review", fix.review_sheet] if fix.review_sheet and not report.split.private else []
    if fix.wanted_file:
        # A sheet that is brought back makes its changes final, so they would keep the wanted answers out.
        if review and not fix.reviewed and {line.row for line in fix.changes} & {line.row for line in fix.requests}:
            yield Line(
                f"Do not review {fix.review_sheet} yet: some of its changes must give way to new answers, so the next "
                "run chooses afresh. If you have, reject the wanted rows' lines too, and add it with --review.",
                "warn",
            )
            review = []
        elif review:
            yield Line(f"Review {fix.review_sheet}, from the top. {_HOW_TO_REVIEW}")
        yield Line(
            f"What is left needs new answers. Put one or more in `wrong` on each line of {fix.wanted_file}, as its "
            f"`ask` says, and choose again{', with both files' if review else ''}:",
            command=again(*review, "--candidates", fix.wanted_file),
        )
        return
    if any(warning.code == "cites_options" for warning in fix.warnings):
        yield Line("Bring the columns that the warnings name up to date with the changed options.", "warn")
    if not fix.passes and any(edit.effect == "new_cue" for edit in fix.edits):
        yield Line("Do not put this copy in place. Reword the edits that made a new cue, and run this again.")
        return
    if fix.guesser and fix.guesser.old_cue_remains:
        more = "Reject more lines of the sheet, or leave out --review" if fix.reviewed else "Give more candidates"
        yield Line(f"Do not put this copy in place. {more}, and run this again on the source.")
        return
    if review and (fix.reviewed.new_questions if fix.reviewed else fix.replaced.texts or fix.replaced.removed):
        yield Line(
            f"Review {'the new lines of ' if fix.reviewed else ''}{fix.review_sheet}, from the top. {_HOW_TO_REVIEW} "
            "If you did either, bring the sheet back:",
            command=again(*review),
        )
    if changed:
        yield Line(f"Look the copy over, and put it in place of {listing(report.split.files, 3)}.")
    if changed and fix.origin_file:
        yield Line(f"Keep {fix.origin_file}, and commit it with the data, so that a certificate says what was mended.")
    if needs_rewording(report) and not report.split.private:
        yield Line(
            f"{'Then list' if changed else 'List'} the texts to reword, with what to do to each:",
            command=worklist_command(report),
        )
    elif needs_other_rows(report):
        yield way_to_balance_rows(report)


_FAULTS = {
    "cut_off": "cut off",
    "empty": "empty",
    "held_key": "quoting the key",
    "not_json": "not the JSON that was asked for",
    "refused": "refused",
    "too_long": "far too long",
    "unanswered": "not given",
}


def writer_lines(usage: WriterUsage, fix: Fix, noun: str = "new answer") -> Iterator[Line]:
    """Say what the writer cost, and what came of it. `noun` names what it was asked to write."""
    if not (usage.requests or usage.reused):
        yield Line(f"No question was found that a {noun} would help, so nothing was sent.")
        return
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    counted = f", for {tokens}" if usage.input_tokens or usage.output_tokens else ""
    reused = f", and reused the replies to {usage.reused:,} from an earlier run" if usage.reused else ""
    yield Line(f"Made {plural(usage.requests, 'request')} to {usage.url}{counted}{reused}.")
    yield Line(
        f"{quote(usage.model)} replied about {plural(usage.questions, 'question')}. As the checker, "
        f"{quote(usage.checker)} judged {plural(usage.checked, noun)}, and vouched for {usage.vouched:,}."
    )
    if usage.set_aside:
        yield Line(f"Answers that were set aside unchecked: {set_aside_in_words(usage.set_aside)}.")
    if usage.skipped:
        faults = ", ".join(f"{count:,} {_FAULTS.get(fault, fault)}" for fault, count in usage.skipped.items())
        yield Line(f"Replies that were skipped: {faults}.", "warn")
    if usage.last_failure:
        yield Line(f"The last request that failed: {usage.last_failure}", "warn")
    if usage.at_limit and fix.wanted:
        yield Line("It stopped at --max-requests. Run it again with another --out, and it goes on from there.", "warn")
    elif fix.wanted:
        yield Line("It stopped, since asking again gained nothing. Another model may get further.", "warn")
    if usage.candidates_file:
        flag = f"--candidates {shlex.quote(usage.candidates_file)}"
        yield Line(f"Wrote {usage.candidates_file}. In place of the writer, `{flag}` gives the same copy.", "quiet")
    yield Line(f"The replies are kept in {usage.replies_folder}, so that none is paid for twice.", "quiet")
