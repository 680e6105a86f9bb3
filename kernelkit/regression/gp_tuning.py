"""Choose a Gaussian process's prior by its marginal likelihood, as in lecture 14.

We climb in the logarithms of the hyperparameters, which keeps them positive. A climb
finds the top of the hill that it starts on. So besides the values given, we start from
those of a coarse search, if the given ones do not suit the data, and from any random
restarts asked for.
"""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from ..estimator import warn
from ..kernels import Kernel
from ..validation import Array
from .gp_likelihood import Readings, likelihood_and_gradient, rescale
from .gp_starts import Options, is_aliased, options_for, search

MAX_STEPS = 500
MAX_MOVE = 60.0  # in a logarithm: far enough for any unit, and well short of overflow

Free = dict[str, int]  # how many numbers to tune in each; 1 scales a whole list at once


class Optimum(NamedTuple):
    """Where a climb ended."""

    kernel: Kernel
    noise: float
    mean: float
    likelihood: float
    was_still_rising: bool


def starting_points(
    k: Kernel,
    noise: float | None,
    data: Readings,
    free: Free,
    n_restarts: int,
    rng: np.random.Generator,
) -> list[tuple[Kernel, float]]:
    """Return kernels and noises to climb from. A `noise` of None was left to us."""
    options, given = options_for(k, data, free), k.hyperparameters()
    suits = all(option.can_start_at(given[name]) for name, option in options.items())
    if "noise" in free:
        usual = Options([1e-3 * data.variance, data.variance])
        suits &= noise is not None and usual.can_start_at(noise / data.weights.mean())
    starts = [] if noise is None else [(k, noise)]
    noise = None if "noise" in free else noise
    sample = data.sample() if n_restarts or not (suits and starts) else data
    if not (suits and starts):
        starts.append(search(k, noise, options, sample))
    periods = [name for name in options if name.endswith("period")]
    if periods:  # a peak that is slightly off can lose the search, yet win the climb
        at_peaks = options | {
            name: Options(options[name].values[:1]) for name in periods
        }
        starts.append(search(k, noise, at_peaks, sample))
    for _ in range(n_restarts):
        drawn = {name: given[name] for name in free if name in given}
        drawn |= {n: o.values[rng.integers(len(o.values))] for n, o in options.items()}
        for name in [name for name in drawn if name not in periods]:
            drawn[name] = rescale(drawn[name], rng.lognormal(size=free[name]))
        starts.append(search(copy(k).set_params(**drawn), noise, {}, sample))
    return list(dict.fromkeys(starts))  # no need to climb twice from one place


def tune(starts: list[tuple[Kernel, float]], data: Readings, free: Free) -> Optimum:
    """Climb from each start, and return the highest optimum."""
    best = max(
        (_climb(k, noise, data, free) for k, noise in starts),
        key=lambda top: (not is_aliased(top.kernel, data.X), top.likelihood),
    )
    if best.was_still_rising:
        warn(
            f"the marginal likelihood was still rising after {MAX_STEPS} steps. Start "
            "again from kernel_ and noise_, or fix some hyperparameters",
            ConvergenceWarning,
        )
    return best


def _climb(k: Kernel, noise: float, data: Readings, free: Free) -> Optimum:
    start = k.hyperparameters() | {"noise": noise}
    ends = np.cumsum([0, *free.values()])
    best = Optimum(k, noise, 0.0, -np.inf, False)
    at_start = np.inf
    # The part of the likelihood that the unit of y sets must not sway when we stop.
    of_unit = len(data.y) / 2 * np.log(data.variance)

    def loss(theta: Array) -> tuple[float, Array]:
        """`theta` holds the logarithm of how far each number has been scaled."""
        nonlocal best, at_start
        try:
            if np.abs(theta).max(initial=0) > MAX_MOVE:
                raise ValueError("too far")
            values: dict[str, Any] = {"noise": noise}
            for name, i, j in zip(free, ends, ends[1:], strict=False):
                values[name] = rescale(start[name], np.exp(theta[i:j]))
            new_noise, new_k = values.pop("noise"), copy(k).set_params(**values)
            value, slopes, mean = likelihood_and_gradient(new_k, new_noise, data, free)
        except ValueError:  # a step into overflow: look worse, so that it backs off
            if at_start == np.inf:
                raise
            worst = -at_start - of_unit
            return worst + abs(worst) + 1, np.zeros_like(theta)
        at_start = value if at_start == np.inf else at_start
        if value > best.likelihood:
            best = Optimum(new_k, new_noise, mean, value, False)
        return -value - of_unit, -np.hstack([[], *(slopes[name] for name in free)])

    status, theta = 0, np.zeros(ends[-1])
    if free:
        options = {"maxiter": MAX_STEPS, "maxcor": 30, "ftol": 1e-9}
        status = minimize(
            loss, theta, jac=True, method="L-BFGS-B", options=options
        ).status
    else:
        loss(theta)
    return best._replace(was_still_rising=status == 1)
