"""The ceiling, against every guesser that there is."""

import itertools
import json
import random
from fractions import Fraction

import pytest

import floor_gate
from floor_gate.stats.ceiling import ceiling_of, stated_ceiling
from tests.support import CHOICES, cue_free, read, split_of, write

KEYS = {"choices": "options", "key": "answer"}


def best_guesser(views, answers, score):
    """Try each way of giving one answer to each distinct view."""
    distinct = list(dict.fromkeys(views))
    guessers = (dict(zip(distinct, picks, strict=True)) for picks in itertools.product(*map(answers, distinct)))
    return float(max(score([guesser[view] for view in views]) for guesser in guessers))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_no_guesser_of_options_beats_it_and_one_reaches_it(seed, shuffled):
    draw = random.Random(seed)
    lists = [draw.choices(["oak", "elm", "ash"], k=draw.choice([2, 3])) for _ in range(3)]
    options = [draw.choice(lists)[:: draw.choice([1, -1])] for _ in range(9)]
    rights = [draw.sample(range(len(own)), draw.randrange(1, len(own))) for own in options]
    rows = [{"options": own, "answer": ["ABC"[at] for at in key]} for own, key in zip(options, rights, strict=True)]

    def credit(pick, own, key):
        places = [at for at, text in enumerate(own) if text == pick] if shuffled else [pick]
        return Fraction(len(set(places) & set(key)), len(places) * len(rows))

    views = [tuple(sorted(own) if shuffled else own) for own in options]
    answers = set if shuffled else lambda view: range(len(view))
    best = best_guesser(views, answers, lambda picks: sum(map(credit, picks, options, rights)))
    assert ceiling_of(split_of(rows, shuffled=shuffled, **KEYS)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_for_labelled_rows_each_label_counts_the_same(seed):
    draw = random.Random(seed)
    labels = [*"abc", *draw.choices("abc", [5, 2, 1], k=12)]
    texts = draw.choices(["oak", "elm", "ash", "yew"], k=len(labels))

    def balanced(picks):
        return sum(Fraction(pick == own, labels.count(own)) for pick, own in zip(picks, labels, strict=True)) / 3

    split = split_of({"text": texts, "label": labels}, text="text", label="label")
    assert ceiling_of(split) == pytest.approx(best_guesser(texts, lambda _: "abc", balanced))


@pytest.mark.parametrize(("alone", "ceiling"), [(4, 0.75), (5, None)])
def test_it_is_stated_when_half_the_rows_are_in_sets(alone, ceiling):
    texts = ["oak", "oak", "elm", "elm", *"vwxyz"[:alone]]
    split = split_of({"text": texts, "label": [at % 2 for at in range(len(texts))]}, text="text", label="label")
    assert stated_ceiling(split) == ceiling


def test_it_is_in_the_certificate_and_a_replay_checks_it(cli):
    rows = [
        {"question": f"{row['options'][at]}?"[::-1], "options": row["options"], "answer": "ABCD"[at]}
        for row in cue_free("choices", 10)
        for at in range(4)
    ]
    done = cli("certify", write("sets.jsonl", rows), *CHOICES, "--format", "json")
    assert (done.split["blind_score"]["ceiling"], done.split["repeats"], done.split["warnings"]) == (0.25, 0, [])
    for command in (("certify", "sets.jsonl"), ("verify", "certificate.json", "--any-status"), ("scan",)):
        assert "can score over 25" in " ".join(cli(*command).out.split())
    cli("report", "sets.jsonl", "--card", "card.md", "--out", "page.html")
    assert "can score over 25" in read("card.md")
    assert "can score over 25" in read("page.html")
    forged = json.loads(read("certificate.json"))
    forged["statement"]["predicate"]["blind_score"]["ceiling"] = None
    last = floor_gate.verify(write("certificate.json", json.dumps(forged)), any_status=True).steps[-1]
    assert (last.outcome, "blind_score.ceiling" in last.message) == ("failed", True)


def test_an_ordinary_split_has_none(cli):
    done = cli("certify", write("plain.jsonl", cue_free("choices", 10)), *CHOICES, "--format", "json")
    assert (done.split["blind_score"]["ceiling"], done.split["origin"]) == (None, None)
