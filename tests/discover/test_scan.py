import json
import os
import shlex
from functools import partial
from pathlib import Path

import pytest

import floor_gate
from floor_gate.core.processes import map_on_cores
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.discover.caller import Caller
from floor_gate.discover.opening import as_flags
from floor_gate.discover.untested import read_declared
from floor_gate.render.narrative import tag_of
from floor_gate.render.scan import scan_blocks
from floor_gate.stats.methods.registry import DEFAULT_METHOD
from tests.support import CONFIG, DATA, cue_free, leaky, mirrored, write

FREE_ANSWERS = [{"question": row["right"], "answer": row["wrong"]} for row in cue_free("pairs", 20)]


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_scan_puts_the_leakiest_first_and_writes_nothing(cli):
    written = [
        write("a/clean.jsonl", mirrored(400)),
        write("b/leaky.jsonl", leaky()),
        write("free.jsonl", FREE_ANSWERS),
    ]
    done = cli("scan", "--format", "json")
    assert (done.code, [split["name"] for split in done.splits]) == (1, ["leaky", "clean"])
    reading = {"files": ["b/leaky.jsonl"], "right": "right", "wrong": "wrong"}
    assert done.splits[0]["reading"] == reading
    [skipped] = json.loads(done.out)["skipped"]
    assert (skipped["file"], "free answers" in skipped["reason"]) == ("free.jsonl", True)
    assert files() == [path.as_posix() for path in written]


def test_out_gets_certificates_that_verify(cli):
    assert cli("scan", write("clean.jsonl", mirrored(400)), "--out", "out").code == 0
    assert cli("verify", "out/clean.certificate.json", "--data", "clean.jsonl").code == 0


def test_the_command_that_it_suggests_reads_the_same_items(cli):
    for seed, name in enumerate(["it's art", "law"]):
        write(f"d/{name}.jsonl", leaky(60, seed))
    command = next(line for line in cli("scan").out.splitlines() if "floor-gate report" in line)
    again = cli("certify", *shlex.split(command)[2:], "--format", "json")
    assert again.split["items_sha256"] == cli("scan", "--format", "json").split["items_sha256"]


@pytest.mark.parametrize("content", [None, FREE_ANSWERS, "{broken"])
def test_nothing_to_test_is_exit_2(cli, content):
    if content:
        write("d.jsonl", content)
    done = cli("scan")
    assert (done.code, "d.jsonl" in done.out, "error: " in done.err) == (2, bool(content), True)


def test_a_declared_split_is_read_as_declared():
    write("theirs/floor-gate.toml", CONFIG.replace('= "right"', '= "x"').replace('= "wrong"', '= "y"'))
    write(f"theirs/{DATA}", [{"x": row["right"], "y": row["wrong"]} for row in mirrored(20)])
    [split] = floor_gate.scan("theirs").splits
    assert (split.name, split.reading["right"], split.report.result.method) == ("test", "x", DEFAULT_METHOD)


