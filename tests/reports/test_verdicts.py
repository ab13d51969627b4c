"""What is said at the top of a result is true of it."""

import json
import random

import pytest
from scipy.stats import binomtest, norm

from benchmarks.synthetic import Writer
from floor_gate.methods.gate_v2.blind_score import upper_bound
from floor_gate.methods.results import BlindScore
from tests.support import CHOICES, CONFIG, DATA, PAIRS, cue_free, leaky, mirrored, read, write

V2 = ("--method", "gate-v2")


@pytest.mark.parametrize(("right", "rows", "chance"), [(560, 1000, 0.5), (235, 783, 0.25), (10_300, 20_000, 0.5)])
def test_the_gap_in_standard_errors_agrees_with_the_binomial_test(right, rows, chance):
    blind = BlindScore(score=right / rows, chance=chance, upper=round(upper_bound(right / rows, rows), 4), probe="p")
    assert blind.z == pytest.approx(norm.isf(binomtest(right, rows, chance, "greater").pvalue), abs=0.15)


def test_a_gap_that_luck_explains_is_called_luck(cli):
    done = cli("certify", write("d.jsonl", cue_free("pairs", 400, 1)), *PAIRS, *V2)
    assert (done.code, "could be luck" in done.out, "tolerated" in done.out) == (0, True, False)


@pytest.mark.slow
def test_a_real_gain_that_is_too_small_to_block_is_not_called_luck(cli):
    rows = cue_free("pairs", 12_000, 1)
    for row in rows[:540]:
        row["wrong"], row["right"] = sorted(row.values(), key=len)
    done = cli("certify", write("d.jsonl", rows), *PAIRS, *V2)
    assert (done.code, "could be luck" in done.out, "real, but it is tolerated" in done.out) == (0, False, True)
    assert "No probe could read" not in done.out


@pytest.mark.parametrize(("rows", "faults"), [(leaky(100), "too small; leaks"), (mirrored(100), "too small")])
def test_the_heading_of_a_small_split_says_whether_it_also_leaks(cli, rows, faults):
    assert cli("certify", write("d.jsonl", rows), *PAIRS, *V2).out.splitlines()[0].rstrip().endswith(f": {faults}")


def agreeing(count=420):
    """Only `gate-v2` sees this: "an" comes before the one option that starts with a vowel."""
    writer, draw, rows = Writer(0), random.Random(0), []
    for number in range(count):
        options = [start + writer.text(1, 2).lower().rstrip(".") for start in draw.sample("ok", 2)]
        key = number // 2 % 2
        question = f"{writer.text()} {'an' if options[key][0] == 'o' else 'a'}"
        rows.append({"question": question, "options": options, "answer": "AB"[key]})
    return rows


def test_a_pass_under_the_default_method_says_at_the_top_that_the_newer_one_blocks(cli):
    flags = (write("d.jsonl", agreeing()), *CHOICES, "--question", "question")
    done = cli("certify", *flags, "--format", "json")
    [warning] = done.split["warnings"]
    assert (done.code, done.split["status"], warning["code"]) == (0, "CERTIFIED", "newer_method_blocks")
    assert cli("certify", *flags, *V2, "--format", "json").split["findings"][0]["summary"] in warning["message"]
    shown = cli("certify", *flags)
    assert "gate-v2 blocks it (leaks)" in shown.out.splitlines()[1]
    assert json.loads(read("certificate.json"))["statement"]["predicate"]["warnings"] == []
    assert cli("certify", *flags, "--method", "gate-v1", "--format", "json").split["warnings"] == []


def test_a_split_that_both_methods_pass_gets_no_such_warning(cli):
    write("floor-gate.toml", CONFIG)
    write(DATA, cue_free("pairs", 400, 1))
    done = cli("certify", "test", "--format", "json")
    assert (done.code, done.split["warnings"]) == (0, [])
