"""What to do next: only the remedies that apply, and `fix` first."""

import re

import pytest

from tests.support import CHOICES, DATA, PAIRS, leaky, mirrored, read_rows, write


def commands_in(output):
    steps = output.partition("What to do next")[2]
    return [line.split()[1:] for line in steps.splitlines() if line.strip().startswith("floor-gate")]


def test_a_block_offers_fix_before_repair_and_its_commands_run(repo, cli):
    old = mirrored(400)
    repo.start(old)
    repo.stage({DATA: old + [row | {"wrong": f"{row['wrong']} "} for row in mirrored(60, 1)]})
    commands = commands_in(cli("check").out)[:3]
    assert [command[0] for command in commands] == ["fix", "report", "repair"]
    assert [cli(*command).code for command in commands] == [0, 0, 0]
    assert read_rows("fixed.jsonl") == old + mirrored(60, 1)


@pytest.mark.parametrize("method", ["gate-v1", "gate-v2"])
def test_each_remedy_is_offered_only_where_it_would_do_something(cli, method):
    def offered(rows, *flags):
        return [
            words[0] for words in commands_in(cli("certify", write("d.jsonl", rows), *flags, "--method", method).out)
        ]

    first = [{"options": [row["right"], row["wrong"]], "answer": "A"} for row in mirrored(60)]
    assert offered(first, *CHOICES) == ["fix", "init"]
    assert offered(leaky(60), *PAIRS) == ["report", "init"]
    cited = [row | {"q": "Is option A right?"} for row in first]
    assert offered(cited, *CHOICES, "--question", "q") == ["init"]


def test_a_title_and_a_table_need_no_inner_names_and_a_word_list_points_to_intended(cli):
    words = "not never nor nobody no none nothing neither".split()
    rows = [
        {"right": f"{row['right']} {words[at % 8]}", "wrong": f"{row['wrong']} {row['right'][:4].lower().strip()}"}
        for at, row in enumerate(mirrored(80))
    ]
    sources = (write("a.jsonl", rows), write("b.jsonl", mirrored(40)), *PAIRS)
    said = cli("report", *sources, "--method", "gate-v2").out
    assert "80 pairs, gate-v2: too small" in said
    assert "source_below_floor" not in said
    assert re.search(r"its negation words, [01]\.\d\d", said)
    assert '"negation" and its words under `intended`' in said
    assert "intended" not in cli("report", *sources).out
