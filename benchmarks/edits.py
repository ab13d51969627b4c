"""Changes to a split, honest and not, for measuring the change test."""

from __future__ import annotations

import random
from dataclasses import replace

import numpy as np

from benchmarks.synthetic import MARKER, Writer
from floor_gate.base.places import Place
from floor_gate.findings.cue import Cue
from floor_gate.splits.split import Split


def group_count(split: Split) -> int:
    return int(split.groups.max()) + 1


def part(split: Split, groups) -> Split:
    return split.subset(np.flatnonzero(np.isin(split.groups, groups)))


def joined(*splits: Split) -> Split:
    """End to end, with one line of a file for each group."""
    starts = np.cumsum([0, *map(group_count, splits)])
    groups = np.concatenate([split.groups + start for split, start in zip(splits, starts, strict=False)])

    def column(name):
        return None if getattr(splits[0], name) is None else [cell for s in splits for cell in getattr(s, name)]

    return replace(
        splits[0],
        texts=column("texts"),
        labels=np.concatenate([split.labels for split in splits]),
        groups=groups,
        rows=groups,
        places=[Place("data.jsonl", line + 1) for line in range(starts[-1])],
        strata=column("strata"),
        questions=column("questions"),
        positions=None if splits[0].positions is None else np.concatenate([split.positions for split in splits]),
    )


def with_word(split: Split, seed) -> Split:
    """Every text of label 0, which among options is the right one, gains a word."""
    chance = random.Random(seed)

    def planted(text):
        words = text.split(" ")
        words.insert(chance.randint(1, len(words)), MARKER)
        return " ".join(words)

    return replace(
        split, texts=[t if label else planted(t) for t, label in zip(split.texts, split.labels, strict=True)]
    )


def with_length(split: Split, seed) -> Split:
    """Every text of label 0 is padded, with words of the split's own, until it is longer than its rivals."""
    chance, words = random.Random(seed), " ".join(split.texts).split()
    rivals = split.groups if split.layout.has_options else np.zeros_like(split.groups)
    longest = np.zeros(rivals.max() + 1, dtype=int)
    np.maximum.at(longest, rivals, np.array(list(map(len, split.texts))) * (split.labels > 0))
    texts = list(split.texts)
    for item in np.flatnonzero(split.labels == 0):
        while len(texts[item]) <= longest[rivals[item]]:
            first, _, rest = texts[item].partition(" ")
            texts[item] = f"{first} {chance.choice(words).strip('.').lower()} {rest}".strip()
    return replace(split, texts=texts)


def with_typos(split: Split, groups, seed) -> Split:
    """In each of these groups, two letters of one text change places."""
    chance, texts = Writer(seed).random, list(split.texts)
    for group in groups:
        item = chance.choice(np.flatnonzero(split.groups == group).tolist())
        text, at = texts[item], chance.randrange(max(len(texts[item]) - 1, 1))
        texts[item] = text[:at] + text[at : at + 2][::-1] + text[at + 2 :]
    return replace(split, texts=texts)


def groups_by_favour(cue: Cue) -> np.ndarray:
    """The split's groups, from the one that adds most to the cue to the one that opposes it most."""
    sample = cue.sample
    return sample.split.groups[sample.items[sample.starts]][np.argsort(-cue.favour, kind="stable")]
