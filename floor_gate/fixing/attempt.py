"""The steps by which `fix` changes a copy. The copy is tested again after each step that changed it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from floor_gate.core.errors import RewriteError
from floor_gate.core.progress import Progress
from floor_gate.core.split import Split
from floor_gate.data.load import Parsed
from floor_gate.fixing.candidates.old_cue import OldCue, OldCueTest
from floor_gate.fixing.candidates.reading import CandidateOptions
from floor_gate.fixing.candidates.replacing import ChoiceScope, Chooser
from floor_gate.fixing.candidates.wanted import Wanted, wanted_for
from floor_gate.fixing.copy import Copy, NewText
from floor_gate.fixing.effects import Edit, judged_edits
from floor_gate.fixing.mends.registry import SUBJECTS
from floor_gate.fixing.outputs import Outputs
from floor_gate.fixing.result import LeftAlone, MadeMend, Replacements
from floor_gate.fixing.review import Review
from floor_gate.fixing.review_sheet import BY_HAND, EVENED_OUT
from floor_gate.fixing.target import BaseCommit, Target, target_of

_MOST_ROUNDS = 3  # One cue can hide another, so the mended split is looked at again.
_REVIEWED = "the review has settled their order"
_UNWRITABLE = "the change could not be written back in the file's own form"


@dataclass
class Attempt:
    """A copy, its latest test, and what each step has done to it."""

    copy: Copy
    target: Target
    candidates: CandidateOptions | None
    base: BaseCommit | None
    outputs: Outputs
    progress: Progress
    review: Review
    cue_test: OldCueTest
    changed: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # Rows, by mend.
    left: dict[str, dict[int, str]] = field(default_factory=dict)  # By mend and row: why it was left alone.
    edited: list[Edit] = field(default_factory=list)
    scope: ChoiceScope | None = None  # Only if there were options to choose among.
    old_cue: OldCue | None = None
    wanted: list[Wanted] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        return self.target.is_met and not (self.old_cue and self.old_cue.remains)

    def put_in_edits(self, edits: Mapping[int, str]) -> None:
        """Put in the texts that a person reworded, by item, and judge each. Those that a review covers are left out."""
        rows, review = self.copy.split.rows, self.review
        edits = {at: text for at, text in edits.items() if at not in review.texts and review.allows(rows[at], text)}
        if edits:
            before = self.target
            self.copy.change({item: NewText(text, "worklist", BY_HAND) for item, text in edits.items()})
            self._test(self.copy.split)
            self.edited = judged_edits(before, self.target, edits)

    def put_in_review(self) -> None:
        """Make again each change of a review sheet that was not rejected."""
        if self.review.texts or self.review.orders:
            self.copy.change(self.review.texts, orders=self.review.orders)
            self._test(self.copy.split)

    def choose_among_candidates(self) -> None:
        """Put in the options that leave the split hardest to guess."""
        if self.candidates:
            before = self.copy.split
            chooser = Chooser(self.candidates, self.review, self.cue_test, self.base, self.progress)
            self.scope = chooser.put_in_choices(self.copy, self.target)
            if self.copy.split is not before:
                self._test(self.copy.split)

    def make_mends(self) -> None:
        """Make the mends that the failing cues call for."""
        for _ in range(_MOST_ROUNDS):
            if not self._mend():
                break

    def test_old_cue(self) -> None:
        """Try a guesser that was fitted to the source on the copy, or with a base on the rows of the change."""
        if self.scope:
            self.progress("running the independent guesser")
            rows = self.scope.rows if self.base else None
            was_chosen = bool(self.copy.replaced() or self.copy.removed())
            self.old_cue = self.cue_test.old_cue(self.copy.split, rows, was_chosen=was_chosen)

    def list_wanted(self) -> None:
        """If the copy still fails, find the questions that need a new candidate."""
        if not (self.candidates and self.scope and self.old_cue):
            return
        split, rows, offered = self.copy.split, self.scope.open_rows, self.candidates.candidates
        if not self.target.is_met:
            self.wanted = wanted_for(self.target.analysis, split, rows, offered)
        elif self.old_cue.remains:
            self.wanted = self.cue_test.wanted(split, self.old_cue, rows, offered)

    def read_back(self) -> Parsed:
        """Write the copy's bytes, and return what is read back from them. That may replace `target`."""
        found = self.copy.written()
        # A text with more or fewer lines moves the rows under it, and the findings must name the right lines.
        if found.split.remarks != self.copy.split.remarks or list(found.split.places) != list(self.copy.split.places):
            self._test(found.split)
        return found

    def _test(self, split: Split) -> None:
        """Test the copy, under the paths that it will have."""
        moved = replace(self.outputs.renamed(split), origins=self.copy.origins())
        self.target = target_of(self.copy.declaration, moved, self.base, self.progress)

    def _mend(self) -> bool:
        """Make one round of mends, and say whether it changed anything."""
        split = self.target.whole.split
        spared = {at for at, item in enumerate(self.copy.source_items()) if item in self.review.unmended}

        def blocked() -> dict[int, str]:
            return self.copy.blocked_by_columns() | dict.fromkeys(self.review.rows, _REVIEWED)

        plans = list(self.target.plans(blocked, keep_rights=self.scope is not None, spared=spared))
        self.left |= {plan.name: plan.left for plan in plans}
        while any(plan.changes for plan in plans):
            texts: dict[int, NewText] = {}
            for plan in plans:
                for item, text in plan.texts.items():
                    before = f"{texts[item].why} and" if item in texts else EVENED_OUT
                    texts[item] = NewText(text, "fix", f"{before} {SUBJECTS[plan.name]}", same_meaning=True)
            try:
                self.copy.change(texts, orders={row: order for plan in plans for row, order in plan.orders.items()})
            except RewriteError as error:
                refused = set(error.rows)
                if not any(refused & plan.rows(split) for plan in plans):
                    raise
                for plan in plans:
                    self.left[plan.name] |= dict.fromkeys(refused & plan.rows(split), _UNWRITABLE)
                plans = [plan.without(split, refused) for plan in plans]
                continue
            for plan in plans:
                self.changed[plan.name] |= plan.rows(split)
            self._test(self.copy.split)
            return True
        return False

    def mends(self) -> Iterator[MadeMend]:
        """Report each mend that changed a row or left one alone."""
        for name, left in self.left.items():
            if self.changed[name] or left:
                yield MadeMend(name=name, rows=sorted(self.changed[name]), left=_by_reason(left))

    def replacements(self) -> Replacements:
        """Report what the choice among candidates did."""
        if self.scope is None:
            return Replacements()
        source, items = self.cue_test.source, self.copy.replaced()
        return Replacements(
            questions=len(set(source.rows[items].tolist())),
            texts=len(items),
            right_answers=int((source.labels[items] == 0).sum()),
            removed=len(self.copy.removed()),
            set_aside=self.scope.set_aside,
            left=_by_reason(self.scope.left),
        )


def _by_reason(left: Mapping[int, str]) -> list[LeftAlone]:
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, reason in sorted(left.items()):
        rows[reason].append(row)
    return [LeftAlone(reason=reason, rows=own) for reason, own in rows.items()]
