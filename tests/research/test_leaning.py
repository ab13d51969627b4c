"""`compare --models`."""

import json
import random

import numpy as np
import pytest

from tests.support import CHOICES, PAIRS, ROWS, cue_free, leaky, read, write

JSON = ("--format", "json")
LENGTH = ("--cue", "length")


def models_file(name="m.csv", **models):
    rows = [",".join(str(int(cell)) for cell in row) for row in zip(*models.values(), strict=True)]
    return write(name, "\n".join([",".join(models), *rows]))


@pytest.fixture
def pairs():
    """The right answer is longer in 120, shorter in 60 and as long in 20."""
    extra = ["xx"] * 120 + [""] * 60 + ["x"] * 20
    return [{"right": f"answer {at}{more}", "wrong": f"answer {at}y"} for at, more in enumerate(extra)]


def test_the_gap_and_its_interval_are_those_of_two_proportions(cli, pairs):
    draw = random.Random(0)
    leans = np.array([draw.random() < (0.8 if at < 120 else 0.4) for at in range(200)])
    models = models_file(leans=leans, even=[at % 2 for at in range(200)])
    found = cli("compare", write("d.jsonl", pairs), *PAIRS, "--models", models, *LENGTH, *JSON).split["leaning"]
    assert [found[name] for name in ("toward_rows", "away_rows", "undecided_rows")] == [120, 60, 20]
    assert found["picks"] == "longest option"
    toward, away = leans[:120].mean(), leans[120:180].mean()
    margin = 1.96 * np.sqrt(toward * (1 - toward) / 120 + away * (1 - away) / 60)
    model = found["models"]["leans"]
    assert [model["toward"], model["away"], model["gap"]] == pytest.approx([toward, away, toward - away], abs=1e-4)
    assert model["interval"] == pytest.approx([toward - away - margin, toward - away + margin], abs=0.02)
    assert found["models"]["even"]["gap"] == 0

    write("d.jsonl", pairs[::-1])
    models_file(leans=leans[::-1], even=[at % 2 for at in range(200)][::-1])
    assert cli("compare", "d.jsonl", *PAIRS, "--models", models, *LENGTH, *JSON).split["leaning"] == found


def test_ten_right_answers_in_a_row_prove_nothing_of_a_model_that_gets_nine_in_ten(cli, pairs):
    models = models_file(m=[at % 10 > 0 or at >= 120 for at in range(130)])
    done = cli("compare", write("d.jsonl", pairs[:130]), *PAIRS, "--models", models, *LENGTH, *JSON)
    model = done.split["leaning"]["models"]["m"]
    assert model["interval"][0] < model["gap"] == -0.1 < 0 < model["interval"][1]


def test_under_gate_v2_a_blend_and_a_users_own_probe_can_be_the_cue(cli, pairs):
    write("d.jsonl", [*pairs, *({"right": f"answer {at}", "wrong": f"answer {at}xx"} for at in range(200, 215))])
    split = (
        'name = "d"\nfiles = "d.jsonl"\nright = "right"\nwrong = "wrong"\nmethod = "gate-v2"\nprobes = { twice = "xx" }'
    )
    write("floor-gate.toml", f"[[split]]\n{split}\n")
    compare = ("compare", "d", "--models", models_file(m=[1] * 215), *JSON, "--cue")
    own = cli(*compare, "twice").split["leaning"]
    assert (own["toward_rows"], own["away_rows"], own["undecided_rows"]) == (120, 15, 80)
    assert cli(*compare, "combined").split["leaning"]["toward_rows"] >= 120


def test_the_page_has_the_plots_and_a_name_stays_text(cli, pairs):
    models = models_file(**{"<b>long</b>": [at < 120 for at in range(200)]})
    done = cli("compare", write("d.jsonl", pairs), *PAIRS, "--models", models, *LENGTH, "--out", "c.html")
    assert ("with the cue" in done.out, "+100.0" in done.out) == (True, True)
    assert (read("c.html").count("<svg"), "<b>long" in read("c.html")) == (3, False)


