import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.decomposition import PCA

import kernelkit as kk


def test_changing_a_part_leaves_its_twin_and_the_original_alone():
    k = kk.RBF()
    both = (k + k).set_params(k1__sigma=5)
    k.sigma = 7
    assert both == kk.RBF(5) + kk.RBF(1)


def test_a_kernel_keeps_its_own_list():
    sigma = [1, 2]
    k = kk.RBF(sigma)
    sigma[0] = -1
    assert k == kk.RBF([1, 2])


def test_a_refused_change_changes_nothing():
    k = 2 * kk.RBF() + kk.Linear()
    with pytest.raises(ValueError, match="c must not be negative"):
        k.set_params(k1__c=3, k1__kernel__sigma=4, k2__c=-1)
    assert k == 2 * kk.RBF() + kk.Linear()


def test_a_part_can_be_replaced_and_tuned_in_one_call():
    k = (kk.Linear() + 1).set_params(k1__sigma=3, k1=kk.RBF())
    assert k == kk.RBF(3) + 1


def test_equality_looks_at_the_family_and_the_values():
    assert kk.RBF(2) == kk.RBF(2.0)
    assert kk.RBF([1, 2]) == kk.RBF(np.array([1.0, 2.0]))
    assert kk.RBF(2) != kk.RBF(3)
    assert kk.Laplacian(2) != kk.Exponential(2)
    assert kk.FunctionKernel(min) != kk.FunctionKernel(max)


def test_hyperparameters_are_every_positive_parameter():
    k = 4 * kk.RBF([1, 2]) * kk.Polynomial(3, c=0, slope=5) + 6
    assert list(k.hyperparameters().values()) == [4, [1, 2], 5, 6]


def test_a_fitted_model_survives_clone_and_pickle():
    X = np.random.default_rng(0).normal(size=(9, 3))
    k = kk.RBF().warp(PCA(2).fit(X).transform, vectorized=True)
    for twin in (clone(k), pickle.loads(pickle.dumps(k))):
        assert twin == k
        assert_allclose(twin(X), k(X))


def test_a_subclass_may_write_its_own_init():
    class Doubled(kk.Kernel):
        def __init__(self, c=1):
            self.c = c

        def against(self, Z):
            return lambda X: 2 * self.c * X @ Z.T

    k = clone(Doubled(3) + 1).set_params(k1__c=4)
    assert k([1]).item() == 9
    assert k.proof().unproved == ["Doubled(c=4)"]


def test_a_width_for_every_word_is_checked_but_not_printed():
    sigma = np.full(200_000, 2.0)
    assert repr(kk.RBF(sigma)) == "RBF(sigma=[2.0, 2.0, ... 200,000 in all])"
    assert len(kk.RBF(sigma).latex("x", "z")) < 100
    for bad in (0, np.nan, np.inf):
        sigma[7] = bad
        with pytest.raises(ValueError, match="sigma must be"):
            kk.RBF(sigma)


def test_what_can_be_read_through_a_factor_can_be_set_through_it():
    k = 3 * kk.Polynomial(2, c=1)
    k.degree, k.c = 4, 5
    assert k == 5 * kk.Polynomial(4, c=1) and k.degree == 4
