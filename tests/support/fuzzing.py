"""Damaged inputs, which must work or raise FloorGateError. `python -m tests.support.fuzzing SECONDS` runs long."""

import contextlib
import faulthandler
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

from floor_gate import FloorGateError
from floor_gate.certificates.document import parse_document
from floor_gate.certificates.reading import read_claim
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.data.load import read_split
from floor_gate.data.rewriting import rewritten_source
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.onboarding.guess import guess_columns
from tests.support import ROOT, cue_free
from tests.support.formats import FORMATS
from tests.support.shapes import SHAPES, questions, source_of

KEYS = {
    "pairs": {"right": "right", "wrong": "wrong"},
    "labelled": {"text": "text", "label": "label", "group": "topic"},
    "choices": {"choices": "options", "key": "answer"},
}
ROWS = {layout: [row | {"topic": f"t{at}"} for at, row in enumerate(cue_free(layout, 6))] for layout in KEYS}
FILES = [(layout, writer(rows)) for layout, rows in ROWS.items() for writer in FORMATS.values()]
CONFIG = (ROOT / "examples/floor-gate.toml").read_bytes() + b'[split.accept]\nreason = "r"\ncues = { "*" = 0.6 }\n'
SPLICES = [
    *(bytes([mark]) for mark in b"\"'[]{},;:\t\n\r\\\0.=#\xff"),
    b"\\ud800",
    b"null",
    b"1e999",
    b"-1",
    b"9" * 5000,
    b"\xe2\x80\xa8",
    b"\xc2\xb2",
]
VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    float("nan"),
    "",
    " ",
    "²",
    "[",
    "[1, [2]]",
    "{'a': 1}",
    "\ud800",
    [],
    [[]],
    [None],
    {},
    {"text": [1]},
    {"a": None},
    [{"text": {}}],
    "../x",
]


class OneFile:
    root = Path()

    def __init__(self, data):
        self._data = data

    def match(self, pattern):
        return [pattern] * (pattern == "f")

    def read(self, path):
        return self._data

    def read_all(self, paths):
        return [self._data for _ in paths]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, length = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 4, 40, 4000])
        other = rng.randrange(len(data) + 1)
        data[at : at + length] = rng.choice(
            [rng.choice(SPLICES), rng.randbytes(min(length, 4)), data[other : other + 30], b""]
        )
    return bytes(data)


def altered(value, rng):
    """The value with one part of it, at any depth, replaced."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = altered(value[key], rng)
    return copy


def data_file(rng):
    layout, data = rng.choice(FILES)
    data = damaged(data, rng) if rng.random() < 0.7 else json.dumps(altered(altered(ROWS[layout], rng), rng)).encode()
    if rng.random() < 0.2:
        return guess_columns(["f"], OneFile(data))
    keys = Declaration(name="f", files="f", stratum="topic", question="topic", **KEYS[layout])
    return read_split(Source(keys, Path(), [DataFile("f", data)], [])).digest


def shaped_file(rng):
    """Any shape, with one value replaced, is read and rewritten."""
    row, keys = SHAPES[rng.choice(list(SHAPES))]
    rows = altered([row(question) for question in questions(rng)], rng)
    source = source_of(json.dumps(rows).encode(), skip_incomplete=rng.random() < 0.5, **keys)
    split = read_split(source)
    sizes = Counter(split.rows.tolist()) if split.positions is not None else {}
    orders = {number: rng.sample(range(size), size) for number, size in sizes.items()}
    return rewritten_source(source, split, {rng.randrange(len(split.texts)): str(rng.choice(VALUES))}, orders)


def config(rng):
    return parse_config(damaged(CONFIG, rng), "floor-gate.toml")


def certificate(rng):
    data = (ROOT / "tests/frozen/gate-v1.certificate.json").read_bytes()
    data = damaged(data, rng) if rng.random() < 0.4 else json.dumps(altered(json.loads(data), rng)).encode()
    return read_claim(parse_document(data, "c"), "c")


TARGETS = [data_file, shaped_file, config, certificate]


def survives(target, seed):
    """True if the input was read, and False if it was refused."""
    with contextlib.suppress(FloorGateError):
        target(random.Random(seed))
        return True
    return False


if __name__ == "__main__":
    end, seed, crashes = time.monotonic() + float(sys.argv[1]), 1_000_000, 0
    while time.monotonic() < end:
        seed += 1
        target = TARGETS[max(0, seed % 10 - 6)]
        faulthandler.dump_traceback_later(20, exit=True)
        try:
            survives(target, seed)
        except Exception as error:
            crashes += 1
            print(f"{target.__name__} {seed}: {error!r:.200}", flush=True)
    print(f"{seed - 1_000_000:,} inputs, {crashes} tracebacks, no hang")
    sys.exit(bool(crashes))
