"""`fix` with candidates, as a user runs it."""

import json
import random
import shlex
import string
from pathlib import Path

import pandas as pd
import pytest

import floor_gate
from benchmarks.synthetic import Writer
from floor_gate.data.readers import nested
from tests.support import CONFIG, DATA, PAIRS, ROWS, cue_free, mirrored, read, read_rows, write
from tests.support.formats import FORMATS

KEYS = {"right": "right", "wrong": "wrong", "question": "question", "method": "gate-v2"}
FLAGS = (*PAIRS, "--question", "question")


def leaky(count=400, seed=0, share=0.25):
    """Some right answers say "indeed", and so does one of each row's candidates."""
    writer = Writer(f"candidates {seed}")
    return [
        row | {"question": writer.text(), "distractors": [writer.text(), writer.plant(writer.text(), "indeed")]}
        for row in cue_free("pairs", count, seed, share=share)
    ]


def plain(rows):
    return [{name: row[name] for name in ("question", "right", "wrong")} for row in rows]


def offered(text):
    """The first command under "What to do next"."""
    lines = text.partition("What to do next")[2].splitlines()
    return next(shlex.split(line)[1:] for line in lines if line.strip().startswith("floor-gate "))


@pytest.mark.slow
def test_the_first_remedy_names_the_column_and_certifies_every_question(cli):
    rows = leaky()
    write("d.jsonl", rows)
    command = offered(cli("certify", "d.jsonl", *FLAGS).out)
    assert command[-4:] == ["--wrong-from", "distractors", "--out", "fixed.jsonl"]
    done = cli(*command, "--format", "json")
    said, fixed = json.loads(done.out)["splits"][0], read_rows("fixed.jsonl")
    changed = {at: row["wrong"] for at, row in enumerate(fixed) if row != rows[at]}
    assert (done.code, said["status"], said["wanted"]) == (0, "CERTIFIED", 0)
    assert 60 < said["replaced"]["texts"] == len(changed) < 200
    assert all(
        fixed[at] == rows[at] | {"wrong": text} and text in rows[at]["distractors"] for at, text in changed.items()
    )
    assert said["guesser"]["before"] > said["guesser"]["after"]
    sheet = pd.read_csv("fixed.changes.csv")
    assert dict(zip(sheet.row, sheet.after, strict=True)) == changed
    assert set(sheet.source) == {"column distractors"}


@pytest.mark.slow
def test_the_loop_goes_from_no_candidates_to_a_certificate(cli):
    rows = leaky()
    write("d.jsonl", plain(rows))
    command = offered(cli("scan", "d.jsonl").out)
    asked = cli(*command)
    wanted = read_rows("wanted.jsonl")
    assert asked.code == 1
    assert sorted(path.name for path in Path().iterdir() if path.is_file()) == ["d.jsonl", "wanted.jsonl"]
    assert 60 < len(wanted) <= 100
    assert all("indeed" in line["ask"] and "indeed" in line["right_now"][0] and line["wrong"] == [] for line in wanted)
    writer, rounds, filled = Writer("answers"), 0, b""
    while asked.code == 1:
        again = offered(asked.out)
        path, rounds = again[-3], rounds + 1
        assert rounds <= 5
        write(path, [line | {"wrong": [writer.plant(writer.text(), "indeed")]} for line in read_rows(path)])
        filled = filled or Path(path).read_bytes()
        asked = cli(*again)
    assert (asked.code, len(read_rows(again[-1]))) == (0, 400)
    assert cli(*command).code == 2
    assert Path("wanted.jsonl").read_bytes() == filled


@pytest.mark.slow
def test_every_source_format_and_sharding_gives_the_same_copy(cli):
    rows = leaky()
    lines = [{"row": at, "wrong": row["distractors"]} for at, row in enumerate(rows)]
    expected = pd.DataFrame(floor_gate.fix(pd.DataFrame(plain(rows)), candidates=lines, **KEYS).data)
    assert (expected.wrong != [row["wrong"] for row in rows]).sum() > 60
    write("d.csv", FORMATS["csv"]([row | {"distractors": "; ".join(row["distractors"])} for row in rows]))
    cli("fix", "d.csv", *FLAGS, "--wrong-from", "distractors", "--separator", ";", "--out", "out.csv")
    assert list(pd.read_csv("out.csv").wrong) == list(expected.wrong)
    for number, part in enumerate((rows[:150], rows[150:])):
        write(f"shards/{number}.parquet", FORMATS["parquet"](plain(part)))
    write("c.xlsx", FORMATS["xlsx"]([{"Row": one["row"], "Wrong": text} for one in lines for text in one["wrong"]]))
    cli("fix", "shards/*.parquet", *FLAGS, "--candidates", "c.xlsx", "--out", "out")
    assert list(pd.read_parquet(sorted(Path("out").glob("*.parquet"))).wrong) == list(expected.wrong)


