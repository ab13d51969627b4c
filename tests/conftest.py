import os

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.real_data import SHARED
from floor_gate.cli.process import collect_garbage_seldom, reuse_freed_memory
from tests.support import Repo, Run, missing

# As the command does, since most tests call it in this process.
reuse_freed_memory()
collect_garbage_seldom()
# For the workers, which start later and already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "end_to_end":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    """Each test runs in an empty folder, untouched by the git and CI settings around it."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT", "FLOOR_GATE_S", "FLOOR_GATE_O")) or name == "FORCE_COLOR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        missing("the folder of real benchmarks")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process. A bug's exit code always fails the test."""
    from floor_gate.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        done = Run(main(list(map(str, arguments))), *capsys.readouterr())
        assert done.code != 3, done.err
        return done

    return run


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repo(tmp_path / "repo")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture(scope="session")
def project_copy(tmp_path_factory):
    """The project as it is on disk, committed to a repository of its own."""
    from tests.support import committed_copy

    return committed_copy(tmp_path_factory.mktemp("project"))
