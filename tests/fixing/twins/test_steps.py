"""The steps that follow a mended or twinned copy: what is printed, and what `repair` then keeps."""

import csv
import json
import shlex
from pathlib import Path

import floor_gate
from tests.fixing.twins.quiz import quiz, twinned, twins
from tests.fixing.twins.test_choice import FLAGS, stock
from tests.support import ROOT
from tests.support.formats import json_lines


def commands(done):
    return [shlex.split(line)[1:] for line in done.out.splitlines() if line.strip().startswith("floor-gate fix")]


def reject_one_and_reword_one(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    lines[0]["verdict"], lines[1]["instead"] = "reject", "My own words"
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, lines[0])
        writer.writeheader()
        writer.writerows(lines)
    return lines[0]["after"]


def test_one_command_takes_the_wanted_twins_and_the_review(cli):
    Path("quiz.jsonl").write_bytes(json_lines(quiz()))
    Path("some.jsonl").write_bytes(json_lines(twins(4)))
    [command] = commands(cli("fix", "quiz.jsonl", *FLAGS, "--candidates", "some.jsonl", "--out", "a.jsonl"))
    rejected = reject_one_and_reword_one("a.changes.csv")
    Path("a.wanted.jsonl").write_bytes(json_lines(twins()[4:]))
    done = cli(*command)
    assert "with 11 new twins" in done.out
    assert "Left out 1 rejected twin, and put in 1 question of your own." in done.out
    assert rejected not in Path(command[-1]).read_text()


def test_one_command_takes_the_wanted_answers_and_the_review(cli):
    rows = [{"question": f"Q{n}?", "good": f"surely the long answer {n}", "bad": f"no {n}"} for n in range(60)]
    Path("quiz.jsonl").write_bytes(json_lines(rows))
    Path("some.jsonl").write_bytes(json_lines({"row": n, "wrong": [f"surely the long reply {n}"]} for n in range(6)))
    start = ["fix", "quiz.jsonl", "--right", "good", "--wrong", "bad"]
    assert "What is left needs new answers" in cli(*start, "--wanted", "wanted.jsonl").out
    first = cli(*start, "--candidates", "some.jsonl", "--out", "a.jsonl")
    [command] = commands(first)
    assert ("Do not review a.changes.csv yet" in first.out, "--review" in command) == (True, False)
    rejected = reject_one_and_reword_one("a.changes.csv")
    done = cli(*command, "--review", "a.changes.csv")
    assert "Undid 1 rejected change, put in 1 text of your own, and kept the others." in done.out
    [following] = commands(done)
    assert {"--review", "fixed.changes.csv", "fixed.wanted.jsonl"} <= set(following)
    assert f'"{rejected}"' not in Path(command[-1]).read_text()


def test_a_copy_that_is_too_small_has_its_steps(cli):
    Path("quiz.jsonl").write_bytes(json_lines(stock()[0][:10]))
    offered = map(json.loads, (ROOT / "examples/stock-twins.jsonl").read_bytes().splitlines())
    Path("all.jsonl").write_bytes(json_lines(line for line in offered if line["row"] < 10))
    flags = ["--choices", "options", "--key", "answer", "--twins"]
    done = cli("fix", "quiz.jsonl", *flags, "--candidates", "all.jsonl", "--out", "a.jsonl")
    [command] = commands(done)
    assert (done.code, "--review" in command, "add more questions" in done.out) == (1, True, True)


def leaky(count):
    texts = ([f"surely it is the long and careful answer {n}", f"no {n}", f"not {n}", f"nor {n}"] for n in range(count))
    return [{"question": f"Which is it, {n}?", "options": own, "answer": "A"} for n, own in enumerate(texts)]


def test_repair_keeps_the_sets_and_counts_their_twins():
    rows, keys = stock()
    Path("stock.jsonl").write_bytes(json_lines(rows))
    added = twinned("stock.jsonl", ROOT / "examples/stock-twins.jsonl", keys, out="a.jsonl").twins.added
    Path("mixed.jsonl").write_bytes(Path("a.jsonl").read_bytes() + json_lines(leaky(200)))
    done = floor_gate.repair("mixed.jsonl", out="kept.jsonl", **keys)
    assert set(done.kept_rows) >= set(range(len(rows) + added))
    certificate = json.loads(Path("kept.certificate.json").read_bytes())
    assert certificate["statement"]["predicate"]["origin"]["twins"] == added


def test_repair_advises_rewriting_no_row_of_a_whole_set():
    rows, keys = leaky(40), stock()[1]
    rows += [row | {"question": f"{key}: {row['question']}", "answer": key} for row in rows[:30] for key in "BCD"]
    done = floor_gate.repair(rows, **keys)
    assert sorted(int(example.text.split()[-1]) for example in done.worth_rewriting) == list(range(30, 40))
