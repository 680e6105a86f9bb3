import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import kernelkit as kk
from tests.sklearn_contract import assert_follows_sklearn
from tests.svm.oracles import best_classifier, classifier_objectives, coefficients

pytestmark = pytest.mark.filterwarnings("error")
KERNELS = [kk.RBF(0.7), kk.Linear(), kk.Polynomial(3), kk.Laplacian() + kk.Linear()]
SEEDS = st.integers(0, 10_000)


def moons(n=60, seed=0, noise=0.3):
    return kk.datasets.make_moons(n, noise, random_state=seed)


def several_classes(n, n_classes=4):
    options = {"n_informative": 5, "n_redundant": 0, "random_state": 0}
    return make_classification(n, 5, n_classes=n_classes, **options)


@given(SEEDS, st.sampled_from(KERNELS), st.floats(-2, 3), st.booleans(), st.booleans())
def test_reaches_the_optimum_of_a_qp_solver(seed, k, log_C, offset, cached):
    X, y = moons(40, seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, 40)
    C = 10**log_C * weights
    model = kk.SVC(k, 10**log_C, 1e-8, offset, cache_size=0.003 if cached else 1)
    model.fit(X, y, weights)
    best = best_classifier(k(X), y, C, offset)
    dual, primal = classifier_objectives(model, k(X), y, C)
    alpha = coefficients(model, 40) * y
    assert np.all((alpha >= 0) & (alpha <= C))
    assert abs(alpha @ y) < 1e-9 * C.max() if offset else model.intercept_ == 0
    assert [dual, primal, model.dual_objective_] == pytest.approx([best] * 3, rel=1e-5)


@pytest.mark.parametrize("offset", [True, False])
def test_hard_margin(offset):
    X, y = moons(noise=0.1)
    model = kk.SVC(kk.RBF(), C=np.inf, tol=1e-8, fit_intercept=offset).fit(X, y)
    best = best_classifier(kk.RBF()(X), y, np.inf, offset)
    assert model.dual_objective_ == pytest.approx(best)
    assert (y * model.decision_function(X)).min() == pytest.approx(1)
    assert 0 <= model.duality_gap_ < 1e-6 * best


@pytest.mark.parametrize(
    ("n", "n_classes", "cache_size"),
    [(200, 2, 500), (1500, 2, 500), (1500, 2, 1), (300, 4, 500), (600, 4, 0.1)],
)
def test_equals_libsvm(n, n_classes, cache_size):
    X, y = several_classes(n, n_classes)
    options = {"C": 3, "tol": 1e-7, "class_weight": {1: 2.5}}
    ours = kk.SVC(kk.RBF.from_gamma(0.2), cache_size=cache_size, **options).fit(X, y)
    theirs = svm.SVC(gamma=0.2, break_ties=True, **options).fit(X, y)
    Z = X[:200] + 0.3
    assert np.array_equal(ours.predict(Z), theirs.predict(Z))
    for name in ["support_", "n_support_", "dual_coef_", "intercept_"]:
        assert np.allclose(getattr(ours, name), getattr(theirs, name), atol=2e-3), name
    assert np.allclose(
        ours.decision_function(Z), theirs.decision_function(Z), atol=1e-4
    )
    by_pairs = theirs.set_params(decision_function_shape="ovo").decision_function(Z)
    ours_by_pairs = ours.pairwise_decision_function(Z).squeeze()
    assert np.allclose(ours_by_pairs, by_pairs, atol=1e-4)


def test_more_free_points_than_a_working_set_holds():
    X, y = several_classes(1600, 2)
    k = kk.RBF(0.5)
    model = kk.SVC(k, C=100).fit(X, y)
    assert np.sum(np.abs(model.dual_coef_) < 100) > 1200
    dual, primal = classifier_objectives(model, k(X), 2 * y - 1, 100)
    assert primal - dual == pytest.approx(model.duality_gap_, rel=1e-5)
    assert model.duality_gap_ < 0.01 * dual


