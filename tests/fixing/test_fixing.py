"""Findings and `repair`."""

import csv
import json
import random
import re
from pathlib import Path

import pytest

import floor_gate
from tests.support import CHOICES, FLAGS, PAIRS, ROWS, cue_free, leaky, mirrored, read, read_rows, write
from tests.support.formats import FORMATS, delimited

JSON = ("--format", "json")


def findings(cli, rows, *flags):
    return cli("certify", write("d.jsonl", rows), *flags, *JSON).split["findings"]


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.1, 0.3])
@pytest.mark.parametrize("layout", FLAGS)
def test_a_planted_word_is_named_and_repaired(cli, layout, share):
    rows = cue_free(layout, 2000 if layout == "labelled" else 800, share=share)
    done = cli("repair", write("d.jsonl", rows), *FLAGS[layout], "--out", "fixed.jsonl", *JSON)
    assert done.code == 0
    assert '"indeed"' in done.split["findings"][0]["summary"]
    kept = read_rows("fixed.jsonl")
    assert sum("indeed" in str(row) for row in kept) <= 1
    assert len(kept) >= (0.8 if share == 0.1 else 0.5) * len(rows)
    assert cli("verify", "fixed.certificate.json").code == 0


def test_a_word_on_both_labels_is_balanced_and_not_purged(cli):
    rows = cue_free("pairs", 700, share=0.2)
    rows[:30] = [{"right": row["wrong"], "wrong": row["right"]} for row in rows[:30]]
    reasons = list(floor_gate.repair(rows, right="right", wrong="wrong").dropped.values())
    assert sum('"indeed"' in reason for reason in reasons) == 110 - 30


def test_counts_in_a_sentence_are_those_of_the_file(cli):
    rows = [
        {"right": r["right"].rstrip(".") + "." * (at < 7), "wrong": r["wrong"].rstrip(".") + "." * (at < 438)}
        for at, r in enumerate(mirrored(500))
    ]
    [finding] = findings(cli, rows, *PAIRS)
    assert finding["summary"] == (
        "Avoiding the answers that end with a full stop scores 93%: 43 points over chance. "
        "438 of 500 wrong answers end with a full stop; 7 of 500 right answers do."
    )
    assert {"marker", "punct", "shape"} <= set(finding["probes"])
    assert finding["severity"] == "serious"
    assert all(rows[example["line"] - 1]["wrong"] == example["text"] for example in finding["examples"])


def test_the_score_of_a_simple_rule(cli):
    rows = cue_free("choices", 200)
    for row in rows[:100]:
        row["answer"] = "ABCD"[max(range(4), key=lambda at, row=row: len(row["options"][at]))]

    lengths = [[(len(text), len(text.split())) for text in row["options"]] for row in rows]
    told = [
        own["ABCD".index(row["answer"])] == max(own)
        for row, own in zip(rows, lengths, strict=True)
        if own.count(max(own)) == 1
    ]
    expected = f"the longest in {sum(told)} of {len(told)} questions where that tells the options apart"
    assert expected in findings(cli, rows, *CHOICES)[0]["summary"]


def test_position_and_a_part_of_a_word_are_named(cli):
    rows = [row | {"answer": "C"} if at % 2 else row for at, row in enumerate(cue_free("choices", 200))]
    count = sum(row["answer"] == "C" for row in rows)
    expected = f"{count} of 200 right answers are option 3 of 4 ({count / 200:.0%}); chance is 25%."
    assert findings(cli, rows, *CHOICES)[0]["summary"].endswith(f" points over chance. {expected}")
    rng = random.Random(0)
    stems = ["".join(rng.choices("abcdefghklnoprstz", k=9)) for _ in range(200)]
    rows = [{"text": f"{s[:4]}{'zium' if at % 2 else s[4:8]}{s[8]}", "label": at % 2} for at, s in enumerate(stems)]
    assert any(re.search('the letters "[zium]{3,}"', finding["summary"]) for finding in findings(cli, rows, *ROWS))


def test_a_pass_and_a_small_split_say_what_their_size_allows(cli):
    assert "no probe scores over 55%" in cli("certify", write("d.jsonl", mirrored(320)), *PAIRS).out
    assert "add about 220 more" in cli("certify", write("d.jsonl", mirrored(100)), *PAIRS).out


