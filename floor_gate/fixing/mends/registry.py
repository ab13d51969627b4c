"""What a mend is, and the table of them all, in the order in which they are made."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from floor_gate.fixing.mends.dealing import dealt
from floor_gate.fixing.mends.habits import HABITS, Habit, evened
from floor_gate.fixing.mends.plan import KEYS, Plan

Planner = Callable[..., Plan]  # Of a split. The one for keys also takes `left`.


class Leaks(Protocol):
    """What a mend may ask of a split that has failed."""

    def through(self, trait: Callable[[str], bool | None]) -> bool:
        """Whether a trait of the texts goes with a label, surely and too strongly to tolerate."""

    def through_keys(self, *, with_question: bool) -> bool:
        """Whether the right answer's place is a cue: by itself, or together with the question."""


class Mend(NamedTuple):
    """A change that keeps every meaning."""

    subject: str  # What it evens out.
    planner: Callable[[Leaks], Planner | None]  # None if the split does not call for it.


def _for_habit(habit: Habit, leaks: Leaks) -> Planner | None:
    return partial(evened, habit=habit) if leaks.through(habit.shown_by) else None


def _for_keys(leaks: Leaks) -> Planner | None:
    afresh = leaks.through_keys(with_question=True)
    return partial(dealt, afresh=afresh) if afresh or leaks.through_keys(with_question=False) else None


MENDS = {
    **{habit.name: Mend(habit.subject, partial(_for_habit, habit)) for habit in HABITS},
    KEYS: Mend("the right answer's place in the list", _for_keys),
}