@pytest.mark.parametrize("n_classes", [2, 3])
def test_linear_weights(n_classes):
    X, y = several_classes(120, n_classes)
    ours = kk.SVC(kk.Linear(), tol=1e-8).fit(X + 5, y)
    theirs = svm.SVC(kernel="linear", tol=1e-8).fit(X + 5, y)
    assert np.allclose(ours.coef_, theirs.coef_, atol=2e-3)
    f = (X + 5) @ ours.coef_.T + ours.intercept_
    assert np.allclose(f, ours.pairwise_decision_function(X + 5))
    assert not hasattr(kk.SVC().fit(X, y), "coef_")


@given(SEEDS, st.sampled_from([None, "balanced"]))
def test_a_weight_is_a_repeat_and_zero_removes_the_row(seed, class_weight):
    X, y = several_classes(45, 3)
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 4, 45)
    rows = rng.permutation(np.repeat(np.arange(45), weights))
    model = kk.SVC(kk.RBF(2), tol=1e-9, class_weight=class_weight)
    repeated = model.fit(X[rows], y[rows]).pairwise_decision_function(X)
    model.fit(X, y, weights)
    assert np.allclose(model.pairwise_decision_function(X), repeated, atol=1e-6)
    assert np.array_equal(model.support_vectors_, X[model.support_])
    assert weights[model.support_].all()


def test_balanced_weights_are_those_of_scikit_learn():
    X, y = moons()
    y[:20] = 1
    ours = kk.SVC(kk.RBF(), tol=1e-8, class_weight="balanced").fit(X, y)
    theirs = svm.SVC(gamma=0.5, tol=1e-8, class_weight="balanced").fit(X, y)
    assert np.allclose(
        ours.decision_function(X), theirs.decision_function(X), atol=1e-5
    )


def test_a_class_of_weight_zero_is_as_if_absent():
    X, y = several_classes(60, 3)
    model = kk.SVC().fit(X, y, sample_weight=y != 1)
    without = kk.SVC().fit(X[y != 1], y[y != 1])
    assert model.classes_.tolist() == [0, 2]
    assert np.array_equal(model.decision_function(X), without.decision_function(X))
    with pytest.raises(ValueError, match="only one class with weight"):
        kk.SVC().fit(X, y, sample_weight=y == 1)


@pytest.mark.parametrize("cache_size", [500, 1e-4])
def test_points_that_are_not_vectors(cache_size):
    def shared_letters(x, z):
        return len(set(x) & set(z))

    words = ["aab", "abc", "ba", "cab", "xy", "yzz", "zx", "xyz"]
    model = kk.SVC(shared_letters, cache_size=cache_size).fit(words, list("AAAAXXXX"))
    assert model.predict(["bbq", "zzzy"]).tolist() == ["A", "X"]


def test_works_as_scikit_learn_does():
    assert_follows_sklearn(kk.SVC(tol=1e-10))
    X, y = moons(100)
    table, labels = pd.DataFrame(X, columns=["a", "b"]), np.where(y > 0, "up", "down")
    search = GridSearchCV(kk.SVC(), {"kernel__sigma": [100, 0.7]}).fit(table, labels)
    assert search.best_params_ == {"kernel__sigma": 0.7}
    again = pickle.loads(pickle.dumps(search.best_estimator_))
    assert np.array_equal(again.predict(table), search.predict(table))


def test_leaves_its_inputs_alone_and_keeps_no_view_of_them():
    X, y = moons()
    X.flags.writeable = y.flags.writeable = False
    for k in (kk.RBF(), kk.Linear()):
        assert not np.shares_memory(kk.SVC(k).fit(X, y).support_vectors_, X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be positive, got 0"),
        ({"C": np.nan}, "C must be finite"),
        ({"tol": 0}, "tol must be positive"),
        ({"max_iter": -1}, "max_iter must be at least 1"),
        ({"cache_size": 0}, "cache_size must be positive"),
        ({"class_weight": "even"}, "'balanced', got 'even'"),
        ({"class_weight": {1: -2}}, r"class_weight\[1\] must not be negative"),
        ({"class_weight": {"yes": 2}}, "not in class_weight"),
        ({"C": 1e300, "class_weight": {1: 1e300}}, "overflows"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        kk.SVC(**options).fit(*moons())


def test_a_failed_fit_leaves_no_half_model():
    model = kk.SVC().fit(*moons())
    with pytest.raises(ValueError, match="only one class"):
        model.fit([0, 1], [1, 1])
    with pytest.raises(NotFittedError):
        model.predict([0])