def test_a_model_that_always_gives_one_label_has_no_gap(cli):
    long = [at < 90 for at in range(100)] + [at < 45 for at in range(100)]
    rows = [{"text": f"{at:03} {'long' if is_long else ''}", "label": int(at < 100)} for at, is_long in enumerate(long)]
    models = models_file(ones=[row["label"] for row in rows], reads=[long[at] == (at < 100) for at in range(200)])
    found = cli("compare", write("d.jsonl", rows), *ROWS, "--models", models, *LENGTH, *JSON).split["leaning"]
    ones, reads = found["models"].values()
    assert (found["toward_rows"], ones["toward"], ones["away"]) == (145, round(90 / 145, 4), round(10 / 55, 4))
    assert (ones["gap"], reads["gap"]) == (0, 1)


def test_the_gap_is_mantel_and_haenszels_over_numbers_of_options(cli):
    # Options, whether the right one is longest, questions, and how many of them the model gets.
    cells = [(2, True, 40, 30), (2, False, 10, 5), (4, True, 20, 6), (4, False, 30, 6)]
    rows, right = [], []
    for options, longest, count, correct in cells:
        for at in range(count):
            texts = [f"{len(rows)} {'x' * size}" for size in range(options, 0, -1)]
            rows.append({"options": texts, "answer": "A" if longest else "B"})
            right.append(at < correct)
    done = cli("compare", write("d.jsonl", rows), *CHOICES, "--models", models_file(m=right), *LENGTH, *JSON)
    expected = np.average([30 / 40 - 5 / 10, 6 / 20 - 6 / 30], weights=[40 * 10 / 50, 20 * 30 / 50])
    assert done.split["leaning"]["models"]["m"]["gap"] == round(expected, 4)


def test_the_best_probe_is_the_default_and_a_detector_can_come_too(cli):
    rows = [row | {"s": [0, 1]} for row in cue_free("pairs", 100)]
    rows = [row | {"right": row["right"] + " x" * 40} if at < 60 else row for at, row in enumerate(rows)]
    files = [models_file(f"{name}.csv", **{name: [1] * 100}) for name in "ab"]
    flags = ("--models", files[0], "--models", files[1], "--scores", "s", "--no-reader")
    done = cli("compare", write("d.jsonl", rows), *PAIRS, *flags, *JSON).split
    assert (done["arms"]["detector"]["auc"], list(done["leaning"]["models"])) == (1, ["a", "b"])
    assert done["leaning"]["toward_rows"] >= sum(len(row["right"]) > len(row["wrong"]) for row in rows)


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (200, ("--cue", "lenght"), "one of: "),
        (125, LENGTH, "away from it in 5"),
        (200, ("--models", "m.csv"), 'a model named "m"'),
    ],
)
def test_what_cannot_be_compared(cli, pairs, rows, flags, cause):
    done = cli("compare", write("d.jsonl", pairs[:rows]), *PAIRS, "--models", models_file(m=[1] * rows), *flags, *JSON)
    assert (done.code, cause in json.loads(done.out)["splits"][0]["error"]) == (2, True)


@pytest.mark.parametrize("flags", [(), ("--scores", "s", *LENGTH), ("--models", "m.csv", "--invert")])
def test_flags_that_would_do_nothing_are_refused(cli, flags):
    done = cli("compare", write("d.jsonl", leaky(20)), *PAIRS, *flags)
    assert (done.code, "Give --" in done.err) == (2, True)


def questions(count, options, draw, *, longest=0.6):
    """Each with whether its right option is the longest, as it is in about that share of them."""
    rows = []
    for at in range(count):
        key = 0 if draw.random() < longest else draw.randrange(1, options)
        texts = [f"{options} {at} {'x' * size}" for size in range(options, 0, -1)]
        rows.append({"options": texts, "answer": "ABCD"[key]})
    return rows, np.array([row["answer"] == "A" for row in rows])


