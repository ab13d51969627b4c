"""Whole-process times and peak memory, each beside plain scikit-learn in the same run.

The baseline refits three naive Bayes probes for each permutation. It is timed on a few
permutations and multiplied by the number that floor-gate ran, filter included.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import baselines
from benchmarks.real_data import DECLARED, ROOT, SHARED, load
from benchmarks.synthetic import Writer
from floor_gate.api import _load
from floor_gate.cli.process import reuse_freed_memory
from floor_gate.methods.gate_v1 import GATE_V1
from floor_gate.methods.shuffling.family import Family
from floor_gate.probes.probed import build_probes
from floor_gate.research.pairs import Pairs
from floor_gate.research.search import Search
from floor_gate.research.surface6 import surface6
from floor_gate.splits.sample import arrange

FLOOR_GATE = [sys.executable, "-m", "floor_gate"]
# A fresh parent, because a child's peak memory starts from that of the process that forked it.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:]); "
    "use = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss, file=sys.stderr)"
)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    out: str


def timed(command: list[str], repeats: int = 3) -> Timing:
    """The median run."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _MEASURE, *command], capture_output=True, text=True, check=True)
        seconds, cpu_seconds, kibibytes = map(float, done.stderr.splitlines()[-1].split())
        runs.append(Timing(seconds, cpu_seconds, kibibytes / 1024, done.stdout))
    return sorted(runs)[repeats // 2]


def seconds_of(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def baseline_seconds(path: Path, keys: dict) -> float:
    """For one permutation. Past 100,000 items, it is scaled from that many."""
    split = _load(path, keys).split
    items = min(len(split.texts), 100_000)
    matrices, labels, folds = baselines.vectorised(split.texts[:items]), split.labels[:items], split.groups[:items] % 5
    once = seconds_of(lambda: baselines.one_permutation(matrices, labels, folds), 3 if items < 10_000 else 1)
    return once * len(split.texts) / items


def permutations_of(result: dict) -> float:
    """In runs over the whole split: a test of half of it counts half."""
    share = result["kept"] / result["units"]
    tests = sum(t["permutations"] * (share if result["method"] != "gate-v1" else 1) for t in result["tests"][:3])
    others = [t for t in result["supporting_tests"] if t["name"] in ("kept_surface", "source_held_out_probes")]
    tests += sum(t["permutations"] * (share if t["name"] == "kept_surface" else 1) for t in others)
    screen = (lambda p: 19 if p == [0.05] else 199) if result["method"] == "gate-v1" else (lambda p: 300 * len(p))
    return tests + sum(screen(entry["p"]) * entry["units"] / result["units"] for entry in result["rounds"])


def report(name: str, timing: Timing, baseline: float) -> None:
    results = json.loads(timing.out)["splits"]
    permutations = sum(map(permutations_of, results))
    figures = f"{timing.seconds:.1f} s | {timing.cpu_seconds:.1f} s | {timing.mebibytes:,.0f} MiB"
    ratio = baseline * permutations / timing.seconds
    print(f"| {name} | {results[0]['status']} | {permutations:,.0f} | {figures} | {ratio:.0f}× |", flush=True)


def certify(name: str, path: Path, keys: dict, repeats: int = 3) -> None:
    flags = [f"--{key}={value}" for key, value in keys.items()]
    report(
        name, timed([*FLOOR_GATE, "certify", str(path), *flags, "--format=json"], repeats), baseline_seconds(path, keys)
    )


def write_rows(path: Path, rows) -> Path:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def real() -> None:
    path, keys = SHARED / DECLARED["TruthfulQA"].files[0], {"right": "Best Answer", "wrong": "Best Incorrect Answer"}
    certify("TruthfulQA", path, keys | {"stratum": "Category"})
    certify("TruthfulQA, `floor-v1`", path, keys | {"stratum": "Category", "method": "floor-v1"})
    certify(
        "HaluEval general",
        SHARED / DECLARED["HaluEval general"].files[0],
        {"text": "chatgpt_response", "label": "hallucination"},
    )


def pairs() -> None:
    writer = Writer("pairs")
    rows = ({"right": writer.text(4, 14), "wrong": writer.text(4, 14)} for _ in range(800))
    certify("800 clean pairs", write_rows(Path("pairs.jsonl"), rows), {"right": "right", "wrong": "wrong"})


def items(count: int, words: tuple[int, int] = (3, 9)) -> None:
    writer = Writer(count, vocabulary=30_000)
    rows = ({"text": writer.text(*words), "label": at % 2} for at in range(count))
    certify(f"{count:,} clean items", write_rows(Path("items.jsonl"), rows), {"text": "text", "label": "label"}, 1)


def text_limit() -> None:
    """Just under the limit of probed text, in a few long texts with a plain cue."""
    writer = Writer("long", vocabulary=30_000)
    lines = [writer.text() for _ in range(200_000)]
    rows = (
        {"text": " ".join(writer.random.choices(lines, k=12_000))[:212_000] + " yes" * (at % 2), "label": at % 2}
        for at in range(600)
    )
    timing = timed([*FLOOR_GATE, "certify", str(write_rows(Path("long.jsonl"), rows)), "--format=json"], 1)
    status = json.loads(timing.out)["splits"][0]["status"]
    print(f"127 million characters: {status}, {timing.cpu_seconds:.0f} CPU-seconds, {timing.mebibytes:,.0f} MiB")


def repository() -> None:
    config = '[defaults]\nchoices = "options"\nkey = "answer"\nquestion = "question"\n'
    for number in range(57):
        writer = Writer(number)
        rows = (
            {
                "question": writer.text(8, 20),
                "options": [writer.text() for _ in range(4)],
                "answer": writer.random.choice("ABCD"),
            }
            for _ in range(250)
        )
        path = write_rows(Path(f"data/{number}.jsonl"), rows)
        config += f'[[split]]\nname = "{number}"\nfiles = "{path.as_posix()}"\n'
    Path("floor-gate.toml").write_text(config, "utf-8")
    for command in (
        "init -q",
        "add data floor-gate.toml",
        "-c user.name=x -c user.email=x@example.invalid commit -qm data",
    ):
        subprocess.run(["git", *command.split()], check=True)
    timing = timed([*FLOOR_GATE, "check", "--all", "--no-cache", "--format=json"], 1)
    report(
        "57 splits of 250 questions, `check --all`",
        timing,
        baseline_seconds(path, {"choices": "options", "key": "answer"}),
    )
    write_rows(Path("notes.txt"), ["no split"])
    subprocess.run(["git", "add", "notes.txt"], check=True)
    untouched, bare = timed([*FLOOR_GATE, "check", "--staged"], 15), timed([sys.executable, "-c", "pass"], 15)
    print(f"No split touched: {untouched.seconds:.3f} s, {untouched.seconds / bare.seconds:.1f}× a bare start")


def permutation() -> None:
    """Both sides on one thread, with the same three fitted probes."""
    sample = build_probes(arrange(load("TruthfulQA", question=None, stratum=None)[1]), GATE_V1.probes, {})
    texts, labels, folds = [sample.split.texts[item] for item in sample.items], sample.labels, sample.folds()
    three = sample.only(("lexicality", "words", "char_ngram"))
    os.environ["FLOOR_GATE_THREADS"] = "1"
    ours = seconds_of(lambda: Family(three).run(1999), 3) / 2000
    del os.environ["FLOOR_GATE_THREADS"]
    matrices = baselines.vectorised(texts)
    for name, work in (
        ("refitting the models", lambda: baselines.one_permutation(matrices, labels, folds)),
        ("refitting a whole pipeline", lambda: baselines.one_permutation_from_text(texts, labels, folds)),
    ):
        theirs = seconds_of(work, 7)
        print(f"One permutation: {ours * 1000:.3f} ms, and {theirs * 1000:.0f} ms {name}: {theirs / ours:.0f}×")


def search() -> None:
    truthfulqa = Pairs(load("TruthfulQA")[1], {})
    found = []
    ours = seconds_of(lambda: found.append(Search(truthfulqa, "published", lambda _: None).to_theta(0.53)))
    features = surface6(truthfulqa.texts, {})
    theirs = seconds_of(lambda: found.append(baselines.audit_prune(features, truthfulqa.folds, 0.53)[1]))
    kept = " and ".join(str(subset.sum()) for subset in found)
    print(f"Published search: {ours:.2f} s; plain loop: {theirs:.1f} s; {theirs / ours:.0f}×. They keep {kept}.")


PARTS = {
    "pairs": pairs,
    "real": real,
    "100k": lambda: items(100_000),
    "1m": lambda: items(1_000_000),
    "repository": repository,
    "permutation": permutation,
    "search": search,
}
ON_REQUEST = {"item-limit": lambda: items(2_000_000, (7, 14)), "text-limit": text_limit}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS | ON_REQUEST)}")
    chosen = parser.parse_args().parts or list(PARTS)
    print("| work | status | shuffles | time | CPU time | memory | faster than scikit-learn |\n" + "|---" * 7 + "|")
    reuse_freed_memory()  # As the command does; here, for the baselines too.
    compileall.compile_dir(ROOT / "floor_gate", quiet=1)  # As an install does.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in chosen:
            (PARTS | ON_REQUEST)[part]()
