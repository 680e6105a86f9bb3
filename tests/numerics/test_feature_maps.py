import numpy as np
import pytest

from kernelkit.numerics.feature_maps import cosines_and_sines, times_triangular
from kernelkit.numerics.symmetric import sums_over_pairs

rng = np.random.default_rng(0)


@pytest.mark.parametrize("scale", [1e-9, 1, np.pi, 1e9])
def test_cosines_and_sines(scale):
    X, omega = scale * np.arange(3000.0)[:, None], np.arange(-20.0, 20)[:, None]
    plain = 3 * np.hstack([np.cos(X @ omega.T), np.sin(X @ omega.T)])
    assert np.allclose(cosines_and_sines(X, omega, 3), plain, rtol=0, atol=1e-14)


@pytest.mark.parametrize("m", [1, 64, 150])
def test_times_triangular(m):
    A, L = rng.normal(size=(2500, m)), np.tril(rng.normal(size=(m, m)))
    assert np.allclose(times_triangular(A.copy(), L), A @ L)


def test_sums_over_pairs():
    K, C = np.triu(rng.normal(size=(30, 30)), 1), rng.normal(size=(5, 30))
    assert np.allclose(sums_over_pairs(K + K.T, C), [c @ (K + K.T) @ c for c in C])
