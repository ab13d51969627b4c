"""How easy questions are by *topic match*, and choosing twins that are as hard as their originals.

A question matches if its right option is the nearest to it, by the reader's embeddings. A labelled row matches if its
premise is as near to its text as is usual for its label, rather than for another.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median

import numpy as np

from floor_gate.core.progress import Progress
from floor_gate.fixing.twins.offers import Twin
from floor_gate.fixing.twins.originals import Questions, Slot
from floor_gate.models.reader import Embedder

MOST_EASIER = 0.10


class Difficulty:
    """Measures each question's *margin*: by how much its right answer beats the next. Above 0, it is easy."""

    def __init__(self, questions: Questions, reader: Embedder, progress: Progress) -> None:
        self._by_row, self._reader, self._progress = questions.by_row, reader, progress
        self._vectors: dict[str, np.ndarray] = {}
        self._margins: dict[Twin, float] = {}
        self._usual: dict[str, float] = {}  # By label: how near a premise is to its text.
        originals = [Twin(one.row, one.right, one.asked, "") for one in questions.originals]  # Measured as twins are.
        self._earlier = [Twin(one.row, one.right, one.asked, "") for one in questions.twins]
        if labelled := [one for one in questions.originals if one.text is not None]:
            self._embed(originals)
            near = [(one.right, self._vectors[one.asked] @ self._vectors[one.text or ""]) for one in labelled]
            self._usual = {label: fmean(x for own, x in near if own == label) for label in dict(near)}
        self.measure([*originals, *self._earlier])
        margins = [self._margins[one] for one in originals]
        self.of_originals = fmean(margin > 0 for margin in margins) if margins else 0.0
        self._typical = {easy: median([one for one in margins if (one > 0) == easy] or [0]) for easy in (False, True)}

    def measure(self, twins: Sequence[Twin]) -> None:
        self._embed(twins)
        for twin in twins:
            original, asked = self._by_row[twin.row], self._vectors[twin.question]
            if original.text is None:
                scores = {option: asked @ self._vectors[option] for option in original.options}
            else:
                near = asked @ self._vectors[original.text]
                scores = {label: -abs(near - self._usual.get(label, 2)) for label in original.options}
            self._margins[twin] = float(scores.pop(twin.option) - max(scores.values(), default=0))

    def is_easy(self, twin: Twin) -> bool:
        return self._margins[twin] > 0

    def match_of(self, chosen: Sequence[Twin]) -> float | None:
        """Return the topic match of these twins together with those that the split had, or None if there are none."""
        return fmean(map(self.is_easy, twins)) if (twins := [*self._earlier, *chosen]) else None

    def choose(self, offers: Sequence[Sequence[Twin]]) -> list[Twin]:
        """Choose one of each list of alternatives, so that the topic match is as near as can be to the originals'."""
        chosen, swaps = [], {}
        for at, twins in enumerate(offers):
            ranked = sorted(twins, key=lambda one: abs(self._margins[one] - self._typical[self.is_easy(one)]))
            easy, hard = ([one for one in ranked if self.is_easy(one) == kind] for kind in (True, False))
            chosen.append((hard or easy)[0])
            if hard and easy:
                swaps[at] = easy[0]
        # Hard twins were preferred. If that makes them harder than the originals, the least easy ones take over.
        for at in sorted(swaps, key=lambda at: self._margins[swaps[at]])[: max(-self._surplus(chosen), 0)]:
            chosen[at] = swaps[at]
        return chosen

    def are_too_easy(self, chosen: Sequence[Twin]) -> bool:
        return round((self.match_of(chosen) or 0) - self.of_originals, 9) > MOST_EASIER

    def to_harden(self, chosen: Sequence[Twin], tries: Mapping[Slot, int]) -> list[Twin]:
        """If the twins are too easy, list the fewest that must be harder to match the originals.

        Those that were least often tried come first, and then those that share a question, which saves requests.
        """
        easy = list(filter(self.is_easy, chosen)) if self.are_too_easy(chosen) else []
        in_row = Counter(twin.row for twin in easy)
        easy.sort(key=lambda twin: (tries.get(twin.slot, 0), -in_row[twin.row], twin.row))
        return easy[: self._surplus(chosen)]

    def _surplus(self, chosen: Sequence[Twin]) -> int:
        """Count how many more twins are easy than would be at the originals' rate."""
        twins = [*self._earlier, *chosen]
        return sum(map(self.is_easy, twins)) - round(self.of_originals * len(twins))

    def _embed(self, twins: Sequence[Twin]) -> None:
        texts = {twin.question for twin in twins}
        for original in (self._by_row[row] for row in {twin.row for twin in twins}):
            texts.update(original.options if original.text is None else [original.text])
        if new := sorted(texts - self._vectors.keys()):
            self._vectors.update(zip(new, self._reader.embed(new, self._progress).astype(np.float32), strict=True))
