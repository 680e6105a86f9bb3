"""Prove a kernel by its construction, or search for points that refute it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone

from ..kernels import as_kernel
from ..kernels.points import Points
from ..numerics.definiteness import is_symmetric, lowest_eigenpair
from ..validation import Array, Seed, as_generator, whole
from .layouts import Box
from .referee import PLAIN_FAULT, Counterexample, Referee
from .report import MercerReport
from .trials import Rounds, draws_from, layouts_in, subsets_of
from .whole_numbers import on_whole_numbers

MAX_DIM = 1000
SUSPECTS_A_ROUND = 8


def check_mercer(
    k: Any,
    X: Any = None,
    dim: int = 1,
    random_state: Seed = None,
    *,
    domain: tuple[Any, Any] | None = None,
    sampler: Callable[[np.random.Generator, int], Any] | None = None,
    conditional: bool = False,
) -> MercerReport:
    """Ask whether `k` meets Mercer's condition (lecture 9).

    It does if it is symmetric and, for all points x_i and all numbers c_i,

        c'Kc = sum_ij c_i c_j k(x_i, x_j) >= 0.

    A kernel built by the rules is "proved". For any other, we try points in many
    layouts and at many scales. The verdict is then "refuted", with a small
    counterexample, or "unrefuted": no amount of sampling is a proof.

    Parameters
    ----------
    k : Kernel or function of two points
    X : points, optional
        Look only among these. They may be strings, sets or graphs. A list of whole
        numbers reaches a function as Python ints, unless it needs vectors.
    dim : int, default 1
        The dimension to search in, if there is no `X` or `sampler`. A function can
        be valid on a line and fail in a plane.
    random_state : int or Generator, optional
    domain : (low, high), optional
        Keep to low < x < high. Each is a number, perhaps infinite, or `dim` of them.
    sampler : callable, optional
        ``sampler(rng, n)`` returns n points of any kind, drawn with a NumPy generator.
    conditional : bool, default False
        Ask for c'Kc >= 0 only when c sums to 0: conditional positive definiteness.

    Returns
    -------
    MercerReport
        With ``verdict`` and, if refuted, ``points``, ``coefficients`` and ``value``.

    Examples
    --------
    >>> check_mercer(lambda x, z: (x @ z - 1) ** 2, X=[0, 1])
    Refuted: not a kernel, because c'Kc = -1 < 0 on these 2 points.
      i  x_i  c_i  k(x_i, x_1)  k(x_i, x_2)
      1    0    1            1            1
      2    1   -1            1            0
    >>> check_mercer(min, domain=(0, np.inf), random_state=0).verdict
    'unrefuted'
    """
    kernel, rng = clone(as_kernel(k)), as_generator(random_state)
    if sum(option is not None for option in (X, domain, sampler)) > 1:
        raise ValueError("X, domain and sampler each say where to look: give only one")
    if whole(dim, "dim") > MAX_DIM:
        raise ValueError(f"dim must be at most {MAX_DIM}, got {dim}: pass X instead")
    box = Box(domain, int(dim))
    points = None if X is None else kernel.points(X)
    if kernel.is_proved:
        return MercerReport("proved", kernel, conditional)
    if issparse(points):
        raise TypeError("a counterexample is shown in full: pass X[:1000].toarray()")

    referee = Referee(kernel, conditional, None, rng)
    if points is not None:
        referee.kernel = on_whole_numbers(kernel, X)
        rounds, place = subsets_of(points, rng), "from X"
    elif sampler is not None:
        rounds, place = draws_from(sampler, kernel, rng), "from the sampler"
    elif kernel.domain in ("vectors", "anything"):
        kernel.points(np.zeros((1, box.dim)), f"a point with dim={dim}")
        referee.box = box
        rounds, place = layouts_in(box, referee, rng), f"with dim={dim}"
    else:
        raise ValueError(f"{kernel!r} compares {kernel.domain}: give X or a sampler")

    found = _counterexample(rounds, referee)
    search = referee.account(place)
    if found is None:
        return MercerReport("unrefuted", kernel, conditional, search)
    return MercerReport("refuted", kernel, conditional, search, *found)


@np.errstate(all="ignore")
def _counterexample(rounds: Rounds, referee: Referee) -> Counterexample | None:
    """Find points, and coefficients c, with c'Kc < 0 or with K not symmetric."""
    best, best_fault, rounds_left = None, 0.0, 2
    for point_sets in rounds:
        suspects = []
        for X, K in referee.gram_matrices(point_sets):
            # Of all unit vectors c, the lowest eigenvector makes c'Kc the smallest.
            _, c = lowest_eigenpair(K, zero_sum=referee.conditional)
            rounding = referee.rounding(K)
            if c @ K @ c < -rounding or not is_symmetric(K, rounding):
                suspects.append((referee.fault(K), X, K))
        for _, X, K in sorted(suspects, key=_clearest_first)[:SUSPECTS_A_ROUND]:
            if found := referee.counterexample(X, K):
                if (fault := referee.fault(found.gram)) > 2 * best_fault:
                    best, best_fault = found, fault
                break
        # A faint counterexample is hard to check by hand, so look a little further.
        rounds_left -= best is not None
        if best_fault >= PLAIN_FAULT or rounds_left < 0:
            break
    return best


def _clearest_first(suspect: tuple[float, Points, Array]) -> tuple[float, float]:
    """Prefer a large fault and, among plain ones, points of an everyday size."""
    fault, X, _ = suspect
    decades_from_one = abs(np.log10(abs(X).max())) if X.ndim == 2 else 0
    return -min(fault, 5 * PLAIN_FAULT), decades_from_one
