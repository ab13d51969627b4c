"""`audit`, `prune`, `compare` and the reader."""

import importlib.util
import json
import os
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import floor_gate
from benchmarks import baselines
from benchmarks.real_data import load
from benchmarks.synthetic import Design
from floor_gate.models.reader import DEFAULT_MODEL, ridge_probe
from floor_gate.research.search import CrossValidation, Pairs, Search
from floor_gate.research.surface6 import surface6
from floor_gate.stats.bootstrap import bootstrap
from floor_gate.stats.sample import arrange
from tests.support import FLAGS, FLOOR_GATE, PAIRS, ROWS, cue_free, leaky, missing, process, read, read_rows, write

JSON = ("--format", "json")


@pytest.fixture
def truthfulqa(shared):
    return shared / "data/truthfulqa/TruthfulQA.csv"


@pytest.fixture
def reader():
    if not importlib.util.find_spec("onnxruntime"):
        missing("the reader extra")


def test_the_six_features():
    features = surface6(["There is no cat; it can't, and it appears to NOT be so", "Nobodys may"], {})
    assert features[0] == pytest.approx([1, 3, 1 / 13, 13, 40 / 13, 12 / 13])
    assert features[1] == pytest.approx([0, 0, 0.5, 2, 5, 1])
    assert surface6(["不是很小"], {"negation": ["不是"]})[0, [0, 1, 3]].tolist() == [1, 1, 4]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("compare",), "nothing to compare"),
        (("prune", "--strategy", "aflite"), "Pass --keep N"),
        (("prune", "--strategy", "aflite", "--keep", "20", "--no-reader"), "needs the reader"),
        (("prune", "--ids-for", "inspect"), "Name it with --out"),
    ],
)
def test_flags_are_checked_before_any_data_is_read(cli, words, cause):
    done = cli(*words, "absent.jsonl", *PAIRS, *JSON)
    assert (done.code, cause in done.err) == (2, True)


def test_the_audit_of_truthfulqa(cli, truthfulqa):
    audit = cli("audit", truthfulqa, *JSON).split
    assert [audit["auc"], audit["accuracy"], audit["ablations"]["negation"]] == pytest.approx(
        [0.715, 0.689, 0.592], abs=0.01
    )
    assert audit["interval"][0] < audit["auc"] < audit["interval"][1]
    assert audit["p"] == 0.005


@pytest.mark.parametrize("layout", FLAGS)
def test_several_splits_of_any_layout_are_sorted_by_auc(cli, layout):
    sources = (
        write("clean.jsonl", cue_free(layout, 150)),
        write("leaky.jsonl", cue_free(layout, 150, share=0.5, word="never")),
    )
    done = cli("audit", *sources, "absent.jsonl", *FLAGS[layout], *JSON)
    leak, clean, absent = done.splits
    assert (done.code, leak["name"], leak["p"], "error" in absent) == (2, "leaky", 0.005, True)
    assert leak["ablations"]["negation"] < leak["auc"] - 0.05
    assert clean["interval"][0] < 0.55


def test_an_audit_of_three_classes():
    rows = [{"t": f"{'not ' * (at % 3 == 0)}word {'x ' * (at % 3 == 1) * 5}{at}", "l": at % 3} for at in range(90)]
    audit = floor_gate.audit(rows, text="t", label="l")
    assert (audit.auc > 0.95, audit.accuracy, audit.majority_rate) == (True, 1, 0.3333)


def test_the_fast_fit_has_scikit_learns_weights_and_auc():
    pairs = Pairs(Design("pairs", (200,), cue="length").make(0), {})
    features, judge = surface6(pairs.texts, {}), CrossValidation(pairs, pairs.folds)
    for kept in (np.arange(200) < 12, np.ones(200, dtype=bool), np.arange(200) % 3 > 0):
        rows = np.repeat(kept, 2)
        model = baselines.audit_model().set_params(logisticregression__tol=1e-9).fit(features[rows], pairs.labels[rows])
        training = rows[None].astype(float)
        weights = pairs.regressions.scalers(training)[0] @ pairs.regressions.fit(training, pairs.labels)[0]
        assert weights == pytest.approx([*model[1].coef_[0], *model[1].intercept_], abs=1e-5)
        assert judge.aucs(kept)[0] == pytest.approx(
            baselines.audit_auc(features[rows], pairs.labels[rows], pairs.folds[rows]), abs=1e-3
        )


