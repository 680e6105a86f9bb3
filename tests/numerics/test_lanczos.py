import numpy as np
import pytest

from kernelkit.numerics.lanczos import largest_eigenpairs


@pytest.mark.parametrize(
    "spectrum",
    [
        np.ones(400),
        np.r_[[5.0] * 4, np.linspace(1, 0, 396)],
        np.r_[[5.0] * 8, 4 * 0.7 ** np.arange(392)],
        np.r_[9, 5, 5, 4.9, 4.8, 4.7, 4.6 * 0.9 ** np.arange(394)],
        np.r_[3.0, 2.0, np.zeros(398)],
        np.linspace(1, 0.99, 400),
        np.r_[np.linspace(1, 0, 399), -50],
        0.1 ** np.arange(400) * 1e-100,
    ],
    ids=[
        "all tie",
        "four tie",
        "eight tie",
        "two tie",
        "rank 2",
        "flat",
        "indefinite",
        "steep and tiny",
    ],
)
def test_the_iteration_finds_every_large_eigenvalue(spectrum):
    Q = np.linalg.qr(np.random.default_rng(1).normal(size=(400, 400)))[0]
    A, size = Q * spectrum @ Q.T, abs(spectrum).max()
    mu, V = largest_eigenpairs(A.copy(), 6, rounding=1e-14 * size)
    assert np.allclose(mu / size, spectrum[:6] / size, atol=1e-12)
    assert np.allclose(V.T @ V, np.eye(6))
    assert np.allclose((A @ V - V * mu) / size, 0)
