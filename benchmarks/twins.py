"""`fix --twins` on OpenBookQA, on 50 labelled rows, and on 10,000 questions.

    python -m benchmarks.twins openbookqa --flan PYTHON    # A Python that has torch and transformers.
    python -m benchmarks.twins labelled
    python -m benchmarks.twins speed

A large model's replies are replayed from `model-written/`. Requests that have none are added to `--requests`: have them
answered as `benchmarks.relay` says, and run this again. The sample of twins that is put to the model without its keys
is asked in other words than the checker's requests, so that no reply serves both.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import random
import subprocess
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import floor_gate
from benchmarks.real_data import ROOT, SHARED
from benchmarks.relay import relay
from benchmarks.timing import seconds_of
from floor_gate.models.chat import Chat
from floor_gate.models.prompts import Prompt, guess_label, guess_option
from floor_gate.models.reader import Embedder
from floor_gate.models.server import ChatOptions

WRITTEN = ROOT / "benchmarks" / "model-written"
REPLIES, MODEL, SAMPLE = WRITTEN / "twin-replies.jsonl", "large", 100
KEYS = {"choices": "choices", "key": "answer", "question": "question"}


def openbookqa(requests: Path, flan: str | None) -> None:
    source, out = SHARED / "data/openbookqa/questions.jsonl", Path("twinned.jsonl")
    files = [SHARED / "candidates" / f"openbookqa-{name}.jsonl" for name in ("twins", "harder-twins")]
    print(f"From the files alone: {_summary(floor_gate.fix(source, twins=True, candidates=files, **KEYS))}")
    with relay(requests, REPLIES) as server:
        done = floor_gate.fix(
            source, twins=True, candidates=files, writer=MODEL, writer_url=server.url, out=out, **KEYS
        )
    print(f"With the writer: {_summary(done)}")
    print(f"{done.writer.requests} requests; the checker vouched for {done.writer.vouched} of {done.writer.checked}")
    if server.waiting:
        print(f"These figures are not final: {len(server.waiting)} requests in {requests} wait for a reply.")
    originals, rows = source.read_bytes().splitlines(), out.read_bytes().splitlines()
    changed = sum(old != new for old, new in zip(originals, rows, strict=False))
    # A sample by hash stays nearly the same when a few twins change.
    twins = map(json.loads, sorted(rows[len(originals) :], key=lambda row: hashlib.sha256(row).digest())[:SAMPLE])
    asked = [(guess_option(twin["choices"], question=twin["question"]), twin["answer"]) for twin in twins]
    print("| measure | result |\n|---|---|")
    print(f"| status; original rows changed | {done.result.status}; {changed} |")
    print(f"| the ceiling | {done.twins.ceiling_after:.1%} |")
    print(f"| topic match: originals; twins | {done.twins.match_originals:.1%}; {done.twins.match_twins:.1%} |")
    if flan:
        printed = subprocess.check_output([flan, ROOT / "benchmarks/flan.py", out, str(len(originals))])
        print("| flan-t5-base: originals; twins | {:.1%}; {:.1%} |".format(*json.loads(printed)))
    print(f"| twins answered as keyed | {_as_keyed(asked, requests)} |")
    # A twin shows the same options as its original, so both audits have the same requests.
    with relay(requests, WRITTEN / "guesses.jsonl") as server:
        audits = [
            floor_gate.audit(path, llm=MODEL, llm_url=server.url, sample=1000, **KEYS).llm for path in (source, out)
        ]
    scores = "; ".join(f"{one.score:.1%} ({one.unanswered} unanswered)" for one in audits)
    print(f"| `audit --llm`: before; after | {scores} |")


def labelled(requests: Path) -> None:
    rows = list(map(json.loads, (WRITTEN / "premises.jsonl").read_bytes().splitlines()))
    done = floor_gate.fix(
        rows, twins=True, candidates=WRITTEN / "premises-twins.jsonl", text="hypothesis", label="label"
    )
    labels, twins = sorted({row["label"] for row in rows}), done.data[len(rows) :]
    asked = [(guess_label(twin["hypothesis"], labels, question=twin["premise"]), twin["label"]) for twin in twins]
    random.Random(0).shuffle(asked)
    print(f"{_summary(done)}; answered as keyed: {_as_keyed(asked, requests)}")


def speed(count: int = 10_000) -> None:
    """Time `fix --twins` with two candidates for each wrong option, less the time spent in the reader."""
    rng, in_reader, embed = random.Random(0), [], Embedder.embed
    vocabulary = (SHARED / "data/openbookqa/questions.jsonl").read_text("utf-8").replace('"', " ").split()
    words = sorted(filter(str.isalpha, set(vocabulary)))

    def phrase(length: int) -> str:
        return " ".join(rng.choices(words, k=length))

    def timed(reader: Embedder, texts: list[str], _: Any) -> np.ndarray:
        """Embed a few texts, and deal their vectors out at random, since the reader's time does not count."""
        start = time.perf_counter()
        vectors = embed(reader, texts[:256], lambda *_: None)[rng.choices(range(len(texts[:256])), k=len(texts))]
        in_reader.append(time.perf_counter() - start)
        return vectors

    with Path("big.jsonl").open("w") as data, Path("twins.jsonl").open("w") as candidates:
        for row in range(count):
            options, key = [phrase(4) for _ in range(4)], rng.randrange(4)
            line = {"id": row, "question": phrase(12), "choices": options, "answer": "ABCD"[key], "note": phrase(9)}
            twins = [{"option": option, "question": phrase(12)} for option in 2 * (options[:key] + options[key + 1 :])]
            print(json.dumps(line), file=data)
            print(json.dumps({"row": row, "twins": twins}), file=candidates)
    with mock.patch.object(Embedder, "embed", timed):
        fixing = seconds_of(
            lambda: floor_gate.fix("big.jsonl", twins=True, candidates="twins.jsonl", out="copy.jsonl", **KEYS)
        )
    fixing -= sum(in_reader)
    certifying = seconds_of(lambda: floor_gate.certify("copy.jsonl", **KEYS))
    print(f"`fix --twins` {fixing:.1f} s; `certify` on the copy {certifying:.1f} s; ratio {fixing / certifying:.1f}")