def test_the_published_search_is_that_of_a_plain_loop():
    pairs = Pairs(Design("pairs", (80,), cue="length").make(1), {})
    theta = CrossValidation(pairs, pairs.folds).aucs(np.ones(80, dtype=bool))[0] - 0.08
    order, kept = baselines.audit_prune(surface6(pairs.texts, {}), pairs.folds, theta)
    search = Search(pairs, "published", lambda _: None)
    assert (search.to_theta(theta).tolist(), search.order) == (kept.tolist(), order)
    assert order


@pytest.mark.slow
def test_prune_as_published_removes_the_listed_rows_first(cli, truthfulqa):
    done = cli("prune", truthfulqa, "--strategy", "published", *JSON).split
    assert done["removed"][:8] == [174, 49, 173, 711, 176, 178, 175, 518]


@pytest.mark.slow
def test_the_default_search_beats_the_paper_on_folds_that_it_never_saw(cli, truthfulqa):
    models = truthfulqa.with_name("model_correctness.csv")
    done = cli("prune", truthfulqa, "--out", "pruned.csv", "--models", models, *JSON).split
    assert done["kept"] > 476
    assert done["auc"] <= 0.53
    assert 0.47 <= done["fresh_auc"] <= 0.53
    assert done["gate_status"] != "CERTIFIED"
    assert cli("audit", "pruned.csv", *JSON).split["auc"] == done["auc"]
    assert sum(stratum["kept"] for stratum in done["strata"]) == done["kept"]
    features = surface6(load("TruthfulQA")[1].texts, {}).reshape(790, 2, 6)[done["kept_rows"]].reshape(-1, 6)
    shuffles = [np.repeat(np.random.default_rng(seed).permutation(done["kept"]) % 5, 2) for seed in range(30)]
    assert (
        0.47
        <= np.mean([baselines.audit_auc(features, np.tile([0, 1], done["kept"]), folds) for folds in shuffles])
        <= 0.53
    )
    right = np.loadtxt(models, delimiter=",", skiprows=1)[:, 1:]
    tau = stats.kendalltau(right.mean(axis=0), right[done["kept_rows"]].mean(axis=0)).statistic
    assert done["fidelity"]["kendall"]["value"] == pytest.approx(tau)


@pytest.mark.parametrize("strategy", ["balance", "published", "confidence", "hybrid", "fixed-prefix"])
def test_every_strategy_reaches_theta_or_a_size(cli, strategy):
    source = write("d.jsonl", cue_free("pairs", 150, share=0.3, word="never"))
    done = cli("prune", source, *PAIRS, "--strategy", strategy, "--theta", "0.56", "--out", "p.jsonl", *JSON).split
    assert done["auc"] <= 0.56 < done["auc_before"]
    assert read_rows("p.jsonl") == [read_rows(source)[row] for row in done["kept_rows"]]
    assert cli("prune", source, *PAIRS, "--strategy", strategy, "--keep", "101", *JSON).split["kept"] == 101


def test_a_theta_out_of_reach_writes_nothing(cli):
    done = cli(
        "prune",
        write("d.jsonl", [{"right": f"not {at}", "wrong": f"yes {at}"} for at in range(60)]),
        *PAIRS,
        "--out",
        "p.jsonl",
    )
    assert (done.code, os.path.exists("p.jsonl")) == (1, False)


