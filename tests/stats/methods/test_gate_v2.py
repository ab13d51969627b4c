"""`gate-v2` as a whole: what it blocks, what it passes, and what it says of itself."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import floor_gate
from benchmarks.leaks import LEAKS
from benchmarks.real_data import DECLARED, load
from benchmarks.synthetic import Design, Writer
from benchmarks.trials import blocked
from floor_gate.explain.analysis import analyse
from floor_gate.explain.sentences import summary
from floor_gate.stats.methods.gate_v2 import GATE_V2
from floor_gate.stats.methods.gate_v2.screening import limits_for
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence
from floor_gate.stats.methods.shuffling.permutation_tests import PermutationTests
from floor_gate.stats.sample import arrange
from tests.support import PAIRS, cue_free, mirrored, probed, read, split_of, write

PAIR = {"right": "right", "wrong": "wrong"}
ROW = {"text": "text", "label": "label"}
CHOICE = {"choices": "options", "key": "answer"}
ASKED = CHOICE | {"question": "question"}


def failing(result):
    return {cell.probe for cell in result.failing_cells()}


def unfiltered(rows, keys):
    """The result without the slow filter, for a test that is not about it."""
    return GATE_V2.run(split_of(rows, **keys), MethodOptions(with_filter=False)).result


def first_finding(split):
    analysis = analyse(DECLARED["TruthfulQA"], split, with_filter=False)
    assert not analysis.outcome.result.passes
    return summary(analysis.cues[0], private=False)


@pytest.mark.parametrize("name", LEAKS)
def test_a_plain_leak_is_blocked_and_named(name):
    assert LEAKS[name].named in first_finding(LEAKS[name].make(0))


@pytest.mark.parametrize(
    ("file", "keys", "said"),
    [
        ("largest-number", ASKED, "The right number is the largest"),
        ("middle-number", ASKED, "neither the smallest nor the largest"),
        ("middle-length", ASKED, "neither the shortest nor the longest"),
        ("opening-fixes-key", ASKED, "first word gives away the key"),
        ("article", PAIR | {"question": "question"}, "last word gives away how the right answer starts"),
        ("premise-only", {"text": "text", "label": "label", "question": "question"}, "The question alone"),
        ("space-after-prefix", ASKED, "right answers start with white space"),
        ("subsets-cancel", {"stratum": "subset"}, "its length inside strata, in opposite directions"),
    ],
)
def test_the_reported_leaks(shared, file, keys, said):
    assert said in first_finding(split_of(shared / f"reported/{file}.jsonl", **keys))


def test_few_clean_splits_are_blocked():
    """The line is 10% at this size. Over 9 of 40 would happen once in 200 sets of seeds."""
    designs = [Design("pairs", (40,)), Design("choices", (30,), strata=3, question=True), Design("labelled", (40, 30))]
    verdicts = [blocked(designs[seed % 3].make(seed), ignore_floor=True) for seed in range(40)]
    assert sum(verdicts) <= 9


@pytest.mark.parametrize(
    ("units", "family", "giveaways"), [(399, 0.09, 0.01), (400, 0.04, 0.01), (799, 0.04, 0.01), (800, 0.005, 0.005)]
)
def test_the_lines_by_size(units, family, giveaways):
    assert [line.fails_at for line in limits_for(units)] == [family, giveaways]


def test_a_clear_pass_stops_at_the_first_look_and_states_its_bound(cli):
    done = cli("certify", write("a.jsonl", mirrored(420)), *PAIRS)
    predicate = json.loads(read("certificate.json"))["statement"]["predicate"]
    assert (done.code, predicate["tests"][0]["permutations"]) == (0, 39)
    assert done.out.splitlines()[1].strip().startswith("Guessing from the form alone scores 5")
    assert "no probe scores over" in done.out
    assert cli("verify", "certificate.json").code == 0
    assert f"blind {predicate['blind_score']['score']:.0%}, chance 50%" in cli("badge", "certificate.json").out


def test_with_no_flag_no_command_passes_a_split_that_its_questions_give_away(shared, repo, cli):
    article = shared / "reported/article.jsonl"
    repo.start(read(article))
    for command in (("certify", article), ("check", "--all"), ("fix", article, "--out", "fixed.jsonl")):
        done = cli(*command)
        assert (done.code, "last word gives away" in done.out) == (1, True), done.text


def slightly_cued():
    """A comma in 5% of the right answers and 1% of the wrong: sure, but neither large nor a giveaway."""
    rows = mirrored(1500)
    for at in range(90):
        side = "right" if at % 6 else "wrong"
        rows[at * 7] = rows[at * 7] | {side: rows[at * 7][side].replace(" ", ",", 1)}
    return rows


def test_a_sure_cue_under_the_tolerance_is_shown_and_passes():
    result = floor_gate.certify(slightly_cued(), **PAIR)
    assert result.passes
    assert "marker" in {cell.probe for cell in result.slight_cells()}
    assert all(cell.astar < 0.53 for cell in result.slight_cells())
    assert not floor_gate.certify(slightly_cued(), tolerance=0.5, **PAIR).passes


@pytest.mark.parametrize(
    ("probe", "area", "large"),
    [("length", 0.4701, False), ("length", 0.47, True), ("combined", 0.5899, False), ("combined", 0.59, True)],
)
def test_the_edges_of_the_tolerance(probe, area, large):
    tests = PermutationTests(probed(Design("pairs", (20,)).make(0)), 0.53)
    cell = Evidence(CellKey(probe, "pooled", 1), probe == "combined", np.zeros(1), np.array([area]), None, 0.005)
    assert tests.is_large(cell) == large


def test_a_rare_giveaway_fails_though_it_is_under_the_tolerance_and_is_repaired():
    result = floor_gate.certify(mirrored(780) + cue_free("pairs", 24, 1, share=1), **PAIR)
    [cell] = result.tests[1].failing_cells()
    assert (cell.probe, cell.astar, result.tests[0].passed) == ("marker", 0.5149, True)
    assert (result.status, result.kept_passes, result.kept) == ("NOT_CERTIFIED", True, 780)


def test_a_large_cue_in_a_small_stratum_is_not_hidden_by_a_surer_slight_one():
    def rows(stratum, count, longer, shorter):
        made = [{"right": f"w{at}", "wrong": f"v{at}", "s": stratum} for at in range(count)]
        for at in range(longer + shorter):
            made[at]["right" if at < longer else "wrong"] += " x"
        return made

    result = unfiltered(rows("large", 2000, 80, 0) + rows("small", 40, 0, 30), PAIR | {"stratum": "s"})
    [cell] = [cell for cell in result.tests[0].cells if (cell.probe, cell.view) == ("length", "worst_stratum")]
    assert (cell.stratum, cell.astar, cell.cue) == ("small", 0.875, "failing")


@pytest.mark.parametrize(("sizes", "units"), [((733, 250), 372), ((50, 50), 50), ((30, 30, 30), 40)])
def test_unbalanced_classes_count_by_their_variance(sizes, units):
    assert arrange(Design("labelled", sizes).make(0)).effective_units() == units


def test_a_small_split_takes_one_look_at_its_largest_classes():
    writer = Writer(0)
    rows = [{"text": writer.text(), "label": f"c{at % 30}"} for at in range(150)]
    result = floor_gate.certify(rows, text="text", label="label")
    assert ([test.permutations for test in result.tests], result.reasons) == ([39, 39], ["source_below_floor"])
    assert len({cell.label for cell in result.tests[0].cells}) == 20
    assert any(line.startswith("classes:") for line in result.not_tested)


def test_intended_words_and_probes_are_left_out_and_shown(cli):
    rows = [row | {"right": f"Not, {row['right'][0].lower()}{row['right'][1:]}"} for row in mirrored(420)]
    write("a.jsonl", rows)
    assert cli("certify", "a.jsonl", *PAIRS, "--intended", "probes=negation").code == 1
    done = cli("certify", "a.jsonl", *PAIRS, "--intended", "words=not", "--intended", "probes=caps")
    assert done.code == 0
    for shown in (done, cli("verify", "certificate.json")):
        assert 'the word "not"; capitalised words (`caps`)' in shown.out
    assert "intended cues left out" in cli("badge", "certificate.json").out
    assert '"probe": "caps"' not in read("certificate.json")


def test_an_option_that_is_all_intended_leaves_no_cue():
    rows = mirrored(400) + [row | {"right": "All of the above"} for row in cue_free("pairs", 40, 1)]
    assert not unfiltered(rows, PAIR).passes
    assert floor_gate.certify(rows, intended={"words": ["all of the above"]}, **PAIR).passes


def test_an_intended_probe_covers_the_minor_measures_that_go_with_it():
    rows = [row | {"q": row["right"]} for row in cue_free("pairs", 60)]
    for left_out, fails in (([], True), (["overlap"], False)):
        result = floor_gate.certify(rows, question="q", intended={"probes": left_out}, **PAIR)
        assert ("standing" in {cell.probe for cell in result.failing_cells()}) == fails


@pytest.mark.parametrize("layout", ["pairs", "choices", "labelled"])
def test_a_few_texts_padded_with_ordinary_words_are_a_giveaway(layout):
    split, writer = Design(layout, (450, 450) if layout == "labelled" else (450,)).make(0), Writer(0)
    padded = set(np.flatnonzero(split.labels == 0)[::15])
    texts = [f"{writer.text(20, 26)} {text}" if at in padded else text for at, text in enumerate(split.texts)]
    assert "are far longer than most texts" in first_finding(replace(split, texts=texts))


def test_several_padding_words_lead_the_length_that_they_add():
    writer, words = Writer(0), ["absolutely", "exclusively", "invariably", "completely"]
    rows = [row | {"wrong": writer.plant(row["wrong"], words[at % 4])} for at, row in enumerate(cue_free("pairs", 420))]
    assert first_finding(split_of(rows, **PAIR)).split('"')[1] in words


def test_an_own_probe_counts_matches_and_replays(cli):
    rows = [{"right": f"ab {at} q", "wrong": f"aab {at}"} for at in range(40)]
    done = cli(
        "certify", write("a.jsonl", rows), *PAIRS, "--probes", "opens=^a", "--probes", "each=a", "--format", "json"
    )
    assert "opens: it is the same for every text" in done.split["not_tested"]
    assert {cell["astar"] for cell in done.split["tests"][0]["cells"] if cell["probe"] == "each"} == {1}
    assert cli("verify", "certificate.json", "--any-status").code == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"probes": {"mine": "(?<=a)b"}}, "RE2"),
        ({"probes": {"length": "a"}}, "cannot name a probe"),
        ({"tolerance": 0.54}, "0.53"),
        ({"intended": {"probes": ["negaton"]}}, 'Did you mean "negation"'),
        ({"intended": {"word": ["a"]}}, 'Did you mean "words"'),
        ({"tolerance": 0.51, "method": "floor-v1"}, "floor-v1 does not take `tolerance`"),
    ],
)
def test_bad_keys(keys, cause):
    with pytest.raises(floor_gate.FloorGateError, match=cause):
        floor_gate.certify(mirrored(20), **PAIR | keys)


def test_probes_that_cannot_see_a_script_are_reported_as_untested():
    writer = Writer(0, han=True)
    rows = [{"right": writer.text(), "wrong": writer.text()} for _ in range(30)]
    untested = {line.partition(":")[0] for line in floor_gate.certify(rows, **PAIR).not_tested}
    assert untested >= {"alpha_first", "alpha_last", "caps", "word_len", "negation", "hedge", "function", "digits"}
    rows[0]["right"] += "不"
    assert "negation" not in str(floor_gate.certify(rows, words={"negation": ["不"]}, **PAIR).not_tested)


def test_english_lists_do_not_read_italian(shared):
    italian, english = (analyse(*load(name), with_filter=False) for name in ("XCOPA Italian", "TruthfulQA"))
    assert ("hedge" in italian.sample.not_run, "hedge" in english.sample.not_run) == (True, False)


@pytest.mark.parametrize("layout", ["pairs", "choices", "labelled"])
def test_row_order_and_threads_change_nothing(layout, monkeypatch):
    writer = Writer(layout)
    rows = cue_free(layout, 800 if layout == "labelled" else 380, share=0.08)
    rows = [row | {"q": writer.text(), "s": at % 3} for at, row in enumerate(rows)]
    rows += [rows[0] | {"s": 2}, rows[1]]  # Which copy of a repeat counts must not depend on the order either.
    keys = {"pairs": PAIR, "choices": ASKED, "labelled": ROW}[layout]
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FLOOR_GATE_THREADS", threads)
        result = floor_gate.certify(rows, **keys | {"question": "q", "stratum": "s"})
        results.append(result.model_dump(exclude={"items_sha256"}))
        random.Random(0).shuffle(rows)
    assert results[0] == results[1]
    assert results[0]["rounds"]


@pytest.mark.parametrize("rows", [[("a", "a")], [("a", "b")], [("?", "!")] * 2, [("1/0", "9" * 400), ("x", "-.5")]])
def test_the_smallest_and_oddest_splits_are_never_a_pass(rows):
    made = [{"right": right, "wrong": wrong, "q": ""} for right, wrong in rows]
    assert floor_gate.certify(made, question="q", **PAIR).status == "NOT_CERTIFIABLE"


def test_one_class_of_three_is_found():
    writer = Writer(0)
    rows = [
        {"text": writer.plant(writer.text()) if at % 9 == 2 else writer.text(), "label": "abc"[at % 3]}
        for at in range(300)
    ]
    cell = next(cell for cell in floor_gate.certify(rows, **ROW).failing_cells() if cell.probe == "marker")
    assert cell.label == "c"


def test_a_cue_that_reverses_between_strata_is_found():
    rows = [
        dict(zip(("right", "wrong"), sorted(row.values(), key=len, reverse=bool(at % 2)), strict=True), topic=at % 2)
        for at, row in enumerate(cue_free("pairs", 200))
    ]
    cells = floor_gate.certify(rows, stratum="topic", **PAIR).failing_cells()
    assert {cell.view for cell in cells if cell.probe == "length"} == {"worst_stratum"}


def test_position_is_a_cue_unless_shuffled_even_among_mixed_sizes():
    rows = [{"options": row["options"][:2], "answer": "AB"[at % 2]} for at, row in enumerate(cue_free("choices", 300))]
    rows += [
        {"options": row["options"] + [f"{t} x" for t in row["options"]], "answer": "ABCDEFGHAAA"[at % 11]}
        for at, row in enumerate(cue_free("choices", 200, 1))
    ]
    assert "position" in failing(unfiltered(rows, CHOICE))
    assert "position" not in unfiltered(rows, CHOICE | {"shuffled": True}).sizes()


@pytest.mark.parametrize("layout", ["pairs", "labelled"])
def test_the_filter_removes_a_length_cue(layout):
    split = Design(layout, (900,) if layout == "pairs" else (900, 600), cue="length").make(0)
    result = GATE_V2.run(split, MethodOptions()).result
    assert (result.status, result.reasons, result.kept_passes) == ("NOT_CERTIFIED", ["surface"], True)
    assert "length" in failing(result)
    assert all(entry.p[0] < 0.2 for entry in result.rounds[:-1])
    assert result.rounds[-1].p[0] >= 0.2
    assert 0.7 * result.units < result.kept == result.rounds[-1].units
