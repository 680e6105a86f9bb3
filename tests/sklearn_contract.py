"""scikit-learn's estimator checks, with the exceptions that all of ours share."""

import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

SHARED_EXCEPTIONS = {
    "check_fit1d": "a 1-D array is n points in one dimension",
    "check_fit2d_predict1d": "a 1-D array is n points in one dimension",
    "check_n_features_in_after_fitting": "refused in other words; checked below",
    "check_estimators_empty_data_messages": "refused in other words; checked below",
}
QUERY_METHODS = [
    "predict",
    "predict_proba",
    "decision_function",
    "transform",
    "score_samples",
    "pdf",
]


def assert_follows_sklearn(estimator, exceptions=None):
    """`exceptions` maps the name of a check to the reason it does not apply."""
    exceptions = SHARED_EXCEPTIONS | (exceptions or {})
    # What does not apply to dense data does not apply to the same data made sparse.
    exceptions |= {
        name.replace("_on_dense_", "_on_sparse_"): why
        for name, why in exceptions.items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check_estimator(estimator, expected_failed_checks=exceptions)
    X = np.random.default_rng(0).normal(size=(120, 2))
    y = (X[:, 0] > 0).astype(int)
    for empty in (X[:0], X[:, :0]):
        with pytest.raises(ValueError, match=r"empty|0 feature"):
            clone(estimator).fit(empty, y[: len(empty)])
    fitted = clone(estimator).fit(X, y)
    for method in filter(lambda name: hasattr(fitted, name), QUERY_METHODS):
        with pytest.raises(ValueError, match=r"X has 3 features, but this \w+ was fit"):
            getattr(fitted, method)(np.ones((4, 3)))
