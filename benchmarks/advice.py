"""Is honest work let through? Each leaky benchmark is accepted, then mended as its findings advise.

`python -m benchmarks.advice [NAME…]` prints every change that is blocked, and the totals.
"""

from __future__ import annotations

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.edits import Gate, first_blocked_edit, group_count, groups_by_favour, part, rewritten, with_typos
from benchmarks.real_data import DECLARED, load
from benchmarks.trials import with_interval
from floor_gate.core.split import Split
from floor_gate.explain.cue import Cue
from floor_gate.stats.engine.tokens import as_written

_FINDINGS = 3


def without_feature(split: Split, cue: Cue) -> Split:
    """Taken out of every text that has it."""
    kind, parts = cue.feature
    holders = cue.markers.holders(cue.columns[0], as_written=True)
    patterns = {"last_class": r".$", "last_character": r".$", "first_class": r"^.", "first_character": r"^."}
    words = re.escape(as_written(parts)).replace(r"\ ", r"\s*")
    pattern = patterns.get(kind) or rf"(?i)(?<!\w(?=\w)){words}(?!(?<=\w)\w)"
    return rewritten(split, cue.sample.items[holders], lambda text: " ".join(re.sub(pattern, " ", text).split()))


def with_lengths_matched(split: Split) -> Split:
    """Each option is cut to its shortest sibling's number of words, and each row to a random row's."""
    words, chance = [text.split() for text in split.texts], random.Random(0)
    limits = [len(chance.choice(words)) for _ in words]
    for members in split.items_by_group() if split.layout.has_options else ():
        for item in members:
            limits[item] = min(len(words[other]) for other in members)
    return replace(split, texts=[" ".join(own[:limit]) for own, limit in zip(words, limits, strict=True)])


def with_options_shuffled(split: Split) -> Split:
    positions, chance = split.positions.copy(), np.random.default_rng(0)
    for members in split.items_by_group():
        positions[members] = chance.permutation(positions[members])
    return replace(split, positions=positions)


def with_rows_reworded(split: Split, groups) -> Split:
    """Both sides are written in the same way: each text is made of halves of two others, whatever their labels."""
    chance = random.Random(0)

    def reworded(_):
        first, second = (chance.choice(split.texts).split() for _ in range(2))
        return " ".join(first[: (len(first) + 1) // 2] + second[(len(second) + 1) // 2 :])

    return rewritten(split, np.flatnonzero(np.isin(split.groups, groups)), reworded)


def advised(split: Split, cue: Cue) -> tuple[str, Split]:
    if cue.of_keys:
        return "shuffle the options", with_options_shuffled(split)
    if cue.probe == "marker" and cue.feature.kind != "quirk":
        return "take the word or mark out", without_feature(split, cue)
    if cue.measure and cue.measure.name == "length":
        return "match the lengths", with_lengths_matched(split)
    return "reword the leakiest fifth", with_rows_reworded(split, groups_by_favour(cue)[: group_count(split) // 5])


def honest_changes(split: Split, cues: list[Cue]) -> Iterator[tuple[str, Split, Split]]:
    """Each with its name and its base."""
    for cue in cues[:_FINDINGS]:
        name, mended = advised(split, cue)
        yield name, split, mended
    order = groups_by_favour(cues[0])
    yield "fix typos in the 30 leakiest rows", split, with_typos(split, order[:30], 0)
    yield "add counterweights", part(split, order[: -min(60, len(order) // 10)]), split


def blocks_dripped(gate: Gate, before: Split, now: Split, cue: Cue, rows: int) -> bool:
    """The same edits, three rows a commit, from the leakiest on."""
    differs = np.bincount(before.groups, np.array(before.texts) != np.array(now.texts)) > 0
    order = [group for group in groups_by_favour(cue) if differs[group]]
    return first_blocked_edit(gate, before, now, order[:rows]) is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DECLARED))
    parser.add_argument("--dripped", type=int, metavar="ROWS", help="make only this many edits, three a commit")
    options = parser.parse_args()
    blocked: defaultdict[str, list[bool]] = defaultdict(list)
    for name in options.names:
        declaration, split = load(name)
        gate = Gate(declaration)
        cues = gate.analysed(split).cues
        for what, before, now in honest_changes(split, cues) if cues else ():
            if not options.dripped:
                change, decision = gate.accepting(before).judge(before, now)
                blocked[f"{what}: blocked by the change test"].append(not change.passed)
                blocked[f"{what}: blocked by any rule"].append(decision.blocked)
                if decision.blocked:
                    print(f"{name}, {what}:", *decision.notes, *(cue.summary for cue in change.cues), flush=True)
            elif before is split and before.texts != now.texts:
                is_blocked = blocks_dripped(gate.accepting(before), before, now, cues[0], options.dripped)
                blocked[f"{what}: blocked by the change test"].append(is_blocked)
                if is_blocked:
                    print(f"{name}, {what}: blocked", flush=True)
    for what, outcomes in blocked.items():
        print(f"{what} {sum(outcomes)} of {len(outcomes)}, {with_interval(sum(outcomes), len(outcomes))}")


if __name__ == "__main__":
    main()
