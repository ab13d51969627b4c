"""One round of asking, through the real client."""

import socket
import threading
from pathlib import Path

import pytest

from floor_gate import FloorGateError
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.writer.options import WriterOptions, writer_for
from tests.support import read, read_rows, split_of, write
from tests.support.chat_server import Response, chat_server, fails, says

pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789abcdef"
WANTED = [
    Wanted(row=row, question=f"Passage.\nQuestion {row}?", right_now=["Paris"], wrong_now=["Rome"], ask="Be brief.")
    for row in range(12)
]
SOON = {"retry-after-ms": "1"}


@pytest.fixture
def server():
    with chat_server({one.question: ["Lyon", "Nice"] for one in WANTED}) as started:
        yield started


def writer_at(url, tell=lambda notice: None, **options):
    split = split_of([{"q": "Where?", "right": "Paris", "wrong": "Rome"}], right="right", wrong="wrong", question="q")
    return writer_for(WriterOptions("pen", url, **options), split, tell, private=False)


def asked(server, count=1, **options):
    writer = writer_at(server.url, **options)
    found = writer.candidates_for(WANTED[:count])
    return {row: [one.text for one in own] for row, own in found.items()}, writer.finish(None)


def test_one_request_writes_and_another_checks(server):
    told = []
    writer = writer_at(server.url, lambda notice: told.append((notice, len(server.requests))), checker="judge")
    [[first, _]] = writer.candidates_for(WANTED[:1]).values()
    writing, checking = server.requests
    assert first == ("Lyon", False, "model-written by pen, checked by judge")
    assert [(one.body["model"], one.schema) for one in server.requests] == [
        ("pen", "wrong_answers"),
        ("judge", "verdicts"),
    ]
    assert "Be brief." in writing.body["messages"][-1]["content"]
    shown = list(map(checking.tagged, ("question", "right_answer", "candidate")))
    assert shown == [[WANTED[0].question], ["Paris"], ["Lyon", "Nice"]]
    [(notice, requests_before)] = told
    assert (server.url in notice, requests_before) == (True, 0)
    usage = writer.finish(None)
    assert (usage.requests, usage.input_tokens, usage.output_tokens, usage.vouched) == (2, 20, 6, 2)


def test_only_what_the_checker_vouches_for_goes_in(server):
    server.answers[WANTED[0].question] = [
        " Lyon ",
        "paris!",
        "Rome",
        "",
        "None of the above",
        "a\x1b[0m",
        "<used>Milan</used>",
        "-5",
        "Lutetia",
    ]
    verdicts = says({"surely_wrong": ["Lyon", "5", "Paris", "Never written"]})
    server.script = lambda request, _: request.schema == "verdicts" and verdicts
    assert asked(server)[0] == {0: ["Lyon"]}
    assert server.requests[1].tagged("candidate") == ["Lyon", "-5", "Lutetia"]


def test_an_answer_that_was_passed_over_gets_no_second_chance(server):
    server.really_right, writer = {"Nice"}, writer_at(server.url)
    assert len(writer.candidates_for(WANTED[:1])[0]) == 1
    server.really_right = set()
    assert writer.candidates_for(WANTED[:1]) == {}
    assert [one.schema for one in server.requests] == ["wrong_answers", "verdicts", "wrong_answers"]
    assert server.requests[2].tagged("used") == ["Rome", "Lyon", "Nice"]


BAD_REPLIES = [
    ("cut_off", lambda field: says({field: ["Lyon"]}, "length")),
    ("empty", lambda field: says(None)),
    ("empty", lambda field: Response(200, {"choices": []})),
    ("refused", lambda field: says(None, refusal="I cannot help with that.")),
    ("not_json", lambda field: says("Lyon, of course")),
    ("not_json", lambda field: says({field: "Lyon"})),
    ("not_json", lambda field: says({field: ["Lyon", 5]})),
    ("not_json", lambda field: says({field: ["Lyon", "\ud800"]})),
    ("not_json", lambda field: says("[" * 100_000)),
    ("too_long", lambda field: says({field: ["Lyon", "x" * 5000]})),
    ("too_long", lambda field: says({field: ["Lyon"] * 5000})),
    ("held_key", lambda field: says({field: ["Lyon", f"It is {KEY}"]})),
    ("unanswered", lambda field: Response(200, b"{")),
    ("unanswered", lambda field: fails(400, "This model's maximum context length is 2048 tokens")),
]


@pytest.mark.parametrize(("schema", "field"), [("wrong_answers", "wrong"), ("verdicts", "surely_wrong")])
def test_a_bad_reply_is_counted_and_skipped(server, monkeypatch, schema, field):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    writer, counts = writer_at(server.url), {}
    for fault, reply in BAD_REPLIES:
        server.script = lambda request, _, reply=reply: request.schema == schema and reply(field)
        wanted = WANTED[0].model_copy(update={"row": sum(counts.values()), "right_now": [f"{counts}"]})
        assert writer.candidates_for([wanted]) == {}, fault
        counts[fault] = counts.get(fault, 0) + 1
    assert writer.finish(None).skipped == counts
    assert not any(KEY in read(path) for path in Path("replies").iterdir())


