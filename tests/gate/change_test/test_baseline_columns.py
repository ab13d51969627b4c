"""A baseline knows its rows whichever of `question` and `media` are read, and takes no new row for an old one."""

import itertools
import random

import pytest

from benchmarks.edits import Gate
from benchmarks.real_data import ROOT
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.fingerprints import Fingerprints, against_baseline
from tests.support import cue_free, read_rows, split_of

FROZEN = ROOT / "tests/frozen/0.3.0"
PAIRS = {"right": "right", "wrong": "wrong"}
READINGS = [{"question": question} | media for question in ("question", False) for media in ({"media": "image"}, {})]
PICTURES = read_rows(FROZEN / "pictures.jsonl")
STORED = Baseline.parse((FROZEN / "floor-gate.baseline").read_bytes(), "floor-gate.baseline")


def pictured(rows, name):
    return [row | {"image": f"{name}{number}.png"} for number, row in enumerate(rows)]


def baseline_of(rows, **keys):
    return Baseline({"trial": Fingerprints(split_of(rows, **keys)).lines()})


def outside(rows, baseline, name="trial", **keys):
    return against_baseline(name, split_of(rows, **keys), baseline).outside.nonzero()[0].tolist()


@pytest.mark.parametrize(("then", "now"), list(itertools.product(READINGS, READINGS)))
def test_rows_are_known_after_a_column_is_switched_on_or_off(then, now):
    baseline, rows = baseline_of(PICTURES[:60], **PAIRS, **then), PICTURES[:63] + pictured(PICTURES[:2], "new")
    assert outside(rows, baseline, **PAIRS, **now) == [60, 61, 62, 63, 64]


@pytest.mark.parametrize(("name", "keys"), [("pictures", {"media": "image"}), ("unnamed", {})])
def test_a_stored_baseline_lists_every_row_as_it_is_read_today_even_under_another_name(name, keys):
    split = split_of(read_rows(FROZEN / f"{name}.jsonl"), **PAIRS, **keys)
    assert split.questions and against_baseline("renamed", split, STORED).listed.all()


def test_rows_that_share_one_question_are_known_after_their_pictures_move():
    rows = [{"question": "Is it a dog?", "right": "yes", "wrong": "no"}] * 60
    baseline = baseline_of(pictured(rows, "old/"), **PAIRS, media="image")
    assert outside(pictured(rows + rows[:1], "new/"), baseline, **PAIRS, media="image") == [60]


def longer_is_right(row):
    shorter, longer = sorted((row["right"], row["wrong"]), key=len)
    return row | {"right": longer, "wrong": shorter}


def blocked_at(old, new, baseline, *, at_front=False, **keys):
    """How many of the new rows were in, at four a commit, when one was blocked."""
    gate, before = Gate(baseline=baseline), split_of(old, **keys)
    for count in range(4, len(new) + 1, 4):
        now = split_of(new[:count] + old if at_front else old + new[:count], **keys)
        if not gate.review(before, now).passed:
            return count
        before = now
    return None


REUSED = random.Random(0).sample(PICTURES, 28)
QUESTIONS = [row["right"] for row in cue_free("pairs", 28, "questions")]
VARIANTS = {
    "new pictures": pictured(REUSED, "new"),
    "new questions": [row | {"question": question} for row, question in zip(REUSED, QUESTIONS, strict=True)],
    "new options and pictures": pictured(
        [row | options for row, options in zip(REUSED, cue_free("pairs", 28, "options"), strict=True)], "new"
    ),
}


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(("variant", "at_front"), [*((variant, False) for variant in VARIANTS), ("new pictures", True)])
@pytest.mark.slow
def test_leaky_rows_that_reuse_old_ones_are_stopped_by_thirty(variant, at_front, is_stored):
    baseline = STORED if is_stored else baseline_of(PICTURES, **PAIRS, media="image")
    leaky = list(map(longer_is_right, VARIANTS[variant]))
    assert blocked_at(PICTURES, leaky, baseline, at_front=at_front, **PAIRS, media="image")


@pytest.mark.parametrize("written_with", [{"media": "image"}, {}])
def test_so_are_labelled_rows(written_with):
    keys, old = {"text": "text", "label": "label"}, pictured(cue_free("labelled", 200), "old")
    ordered = sorted(old, key=lambda row: len(row["text"]))
    pairs = zip(ordered[:14], ordered[-14:], strict=True)
    leaky = pictured([row | {"label": label} for pair in pairs for label, row in enumerate(pair)], "new")
    assert blocked_at(old, leaky, baseline_of(old, **keys, **written_with), **keys, media="image")


@pytest.mark.parametrize("question", ["question", False])
def test_honest_rows_that_reuse_old_ones_pass_and_so_do_typo_fixes(question):
    keys = PAIRS | {"media": "image", "question": question}
    stored = Baseline({"trial": STORED.sections["pictures"]})
    assert not blocked_at(PICTURES, VARIANTS["new pictures"], stored, **keys)
    versions = [[row | {"right": f"{row['right']}s"} for row in PICTURES[:n]] + PICTURES[n:] for n in (4, 8)]
    assert Gate(baseline=stored).review(*(split_of(rows, **keys) for rows in versions)).passed
