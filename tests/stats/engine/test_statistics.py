"""The engine against SciPy, scikit-learn and full enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from benchmarks.synthetic import Design
from floor_gate.core.arrays import densify, fixed_log, offsets_of, ragged_matrix
from floor_gate.stats.engine.bayes import WEIGHT_SCALE, fit
from floor_gate.stats.engine.characters import WordGrams
from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.engine.permutations import Null, adjusted_p, count_at_least, ordered_p, sign_test
from floor_gate.stats.engine.ranks import Partition, auroc
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.methods.shuffling.family import Family, Views
from tests.support import probed, reference


def sample_of(design, seed=0):
    sample = probed(design.make(seed))
    return sample, [sample.split.texts[item] for item in sample.items]


@given(
    st.lists(
        st.tuples(st.integers(-3, 3) | st.sampled_from([0.5, 2.0**61]), st.booleans(), st.integers(0, 2)),
        min_size=2,
        max_size=60,
    )
)
def test_auroc_in_each_part_is_scikit_learns(items):
    scores, labels, parts = map(np.array, zip(*items, strict=True))
    partition, column = Partition(parts), labels[:, None].astype(float)
    fitted, fixed = partition.contrast(scores[:, None], column), partition.ranked(scores).contrast(column)
    assert (fitted.lead == fixed.lead).all()
    areas = auroc(fitted.lead, partition.pairs(column))[:, 0]
    expected = reference.group_aurocs(scores, labels, parts)
    assert areas == pytest.approx([expected.get(part, 0.5) for part in range(len(areas))])


@given(st.lists(st.tuples(st.integers(-3, 3) | st.sampled_from([0.5, 2.0**30, -(2.0**61)]), st.booleans()), min_size=1))
def test_the_lead_of_a_whole_split_counts_every_pair(items):
    scores, labels = (np.array(column, dtype=float)[:, None] for column in zip(*items, strict=True))
    by_pairs = np.sign(scores[labels == 1][:, None] - scores[labels == 0]).sum()
    assert Partition.whole(len(items)).leads(scores, labels).tolist() == [[by_pairs]]


@given(st.lists(st.text("ab<語", min_size=1, max_size=7), max_size=6))
def test_the_grams_of_words_are_numbered_as_they_first_appear(words):
    spelt_out = Tokens.of(
        [f"<{word}>"[at : at + size] for size in (3, 4, 5) for at in range(len(word) + 3 - size)] for word in words
    )
    grams = WordGrams(words, (3, 4, 5))
    assert list(map(grams.name, range(grams.counts.shape[1]))) == spelt_out.vocabulary
    assert grams.counts.toarray().tolist() == spelt_out.counts().toarray().tolist()


@pytest.mark.parametrize("width", [50, 1 << 30])
def test_long_runs_of_columns_are_counted_as_scipy_counts_them(width):
    random = np.random.default_rng(0)
    offsets = offsets_of(np.array([0, 70_000, *random.integers(0, 40, 5000), 0]))
    columns = random.integers(width - 50, width, offsets[-1], dtype=np.int32)
    expected = sparse.csr_array(
        (np.ones(len(columns)), columns.copy(), offsets.copy()), shape=(len(offsets) - 1, width)
    )
    expected.sum_duplicates()
    counted = ragged_matrix(columns, offsets, width, np.int32)
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(counted, part), getattr(expected, part))


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (5, 5), (3, 12), (150, 29), (5000, 5200)])
def test_sign_test_is_scipys(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_sign_test_with_no_differences():
    assert sign_test(0, 0) == 1


def test_fixed_log():
    values = np.array([1, 2, 3, 7, 1000, 1023, 1024, 2_000_001])
    assert fixed_log(values, 1 << 30).tolist() == [round(math.log(value) * 2**30) for value in values]


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("sizes", [(70, 50), (119, 1)])
def test_lexicality_is_naive_bayes_by_its_definition(published, sizes):
    sample, texts = sample_of(Design("labelled", sizes))
    features = [set(reference.grams(f" {text.lower()} ")) for text in texts]
    block = sample.null().block(range(3))
    scores = fit(sample.models["lexicality"], sample.folds(), published=published)(block.astype(float))
    for labels, column in zip(block.T, scores.T, strict=True):
        expected = reference.binary_bayes(features, labels, sample.folds())
        # Each weight is four logarithms, each rounded to half a step.
        tolerance = 1e-8 if published else 2 * np.array(list(map(len, features))) / WEIGHT_SCALE
        assert (np.abs(column / (1 if published else WEIGHT_SCALE) - expected) <= tolerance).all()


def test_words_has_the_weights_of_bernoulli_naive_bayes():
    sample, texts = sample_of(Design("labelled", (80, 60)))
    matrix = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), binary=True).fit_transform(texts)
    scores = fit(sample.models["words"], sample.folds(), published=True)(sample.labels[:, None].astype(float))[:, 0]
    for fold in range(5):
        held = sample.folds() == fold
        model = BernoulliNB(alpha=0.5).fit(matrix[~held], sample.labels[~held])
        weights = np.diff(model.feature_log_prob_, axis=0)[0] * (model.feature_count_.sum(axis=0) >= 2)
        assert scores[held] == pytest.approx(matrix[held] @ weights, abs=1e-8)


@pytest.mark.parametrize("published", [False, True])
def test_char_ngram_is_multinomial_naive_bayes(published):
    sample, texts = sample_of(Design("labelled", (80, 60)))

    def grams(text):
        return [gram for word in text.lower().replace(".", "").split() for gram in reference.grams(f"<{word}>")]

    scores = fit(sample.models["char_ngram"], sample.folds(), published=published)(sample.labels[:, None] * 1.0)[:, 0]
    for fold in range(5):
        held, counter = sample.folds() == fold, CountVectorizer(analyzer=grams)
        model = MultinomialNB().fit(counter.fit_transform(np.array(texts)[~held]), sample.labels[~held])
        seen, lengths = (
            counter.transform(np.array(texts)[held]),
            np.array([len(grams(t)) for t in np.array(texts)[held]]),
        )
        unseen_weight = -np.diff(np.log(model.feature_count_.sum(axis=1) + seen.shape[1]))[0]
        expected = seen @ np.diff(model.feature_log_prob_, axis=0)[0] + (lengths - seen.sum(axis=1).A1) * unseen_weight
        tolerance = 1e-8 if published else 2 * lengths / WEIGHT_SCALE
        assert (np.abs(scores[held] / (1 if published else WEIGHT_SCALE) - expected) <= tolerance).all()


@pytest.mark.parametrize(("probe", "published"), [("lexicality", False), ("words", True), ("char_ngram", True)])
def test_the_tiles_of_a_large_split_change_no_score(probe, published, monkeypatch):
    sample, _ = sample_of(Design("pairs", (100,)))
    labels = sample.null().block(range(5)).astype(float)
    whole = fit(sample.models[probe], sample.folds(), published=published)(labels)
    monkeypatch.setattr("floor_gate.stats.engine.bayes.MOST_IN_INT16", 7)
    assert (fit(sample.models[probe], sample.folds(), published=published)(labels) == whole).all()


@pytest.mark.parametrize("spread", [1, 3, 400, 1 << 40])
def test_the_leads_of_a_block_with_many_ties_count_every_pair(spread):
    random = np.random.default_rng(spread)
    scores, labels = random.integers(-9, 9, (150, 6)) * float(spread), random.integers(0, 2, (150, 6)) * 1.0
    by_pairs = [np.sign(s[mark == 1][:, None] - s[mark == 0]).sum() for s, mark in zip(scores.T, labels.T, strict=True)]
    assert Partition.whole(150).leads(scores, labels).tolist() == [by_pairs]


@pytest.mark.parametrize("highest", [5, 10**6, 1 << 62])
def test_keys_are_numbered_as_numpy_numbers_them(highest):
    random = np.random.default_rng(0)
    keys = random.choice(random.integers(0, highest, 40), 200)
    assert [part.tolist() for part in densify(keys)] == [part.tolist() for part in np.unique(keys, return_inverse=True)]


@pytest.mark.parametrize("probe", ["lexicality", "char_ngram"])
def test_narrow_number_types_change_no_score(probe, monkeypatch):
    sample, _ = sample_of(Design("pairs", (100,)))
    labels = sample.labels[:, None].astype(float)
    narrow = fit(sample.models[probe], sample.folds())(labels)
    monkeypatch.setattr("floor_gate.stats.engine.bayes._EXACT_IN_FLOAT32", 0)
    assert (fit(sample.models[probe], sample.folds())(labels) == narrow).all()


@pytest.mark.parametrize("design", [Design("labelled", (50, 30)), Design("choices", (30,))])
def test_marker_is_the_largest_g_statistic(design):
    sample, _ = sample_of(design)
    markers, block = sample.scans["marker"], sample.null().block(range(3))
    largest, areas = MarkerScan(markers).largest(block.astype(float))
    held = [markers.holders(column) for column in range(len(markers.numbers))]
    assert min(map(sum, held)) == 5
    for labels, statistic, area in zip(block.T, largest, areas, strict=True):
        expected = np.array([reference.g_statistic(column, labels) for column in held])
        assert statistic == pytest.approx(expected.max(), abs=1e-5)
        winners = np.flatnonzero(expected > expected.max() - 1e-5)
        assert any(area == pytest.approx(roc_auc_score(labels, held[winner])) for winner in winners)


def test_correction_follows_its_definition():
    statistics = np.random.default_rng(0).integers(0, 12, size=(7, 200)).astype(float)
    statistics[2, 0], statistics[4, 0], statistics[5, 0] = 40, 12, 0
    assert adjusted_p(ordered_p(statistics)).tolist() == reference.min_p(statistics)


@pytest.mark.parametrize("labellings", [4, 20, 200])
def test_equal_p_values_are_ordered_by_z(labellings):
    rng = np.random.default_rng(0)
    statistics = rng.normal(size=(30, labellings)) * rng.uniform(1, 9, (30, 1)) + rng.uniform(-50, 50, (30, 1))
    statistics[:9, 0] = statistics[:9].max(axis=1) + np.linspace(0.01, 4, 9)
    assert adjusted_p(ordered_p(statistics)).tolist() == reference.min_p(statistics)


def test_one_cell_over_every_labelling_gives_the_exact_test():
    scores, observed = np.array([1.0, 4, 2, 9, 7, 8, 3, 12, 5]), (3, 4, 5, 7)
    chosen = [observed, *(c for c in itertools.combinations(range(9), 4) if c != observed)]
    labels = np.array([[item in ones for ones in chosen] for item in range(9)], dtype=float)
    leads = np.abs(Partition.whole(9).ranked(scores).contrast(labels).lead)
    exact = stats.mannwhitneyu(scores[list(observed)], np.delete(scores, observed), method="exact").pvalue
    assert adjusted_p(ordered_p(leads))[0] == pytest.approx(exact)


def test_an_observed_zero_ties_with_other_zeros():
    assert count_at_least(np.zeros(5), np.zeros(1)).tolist() == [5]
    assert adjusted_p(ordered_p(np.array([[0.0, 0, 0, 1]])))[0] == 1


def test_the_null_reaches_every_labelling_equally_often():
    labels, groups = np.array([0, 1, 1, 0, 1, 1, 1]), Partition(np.array([0, 1, 2, 3, 3, 4, 4]))
    block = Null(labels, groups, 1).block(range(6001))
    assert block[:, 0].tolist() == labels.tolist()
    counts = Counter(map(tuple, block.T[1:].tolist()))
    singles, doubles = set(itertools.permutations([0, 1, 1])), set(itertools.permutations([0, 1, 1, 1]))
    assert counts.keys() == {single + double for single in singles for double in doubles}
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_draws_do_not_depend_on_their_block():
    null = Null(np.tile([0, 1], 20), Partition(np.repeat(np.arange(20), 2)), 1)
    assert (null.block(range(10))[:, 7:] == null.block(range(7, 10))).all()


def cells_of(sample, probe):
    return {cell.key.view: cell for cell in Family(sample).run(19) if cell.key.probe == probe}


def test_views_of_labelled_rows():
    sample, _ = sample_of(Design("labelled", (90, 60), strata=3, grouped=True))
    labels = sample.labels
    scores, cells = np.floor(sample.measures["word_len"] * 1e9), cells_of(sample, "word_len")
    within = np.mean(list(reference.group_aurocs(scores, labels, sample.groups.parts).values()))
    z = np.array([reference.mann_whitney_z(scores[sample.strata == s], labels[sample.strata == s]) for s in range(3)])
    assert cells["pooled"].aurocs[0] == pytest.approx(roc_auc_score(labels, scores))
    assert cells["within_group"].aurocs[0] == pytest.approx(within)
    assert cells["worst_stratum"].statistics[0] / 2**20 == pytest.approx(z.max(), abs=1e-5)
    assert cells["worst_stratum"].stratum == z.argmax()
    assert cells["within_strata"].statistics[0] / 2**20 == pytest.approx(z @ np.sqrt(np.bincount(sample.strata)))
    areas = np.array(list(reference.group_aurocs(scores, labels, sample.strata).values()))
    assert cells["within_strata"].aurocs[0] == pytest.approx(
        np.average(np.maximum(areas, 1 - areas), weights=np.bincount(sample.strata))
    )


def test_the_worst_stratum_of_choices_has_the_z_of_full_enumeration():
    sample, _ = sample_of(Design("choices", (40,), strata=2))
    scores, groups = sample.measures["function"].reshape(-1, 4), sample.labels.reshape(-1, 4)
    possible = np.array([[roc_auc_score(np.arange(4) != right, row) for right in range(4)] for row in scores])
    observed, strata = possible[np.arange(40), groups.argmin(axis=1)], sample.strata[::4]
    z = [abs((observed - 0.5)[strata == s].sum()) / math.sqrt(possible.var(axis=1)[strata == s].sum()) for s in (0, 1)]
    cell = cells_of(sample, "function")["worst_stratum"]
    assert cell.statistics[0] / 2**20 == pytest.approx(max(z), abs=1e-5)
    assert cell.aurocs[0] == pytest.approx(observed[strata == np.argmax(z)].mean())


def test_a_view_needs_its_parts():
    assert list(Views(sample_of(Design("labelled", (20, 20)))[0]).partitions) == ["split"]
    assert list(Views(sample_of(Design("labelled", (20, 20), strata=1))[0]).partitions) == ["split"]


@pytest.mark.filterwarnings("error")
def test_parts_with_one_label_or_one_score_count_for_nothing():
    sample, _ = sample_of(Design("labelled", (60, 40), strata=40, grouped=True))
    scores, labels = sample.measures["length"], sample.labels
    by_group = reference.group_aurocs(scores, labels, sample.groups.parts)
    by_stratum = reference.group_aurocs(scores, labels, sample.strata)
    assert len(by_group) < 50
    assert len(by_stratum) < len(set(sample.strata))
    cells, areas = cells_of(sample, "length"), np.array(list(by_stratum.values()))
    expected = np.average(np.maximum(areas, 1 - areas), weights=np.bincount(sample.strata)[list(by_stratum)])
    assert cells["within_group"].aurocs[0] == pytest.approx(np.mean(list(by_group.values())))
    assert cells["within_strata"].aurocs[0] == pytest.approx(expected)
    assert np.isfinite(cells["worst_stratum"].statistics).all()


def test_fractional_scores_are_not_ranked_as_whole_numbers():
    ranks = Partition.whole(10).ranks(np.linspace(0.05, 0.95, 10)[::-1, None])
    assert ranks[:, 0].tolist() == list(range(9, -10, -2))
