import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.relay import export_batch, import_batch, relay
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
        (["key", "schema", "messages", "reply_schema"], "guess")
    ] * 25
    answer_all()
    with relay(REQUESTS, REPLIES) as second:
        assert asked(second, 26)[0] == [B] * 25 + [None]
    assert (len(second.waiting), len(read_rows(REQUESTS)), Path("replies").exists()) == (1, 26, False)


def test_a_batch_holds_only_waiting_requests_and_its_answers_come_back_by_number():
    batch = Path("batch.txt")
    with relay(REQUESTS, REPLIES) as server:
        asked(server, 3)
        for wrong in ('9 {"option": "B"}', '2 {"option": "Z"}', "2 B", '1 {"option": "A"}'):
            with pytest.raises(SystemExit, match="answers.txt:2"):
                import_batch(REQUESTS, Path(write("answers.txt", f'1 {{"option": "B"}}\n{wrong}\n')), REPLIES)
        import_batch(REQUESTS, Path(write("answers.txt", '1 {"option": "B"}\n\n')), REPLIES)
        assert asked(server, 3)[0] == [B, None, None]
    export_batch(REQUESTS, batch, REPLIES)
    assert [batch.read_text().count(part) for part in ("Schema:", "--- 1", "--- 2", "--- 3")] == [1, 0, 1, 1]
    assert read_rows(REPLIES) == [{"key": read_rows(REQUESTS)[0]["key"], "reply": B, "source": "model-written"}]


def test_as_a_command_it_leaves_nothing_false_in_the_cache_and_sees_new_replies():
    command = [sys.executable, "-m", "benchmarks.relay", "serve", REQUESTS.absolute(), REPLIES.absolute()]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as running:
        try:
            running.url = running.stdout.readline().strip()
            assert (asked(running, 2)[0], list(Path("replies").iterdir())) == ([None] * 2, [])
            answer_all()
            assert asked(running, 2)[0] == [B] * 2
        finally:
            running.terminate()
