"""`prune --cohort`, and the gate's verdict on a pruned subset."""

import json
import math
import os

import numpy as np
import pytest

from benchmarks import baselines
from floor_gate.data.readers import nested
from floor_gate.research.prune import random_subsets
from floor_gate.research.surface6 import surface6
from floor_gate.stats.engine.permutations import sign_test
from tests.support import PAIRS, cue_free, read, write

PRUNE = ("prune", "d.jsonl", *PAIRS, "--strategy", "fixed-prefix", "--keep", "80", "--no-reader")
JSON = ("--format", "json")


@pytest.fixture
def rows():
    rows = cue_free("pairs", 120, share=0.35, word="never")
    write("d.jsonl", rows)
    return rows


def inverted(count=60):
    return [{"right": r["wrong"], "wrong": r["right"]} for r in cue_free("pairs", count, 1, share=1, word="never")]


def plain_credits(training, cohort):
    def features(pairs):
        return surface6([pair[side] for pair in pairs for side in ("right", "wrong")], {})

    model = baselines.audit_model().fit(features(training), [0, 1] * len(training))
    chances = model.predict_proba(features(cohort))[:, 1].reshape(-1, 2)
    return np.array([0.5 if right == wrong else float(right < wrong) for right, wrong in chances])


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 6), (3, 12), (12, 3), (7, 7), (40, 61)])
def test_mcnemars_p_is_twice_the_binomial_tail(first, second):
    tail = sum(math.comb(first + second, count) for count in range(min(first, second) + 1)) / 2 ** (first + second)
    assert sign_test(first, second) == pytest.approx(min(1, 2 * tail))


def test_the_accuracies_are_those_of_a_plain_loop(cli, rows):
    cohort = [*inverted(), {"right": "one two", "wrong": "two one"}]
    done = cli(*PRUNE, "--cohort", write("c.jsonl", cohort), *JSON).split
    found = done["cohort"]["classifiers"]["surface6"]
    of_all, of_kept = plain_credits(rows, cohort), plain_credits([rows[at] for at in done["kept_rows"]], cohort)
    assert of_all[-1] == 0.5
    assert [found["all"], found["kept"]] == pytest.approx([of_all.mean(), of_kept.mean()], abs=1e-4)
    assert [found["only_all"], found["only_kept"]] == [sum(of_all > of_kept), sum(of_kept > of_all)]
    subsets = [[rows[at] for at in np.flatnonzero(chosen)] for chosen in random_subsets(np.arange(120) < 80)]
    assert list(map(len, subsets)) == [80] * 10
    assert found["random"] == pytest.approx([plain_credits(subset, cohort).mean() for subset in subsets], abs=1e-4)
    assert (found["kept"] > max(found["random"]), found["p"] < 0.05) == (True, True)


def test_a_cohort_may_have_columns_of_its_own_and_is_told_of_overlap(cli, rows):
    cohort = [{"correct_answer": row["right"], "incorrect_answer": row["wrong"]} for row in inverted() + rows[:3]]
    done = cli(*PRUNE, "--cohort", write("c.jsonl", cohort), "--out", "p.html")
    assert "--right correct_answer" in done.err
    assert ("helps" in done.out, "also holds 3 of" in done.out) == (True, True)
    assert "Paired accuracy on the cohort" in read("p.html")


@pytest.mark.parametrize(
    ("cohort", "cause"),
    [(None, "no such file"), ([{"right": "a", "wrong": ["b", "c"]}], "a cohort needs one right and one wrong")],
)
def test_a_bad_cohort_writes_nothing(cli, rows, cohort, cause):
    done = cli(*PRUNE, "--cohort", write("c.jsonl", cohort) if cohort else "c.jsonl", "--out", "p.jsonl", *JSON)
    assert (done.code, cause in json.loads(done.out)["splits"][0]["error"]) == (2, True)
    assert not os.path.exists("p.jsonl")


def test_the_subset_is_judged_by_the_gate_even_under_a_published_method(cli, rows):
    assert "Under gate-v2 the subset" in cli(*PRUNE, "--method", "floor-v1.1").out


@pytest.mark.parametrize("command", [PRUNE, ("prune", "d.jsonl"), (*PRUNE, "--ids-for", "lm-eval")])
def test_the_source_is_parsed_once(cli, rows, monkeypatch, command):
    parsed, read_table = [], nested.read_table
    monkeypatch.setattr(
        nested, "read_table", lambda data, request: parsed.append(request.file) or read_table(data, request)
    )
    assert cli(*command, "--out", "p.jsonl").code == 0
    assert parsed == ["d.jsonl"]