def test_a_declared_split_gets_the_warnings_of_a_guessed_one(cli):
    write("floor-gate.toml", f'[[split]]\nname = "test"\nfiles = "{DATA}"\ntext = "a"\nlabel = "b"\n')
    rows = enumerate(cue_free("pairs", 40))
    write(DATA, [{"a": row["right"], "b": at // 20, "origin": "xy"[at // 20], "c": row["wrong"]} for at, row in rows])
    [split] = floor_gate.scan().splits
    [earlier] = json.loads(cli("init", "--no-hook", "--no-workflow", "--format", "json").out)["earlier"]
    codes = {"giveaway_column", "sorted_by_label"}
    assert codes <= {remark.code for remark in split.report.remarks}
    assert codes <= {warning["code"] for warning in earlier["warnings"]}
    assert split.untested == ("c",)


def test_a_declared_split_is_checked_for_a_second_key_in_its_first_shard_alone():
    write("floor-gate.toml", '[[split]]\nname = "test"\nfiles = "*.jsonl"\nchoices = "options"\nkey = "answer"\n')
    rows = [row | {"answer": "ABCD"[at % 4], "answer_index": at % 4} for at, row in enumerate(cue_free("choices", 40))]
    rows[6]["answer_index"] = rows[29]["answer_index"] = 0
    write("a.jsonl", rows[:20])
    write("b.jsonl", rows[20:])
    fit = read_declared(load_source(Project.locate().config().splits[0], Folder(Path.cwd())))
    [remark] = [remark for remark in fit.split.remarks if remark.code == "conflicting_keys"]
    assert list(map(str, remark.places)) == ["a.jsonl:7"]
    assert "answer_index" not in fit.tables[1].columns  # An unused column may be one of large pictures.


def test_two_unused_columns_of_one_name_hide_no_warning():
    write("floor-gate.toml", '[[split]]\nname = "test"\nfiles = "d.csv"\ntext = "a"\nlabel = "b"\n')
    write("d.csv", "a,b,origin,note,note\n" + "".join(f"Text {at},{at % 2},{'xy'[at % 2]},,\n" for at in range(40)))
    fit = read_declared(load_source(Project.locate().config().splits[0], Folder(Path.cwd())))
    assert "giveaway_column" in {remark.code for remark in fit.split.remarks}


def test_a_split_with_large_files_is_not_copied_to_another_process(monkeypatch):
    write("floor-gate.toml", CONFIG)
    write(DATA, [row | {"picture": "x" * 1000} for row in mirrored(20)])
    fit = read_declared(load_source(Project.locate().config().splits[0], Folder(Path.cwd())))
    assert fit.is_small()
    monkeypatch.setattr("floor_gate.data.sources.source._MOST_BYTES_TO_SEND", 10_000)
    assert not fit.is_small()


def test_a_declared_split_is_tested_though_its_other_columns_cannot_be_read():
    write("floor-gate.toml", CONFIG + 'rows = "*.right"\n')
    rows = [{"right": [row["right"]], "wrong": [row["wrong"]], "notes": ["a"]} for row in cue_free("pairs", 20)]
    rows[3]["notes"] = ["a", "b"]
    write(DATA, rows)
    [split] = floor_gate.scan().splits
    assert "unread_columns" in {remark.code for remark in split.report.remarks}


def test_a_question_that_is_read_by_default_is_shown_and_can_be_turned_off(cli):
    rows = [row | {"question": ["cause", "effect"][at % 2]} for at, row in enumerate(mirrored(20))]
    rows = [{"text": row["right"], "label": at // 2 % 2, "question": row["question"]} for at, row in enumerate(rows)]
    guessed = cli("scan", write("d.jsonl", rows), "--format", "json").split
    plain = cli("certify", "d.jsonl", "--text", "text", "--label", "label", "--format", "json").split
    assert (guessed["reading"]["question"], guessed["items_sha256"]) == ("question", plain["items_sha256"])
    without = cli("certify", "d.jsonl", "--no-question", "--format", "json")
    assert ("--question" in without.err, without.split["question"]) == (False, [])


@pytest.mark.parametrize(("line", "untested"), [("", ()), ("question = false\n", ("question",))])
def test_a_declared_splits_question_is_untested_only_if_it_is_off(cli, line, untested):
    write("floor-gate.toml", CONFIG + line)
    write(DATA, [row | {"question": f"Which of these is number {at}?"} for at, row in enumerate(mirrored(20))])
    [split] = floor_gate.scan().splits
    again = cli("certify", DATA, *shlex.split(as_flags(split.reading)), "--format", "json").split
    assert (split.untested, again["items_sha256"]) == (untested, split.report.result.items_sha256)


def test_a_config_further_down_keeps_its_split_private(cli):
    rows = leaky(60)
    for folder in ("one", "two"):
        write(f"{folder}/floor-gate.toml", CONFIG + "private = true\n")
        write(f"{folder}/{DATA}", rows)
    done = cli("scan")
    assert (done.code, "two-test" in done.out) == (1, True)
    assert not [row for row in rows if row["right"][:30] in done.text]


def test_only_scan_takes_data_that_git_ignores(repo, cli):
    repo.commit({".gitignore": "downloads\n", "downloads/d.jsonl": mirrored(20)})
    assert (cli("scan", "--format", "json").split["name"], cli("init").code) == ("downloads-d", 2)


def test_splits_that_share_questions_are_warned_of():
    rows = [row | {"question": f"Which is number {at}?"} for at, row in enumerate(cue_free("pairs", 20))]
    write("train.jsonl", rows)
    write("test.jsonl", rows[:2] + [row | {"wrong": row["wrong"][::-1]} for row in rows[2:9]])
    said = {remark.code: remark.message for remark in floor_gate.scan().splits[0].report.remarks}
    assert "2 rows" in said["shared_items"]
    assert "7 questions" in said["shared_questions"]


def test_opposite_cues_in_two_subsets_do_not_cancel(shared, cli):
    done = cli("scan", shared / "reported/subsets-cancel.jsonl", "--format", "json")
    assert (done.code, done.split["reading"]["stratum"]) == (1, "subset")
    first = done.split["findings"][0]
    assert (first["severity"], "chat" in first["summary"], "maths" in first["summary"]) == ("serious", True, True)


def test_jobs_come_back_in_order_from_other_processes(monkeypatch):
    monkeypatch.setenv("FLOOR_GATE_THREADS", "2")
    monkeypatch.setattr("floor_gate.core.processes._QUEUED", 12)
    jobs = [f"{number}, __import__('os').getpid()" for number in range(12)]
    results = [result for _, result in map_on_cores(eval, jobs, lambda job: not job.startswith("5"), patience=0)]
    assert [number for number, _ in results] == list(range(12))
    assert [number for number, process in results if process == os.getpid()] == [5]


def test_this_process_takes_the_jobs_that_the_others_have_no_time_for(monkeypatch):
    monkeypatch.setenv("FLOOR_GATE_THREADS", "2")
    jobs = [f"{number}, __import__('os').getpid(), __import__('time').sleep({number == 0})" for number in range(6)]
    results = [result for _, result in map_on_cores(eval, jobs, bool, patience=0)]
    assert [(number, process == os.getpid()) for number, process, _ in results] == [(at, at > 1) for at in range(6)]


@pytest.mark.slow
def test_the_cores_change_no_result(monkeypatch):
    monkeypatch.setenv("FLOOR_GATE_THREADS", "2")
    monkeypatch.setattr("floor_gate.discover.scan.map_on_cores", partial(map_on_cores, patience=0))
    for seed, layout in enumerate(["pairs", "labelled", "choices"] * 2):
        write(f"{['train', 'test'][seed // 3]}-{layout}.jsonl", cue_free(layout, 60, seed, share=0.4))
    scan = floor_gate.scan(_caller=Caller(is_command=True))
    assert (len(scan.splits), scan) == (6, floor_gate.scan())


def test_warnings_are_grouped_by_kind_and_what_is_left_out_comes_first(cli):
    for seed, name in enumerate(["train", "dev", "test"]):
        write(f"{name}.jsonl", cue_free("pairs", 10, seed) * 2)
    write("free.jsonl", FREE_ANSWERS)
    done = cli("scan")
    assert (done.err.count("repeating an earlier one"), "2 more of this kind" in done.err) == (1, True)
    assert done.out.strip().startswith("Tested 3 splits. Left out 1 file")


@pytest.mark.parametrize("strays", [["2T"], ["2T", "3T", "2F", "3F", "T."]], ids=["left out", "too many for that"])
def test_mistyped_labels_are_no_reason_to_ask_for_rows(cli, strays):
    labels = strays * 6 + ["T", "F"] * 340
    rows = cue_free("labelled", len(labels), ("T", "F"))
    write("d.jsonl", [row | {"label": label} for row, label in zip(rows, labels, strict=False)])
    said = cli("scan").text + cli("scan", "--format", "json").text
    assert (f"mistyped in {6 * len(strays)} rows" in said, "more rows" in said, "Add rows" in said) == (
        True,
        False,
        False,
    )


def table_row(done, name):
    return next(line for line in done.out.splitlines() if line.split()[:1] == [name])


@pytest.mark.parametrize(
    ("folder", "verdict"),
    [
        ("flipped-preference", "passes, but some labels conflict"),
        ("two-keys-disagree", "LEAKS; two keys disagree in 10 rows"),
        ("test-inside-train", "passes, but 90% are in training"),
        ("one-row-per-vote", "60% are repeats; some labels conflict"),
    ],
)
def test_what_is_wrong_with_the_rows_shows_in_the_table(shared, cli, folder, verdict):
    done = cli("scan", shared / "faults-0.3/scan" / folder)
    assert f"  {verdict}  " in table_row(done, f"{folder}-test")
    assert ("main cues" in done.out) == ("LEAKS" in verdict)
    assert folder != "flipped-preference" or "Found 12 rows with the texts of an earlier one" in done.err


def test_the_rows_in_which_two_keys_disagree_are_named(cli):
    rows = [row | {"answer": "ABCD"[at % 4], "answer_index": at % 4} for at, row in enumerate(cue_free("choices", 40))]
    rows[6]["answer_index"] = rows[9]["answer_index"] = 0
    done = cli("scan", write("d.jsonl", rows), "--format", "json")
    assert [place["line"] for place in done.split["conflicting_keys"]] == [7, 10]
    assert "d.jsonl:7, d.jsonl:10" in cli("certify", "d.jsonl").err


def test_rows_and_sentences_that_training_holds_are_counted(cli):
    def row(one, other):
        return {"sentence1": f"The owl has {one} eggs.", "sentence2": f"The wren has {other} eggs.", "label": one % 2}

    write("train.jsonl", [row(at, at) for at in range(20)])
    write(
        "test.jsonl", [row(1, 1), row(2, 2), row(3, 50), row(51, 4), row(5, 6), *(row(at, at) for at in range(60, 65))]
    )
    seen = {split.name: (split.seen_in_training, split.partly_in_training) for split in floor_gate.scan().splits}
    assert seen == {"test": (0.2, 0.3), "train": (None, None)}
    assert "20% are in training; 30% have a sentence in training" in table_row(cli("scan"), "test")
    assert cli("scan", "test.jsonl", "--format", "json").split["seen_in_training"] is None


def test_repeats_lead_but_hide_no_cue_that_is_there_without_them(cli):
    assert "50% are repeats; LEAKS" in table_row(cli("scan", write("d.jsonl", leaky(100) * 2)), "d")


def test_the_main_cue_is_the_one_worth_most(shared):
    scan = floor_gate.scan(shared / "faults/fix/two-cues.jsonl")
    most = max(scan.splits[0].report.findings, key=lambda finding: finding.points)
    assert next(iter(scan_blocks(scan))).rows[0][-1] == tag_of(most)
