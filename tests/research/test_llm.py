import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import floor_gate
from floor_gate.api.arguments import open_split
from floor_gate.research.llm import llm_named
from floor_gate.research.llm_sample import score_with_interval
from tests.support import read, write
from tests.support.chat_server import chat_server, fails, only_this_machine, says  # noqa: F401

CHOICES, FLAGS = {"choices": "options", "key": "key"}, ["--choices", "options", "--key", "key"]


@pytest.fixture
def server():
    with chat_server() as running:
        yield running


def quiz(count=40):
    """The right option is the one that says so, and every fourth is A."""
    return [
        {
            "question": f"secret question {row}",
            "options": [f"{'true' if at == row % 4 else 'false'} thing {row} {at}" for at in range(4)],
            "key": "ABCD"[row % 4],
            "topic": "odd" if row % 2 else "even",
        }
        for row in range(count)
    ]


def picks_true(request, _):
    return says({"option": re.search(r"(?m)^(\w)\. true", request.tagged("options")[0])[1]})


def scored(server, rows, keys=CHOICES, **given):
    """The model's score alone, without the rest of the audit."""
    unset = dict.fromkeys(["llm_timeout", "show", "sample", "parallel", "max_tokens", "max_requests", "send_private"])
    return llm_named(llm="m", llm_url=server.url, **unset | given).score(open_split(rows, keys), lambda: None)


def messages(server):
    return [request.body["messages"][-1]["content"] for request in server.requests]


def test_the_command_shows_only_options_and_python_pays_for_nothing_again(cli, server):
    path = write("q.jsonl", quiz())
    run = cli("audit", path, *FLAGS, "--stratum", "topic", "--llm", "m", "--llm-url", server.url, "--format", "json")
    llm = json.loads(run.out)["splits"][0]["llm"]
    assert [llm[name] for name in ("model", "score", "chance", "asked", "unanswered")] == ["m", 0.25, 0.25, 40, 0]
    assert [(stratum["name"], stratum["score"]) for stratum in llm["by_stratum"]] == [("even", 0.5), ("odd", 0)]
    assert [row["row"] for row in llm["right_rows"]] == list(range(0, 40, 4))
    assert (run.code, llm["blind_score"], server.url in run.err) == (0, 1, True)
    assert not re.search("secret|odd|even", "".join(messages(server)))
    again = floor_gate.audit(quiz()[:12], llm="m", llm_url=server.url, **CHOICES).llm
    assert (again.score, again.usage.reused, len(server.requests)) == (0.25, 12, 40)


@pytest.mark.parametrize("private", [False, True])
def test_report_puts_it_on_the_page_and_in_the_card(cli, server, private):
    server.script = picks_true
    flags = ["--private", "--send-private"] * private + ["--out", "r.html", "--card", "c.md", "--sample", 12]
    run = cli("report", write("q.jsonl", quiz()), *FLAGS, "--llm", "m", "--llm-url", server.url, *flags)
    for text in (run.out, read("r.html"), read("c.md")):
        assert re.search(r"Shown only the options, .*95% interval .* on 12 of 40 rows; chance is 25.0%, and the", text)
        assert "memory of the benchmark" in text
        assert not (private and "true thing" in text)
    assert ("its answer" in read("r.html"), "its answer" in read("c.md")) == (not private, False)


def test_the_sample_ignores_row_order_and_takes_rows_with_the_same_options_together(server):
    twins = [row | {"key": key, "question": f"{row['question']}{key}"} for row in quiz() for key in "ABCD"]
    done = scored(server, twins, sample=30)
    assert (done.asked, done.prompts, done.score) == (32, 8, 0.25)
    random.Random(0).shuffle(twins)
    assert (scored(server, twins, sample=30).interval, len(server.requests)) == (done.interval, 8)


def test_copies_of_a_row_do_not_narrow_the_interval(server):
    assert scored(server, quiz(20) * 5).interval == scored(server, quiz(20)).interval


def test_a_yes_or_no_benchmark_is_one_guess_unless_more_is_shown(server):
    rows = [{"question": f"is {row}?", "options": ["yes", "no"], "key": "AB"[row % 2]} for row in range(400)]
    done = scored(server, rows, sample=20)
    assert (done.asked, len(server.requests), done.interval) == (20, 1, (0, 1))
    shown = scored(server, rows, sample=20, show="question")
    assert (shown.asked, shown.prompts, shown.score) == (20, 20, done.score)
    assert server.requests[-1].tagged("column")[0].startswith("question: is ")


@pytest.mark.parametrize(
    "keys", [{"right": "options.0", "wrong": "options.1"}, CHOICES | {"shuffled": True}, {"choices": "scores"}]
)
def test_options_with_no_order_of_their_own_are_shuffled(server, keys):
    rows = [
        {"options": [f"true {row}", f"false {row}"], "key": "A", "scores": {f"true {row}": 1, f"false {row}": 0}}
        for row in range(24)
    ]
    server.script = picks_true
    assert scored(server, rows, keys).score == 1
    assert 5 < sum("A. true" in message for message in messages(server)) < 19


