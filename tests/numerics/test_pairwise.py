"""The fast ways to fill a kernel matrix, each against its plain version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import gamma, kv

from kernelkit.numerics import special
from kernelkit.numerics.blocks import TILE
from kernelkit.numerics.matrices import cross_matrix, matrix_times, symmetric_matrix
from kernelkit.numerics.products import inner_products_with, squared_norms
from kernelkit.numerics.substrings import number_substrings


@pytest.mark.parametrize("n", [1, TILE, TILE + 1, 3 * TILE - 1])
@pytest.mark.parametrize("threads", [False, True])
def test_blocks_and_tiles_make_up_the_whole_matrix(n, threads):
    X, coef = np.split(np.random.default_rng(n).normal(size=(n, 4)), [3], axis=1)
    K, job = X @ X.T, (inner_products_with, X)
    assert_allclose(cross_matrix(*job, X[::2], threads), K[:, ::2], atol=1e-13)
    assert_allclose(matrix_times(*job, X, coef, threads), K @ coef, atol=1e-10)
    for by_tiles in (False, True):
        filled = symmetric_matrix(*job, threads, by_tiles)
        assert_allclose(filled, K, atol=1e-13)
        assert_array_equal(filled, filled.T)


@given(st.integers(0, 1000), st.integers(1, 200), st.floats(0, 1))
def test_sparse_products_with_common_and_rare_columns(seed, n, fullest):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 4, (n, 30)) * (
        rng.random((n, 30)) < np.linspace(0, fullest, 30)
    )
    X = X.astype(float)
    for left, right in [(csr_array,) * 2, (csr_array, np.array), (np.array, csr_array)]:
        assert_array_equal(inner_products_with(right(X))(left(X[::2])), X[::2] @ X.T)
    assert_array_equal(squared_norms(csr_array(X)), (X**2).sum(axis=1))


def test_exp_and_whole_powers():
    t = np.linspace(-800, 5, 50)
    assert_allclose(special.exp(t.copy()), np.exp(t), rtol=1e-15, atol=1e-304)
    for n in range(12):
        assert_allclose(special.whole_power(t.copy(), n), t**n, rtol=1e-14)


@pytest.mark.parametrize("nu", [0.5, 0.8, 1.5, 2.5, 31, 40.3])
def test_matern_in_closed_form_and_by_recurrence(nu):
    t = np.geomspace(0.01, 50, 20)
    plain = 2 ** (1 - nu) / gamma(nu) * t**nu * kv(nu, t)
    assert_allclose(special.matern(nu, t.copy()), plain, rtol=1e-12)


@given(st.lists(st.text("ab🙂", max_size=9), max_size=9), st.integers(1, 3))
def test_substrings_numbered_by_table_are_those_cut_out(strings, k):
    strings = [*strings, "ab" * 60, *strings]
    got = number_substrings(strings, k, lambda words: np.array(list(words)))
    cut_out = [[x[i : i + k] for i in range(len(x) - k + 1)] for x in strings]
    assert [words.tolist() for words in got] == cut_out
