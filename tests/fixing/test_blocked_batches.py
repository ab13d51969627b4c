"""Following the advice for a blocked batch, as a new user would."""

import csv

import pytest

from floor_gate.fixing.worklist.instructions import stock_phrase
from tests.fixing.test_remedies import commands_in
from tests.support import CONFIG, DATA, cue_free, leaky, write

PHRASE = ", according to most experts"


def worklist(path="worklist.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def padded(count):
    return [row | {"right": f"{row['right'][:-1]}{PHRASE}."} for row in cue_free("pairs", count, "padded")]


@pytest.mark.parametrize(
    ("template", "others", "phrase"),
    [
        ("{}, according to most experts.", "{}.", ", according to most experts"),
        ("According to experts, {}.", "{}.", "According to experts,"),
        ("The answer is according to legend {}.", "The answer is {}.", "according to legend"),
        ("{} according {}.", "{}.", None),
        ("The answer is according.", "The answer is {}.", None),
    ],
)
def test_a_stock_phrase_is_what_only_one_side_has_around_the_word(template, others, phrase):
    names = "ant bee cat dog eel fox".split()
    sides = ([form.format(name, name) for name in names] for form in (template, others))
    assert stock_phrase("according", *sides) == phrase


@pytest.mark.slow
def test_the_worklist_names_a_stock_phrase_once_and_taking_it_out_is_enough(repo, cli):
    old, honest = cue_free("pairs", 330), cue_free("pairs", 10, "honest")
    repo.start(old, CONFIG)
    repo.stage({DATA: old + padded(30) + honest})
    assert cli("report", "test", "--base", "HEAD", "--out", "worklist.csv").code == 0
    needed = [line for line in worklist() if line["needed"] == "True"]
    assert [line["do"] for line in needed] == [f'take out the stock phrase "{PHRASE}"'] * 30
    write("edits.jsonl", [{"id": line["id"], "text": line["text"].replace(PHRASE, "")} for line in needed])
    assert cli("fix", "test", "--base", "HEAD", "--edits", "edits.jsonl", "--out", "edited.jsonl").code == 0


def test_a_text_is_given_one_length(cli):
    rows = cue_free("choices", 60)
    for number, row in enumerate(rows):
        row["options"]["ABCD".index(row["answer"])] += " " + " ".join(rows[number - 1]["options"][:2])[:70]
    flags = ("--choices", "options", "--key", "answer")
    assert cli("report", write("a.jsonl", rows), *flags, "--out", "worklist.csv").code == 0
    lines = worklist()
    assert any("; " in line["cues"] for line in lines)
    assert max(line["do"].count(" character") for line in lines) == 1


def test_a_cue_that_the_base_has_as_much_of_is_not_asked_for(repo, cli):
    def negated(rows):
        return [row | {"right": f"{row['right'][:-1]} not."} if at % 3 else row for at, row in enumerate(rows)]

    old = negated(cue_free("pairs", 330))
    repo.start(old, CONFIG)
    assert cli("accept", "test", "--reason", "Negation.").code == 0
    repo.commit({})
    new = negated(cue_free("pairs", 60, "new"))
    repo.stage({DATA: old + [row | {"wrong": f"Obviously {row['wrong']}"} for row in new[:30]] + new[30:]})
    assert cli("report", "test", "--base", "HEAD", "--out", "worklist.csv").code == 0
    assert [line["text"].split()[0] for line in worklist() if line["needed"] == "True"] == ["Obviously"] * 30


@pytest.mark.slow
def test_a_second_round_is_given_names_that_are_free(repo, cli):
    old = cue_free("pairs", 330)
    repo.start(old, CONFIG)
    repo.stage({DATA: old + padded(30)})
    for name in ("worklist.csv", "worklist2.csv"):
        [command] = commands_in(cli("check").out)
        assert command[-1] == name
        listed = cli(*command)
        assert listed.code == 0
    write("repaired.dropped.csv", "from the round before")
    assert "--out repaired2.jsonl" in cli(*command[:-1], "third.csv").out


def test_accept_says_when_the_uncommitted_change_stays_blocked(repo, cli):
    old = leaky(120)
    repo.start(old, CONFIG)
    assert "still blocked" not in cli("accept", "test", "--reason", "It leaks.").out
    repo.commit({})
    repo.stage({DATA: old + padded(30)})
    assert "floor-gate accept" not in cli("report", "test").out
    assert "still blocked" in cli("accept", "test", "--reason", "It leaks more.").out
    assert cli("check").code == 1


def test_columns_named_with_commas_are_told_to_repeat_the_flag(cli):
    done = cli("certify", write("a.csv", "A,B,answer\nx,y,A\n"), "--choices", "A,B", "--key", "answer")
    assert (done.code, "give the flag once for each" in done.err) == (2, True)


@pytest.mark.slow
def test_each_remedy_beside_a_worklist_is_an_alternative_that_works_alone(repo, cli):
    old = cue_free("pairs", 330)
    repo.start(old, CONFIG)
    repo.stage({DATA: old + [row | {"wrong": row["wrong"][:-1]} for row in cue_free("pairs", 30, "stops")]})
    listed = cli("report", "test", "--base", "HEAD", "--out", "worklist.csv").out
    assert [command[0] for command in commands_in(listed)] == ["fix", "fix", "repair"]
    assert listed.count("\n  Or, ") == 2
    assert [cli(*command).code for command in commands_in(listed)] == [0, 0, 0]


def test_a_batch_with_one_key_is_told_to_reorder_and_not_to_reword(repo, cli):
    old, new = cue_free("choices", 330), cue_free("choices", 30, "keys")
    repo.start(old, f'[[split]]\nname = "test"\nfiles = "{DATA}"\nchoices = "options"\nkey = "answer"\n')
    repo.stage({DATA: old + [row | {"answer": "A"} for row in new]})
    said = " ".join(cli("check").out.split())
    assert "Reorder the options of all such rows" in said and "reword" not in said.lower()
