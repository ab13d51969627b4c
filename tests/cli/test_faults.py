"""Kills, full disks, interrupts and races lose nothing and never yield a pass."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CONFIG, DATA, FLOOR_GATE, PAIRS, cue_free, leaky, mirrored, process, read, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")

WRITERS = {
    "certificate.json": ["certify", "test"],
    "floor-gate.toml": ["accept", "test", "--reason", "r"],
    "report.html": ["report", "test"],
}
KILL_IN_WRITE = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); import floor_gate.__main__"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".tmp"}


@pytest.fixture
def before(cli):
    write("floor-gate.toml", CONFIG + "#" * 2000)
    write(DATA, mirrored(400))
    cli("certify", "test")
    cli("report", "test")
    write(DATA, mirrored(400) + cue_free("pairs", 60, 1, share=1))
    return files()


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [*WRITERS.values(), ["repair", "test", "--out", "fixed.jsonl"]])
def test_a_kill_or_a_full_disk_in_the_middle_of_a_write(before, arguments):
    full = process(
        "sh",
        "-c",
        'ulimit -f 1 && exec "$@"',
        "sh",
        *FLOOR_GATE,
        *arguments,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (full.code, "cannot write" in full.err, list(Path().glob(".*.tmp"))) == (2, True, [])
    assert process(sys.executable, "-c", KILL_IN_WRITE, *arguments).code == -signal.SIGKILL
    assert files() == before


def test_a_repair_that_fails_on_its_last_file_leaves_none(before, cli, monkeypatch):
    link = os.link

    def fail_on_certificate(source, path):
        if "certificate" in str(path):
            write(path, "another run's")
        link(source, path)

    monkeypatch.setattr(os, "link", fail_on_certificate)
    assert cli("repair", "test", "--out", "fixed.jsonl").code == 2
    assert files() == before | {Path("fixed.certificate.json"): b"another run's"}


@pytest.mark.slow
def test_ctrl_c():
    arguments = [*FLOOR_GATE, "certify", str(write(DATA, leaky(20000))), *PAIRS]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as running:
        running.stderr.readline()
        running.send_signal(signal.SIGINT)
        assert (b"Traceback" in running.stderr.read(), running.wait()) == (False, 130)
    assert not Path("certificate.json").exists()


@pytest.mark.slow
def test_two_runs_at_once(repo, cli):
    repo.start()
    write(DATA, leaky())
    for arguments, codes in ((["check"], [1, 1]), (["certify", "test"], [1, 1]), (["keygen", "--out", "key"], [0, 2])):
        runs = [subprocess.Popen([*FLOOR_GATE, *arguments], stdout=subprocess.DEVNULL) for _ in range(2)]
        assert sorted(run.wait() for run in runs) == codes
    assert cli("sign", "certificate.json", "--signing-key", "key").code == 0
    assert cli("verify", "certificate.json", "--trust", "key.pub", "--any-status").code == 0


@pytest.mark.slow
def test_read_only_folders(repo):
    repo.start()
    write(DATA, leaky())
    # Root ignores permissions unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    for folder in (".git", "."):
        os.chmod(folder, 0o555)
    checked, certified = (process(*as_user, *FLOOR_GATE, *arguments) for arguments in (["check"], ["certify", "test"]))
    for folder in (".git", "."):
        os.chmod(folder, 0o755)
    assert (checked.code, "was not kept" in checked.err) == (1, True)
    assert (certified.code, os.strerror(errno.EACCES) in certified.err) == (2, True)


def test_output_that_cannot_be_written_is_not_a_pass():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*FLOOR_GATE, "certify", write(DATA, mirrored(400)), *PAIRS], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)


def test_a_bug_has_its_own_exit_code(monkeypatch, capsys):
    from floor_gate.cli.main import main

    monkeypatch.setattr("floor_gate.stats.methods.registry.Method.run", lambda *_: 1 / 0)
    assert main(["certify", str(write(DATA, mirrored(20))), *PAIRS]) == 3
    assert "a bug in floor-gate" in capsys.readouterr().err


def test_data_is_never_overwritten(before, cli):
    for command in ("certify", "report", "repair", "audit", "prune"):
        assert cli(command, "test", "--out", DATA).code == 2
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize("encoding", [{}, {"PYTHONIOENCODING": "cp1252"}])
def test_an_ascii_locale(repo, encoding):
    name = "data/données 试.jsonl"
    repo.stage({"floor-gate.toml": CONFIG.replace(DATA, name), name: leaky(word="很")})
    bare = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"} | encoding
    done = process(*FLOOR_GATE, "check", "--staged", "--out", "out", env=bare)
    assert (done.code, "很" in done.out, name in done.out) == (1, True, True)
    assert "红" in process(*FLOOR_GATE, "certify", "红", env=bare).err
    assert "很" in read("out/report.html")
    assert process(*FLOOR_GATE, "verify", "out/test.certificate.json", "--any-status", env=bare).code == 0
