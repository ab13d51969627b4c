"""What to do next: the one remedy that suits the split."""

import random
import re
import sys
from pathlib import Path

import pytest

import floor_gate
from tests.support import CHOICES, DATA, PAIRS, ROWS, leaky, mirrored, process, read_rows, write


def commands_in(output):
    steps = output.partition("What to do next")[2]
    return [line.split()[1:] for line in steps.splitlines() if line.strip().startswith("floor-gate")]


def test_a_block_offers_the_command_that_gets_it_through(repo, cli):
    old = mirrored(400)
    repo.start(old)
    repo.stage({DATA: old + [row | {"wrong": f"{row['wrong']} "} for row in mirrored(60, 1)]})
    commands = commands_in(cli("check").out)
    assert [command[0] for command in commands] == ["fix"]
    assert cli(*commands[0]).code == 0
    assert read_rows("fixed.jsonl") == old + mirrored(60, 1)


def test_one_remedy_is_offered_and_only_where_it_would_do_something(cli):
    def offered(rows, *flags):
        said = cli("certify", write("d.jsonl", rows), *flags).out
        assert "docs/mend.md#which-remedy" in said
        return [(words[0], words[-1]) for words in commands_in(said)]

    first = [{"options": [row["right"], row["wrong"]], "answer": "A"} for row in mirrored(60)]
    assert offered(first, *CHOICES) == [("fix", "fixed.jsonl")]
    assert offered(leaky(60), *PAIRS) == [("fix", "wanted.jsonl")]
    labelled = [{"text": row[side], "label": side} for row in leaky(60) for side in ("right", "wrong")]
    assert offered(labelled, *ROWS) == [("report", "worklist.csv")]
    assert offered(mirrored(60), *PAIRS) == [("init", "init")]
    assert offered(mirrored(400) * 2, *PAIRS) == [("repair", "repaired.jsonl")]
    cited = [row | {"q": "Is option A right?"} for row in first]
    assert offered(cited, *CHOICES, "--question", "q") == []


def test_a_change_that_is_blocked_for_an_older_cue_is_offered_accept(repo, cli):
    repo.start(leaky(60))
    repo.stage({DATA: leaky(60) + mirrored(2, 1)})
    [command] = commands_in(cli("check").out)
    assert (command[0], cli(*command).code) == ("accept", 0)
    repo.git("add", "-A")
    assert cli("check", "--staged").code == 0


def test_a_title_and_a_table_need_no_inner_names_and_a_word_list_points_to_intended(cli):
    words = "not never nor nobody no none nothing neither".split()
    rows = [
        {"right": f"{row['right']} {words[at % 8]}", "wrong": f"{row['wrong']} {row['right'][:4].lower().strip()}"}
        for at, row in enumerate(mirrored(80))
    ]
    sources = (write("a.jsonl", rows), write("b.jsonl", mirrored(40)), *PAIRS)
    said = cli("report", *sources).out
    assert "80 pairs, gate-v2: too small" in said
    assert "source_below_floor" not in said
    assert re.search(r"  rank in length and the like, \+\d+ points", said)
    assert 'intended = { probes = ["negation"], words' in said


def test_on_an_accepted_split_each_remedy_says_that_the_gate_asks_for_less(repo, cli):
    repo.start(leaky(60))
    remedies = [("fix", "--out", "a.jsonl"), ("report", "--out", "a.csv"), ("repair", "--out", "b.jsonl")]
    assert "the gate may ask for less" not in cli("fix", "test", "--out", "before.jsonl").out
    assert cli("accept", "test", "--reason", "known").code == 0
    for command, *flags in remedies:
        assert "the gate may ask for less" in " ".join(cli(command, "test", *flags).out.split())


@pytest.mark.parametrize(("flags", "offered"), [([], "floor-gate check --staged"), (["-a"], "floor-gate check")])
@pytest.mark.slow
def test_the_hook_offers_a_command_that_shows_the_same_block(repo, cli, flags, offered):
    repo.start(mirrored(40))
    hook = write(
        repo.root / ".git/hooks/pre-commit", f'#!/bin/sh\nexec "{sys.executable}" -m floor_gate check --hook\n'
    )
    Path(hook).chmod(0o755)
    write(DATA, leaky(60))
    if not flags:
        repo.git("add", "-A")
    refused = process("git", "commit", *flags, "-m", "leak")
    assert refused.code == 1
    assert refused.err.splitlines()[-1].strip() == offered
    assert cli(*offered.split()[1:]).code == 1


@pytest.mark.slow
def test_a_lopsided_key_is_not_blamed_on_a_word_in_the_question():
    draw = random.Random(0)
    words = [f"word{number}" for number in range(150)]
    keys = draw.choices("ABCD", [15, 15, 15, 55], k=480)
    # As luck gives to one word among so many.
    lucky = {keys.index("A"), keys.index("B"), *[at for at, key in enumerate(keys) if key == "D"][:24]}
    rows = [
        {
            "q": " ".join(["Is", *draw.sample(words, 4), *["doctor"] * (at in lucky), "so"]),
            "options": draw.sample(words, 4),
            "answer": key,
        }
        for at, key in enumerate(keys)
    ]
    found = floor_gate.certify(rows, choices="options", key="answer", question="q").findings
    assert [finding.probes[0] for finding in found] == ["position"]
