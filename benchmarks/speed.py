"""Whole-process times and peak memory under gate-v2, each beside a baseline in the same run."""

from __future__ import annotations

import argparse
import compileall
import contextlib
import json
import os
import subprocess
import sysconfig
import tempfile
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import baselines
from benchmarks.real_data import DECLARED, ROOT, SHARED, load
from benchmarks.synthetic import Writer
from benchmarks.timing import HEADER, Command, Timing, in_turns, median, report, seconds_of
from floor_gate.cli.process import reuse_freed_memory
from floor_gate.core.limits import ITEMS
from floor_gate.core.progress import silent
from floor_gate.research.search import Pairs, Search
from floor_gate.research.surface6 import surface6
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.shuffling.family import Family
from floor_gate.stats.probes.probed import build_probes
from floor_gate.stats.sample import arrange

SEEDS = range(5)
IMPORTS = Command(["-c", "import numpy, scipy.sparse, pydantic; pydantic.BaseModel"], ROOT)
LABELLED = ("--text=text", "--label=label")
QUESTIONS = ("--choices=options", "--key=answer", "--question=question")
TRUTHFULQA = (
    str(SHARED / DECLARED["TruthfulQA"].files[0]),
    *("--right=Best Answer", "--wrong=Best Incorrect Answer", "--stratum=Category"),
)
_COMMIT = "-c user.name=x -c user.email=x@example.invalid commit -qm data"
# About one clean split in twenty needs the second round, so a few seeds seldom show it.
_WITH_SECOND_ROUND = (
    "import sys; from floor_gate.cli.main import main; from floor_gate.stats.methods.gate_v2 import screening; "
    "screening.FIRST_ROUND = screening.SECOND_ROUND; sys.exit(main())"
)


@dataclass(frozen=True)
class Bench:
    earlier: Path  # The code that gives the baselines.

    @property
    def earlier_name(self) -> str:
        return "this code" if self.earlier == ROOT else "the earlier code"


def floor_gate(*arguments: str, code: Path = ROOT) -> Command:
    return Command(["-m", "floor_gate", *arguments], code)


def certify(*arguments: str, method: str = "gate-v2", code: Path = ROOT) -> Command:
    # Earlier code may have another default method, and may not read a later certificate.
    out = "now.json" if code == ROOT else "earlier.json"
    return floor_gate("certify", *arguments, f"--method={method}", f"--out={out}", "--format=json", code=code)


def write_rows(path: str, rows: Iterable[dict]) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def clean_items(count: int, seed: int, classes: int = 2) -> str:
    writer = Writer(seed, vocabulary=30_000)
    return write_rows("items.jsonl", ({"text": writer.text(), "label": at % classes} for at in range(count)))


def clean_questions(count: int, seed: int) -> list[dict]:
    writer = Writer(seed)
    return [
        {
            "question": writer.text(8, 20),
            "options": [writer.text() for _ in range(4)],
            "answer": writer.random.choice("ABCD"),
        }
        for _ in range(count)
    ]


def declare(files: dict[str, str]) -> None:
    """Commit a config that has a split of questions for each name, and all that is in the folder."""
    config = '[defaults]\nmethod = "gate-v2"\nchoices = "options"\nkey = "answer"\nquestion = "question"\n'
    config += "".join(f'[[split]]\nname = "{name}"\nfiles = "{pattern}"\n' for name, pattern in files.items())
    Path("floor-gate.toml").write_text(config, "utf-8")
    git("init -q", "add .", _COMMIT)


def git(*commands: str) -> None:
    for command in commands:
        subprocess.run(["git", *command.split()], check=True)


def commit(_: Bench) -> None:
    rounds = []
    for seed in range(25):  # A commit is short and its cost varies with luck, so a few give an unsteady median.
        questions = clean_questions(1000, seed)
        declare({"test": write_rows("test.jsonl", questions[:-10])})
        floor_gate("check", "--all").timed()  # As the commit before would have, this leaves the base in the cache.
        git(f"add {write_rows('test.jsonl', questions)}")
        check = ("check", "--staged")
        uncached, as_json = floor_gate(*check, "--no-cache"), floor_gate(*check, "--no-cache", "--format=json")
        rounds.append(in_turns(uncached, as_json, floor_gate(*check), IMPORTS, repeats=1))
    uncached, as_json, usual, imports = (median(list(timings)) for timings in zip(*rounds, strict=True))
    report("`check --staged`, ten new four-way questions at 1,000, uncached", uncached, "the imports", imports)
    report("The same as JSON, for which the base is tested too", as_json, "the imports", imports)
    report("The same as text, with the commit before it cached", usual, "the imports", imports)
    git("reset -q --hard", f"add {write_rows('notes.txt', [{}])}")
    idle, bare = in_turns(floor_gate("check", "--staged"), Command(["-c", "pass"], ROOT), repeats=9)
    report("A commit that touches no split", idle, "a bare Python start", bare)


