"""What is said of accepted splits, edits and one-word answers is true, and following it loses nothing."""

import csv
import shlex
import subprocess

import pytest

import floor_gate
from floor_gate.explain.model import ADD_QUESTIONS, Explanation
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.render.brief import in_brief
from floor_gate.render.overview import summary_tables
from tests.support import DATA, PAIRS, cue_free, leaky, mirrored, read, write

OLD = leaky(120)


def said(done):
    return " ".join(done.out.split())


def with_word(rows, word="verily"):
    return [row | {"right": f"{row['right']} {word}"} for row in rows]


@pytest.fixture
def accepted(repo, cli):
    repo.start(OLD)
    assert cli("accept", "test", "--reason", "It leaks.").code == 0
    repo.commit({})
    return repo


@pytest.mark.slow
def test_blocked_edits_are_undone_and_not_dropped(repo, cli):
    rows = leaky(330)
    repo.start(rows)
    assert cli("accept", "test", "--reason", "It leaks.").code == 0
    repo.commit({DATA: with_word(rows[:15]) + rows[15:]})
    repo.stage({DATA: with_word(rows[:18]) + rows[18:]})
    assert "NOT_CERTIFIED, and the change leaks" in said(cli("check"))
    done = cli("report", "test", "--base", "HEAD", "--out", "w.csv")
    assert ("NOT_CERTIFIED, and the change leaks" in said(done), "floor-gate repair" in done.out) == (True, False)
    repaired = said(cli("repair", "test", "--base", "HEAD", "--out", "r.jsonl"))
    assert "loses 3 older rows that had only been edited" in repaired
    assert "together with 15 committed rows, which the copy keeps" in repaired
    [undo] = [line for line in done.out.splitlines() if "git checkout" in line]
    subprocess.run(shlex.split(undo), input=b"a\n", check=True, capture_output=True)
    assert repo.git("status", "--short", DATA) == ""


def test_new_rows_beside_a_harmless_edit_are_still_dropped(accepted, cli):
    write(DATA, [OLD[0] | {"wrong": OLD[0]["wrong"] + "s"}, *OLD[1:], *with_word(mirrored(20, "new"))])
    done = cli("report", "test", "--base", "HEAD", "--out", "w.csv")
    assert ("floor-gate repair" in done.out, "git checkout" in done.out) == (True, False)


def test_renewing_names_the_rows_that_went_round_the_gate_and_their_cue(accepted, cli):
    accepted.commit({DATA: OLD + with_word(mirrored(16, "new"))})
    assert "Today's cues may include later ones" in said(cli("check", "--all"))
    renewed = said(cli("accept", "test", "--reason", "Still."))
    assert "takes in 16 rows" in renewed
    assert '16 of 16 right answers contain "verily"' in renewed
    accepted.commit({DATA: OLD + with_word(mirrored(16, "new")) + mirrored(60, "more")})
    renewed = said(cli("accept", "test"))
    assert ("takes in 60 rows" in renewed, "now counts as accepted" in renewed, " was 0." in renewed) == (
        True,
        False,
        True,
    )


def test_a_word_that_is_the_answer_is_never_to_be_reworded(cli):
    answers = [("no", "yes"), ("no", "yes"), ("no", "yes"), ("yes", "no")] * 40
    stems = [row["right"] for row in cue_free("pairs", len(answers), 1)]
    rows = [{"right": f"{stem}? {a}.", "wrong": f"{stem}? {b}."} for stem, (a, b) in zip(stems, answers, strict=True)]
    flags = (write("d.jsonl", rows), *PAIRS)
    done = cli("report", *flags, "--out", "w.csv", "--format", "json")
    assert {finding["fix"] for finding in done.split["findings"]} == {ADD_QUESTIONS}
    lines = list(csv.DictReader(read("w.csv").splitlines()))
    assert lines
    assert all(line["do"].endswith('add or keep questions whose right answer has "yes"') for line in lines)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_commit_that_passes_has_no_row_blamed_for_a_models_cue(fitted):
    result = floor_gate.certify(OLD, right="right", wrong="wrong")
    finding = result.findings[0].model_copy(update={"fitted": fitted, "changed": 1})
    decision = Decision(waiver="accept", change=Change(added=1, removed=0, edited=0, tested=False))
    report = SplitReport(Identity("test"), Explanation(result=result, findings=[finding]), decision)
    assert ("a known cue" in in_brief([report], "")[0].text) != fitted
    assert summary_tables([report])[0].rows[0][2:6] == ["1", "0", "0", "-"]  # Its base was not tested.
