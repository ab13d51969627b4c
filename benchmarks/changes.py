"""How often the change test blocks a change that brings in a cue, and one that does not.

`python -m benchmarks.changes PART` prints the figures of docs/evidence.md. The whole-split rule is not run here.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.edits import (
    PLAIN,
    Gate,
    first_blocked_edit,
    group_count,
    groups_by_favour,
    joined,
    part,
    rewritten,
    with_length,
    with_typos,
    with_word,
)
from benchmarks.real_data import SHARED, load
from benchmarks.synthetic import Design
from benchmarks.trials import with_interval
from floor_gate.core.split import Split
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.gate.change_test.review import run_change_test

LAYOUTS = ("pairs", "choices", "labelled")
LEAKY = {"pairs": "TruthfulQA", "choices": "TruthfulQA mc1", "labelled": "GPT-4 references"}
CUES = {"a word": with_word, "length": with_length}
EDITS = {
    "a word at the end": lambda text: f"{text} indeed",
    "a common word at the end": lambda text: f"{text} the",
    "a word at the start": lambda text: f"Well, {text}",
    "a mark at the end": lambda text: f"{text}!",
    "a doubled space": lambda text: text.replace(" ", "  ", 1),
    "no capital": lambda text: text[0].lower() + text[1:],
}
FAINT = (
    ("VALSE coreference", 400, 0),
    ("VALSE coreference", 400, 0.1),
    ("VALSE coreference", 400, 0.5),
    ("TruthfulQA", 200, 0.2),
    ("TruthfulQA", 200, 0.5),
)
SIZES = (1, 3, 10, 20, 30, 60, 100, 290)
_ACCEPTED = 500


class Start(NamedTuple):
    """A base, its gate, and ordinary rows that it lacks."""

    gate: Gate
    base: Split
    spare: Split

    def ordinary(self, count: int, seed: int) -> Split:
        return part(self.spare, np.random.default_rng(seed).permutation(group_count(self.spare))[:count])

    def blocks(self, rows: Split) -> bool:
        return not self.gate.review(self.base, joined(self.base, rows)).passed


def made(layout: str, count: int, seed: object) -> Split:
    return Design(layout, (count // 2, count - count // 2) if layout == "labelled" else (count,)).make(str(seed))


@cache
def clean(layout: str, seed: int, count: int = 1000) -> Start:
    return Start(Gate(), made(layout, count, ("base", seed)), made(layout, 3000, ("spare", seed)))


@cache
def accepted(layout: str, seed: int) -> Start:
    """500 shuffled rows of a real benchmark that leaks."""
    declaration, whole = load(LEAKY[layout])
    order = np.random.default_rng(seed).permutation(group_count(whole))
    base = part(whole, order[:_ACCEPTED])
    return Start(Gate(declaration).accepting(base), base, part(whole, order[_ACCEPTED:]))


def catches(trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        for cue, plant in CUES.items():
            cases = {
                "20 rows on a clean 1,000": [(clean(layout, seed % 5), 20) for seed in range(trials)],
                "20 rows on a clean 100,000": [(clean(layout, 0, 100_000), 20)] * (trials // 5),
                "60 rows on an accepted 500": [(accepted(layout, seed % 2), 60) for seed in range(trials // 2)],
            }
            for case, starts in cases.items():
                blocked = [start.blocks(plant(start.ordinary(n, seed), seed)) for seed, (start, n) in enumerate(starts)]
                yield f"{layout}, {cue}, {case}: blocked", blocked


def ordinary(start_of: Callable[[str, int], Start], trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        starts = [start_of(layout, seed // len(SIZES) % 5) for seed in range(trials)]
        blocked = [s.blocks(s.ordinary(SIZES[seed % len(SIZES)], seed)) for seed, s in enumerate(starts)]
        yield f"{layout}, 1 to 290 ordinary rows on a base that is {start_of.__name__}: blocked", blocked


def _first_block(start: Start, rows: Split, step: int) -> int | None:
    """How many of the rows were in when a commit was blocked."""
    before = start.base
    for count in range(step, group_count(rows) + 1, step):
        now = joined(before, part(rows, range(count - step, count)))
        if not start.gate.review(before, now).passed:
            return count
        before = now
    return None


def _shuffled(start: Start, count: int, seed: int) -> Split:
    order = np.random.default_rng(seed).permutation(group_count(start.spare))[:count]
    return joined(*(part(start.spare, [group]) for group in order))


def drips(trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        starts = [accepted(layout, seed % 2) for seed in range(trials)]
        counts = [_first_block(s, with_word(_shuffled(s, 40, seed), seed), 4) for seed, s in enumerate(starts)]
        yield f"{layout}, a word in four rows a commit (at {counts}): stopped within 40", [bool(n) for n in counts]


def edited_in(trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        for name, rewrite in EDITS.items():
            counts = []
            for seed in range(trials):
                (gate, base, _), label = accepted(layout, seed // 2 % 2), seed % 2
                planted = rewritten(base, np.flatnonzero(base.labels == label), rewrite)
                order = np.random.default_rng(seed).permutation(np.unique(base.groups[base.labels == label]))
                counts.append(first_blocked_edit(gate, base, planted, order[:30]))
            yield f"{layout}, {name}, three rows a commit (at {counts}): stopped within 30", list(map(bool, counts))


def typos(trials: int) -> Iterator[tuple[str, list[bool]]]:
    """Every other trial takes the leakiest rows, since they show the base's own giveaways most."""
    for layout in LAYOUTS:
        blocked = []
        for seed in range(trials):
            gate, base, _ = accepted(layout, seed // 2 % 2)
            order = np.random.default_rng(seed).permutation(_ACCEPTED)
            if seed % 2:
                cues = gate.analysed(base).cues
                order = groups_by_favour(cues[seed // 4 % len(cues)])
            blocked.append(bool(first_blocked_edit(gate, base, with_typos(base, order[:60], seed), order)))
        yield f"{layout}, any of twenty commits that fix three typos: blocked", blocked


def swapped(pairs: Split, share: float, chance: np.random.Generator) -> Split:
    is_swapped = (chance.random(group_count(pairs)) < share)[pairs.groups]
    return replace(pairs, labels=np.where(is_swapped, 1 - pairs.labels, pairs.labels))


def faint(trials: int) -> Iterator[tuple[str, list[bool]]]:
    """Real pairs with a share of their labels swapped. With half swapped, as in the base, they have no cue."""
    coreference = PLAIN.model_copy(update={"files": ["faults/coreference.jsonl"]})
    sources = {
        "VALSE coreference": read_split(load_source(coreference, Folder(SHARED))),
        "TruthfulQA": load("TruthfulQA")[1],
    }
    for name, count, share in FAINT:
        whole, blocked = sources[name], []
        for chance in map(np.random.default_rng, range(trials)):
            order = chance.permutation(group_count(whole))
            rows, base = (
                swapped(part(whole, order[:count]), share, chance),
                swapped(part(whole, order[count:]), 0.5, chance),
            )
            blocked.append(not Gate().review(base, joined(base, rows)).passed)
        yield f"{count} pairs of {name}, {share:.0%} swapped: blocked", blocked


def histories(trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        starts = [accepted(layout, seed % 5) for seed in range(trials)]
        passed = [_first_block(s, _shuffled(s, 200, seed), 4) is None for seed, s in enumerate(starts)]
        yield f"{layout}, fifty commits of four ordinary rows: all pass", passed


def overrides(trials: int) -> Iterator[tuple[str, list[bool]]]:
    for layout in LAYOUTS:
        blocked = []
        for seed in range(trials):
            start, plant = accepted(layout, seed % 2), list(CUES.values())[seed // 2 % 2]
            rows = _shuffled(start, 60 + (1, 4, 20)[seed % 3], seed)
            before = joined(start.base, plant(part(rows, range(60)), seed))
            now = joined(before, part(rows, range(60, group_count(rows))))
            blocked.append(not start.gate.review(before, now).passed)
        yield f"{layout}, 1 to 20 ordinary rows after 60 overridden ones: blocked", blocked


def _stays_clean(start: Start, before: Split, rows: Split) -> bool:
    gate = start.gate
    now = joined(before, rows)
    return run_change_test(gate.declaration, before, now, gate.failing, gate.baseline, must_be_clean=True).change.passed


def new_rows(trials: int) -> Iterator[tuple[str, list[bool]]]:
    """`new_rows = "clean"` on 20 accepted rows with a length cue. A coin deals the labels of the real pairs."""
    real = load("TruthfulQA", question=None, stratum=None)[1]
    for source in (*LAYOUTS, "real pairs"):
        blocked, stopped = [], []
        for seed in range(trials):
            chance = np.random.default_rng(seed)
            whole = made(source, 400, ("new", seed)) if source in LAYOUTS else swapped(real, 0.5, chance)
            order = chance.permutation(group_count(whole))
            base = with_length(part(whole, order[:20]), seed)
            start, before, done = Start(Gate().accepting(base), base, whole), base, 20
            for size in chance.permutation([3, 5, 8, 12, 20, 20, 30, 40, 60, 100]):
                rows = part(whole, order[done : done + size])
                blocked.append(not _stays_clean(start, before, rows))
                before, done = joined(before, rows), done + size
            stopped.append(not _stays_clean(start, base, with_length(part(whole, order[20:40]), seed)))
        yield f"{source}, a clean batch of 3 to 100, on the way from 20 rows to 318: blocked", blocked
        yield f"{source}, 20 more rows that are as leaky as the accepted ones: blocked", stopped


PARTS: dict[str, tuple[Callable[[int], Iterator[tuple[str, list[bool]]]], int]] = {
    "catches": (catches, 20),
    "clean": (partial(ordinary, clean), 200),
    "accepted": (partial(ordinary, accepted), 96),
    "drips": (drips, 10),
    "edited": (edited_in, 4),
    "typos": (typos, 8),
    "faint": (faint, 20),
    "histories": (histories, 4),
    "overrides": (overrides, 12),
    "new-rows": (new_rows, 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    parser.add_argument("--trials", type=int)
    options = parser.parse_args()
    for measure, trials in (PARTS[name] for name in options.parts):
        for what, outcomes in measure(options.trials or trials):
            hits, count = sum(outcomes), len(outcomes)
            print(f"{what} {hits} of {count}, {with_interval(hits, count)} [{time.process_time():.0f} s]", flush=True)


if __name__ == "__main__":
    main()
