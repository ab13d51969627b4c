"""What is said at the top of a result is true of it."""

import pytest
from scipy.stats import binomtest, norm

from floor_gate.stats.methods.results import ONE_SIDED_95, BlindScore, wilson_interval
from tests.support import PAIRS, cue_free, leaky, mirrored, write


@pytest.mark.parametrize(("right", "rows", "chance"), [(560, 1000, 0.5), (235, 783, 0.25), (10_300, 20_000, 0.5)])
def test_the_gap_in_standard_errors_agrees_with_the_binomial_test(right, rows, chance):
    _, upper = wilson_interval(right / rows, rows, ONE_SIDED_95)
    blind = BlindScore(score=right / rows, chance=chance, upper=round(upper, 4), probe="p")
    assert blind.z == pytest.approx(norm.isf(binomtest(right, rows, chance, "greater").pvalue), abs=0.15)


def test_a_gap_that_luck_explains_is_called_luck(cli):
    done = cli("certify", write("d.jsonl", cue_free("pairs", 400, 1)), *PAIRS)
    assert (done.code, "could be luck" in done.out, "tolerated" in done.out) == (0, True, False)


@pytest.mark.slow
def test_a_real_gain_that_is_too_small_to_block_is_not_called_luck(cli):
    rows = cue_free("pairs", 12_000, 1)
    for row in rows[:540]:
        row["wrong"], row["right"] = sorted(row.values(), key=len)
    done = cli("certify", write("d.jsonl", rows), *PAIRS)
    assert (done.code, "could be luck" in done.out, "real, but it is tolerated" in done.out) == (0, False, True)
    assert "No probe could read" not in done.out


@pytest.mark.parametrize(("rows", "faults"), [(leaky(100), "too small; leaks"), (mirrored(100), "too small")])
def test_the_heading_of_a_small_split_says_whether_it_also_leaks(cli, rows, faults):
    assert cli("certify", write("d.jsonl", rows), *PAIRS).out.splitlines()[0].rstrip().endswith(f": {faults}")
