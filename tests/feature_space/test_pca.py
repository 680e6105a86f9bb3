import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import decomposition
from sklearn.exceptions import NotFittedError

import kernelkit as kk
from kernelkit.estimator import IndefiniteKernelWarning
from tests.sklearn_contract import assert_follows_sklearn

T = 1.7e9
rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(40, 3)) * [3, 2, 1], rng.normal(size=(7, 3))
# The first goes through the SVD of the data, and the second through the Gram matrix.
LINEAR = [kk.Linear(), kk.Linear(c=2) + 0 * kk.RBF()]


def same_but_for_signs(A, B, atol=1e-7):
    return np.allclose(A * np.sign(np.sum(A * B, axis=0)), B, atol=atol)


@pytest.mark.parametrize("kernel", [None, kk.Linear()], ids=repr)
def test_follows_sklearn(kernel):
    assert_follows_sklearn(kk.KernelPCA(kernel, n_components=2))


@pytest.mark.parametrize("kernel", LINEAR, ids=repr)
@pytest.mark.parametrize("shift", [0, T])
def test_the_linear_case_is_pca(kernel, shift):
    ours = kk.KernelPCA(kernel).fit(X + shift)
    pca = decomposition.PCA().fit(X + shift - shift)
    expected = pca.transform(NEW + shift - shift)
    assert same_but_for_signs(ours.transform(NEW + shift), expected)
    assert np.allclose(ours.explained_variance_, pca.explained_variance_ * 39 / 40)
    assert np.allclose(ours.explained_variance_ratio_, pca.explained_variance_ratio_)


def test_the_linear_case_keeps_a_small_variance_beside_a_huge_one():
    points = [[0, 1], [0, -1], [T, 1], [T, -1]]
    scores = kk.KernelPCA(kk.Linear()).fit_transform(points)
    assert np.allclose(abs(scores), [T / 2, 1])


@pytest.mark.parametrize(("n", "count"), [(40, 3), (40, 30), (600, 2), (600, 20)])
def test_agrees_with_sklearn(n, count):
    points = np.random.default_rng(n).normal(size=(n, 3))
    ours = kk.KernelPCA(kk.RBF.from_gamma(0.3), count)
    theirs = decomposition.KernelPCA(
        count, kernel="rbf", gamma=0.3, eigen_solver="dense"
    )
    scores = ours.fit_transform(points)
    assert np.allclose(scores, theirs.fit_transform(points), atol=1e-6)
    assert np.allclose(ours.eigenvalues_, theirs.eigenvalues_)
    assert np.allclose(ours.transform(NEW), theirs.transform(NEW), atol=1e-6)
    assert np.allclose(ours.transform(points), scores, atol=1e-7)


@pytest.mark.parametrize("count", range(1, 13))
def test_a_symmetric_grid_keeps_its_repeated_eigenvalues(count):
    grid = np.indices((7, 7, 7)).reshape(3, -1).T
    expected = np.linalg.eigvalsh(kk.centre_gram(kk.RBF(2)(grid)))[::-1][:count]
    assert np.allclose(kk.KernelPCA(kk.RBF(2), count).fit(grid).eigenvalues_, expected)


def test_dual_coefficients_make_orthonormal_directions():
    pca = kk.KernelPCA(kk.Polynomial(), 4).fit(X)
    directions = pca.kernel_.features(X).T @ pca.dual_coef_
    assert np.allclose(directions.T @ directions, np.eye(4))


@given(st.integers(0, 1000), st.sampled_from([kk.RBF(2), *LINEAR]))
def test_weights_are_repeats_in_any_order(seed, kernel):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 4, size=len(X))
    points = np.where(weights[:, None] > 0, X, 1e6)
    weighted = kk.KernelPCA(kernel, 2)
    scores = weighted.fit_transform(points, sample_weight=weights)
    repeated = kk.KernelPCA(kernel, 2).fit(rng.permutation(X.repeat(weights, axis=0)))
    assert np.allclose(weighted.transform(NEW), repeated.transform(NEW))
    assert np.allclose(weighted.eigenvalues_, repeated.eigenvalues_)
    assert np.allclose(scores[weights > 0], repeated.transform(X[weights > 0]))
    assert (
        len(weighted.dual_coef_) == 40 and not weighted.dual_coef_[weights == 0].any()
    )


def test_a_tiny_weight_is_nearly_no_weight():
    weights = np.r_[1e-40, np.ones(39)]
    scores = kk.KernelPCA(kk.RBF(2), 2).fit_transform(X, sample_weight=weights)
    assert same_but_for_signs(
        scores, kk.KernelPCA(kk.RBF(2), 2).fit(X[1:]).transform(X)
    )


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_shifts_change_nothing(unit):
    expected = kk.KernelPCA(kk.RBF(2), 3).fit_transform(X)
    got = kk.KernelPCA(kk.RBF(2 * unit), 3).fit_transform((X + 1e6) * unit)
    assert np.allclose(got, expected, atol=1e-7)


def test_small_integers_do_not_overflow():
    pixels = np.array([[0, 255], [255, 0], [200, 200]], dtype=np.uint8)
    pca = kk.KernelPCA(kk.Polynomial(), 2)
    assert np.array_equal(pca.fit_transform(pixels), pca.fit_transform(pixels * 1.0))


def test_strings_and_graphs():
    words = ["GATTACA", "GATTAGA", "CCCGCCC", "CCGCCGC", "TATATAT"]
    k = kk.Spectrum(2)
    expected = decomposition.PCA(2).fit_transform(k.features(words))
    assert same_but_for_signs(kk.KernelPCA(k, 2).fit(words).transform(words), expected)
    graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in (5, 6, 7)]
    pca = kk.KernelPCA(kk.WeisfeilerLehman(2).normalized(), 1).fit(graphs)
    cycle, star = pca.transform([nx.cycle_graph(9), nx.star_graph(9)])[:, 0]
    assert cycle * star < 0


@pytest.mark.parametrize("kernel", [kk.Polynomial(1), *LINEAR], ids=repr)
def test_components_beyond_the_rank_are_zero_and_not_noise(kernel):
    with pytest.warns(UserWarning, match="only 3 of the 5 components"):
        pca = kk.KernelPCA(kernel, 5).fit(X)
    assert pca.transform(NEW)[:, :3].all() and not pca.transform(NEW)[:, 3:].any()


@pytest.mark.parametrize("kernel", [kk.RBF(), *LINEAR], ids=repr)
def test_no_spread(kernel):
    with pytest.warns(UserWarning, match="only 0 of the 1"):
        pca = kk.KernelPCA(kernel).fit([0.1] * 7)
    assert not pca.transform([0.1, 5]).any()


def test_an_indefinite_kernel_warns_with_the_evidence():
    with pytest.warns(IndefiniteKernelWarning, match="eigenvalue"):
        pca = kk.KernelPCA(kk.Sigmoid()).fit(X)
    assert (pca.eigenvalues_ > 0).all()


def test_refusals():
    pca = kk.KernelPCA(kk.RBF(), n_components=2).fit(X)
    with pytest.raises(ValueError, match="cannot tell these points apart"):
        pca.fit(1e-9 * X)
    with pytest.raises(NotFittedError):
        pca.transform(X)
    with pytest.raises(ValueError, match="n_components is 41, but X has 40"):
        kk.KernelPCA(n_components=41).fit(X)
    with pytest.raises(MemoryError, match=r"8,000\.0 GB.*Nystroem"):
        kk.KernelPCA(n_components=2).fit(np.arange(1e6))
