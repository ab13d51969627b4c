"""Findings lead with what they are worth, in that order, and say nothing that the rows do not bear out."""

import random
import re

import pytest

import floor_gate
from benchmarks.synthetic import Writer
from tests.support import PAIRS, ROWS, cue_free, mirrored, read, write

CHOICES = ("--choices", "options", "--key", "answer")
JSON = ("--format", "json")


def said(done):
    return " ".join(done.out.split())


def ten_options(count=500):
    """One right answer in 25 starts with a space, and several other habits each give a little away."""
    writer, rows = Writer(5), []
    for at in range(count):
        options, key = [writer.text(3, 7).rstrip(".") for _ in range(10)], writer.random.randrange(10)
        if at % 25 == 0:
            options[key] = f" {options[key]}"
        elif at % 7 == 1:
            options[key] += f" {writer.text(4, 6).lower().rstrip('.')}"
        for word in ("always", "entirely"):
            for wrong in writer.random.sample([other for other in range(10) if other != key], 2):
                options[wrong] = writer.plant(options[wrong], word) if writer.random.random() < 0.6 else options[wrong]
        if at % 5 == 0:
            options.insert(0, options.pop(key))
            key = 0
        rows.append({"options": options, "answer": "ABCDEFGHIJ"[key]})
    return rows


def test_a_rare_leading_space_is_among_the_three_cues_that_are_shown(cli):
    data = write("d.jsonl", ten_options())
    findings = cli("report", data, *CHOICES, "--card", "card.md", *JSON).split["findings"]
    [space] = [finding for finding in findings if "start with white space" in finding["summary"]]
    assert space["points"] == pytest.approx(100 * 0.9 / 25)
    assert (len(findings) > 3, space in findings[:3]) == (True, True)
    others = [finding["points"] for finding in findings if finding is not space]
    assert others == sorted(others, reverse=True)
    for text in (said(cli("certify", data, *CHOICES)), read("card.md")):
        assert (len(re.findall(r"points? over chance", text)), "start with white space" in text) == (3, True)


@pytest.mark.parametrize(
    ("form", "quoted"),
    [
        (
            "{} Give a letter, like {}, and nothing else.",
            r'ends with "Give a letter, like \w, and nothing else"',
        ),
        ("Reply like {1} would: {0}", r'starts with "Reply like \w would"'),
    ],
)
def test_a_hint_inside_words_that_all_questions_share_is_quoted(form, quoted):
    writer = Writer(1)
    rows = [
        {"question": form.format(writer.text(), key), "options": [writer.text() for _ in "ABC"], "answer": key}
        for key in "ABC" * 40
    ]
    summary = floor_gate.certify(rows, choices="options", key="answer", question="question").findings[0].summary
    assert re.search(quoted, summary), summary
    assert not re.search("(first|last) word", summary)


def test_among_three_labels_the_rows_without_the_cue_are_guessed_at_random():
    rows = [{"text": row["text"], "label": "xyz"[at % 3]} for at, row in enumerate(cue_free("labelled", 300))]
    for row in rows[:180:3]:
        row["text"] = Writer(0).plant(row["text"], "verily")
    finding = floor_gate.certify(rows, text="text", label="label").findings[0]
    assert finding.points == pytest.approx(100 * ((0.6 + 0.5 + 0.5) / 3 - 1 / 3))
    assert [(example.label, "verily" in example.text) for example in finding.examples] == [("x", True)] * 3


def votes(planted):
    """Each text has a row for each of five votes. Those with the label 1 have a word of their own, if `planted`."""
    chosen = random.Random(3)
    rows = [{"text": row["text"], "label": chosen.randrange(2)} for row in cue_free("labelled", 300)]
    return [row | {"text": row["text"] + planted * row["label"] * (at % 2)} for at, row in enumerate(rows)] * 5


@pytest.mark.parametrize("planted", ["", " verily"])
def test_repeats_come_before_the_cues_that_only_they_make(cli, planted):
    data = write("d.jsonl", votes(planted))
    findings = cli("report", data, *ROWS, *JSON).split["findings"]
    own = [finding["terms"] for finding in findings if not finding["from_repeats"]]
    assert (own, findings[-1]["from_repeats"]) == ([["verily"]] if planted else [], True)
    for text in (said(cli("certify", data, *ROWS)), read("report.html")):
        assert text.index("1,200 of its 1,500 entries are repeats") < text.index(" scores ")


def test_two_words_of_a_private_split_are_not_told_in_the_same_sentence_twice(cli):
    rows = mirrored(200)
    for at, row in enumerate(rows[:80]):
        own = f"{'abcdefgh'[at % 8]}{'aeiou'[at // 8 % 5]}{'kt'[at // 40]}ely"  # As long as the others, and in one row.
        row["right"] = row["right"].replace(" ", f" {('verily', 'surely')[at % 2]} ", 1)
        row["wrong"] = row["wrong"].replace(" ", f" {own} ", 1)
    assert len(floor_gate.certify(rows, right="right", wrong="wrong").findings) == 2
    findings = cli("certify", write("d.jsonl", rows), *PAIRS, "--private", *JSON).split["findings"]
    assert len(findings) == 1
