"""The worklist, and `fix --edits`."""

import csv
import itertools
import json
import pickle
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import floor_gate
from benchmarks.mending import acted_on, after_first_finding, source_of
from benchmarks.real_data import DECLARED
from benchmarks.synthetic import Writer
from floor_gate.data.load import parse, read_split
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.explain.analysis import analyse
from floor_gate.fixing.effects import size_in
from floor_gate.fixing.sheets import guarded, unguarded
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.lines import worklist_for
from tests.support import CHOICES, FLAGS, PAIRS, ROOT, cue_free, leaky, mirrored, read, read_rows, write
from tests.support.formats import FORMATS, delimited

JSON = ("--format", "json")
KEYS = {"right": "right", "wrong": "wrong"}


def read_sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit(path, change):
    write(path, [line | {"text": change(line["text"])} for line in read_rows(path)])


@pytest.mark.parametrize(
    "padding", [" indeed", pytest.param(" and so on, as everybody is bound to know by now", marks=pytest.mark.slow)]
)
def test_one_round_leaves_none_of_60_in_900(cli, padding):
    clean = mirrored(900)
    rows = [row | {"right": row["right"] + padding} if at % 15 == 0 else row for at, row in enumerate(clean)]
    assert cli("report", write("d.jsonl", rows), *PAIRS, "--out", "work.jsonl").code == 0
    lines = read_rows("work.jsonl")
    assert all(padding in line["text"] and line["needed"] for line in lines[:60])
    assert all(rows[line["line"] - 1][line["column"]] == line["text"] for line in lines)
    edit("work.jsonl", lambda text: text.replace(padding, ""))
    done = cli("fix", "d.jsonl", *PAIRS, "--edits", "work.jsonl", "--out", "fixed.jsonl")
    assert (done.code, read_rows("fixed.jsonl")) == (0, clean)
    assert "60 edits lowered a cue" in done.out
    assert "labels of the 60 rewritten rows again" in done.out


@pytest.mark.slow
@pytest.mark.parametrize("layout", FLAGS)
def test_padding_of_any_words_on_60_of_900_is_listed_in_full_and_cut(cli, layout):
    rows, writer, padded = cue_free(layout, 900, 3), Writer(9), set()
    for row in rows[1::14][:60]:
        cells, name = (row, "right" if layout == "pairs" else "text")
        if layout == "choices":
            cells, name = row["options"], "ABCD".index(row["answer"])
        cells[name] += f" {writer.text(22, 30).lower()}"
        padded.add(cells[name])
    source = (write("d.jsonl", rows), *FLAGS[layout])
    cli("report", *source, "--out", "work.jsonl")
    lines = read_rows("work.jsonl")
    assert {line["text"] for line in lines[:60]} == padded
    assert all(line["cues"][0]["do"].startswith("cut about") for line in lines[:60])
    write("work.jsonl", [line | {"text": acted_on(line, 1)} for line in lines])
    done = cli("fix", *source, "--edits", "work.jsonl", "--out", "fixed.jsonl")
    assert done.code == 0, done.out
    assert not [text for text in padded if text in read("fixed.jsonl")]


def test_a_giveaway_that_slips_under_the_test_is_still_reported(cli):
    cli("report", write("d.jsonl", mirrored(400) + cue_free("pairs", 40, 1, share=1)), *PAIRS, "--out", "w.jsonl")
    write("w.jsonl", read_rows("w.jsonl")[3:])
    edit("w.jsonl", lambda text: text.replace(" indeed", ""))
    done = cli("fix", "d.jsonl", *PAIRS, "--edits", "w.jsonl", "--out", "fixed.jsonl")
    assert done.code == 0
    assert 'Of the right answers, 3 still contain "indeed"' in done.err


