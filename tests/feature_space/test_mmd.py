from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import kernelkit as kk

T = 1.7e9
rng = np.random.default_rng(0)
X, Z = rng.normal(size=(30, 2)), rng.normal(0.4, size=(20, 2))


def by_definition(X, Z, k):
    def within(A):
        return k(A)[np.triu_indices(len(A), 1)].mean()

    return within(X) + within(Z) - 2 * k(X, Z).mean()


@given(
    st.integers(2, 30),
    st.integers(2, 20),
    st.sampled_from([kk.RBF(), kk.Linear(4), kk.Polynomial() + 3, kk.Power(1)]),
)
def test_the_statistic_is_its_definition(n, m, k):
    A, B = X[:n], Z[:m]
    assert np.isclose(kk.mmd_squared(A, B, k), by_definition(A, B, k))
    assert np.isclose(kk.mmd_squared(B[::-1], A, k), by_definition(A, B, k))
    biased = k(A).mean() + k(B).mean() - 2 * k(A, B).mean()
    assert np.isclose(kk.mmd_squared(A, B, k, unbiased=False), biased)


def test_the_estimate_is_unbiased():
    # For N(0, 1) and N(1, 1), k(x, z) has mean exp(-shift^2 / 6) / sqrt(3).
    truth = 2 * (1 - np.exp(-1 / 6)) / np.sqrt(3)
    draws = np.random.default_rng(1).normal(size=(1000, 10))
    estimates = [kk.mmd_squared(x[:4], x[4:] + 1, kk.RBF()) for x in draws]
    assert abs(np.mean(estimates) - truth) < 3 * np.std(estimates) / np.sqrt(1000)


def test_the_false_positive_rate_is_the_level():
    rng = np.random.default_rng(2)
    samples = rng.exponential(size=(2000, 20, 2))
    p = np.array([kk.mmd_test(x[:7], x[7:], None, 99, rng).p_value for x in samples])
    for level in (0.01, 0.05, 0.2, 0.5):
        low, high = binom.interval(0.999, len(p), level)
        assert low <= np.sum(p <= level) <= high


@pytest.mark.parametrize("k", [kk.RBF(0.7), kk.Linear()], ids=repr)
def test_tied_splits_count_as_at_least_as_large(k):
    pool = np.array([0.1, 0.1, 0.1, 0.3, 0.1, 0.3, 0.3, 0.7, 0.3])
    every = [
        by_definition(pool[list(s)], np.delete(pool, s), k)
        for s in combinations(range(9), 4)
    ]
    exact = np.mean(np.array(every) >= every[0] - 1e-10)
    result = kk.mmd_test(pool[:4], pool[4:], k, 20_000, random_state=0)
    assert abs(result.p_value - exact) < 0.012
    assert kk.mmd_test([1, 1, 1], [1, 1], k).p_value == 1


@pytest.mark.parametrize(("unit", "shift"), [(1e-200, 0), (1000, 0), (1, T)])
def test_the_default_kernel_follows_the_units(unit, shift):
    plain = kk.mmd_test(X, Z, random_state=0)
    moved = kk.mmd_test(X * unit + shift, Z * unit + shift, random_state=0)
    assert np.allclose(moved.kernel.sigma / unit, plain.kernel.sigma)
    assert np.isclose(moved.statistic, plain.statistic, rtol=1e-4)
    assert moved.p_value == plain.p_value


def test_the_default_width_survives_ties():
    assert np.isclose(kk.mmd_test([3] * 7, [3, 3, 8]).kernel.sigma, 1.5 / np.sqrt(2))
    assert kk.mmd_test([0.1] * 7, [0.1] * 3).p_value == 1


def test_timestamps_and_small_integers():
    k = kk.Linear()
    assert np.isclose(kk.mmd_squared([T, T + 2], [T + 3, T + 5], k, unbiased=False), 9)
    assert kk.mmd_squared(np.uint8([0]), np.uint8([200]), k, unbiased=False) == 40_000


def test_a_kernel_that_is_nearly_zero_between_points_still_tests():
    tight = np.arange(30.0)
    with pytest.warns(kk.NarrowKernelWarning):
        result = kk.mmd_test(tight, 100 + 2 * tight, kk.RBF(0.05), random_state=0)
    assert 0 < result.statistic < 1e-80 and result.p_value == 0.001


def test_strings_and_graphs():
    rng = np.random.default_rng(3)
    words = ["".join(rng.choice(list("ACGT"), 20)) for _ in range(40)]
    marked = [word[:15] + "TATAT" for word in words[20:]]
    assert kk.mmd_test(words[:20], marked, kk.Spectrum(3), 999, 0).p_value < 0.01
    assert kk.mmd_test(words[:20], words[20:], kk.Spectrum(3), 999, 0).p_value > 0.05
    paths, stars = (
        [f(n) for n in range(5, 13)] for f in (nx.path_graph, nx.star_graph)
    )
    assert kk.mmd_test(paths, stars, kk.WeisfeilerLehman(2), 999, 0).p_value < 0.01


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], [1, 2]), "need 2 points each"),
        (([], [1, 2]), "X is empty"),
        (([1, 2], [1, np.nan]), "NaN"),
        ((X, Z[:, :1]), "same number of features"),
        ((["ab", "b"], ["a", "c"]), "only vectors of numbers have a default kernel"),
        ((X, Z, None, 0), "n_permutations must be at least 1"),
        ((X, Z, kk.Sigmoid()), "not a valid kernel.*eigenvalue"),
        ((X, Z, kk.RBF(1e9)), "cannot tell these points apart"),
        ((pd.DataFrame(X), pd.DataFrame(Z)[[1, 0]]), "X has the columns"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        kk.mmd_test(*arguments)


def test_an_oversized_job_is_refused():
    with pytest.raises(MemoryError, match=r"GB.*random sample"):
        kk.mmd_test(np.arange(1e6), np.arange(1e6))
