"""Warnings of slips in the data, and of a probe that cannot see it."""

import pytest

from tests.support import split_of, write


def codes(rows, **keys):
    return {remark.code for remark in split_of(write("d.jsonl", rows), **keys).remarks}


@pytest.mark.parametrize(
    ("common", "rare", "is_stray"),
    [
        (("T", "F"), "2T", True),
        (("entailment", "neutral"), "netural", True),
        (("yes", "no"), "yes.", True),
        (("0", "1"), "1,", True),
        (("safe", "unclear"), "unsafe", False),
        (("A", "B"), "C", False),
        (("0", "1"), "10", False),
        (("class1", "class2"), "class3", False),
    ],
)
def test_only_a_rare_label_that_is_nearly_a_common_one_is_stray(common, rare, is_stray):
    rows = [{"t": f"oak {at}", "l": rare if at < 6 else common[at % 2]} for at in range(400)]
    assert ("stray_labels" in codes(rows, text="t", label="l")) == is_stray


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["oak", "elm", "elm"], {"doubled_option"}),
        (["oak", "oak", "elm"], {"right_equals_wrong"}),
        (["a/1.png", "a/2.PNG", "b 3.wav"], {"file_names"}),
        (["It is saved as the file a.png", "and/or", "3.5"], set()),
    ],
)
def test_doubled_options_and_file_names(options, found):
    assert codes([{"o": options, "k": "A"}], choices="o", key="k") == found


@pytest.mark.parametrize(
    ("question", "key", "found"),
    [("Which?", "A", {"conflicting_labels"}), ("Which?", "B", {"repeats"}), ("Which not?", "A", set())],
    ids=["another key", "the same key", "a twin question"],
)
def test_the_same_options_again(question, key, found):
    rows = [
        {"question": "Which?", "o": ["oak", "elm"], "k": "A"},
        {"question": question, "o": ["elm", "oak"], "k": key},
    ]
    assert codes(rows, choices="o", key="k") == found


@pytest.mark.parametrize(("flipped", "found"), [(2, {"conflicting_labels"}), (20, set())])
def test_with_no_question_only_a_few_flipped_pairs_are_slips(flipped, found):
    rows = [{"r": f"oak {at}", "w": f"elm {at}"} for at in range(20)]
    assert codes(rows + [{"r": row["w"], "w": row["r"]} for row in rows[:flipped]], right="r", wrong="w") == found


@pytest.mark.parametrize(("pattern", "warned"), [(r"\bне\b", True), (r"(^|\PL)не(\PL|$)", False), ("TODO", False)])
def test_a_probe_that_ascii_blinds(pattern, warned):
    rows = [{"r": "это не так", "w": "это так"}]
    assert ("unmatched_probe" in codes(rows, right="r", wrong="w", probes={"mine": pattern})) == warned