@pytest.mark.slow
def test_the_bundled_example_passes_with_all_its_rows(cli):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    assert cli("fix", "timetables", "--out", "fixed.csv").code == 1
    shutil.move("fixed.csv", "data/timetables.csv")
    cli("report", "timetables", "--out", "worklist.csv")
    lines = read_sheet("worklist.csv")
    for line in lines:
        line["text"] = re.sub(r"(, if| when|, not) .*", "", line["text"])
    write("worklist.csv", delimited(lines))
    done = cli("fix", "timetables", "--edits", "worklist.csv", "--out", "edited.csv", *JSON)
    assert (done.code, done.split["groups"], len(read_sheet("edited.csv"))) == (0, 900, 900)


def test_a_word_on_both_sides_is_balanced_and_not_purged():
    rows = cue_free("pairs", 200, share=0.5)
    rows[:20] = [{"right": row["wrong"], "wrong": row["right"]} for row in rows[:20]]
    result = floor_gate.certify(rows, **KEYS)
    frame = result.to_frame()
    of_word = frame[frame["do"].str.contains("indeed")]
    assert (len(of_word), set(of_word["label"])) == (80, {"right"})
    assert of_word["to_balance"].str.contains("60 texts").all()
    assert frame["needed"].is_monotonic_decreasing


@pytest.mark.parametrize("layout", ["pairs", "choices", "labelled"])
def test_doing_as_told_balances_length_and_makes_no_other_cue_of_it(cli, layout):
    writer, rows = Writer(layout), []
    for number in range(300):
        long, others = writer.text(6, 14), [writer.text(4, 10) for _ in range(3)]
        forms = {
            "pairs": {"right": others[0], "wrong": long},
            "choices": {"options": [long, *others], "answer": "A"},
            "labelled": {"text": long if number % 2 else others[0], "label": number % 2},
        }
        rows.append(forms[layout])
    flags = {"pairs": PAIRS, "choices": (*CHOICES, "--shuffled"), "labelled": ("--text", "text", "--label", "label")}
    source = (write("d.jsonl", rows), *flags[layout])
    cli("report", *source, "--out", "work.jsonl")
    lines = read_rows("work.jsonl")
    asked = {
        (line["label"] == "right", task["do"].split()[0])
        for line in lines
        for task in line["cues"][:1]
        if task["needed"] and task["finding"] == 1
    }
    assert asked == {(False, "add" if layout == "choices" else "cut")}
    rows_listed = [row for row, _ in itertools.groupby(line["row"] for line in lines)]
    assert len(rows_listed) == len(set(rows_listed))
    write("work.jsonl", [line | {"text": acted_on(line, 1)} for line in lines])
    done = cli("fix", *source, "--edits", "work.jsonl", "--out", "fixed.jsonl", *JSON).split
    assert done["cues"][0]["before"] > 0.7
    assert done["cues"][0]["after"] == pytest.approx(0.5, abs=0.03)
    assert not [
        finding for finding in done["findings"] if re.search(r"(long|short)e(r|st)\b(?! words)", finding["summary"])
    ]


def test_edits_that_swap_one_giveaway_for_another_are_told_from_those_that_help(cli):
    rows = mirrored(120)
    marked = [row | {"right": f"Indeed {row['right']}"} for row in rows[:60]]
    cli("report", write("d.jsonl", marked + rows[60:]), *PAIRS, "--out", "work.jsonl")
    lines = [line for line in read_rows("work.jsonl") if "Indeed" in line["text"]]
    changes = {"new_cue": ("Indeed", "Surely", 30), "helped": ("Indeed ", "", 29), "no_help": ("Indeed", "INDEED", 1)}
    effects = [effect for effect, (*_, count) in changes.items() for _ in range(count)]
    planned = list(zip(lines, effects, strict=True))
    write("work.jsonl", [{"id": line["id"], "text": line["text"].replace(*changes[e][:2])} for line, e in planned])
    done = cli("fix", "d.jsonl", *PAIRS, "--edits", "work.jsonl", "--out", "fixed.jsonl", *JSON)
    assert {edit["line"]: edit["effect"] for edit in done.split["edits"]} == {line["line"]: e for line, e in planned}


