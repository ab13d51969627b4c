import json
import subprocess
import sys
from pathlib import Path

from benchmarks.relay import relay
from tests.models.test_chat import B, asked
from tests.support import ROOT, read_rows, write

REQUESTS, REPLIES = Path("requests.jsonl"), Path("answered.jsonl")


def answer_all():
    write(REPLIES, "".join(json.dumps({"key": line["key"], "reply": B}) + "\n" for line in read_rows(REQUESTS)))


def test_one_pass_collects_every_request_and_the_next_replays_the_replies():
    with relay(REQUESTS, REPLIES) as first:
        assert asked(first, 25)[0] == [None] * 25
    assert read_rows(REQUESTS) == list(first.waiting.values())
    assert [(list(line), line["schema"]) for line in read_rows(REQUESTS)] == [
        (["key", "schema", "messages"], "guess")
    ] * 25
    answer_all()
    with relay(REQUESTS, REPLIES) as second:
        assert asked(second, 26)[0] == [B] * 25 + [None]
    assert (len(second.waiting), len(read_rows(REQUESTS)), Path("replies").exists()) == (1, 26, False)


def test_as_a_command_it_leaves_nothing_false_in_the_cache_and_sees_new_replies():
    command = [sys.executable, "-m", "benchmarks.relay", REQUESTS.absolute(), REPLIES.absolute()]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as running:
        try:
            running.url = running.stdout.readline().strip()
            assert (asked(running, 2)[0], list(Path("replies").iterdir())) == ([None] * 2, [])
            answer_all()
            assert asked(running, 2)[0] == [B] * 2
        finally:
            running.terminate()
