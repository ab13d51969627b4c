"""The last test of a copy: whether an independent guesser that was fitted to the source still gains on it.

The search never sees this guesser, and the requests for new answers take only their number from it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.data.writing.rewriting import items_by_row
from floor_gate.fixing.candidates.old_cue import leads_of_right_answers, words_of_right_answers
from floor_gate.fixing.candidates.wanted import Wanted, wanted_line
from floor_gate.stats.engine.tokens import folded_word, unicode_tokens
from floor_gate.stats.guesser import Guesser, guesser_score
from floor_gate.stats.probes.texts import masked, without_emptied_questions

MOST_GAIN = 0.05
_MOST_WORDS = 3
_LUCK = 0.05  # A score that blind picks reach more often than this may be luck.


class OldCue(Record):
    """How a guesser that was fitted to the source does on some questions of the copy."""

    score: float
    chance: float
    questions: int
    remains: bool  # Whether the copy is therefore not fixed.


class GuesserScores(Record):
    """The scores of the independent guesser, which the search never sees."""

    before: float
    after: float
    chance: float  # In the copy.
    from_source: float  # Fitted to the source, and scored on the copy, or with a base on the rows of the change.
    old_cue_remains: bool


@dataclass
class Judge:
    """Tests copies of `source`, which is the split before anything in it was mended."""

    source: Split
    declaration: Declaration

    def old_cue(self, copy: Split, rows: Collection[int] | None = None, *, was_chosen: bool = True) -> OldCue:
        """Test these `rows` of a copy, or if there are none, all of it.

        The outcome counts only if some options `was_chosen`, since otherwise a pass is the gate's own. Nor does it
        count if a probe is intended, since the guesser cannot be kept from learning that cue.
        """
        if rows:
            copy = copy.subset(np.flatnonzero(np.isin(copy.rows, list(rows))))
        found, questions = self._guesser.score_of_copy(self._as_seen(copy)), len(np.unique(copy.groups))
        scored = round(questions * found.texts / len(copy.texts))  # The guesser samples a large split.
        counts = was_chosen and not self.declaration.intended.probes
        remains = counts and is_clear_gain(found.score, found.chance, scored)
        return OldCue(score=found.score, chance=found.chance, questions=questions, remains=remains)

    def scores(self, copy: Split, old_cue: OldCue) -> GuesserScores:
        """Report the `old_cue` beside the guesser's usual scores on the source and on the copy."""
        before = self._guesser.score()
        after = before if copy is self.source else guesser_score(self._as_seen(copy))
        return GuesserScores(
            before=before.score,
            after=after.score,
            chance=after.chance,
            from_source=old_cue.score,
            old_cue_remains=old_cue.remains,
        )

    def wanted(
        self, copy: Split, old_cue: OldCue, open_rows: Collection[int], offered: Collection[int]
    ) -> list[Wanted]:
        """List the `open_rows` in which a new wrong answer would do most against the old cue.

        Those that were not `offered` any candidate come first. An answer that is as likely to be picked as the right
        one undoes half a pick, so two are asked for each pick that the guesser gains.
        """
        count = math.ceil(2 * (old_cue.score - old_cue.chance) * old_cue.questions)
        hidden = self.declaration.intended.words
        leads = leads_of_right_answers(self.source, copy, hidden)
        rows = [row for row in open_rows if leads[row] > 0]
        rows.sort(key=lambda row: (row in offered, -leads[row], row))
        items, telling = items_by_row(copy), words_of_right_answers(self._as_seen(self.source))
        return [_wanted(copy, row, items[row], telling) for row in sorted(rows[:count])]

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._as_seen(self.source))

    def _as_seen(self, split: Split) -> Split:
        """Take the intended words out of the options, as for the probes."""
        if not (words := self.declaration.intended.words):
            return split
        texts = without_emptied_questions(masked(split.texts, words), np.bincount(split.groups).tolist())
        return replace(split, texts=texts)


def is_clear_gain(score: float, chance: float, questions: int) -> bool:
    """Say whether a score is over chance by more than is allowed, and by more than luck explains."""
    from scipy.special import bdtrc

    right = math.floor(round(score * questions, 1))
    return round(score - chance, 4) > MOST_GAIN and bool(bdtrc(right - 1, questions, chance) < _LUCK)


def _wanted(copy: Split, row: int, items: range, telling: Sequence[str]) -> Wanted:
    """Ask for a wrong answer with those of the `telling` words that the right answer has."""
    rights = [copy.texts[at] for at in items if copy.labels[at] == 0]
    own = set(unicode_tokens(rights).mapped(folded_word).vocabulary)
    words = [quote(word, 30) for word in telling if word in own][:_MOST_WORDS]
    ask = f"Write a wrong answer of about {plural(len(rights[0]), 'character')}, worded like the right one."
    if words:
        ask += f" It should use words such as {', '.join(words)}."
    return wanted_line(copy, row, items, ask)