@pytest.mark.slow
def test_a_copy_that_keeps_the_old_cue_is_not_fixed_until_the_wanted_answers_come(cli):
    """Each telling word is common in the source, and too rare in the copy for a probe to learn it there."""
    draw = random.Random(0)
    good, bad = (["".join(draw.choices(string.ascii_lowercase, k=8)) for _ in range(400)] for _ in range(2))
    rows = [
        {"right": f"It is {good[at]}", "wrong": " ".join(draw.sample(bad, 12)), "more": f"It is {bad[at]}"}
        for at in range(400)
    ]
    write("d.jsonl", rows)
    asked = cli("fix", "d.jsonl", *PAIRS, "--wrong-from", "more", "--out", "out.jsonl")
    assert (asked.code, "NOT FIXED" in asked.out, "learnt from the source" in asked.out) == (1, True, True)
    assert floor_gate.certify("out.jsonl", right="right", wrong="wrong").passes
    wanted = read_rows("out.wanted.jsonl")
    write("out.wanted.jsonl", [line | {"wrong": [f"It is {good[line['row'] - 1]}"]} for line in wanted])
    done = cli(*offered(asked.out), "--format", "json")
    assert done.code == 0
    assert json.loads(done.out)["splits"][0]["guesser"]["from_source"] <= 0.55


def test_the_advice_reads_columns_of_candidates_from_the_first_shard_alone(cli, monkeypatch):
    rows, files = leaky(), []

    def noting(data, request):
        files.append(request.file)
        return nested.read_rows(data, request)

    for module in ("data.load", "fixing.advice"):
        monkeypatch.setattr(f"floor_gate.{module}.read_rows", noting)
    write("d-1.jsonl", rows[:250])
    write("d-2.jsonl", rows[250:])
    assert "--wrong-from" in offered(cli("certify", "d-*.jsonl", *FLAGS).out)
    assert files == ["d-1.jsonl", "d-2.jsonl", "d-1.jsonl"]


@pytest.mark.parametrize("twins", [False, True])
def test_a_private_split_takes_no_review_sheet(twins):
    with pytest.raises(floor_gate.FloorGateError, match="is private, so its review sheet holds no text"):
        floor_gate.fix(plain(leaky(10)), review=[], twins=twins, private=True, **KEYS)


def test_a_split_that_passes_is_left_as_it_is():
    rows = [row | {"more": ["indeed"]} for row in mirrored(400)]
    fixed = floor_gate.fix(rows, right="right", wrong="wrong", wrong_from="more")
    assert (fixed.passes, fixed.changes, fixed.data) == (True, [], rows)


@pytest.mark.slow
def test_surplus_options_go_and_the_key_follows():
    writer, rows = Writer("surplus"), cue_free("choices", 400, share=0.3)
    for row in rows:
        row["options"] += [writer.plant(writer.text(), "indeed"), writer.text()]
    rows[0]["options"][-1] = "None of the above"
    fixed = floor_gate.fix(rows, choices="options", key="answer", keep_options=3)
    assert fixed.passes
    assert fixed.data[0] == rows[0]
    for old, new in zip(rows[1:], fixed.data[1:], strict=True):
        assert len(set(new["options"]) & set(old["options"])) == len(new["options"]) == 3
        assert new["options"]["ABC".index(new["answer"])] == old["options"]["ABCD".index(old["answer"])]


@pytest.mark.slow
def test_with_a_base_only_the_rows_of_the_change_are_touched(cli, repo):
    old, new = leaky(500, 1, 0), leaky(40, 2, 1)
    repo.start(old, CONFIG + 'method = "gate-v2"\n')
    write(DATA, old + new)
    command = offered(cli("check", "--base", "HEAD").out)
    assert command[:6] == ["fix", "test", "--base", command[3], "--wrong-from", "distractors"]
    assert cli(*command).code == 0
    assert read_rows(command[-1])[:500] == old
    write(DATA, read(command[-1]))
    assert cli("check", "--base", "HEAD").code == 0


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"row": 30, "wrong": ["x"]}', "rows 0 to 29"),
        ('{"row": -1, "wrong": ["x"]}', "rows 0 to 29"),
        ('{"row": 1, "question": "Another?", "wrong": ["x"]}', "is not that of row 1"),
        ('{"row": 1, "wrong": [{"text": "x"}]}', "not a list of answers"),
        ('{"row": 1, "wrong": ["x"', "JSON"),
    ],
)
def test_candidates_that_do_not_fit_are_refused_with_their_line(cli, line, said):
    write("d.jsonl", plain(leaky(30)))
    write("c.jsonl", f'{{"row": 0, "wrong": ["y"]}}\n{line}\n')
    done = cli("fix", "d.jsonl", *FLAGS, "--candidates", "c.jsonl", "--out", "out.jsonl")
    assert done.code == 2
    assert "c.jsonl:2" in done.err.replace(", line ", ":")
    assert said in done.err
    assert not Path("out.jsonl").exists()


def test_labelled_rows_are_sent_to_the_worklist(cli):
    write("d.jsonl", cue_free("labelled", 30))
    done = cli("fix", "d.jsonl", *ROWS, "--keep-options", 2, "--out", "out.jsonl")
    assert done.code == 2
    assert "worklist" in done.err


@pytest.mark.slow
def test_a_real_benchmark_is_certified_with_every_question(shared):
    keys = {"right": "right_answer", "wrong": "hallucinated_answer", "question": "question", "method": "gate-v2"}
    path, candidates = shared / "data/halueval/qa_one-turn_data.json", shared / "candidates/halueval-qa.jsonl"
    fixed = floor_gate.fix(path, candidates=candidates, **keys)
    assert (fixed.passes, fixed.rows, fixed.replaced.right_answers) == (True, 500, 0)
    assert fixed.guesser.before > 0.9
    assert abs(fixed.guesser.after - 0.5) < 0.05
    assert fixed.guesser.from_source < 0.55
