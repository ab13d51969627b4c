"""Error rates on real texts: a leaky benchmark with a share of its labels dealt afresh, or with all of them.

Invented texts have no heavy-tailed cells, so they overstate how surely a cue is caught.
"""

from __future__ import annotations

import argparse
import json
import re
from dataclasses import replace
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.real_data import SHARED, load
from benchmarks.synthetic import trial_split
from benchmarks.trials import on_cores, with_interval
from floor_gate.core.split import Split
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.results import Result

PLAIN = 0.10  # A blind score this far over chance should never pass.


class Row(NamedTuple):
    texts: str
    groups: int
    dealt: float  # The share of groups whose labels are dealt afresh. It was set to leave about ten points.


LEAKY = [
    Row("coreference", 400, 0.05),
    Row("GPT-4 references", 1000, 0.5),
    Row("coreference", 600, 0.2),
    Row("coreference", 850, 0.3),
    Row("QASC", 800, 0.35),
    Row("sentences", 800, 0.72),
    Row("single sentences", 1700, 0.7),
    Row("sentences", 2000, 0.75),
    Row("sentences", 10_000, 0.78),
]
ROWS = [*LEAKY, *(row._replace(dealt=1) for row in LEAKY)]


def _pairs(rights: list[str], wrongs: list[str]) -> Split:
    texts = [text for pair in zip(rights, wrongs, strict=False) for text in pair]
    return trial_split("pairs", texts, [at % 2 for at in range(len(texts))], [at // 2 for at in range(len(texts))])


def _sentences(passages: list[str]) -> list[str]:
    found = (sentence for passage in passages for sentence in re.split(r"(?<=[.?!])\s+|\n+", passage))
    return [sentence for sentence in dict.fromkeys(found) if len(sentence) > 15]


@cache
def corpus(name: str) -> Split:
    """`sentences` pairs each sentence of PubMedQA's abstracts with one of HaluEval's chat replies."""
    if name == "coreference":
        rows = list(map(json.loads, (SHARED / "faults/coreference.jsonl").read_text("utf-8").splitlines()))
        return _pairs([row["right"] for row in rows], [row["wrong"] for row in rows])
    if name == "sentences":
        papers = json.loads((SHARED / "data/pubmedqa/ori_pqal.json").read_text("utf-8")).values()
        abstracts = [part for paper in papers for part in (*paper["CONTEXTS"], paper["LONG_ANSWER"])]
        return _pairs(_sentences(abstracts), _sentences(load("HaluEval general")[1].texts))
    if name == "single sentences":
        pairs = corpus("sentences")
        return trial_split("labelled", pairs.texts, pairs.labels.tolist(), list(range(len(pairs.texts))))
    return load(name)[1]


def drawn(row: Row, number: int) -> Split:
    """Some of the groups, with the labels of a share of them shuffled: inside each question, or among the rows."""
    whole, random = corpus(row.texts), np.random.default_rng([row.groups, number])
    chosen = random.choice(whole.groups.max() + 1, row.groups, replace=False)
    split = whole.subset(np.flatnonzero(np.isin(whole.groups, chosen)))
    items = np.flatnonzero((random.random(row.groups) < row.dealt)[split.groups])
    inside = split.groups[items] if split.layout.has_options else np.zeros(len(items))
    labels = split.labels.copy()
    labels[items] = labels[items[np.lexsort((random.random(len(items)), inside))]]
    return replace(split, labels=labels)


def trial(row: Row, number: int) -> Result:
    return GATE_V2.run(drawn(row, number), MethodOptions(with_filter=False)).result


def figures(results: list[Result]) -> list[str]:
    """A block whose test ran longer than any ordinary look is one that only the recheck made."""
    gaps = [result.blind_score.score - result.blind_score.chance for result in results]
    plain = [result for result, gap in zip(results, gaps, strict=True) if gap >= PLAIN]
    return [
        f"{round(fmean(result.units for result in results)):,}",
        f"{100 * fmean(gaps):.1f}",
        f"{with_interval(sum(not result.passes for result in results), len(results))} of {len(results)}",
        str(sum(any(test.permutations == 1999 for test in result.tests) for result in results)),
        f"{sum(result.passes for result in plain)} of {len(plain)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--groups", type=int, action="append", help="run only the rows of this size")
    options = parser.parse_args()
    print("| texts | dealt | units | points over chance | blocked | by the recheck | passed, of those 10 points over |")
    print("|---" * 7 + "|")
    with on_cores() as pool:
        for row in (row for row in ROWS if row.groups in (options.groups or [row.groups])):
            results = list(pool.map(partial(trial, row), range(options.trials)))
            print(f"| {' | '.join([row.texts, f'{row.dealt:.0%}', *figures(results)])} |", flush=True)


if __name__ == "__main__":
    main()
