"""Solve with A + lam I for many values of lam, at a cost of n^2 each.

Lecture 6 does this with the eigendecomposition A = Q diag(mu) Q'. We stop that
computation half way, at A = Q T Q' with T tridiagonal. Adding lam I still changes only
T, and Q can take A's place in memory, where eigh would need three times as much.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, eigvalsh_tridiagonal, lapack

from ..numerics.blocks import for_each
from ..validation import Array

LAPACK_BLOCK = 64


@dataclass
class Tridiagonal:
    """A = Q T Q', with T given by its `diagonal` and the entries `beside` it."""

    Q: Array
    diagonal: Array
    beside: Array

    @classmethod
    def reduce(cls, A: Array) -> Self:
        """Overwrite `A`, which is in Fortran order. Its lower triangle is read."""
        work = LAPACK_BLOCK * len(A)
        A, diagonal, beside, tau, _ = lapack.dsytrd(A, 1, work, overwrite_a=True)
        # SciPy has no dorgtr. The Hessenberg routine reads the same reflections.
        Q, _ = lapack.dorghr(A, tau, lwork=work, overwrite_a=True)
        return cls(Q, diagonal, beside)

    def least_eigenvalue(self) -> float:
        unit = np.abs(self.diagonal).max() or 1.0  # the search squares the entries
        T = self.diagonal / unit, self.beside / unit
        return unit * eigvalsh_tridiagonal(*T, select="i", select_range=(0, 0))[0]

    def project_out(self, u: Array) -> None:
        """From now on, use P G P for G, where P = I - u u'."""
        self.Q = blas.dger(-1.0, u, u @ self.Q, a=self.Q, overwrite_a=True)

    def solve(self, Y: Array, lams: Array) -> tuple[Array, Array]:
        """For each lam, with G = (A + lam I)^-1, return G Y and the diagonal of G.

        Their shapes are (n_lams, n, n_targets) and (n_lams, n).
        """
        # T + lam I = L diag(pivots) L', where L has ones and, below them, multipliers.
        factors = [lapack.dpttrf(self.diagonal + lam, self.beside)[:2] for lam in lams]
        rotated = self.Q.T @ Y
        solved = np.hstack([lapack.dpttrs(*factor, rotated)[0] for factor in factors])
        GY = (self.Q @ solved).reshape(len(Y), len(lams), -1).transpose(1, 0, 2)

        from .loops import inverse_diagonals

        pivots, multipliers = map(np.array, zip(*factors, strict=True))

        def diagonals(some: slice) -> Array:
            return inverse_diagonals(self.Q.T, pivots[some], multipliers[some])

        groups = [slice(i, i + 5) for i in range(0, len(lams), 5)]  # each reads Q once
        return GY, np.vstack(for_each(diagonals, groups, self.Q.size))
