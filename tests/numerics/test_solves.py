import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kernelkit.numerics.solves import factorise, solve_psd


@given(
    n=st.integers(1, 40),
    m=st.integers(0, 60),
    lam=st.sampled_from([0.0, 1e-30, 0.1, 10.0]),
    unit=st.sampled_from([1e-100, 1.0, 1e100]),
)
def test_agrees_with_the_pseudo_inverse(n, m, lam, unit):
    rng = np.random.default_rng([n, m])
    Phi, B = rng.normal(size=(n, m)), rng.normal(size=(n, 3))
    lam = lam if m else 0.0
    A = Phi @ Phi.T + lam * np.eye(n)
    inverse = np.linalg.pinv(A, rcond=1e-12, hermitian=True)
    eigenvalues = np.linalg.eigvalsh(A)
    eigenvalues = eigenvalues[eigenvalues > 1e-10]

    F = factorise(unit * Phi @ Phi.T, unit * lam)
    close = {"rtol": 1e-6, "atol": 1e-8}
    assert F.rank == len(eigenvalues)
    assert F.is_singular == (F.rank < n)
    assert_allclose(unit * F.solve(B), inverse @ B, **close)
    assert_allclose(unit * F.solve(B[:, 0]), inverse @ B[:, 0], **close)
    assert_allclose(unit * F.whiten(B).T @ F.whiten(B), B.T @ inverse @ B, **close)
    assert_allclose(unit * F.inverse(), inverse, **close)
    assert_allclose(F.log_determinant, np.log(unit * eigenvalues).sum(), **close)


@pytest.mark.parametrize("lam", [0.0, 0.5])
@pytest.mark.parametrize("K", [[[1, 2], [2, 1]], [[0, 1], [1, 0]], [[1, 0], [0, -1]]])
def test_an_indefinite_matrix_is_refused(K, lam):
    with pytest.raises(np.linalg.LinAlgError, match="indefinite too"):
        factorise(np.array(K, dtype=float), lam)


def test_rounding_is_not_taken_for_a_negative_eigenvalue():
    x = np.linspace(0, 1, 300)
    K = np.exp(-((x[:, None] - x) ** 2))
    assert np.linalg.eigvalsh(K)[0] < 0
    y = np.sin(3 * x)
    assert_allclose(K @ factorise(K.copy(), 0.0).solve(y), y, atol=1e-5)


def test_a_small_row_is_not_taken_for_rounding():
    F = factorise(np.diag([1e20, 1.0]), 0.0)
    assert_allclose(F.solve(np.array([1e20, 2.0])), [1, 2])


@pytest.mark.parametrize("least", [0, 0.1])
def test_each_row_may_have_its_own_lam(least):
    rng = np.random.default_rng(0)
    Phi, y, lam = rng.normal(size=(9, 4)), rng.normal(size=9), least + np.arange(9.0)
    expected = np.linalg.solve(Phi @ Phi.T + np.diag(lam), y)
    assert_allclose(solve_psd(Phi @ Phi.T, y, lam), expected)