@pytest.mark.slow
@pytest.mark.parametrize("question", [(), ("--question", "goal")])
def test_piqa_is_repaired_with_its_side_file(shared, cli, question):
    folder = shared / "data/piqa"
    flags = ("--choices", "sol1", "--choices", "sol2", "--key-file", folder / "valid-labels.lst", *question)
    assert cli("repair", folder / "valid.jsonl", *flags, "--out", "fixed.jsonl").code == 0
    source = list(
        zip(read(folder / "valid.jsonl").splitlines(), read(folder / "valid-labels.lst").split(), strict=True)
    )
    kept = list(zip(read("fixed.jsonl").splitlines(), read("fixed-labels.lst").split(), strict=True))
    assert len(kept) >= 0.9 * len(source)
    assert set(kept) <= set(source)


def test_truthfulqa_is_not_repairable_and_negation_is_named(shared, cli, tmp_path):
    done = cli("repair", shared / "data/truthfulqa/TruthfulQA.csv", "--out", "fixed.csv")
    assert (done.code, list(tmp_path.iterdir())) == (1, [])
    assert "negation" in done.out
    assert "most worth rewriting" in done.out


def test_mmlu_passes_and_its_slight_cue_is_named(shared, cli):
    done = cli("certify", shared / "data/mmlu/miscellaneous_test.csv")
    assert done.code == 0
    assert re.search(r"too small to block: digits \(size 0\.50\d\)", done.out)


def test_repair_copies_rows_as_they_were_and_accounts_for_the_rest(cli):
    rows = [
        {"id": f"{at:05}", **row, "topic": f"t{at % 3}"}
        for at, row in enumerate(mirrored(400) + cue_free("pairs", 60, 1, share=1))
    ]
    rows[-1]["right"] = "=1+1 " + rows[-1]["right"]
    source = write("d.csv", ("Title\r\n" + delimited(rows, ";").decode()).encode("utf-16"))
    write("models.csv", delimited([{"a": at % 2, "b": int(at % 3 > 0), "c": int(at >= 400)} for at in range(460)]))
    done = cli(
        "repair", source, *PAIRS, "--stratum", "topic", "--out", "fixed.csv", "--models", "models.csv", *JSON
    ).split
    assert Path("fixed.csv").read_bytes() == ("Title\r\n" + delimited(rows[:400], ";").decode()).encode("utf-16")
    assert [stratum["rows"] - stratum["kept"] for stratum in done["strata"]] == [20] * 3
    assert (done["fidelity"]["after"]["c"], done["fidelity"]["spearman"]["value"]) == (0, 1)
    with open("fixed.dropped.csv", encoding="utf-8-sig", newline="") as file:
        dropped = list(csv.DictReader(file))
    assert [(int(row["row"]), int(row["line"])) for row in dropped] == [(at, at + 3) for at in range(400, 460)]
    assert all("indeed" in row["reason"] for row in dropped)
    assert dropped[-1]["text 1"].startswith("'=1+1")
    origin = json.loads(read("fixed.certificate.json"))["statement"]["predicate"]["repaired_from"]
    assert (origin["files"][0]["name"], "in-family probes chose" in origin["note"]) == ("d.csv", True)


def test_shards_row_numbers_and_refusing_to_overwrite(cli):
    write("in/a.parquet", FORMATS["parquet"](mirrored(400)))
    write("in/b.jsonl", cue_free("pairs", 60, 1, share=1) + mirrored(20, 2))
    assert cli("repair", "in/*", *PAIRS, "--out", "out").code == 0
    assert (read_rows("out/b.jsonl"), cli("verify", "out.certificate.json").code) == (mirrored(20, 2), 0)
    assert cli("repair", "in/*", *PAIRS, "--out", "ids.json", "--ids-only").code == 0
    assert json.loads(read("ids.json")) == [*range(400), *range(460, 480)]
    assert "never overwrites" in cli("repair", "in/*", *PAIRS, "--out", "in").err
    assert "already exists" in cli("repair", "in/*", *PAIRS, "--out", write("mine.txt", "mine"), "--ids-only").err
    assert read("mine.txt") == "mine"


@pytest.mark.slow
def test_the_published_filters_subset_is_written_only_if_certified(cli):
    source = write("rows.csv", delimited(cue_free("labelled", 1000, share=0.07, word="unquestionably")))
    done = cli("repair", source, *ROWS, "--method", "floor-v1", "--out", "fixed.csv", *JSON)
    assert (done.code, done.split["status"]) == (0, "CERTIFIED")
    assert done.split["units"] > done.split["kept"] == len(read("fixed.csv").splitlines()) - 1
    assert cli("repair", write("d.jsonl", leaky(330)), *PAIRS, "--method", "floor-v1", "--out", "no.jsonl").code == 1
