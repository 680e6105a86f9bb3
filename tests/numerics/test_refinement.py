import numpy as np
import pytest
from numpy.testing import assert_allclose

import kernelkit as kk
from kernelkit.numerics.refinement import solve_by_refinement
from tests.regression.oracles import bordered_solve, problem


@pytest.mark.parametrize(
    ("n", "sigma", "lam", "unit"),
    [(1000, 1, 1, 1e100), (1001, 0.01, 0.1, 1e-100), (1002, 3, 1e-3, 1)],
)
def test_is_as_accurate_as_a_float64_solve(n, sigma, lam, unit):
    X, y, _ = problem(n)
    K = kk.RBF(sigma)(X)
    beta = solve_by_refinement(unit * K, unit * y[:, None], unit * lam)[:, 0]
    A = K + lam * np.eye(n)
    direct = np.linalg.solve(A, y)
    assert_allclose(beta, direct, atol=1e-9 * np.abs(direct).max())
    assert np.abs(A @ beta - y).max() < 100 * np.abs(A @ direct - y).max()


@pytest.mark.parametrize("lam", [1e-7, 1e-3, 1])
def test_large_fits_are_right_whichever_way_they_go(lam, monkeypatch):
    monkeypatch.setattr("kernelkit.numerics.refinement.MIN_POINTS_PER_TARGET", 1000)
    X, y, w = problem(1100)
    alpha, b = bordered_solve(kk.RBF()(X), y, lam, w, fit_intercept=True)
    predictions = kk.KernelRidge(kk.RBF(), lam).fit(X, y, w).predict(X)
    assert_allclose(predictions, kk.RBF()(X) @ alpha + b, rtol=1e-12 / lam)


def test_an_indefinite_matrix_is_left_to_the_plain_solver():
    X, y, _ = problem(1000)
    assert solve_by_refinement(-kk.RBF()(X), y[:, None], 1.0) is None
