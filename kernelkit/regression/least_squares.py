"""Solve the primal ridge problem from rows that arrive a block at a time.

The weights solve the normal equations (Phi' Phi + lam I) w = Phi' y. Both sides are
sums over points, so all of Phi is never needed at once. But forming Phi' Phi squares
the condition number. Where that would cost too many digits, a second pass takes the
QR factorisation of Phi instead.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, lstsq, qr

from ..numerics.blocks import LARGE_JOB_ENTRIES, for_each, thread_count
from ..validation import Array
from .factorisation import rounding_share

MAX_CONDITION = 1e10  # of the normal equations: at least six digits of w survive
ROWS_PER_FEATURE = 4  # blocks are tall, so that Phi' Phi runs at full speed
MAX_PRODUCTS = 8  # of the largest size, in memory at once


class Batch(NamedTuple):
    """Some rows of the problem, with features `Phi - origin` and row factors `s`."""

    Phi: Array
    origin: Array
    Y: Array
    s: Array | None
    has_intercept: bool

    def block(self, rows: slice) -> Array:
        """Return rows of s [1, Phi - origin, Y]; without an intercept, 0 for 1."""
        m, Y = len(self.origin), self.Y[rows]
        block = np.empty((len(Y), 1 + m + Y.shape[1]))
        block[:, 0], block[:, m + 1 :] = self.has_intercept, Y
        np.subtract(self.Phi[rows], self.origin, out=block[:, 1 : m + 1])
        if self.s is not None:
            block *= self.s[rows, None]
        return block

    def spans(self) -> list[slice]:
        """Cut the rows into blocks that are tall, yet enough to share among cores."""
        n, m = self.Phi.shape
        count = max(n // (ROWS_PER_FEATURE * m), min(thread_count(), MAX_PRODUCTS))
        step = -(-n // min(count, 2 * n * m // LARGE_JOB_ENTRIES + 1))
        return [slice(start, start + step) for start in range(0, n, step)]

    def products(self) -> Array:
        """Return B'B, for the block B of all the rows."""

        def product(rows: slice) -> Array:
            block = self.block(rows)
            return block.T @ block

        return reduce(iadd, for_each(product, self.spans(), self.Phi.size))


def solve_primal(
    batches: Callable[[], Iterable[Batch]], m: int, lam: float
) -> tuple[Array, Array]:
    """Return w, shape (m, n_targets), and b, shape (n_targets,)."""
    with np.errstate(over="ignore", invalid="ignore"):
        G = reduce(iadd, map(Batch.products, batches()))
    if not np.isfinite(G).all():
        raise ValueError("the squares of the features or of y overflow: rescale them")
    means = G[0, 1:] / (G[0, 0] or 1.0)
    w = _by_normal_equations(G, means, m, lam)
    if w is None:
        blocks = (batch.block(rows) for batch in batches() for rows in batch.spans())
        w = _by_qr(blocks, m, lam, has_intercept=G[0, 0] > 0)
    return w, means[m:] - means[:m] @ w


def _by_normal_equations(G: Array, means: Array, m: int, lam: float) -> Array | None:
    """Return None if the equations are too ill-conditioned to trust."""
    centred = G[1 : m + 1, 1:] - np.outer(G[0, 1 : m + 1], means)
    A, right = centred[:, :m], centred[:, m:]
    A[np.diag_indices(m)] += lam
    # A feature's unit has no bearing on accuracy, so measure the condition without it.
    size = np.sqrt(G.diagonal()[1 : m + 1] + lam)[:, None]
    if not size.all():
        return None
    A /= size
    A /= size.T
    L, failed = lapack.dpotrf(A, lower=True)
    norm = max(np.linalg.norm(A, 1), 1.0)
    if failed or lapack.dpocon(L, norm, uplo="L")[0] < 1 / MAX_CONDITION:
        return None
    return lapack.dpotrs(L, right / size, lower=True)[0] / size


def _by_qr(blocks: Iterable[Array], m: int, lam: float, has_intercept: bool) -> Array:
    R, n = None, 0
    for block in blocks:
        block = block if has_intercept else block[:, 1:]
        stacked = block if R is None else np.vstack([R, block])
        R, n = qr(stacked, mode="raw", check_finite=False)[1], n + len(block)
    assert R is not None
    if has_intercept:  # the other columns have been made orthogonal to the ones
        R = R[1:, 1:]
    # The penalty is the squared error of m more points, with features sqrt(lam) I.
    R = np.vstack([R, np.sqrt(lam) * np.eye(m, R.shape[1])])
    A, right = R[:, :m], R[:, m:]
    size = np.linalg.norm(A, axis=0)
    size[size == 0] = 1
    cutoff = rounding_share(m + int(np.sqrt(n)))
    w, _, rank, _ = lstsq(A / size, right, cutoff)
    if rank < m:
        # The shortest w is found in the features' own units, unless that loses a
        # small feature to rounding.
        shortest, _, unscaled_rank, _ = lstsq(A, right, cutoff)
        if unscaled_rank == rank:
            return shortest
    return w / size[:, None]