def untouched(_: Bench) -> None:
    """A small change, with a large split beside it and without."""
    writer = Writer(0)
    lines = [writer.text() for _ in range(20_000)]
    pairs = [{"right": writer.text(), "wrong": writer.text()} for _ in range(402)]
    large = ({side: f"{writer.random.choice(lines)} {at}" for side in ("right", "wrong")} for at in range(300_000))
    config = '[defaults]\nright = "right"\nwrong = "wrong"\n'
    for name, rows in (("small", pairs[:-2]), ("large", large)):
        path = write_rows(f"{name}.jsonl", rows)
        config += f'[[split]]\nname = "{name}"\nfiles = "{path}"\n'
        Path(f"with-{name}.toml").write_text(config, "utf-8")
    os.utime("large.jsonl", (0, 0))  # git reads a file again if it is as new as the index, as an untouched one is not.
    git("init -q", "add .", _COMMIT)
    git(f"add {write_rows('small.jsonl', pairs)}")
    for scope in ("--staged", "--base=HEAD"):
        checks = (floor_gate("check", scope, "--no-cache", f"--config=with-{name}.toml") for name in ("large", "small"))
        beside, alone = in_turns(*checks, repeats=3)
        report(f"`check {scope}`, two new pairs at 400 beside 300,000, uncached", beside, "without those", alone)


def many_files(_: Bench) -> None:
    *questions, added = clean_questions(3001, 0)
    for number, question in enumerate(questions):
        write_rows(f"many/{number}.jsonl", [question])
    timings = []
    for files, changed in (("many/*.jsonl", "many/0.jsonl"), (write_rows("one.jsonl", questions), "one.jsonl")):
        declare({"test": files})
        with open(changed, "a", encoding="utf-8") as file:
            file.write(json.dumps(added) + "\n")
        git("add .")
        timings += in_turns(floor_gate("check", "--staged", "--no-cache"), repeats=1)
        git("reset -q --hard")
    report("One row added to a split of 3,000 files", timings[0], "the same rows in one file", timings[1])


@cache
def _hundred_thousand(code: Path) -> list[Timing]:
    return [certify(clean_items(100_000, seed), *LABELLED, code=code).timed() for seed in SEEDS]


def hundred_thousand(bench: Bench) -> None:
    timings, usual = _hundred_thousand(ROOT), median(_hundred_thousand(bench.earlier))
    baseline, work = bench.earlier_name, "100,000 clean items"
    report(f"{work}, median of {len(SEEDS)} seeds", median(timings), baseline, usual)
    report(f"{work}, slowest seed ({max(timings).shuffles} shuffles)", max(timings), baseline, usual)
    forced = Command(
        ["-c", _WITH_SECOND_ROUND, *certify(clean_items(100_000, 0), *LABELLED).arguments[2:]], ROOT
    ).timed()
    report(f"{work}, made to take the second round ({forced.shuffles} shuffles)", forced, baseline, usual)


def million(_: Bench) -> None:
    timings = [certify(clean_items(1_000_000, seed), *LABELLED).timed() for seed in SEEDS[:3]]
    usual = median(_hundred_thousand(ROOT))
    for which, timing in (("median of 3 seeds", median(timings)), ("slowest seed", max(timings))):
        report(f"1,000,000 clean items, {which} ({timing.shuffles} shuffles)", timing, "100,000 items", usual)


def million_options(_: Bench) -> None:
    timing = certify(write_rows("questions.jsonl", clean_questions(250_000, 1)), *QUESTIONS).timed()
    report(f"250,000 four-way questions ({timing.shuffles} shuffles)", timing)


def leaky(_: Bench) -> None:
    """The filter runs too."""
    writer = Writer(0, vocabulary=30_000)
    rows = ({"text": writer.text() + " Yes" * (at % 10 == 1), "label": at % 2} for at in range(100_000))
    timing = certify(write_rows("leaky.jsonl", rows), *LABELLED).timed()
    work = f"100,000 items, with a word on a fifth of one label, {timing.split['status']}"
    report(work, timing, "100,000 clean items", median(_hundred_thousand(ROOT)))


