import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kernelkit.numerics.binning import cell_of, count_in_cells
from kernelkit.numerics.pair_sums import PairSums
from kernelkit.numerics.samples import Sample, distinct_rows

seeds, dimensions = st.integers(0, 2**32 - 1), st.integers(1, 3)


def rows(seed, d):
    rng = np.random.default_rng(seed)
    return rng.integers(0, rng.choice([2, 6, 60]), (rng.integers(1, 50), d)) * 0.1


@given(seeds, dimensions)
def test_distinct_rows_are_numpys(seed, d):
    X = rows(seed, d)
    points, place = distinct_rows(X)
    assert_array_equal(points, np.unique(X, axis=0))
    assert_array_equal(points[place], X)


@given(seeds, dimensions, st.sampled_from([1, 0.3]))
def test_statistics_are_those_of_the_rows(seed, d, weight):
    X, q = rows(seed, d), [0, 0.25, 0.5, 0.9, 1]
    sample = Sample.of(X, np.full(len(X), float(weight)))
    assert sample.size == pytest.approx(len(X))
    assert_allclose(sample.std(), X.std(axis=0), atol=1e-12)
    assert_allclose(sample.quantiles(q), np.quantile(X, q, axis=0), atol=1e-12)
    assert_allclose(sample.feature(0).copies, np.unique(X[:, 0], return_counts=True)[1])


@given(seeds, dimensions)
def test_points_without_ties_give_the_same_statistics_faster(seed, d):
    rng, q = np.random.default_rng(seed), [0, 0.25, 0.5, 0.9, 1]
    X = rng.normal(size=(rng.integers(1, 50), d))
    sample = Sample.of(X, np.ones(len(X)))
    assert_array_equal(sample.points, np.unique(X, axis=0))
    assert_allclose(sample.quantiles(q), np.quantile(X, q, axis=0), atol=1e-12)
    assert_array_equal(sample.feature(d - 1).points[:, 0], np.sort(X[:, -1]))


def test_a_subsample_keeps_heavy_points_and_the_distribution():
    x = np.append(np.random.default_rng(0).normal(size=9000), [5.0] * 1000)
    some = Sample.of(x[:, None], np.ones(len(x))).at_most(1000)
    assert len(some.points) == 1000
    assert some.shares[-1] == pytest.approx(0.1, rel=0.1)
    assert some.std() == pytest.approx(x.std(), rel=0.05)


@pytest.mark.parametrize(("n", "tolerance"), [(50, 1e-10), (1200, 1e-4)])
def test_pair_sums_equal_the_double_sum(n, tolerance):
    x = np.random.default_rng(0).normal(size=(n, 1))
    x[:10] = 0
    plain = (np.exp(-(((x - x.T) / 0.2) ** 2) / 2).sum() - n) / n**2
    assert PairSums(Sample.of(x, np.ones(n)))(0.2) == pytest.approx(plain, tolerance)


@given(seeds, dimensions)
def test_cells_are_numpys(seed, d):
    X, edges = rows(seed, d), [np.array([0.1, 0.2, 0.1 * 3, 0.5, 4])] * d
    expected = np.histogramdd(X, edges)[0]
    counts, outside = count_in_cells(X, np.ones(len(X)), edges)
    assert_array_equal(counts, expected)
    assert_array_equal(
        np.bincount(cell_of(X, edges), minlength=4**d + 1), [*expected.flat, outside]
    )
