import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelkit.density.windows import WINDOWS
from kernelkit.numerics import window_grid, window_sums

rng = np.random.default_rng(0)
x_i, w_i, h = rng.random((60, 2)), rng.dirichlet(np.ones(60)), np.array([0.2, 0.3])
axes = [np.linspace(0, 1, 9), np.linspace(-0.2, 1, 7)]
nodes = np.array(list(itertools.product(*axes)))
every_window = pytest.mark.parametrize("window", ["gaussian", "biweight"])
any_images = pytest.mark.parametrize(
    "images", [[[], []], [[(-1, 0.0)], [(1, -1.0), (1, 1.0)]]]
)


def plain(W, images):
    total = 0
    for image in itertools.product(*([(1, 0), *each] for each in images)):
        sign, shift = np.transpose(image)
        u = ((sign * nodes + shift)[:, None] - x_i) / h
        total += (W.pdf(u) / h).prod(axis=2) @ w_i
    return total


@every_window
@any_images
@pytest.mark.parametrize("many_terms", [0, np.inf], ids=["compiled", "NumPy"])
def test_the_sum_is_the_plain_one(window, images, many_terms, monkeypatch):
    monkeypatch.setattr(window_sums, "MANY_TERMS", many_terms)
    monkeypatch.setattr(window_sums, "POINTS_AT_A_TIME", 25)
    W = WINDOWS[window]
    log_sums = window_sums.log_window_sum(W, nodes, x_i, h, w_i, images)
    assert_allclose(np.exp(log_sums), plain(W, images), rtol=1e-11)


@every_window
@any_images
@pytest.mark.parametrize(("cost", "error"), [(0, 3e-3), (np.inf, 1e-12)])
def test_the_grid_is_the_plain_sum(window, images, cost, error, monkeypatch):
    monkeypatch.setattr(window_grid, "COST_OF_LATTICE_NODE", cost)
    monkeypatch.setattr(window_grid, "ALWAYS_EXACT", 0)
    W = WINDOWS[window]
    found = window_grid.window_sum_on_grid(W, axes, x_i, h, w_i, images)
    assert_allclose(found.ravel(), plain(W, images), atol=error * found.max())