def many_classes(_: Bench) -> None:
    timing, imports = in_turns(certify(clean_items(2000, 0, classes=200), *LABELLED), IMPORTS, repeats=3)
    report("200 classes in 2,000 rows", timing, "the imports", imports)


def many_splits(bench: Bench) -> None:
    files = {str(seed): write_rows(f"data/{seed}.jsonl", clean_questions(250, seed)) for seed in range(57)}
    check, baseline = ("check", "--all", "--no-cache"), f"`check --all`, {bench.earlier_name}"
    declare(files)
    before = floor_gate(*check, code=bench.earlier).timed()
    report("57 splits of 250 questions, `check --all`", floor_gate(*check).timed(), baseline, before)
    report("The same, `certify`", floor_gate("certify", "--out=certificates").timed(), baseline, before)


def init(bench: Bench) -> None:
    timings = []
    for name, code in (("now", ROOT), ("earlier", bench.earlier)):
        Path(name).mkdir()
        with contextlib.chdir(name):
            for seed in range(300):  # Side by side, or under one name, they would be pooled as one split.
                write_rows(f"data/{seed}/set{seed}.jsonl", clean_questions(50, seed))
            git("init -q")
            timings.append(floor_gate("init", "--no-hook", "--no-workflow", code=code).timed())
            assert len(tomllib.loads(Path("floor-gate.toml").read_text("utf-8"))["split"]) == 300
    report("`init` on 300 splits of 50 questions", timings[0], bench.earlier_name, timings[1])


def truthfulqa(bench: Bench) -> None:
    for method in ("gate-v2", "floor-v1"):
        runs = (certify(*TRUTHFULQA, method=method, code=code) for code in (ROOT, bench.earlier))
        timing, before = in_turns(*runs, repeats=3)
        report(f"TruthfulQA, `{method}`", timing, bench.earlier_name, before)


def item_limit(_: Bench) -> None:
    timing = certify(clean_items(ITEMS.most, 0), *LABELLED).timed()
    report(f"{ITEMS.most:,} items, {timing.split['status']} ({timing.shuffles} shuffles)", timing)


def text_limit(_: Bench) -> None:
    """Just under the limit of probed text, in a few long texts with a plain cue."""
    writer = Writer("long", vocabulary=30_000)
    lines = [writer.text() for _ in range(200_000)]
    rows = (
        {"text": " ".join(writer.random.choices(lines, k=12_000))[:212_000] + " yes" * (at % 2), "label": at % 2}
        for at in range(600)
    )
    timing = certify(write_rows("long.jsonl", rows), *LABELLED).timed()
    report(f"127 million characters in 600 texts, {timing.split['status']}", timing)


def permutation(_: Bench) -> None:
    """Both sides on one thread, with the same three fitted probes."""
    sample = build_probes(arrange(load("TruthfulQA", question=False, stratum=None)[1]), GATE_V2.probes, {})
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


def search(_: Bench) -> None:
    pairs = Pairs(load("TruthfulQA")[1], {})
    found = []
    ours = seconds_of(lambda: found.append(Search(pairs, "published", silent).to_theta(0.53)))
    features = surface6(pairs.texts, {})
    theirs = seconds_of(lambda: found.append(baselines.audit_prune(features, pairs.folds, 0.53)[1]))
    kept = " and ".join(str(subset.sum()) for subset in found)
    print(f"Published search: {ours:.2f} s; plain loop: {theirs:.1f} s; {theirs / ours:.0f}×. They keep {kept}.")


PARTS = {
    "commit": commit,
    "untouched": untouched,
    "files": many_files,
    "100k": hundred_thousand,
    "1m": million,
    "leaky": leaky,
    "classes": many_classes,
    "splits": many_splits,
    "init": init,
    "truthfulqa": truthfulqa,
    "permutation": permutation,
    "search": search,
}
ON_REQUEST = {"1m-options": million_options, "item-limit": item_limit, "text-limit": text_limit}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS | ON_REQUEST)}")
    parser.add_argument(
        "--earlier", type=Path, default=ROOT, metavar="DIR", help="a checkout of 0.3.0 or later, for baselines"
    )
    options = parser.parse_args()
    bench = Bench(options.earlier.resolve())
    reuse_freed_memory()  # As the command does; here, for the baselines too.
    for code in (ROOT, bench.earlier):
        compileall.compile_dir(code / "floor_gate", quiet=1)  # As an install does.
    # Libraries that were installed without their bytecode import slowly, and would flatter every ratio to them.
    compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2, workers=0)
    print(HEADER)
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            (PARTS | ON_REQUEST)[part](bench)