def test_a_rate_limit_an_error_and_a_hang_are_retried(server):
    troubles = {1: fails(429, **{"Retry-After": "0.01"}), 2: fails(500, **SOON)}
    server.script = lambda _, number: (number == 4 and server.closing.wait(30) and None) or troubles.get(number)
    found, usage = asked(server, writer_timeout=1)
    assert (found, usage.requests, usage.skipped) == ({0: ["Lyon", "Nice"]}, 5, {})


def test_a_question_that_always_fails_is_skipped_and_asked_in_the_next_run(server):
    server.script = lambda request, _: request.tagged("question") == [WANTED[0].question] and fails(500, "Oh", **SOON)
    found, usage = asked(server, 3)
    assert (list(found), usage.skipped, '500 ("Oh")' in usage.last_failure) == ([1, 2], {"unanswered": 1}, True)
    server.script = lambda *_: None
    found, usage = asked(server, 3)
    assert (list(found), usage.requests, usage.reused) == ([0, 1, 2], 2, 4)


def test_several_requests_are_made_at_once(server):
    together = threading.Barrier(4, timeout=30)
    server.script = lambda _, number: 3 <= number <= 6 and together.wait() is None
    assert len(asked(server, 12)[0]) == 12
    assert not together.broken


@pytest.mark.parametrize("most", [1, 7, 10])
def test_the_limit_holds_and_the_next_run_goes_on(server, most):
    found, usage = asked(server, 12, max_requests=most)
    assert (len(server.requests), len(found), usage.at_limit) == (most, most // 2, True)
    found, usage = asked(server, 12)
    assert (len(server.requests), len(found), usage.at_limit) == (24, 12, False)


def test_retries_count_toward_the_limit(server):
    server.script = lambda *_: fails(429, **SOON)
    assert (asked(server, 12, max_requests=4)[1].requests, len(server.requests)) == (4, 4)


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (fails(401, f"Incorrect API key: {KEY[:12]}***"), "refused the key .* OPENAI_API_KEY"),
        (fails(404, f"No model `pen` for {KEY}"), 'a model called "pen"'),
        (fails(400, "'response_format' is not supported"), "take `response_format`"),
        (fails(307, Location="/elsewhere"), "--writer-url"),
        (Response(200, b"<html>", (("Content-Type", "text/html"),)), "chat protocol.* --writer-url"),
    ],
)
def test_a_wrong_setting_ends_it_at_the_first_request(server, monkeypatch, response, advice):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server.script = lambda *_: response
    with pytest.raises(FloorGateError, match=advice) as raised:
        asked(server, 12)
    assert [one.authorization for one in server.requests] == [f"Bearer {KEY}"]
    assert KEY[:12] not in str(raised.value)


def test_a_server_that_is_not_there_ends_it():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        writer = writer_at(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        with pytest.raises(FloorGateError, match="could not be reached .* --writer-url"):
            writer.candidates_for(WANTED)


@pytest.mark.parametrize("response", [fails(401), fails(503, **SOON)])
def test_nothing_that_was_paid_for_is_lost_when_the_server_gives_out(server, response):
    server.script = lambda _, number: number > 7 and response
    with pytest.raises(FloorGateError, match="replies so far are kept"):
        asked(server, 12)
    server.script = lambda *_: None
    found, usage = asked(server, 12)
    assert (len(found), usage.reused, usage.requests) == (12, 7, 17)


def test_a_wrong_checker_costs_no_writing_twice(server):
    server.script = lambda request, _: request.body["model"] == "typo" and fails(404, "No such model")
    with pytest.raises(FloorGateError, match='a model called "typo"'):
        asked(server, 12, checker="typo")
    assert (len(server.requests), asked(server, 12)[1].reused) == (2, 1)


def test_a_damaged_reply_is_asked_for_again(server):
    first, _ = asked(server)
    for path in Path("replies").iterdir():
        path.write_bytes(path.read_bytes()[:9])
    assert (asked(server)[0], len(server.requests)) == (first, 4)


def test_nothing_is_asked_if_replies_cannot_be_kept(server):
    write("replies", "a file")
    with pytest.raises(FloorGateError, match="Set FLOOR_GATE_REPLIES"):
        asked(server)
    assert server.requests == []


def test_another_file_of_candidates_is_not_overwritten(server):
    earlier, writer = write("out.candidates.jsonl", "mine\n"), writer_at(server.url)
    writer.candidates_for(WANTED[:1])
    [line] = read_rows(writer.finish(Path("out.csv")).candidates_file)
    assert (line["row"], line["wrong"], read(earlier)) == (0, ["Lyon", "Nice"], "mine\n")


@pytest.mark.parametrize(
    "url", [None, " ", "127.0.0.1:1/v1", "http://", "http://me:secret@127.0.0.1:1", "http://127.0.0.1:1/v1?key=secret"]
)
def test_there_is_no_default_host_and_no_secret_in_a_url(url):
    with pytest.raises(FloorGateError, match="--writer-url") as raised:
        writer_at(url)
    assert "secret" not in str(raised.value)
