import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest, rv_histogram

import kernelkit as kk
from tests.sklearn_contract import assert_follows_sklearn

RULES = ["auto", "scott", "fd", "sturges"]
T = 1.7e9
seeds = st.integers(0, 2**32 - 1)
eruptions = kk.datasets.load_faithful()["eruptions"].to_numpy()


def test_follows_sklearn():
    assert_follows_sklearn(kk.Histogram())


@pytest.mark.parametrize("bins", [*RULES[1:], 1, 7, [1.5, 2, 4, 6]])
def test_equals_numpy(bins):
    histogram = kk.Histogram(bins).fit(eruptions)
    heights, edges = np.histogram(eruptions, bins, density=True)
    assert_array_equal(histogram.edges_, edges)
    assert_array_equal(histogram.counts_, np.histogram(eruptions, edges)[0])
    assert_allclose(histogram.density_, heights)
    assert_allclose(histogram.pdf(edges), [*heights, heights[-1]])
    assert_array_equal(histogram.pdf([1.0, 6.5]), 0)


@given(seeds, st.sampled_from([50, 5000]), st.integers(1, 2), st.booleans())
def test_points_on_and_beside_edges_go_where_numpy_puts_them(seed, n, d, even):
    rng = np.random.default_rng(seed)
    edges = rng.choice([0, T]) + (np.linspace(0, 1, 11) ** (1 if even else 2)) * 0.7
    near = [edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)]
    values = np.concatenate([*near, edges[0] + rng.uniform(-0.1, 0.8, 30), [1e300]])
    X, weights = rng.choice(values, (n, d)), rng.random(n)
    histogram = kk.Histogram([edges] * d).fit(X, sample_weight=weights)
    expected = np.histogramdd(X, [edges] * d, weights=weights)[0]
    assert_allclose(histogram.counts_, expected)
    assert_allclose(histogram.outside_, weights.sum() - expected.sum())
    expected = np.histogramdd(X, [edges] * d)[0]
    assert_array_equal(histogram.fit(X).counts_, expected)
    assert histogram.outside_ == n - expected.sum()


@given(seeds, st.integers(1, 60))
def test_edges_anywhere(seed, count):
    rng = np.random.default_rng(seed)
    edges = (
        np.linspace(0, 1, count + 1) + rng.normal(size=count + 1) * rng.random() ** 4
    )
    edges.sort()
    x = np.concatenate([edges, rng.normal(0.5, 0.5, 5000)])
    assert_array_equal(kk.Histogram(edges).fit(x).counts_, np.histogram(x, edges)[0])


def test_threads_count_every_point():
    x = np.random.default_rng(0).normal(size=600_001)
    assert_array_equal(kk.Histogram(50).fit(x).counts_, np.histogram(x, 50)[0])


def test_each_feature_has_its_own_bins():
    X = kk.datasets.load_faithful()
    assert kk.Histogram([3, 5]).fit(X).counts_.shape == (3, 5)
    mixed = kk.Histogram(["sturges", [40, 60, 100]]).fit(X)
    assert mixed.counts_.shape == (10, 2)
    assert_allclose((mixed.density_ * np.outer(*map(np.diff, mixed.edges_))).sum(), 1)


def test_small_integer_weights_do_not_overflow():
    weights = np.array([200, 100], dtype=np.uint8)
    assert kk.Histogram([0, 1]).fit([0.2, 0.3], sample_weight=weights).counts_ == [300]


@pytest.mark.parametrize("rule", RULES)
def test_rules_are_bounded_and_ignore_units_and_weightless_rows(rule):
    assert kk.Histogram(rule).fit([*range(1, 8), 1e12]).counts_.size <= 10_000
    plain = kk.Histogram(rule).fit(eruptions)
    for unit in [1000, 1e-200, 1e200]:
        assert_allclose(
            kk.Histogram(rule).fit(unit * eruptions).edges_, unit * plain.edges_
        )
    padded = kk.Histogram(rule).fit([*eruptions, 1e6], sample_weight=[1] * 272 + [0])
    assert_array_equal(padded.edges_, plain.edges_)


