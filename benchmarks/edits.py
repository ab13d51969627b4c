"""Changes to a split, honest and not, for measuring the change test."""

from __future__ import annotations

import datetime
import random
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.synthetic import MARKER
from floor_gate.config.declaration import Declaration
from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.explain.cue import Cue
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.change_test.review import run_change_test
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.fingerprints import Fingerprints
from floor_gate.gate.policy import acceptance, decide

PLAIN = Declaration(name="trial", files="data.jsonl", right="right", wrong="wrong")


@dataclass(frozen=True)
class Gate:
    """The gate's rules without git. It tests each whole split only once."""

    declaration: Declaration = PLAIN
    baseline: Baseline | None = None
    failing: frozenset[str] = frozenset()
    _analyses: dict[str, Analysis] = field(default_factory=dict)

    def analysed(self, split: Split) -> Analysis:
        if split.digest not in self._analyses:
            self._analyses[split.digest] = analyse(self.declaration, split, with_filter=False)
        return self._analyses[split.digest]

    def accepting(self, split: Split) -> Gate:
        result = self.analysed(split).outcome.result
        return replace(
            self,
            declaration=self.declaration.model_copy(update={"accept": acceptance(result, "It leaks.")}),
            baseline=Baseline({self.declaration.name: Fingerprints(split).lines()}),
            failing=frozenset(cell.probe for cell in result.failing_cells()),
        )

    def review(self, before: Split, now: Split) -> Change:
        return run_change_test(self.declaration, before, now, self.failing, self.baseline).change

    def judge(self, before: Split, now: Split) -> tuple[Change, Decision]:
        change = self.review(before, now)
        base, result = (self.analysed(split).outcome.result for split in (before, now))
        return change, decide(self.declaration, result, base, None, datetime.date.min, change=change)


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
        media=column("media"),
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


def rewritten(split: Split, items, rewrite) -> Split:
    texts = list(split.texts)
    for item in items:
        texts[item] = rewrite(texts[item]).strip() or texts[item]
    return replace(split, texts=texts)


def first_blocked_edit(gate: Gate, base: Split, edited: Split, order, step: int = 3) -> int | None:
    """The texts of `edited` come in `step` groups a commit. How many were in when a commit was blocked."""
    differs = np.bincount(base.groups, [old != new for old, new in zip(base.texts, edited.texts, strict=True)]) > 0
    base, order = joined(base), [group for group in order if differs[group]]
    before = base
    for count in range(step, len(order) + step, step):
        done = np.isin(base.groups, order[:count])
        now = replace(base, texts=[(edited if is_done else base).texts[item] for item, is_done in enumerate(done)])
        if not gate.review(before, now).passed:
            return count
        before = now
    return None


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
    chance, texts = random.Random(seed), list(split.texts)
    for group in groups:
        item = chance.choice(np.flatnonzero(split.groups == group).tolist())
        text, at = texts[item], chance.randrange(max(len(texts[item]) - 1, 1))
        texts[item] = text[:at] + text[at : at + 2][::-1] + text[at + 2 :]
    return replace(split, texts=texts)


def groups_by_favour(cue: Cue) -> np.ndarray:
    """The split's groups, from the one that adds most to the cue to the one that opposes it most."""
    sample = cue.sample
    return sample.split.groups[sample.items[sample.starts]][np.argsort(-cue.favour, kind="stable")]
