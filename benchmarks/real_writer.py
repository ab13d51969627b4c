"""`fix --writer` on the first pairs of HaluEval QA, with a real server or through the relay.

    llama-server -m SmolLM2-135M-Instruct.gguf --host 127.0.0.1 --port 8080 -c 512 -np 1 --repeat-penalty 1.3
    python -m benchmarks.real_writer --model MODEL --url http://127.0.0.1:8080/v1 --max-requests 10
    python -m benchmarks.real_writer --requests requests.jsonl

Without --url, a large model's replies are replayed from model-written/writer-replies.jsonl, and requests that have
none are saved for `python -m benchmarks.relay export`. To keep the run small, most pairs come with candidates.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

import floor_gate
from benchmarks.llm_audit import HALUEVAL
from benchmarks.real_data import DECLARED, ROOT, SHARED
from benchmarks.relay import relay

REPLIES = ROOT / "benchmarks" / "model-written" / "writer-replies.jsonl"
PAIRS, WITHOUT_CANDIDATES = 340, 50  # A split needs 320 pairs to pass.


def small_case(folder: Path) -> tuple[Path, Path]:
    """Write the pairs, and the candidates of all but the first few."""
    source, candidates = folder / "pairs.jsonl", folder / "given.jsonl"
    source.write_bytes(b"".join((SHARED / DECLARED["HaluEval QA"].files[0]).read_bytes().splitlines(True)[:PAIRS]))
    lines = (SHARED / "candidates" / "halueval-qa.jsonl").read_bytes().splitlines(True)
    candidates.write_bytes(b"".join(line for line in lines if WITHOUT_CANDIDATES <= json.loads(line)["row"] < PAIRS))
    return source, candidates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="relayed")
    parser.add_argument("--url")
    parser.add_argument("--max-requests", type=int)
    parser.add_argument("--requests", type=Path, metavar="FILE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, relay(options.requests or Path(name, "asked"), REPLIES) as server:
        source, given = small_case(Path(name))
        asking = {
            "writer": options.model,
            "writer_url": options.url or server.url,
            "max_requests": options.max_requests,
        }
        first, again = Path(name, "first.jsonl"), Path(name, "again.jsonl")
        fixed = floor_gate.fix(source, out=first, candidates=given, **asking, **HALUEVAL)
        print(fixed.writer.model_dump_json(indent=2))
        print(f"{fixed.replaced.texts} texts replaced; {fixed.result.status}")
        print(f"The guesser went from {fixed.guesser.before:.1%} to {fixed.guesser.after:.1%}.")
        if server.waiting:
            print(f"Requests that wait for a reply: {len(server.waiting):,}")
        elif written := fixed.writer.candidates_file:
            floor_gate.fix(source, out=again, candidates=[given, written], **HALUEVAL)
            print("The same copy from its candidates:", first.read_bytes() == again.read_bytes())


if __name__ == "__main__":
    main()
