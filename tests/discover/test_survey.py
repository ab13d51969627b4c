"""Which files make up which splits."""

import io
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest
import yaml

from floor_gate.core.progress import silent
from floor_gate.data.load import parse, read_split
from floor_gate.data.sources.patterns import REVIEW_COLUMNS
from floor_gate.data.sources.stores import Folder
from floor_gate.data.writing.subsets import subset_source
from floor_gate.discover.columns import trials
from floor_gate.discover.files import data_files, find_candidates
from floor_gate.discover.survey import Survey
from tests.support import cue_free, write
from tests.support.rewriting import rewritten_source


def surveyed(folder, named=()):
    """Each split in a folder, as its `candidate` with the fields of its guess."""
    store = Folder(Path.cwd())
    candidates = find_candidates(store, [path.as_posix() for path in data_files([folder], ignored_too=True)])
    found = Survey(store, set(), named, silent).of(candidates)
    return [SimpleNamespace(candidate=candidate, **vars(guess)) for candidate, guess in found]


def survey(files, named=()):
    for seed, (path, content) in enumerate(files.items()):
        write(path, content or cue_free("choices", 12, seed))
    return surveyed(Path(), named)


def splits(files):
    return {entry.candidate.name: entry.candidate.paths for entry in survey(files) if entry.fit}


@pytest.mark.parametrize(
    "paths",
    [
        ["d/training.jsonl", "d/testing.jsonl"],
        ["d/a_eval.jsonl", "d/a_valid.jsonl", "d/train2.jsonl"],
        ["d/quiz-v1.jsonl", "d/quiz-v2.jsonl"],
        ["train/quiz.jsonl", "dev/quiz.jsonl", "test/quiz.jsonl"],
        ["one/test.jsonl", "two/test.jsonl"],
    ],
)
def test_these_are_not_pooled(paths):
    assert sorted(splits(dict.fromkeys(paths)).values()) == sorted([path] for path in paths)


def test_a_near_copy_stays_out_of_the_pool():
    rows = cue_free("choices", 12, 9)
    found = splits({"d/art.jsonl": rows, "d/law.jsonl": None, "d/mended.jsonl": rows[2:]})
    assert found == {"d": ["d/art.jsonl", "d/law.jsonl"], "mended": ["d/mended.jsonl"]}


def test_a_translation_is_not_pooled_with_its_original():
    rows = cue_free("choices", 50)
    translated = [row | {"options": [text[::-1] for text in row["options"]]} for row in rows]
    assert len(splits({"d/en.jsonl": rows, "d/xx.jsonl": translated})) == 2


def test_labels_of_different_tasks_are_not_pooled():
    def task(*labels):
        return [{"input": row["text"], "target": labels[row["label"]]} for row in cue_free("labelled", 20, labels)]

    assert len(splits({"d/a.jsonl": task("yes", "no"), "d/b.jsonl": task("valid", "invalid")})) == 2


def test_a_folder_for_each_subject_is_pooled_and_each_file_is_parsed_once(monkeypatch):
    parsed, read_rows = [], trials.read_rows
    monkeypatch.setattr(
        trials, "read_rows", lambda data, request: parsed.append(request.file) or read_rows(data, request)
    )
    paths = [f"quiz/{subject}/test.jsonl" for subject in ("art", "law", "maths")]
    [found] = survey(dict.fromkeys(paths))
    assert (found.candidate.name, found.candidate.patterns) == ("quiz-test", ["quiz/*/test.jsonl"])
    assert len(set(found.fit.split.strata)) == 3
    assert parsed == paths


@pytest.mark.parametrize(("others", "right"), [([0, 1], "ash"), ([3, 1], "elm"), ([1, 2], None)])
def test_a_pool_shows_where_the_keys_of_a_tiny_part_start(others, right):
    def rows(name, keys):
        return [{"options": [f"{name} {tree}" for tree in ("oak", "elm", "ash")], "answer": key} for key in keys]

    found = survey({"d/art.jsonl": rows("Art", [2]), "d/law.jsonl": rows("Law", others)})
    if right is None:
        assert ["count from 0 or from 1" in entry.doubt for entry in found] == [True, True]
    else:
        [split] = [entry.fit.split for entry in found]
        assert split.texts[split.labels.tolist().index(0)] == f"Art {right}"


def test_a_card_follows_the_rules_of_datasets():
    configs = [
        {"config_name": "folders", "data_dir": "a"},
        {"config_name": "names", "data_dir": "b"},
        {"config_name": "shards", "data_dir": "c"},
        {"config_name": "glob", "data_files": "d/*"},
    ]
    files = [
        "a/training/x_test.jsonl",
        "a/eval/y.jsonl",
        "b/my-dev.jsonl",
        "c/data/hard-00000-of-00001.jsonl",
        "d/x.jsonl",
    ]
    others = {"hub/README.md": f"---\n{yaml.safe_dump({'configs': configs})}---\n", "hub/d/dataset_info.json": "{}"}
    assert splits(dict.fromkeys(f"hub/{file}" for file in files) | others) == {
        "folders-train": ["hub/a/training/x_test.jsonl"],
        "folders-test": ["hub/a/eval/y.jsonl"],
        "names-validation": ["hub/b/my-dev.jsonl"],
        "shards-hard": ["hub/c/data/hard-00000-of-00001.jsonl"],
        "glob-train": ["hub/d/x.jsonl"],
    }


