"""What `fix` does, from a parsed split to the saved copy, which keeps every row.

The steps change the copy in memory. Its files are written once, and read back before anything is saved.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from functools import partial
from pathlib import Path

from floor_gate.core.errors import RewriteError
from floor_gate.core.progress import Progress, silent
from floor_gate.data.load import Parsed
from floor_gate.fixing.attempt import Attempt
from floor_gate.fixing.candidates.old_cue import OldCueTest
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.wanted import wanted_bytes
from floor_gate.fixing.copy import Copy
from floor_gate.fixing.effects import cue_changes, leftovers
from floor_gate.fixing.outputs import Outputs
from floor_gate.fixing.result import Fix, Fixed, Reviewed
from floor_gate.fixing.review import Review, review_of
from floor_gate.fixing.review_sheet import PlacedLines, carried_over, for_review
from floor_gate.fixing.target import BaseCommit, target_of
from floor_gate.fixing.worklist.file import WorklistEdits

_GAIN = 0.95  # The writer is asked again only if a round cut the wanted questions, or the gap, to under this share.

_Steps = Callable[[CandidateOptions | None, Set[int]], Attempt]


def fix_split(
    parsed: Parsed,
    out: Path | None,
    edits: Mapping[int, str],
    base: BaseCommit | None = None,
    progress: Progress = silent,
    *,
    despite_columns: bool = False,
    candidates: CandidateOptions | None = None,
    wanted_out: Path | None = None,
    sheet: PlacedLines | None = None,
    config: Path | None = None,
) -> Fixed:
    """Put in the `edits` (new texts, by item), choose among candidates, make the mends and test the copy.

    `parsed` must have every column. With an `out`, the copy is saved there, with the review sheet and the wanted file,
    and its origin is recorded beside the `config`. The changes in an earlier `sheet` stand, unless they are rejected.
    """
    source, split = parsed.source, parsed.split
    outputs = Outputs(source, out, wanted_out, config)
    review = Review() if sheet is None else review_of(sheet, split)
    candidates = candidates or (CandidateOptions() if review.has_choices else None)
    first = target_of(source.declaration, split, base, progress)
    cue_test = OldCueTest(split, source.declaration)

    def steps(offered: CandidateOptions | None, refused: Set[int]) -> Attempt:
        unrelated = [*(offered.columns if offered else ()), *review.candidate_columns]
        copy = Copy(parsed, despite_columns=despite_columns, unrelated=unrelated, refused=refused)
        attempt = Attempt(copy, first, offered, base, outputs, progress, review, cue_test)
        attempt.put_in_edits(edits)
        attempt.put_in_review()
        attempt.choose_among_candidates()
        attempt.make_mends()
        attempt.test_old_cue()
        attempt.list_wanted()
        return attempt

    last, copy = _read_back(_asking_for_more(steps, candidates), steps)

    before, after = first.analysis, first.comparable_analysis(last.target)
    remarks = edits.remarks if isinstance(edits, WorklistEdits) else ()
    warnings = [*remarks, *last.copy.warnings(), *leftovers(before, after)]
    cues = [] if last.target is first else cue_changes(before, after)
    guesser = cue_test.scores(copy.split, last.old_cue) if last.old_cue else None
    changes, reviewed = last.copy.changes(), None
    if sheet is not None:
        changes = carried_over(changes, review.lines)
        reviewed = Reviewed.of(changes)
    if not source.declaration.private:
        changes = for_review(changes, copy.split)

    review_sheet = outputs.save_copy_and_sheet(copy.source, changes, partial(review_of, split=split))
    origin_file = outputs.save_origins(copy.split)
    wanted_file = outputs.save_wanted(wanted_bytes(last.wanted, split))
    fix = Fix(
        passes=last.passes,
        rows=len(set(split.rows.tolist())),
        mends=list(last.mends()),
        edits=last.edited,
        cues=cues,
        warnings=warnings,
        written=list(map(str, outputs.paths)),
        changes=changes,
        review_sheet=review_sheet,
        reviewed=reviewed,
        origin_file=origin_file,
        replaced=last.replacements(),
        guesser=guesser,
        requests=last.wanted,
        wanted_file=wanted_file,
    )
    return Fixed(fix, copy, last.target)


def _asking_for_more(steps: _Steps, candidates: CandidateOptions | None) -> Attempt:
    """Take the steps, and take them again with more candidates for as long as asking for those helps.

    Each attempt starts afresh, so that the same candidates give the same copy however they came.
    """
    last = steps(candidates, set())
    while candidates and candidates.ask and last.wanted and (more := candidates.ask(last.wanted)):
        candidates, earlier = candidates.with_more(more), last
        last = steps(candidates, set())
        if len(last.wanted) >= _GAIN * len(earlier.wanted) and last.target.gap >= _GAIN * earlier.target.gap:
            break
    return last


def _read_back(attempt: Attempt, steps: _Steps) -> tuple[Attempt, Parsed]:
    """Write the copy and read it back. If the file's format spoils some rows, start again and leave those alone."""
    refused: set[int] = set()
    while True:
        try:
            return attempt, attempt.read_back()
        except RewriteError as error:
            if not (spoilt := {change.row for change in attempt.copy.changes()}.intersection(error.rows)):
                raise
            refused |= spoilt
            attempt = steps(attempt.candidates, refused)
