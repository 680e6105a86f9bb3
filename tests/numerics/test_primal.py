import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kernelkit.numerics.primal import Primal, needs_primal


@given(n=st.integers(1, 30), m=st.integers(1, 30), centre=st.booleans())
def test_agrees_with_the_gram_matrix(n, m, centre):
    rng = np.random.default_rng([n, m])
    X, Z, Y = (rng.normal(size=shape) for shape in [(n, m), (4, m), (n, 2)])
    weights = rng.uniform(0.2, 3, size=n)
    X[:, -1] = X[:, 0]
    mean = np.average(X, axis=0, weights=weights) * centre
    Phi = np.sqrt(weights)[:, None] * (X - mean)
    K, A = Phi @ Phi.T, Phi @ Phi.T + 0.5 * np.eye(n)

    primal, close = Primal(np.copy, X, weights, centre), {"atol": 1e-9}
    assert len(primal.mu) == np.linalg.matrix_rank(Phi, tol=1e-9)
    mu, Q = primal.eigenpairs()
    assert_allclose(Q * mu @ Q.T, K, **close)
    assert_allclose(Q @ Q.T, np.eye(n), **close)
    w, alpha = primal.solve(Y, 0.5)
    assert_allclose(alpha, np.linalg.solve(A, Y), **close)
    assert_allclose(w, Phi.T @ alpha, **close)
    assert_allclose(primal.log_determinant(0.5), np.linalg.slogdet(A)[1])
    R, U = primal.covariance_root(Z, 0.5), Z - mean
    expected = U @ U.T - U @ Phi.T @ np.linalg.solve(A, Phi @ U.T)
    assert_allclose(R.T @ R, expected, **close)


@pytest.mark.parametrize("m", [3, 40])
def test_least_squares_does_not_depend_on_the_units_of_the_columns(m):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(60, m)), rng.normal(size=(60, 1))
    units = rng.permutation(np.logspace(-15, 15, m))
    w = Primal(np.copy, X * units, np.ones(60), centre=False).solve(Y, 0)[0]
    assert_allclose(units[:, None] * w, np.linalg.lstsq(X, Y)[0], atol=1e-9)


@pytest.mark.parametrize("m", [0, 2])
def test_features_that_do_not_vary_have_no_eigenvalues(m):
    primal = Primal(np.copy, np.ones((3, m)), np.ones(3), centre=True)
    assert (primal.Q.shape, primal.V.shape) == ((3, 0), (m, 0))


def test_only_a_small_penalty_and_few_features_call_for_it():
    assert needs_primal(3, np.full(10, 1e18), lam=1)
    assert not needs_primal(3, np.ones(10), lam=1)
    assert not needs_primal(np.inf, np.full(10, 1e18), lam=1)
