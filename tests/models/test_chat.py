"""The chat client, against a stand-in that behaves as real servers do."""

import json
import socket
import threading
import time
from pathlib import Path

import pytest

from floor_gate import FloorGateError
from floor_gate.models.chat import Chat
from floor_gate.models.prompts import guess_option
from floor_gate.models.server import ChatOptions, Server
from tests.support import write
from tests.support.chat_server import Response, chat_server, fails, says

KEY = "sk-test-0123456789abcdef"
PROMPTS = [guess_option([str(number), "other"]) for number in range(200)]
A, B = {"option": "A"}, {"option": "B"}
FILTERED = Response(200, {"choices": [{"finish_reason": "content_filter"}]})


@pytest.fixture
def server():
    with chat_server() as started:
        yield started


def chat_at(url, tell=lambda notice: None, private=False, **options):
    return Chat(ChatOptions("--llm", url, **options), ["pen"], "the options of quiz", tell, private=private)


def asked(server, count=1, **options):
    chat = chat_at(server.url, **options)
    return chat.ask("pen", PROMPTS[:count]), chat.usage()


def number_of(request):
    return int(request.tagged("options")[0].split()[1])


def test_replies_come_in_order_and_none_is_paid_for_twice(server):
    server.script = lambda request, _: number_of(request) % 2 and says(B)
    told = []
    chat = chat_at(server.url, lambda notice: told.append((notice, len(server.requests))))
    assert chat.ask("pen", PROMPTS[:6] * 2) == [A, B] * 6
    assert told == [(f'Sending the options of quiz to "pen" at {server.url}, in at most 2,000 requests.', 0)]
    assert (chat.usage().requests, chat.usage().input_tokens, chat.usage().output_tokens) == (6, 60, 18)
    replies, usage = asked(server, 6, max_tokens=50)
    assert (replies, usage.requests, usage.reused) == ([A, B] * 3, 0, 6)


def test_a_private_split_needs_consent(server):
    with pytest.raises(FloorGateError, match="--llm would send the options of quiz .* --send-private"):
        chat_at(server.url, private=True)
    assert asked(server, private=True, send_private=True)[0] == [A]


def test_no_cap_on_tokens_is_sent_by_default(server):
    asked(server)
    assert set(server.requests[0].body) == {"model", "messages", "response_format"}


@pytest.mark.parametrize(
    ("refused", "response", "sent"),
    [
        ("max_completion_tokens", fails(422, "Extra inputs are not permitted"), "max_tokens"),
        ("max_tokens", fails(400, "Use 'max_completion_tokens' instead."), "max_completion_tokens"),
    ],
)
def test_a_cap_goes_by_the_name_that_the_server_takes(server, refused, response, sent):
    server.script = lambda request, _: refused in request.body and response
    assert asked(server, 3, max_tokens=99)[0] == [A] * 3
    assert [request.body.get(sent) for request in server.requests].count(99) == 3 >= len(server.requests) - 1


@pytest.mark.parametrize(
    "content",
    [
        '```json\n{"option": "B"}\n```',
        '<think>Perhaps {"option": "A"}.</think>\n{"option": "B"}',
        'Perhaps {"option": "A"}.</think>Of {A, B}:\n```\n{"option": "B"}\n```',
        'Here it is: {"option": "B"}',
        '{"option": "B", "why": "</think>"}',
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": '{"option": "B"}'}],
    ],
)
def test_json_is_found_in_a_fence_or_after_thinking(server, content):
    server.script = lambda *_: says(content)
    assert asked(server)[0][0]["option"] == "B"


@pytest.mark.parametrize(
    ("fault", "response", "why"),
    [
        ("cut_off", says(A, "length"), "limit on tokens"),
        ("empty", says(None), "empty"),
        ("empty", Response(200, {"choices": []}), "empty"),
        ("not_json", says("A, of course"), "A, of course"),
        ("not_json", says({"option": "Z"}), "not the JSON"),
        ("not_json", says('<think>Perhaps {"option": "A"}'), "not the JSON"),
        ("not_json", says("[" * 100_000), "not the JSON"),
        ("refused", FILTERED, "filtered"),
        ("unanswered", Response(200, b"{"), "chat protocol"),
        ("unanswered", fails(400, "The maximum context length is 2048 tokens"), "2048 tokens"),
        ("unanswered", fails(200, "Provider is down"), "Provider is down"),
        ("unanswered", says(A, "error"), "with an error"),
    ],
)
def test_a_bad_reply_is_counted_and_asked_for_again_once_the_server_is_mended(server, fault, response, why):
    server.script = lambda *_: response
    replies, usage = asked(server)
    assert (replies, usage.skipped, why in usage.last_failure) == ([None], {fault: 1}, True)
    assert ("--llm-url" in usage.last_failure) == (why == "chat protocol")
    server.script = lambda *_: None
    assert asked(server)[0] == [A]


