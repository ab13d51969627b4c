"""The gate lets in twins, whose rows lean every way but together give nothing away."""

import pytest

from benchmarks.synthetic import Writer
from tests.support import DATA, cue_free, read, write
from tests.support.changes import config

LAYOUTS = {
    "choices": {"choices": "options", "key": "answer"},
    "pairs": {"right": "right", "wrong": "wrong"},
    "labelled": {"text": "text", "label": "label"},
}


def originals_and_twins(layout, count, seed, share=0.6):
    writer = Writer(f"questions {seed}")
    originals, twins = cue_free(layout, count, seed, share=share), []
    for row in originals:
        if layout == "choices":
            twins += [row | {"answer": key} for key in "ABCD" if key != row["answer"]]
        elif layout == "pairs":
            twins.append({"right": row["wrong"], "wrong": row["right"]})
        else:
            twins.append(row | {"label": 1 - row["label"]})
    return ([row | {"question": writer.text()} for row in rows] for rows in (originals, twins))


def start(repo, cli, layout, rows, clean):
    repo.commit(config({"name": "test", "files": DATA, **LAYOUTS[layout]}) | {DATA: rows})
    assert cli("accept", "test", "--reason", "It is known.").code == 0
    write("floor-gate.toml", read("floor-gate.toml") + 'new_rows = "clean"\n' * clean)
    repo.commit({})


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_whole_sets_and_the_twins_of_older_rows_go_in(repo, cli, layout, clean):
    old, their_twins = originals_and_twins(layout, 60, 1)
    new, twins = originals_and_twins(layout, 30, 2)
    start(repo, cli, layout, old, clean)
    for added in (new + twins, their_twins):
        repo.stage({DATA: old + added})
        done = cli("check", "--staged", "--format", "json")
        assert (done.code, done.split["repeats"]) == (0, 0), done.split["change"]
        assert not {"repeats", "conflicting_labels"} & {warning["code"] for warning in done.split["warnings"]}


def test_twins_whose_questions_give_their_answers_away_are_blocked(repo, cli):
    old, twins = originals_and_twins("pairs", 60, 1)
    start(repo, cli, "pairs", old, clean=False)
    repo.stage({DATA: old + [row | {"question": f"{row['question']} {row['right']}"} for row in twins]})
    assert cli("check", "--staged").code == 1
