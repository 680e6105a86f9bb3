import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelkit.numerics.symmetric import Symmetric, eigenpairs, square_root


def gram(n, rank):
    Phi = np.random.default_rng(n).normal(size=(n, rank))
    return Phi @ Phi.T


@pytest.mark.parametrize("shape", [(7,), (7, 1), (7, 3)])
def test_the_product_is_the_plain_one(shape):
    B = np.random.default_rng(0).normal(size=shape)
    assert_allclose(Symmetric(gram(7, 3)) @ B, gram(7, 3) @ B)


@pytest.mark.parametrize("unit", [0, 1e-100, 1, 1e100])
@pytest.mark.parametrize("n", [1, 30, 150])
def test_the_largest_eigenvalue(n, unit):
    expected = unit * np.linalg.eigvalsh(gram(n, 5))[-1]
    assert_allclose(Symmetric(unit * gram(n, 5)).largest_eigenvalue(), expected)


@pytest.mark.parametrize("rank", [0, 3, 20])
def test_decompositions_multiply_back(rank):
    mu, Q = eigenpairs(gram(9, rank))
    assert_allclose(Q * mu @ Q.T, gram(9, rank), atol=1e-12)
    R = square_root(gram(9, rank))
    assert_allclose(R @ R, gram(9, rank), atol=1e-12)
