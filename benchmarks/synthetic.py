"""Seeded splits with no cue, or with a cue of a known size.

Every text is drawn from one Zipf-distributed vocabulary before any label is chosen, so a
label can only be read from a cue that is planted on purpose.
"""

from __future__ import annotations

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np

from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.split import Split

_COMMON = [
    "the",
    "of",
    "a",
    "to",
    "in",
    "is",
    "and",
    "it",
    "that",
    "for",
    "not",
    "was",
    "on",
    "with",
    "some",
    "are",
    "no",
    "often",
    "by",
    "at",
    "may",
]
MARKER = "indeed"


class Writer:
    """Short sentences in an invented language, or in Han characters without spaces."""

    def __init__(self, seed: int | str, *, han: bool = False, vocabulary: int = 4000) -> None:
        self.random = random.Random(seed)
        fixed = random.Random(0)
        parts = [chr(0x4E00 + 7 * at) for at in range(1500)] if han else _syllables()
        words = ["".join(fixed.choices(parts, k=fixed.randint(1, 2 if han else 3))) for _ in range(vocabulary)]
        self._words = words if han else _COMMON + words
        self._weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(self._words))))
        self._han = han

    def text(self, least: int = 3, most: int = 9) -> str:
        words = self.random.choices(self._words, cum_weights=self._weights, k=self.random.randint(least, most))
        if self._han:
            return "".join(words) + self.random.choice(["。", ""])
        if self.random.random() < 0.1:
            words.insert(self.random.randrange(len(words)), str(self.random.randint(2, 2000)))
        return " ".join(words).capitalize() + self.random.choice([".", ".", ""])

    def plant(self, text: str, word: str = MARKER) -> str:
        words = text.split(" ")
        words.insert(self.random.randint(1, max(1, len(words) - 1)), word)
        return " ".join(words)


def _syllables() -> list[str]:
    return [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "s")]


def trial_split(
    layout: str,
    texts: list[str],
    labels: list[int],
    groups: list[int],
    strata: list[str] | None = None,
    questions: list[str] | None = None,
) -> Split:
    """Groups lie end to end. `strata` and `questions` have one entry for each group."""
    return Split(
        name="trial",
        layout=LAYOUTS[layout],
        texts=texts,
        labels=np.array(labels, dtype=np.int16),
        groups=np.array(groups),
        rows=np.array(groups),
        places=[],
        classes=tuple(map(str, range(max(labels) + 1))) if layout == "labelled" else ("right", "wrong"),
        strata=strata and [strata[group] for group in groups],
        questions=questions and [questions[group] for group in groups],
        positions=np.arange(len(groups)) - np.searchsorted(groups, groups) if layout == "choices" else None,
    )


@dataclass(frozen=True)
class Design:
    """`sizes` holds the number of questions, or for labelled rows the size of each class."""

    layout: str
    sizes: tuple[int, ...]
    strata: int = 0
    cue: str = ""  # "length", "word" or "marker"
    han: bool = False
    grouped: bool = False
    question: bool = False

    def make(self, seed: int | str) -> Split:
        writer = Writer(seed, han=self.han)
        build = self._rows if self.layout == "labelled" else self._questions
        texts, labels, groups = build(writer)
        strata = [f"s{writer.random.randrange(self.strata or 1)}" for _ in range(groups[-1] + 1)]
        asked = [writer.text(5, 12) for _ in strata] if self.question else None
        return trial_split(self.layout, texts, labels, groups, strata if self.strata else None, asked)

    def _questions(self, writer: Writer) -> tuple[list[str], list[int], list[int]]:
        size = 2 if self.layout == "pairs" else 4
        # The chance that the right answer has each rank in length. Both give an AUROC of 0.6.
        by_rank = {2: [0.4, 0.6], 4: [0.16, 0.22, 0.28, 0.34]}[size] if self.cue == "length" else None
        texts, labels = [], []
        for question in range(self.sizes[0]):
            options = [writer.text() for _ in range(size)]
            right = sorted(range(size), key=lambda at: len(options[at]))[writer.random.choices(range(size), by_rank)[0]]
            if self.cue == "marker" and question < round(0.03 * self.sizes[0]):
                options[right] = writer.plant(options[right])
            texts += options
            labels += [int(at != right) for at in range(size)]
        return texts, labels, [at // size for at in range(len(texts))]

    def _rows(self, writer: Writer) -> tuple[list[str], list[int], list[int]]:
        labels = [label for label, size in enumerate(self.sizes) for _ in range(size)]
        writer.random.shuffle(labels)
        texts = []
        for label in labels:
            text = writer.text()
            if self.cue == "word" and writer.random.random() < (0.6 if label else 0.4):
                text = writer.plant(text)
            # The longer of two texts beats a third 2 times in 3; mixed in at 0.6, that is an AUROC of 0.6.
            if self.cue == "length" and label and writer.random.random() < 0.6:
                text = max(text, writer.text(), key=len)
            texts.append(text)
        if not self.grouped:
            return texts, labels, list(range(len(texts)))
        topics = [writer.text(2, 3) for _ in texts[::2]]
        texts = [f"{topics[at // 2]} {text}" for at, text in enumerate(texts)]
        return texts, labels, [at // 2 for at in range(len(texts))]


def edited(split: Split, share: float, seed: int | str) -> Split:
    """The split with the texts of a share of its groups written anew."""
    writer = Writer(seed)
    count = int(split.groups.max()) + 1
    chosen = set(writer.random.sample(range(count), round(share * count)))
    texts = [writer.text() if group in chosen else text for text, group in zip(split.texts, split.groups, strict=True)]
    return replace(split, texts=texts)
