"""With no arguments: as good as scikit-learn's defaults, and the same in any units."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import gaussian_process, kernel_ridge, linear_model
from sklearn.base import clone
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import kernelkit as kk

# The inputs are the other columns; DNA and categories become indicators. The galaxies
# have one column, and so nothing to predict. A label is fitted as 0 or 1, for the
# commonest class, and scored by accuracy.
TARGETS = {
    "faithful": "waiting",
    "mcycle": "accel",
    "penguins": "body_mass_g",
    "co2": "co2_ppm",
    "concrete": "compressive_strength",
    "promoters": "label",
    "splice": "label",
    "digits": "label",
    "breast_cancer": "label",
}
MAX_ROWS = 450
KERNEL_RIDGES = [kernel_ridge.KernelRidge(), kernel_ridge.KernelRidge(kernel="rbf")]
PROCESSES = [gaussian_process.GaussianProcessRegressor()]
# scikit-learn has neither of these bases. Its nearest are splines and random waves.
SPLINES = make_pipeline(SplineTransformer(), linear_model.Ridge())
WAVES = make_pipeline(RBFSampler(random_state=0), linear_model.Ridge())
MODELS = {  # ours, and the peers that it must match
    "Ridge": (kk.Ridge(), [linear_model.Ridge()]),
    "KernelRidge": (kk.KernelRidge(), KERNEL_RIDGES),
    "KernelRidgeCV": (kk.KernelRidgeCV(), KERNEL_RIDGES),
    "KernelGD": (kk.KernelGD(), KERNEL_RIDGES),
    "GaussianProcess": (kk.GaussianProcess(), PROCESSES),
    "tuned": (kk.GaussianProcess(tune=True), PROCESSES),
    "GaussianBasis": (kk.Ridge(features=kk.GaussianBasis()), [WAVES]),
    "SigmoidBasis": (kk.Ridge(features=kk.SigmoidBasis()), [SPLINES]),
}


@cache
def load(name, max_rows):
    table = getattr(kk.datasets, f"load_{name}")().dropna()
    table = table.sample(min(len(table), max_rows), random_state=0)
    y = table.pop(TARGETS[name])
    if "sequence" in table:
        table = pd.DataFrame(map(list, table["sequence"]))
    if TARGETS[name] == "label":
        y = y == y.mode()[0]
    return pd.get_dummies(table).to_numpy(float), y.to_numpy(float)


@cache
def held_out(model, name, max_rows, other_units):
    """Return held-out predictions, in the target's own unit, and their score."""
    X, y = load(name, max_rows)
    y_unit = 1e-3 if other_units else 1
    if other_units:
        X = X * 10 ** np.random.default_rng(0).uniform(-4, 4, X.shape[1])
    fold = np.arange(len(y)) % 3
    folds = [fold == i for i in range(3)]
    f = [clone(model).fit(X[~out], y[~out] * y_unit).predict(X[out]) for out in folds]
    f, y = np.hstack(f) / y_unit, np.hstack([y[out] for out in folds])
    return f, np.mean((f > 0.5) == y) if TARGETS[name] == "label" else r2_score(y, f)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning:sklearn")
@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize("model", MODELS)
def test_matches_sklearn_and_ignores_the_units(model, name):
    ours, peers = MODELS[model]
    data = name, 10**4 if model == "Ridge" else MAX_ROWS
    (raw, score), (rescaled, _) = (held_out(ours, *data, u) for u in (False, True))
    # An optimiser stops near the top, and not at it.
    assert_allclose(
        rescaled, raw, atol=raw.std() * (1e-3 if model == "tuned" else 1e-6)
    )
    theirs = [held_out(peer, *data, u)[1] for peer in peers for u in (False, True)]
    assert score > max(theirs) - 0.02