@pytest.mark.slow
def test_a_follower_of_the_cue_falls_to_chance_and_is_passed_by_a_model_that_ignores_it(cli):
    draw = random.Random(0)
    rows, toward = questions(600, 4, draw)
    ignores = np.array([draw.random() < 0.5 for _ in rows])
    compare = ("compare", write("d.jsonl", rows), *CHOICES, "--models", models_file(follows=toward, ignores=ignores))
    found = cli(*compare, *LENGTH, *JSON).split["leaning"]
    follows, other = found["models"].values()
    assert (follows["accuracy"], follows["adjusted"], found["chance"]) == (round(toward.mean(), 4), 0.25, 0.25)
    with_it, without = ignores[toward], ignores[~toward]
    expected = 0.25 * with_it.mean() + 0.75 * without.mean()
    margin = 1.96 * np.sqrt(0.25**2 * with_it.var() / len(with_it) + 0.75**2 * without.var() / len(without))
    assert other["adjusted"] == pytest.approx(expected, abs=1e-4)
    assert other["adjusted_interval"] == pytest.approx([expected - margin, expected + margin], abs=0.01)
    assert other["adjusted_interval"][0] < 0.5 < other["adjusted_interval"][1]
    [swap] = found["swaps"]
    assert (swap["model"], swap["passes"], swap["interval"][0] > 0) == ("ignores", "follows", True)
    said = " ".join(cli(*compare, *LENGTH).out.split())
    assert ("ignores passes follows" in said, "Harder rows can look like a cue" in said) == (True, True)


def test_weights_keep_the_mix_of_questions_and_allow_for_ties(cli):
    draw = random.Random(1)
    (twos, toward_2), (fours, toward_4) = questions(100, 2, draw, longest=0.8), questions(300, 4, draw)
    tied = [{"options": [f"{at} aaa", f"{at} bbb", f"{at} c", f"{at} d"], "answer": "A"} for at in range(40)]
    rare = [{"options": ["three long", "3 b", "3"], "answer": "A"}]
    models = models_file(follows=[*toward_2, *toward_4, *[0, 1] * 20, 1], twos=[1] * 100 + [0] * 341)
    done = cli("compare", write("d.jsonl", twos + fours + tied + rare), *CHOICES, "--models", models, *LENGTH, *JSON)
    found = done.split["leaning"]
    assert found["models"]["follows"]["adjusted"] == found["chance"] == round((100 / 2 + 340 / 4) / 440, 4)
    assert (found["models"]["twos"]["adjusted"], found["unweighted_rows"]) == (round(100 / 440, 4), 1)


def test_weights_keep_the_mix_of_labels(cli):
    labels, long = [at < 150 for at in range(200)], [at < 120 or at >= 185 for at in range(200)]
    rows = [{"text": f"{at:03} {'long' * long[at]}", "label": int(labels[at])} for at in range(200)]
    models = models_file(ones=labels, follows=np.equal(labels, long))
    found = cli("compare", write("d.jsonl", rows), *ROWS, "--models", models, *LENGTH, *JSON).split["leaning"]
    assert [model["adjusted"] for model in found["models"].values()] == [0.75, 0.5]


@pytest.mark.slow
def test_intervals_cover_what_simulated_models_are_worth(cli):
    """Each knows half of the answers. On the rest, one kind guesses at random and the other follows the cue."""
    rows, toward = questions(400, 4, random.Random(2))
    draw = np.random.default_rng(0)
    knows, lucky = draw.random((2, 100, 400)) < [[[0.5]], [[0.25]]]
    right = knows | np.where(np.arange(100)[:, None] < 50, lucky, toward)
    models = models_file(**{f"m{at}": cells for at, cells in enumerate(right)})
    done = cli("compare", write("d.jsonl", rows), *CHOICES, "--models", models, *LENGTH, *JSON)
    found, worth = list(done.split["leaning"]["models"].values()), 0.5 + 0.5 * 0.25
    for kind, accuracy in ((found[:50], worth), (found[50:], 0.5 + 0.5 * toward.mean())):
        assert np.mean([[m["accuracy"], m["adjusted"]] for m in kind], axis=0) == pytest.approx(
            [accuracy, worth], abs=0.015
        )
    covered = sum(low <= worth <= high for low, high in (model["adjusted_interval"] for model in found))
    assert covered >= 88
