from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from kernelkit.numerics.distances import squared_distances


def by_definition(X, Z, scale=1.0):
    return (((X[:, None] - Z) / scale) ** 2).sum(axis=2)


@given(
    seed=st.integers(0, 1000),
    d=st.sampled_from([1, 2, 3, 12, 40]),
    offset=st.sampled_from([0, 1e3, 1.7e9]),
    far=st.sampled_from([0, 1, 5, 100]),
    unit=st.sampled_from([1e-170, 1, 1e170]),
)
def test_is_accurate_wherever_the_clusters_lie(seed, d, offset, far, unit):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, d))
    X[:far] += offset
    X, scale = X * unit, rng.uniform(0.5, 2, d) * unit
    expected = by_definition(X, X[:150], scale)
    np.testing.assert_allclose(
        squared_distances(X, X[:150], scale), expected, rtol=1e-10
    )


@pytest.mark.parametrize("d", [1, 2, 5])
def test_a_distance_too_large_for_a_float_is_infinite(d):
    X = np.random.default_rng(0).normal(size=(150, d))
    X[0] = 1e200
    D = squared_distances(X, X)
    assert D[0, 0] == 0 and np.isposinf(D[0, 1:]).all()
    np.testing.assert_allclose(D[1:, 1:], by_definition(X[1:], X[1:]))


@pytest.mark.parametrize("unit", [1e-160, 1, 1e160])
@pytest.mark.parametrize(("offset", "far"), [(0, 0), (1.7e9, 2), (1e3, 30), (1e3, 60)])
def test_long_vectors_are_accurate(offset, far, unit):
    X = np.random.default_rng(0).normal(size=(60, 100))
    X[:far] += offset
    X *= unit
    D = squared_distances(X, X, 3 * unit)
    np.testing.assert_allclose(D, by_definition(X, X, 3 * unit), rtol=1e-10)


@given(
    seed=st.integers(0, 1000),
    offset=st.sampled_from([0, 1.7e9]),
    unit=st.sampled_from([1e-170, 1, 1e170]),
    forms=st.sampled_from(list(product([csr_array, np.array], repeat=2))),
)
def test_sparse_points_are_as_accurate(seed, offset, unit, forms):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 12)) * (rng.random((60, 12)) < np.linspace(0, 0.7, 12))
    X[:40, 0] += offset
    X[-2:] = 0
    X, scale = X * unit, rng.uniform(0.5, 2, 12) * unit
    D = squared_distances(forms[0](X), forms[1](X[10:]), scale)
    np.testing.assert_allclose(D, by_definition(X, X[10:], scale), rtol=1e-10)
