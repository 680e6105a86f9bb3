import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import kernelkit as kk

T = 1.7e9
rng = np.random.default_rng(0)
X, Z = rng.normal(size=(12, 3)), rng.normal(size=(5, 3))
FINITE = [
    kk.Linear(c=3),
    kk.Polynomial(degree=1, slope=2),
    kk.Polynomial(degree=3),
    2 * kk.Linear().on([0, 2]) + kk.Polynomial() + 5,
    kk.Linear() * kk.Linear(c=1),
    kk.FeatureKernel(np.sin),
    kk.Linear().warp(np.cos),
]


@pytest.mark.parametrize("k", FINITE, ids=repr)
def test_distances_are_those_of_the_features(k):
    F, G = k.features(X), k.features(Z)
    assert np.allclose(kk.feature_distances(k, X, Z), cdist(F, G))
    D = kk.feature_distances(k, X)
    assert np.allclose(D, cdist(F, F))
    assert np.array_equal(D, D.T) and not D.diagonal().any()


@pytest.mark.parametrize("k", FINITE, ids=repr)
def test_centring_is_that_of_the_features(k):
    F, G = k.features(X), k.features(Z)
    F, G = F - F.mean(axis=0), G - F.mean(axis=0)
    K = k(X)
    assert np.allclose(kk.centre_gram(K), F @ F.T)
    assert np.allclose(kk.centre_gram(k(Z, X), K_train=K), G @ F.T)
    assert np.array_equal(K, k(X))


@pytest.mark.parametrize("k", [kk.Linear(), kk.Linear(c=1e30) + 1e30], ids=repr)
def test_two_clusters_far_apart_keep_their_distances(k):
    x = np.array([0, 1, T, T + 1, T + 3])
    assert np.allclose(kk.feature_distances(k, x), abs(x[:, None] - x), rtol=1e-12)


def test_small_integers_do_not_overflow():
    points = np.array([[200, 200], [0, 0]], dtype=np.uint8)
    assert kk.feature_distances(kk.Polynomial(c=0), points)[0, 1] == 80_000


def test_strings_and_graphs():
    # AA, AC against AA, AA: the counts differ by 1 in two places.
    D = kk.feature_distances(kk.Spectrum(2), ["AAC"], ["AAA", "AAC"])
    assert np.allclose(D, [[np.sqrt(2), 0]])
    graphs = [nx.path_graph(4), nx.path_graph(4), nx.star_graph(3)]
    D = kk.feature_distances(kk.WeisfeilerLehman(2), graphs)
    assert D[0, 1] == 0 < D[0, 2]


def test_distances_lost_in_rounding_are_refused():
    with pytest.raises(ValueError, match="cannot tell these points apart"):
        kk.feature_distances(kk.RBF(), 1e-9 * X)
    assert not kk.feature_distances(kk.RBF(), [2, 2]).any()


def test_a_polynomial_kernel_keeps_its_digits_on_timestamps():
    x, z = int(T), int(T) + 1
    exact = (x * x + 1) ** 2 - 2 * (x * z + 1) ** 2 + (z * z + 1) ** 2
    distance = kk.feature_distances(kk.Polynomial(), [x], [z])
    assert np.isclose(distance, float(exact) ** 0.5, rtol=1e-6)
    assert np.isclose(kk.mmd_squared([x], [z], kk.Polynomial(), False), float(exact))
    variance = kk.KernelPCA(kk.Polynomial()).fit([x, z]).explained_variance_
    assert np.allclose(variance, float(exact) / 4)


def test_a_negative_squared_distance_is_refused_with_the_evidence():
    with pytest.raises(ValueError, match=r"points 0 and 1 at a squared distance of -2"):
        kk.feature_distances(lambda x, z: abs(x - z).sum(), [0, 1])


def test_centring_refuses_wrong_shapes():
    with pytest.raises(ValueError, match="K_train"):
        kk.centre_gram(np.ones((2, 3)))
    with pytest.raises(ValueError, match="each of 4 training points"):
        kk.centre_gram(np.ones((2, 3)), np.eye(4))
    with pytest.raises(ValueError, match="NaN"):
        kk.centre_gram([[np.nan]])


def test_tables_with_swapped_columns_are_refused():
    table = pd.DataFrame({"a": [0, 1], "b": [2, 5]})
    with pytest.raises(ValueError, match="columns"):
        kk.feature_distances(kk.RBF(), table, table[["b", "a"]])


def test_float32_rounding_does_not_make_a_kernel_invalid():
    X = np.random.default_rng(0).random((5, 3))
    X = np.r_[X, X + 1e-5, X - 1e-5]
    found = kk.feature_distances(lambda x, z: np.float32(x @ z), X)
    assert np.allclose(found, kk.feature_distances(kk.Linear(), X), atol=1e-3)
