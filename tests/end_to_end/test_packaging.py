"""The project as a user gets it."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import floor_gate
from tests.support import ROOT, must, process, read


@pytest.fixture(scope="module")
def new_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("environment")
    must(sys.executable, "-m", "venv", home)
    yield home / ("Scripts" if sys.platform == "win32" else "bin")
    shutil.rmtree(home)


@pytest.fixture
def programs(new_environment):
    """The programs of an environment without floor-gate. Its dependencies stay, as they are most of an install."""
    assert shutil.which("floor-gate", path=new_environment) is None
    yield new_environment
    must(new_environment / "python", "-m", "pip", "uninstall", "-q", "-y", "floor-gate")


@pytest.mark.xdist_group("install")
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_main_job_outside_the_checkout(project_copy, programs, kind):
    target = f"git+{project_copy.root.as_uri()}"
    if kind == "wheel":
        must(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", project_copy.root)
        [target] = Path("dist").iterdir()
    must(programs / "python", "-m", "pip", "install", "-q", "--no-compile", target)
    shutil.copytree(ROOT / "examples/data", "mine/data")
    assert "CERTIFIED" in must(programs / "floor-gate", "certify", "data/shopping.jsonl", cwd="mine")
    assert "VERIFIED" in must(programs / "floor-gate", "verify", "certificate.json", cwd="mine")
    must(programs / "floor-gate", "report", "data/timetables.csv", cwd="mine")
    must(programs / "floor-gate", "init", cwd="mine")
    hooks = read("mine/.pre-commit-config.yaml")
    assert ("repo: local" in hooks, "file:" in hooks) == (True, False)  # That address would work for nobody else.


def test_the_examples_are_what_their_script_makes_and_what_the_readme_says(cli):
    must(sys.executable, ROOT / "examples/make_examples.py", "data")
    for path in (ROOT / "examples/data").iterdir():
        assert path.read_bytes() == Path("data", path.name).read_bytes()
    for name in ("new-questions.jsonl", "stock.jsonl", "stock-twins.jsonl"):
        assert read(name) == read(ROOT / "examples" / name)
    shutil.copy(ROOT / "examples/floor-gate.toml", ".")
    done = cli("check", "--all", "--format", "json")
    assert (done.code, [split["reasons"] for split in done.splits]) == (1, [[], ["surface"], ["source_below_floor"]])
    assert done.splits[1]["findings"][0]["summary"] in read(ROOT / "docs/mend.md")


def test_the_public_interface(monkeypatch):
    assert floor_gate.__all__ == [
        "FloorGateError",
        "__version__",
        "audit",
        "certify",
        "fix",
        "repair",
        "scan",
        "verify",
    ]
    assert all(callable(getattr(floor_gate, name)) for name in floor_gate.__all__[2:])
    [example] = re.findall(r"```python\n(.*?)```", read(ROOT / "docs/interface.md"), re.DOTALL)
    assert process(sys.executable, "-c", example, cwd=ROOT).out.startswith("NOT_CERTIFIED False")