def test_freedman_diaconis_falls_back_when_the_quartiles_agree():
    x = [3] * 7 + [8]
    assert_array_equal(*(kk.Histogram(r).fit(x).edges_ for r in ["fd", "scott"]))


@given(seeds, st.sampled_from([1, 8, "auto"]), st.integers(1, 2))
def test_a_stream_keeps_every_point_in_its_own_bin(seed, bins, d):
    rng = np.random.default_rng(seed)
    batches = [rng.integers(0, 5, (40, d)) * 0.1]
    batches += [rng.normal(size=(20, d)) * 10.0 ** rng.integers(-1, 13) for _ in "abc"]
    histogram = kk.Histogram(bins)
    for batch in batches:
        histogram.partial_fit(batch)
    edges = [histogram.edges_] if d == 1 else histogram.edges_
    assert_array_equal(histogram.counts_, np.histogramdd(np.vstack(batches), edges)[0])
    assert histogram.counts_.sum() == 100
    assert histogram.counts_.size <= (2**20 if bins == "auto" else 16**d)


def test_a_stream_reports_points_beyond_a_fixed_range():
    histogram = kk.Histogram(2, range=(0, 1)).partial_fit([0.2, 0.7])
    with pytest.warns(UserWarning, match="outside_"):
        histogram.partial_fit([0.1, 5.0])
    assert histogram.counts_.tolist() == [2, 1] and histogram.outside_ == 1


def test_cdf_and_quantile_are_scipys():
    histogram = kk.Histogram([1.5, 2, 4, 6]).fit(eruptions)
    truth = rv_histogram((histogram.counts_, histogram.edges_), density=False)
    x, q = np.linspace(0, 7, 30), np.linspace(0, 1, 12).reshape(3, 4)
    assert_allclose(histogram.cdf(x), truth.cdf(x))
    assert_allclose(histogram.quantile(q), truth.ppf(q))


def test_a_quantile_is_never_inside_an_empty_bin():
    histogram = kk.Histogram(range(6)).fit([1.5, 3.5])
    assert_allclose(histogram.quantile([0, 0.5, 0.75, 1]), [1, 2, 3.5, 4])


def test_samples_follow_the_density():
    histogram = kk.Histogram([1.5, 2, 4, 6]).fit(eruptions)
    truth = rv_histogram((histogram.counts_, histogram.edges_), density=False)
    assert kstest(histogram.sample(3000, random_state=0)[:, 0], truth.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({}, [0.1] * 7, "no spread"),
        ({}, [0.3, 0.1 + 0.2], "no spread"),
        ({}, [1, np.nan], "NaN"),
        ({}, [-1e308, 1e308], "overflows"),
        ({}, np.eye(40), "40 features"),
        ({"bins": 0}, [0, 1], "at least 1"),
        ({"bins": "doane"}, [0, 1], "one of"),
        ({"bins": [1, 0.5]}, [0, 1], "increasing"),
        ({"bins": [[0, 1]] * 3}, np.eye(2), "3 entries"),
        ({"bins": 1000}, [T, T + 1e-5], "floating point"),
        ({"range": (1, 0)}, [0, 1], "low < high"),
        ({"range": 5}, [0, 1], "pair"),
        ({"range": (0, None)}, [0, 1], "finite"),
    ],
)
def test_bad_input_is_named(settings, X, message):
    with pytest.raises(ValueError, match=message):
        kk.Histogram(**settings).fit(X)


def test_too_many_cells_are_refused_at_once():
    with pytest.raises(MemoryError, match="fewer bins"):
        kk.Histogram(100).fit(np.eye(10))


def test_no_density_without_points():
    with pytest.raises(ValueError, match="outside the bins"):
        kk.Histogram(3, range=(5, 6)).fit([0, 1]).pdf([5.5])