@pytest.mark.parametrize("saved_as", ["csv", "tsv", "xlsx"])
def test_a_sheet_holds_text_as_text_and_comes_back_unchanged(cli, saved_as):
    awkward = ["=1+1 indeed", "'=2 indeed", "'tis indeed", " @indeed ", 'a "b",\r\nindeed', "-indeed\u2028é"]
    rows = [{"right": text, "wrong": "007"} for text in awkward] + leaky(60)
    cli("report", write("d.jsonl", rows), *PAIRS, "--out", "work.csv")
    lines = read_sheet("work.csv")
    assert not [cell for line in lines for cell in line.values() if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert sum(line["other_options"] == "'007" for line in lines) >= len(awkward)
    next(line for line in lines if line["text"] == "'=1+1 indeed")["text"] = "'=1+1"
    cli("fix", "d.jsonl", *PAIRS, "--edits", write(f"saved.{saved_as}", FORMATS[saved_as](lines)), "--out", "f.jsonl")
    assert read_rows("f.jsonl") == [{"right": "=1+1", "wrong": "007"}, *rows[1:]]


@given(st.text("'=-1e/. aTRUE\t", min_size=1), st.text("'=-1e/. a", min_size=1))
def test_the_guard_of_any_text_comes_off_again(text, edited):
    assert unguarded(guarded(text), text) == unguarded(text, text) == text
    assert edited.startswith("'") or unguarded(guarded(edited), text) in (edited, text)


def test_what_a_spreadsheet_would_convert_is_guarded():
    converted = ["007", "1/2", "1e5", "12:30 pm", "March 3", "50%", "$5", "TRUE", "(3)"]
    assert all(guarded(text) == f"'{text}" for text in converted)
    assert all(guarded(text) == text for text in ["3 apples", "May", "marker 0.5", "True enough", "'tis"])


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda lines: write("d.jsonl", leaky(60, 1)), "has changed since this worklist was made"),
        (lambda lines: write("work.jsonl", [lines[0] | {"text": " "}]), "work.jsonl:1: its `text` is blank"),
        (lambda lines: write("work.jsonl", [lines[0] | {"id": "7"}]), "is not an `id`"),
        (lambda lines: write("work.jsonl", [lines[0] | {"text": text} for text in "ab"]), "work.jsonl:2: an earlier"),
        (lambda lines: write("work.jsonl", leaky(3)), "is not a worklist"),
    ],
)
def test_edits_that_cannot_be_placed_are_refused(cli, tmp_path, spoil, said):
    cli("report", write("d.jsonl", leaky(60)), *PAIRS, "--out", "work.jsonl")
    spoil(read_rows("work.jsonl"))
    done = cli("fix", "d.jsonl", *PAIRS, "--edits", "work.jsonl", "--out", "fixed.jsonl")
    assert (done.code, said in done.err, (tmp_path / "fixed.jsonl").exists()) == (2, True, False)


def test_one_worklist_serves_several_splits_and_is_never_overwritten(cli):
    sources = [write(f"{name}.jsonl", leaky(60, seed)) for seed, name in enumerate("ab")]
    cli("report", *sources, *PAIRS, "--out", "work.jsonl")
    edit("work.jsonl", lambda text: text.replace(" indeed", ""))
    cli("fix", "b.jsonl", *PAIRS, "--edits", "work.jsonl", "--out", "fixed.jsonl")
    assert "indeed" not in read("fixed.jsonl")
    assert "already exists" in cli("report", *sources, *PAIRS, "--out", "work.jsonl").err


def test_a_private_split_has_no_worklist(cli, tmp_path):
    done = cli("report", write("d.jsonl", leaky(60)), *PAIRS, "--private", "--out", "work.csv")
    assert (done.code, "private" in done.err, (tmp_path / "work.csv").exists()) == (2, True, False)
    with pytest.raises(floor_gate.FloorGateError, match="private"):
        floor_gate.certify("d.jsonl", **KEYS, private=True).to_frame()


