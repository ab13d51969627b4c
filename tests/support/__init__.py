"""Data, repositories and processes for the tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from benchmarks.real_data import ROOT
from benchmarks.synthetic import Writer
from floor_gate.stats.methods.registry import METHODS

PAIRS = ("--right", "right", "--wrong", "wrong")
ROWS = ("--text", "text", "--label", "label")
CHOICES = ("--choices", "options", "--key", "answer")
FLAGS = {"pairs": PAIRS, "labelled": ROWS, "choices": CHOICES}
CONFIG = '[[split]]\nname = "test"\nfiles = "data/test.jsonl"\nright = "right"\nwrong = "wrong"\n'
DATA = "data/test.jsonl"
FLOOR_GATE = (sys.executable, "-m", "floor_gate")


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def splits(self):
        return json.loads(self.out)["splits"]

    @property
    def split(self):
        [only] = self.splits
        return only


def process(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, stdin=subprocess.DEVNULL, **options)
    return Run(done.returncode, *(stream.decode(errors="replace") for stream in (done.stdout, done.stderr)))


def must(*command, **options):
    done = process(*command, **options)
    assert done.code == 0, done.text
    return done.out.strip()


def missing(what):
    """The full run has everything, so there an absence is a failure."""
    (pytest.fail if os.environ.get("FLOOR_GATE_FULL_RUN") else pytest.skip)(f"{what} is not here; see CONTRIBUTING.md")


def tool(name):
    return shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])) or missing(
        name
    )


def split_of(data, **keys):
    from floor_gate.api.arguments import open_split

    return open_split(data, keys).read()


def rights(split):
    return [text for text, label in zip(split.texts, split.labels, strict=True) if label == 0]


def probed(split, words=None, method="gate-v2"):
    from floor_gate.stats.probes.probed import build_probes
    from floor_gate.stats.sample import arrange

    return build_probes(arrange(split), METHODS[method].probes, words or {})


def cue_free(layout, count, seed=0, *, share=0.0, word="indeed"):
    """Rows with no cue, but for a word on one label in a share of them."""
    writer, rows = Writer(f"{layout} {seed}"), []
    for number in range(count):
        texts = [writer.text() for _ in range(4)]
        planted = number < round(share * count) * (2 if layout == "labelled" else 1)
        marked = writer.plant(texts[0], word) if planted else texts[0]
        if layout == "pairs":
            rows.append({"right": marked, "wrong": texts[1]})
        elif layout == "labelled":
            rows.append({"text": marked if number % 2 else texts[0], "label": number % 2})
        else:
            options = writer.random.sample([marked, *texts[1:]], 4)
            rows.append({"options": options, "answer": "ABCD"[options.index(marked)]})
    return rows


def mirrored(count, seed=0):
    """Pairs that are clean by construction: every text is right once and wrong once."""
    rows = cue_free("pairs", count // 2, seed)
    return rows + [{"right": row["wrong"], "wrong": row["right"]} for row in rows]


def leaky(count=420, seed=0, word="indeed"):
    return cue_free("pairs", count, seed, share=0.6, word=word)


def write(path, content):
    """Text and bytes as they are; rows as JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return Path(path).read_text("utf-8")


def read_rows(path):
    return [json.loads(line) for line in read(path).splitlines()]


class Repo:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        return must("git", *arguments, cwd=self.root)

    def stage(self, files):
        for path, content in files.items():
            (self.root / path).unlink() if content is None else write(self.root / path, content)
        self.git("add", "-A")

    def commit(self, files):
        self.stage(files)
        self.git(
            "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qnm", "change", "--allow-empty"
        )
        return self.git("rev-parse", "HEAD")

    def start(self, rows=None, config=CONFIG):
        return self.commit({"floor-gate.toml": config, DATA: mirrored(420) if rows is None else rows})


def committed_copy(folder):
    for name in ("floor_gate", "schemas", "examples", ".github"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    made = Repo(folder)
    made.commit({})
    return made
