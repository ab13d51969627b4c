"""The manual's recipe for a generated benchmark."""

import os
import re
import sys
from pathlib import Path

import floor_gate
from benchmarks.synthetic import Writer
from tests.support import ROOT, read, read_rows


def test_the_recipe_goes_from_no_rows_to_a_certificate(repo, tmp_path, monkeypatch):
    writer, written = Writer("pipeline"), []

    def write_questions(count):
        """The right answer is the longest far more often than by chance."""
        for _ in range(count):
            right = writer.text(7, 11)
            options = writer.random.sample([right, *(writer.text(4, 11) for _ in range(7))], 8)
            written.append({"question": writer.text(), "options": options, "answer": "ABCDEFGH"[options.index(right)]})
        return written[-count:]

    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path.parent / "pipeline-pre-commit"))
    recipe = re.search(r"A generation pipeline.*?```python\n(.*?)```", read(ROOT / "docs/guard.md"), re.DOTALL)[1]
    exec(recipe, {"write_questions": write_questions})
    assert [len(row["options"]) for row in read_rows("test.jsonl")] == [4] * 400
    assert repo.git("rev-list", "--count", "HEAD") == "5"
    assert 'new_rows = "clean"' in read("floor-gate.toml")
    assert floor_gate.verify("certificate.json").ok
    assert not floor_gate.certify(written, choices="options", key="answer").passes
