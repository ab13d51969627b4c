import os
import re
import shutil
import sys
from pathlib import Path

from floor_gate.models.reader import DEFAULT_MODEL
from tests.research.test_reader_models import export
from tests.support import ROOT, process, read


def test_the_tutorials_commands_do_what_it_says(tmp_path):
    shutil.copytree(ROOT / "examples", "clone/examples")
    # A folder with the reader's name stands in for it, so that nothing is downloaded.
    Path("clone", DEFAULT_MODEL).parent.mkdir()
    export(f"clone/{DEFAULT_MODEL}", second="token_type_ids")
    page = read(ROOT / "docs/tutorial.md")
    lines = re.findall(r"\.venv/bin/(floor-gate .*)", read(ROOT / "README.md"))
    lines += [line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    script = "\n".join(f"{line}\n[ $? = {int(line.endswith('# exits 1'))} ] || exit 9" for line in lines)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    done = process("bash", "-c", script, cwd="clone", env=environment)
    assert done.code == 0, done.text
    assert " VERIFIED  certificate.json" in done.out
    shown = "".join(re.findall(r"```text\n(.*?)```", page + read(ROOT / "README.md"), re.DOTALL))
    printed = " ".join(done.text.split())
    assert shown
    for line in shown.splitlines():
        assert " ".join(line.split()) in printed
