"""What a large model scores on real benchmarks from the options alone, with `audit --llm` through the relay.

    python -m benchmarks.llm_audit mmlu openbookqa halueval halueval-fixed
    python -m benchmarks.llm_audit FILE --sample 100 [flags of `audit`]

The replies are replayed from model-written/guesses.jsonl, which holds letters and no text of any benchmark. Requests
that have none are saved in --requests, under the case's name, for `python -m benchmarks.relay export`.
"""

from __future__ import annotations

import argparse
import shlex
import tempfile
from pathlib import Path

import floor_gate
from benchmarks.real_data import DECLARED, ROOT, SHARED
from benchmarks.relay import relay
from floor_gate.cli.main import main as command
from floor_gate.discover.opening import as_flags

REPLIES = ROOT / "benchmarks" / "model-written" / "guesses.jsonl"
HALUEVAL = {"right": "right_answer", "wrong": "hallucinated_answer", "question": "question"}
MMLU = DECLARED["MMLU miscellaneous"]
# Each case: its file, its keys, and how many rows are asked about.
CASES = {
    "mmlu": (MMLU.files[0], MMLU.model_dump(include={"header", "choices", "key", "question"}), 150),
    "openbookqa": ("data/openbookqa/questions.jsonl", {"choices": "choices", "key": "answer"}, 150),
    "halueval": (DECLARED["HaluEval QA"].files[0], HALUEVAL, 100),
    "halueval-fixed": (DECLARED["HaluEval QA"].files[0], HALUEVAL, 100),
}


def arguments_of(case: str, folder: Path) -> list[str]:
    """Return the arguments of `audit` for a case, making its copy in `folder` if it has one. Any other is a file."""
    if case not in CASES:
        return [case]
    file, keys, sample = CASES[case]
    source = SHARED / file
    if case == "halueval-fixed":
        copy = folder / "halueval-fixed.json"
        fixed = floor_gate.fix(source, out=copy, candidates=SHARED / "candidates" / "halueval-qa.jsonl", **keys)
        print(f"The copy is {fixed.result.status}, with {fixed.replaced.texts:,} texts replaced.")
        source = copy
    return [str(source), *shlex.split(as_flags(keys)), "--sample", str(sample)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--requests", type=Path, metavar="FOLDER", help="default: none are kept")
    options, flags = parser.parse_known_args()
    codes = []
    with tempfile.TemporaryDirectory() as folder:
        (options.requests or Path(folder)).mkdir(parents=True, exist_ok=True)
        for case in options.cases:
            arguments = arguments_of(case, Path(folder))
            with relay(Path(options.requests or folder, f"{Path(case).stem}.jsonl"), REPLIES) as server:
                codes.append(command(["audit", *arguments, *flags, "--llm", "relayed", "--llm-url", server.url]))
            print(f"{case}: requests that wait for a reply: {len(server.waiting):,}")
    return max(codes)


if __name__ == "__main__":
    raise SystemExit(main())
