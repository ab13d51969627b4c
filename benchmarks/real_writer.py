"""`fix --writer` against a real server, on HaluEval QA. It shows that the protocol works, not that the writing is good.

llama-server -m SmolLM2-135M-Instruct.gguf --host 127.0.0.1 --port 8080 -c 512 -np 1 --repeat-penalty 1.3
python -m benchmarks.real_writer MODEL http://127.0.0.1:8080/v1
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from pathlib import Path

import floor_gate
from benchmarks.real_data import DECLARED, SHARED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("url")
    parser.add_argument("--requests", type=int, default=10)
    options, declared = parser.parse_args(), DECLARED["HaluEval QA"]
    keys = {"right": declared.right, "wrong": declared.wrong, "question": "question"}
    source = SHARED / declared.files[0]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FLOOR_GATE_REPLIES"] = str(Path(folder, "replies"))
        asking = {"writer": options.model, "writer_url": options.url, "max_requests": options.requests}
        first, again = Path(folder, "first.json"), Path(folder, "again.json")
        fixed = floor_gate.fix(source, out=first, **asking, **keys)
        print(fixed.writer.model_dump_json(indent=2))
        print(f"{fixed.replaced.texts} texts replaced; {fixed.result.status}")
        if fixed.writer.candidates_file:
            for line in map(json.loads, Path(fixed.writer.candidates_file).read_text("utf-8").splitlines()):
                print(repr(line["question"]), line["wrong"])
            floor_gate.fix(source, out=again, candidates=fixed.writer.candidates_file, **keys)
            print("The same copy from its candidates:", first.read_bytes() == again.read_bytes())


if __name__ == "__main__":
    main()
