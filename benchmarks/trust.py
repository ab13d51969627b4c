"""How often the gate blocks a split with no cue, and how often it finds a planted one."""

from __future__ import annotations

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

from scipy.stats import binomtest

from benchmarks.synthetic import Design, edited
from floor_gate.methods.outcome import Settings
from floor_gate.methods.registry import METHODS
from floor_gate.splits.split import Split


class Row(NamedTuple):
    measure: str  # "false block", "power", "size" or "flip"
    name: str
    design: Design


def _rows(sizes: tuple[int, ...], **options: object) -> Design:
    return Design("labelled", sizes, **options)


ROWS = [
    Row("false block", "320 pairs", Design("pairs", (320,))),
    Row("false block", "400 pairs", Design("pairs", (400,))),
    Row("false block", "1,600 pairs", Design("pairs", (1600,))),
    Row("false block", "400 pairs, 37 strata", Design("pairs", (400,), strata=37)),
    Row("false block", "400 pairs, 130 tiny strata", Design("pairs", (400,), strata=130)),
    Row("false block", "400 pairs, Han script", Design("pairs", (400,), han=True)),
    Row("false block", "400 four-way questions", Design("choices", (400,))),
    Row("false block", "400 four-way questions, 10 strata", Design("choices", (400,), strata=10)),
    Row("false block", "400 + 400 rows", _rows((400, 400))),
    Row("false block", "400 + 400 rows, 10 strata", _rows((400, 400), strata=10)),
    Row("false block", "400 + 400 rows, 200 tiny strata", _rows((400, 400), strata=200)),
    Row("false block", "1,600 + 400 rows", _rows((1600, 400))),
    Row("false block", "600 + 600 rows in groups of two", _rows((600, 600), grouped=True)),
    Row("false block", "three classes of 400 rows", _rows((400, 400, 400))),
    Row("power", "60/40 length, 320 pairs", Design("pairs", (320,), cue="length")),
    Row("power", "60/40 length, 400 pairs", Design("pairs", (400,), cue="length")),
    Row("power", "60/40 length, 320 pairs, 37 strata", Design("pairs", (320,), strata=37, cue="length")),
    Row("power", "60/40 length, 320 pairs, Han script", Design("pairs", (320,), cue="length", han=True)),
    Row("power", "60/40 length, 320 four-way questions", Design("choices", (320,), cue="length")),
    Row("power", "60/40 length, 320 + 320 rows", _rows((320, 320), cue="length")),
    Row("power", "60/40 length, 1,280 + 320 rows", _rows((1280, 320), cue="length")),
    Row("power", "a marker on 3% of 790 pairs", Design("pairs", (790,), cue="marker")),
    *(Row("size", f"60/40 length, {n} + {n} rows", _rows((n, n), cue="length")) for n in (160, 200, 240)),
    *(Row("size", f"60/40 word, {n} + {n} rows", _rows((n, n), cue="word")) for n in (120, 160, 200, 260, 320)),
    Row("flip", "1% edit, 400 pairs, no cue", Design("pairs", (400,))),
    Row("flip", "1% edit, 400 + 400 rows, no cue", _rows((400, 400))),
    Row("flip", "1% edit, 400 pairs, 60/40 length", Design("pairs", (400,), cue="length")),
]


def blocked(split: Split, method: str, *, ignore_floor: bool) -> bool:
    result = METHODS[method].run(split, Settings(with_filter=False)).result
    return not (result.tests[0].passed if ignore_floor else result.passes)


def trial(row: Row, method: str, number: int) -> bool:
    split = row.design.make(f"{row.name} {number}")
    verdict = blocked(split, method, ignore_floor=row.measure == "size")
    if row.measure != "flip":
        return verdict
    return verdict != blocked(edited(split, 0.01, f"edit {number}"), method, ignore_floor=False)


def share(pool: ProcessPoolExecutor, row: Row, method: str, trials: int) -> str:
    published_can_run = row.design.layout != "choices" and len(row.design.sizes) < 3 and row.measure != "size"
    if not trials or (method != "gate-v1" and not published_can_run):
        return "n/a"
    hits = sum(pool.map(partial(trial, row, method), range(trials)))
    low, high = binomtest(hits, trials).proportion_ci(method="wilson")
    return f"{hits / trials:.1%} ({low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--published-trials", type=int, default=30)
    parser.add_argument("--only", default="", help="run the rows whose measure or name holds this text")
    options = parser.parse_args()
    os.environ["FLOOR_GATE_THREADS"] = "1"
    print(f"| measure | split | gate-v1, {options.trials} trials | floor-v1, {options.published_trials} trials |")
    print("|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for row in ROWS:
            if options.only in f"{row.measure} {row.name}":
                gate = share(pool, row, "gate-v1", options.trials)
                published = share(pool, row, "floor-v1", options.published_trials)
                print(f"| {row.measure} | {row.name} | {gate} | {published} |", flush=True)


if __name__ == "__main__":
    main()
