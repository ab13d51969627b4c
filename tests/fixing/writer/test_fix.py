"""`fix --writer`, from the command line and from Python."""

import csv
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import floor_gate
from tests.support import FLOOR_GATE, PAIRS, ROWS, cue_free, mirrored, must, read, read_rows, write
from tests.support.chat_server import chat_server, fails, says

KEY = "sk-test-0123456789abcdef"
FIX = ("fix", "quiz.jsonl", *PAIRS, "--question", "question")
KEYS = {"right": "right", "wrong": "wrong", "question": "question", "method": "gate-v2"}
ROWS_OF_QUIZ = [
    row | {"question": f"Question {number}?"} for number, row in enumerate(cue_free("pairs", 420, share=0.1))
]


@pytest.fixture
def server():
    """A quiz in which only right answers say "indeed", and a writer whose answers all do."""
    write("quiz.jsonl", ROWS_OF_QUIZ)
    spares = iter(row["right"] for row in cue_free("pairs", 3 * 420, seed=1, share=1))
    with chat_server({row["question"]: [next(spares) for _ in range(3)] for row in ROWS_OF_QUIZ}) as started:
        started.flags = ("--writer", "pen", "--writer-url", started.url)
        yield started


@pytest.mark.slow
def test_one_command_takes_a_split_to_a_pass_and_its_candidates_give_the_same_copy(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.really_right = {answers[0] for answers in server.answers.values()}
    troubles = {1: fails(429, **{"Retry-After": "0.01"}), 5: fails(500), 9: says(None, refusal="No.")}
    server.script = lambda _, number: troubles.get(number)
    done = cli(*FIX, *server.flags, "--out", "fixed.jsonl", "--format", "json")
    usage, made = done.split["writer"], len(server.requests)
    assert (done.code, usage["requests"], usage["skipped"]) == (0, made, {"refused": 1})
    assert (usage["input_tokens"], f'"pen" at {server.url}' in done.err) == (10 * (made - 2), True)
    assert usage["questions"] < 100
    fixed = read_rows("fixed.jsonl")
    assert [row["right"] for row in fixed] == [row["right"] for row in ROWS_OF_QUIZ]
    assert not server.really_right & {row["wrong"] for row in fixed}
    with open("fixed.changes.csv", encoding="utf-8-sig", newline="") as sheet:
        assert {line["source"] for line in csv.DictReader(sheet)} == {"model-written by pen, checked by pen"}
    assert not any(KEY in text for text in [done.text, *(read(path) for path in Path().rglob("*") if path.is_file())])

    assert cli(*FIX, "--candidates", "fixed.candidates.jsonl", "--out", "offline.jsonl").code == 0
    assert read("offline.jsonl") == read("fixed.jsonl")
    assert (read("offline.changes.csv"), len(server.requests)) == (read("fixed.changes.csv"), made)


@pytest.mark.slow
def test_at_the_limit_the_copy_is_written_and_the_advice_keeps_what_was_bought(cli, server):
    done = cli(*FIX, *server.flags, "--max-requests", 4, "--out", "fixed.jsonl")
    assert (done.code, len(server.requests), len(read_rows("fixed.candidates.jsonl"))) == (1, 4, 2)
    assert "stopped at --max-requests" in done.out
    assert "--candidates fixed.candidates.jsonl --review fixed.changes.csv --candidates fixed.wanted.jsonl" in done.out


@pytest.mark.slow
def test_a_checker_that_vouches_for_nothing_ends_it_after_a_round_and_a_rerun_is_free(cli, server):
    server.script = lambda request, _: request.schema == "verdicts" and says({"surely_wrong": []})
    done = cli(*FIX, *server.flags, "--out", "fixed.jsonl", "--format", "json")
    assert (done.code, len(server.requests)) == (1, 2 * done.split["wanted"])
    assert (read("fixed.jsonl"), Path("fixed.candidates.jsonl").exists()) == (read("quiz.jsonl"), False)
    again = cli(*FIX, *server.flags, "--out", "again.jsonl")
    assert ("Made 0 requests" in again.out, "Sending" in again.err) == (True, False)


@pytest.mark.slow
def test_from_python_with_the_url_in_the_environment(server, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert (floor_gate.fix(ROWS_OF_QUIZ, **KEYS).writer, server.requests) == (None, [])
    asking = {"writer": "pen", "checker": "judge", "max_requests": 1, "send_private": True}
    fixed = floor_gate.fix(ROWS_OF_QUIZ, private=True, **asking, **KEYS)
    assert (len(fixed.data), fixed.writer.requests, len(server.requests)) == (420, 1, 1)
    assert f'"pen" and "judge" at {server.url}' in caplog.text


@pytest.mark.slow
def test_a_split_that_passes_sends_nothing(cli, server):
    write("quiz.jsonl", mirrored(420))
    done = cli("fix", "quiz.jsonl", *PAIRS, *server.flags, "--out", "fixed.jsonl")
    assert (done.code, server.requests, "nothing was sent" in done.out) == (0, [], True)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows sends Ctrl-C to a whole console")
def test_an_interrupted_run_keeps_the_replies_that_were_under_way(server):
    reached, interrupted = threading.Event(), threading.Event()
    server.script = lambda _, number: number >= 5 and (reached.set() or interrupted.wait(60)) and None
    environment = os.environ | {"PYTHONPATH": str(Path(floor_gate.__file__).parent.parent)}
    with subprocess.Popen(
        [*FLOOR_GATE, *FIX, *server.flags, "--out", "fixed.jsonl"],
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        assert reached.wait(120)
        running.send_signal(signal.SIGINT)
        interrupted.set()
    assert (running.returncode, Path("fixed.jsonl").exists()) == (130, False)
    assert len(list(Path("replies").iterdir())) == len(server.requests) >= 5


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--private"], "add --send-private"),
        (["--max-requests", "0"], "above 0"),
        (["--writer-timeout", "nan"], "above 0"),
        (["--parallel", "0"], "--parallel is 0"),
        (["--max-tokens", "0"], "--max-tokens is 0"),
    ],
)
def test_refusals_come_before_any_request(cli, server, flags, advice):
    done = cli(*FIX, *server.flags, *flags, "--out", "fixed.jsonl")
    assert (done.code, advice in done.text, server.requests) == (2, True, [])


def test_the_other_flags_need_a_writer_and_a_writer_needs_its_extra(cli, server, monkeypatch):
    assert "Give --writer MODEL" in cli(*FIX, "--checker", "judge", "--out", "fixed.jsonl").text
    monkeypatch.setitem(sys.modules, "openai", None)
    done = cli(*FIX, *server.flags, "--out", "fixed.jsonl")
    assert (done.code, ".[writer]" in done.text) == (2, True)


@pytest.mark.slow
def test_labelled_rows_are_refused(cli, server):
    write("rows.jsonl", cue_free("labelled", 40))
    done = cli("fix", "rows.jsonl", *ROWS, *server.flags, "--out", "fixed.jsonl")
    assert (done.code, "worklist" in done.text, server.requests) == (2, True, [])


@pytest.mark.slow
def test_the_gate_loads_no_writer_and_fix_no_client():
    script = (
        "import sys, floor_gate.cli.commands.check; print('floor_gate.fixing.writer' in sys.modules);"
        "import floor_gate.cli.commands.fix; print('openai' in sys.modules)"
    )
    assert must(sys.executable, "-c", script).split() == ["False", "False"]
