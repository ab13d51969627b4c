"""Proof that the real lm-evaluation-harness and Inspect evaluate exactly the rows that `--ids-for` keeps.

python -m venv HARNESSES && HARNESSES/bin/pip install lm-eval inspect-ai
python -m benchmarks.harnesses HARNESSES/bin

Both run on their dummy models, with no network. It exits 1 if any case differs.
"""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import floor_gate
from benchmarks.synthetic import Writer
from floor_gate.cli.main import main as floor_gate_main

Row = dict[str, Any]
_OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": ""}
_CACHES = ("HF_HOME", "LM_HARNESS_CACHE_PATH")
# The mock model is told how many tokens it used, or it would download a tokenizer to count them.
_INSPECT_MODEL = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model

def answer(*_):
    return ModelOutput.from_content("mockllm", "A").model_copy(update={"usage": ModelUsage()})
"""
_INSPECT_TASK = """
@task
def {name}():
    dataset = json_dataset("{name}.jsonl", FieldSpec(input="question", target="right"), shuffle=True)
    return Task(dataset=dataset, model=get_model("mockllm/model", custom_outputs=answer))
"""


def rows_of(name: str, clean: int, leaky: int) -> list[Row]:
    """Pairs in which each text is right once and wrong once, among others whose right answer gives itself away."""
    writer = Writer(name)
    pairs = [(writer.text(), writer.text()) for _ in range(clean // 2)]
    pairs += [(wrong, right) for right, wrong in pairs]
    pairs += [(f"Indeed, no, {writer.text()} {writer.text()} {writer.text()}", writer.text()) for _ in range(leaky)]
    writer.random.shuffle(pairs)
    rows = [{"question": f"{name} {at}?", "right": right, "wrong": wrong} for at, (right, wrong) in enumerate(pairs)]
    return [row | {"id": f"q[{at % 7}]{at}" if at % 2 else f"q{at}*"} for at, row in enumerate(rows)]


def run(*command: object) -> None:
    environment = os.environ | _OFFLINE | dict.fromkeys(_CACHES, str(Path("cache").absolute()))
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def by_lm_eval(programs: Path, tasks: list[str]) -> list[str]:
    for name in tasks:
        task = {
            "task": name,
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}},
            "test_split": "test",
            "output_type": "multiple_choice",
            "doc_to_text": "question",
            "doc_to_choice": "{{[right, wrong]}}",
            "doc_to_target": 0,
            "metric_list": [{"metric": "acc"}],
        }
        Path(f"{name}.yaml").write_text(json.dumps(task))
    named = ",".join(json.loads(Path("lm-eval.json").read_text()))  # As floor-gate says: only those that keep rows.
    flags = (
        "--include_path",
        ".",
        "--tasks",
        named,
        "--samples",
        "lm-eval.json",
        "--cache_requests",
        "delete",
        "--log_samples",
        "--output_path",
        "logs",
    )
    run(programs / "lm_eval", "--model", "dummy", *flags)
    logs = Path("logs").rglob("samples_*.jsonl")
    return [json.loads(line)["doc"]["question"] for log in logs for line in log.read_text().splitlines()]


def by_inspect(programs: Path, tasks: list[str]) -> list[str]:
    Path("tasks.py").write_text(_INSPECT_MODEL + "".join(_INSPECT_TASK.format(name=name) for name in tasks))
    flags = ("--run-config", "inspect.json", "--log-dir", "evals", "--log-format", "json", "--display", "none")
    run(programs / "inspect", "eval", "tasks.py", *flags)
    logs = [json.loads(path.read_text()) for path in Path("evals").glob("*_*.json")]
    if failed := [log.get("error") for log in logs if log["status"] != "success"]:
        sys.exit(f"Inspect failed: {failed}")
    return [sample["input"] for log in logs for sample in log.get("samples") or ()]


def prove(programs: Path, title: str, tasks: dict[str, list[Row]]) -> bool:
    files = [f"{name}.jsonl" for name in tasks]
    for file, rows in zip(files, tasks.values(), strict=True):
        Path(file).write_text("".join(json.dumps(row) + "\n" for row in rows))
    questions = [row["question"] for rows in tasks.values() for row in rows]
    kept = [questions[row] for row in floor_gate.repair(files, right="right", wrong="wrong").kept_rows]
    counts = {name: f"{sum(q.startswith(f'{name} ') for q in kept)} of {len(rows)}" for name, rows in tasks.items()}
    agree = 0 < len(kept) < len(questions) and not any(question.startswith("hopeless") for question in kept)
    for harness, evaluate in (("lm-eval", by_lm_eval), ("inspect", by_inspect)):
        source = [files[0], *(f"--files={file}" for file in files[1:]), "--right=right", "--wrong=wrong"]
        with open(os.devnull, "w") as quiet, contextlib.redirect_stdout(quiet):
            code = floor_gate_main(["repair", *source, "--ids-for", harness, "--out", f"{harness}.json"])
        same = code == 0 and sorted(evaluate(programs, list(tasks))) == sorted(kept)
        print(f"{title}, {harness}: {'exactly the kept rows' if same else 'OTHER ROWS'} {counts}", flush=True)
        agree &= same
    return agree


def main(programs: Path) -> int:
    cases = {
        "one file": {"quiz": rows_of("quiz", 380, 60)},
        "several files, of which one keeps no row": {
            "law": rows_of("law", 200, 30),
            "hopeless": rows_of("hopeless", 0, 2),
            "art": rows_of("art", 180, 30),
        },
    }
    results = []
    for title, tasks in cases.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            results.append(prove(programs, title, tasks))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