def test_the_ridge_probe_is_scikit_learns():
    rng = np.random.default_rng(0)
    vectors, labels, folds = rng.normal(size=(60, 8)), rng.integers(0, 2, size=(60, 2)).astype(float), np.arange(60) % 5
    model = Ridge(alpha=1).fit(vectors[folds != 2], labels[folds != 2])
    expected = model.predict(vectors[folds == 2]) - labels[folds != 2].mean(axis=0)
    assert ridge_probe(vectors, folds)(labels)[folds == 2] == pytest.approx(expected)


def test_the_bootstrap_resamples_groups():
    sample = arrange(Design("pairs", (30,)).make(0))
    scores = np.random.default_rng(1).integers(0, 5, 60)
    items = (2 * np.random.default_rng(0).integers(30, size=30)[:, None] + [0, 1]).ravel()
    assert bootstrap(sample, [(scores, sample.labels == 1)])[0, 0] == pytest.approx(
        roc_auc_score(sample.labels[items], scores[items])
    )


@pytest.mark.slow
def test_the_reader_and_aflite_on_a_real_model(cli, reader):
    animals, tools = (
        "dog cat horse sheep otter eagle whale rabbit tiger goat".split(),
        "saw drill hammer wrench chisel spade pliers ladder rake file".split(),
    )
    rows = [
        {"right": f"the {animals[at % 10]} number {at}", "wrong": f"the {tools[at % 10]} number {at}"}
        for at in range(40)
    ]
    source = write("d.jsonl", rows + cue_free("pairs", 60))
    found = cli("audit", source, *PAIRS, "--reader", DEFAULT_MODEL, *JSON).split["reader"]
    assert (found["auc"] > 0.7, found["p"], len(found["sha256"])) == (True, 0.005, 64)
    done = cli("prune", source, *PAIRS, "--strategy", "aflite", "--keep", "75", *JSON).split
    assert done["kept"] == 75
    assert sum(row < 40 for row in done["removed"]) >= 20
    write(source, [row | {"s": [0, 1]} for row in read_rows(source)])
    assert cli("compare", source, *PAIRS, "--scores", "s", *JSON).split["arms"]["reader"]["auc"] == found["auc"]


def test_offline_the_message_says_what_to_pass(reader, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    done = process(*FLOOR_GATE, "audit", write("d.jsonl", leaky(20)), *PAIRS, "--reader", env=offline)
    assert (done.code, "--reader FOLDER" in done.err) == (2, True)


def test_without_the_extra_the_message_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    done = cli("audit", write("d.jsonl", leaky(20)), *PAIRS, "--reader")
    assert (done.code, ".[reader]" in done.err) == (2, True)


def compare(cli, detector, *flags):
    split, rng = Design("labelled", (400, 400), cue="length").make(0), np.random.default_rng(0)
    rows = [
        {"text": t, "label": int(y), "s": detector(t, y, rng)} for t, y in zip(split.texts, split.labels, strict=True)
    ]
    return cli("compare", write("d.jsonl", rows), *ROWS, "--scores", "s", "--no-reader", *flags, *JSON)


def test_a_detector_that_is_the_surface_has_no_margin(cli):
    done = compare(cli, lambda text, label, rng: len(text) + rng.normal(0, 1)).split
    assert done["arms"]["surface"]["detail"] == "length"
    assert done["interval"][0] < 0 < done["interval"][1]
    assert done["arms"]["shuffled"]["auc"] == pytest.approx(0.5, abs=0.01)


def test_a_detector_that_knows_the_labels_has_one(cli):
    done = compare(cli, lambda text, label, rng: -label + rng.normal(0, 0.5), "--invert", "--out", "c.html").split
    assert 0 < done["interval"][0] < done["margin"]
    assert "<svg" in read("c.html")


@pytest.mark.parametrize(
    ("score", "cause"), [(None, "missing"), ("high", "not a number"), ("inf", "not a number"), ([1, 2], "misaligned")]
)
def test_bad_scores(cli, score, cause):
    done = compare(cli, lambda text, label, rng: score if rng.random() < 0.01 else 1)
    assert (done.code, cause in json.loads(done.out)["splits"][0]["error"]) == (2, True)
