"""Selecting a twin for each option that lacks one, from those on offer and those that a writer is asked for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from floor_gate.fixing.review_sheet import KEEP, REJECT
from floor_gate.fixing.twins.difficulty import Difficulty
from floor_gate.fixing.twins.offers import Twin, WantedTwin, WantedTwins, fault_of
from floor_gate.fixing.twins.originals import Questions, Slot, wording
from floor_gate.fixing.twins.writer import check_twins, write_twins
from floor_gate.fixing.writer import Writer

_MOST_TRIES = 3  # The writer is asked about one option at most so often.
_NO_MORE_TRIES = 100  # The count for an option whose twin a reviewer has kept, so that no other is asked for.
_ASK = (
    "In `twins`, give each option a new question for which it is the only right answer, and repeat the entry for a "
    "second. Keep the subject and most of the wording, avoid words that go with that option, and bring in things that "
    "go with the others. Leave it blank rather than force one."
)


class Selection:
    """The alternatives for each option. A written one is checked only once it is chosen, which saves requests."""

    def __init__(self, questions: Questions, difficulty: Difficulty) -> None:
        self._questions, self._difficulty = questions, difficulty
        self._offers: dict[Slot, list[Twin]] = {
            (one.row, option): [] for one in questions.originals for option in one.options if option in one.lacking
        }
        self._seen: set[tuple[Slot, str]] = set()  # With the `wording` of each twin that was ever offered.
        self._unchecked: set[Twin] = set()
        self._tries: Counter[Slot] = Counter()
        self._reviewed: dict[Slot, tuple[Twin, str]] = {}  # The twins of a review sheet, with their verdicts.
        self.refused: Counter[str] = Counter()  # The twins that were set aside, counted by reason.
        self.chosen: list[Twin] = []

    def put_in_review(self, verdicts: Sequence[tuple[Twin, str]]) -> None:
        """Let a sheet's twins stand, and bar the rejected ones. One with no verdict gives way if they are too easy."""
        self._reviewed = {twin.slot: (twin, verdict) for twin, verdict in verdicts if verdict != REJECT}
        self._tries.update({slot: _NO_MORE_TRIES for slot, (_, verdict) in self._reviewed.items() if verdict})
        self.offer(twin for twin, _ in self._reviewed.values())
        for twin, _ in verdicts:
            self._questions.by_row[twin.row].in_set.add(wording(twin.question))
            self._seen.add((twin.slot, wording(twin.question)))

    def offer(self, twins: Iterable[Twin], *, unchecked: bool = False) -> None:
        """Take in more alternatives, and choose again. A question that is offered for two options fits neither."""
        fresh = {}
        for twin in twins:
            if twin.slot in self._offers and (seen := (twin.slot, wording(twin.question))) not in self._seen:
                self._seen.add(seen)
                fresh[twin] = seen[1]
        usable = []
        for twin, words in fresh.items():
            original = self._questions.by_row[twin.row]
            is_shared = sum(((twin.row, option), words) in self._seen for option in original.lacking) > 1
            if fault := "it is offered for two options" if is_shared else fault_of(twin, original):
                self.refused[fault] += 1
            else:
                original.in_set.add(words)
                self._offers[twin.slot].append(twin)
                usable.append(twin)
        self._unchecked.update(usable if unchecked else ())
        self._difficulty.measure(usable)
        self._choose()

    def refuse(self, twins: Collection[Twin], reason: str) -> None:
        """Take these alternatives out, and choose again."""
        for twin in twins:
            self._offers[twin.slot].remove(twin)
            self.refused[reason] += 1
        self._choose()

    def ask(self, writer: Writer) -> None:
        """Ask the writer for the twins that are missing or too easy, for as long as that brings any in."""
        while wanted := self.wanted(_MOST_TRIES):
            before = set(self.chosen)
            written = write_twins(writer, wanted, self._questions)
            answered = {twin.slot for twin in written}
            for slot in ((one.row, twin.option) for one in wanted for twin in one.twins):
                self._tries[slot] += 1 if slot in answered else _MOST_TRIES
            self.offer(written, unchecked=True)
            self._vet(writer)
            if before == set(self.chosen):
                break
        # Without the unchecked ones, the choice is the one that the file of vetted twins will give.
        for twins in self._offers.values():
            twins[:] = [twin for twin in twins if twin not in self._unchecked]
        self._choose()

    @property
    def missing(self) -> list[Slot]:
        return [slot for slot, twins in self._offers.items() if not twins]

    def wanted(self, most_tries: int = _NO_MORE_TRIES) -> list[WantedTwins]:
        """List the options that have no twin, and the fewest that need a harder one."""
        harder = {twin.slot for twin in self._difficulty.to_harden(self.chosen, self._tries)}
        by_row: defaultdict[int, list[WantedTwin]] = defaultdict(list)
        for (row, option), twins in self._offers.items():
            if ((row, option) in harder or not twins) and self._tries[row, option] < most_tries:
                by_row[row].append(WantedTwin(option=option, too_easy=[twin.question for twin in twins]))
        return [self._line(row, twins) for row, twins in by_row.items()]

    def _line(self, row: int, twins: list[WantedTwin]) -> WantedTwins:
        original = self._questions.by_row[row]
        passage = original.passage | ({"passage": original.before.strip()} if "\n" in original.before else {})
        return WantedTwins(
            row=row,
            question=original.asked,
            right_now=[original.right],
            wrong_now=[option for option in original.options if option != original.right],
            ask=_ASK + " It must be harder than those in `too_easy`." * any(twin.too_easy for twin in twins),
            text=original.text,
            passage=passage or None,
            twins=twins,
        )

    def _vet(self, writer: Writer) -> None:
        """Have the chosen twins checked, and then those that take the places of the ones that fail."""
        while due := [twin for twin in self.chosen if twin in self._unchecked]:
            verdicts = check_twins(writer, due, self._questions)
            for slot in (twin.slot for twin in due if twin not in verdicts):  # The next run asks again.
                self._offers[slot] = [twin for twin in self._offers[slot] if twin not in self._unchecked]
                self._tries[slot] = _MOST_TRIES
            self._unchecked.difference_update(due)
            self.refuse([twin for twin in due if verdicts.get(twin) is False], "the checker did not pick its option")

    def _choose(self) -> None:
        """Choose so that all the twins of a review sheet stand, or if those are too easy, just the kept ones."""
        for verdicts in ("", KEEP), (KEEP,):
            standing = {twin for twin, verdict in self._reviewed.values() if verdict in verdicts}
            offers = ([one for one in twins if one in standing] or twins for twins in self._offers.values() if twins)
            self.chosen = self._difficulty.choose(list(offers))
            if not self._difficulty.are_too_easy(self.chosen):
                return