def test_the_models_own_refusal_is_kept(server):
    server.script = lambda *_: says(None, refusal="I cannot help with that.")
    for requests in (1, 0):
        replies, usage = asked(server)
        assert (replies, usage.skipped, usage.requests) == ([None], {"refused": 1}, requests)


@pytest.mark.parametrize("good", [0, 9])
@pytest.mark.parametrize(
    ("response", "why"), [(says(None, "length"), "Raise --max-tokens"), (fails(503, "Overloaded"), "Overloaded")]
)
def test_unusable_replies_stop_the_run_early_and_nothing_paid_for_is_lost(server, good, response, why):
    server.script = lambda request, _: number_of(request) >= good and response
    with pytest.raises(FloorGateError, match=f"nothing usable.*{why}") as raised:
        asked(server, 200, max_tokens=99)
    assert len(server.requests) <= good + 24
    assert ("replies so far are kept" in str(raised.value)) == bool(good)
    server.script = lambda *_: None
    assert asked(server, 10)[1].reused == good


@pytest.mark.parametrize(("response", "is_bad"), [(FILTERED, lambda at: at > 0), (says("No"), lambda at: at % 2)])
def test_bad_replies_to_some_questions_stop_neither_a_run_nor_its_rerun(server, response, is_bad):
    server.script = lambda request, _: is_bad(number_of(request)) and response
    for _ in range(2):
        assert asked(server, 24)[0] == [None if is_bad(at) else A for at in range(24)]


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (fails(401, f"Incorrect API key: {KEY[:12]}***"), "refused the key .*Incorrect.* OPENAI_API_KEY"),
        (Response(400, [{"error": {"message": "API key not valid."}}]), '"API key not valid.".* OPENAI_API_KEY'),
        (Response(200, {"error": {"code": 401, "message": "No such user"}}), "No such user.* OPENAI_API_KEY"),
        (fails(402, "Top up"), "Top up.* out of credit"),
        (Response(200, {"error": {"code": 402, "message": "Top up"}}), "Top up.* out of credit"),
        (Response(429, {"error": {"code": "insufficient_quota", "message": "Over quota"}}), "out of credit"),
        (fails(429, "Come back tomorrow", **{"Retry-After": "86400"}), "tomorrow.* rate limit"),
        (fails(404, f"No model `pen` for {KEY}"), 'a model called "pen"'),
        (fails(400, "'response_format' is not supported"), "take `response_format`"),
        (fails(307, Location="/elsewhere"), "--llm-url"),
        (Response(200, b"<html>", (("Content-Type", "text/html"),)), "chat protocol.* --llm-url"),
    ],
)
def test_a_wrong_setting_ends_it_at_the_first_request(server, monkeypatch, response, advice):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server.script = lambda *_: response
    with pytest.raises(FloorGateError, match=advice) as raised:
        asked(server, 12)
    assert [one.authorization for one in server.requests] == [f"Bearer {KEY}"]
    assert KEY[:12] not in str(raised.value)


def test_a_key_that_is_revoked_ends_it_and_loses_nothing(server):
    server.script = lambda _, number: number > 3 and fails(401)
    with pytest.raises(FloorGateError, match="replies so far are kept"):
        asked(server, 6)
    server.script = lambda *_: None
    replies, usage = asked(server, 6)
    assert (replies, usage.reused, usage.requests) == ([A] * 6, 3, 3)


def test_a_server_that_is_not_there_ends_it():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(FloorGateError, match="could not be reached .* --llm-url"):
            chat_at(f"http://127.0.0.1:{unused.getsockname()[1]}/v1").ask("pen", PROMPTS)


