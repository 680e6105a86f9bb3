import networkx as nx
import numpy as np
import pytest

import kernelkit as kk

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 3)) * [1, 20, 0.01]
COUNTS = rng.poisson(0.3 / np.arange(1, 41), size=(200, 40)).astype(float)


def test_each_width_follows_its_feature():
    assert np.allclose(kk.default_kernel(X).sigma, X.std(axis=0) * np.sqrt(1.5))


@pytest.mark.parametrize("points", [X, X[:, :1], COUNTS, np.c_[X, 0 * X]])
def test_the_mean_exponent_is_two(points):
    assert -np.log(kk.default_kernel(points)(points)).mean() == pytest.approx(2)


@pytest.mark.parametrize(
    ("units", "origin"), [([1e-200, 1, 1e200], 0), ([1, 1.8, 1e3], [1.7e9, 32, -1e6])]
)
def test_the_gram_matrix_is_the_same_in_any_units(units, origin):
    other = X * units + origin
    assert np.allclose(kk.default_kernel(other)(other), kk.default_kernel(X)(X))


@pytest.mark.parametrize("column", [0, 0.1, 1.7e9, np.resize([0.3, 0.1 + 0.2], 50)])
def test_a_constant_column_is_ignored_even_if_it_varies_later(column):
    train, new = np.c_[X, column + np.zeros(50)], np.c_[X, np.arange(50)]
    assert np.allclose(kk.default_kernel(train)(new, train), kk.default_kernel(X)(X))


def test_equal_points_set_no_scale():
    assert kk.default_kernel([[0.1, 5]] * 7) == kk.RBF()


@pytest.mark.parametrize("points", [X, COUNTS])
def test_weights_are_repeated_rows(points):
    weights = np.arange(len(points)) % 3
    points = np.where(weights[:, None] == 0, 1e30, points)
    repeated = kk.default_kernel(np.repeat(points, weights, axis=0))
    assert np.allclose(kk.default_kernel(points, weights).sigma, repeated.sigma)


def test_rare_words_share_a_width_and_a_column_beside_them_keeps_its_own():
    assert np.ndim(kk.default_kernel(COUNTS).sigma) == 0
    metres = np.c_[COUNTS, np.linspace(1, 2, 200)]
    millimetres = metres * np.r_[np.ones(40), 1000]
    K = kk.default_kernel(metres)(metres)
    assert np.allclose(kk.default_kernel(millimetres)(millimetres), K)


@pytest.mark.parametrize(
    "points",
    [
        ["cat", "cart"],
        [{1}, {1, 2}],
        [nx.path_graph(3), nx.star_graph(2)],
        kk.datasets.load_penguins()[["island", "body_mass_g"]][:2],
    ],
)
def test_other_points_are_told_which_kernel_to_pass(points):
    with pytest.raises(ValueError, match=r"default kernel.*Spectrum"):
        kk.SVC().fit(points, [0, 1])
    with pytest.raises(ValueError, match=r"default kernel.*Spectrum"):
        kk.mmd_test(points, points)
