import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelkit.numerics.least_squares import NormalEquations


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("n", [5, 60_001])
def test_batches_add_up_to_the_plain_sums(n, centre):
    rng = np.random.default_rng(0)
    X, Y, weights = rng.normal(1, size=(n, 10)), rng.normal(size=(n, 2)), rng.random(n)
    sums = NormalEquations(X.__getitem__, X[0] * centre, Y, weights, centre)
    Phi, Y = (a - np.average(a, axis=0, weights=weights) * centre for a in (X, Y))
    A, right = Phi.T * weights @ Phi, Phi.T * weights @ Y
    assert_allclose(sums.PhiT_Phi, A, atol=1e-7)
    assert_allclose(sums.PhiT_Y, right, atol=1e-7)
    assert_allclose(sums.solve_by_qr(2.0), np.linalg.solve(A + 2 * np.eye(10), right))
    assert sums.is_well_conditioned(2.0)
    assert sums.is_well_conditioned(0.0) == (n > 10)