def test_the_result_in_python_explains_itself_and_dumps_as_it_did(cli):
    rows = [row | {"right": row["right"].replace("indeed", "indeed <b>")} for row in leaky(60)]
    result = floor_gate.certify(write("d.jsonl", rows), **KEYS, out="certificate.json")
    printed = cli("report", "d.jsonl", *PAIRS, *JSON).split
    assert [finding.summary for finding in result.findings] == [finding["summary"] for finding in printed["findings"]]
    assert result.outlook == printed["outlook"]
    assert re.fullmatch(r"<d: NOT_CERTIFIABLE, 60 pairs, gate-v2, \d findings?>", repr(result))
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert not re.search(
        "findings|outlook|indeed", json.dumps(result.model_dump(mode="json")) + read("certificate.json")
    )
    assert result == floor_gate.repair("d.jsonl", **KEYS).result == pickle.loads(pickle.dumps(result))
    frame = result.to_frame()
    frame["text"] = frame["text"].str.replace(" indeed <b>", "")
    fixed = floor_gate.fix("d.jsonl", **KEYS, edits=frame, out="fixed.jsonl")
    assert (len(fixed.edits), fixed.result.findings, "indeed" in read("fixed.jsonl")) == (36, [], False)
    assert fixed.result.to_frame().empty


@pytest.mark.slow
@pytest.mark.parametrize("name", DECLARED)
def test_acting_on_the_first_finding_of_a_real_benchmark_lowers_that_cue(shared, name):
    source = source_of(name)
    analysis = analyse(source.declaration, read_split(source), with_filter=False)
    if not analysis.cues:
        assert worklist_for(Target(analysis), text_cells(parse(source))) == []
        return
    cue, _, after = after_first_finding(source, analysis)
    assert abs(after - 0.5) < size_in(cue, analysis.sample) - 0.5


def test_an_edit_that_gives_one_text_two_labels_has_not_helped(cli):
    rows = leaky(60)
    cli("report", write("d.jsonl", rows), *PAIRS, "--out", "list.jsonl")
    first, second = read_rows("list.jsonl")[:2]
    edits = [first | {"text": first["other_options"][0]}, second | {"text": second["text"].replace(" indeed", "")}]
    done = floor_gate.fix("d.jsonl", right="right", wrong="wrong", edits=edits)
    effects = {edit.text: edit.effect for edit in done.edits}
    assert [effects[edit["text"]] for edit in edits] == ["ambiguous", "helped"]


@pytest.mark.parametrize("labels", [("real", "invented"), (True, False), (1, 0)])
def test_a_title_that_is_labelled_real_is_never_to_be_reworded(labels):
    rows = [
        {"text": row["text"].title(), "label": labels[row["label"]]} for row in cue_free("labelled", 400, 1, share=0.4)
    ]
    frame = floor_gate.certify(rows, text="text", label="label").to_frame()
    assert frame["do"].str.contains("drop this row, or add rows labelled").all()
    dropped = set(frame[frame["needed"]]["row"])
    kept = [row for at, row in enumerate(rows) if at not in dropped]
    assert dropped
    assert not floor_gate.certify(kept, text="text", label="label").findings


@pytest.mark.parametrize("name", ["todo.csv", "todo.jsonl"])
def test_a_worklist_is_not_taken_for_a_split(cli, repo, name):
    repo.start(leaky(40))
    cli("report", "--out", f"data/{name}")
    repo.stage({"data/other.jsonl": leaky(30)})
    warnings = cli("check", "--staged").err
    assert ("No split covers data/other.jsonl" in warnings, name in warnings) == (True, False)
    found = cli("scan").text
    assert ("other" in found, "todo" in found) == (True, False)


@pytest.mark.parametrize("name", ["todo.xlsx", "todo.TSV", "todo.json", "todo.csv.gz"])
def test_a_page_is_not_written_under_the_name_of_a_data_format(cli, name):
    done = cli("report", write("d.jsonl", leaky(40)), *PAIRS, "--out", name)
    assert (done.code, "End --out in .csv or .jsonl" in done.err, Path(name).exists()) == (2, True, False)
