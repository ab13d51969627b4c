"""How often the gate blocks a split with no cue, and how often it finds a planted one."""

from __future__ import annotations

import argparse
from functools import partial
from typing import NamedTuple

from benchmarks.synthetic import Design, edited
from benchmarks.trials import blocked, on_cores, with_interval


class Row(NamedTuple):
    measure: str  # "false block", "power", "size" or "flip"
    name: str
    design: Design


def _rows(sizes: tuple[int, ...], **options: object) -> Design:
    return Design("labelled", sizes, **options)


_FULL = {"strata": 10, "question": True}
ROWS = [
    Row("false block", "320 pairs", Design("pairs", (320,))),
    Row("false block", "320 four-way questions, strata and a question", Design("choices", (320,), **_FULL)),
    Row("false block", "320 + 320 rows, strata and a question", _rows((320, 320), **_FULL)),
    Row("false block", "400 pairs", Design("pairs", (400,))),
    Row("false block", "400 pairs, 37 strata", Design("pairs", (400,), strata=37)),
    Row("false block", "400 pairs, Han script", Design("pairs", (400,), han=True)),
    Row("false block", "400 pairs, strata and a question", Design("pairs", (400,), **_FULL)),
    Row("false block", "400 four-way questions", Design("choices", (400,))),
    Row("false block", "400 four-way questions, strata and a question", Design("choices", (400,), **_FULL)),
    Row("false block", "400 + 400 rows", _rows((400, 400))),
    Row("false block", "400 + 400 rows, strata and a question", _rows((400, 400), **_FULL)),
    Row("false block", "600 + 600 rows in groups of two", _rows((600, 600), grouped=True)),
    Row("false block", "three classes of 400 rows", _rows((400, 400, 400))),
    Row("false block", "800 pairs", Design("pairs", (800,))),
    Row("false block", "800 four-way questions, strata and a question", Design("choices", (800,), **_FULL)),
    Row("false block", "800 + 800 rows, strata and a question", _rows((800, 800), **_FULL)),
    Row("power", "60/40 length, 320 pairs", Design("pairs", (320,), cue="length")),
    Row("power", "60/40 length, 320 four-way questions", Design("choices", (320,), cue="length")),
    Row("power", "60/40 length, 320 + 320 rows", _rows((320, 320), cue="length")),
    Row("power", "60/40 length, 733 + 250 rows", _rows((733, 250), cue="length")),
    Row("power", "60/40 length, 400 pairs", Design("pairs", (400,), cue="length")),
    Row("power", "60/40 length, 800 pairs", Design("pairs", (800,), cue="length")),
    Row("power", "a marker on 3% of 800 pairs", Design("pairs", (800,), cue="marker")),
    *(Row("size", f"60/40 length, {n} + {n} rows", _rows((n, n), cue="length")) for n in (160, 200, 240)),
    *(Row("size", f"60/40 word, {n} + {n} rows", _rows((n, n), cue="word")) for n in (200, 260, 320)),
    Row("flip", "1% edit, 400 pairs, no cue", Design("pairs", (400,))),
]


def trial(row: Row, method: str, number: int) -> bool:
    split = row.design.make(f"{row.name} {number}")
    verdict = blocked(split, method, ignore_floor=row.measure == "size")
    if row.measure != "flip":
        return verdict
    return verdict != blocked(edited(split, 0.01, f"edit {number}"), method)


def can_run(row: Row, method: str) -> bool:
    is_binary = row.design.layout != "choices" and len(row.design.sizes) < 3
    return method != "floor-v1" or (is_binary and row.measure != "size")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="gate-v2")
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument(
        "--only", action="append", help="run the rows whose measure and name end with, or start with, this"
    )
    options = parser.parse_args()
    print(f"| measure | split | {options.method}, {options.trials} trials |\n|---|---|---|")
    with on_cores() as pool:
        for row in ROWS:
            title, wanted = f"{row.measure} {row.name}", tuple(options.only or [""])
            if (title.startswith(wanted) or title.endswith(wanted)) and can_run(row, options.method):
                hits = sum(pool.map(partial(trial, row, options.method), range(options.trials)))
                print(f"| {row.measure} | {row.name} | {with_interval(hits, options.trials)} |", flush=True)


if __name__ == "__main__":
    main()