def _summary(done: Any) -> str:
    twins = done.twins
    return (
        f"{'FIXED' if done.passes else 'NOT FIXED'}, {done.result.status}; "
        f"{twins.added} twins, {twins.missing} missing; "
        f"ceiling {twins.ceiling_after:.1%}; topic match {twins.match_originals:.1%} and {twins.match_twins:.1%}"
    )


def _as_keyed(asked: list[tuple[Prompt, str]], requests: Path) -> str:
    """Put each prompt to the model, and say how many it answers with their keys."""
    prompts = [replace(prompt, message=f"{prompt.message}Which is it?") for prompt, _ in asked]
    with relay(requests, REPLIES) as server:
        options = ChatOptions("--llm", url=server.url)
        replies = Chat(options, [MODEL], "twins", lambda _: None, private=False).ask(MODEL, prompts)
    if server.waiting:
        return f"not measured: {len(server.waiting)} requests in {requests} wait for a reply"
    return f"{sum(reply == {'option': key} for reply, (_, key) in zip(replies, asked, strict=True))} of {len(asked)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["openbookqa", "labelled", "speed"])
    parser.add_argument("--requests", type=Path, default=Path("twin-requests.jsonl"))
    parser.add_argument("--flan", metavar="PYTHON")
    options = parser.parse_args()
    requests = options.requests.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if options.part == "openbookqa":
            openbookqa(requests, options.flan)
        elif options.part == "labelled":
            labelled(requests)
        else:
            speed()


if __name__ == "__main__":
    main()