def test_chance_allows_for_mixed_sizes_and_several_right_answers(server):
    rows = [{"scores": {"a": 1, "b": 0}}, {"scores": {"c": 1, "d": 1, "e": 1, "f": 0, "g": 0}}]
    assert scored(server, rows, {"choices": "scores"}).chance == pytest.approx((1 / 2 + 3 / 5) / 2)


def test_labelled_rows_are_averaged_over_the_labels_and_each_label_is_asked_about(server):
    rows = [{"text": f"claim {row}", "label": "rare" if row < 5 else "usual"} for row in range(500)]
    server.script = lambda *_: says({"option": "usual"})
    done = scored(server, rows, {"text": "text", "label": "label"}, sample=10)
    assert (done.score, done.chance) == (0.5, 0.5)
    assert done.asked <= 11


def test_an_unanswered_row_scores_chance_and_over_a_tenth_is_an_error(server):
    server.script = lambda request, number: says({"option": None}) if number <= 2 else picks_true(request, number)
    done = scored(server, quiz(20))
    assert (done.unanswered, done.score, len(done.right_rows)) == (2, (18 + 2 / 4) / 20, 18)
    with pytest.raises(floor_gate.FloorGateError, match=r"left 15 of 20 rows unanswered.*--max-requests"):
        scored(server, quiz(20), max_requests=5, show="topic")


@pytest.mark.parametrize(("reply", "requests"), [(None, 3), (fails(401), 1)])
def test_the_limit_on_requests_and_a_server_s_fault_hold_for_the_whole_run(cli, server, reply, requests):
    server.script = lambda *_: reply
    files = write("a.jsonl", quiz()[:20]), write("b.jsonl", quiz()[20:])
    run = cli("audit", *files, *FLAGS, "--llm", "m", "--llm-url", server.url, "--max-requests", 3)
    assert (run.code, len(server.requests)) == (2, requests)


def test_a_fault_quotes_no_row_of_a_private_split(server):
    server.script = lambda request, _: says(request.tagged("options")[0])
    with pytest.raises(floor_gate.FloorGateError, match="not the JSON") as fault:
        scored(server, quiz(), CHOICES | {"private": True}, send_private=True)
    assert "true thing" not in str(fault.value)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--show", "KEY"], "give them away"),
        (["--show", "options.0"], "give them away"),
        (["--show", "answer"], "give them away"),
        (["--show", "wrong_ones"], "give them away"),
        (["--show", "index"], "give them away"),
        (["--show", "meta"], "not a single text"),
        (["--show", "picture"], "only text"),
        (["--show", "topic", "--media", "topic"], "only text"),
        (["--show", "questoin"], "no column"),
        (["--private"], "--send-private"),
        (["--sample", "0"], "above 0"),
    ],
)
def test_refusals_come_before_any_request(cli, server, flags, cause):
    rows = [
        row
        | {"answer": row["options"][at % 4], "index": at % 4, "picture": f"{at}.png", "meta": {"gold": row["key"]}}
        | {"wrong_ones": "; ".join(text for text in row["options"] if "false" in text)}
        for at, row in enumerate(quiz())
    ]
    run = cli("audit", write("q.jsonl", rows), *FLAGS, "--llm", "m", "--llm-url", server.url, *flags)
    assert (run.code, server.requests) == (2, [])
    assert cause in run.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--sample", "5"], "--sample needs the name of a model"), (["--llm", "m"], "there is no default")],
)
def test_a_model_and_a_server_must_be_named(cli, flags, cause):
    assert cause in cli("report", write("q.jsonl", quiz()), *FLAGS, *flags).err
    assert not Path("report.html").exists()


@pytest.mark.parametrize("right", [0, 75, 160, 300])
def test_for_separate_rows_the_interval_is_wilson_s(right):
    _, interval = score_with_interval(np.arange(300) < right, np.zeros(300), np.arange(300))
    assert interval == pytest.approx(tuple(stats.binomtest(right, 300).proportion_ci(method="wilson")), abs=0.001)


@pytest.mark.parametrize("shares", [[1], [0.8, 0.2]])
def test_the_interval_covers_the_true_score_95_times_in_100_where_rows_share_a_guess(shares):
    generator, covered = np.random.default_rng(0), []
    recalls = np.array([0.7, 0.4])[: len(shares)]
    for _ in range(1000):
        classes = generator.choice(len(shares), 80, p=shares)
        clusters = np.repeat(np.arange(80), generator.integers(1, 8, 80))
        credit = generator.random(80) < recalls[classes]
        _, (low, high) = score_with_interval(credit[clusters], classes[clusters], clusters)
        covered.append(low <= recalls.mean() <= high)
    assert 0.92 <= np.mean(covered) <= 0.98