def test_a_column_that_divides_a_file_makes_a_split_of_each_part():
    rows = [row | {"split": ["training", "test"][at % 2]} for at, row in enumerate(cue_free("choices", 20))]
    found = {entry.candidate.name: entry.fit.keys["where"] for entry in survey({"all.jsonl": rows})}
    assert found == {"all-test": {"split": ["test"]}, "all-training": {"split": ["training"]}}


def test_a_benchmark_with_predictions_is_read_only_if_it_is_named():
    files = {"run.jsonl": [row | {"prediction": "A"} for row in cue_free("choices", 12)]}
    assert "a model's outputs" in survey(files)[0].doubt
    assert survey(files, named=["run.jsonl"])[0].fit.keys["key"] == "answer"


@pytest.mark.parametrize(
    ("stem", "name"),
    [("main", "quiz-main"), ("q", "quiz-q"), ("eng_Latn", "quiz-eng_Latn"), ("riddles", "riddles")],
)
def test_a_name_that_says_nothing_takes_its_folders(stem, name):
    assert list(splits({f"quiz/{stem}.jsonl": None})) == [name]


def test_a_task_with_test_in_its_title_joins_its_pool():
    tasks = ["d/False Belief Task.jsonl", "d/Faux-pas Recognition Test.jsonl", "d/Hinting Task.jsonl"]
    assert splits(dict.fromkeys([*tasks, "d/Hinting Task test.jsonl"])) == {
        "d": tasks,
        "Hinting Task test": ["d/Hinting Task test.jsonl"],
    }


def workbook(*titles, notes=()):
    book = openpyxl.Workbook()
    book.active.append(["Only a note"])
    for seed, title in enumerate(titles):
        sheet = book.create_sheet(title)
        sheet.append(["right", "wrong", *notes])
        for row in cue_free("pairs", 12, seed):
            sheet.append([row["right"], row["wrong"]])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_like_sheets_pool_but_not_with_training_rows():
    found = {entry.candidate.name: entry.fit for entry in survey({"quiz.xlsx": workbook("art", "law", "train")})}
    assert {name: fit.keys["rows"] for name, fit in found.items()} == {"quiz": "@sheets", "quiz-train": "train"}
    assert found["quiz"].split.strata == ["art"] * 24 + ["law"] * 24


def test_sheets_pool_though_two_unused_columns_have_one_name():
    [found] = survey({"quiz.xlsx": workbook("art", "law", notes=["note", "note"])})
    assert found.fit.keys["rows"] == "@sheets"


def test_pooled_sheets_leave_out_the_hidden_labels_of_each():
    book = openpyxl.Workbook()
    for seed, hidden in enumerate(["-", "-1"]):
        sheet = book.create_sheet(f"part {'ab'[seed]}")
        sheet.append(["text", "label"])
        for at, row in enumerate(cue_free("pairs", 60, seed)):
            sheet.append([row["right"], ["red", "teal"][at % 2] if at else hidden])
    book.save(saved := io.BytesIO())
    [found] = survey({"quiz.xlsx": saved.getvalue()})
    assert (found.fit.keys["ignore"], len(found.fit.split.classes)) == (["-", "-1"], 2)


def test_pooled_sheets_are_placed_and_written_back_each_in_its_own():
    [found] = survey({"quiz.xlsx": workbook("art", "law")})
    source, split = found.fit.source, found.fit.split
    assert str(split.place(26)) == 'quiz.xlsx sheet "law", row 3'
    assert rewritten_source(source, split, {0: "Oak.", 26: "Elm."}, {})[1].texts[::26] == ["Oak.", "Elm."]
    kept = read_split(subset_source(parse(source), [0, 13], Path("out.xlsx")))
    assert kept.texts == split.texts[2:26] + split.texts[28:]


def test_a_cards_glob_takes_only_what_datasets_would():
    card = f"---\n{yaml.safe_dump({'configs': [{'config_name': 'x', 'data_files': 'd/**'}]})}---\n"
    others = {"README.md": card, "d/LICENSE.txt": "Free.", "d/make.py": "pass", "d/a.png": b"\x89PNG"}
    found = splits(dict.fromkeys(["d/a.jsonl", "d/b/c.jsonl", "d/__old/a.jsonl"]) | others)
    assert found["train"] == ["d/a.jsonl", "d/b/c.jsonl"]


def test_what_fix_wrote_beside_a_copy_is_no_data():
    own = {"d.wanted.jsonl": [{"row": 1, "wrong": []}], "d.changes.csv": ",".join(REVIEW_COLUMNS) + "\n"}
    found = survey({"d.jsonl": None, "real.wanted.jsonl": cue_free("pairs", 12)} | own)
    assert sorted(entry.candidate.paths[0] for entry in found) == ["d.jsonl", "real.wanted.jsonl"]