def test_a_rate_limit_an_error_and_a_reply_that_trickles_are_retried(server):
    trickle = says(B)._replace(seconds_a_byte=0.05)
    troubles = {1: fails(429, **{"Retry-After": "0.01"}), 2: fails(500), 3: trickle}
    server.script = lambda _, number: troubles.get(number)
    replies, usage = asked(server, timeout=0.5)
    assert (replies, usage.requests, usage.skipped) == ([A], 4, {})


def test_a_rate_limit_that_names_no_delay_is_waited_out(server):
    server.script = lambda _, number: 3 <= number <= 10 and fails(429)
    replies, usage = asked(server, 12)
    assert (replies, usage.requests) == ([A] * 12, 20)


def test_a_rate_limit_that_never_lifts_ends_it_and_retries_count_toward_the_limit(server):
    server.script = lambda *_: fails(429)
    assert (asked(server, 12, max_requests=4)[1].at_limit, len(server.requests)) == (True, 4)
    with pytest.raises(FloorGateError, match="429"):
        asked(server, 12)


@pytest.mark.parametrize("first_is_quick", [False, True])
def test_a_server_with_one_slot_is_given_fewer_at_once(server, first_is_quick):
    """Eight in its queue would outlast the timeout. A quick first reply hides that until some have timed out."""
    slot = threading.Lock()

    def one_at_a_time(_, number):
        with slot:
            time.sleep(0 if first_is_quick and number == 1 else 0.1)

    server.script = one_at_a_time
    assert asked(server, 10, timeout=0.6)[0] == [A] * 10


def test_a_server_that_turns_away_all_but_one_is_given_fewer_at_once(server):
    slot = threading.Lock()
    server.script = lambda *_: (time.sleep(0.05) or slot.release()) if slot.acquire(False) else fails(503, "Busy")
    assert asked(server, 10)[0] == [A] * 10


def test_parallel_is_how_many_go_at_once(server):
    together, under_way, most = threading.Barrier(3, timeout=30), set(), []

    def in_threes(_, number):
        under_way.add(number)
        most.append(len(under_way))
        if number > 1:
            together.wait()
        under_way.remove(number)

    server.script = in_threes
    assert (asked(server, 10, parallel=3)[0], max(most)) == ([A] * 10, 3)


def test_a_loopback_address_is_never_proxied_and_any_other_proxy_is_named(server, monkeypatch):
    with chat_server() as proxy:
        address, told = proxy.url.removesuffix("/v1"), []
        monkeypatch.delenv("no_proxy")
        monkeypatch.setenv("HTTP_PROXY", address.replace("//", "//me:secret@"))
        assert (asked(server, tell=told.append)[0], proxy.requests) == ([A], [])
        assert chat_at("http://chat.invalid/v1", told.append).ask("pen", PROMPTS[:1]) == [A]
    assert [request.path for request in proxy.requests] == ["http://chat.invalid/v1/chat/completions"]
    assert ("proxy" in told[0], f"(through the proxy {address})" in told[1]) == (False, True)
    for host in ("localhost", "LOCALHOST.", "a.localhost", "127.1", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]"):
        assert Server.at(f"http://{host}:1/v1", "--llm").proxy is None, host
    monkeypatch.setenv("no_proxy", "chat.invalid")
    assert Server.at("http://chat.invalid/v1", "--llm").proxy is None


@pytest.mark.parametrize("damage", ['{"conte', json.dumps({"texts": [], "fault": "cut_off"})])
def test_a_kept_reply_that_cannot_be_read_is_asked_for_again(server, damage):
    asked(server)
    write(*Path("replies").iterdir(), damage)
    assert (asked(server)[0], len(server.requests)) == ([A], 2)


def test_nothing_is_asked_if_replies_cannot_be_kept(server):
    write("replies", "a file")
    with pytest.raises(FloorGateError, match="Set FLOOR_GATE_REPLIES"):
        asked(server)
    assert server.requests == []


@pytest.mark.parametrize(
    "url", [None, " ", "127.0.0.1:1/v1", "http://", "http://me:secret@127.0.0.1:1", "http://127.0.0.1:1/v1?key=secret"]
)
def test_there_is_no_default_host_and_no_secret_in_a_url(url):
    with pytest.raises(FloorGateError, match="--llm-url") as raised:
        chat_at(url)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("option", ["parallel", "max_tokens", "max_requests"])
def test_a_number_must_be_above_0(server, option):
    with pytest.raises(FloorGateError, match=f"--{option.replace('_', '-')} is 0"):
        chat_at(server.url, **{option: 0})
