"""Support vector machines

scikit-learn-intelex is a second peer wherever it is installed.
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.preprocessing import scale

import kernelkit as kk

from ..harness import Case

PEERS = {"scikit-learn": "sklearn", "scikit-learn-intelex": "sklearnex"}


def classes(n: int, d: int = 20) -> tuple[Any, Any]:
    X, y = make_classification(n, d, n_informative=10, n_redundant=0, random_state=1)
    return scale(X), y


def friedman(n: int) -> tuple[Any, Any]:
    X, y = kk.datasets.make_friedman(n, random_state=1)
    return scale(X), y


def models(name: str, gamma: float | None, C: float) -> tuple[Any, dict[str, Any]]:
    """Ours and the peers', all at the default tolerance. No gamma means linear."""
    kernel = kk.RBF.from_gamma(gamma) if gamma else kk.Linear()
    options = {"gamma": gamma} if gamma else {"kernel": "linear"}
    peers = {
        peer: getattr(import_module(f"{package}.svm"), name)(C=C, **options)
        for peer, package in PEERS.items()
        if find_spec(package)
    }
    tube = {"epsilon": 0.1} if name == "SVR" else {}  # the peers' default
    return getattr(kk, name)(kernel, C=C, **tube), peers


def same_predictions(ours: Any, theirs: Any) -> bool:
    """Both stop at a tolerance, so a point on the boundary may fall either way."""
    if ours.dtype.kind == "f":
        return np.abs(ours - theirs).max() < 0.005 * theirs.std()
    return np.mean(ours == theirs) >= 0.995


def fit(
    work: str, name: str, data: tuple[Any, Any], gamma: float | None, C: float = 1
) -> Case:
    X, y = data
    ours, peers = models(name, gamma, C)
    return Case(
        f"{name} fit, {work}",
        f"{len(X):,} x {X.shape[1]}",
        partial(ours.fit, X, y),
        {peer: partial(model.fit, X, y) for peer, model in peers.items()},
        agree=lambda a, b: same_predictions(a.predict(X[:1000]), b.predict(X[:1000])),
    )


def predict(name: str, data: tuple[Any, Any], gamma: float, floor: float) -> Case:
    X, y = data
    ours, peers = models(name, gamma, C=1)
    Z = X + np.random.default_rng(0).normal(0, 0.3, X.shape)
    ours.fit(X, y)
    return Case(
        f"{name} predict",
        f"{len(Z):,} points, {len(ours.support_):,} support vectors",
        partial(ours.predict, Z),
        {peer: partial(model.fit(X, y).predict, Z) for peer, model in peers.items()},
        floor,
        same_predictions,
    )


def cases() -> Iterator[Case]:
    for n in (1000, 5000, 15_000):
        yield fit("RBF", "SVC", classes(n), gamma=1 / 20)
    yield fit("RBF, C = 100", "SVC", classes(3000), gamma=1 / 20, C=100)
    yield fit("RBF", "SVC", classes(2000, d=300), gamma=1 / 300)
    yield fit("RBF", "SVC", kk.datasets.make_moons(3000, 0.3, random_state=1), gamma=1)
    yield fit("linear", "SVC", classes(2000), gamma=None)
    yield fit("ten digits", "SVC", load_digits(return_X_y=True), gamma=0.001, C=10)
    for n in (2000, 8000):
        yield fit("RBF", "SVR", friedman(n), gamma=0.1, C=10)
    yield predict("SVC", classes(3000), gamma=1 / 20, floor=6)
    yield predict("SVC", classes(10_000), gamma=1 / 20, floor=6)
    yield predict("SVR", friedman(3000), gamma=0.1, floor=6)
