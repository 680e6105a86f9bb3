"""Kernels on strings, which count substrings or subsequences (lecture 12)."""

from itertools import chain, product
from numbers import Integral
from typing import Any

import numpy as np

from ..numerics.substrings import number_substrings
from ..validation import Array, Indices, column_names, positive, whole
from .algebra import Kernel
from .counting import CountingKernel, Numbering, Vocabulary
from .expansions import require_features
from .points import Points, Rows, as_instances, as_objects


class Spectrum(CountingKernel):
    """The number of pairs of equal substrings of length k, one from each string.

    Feature u is how often u occurs in the string, overlaps included. A string shorter
    than k has no features, and so a row of zeros. A list of tokens, such as words,
    is a string whose letters are the tokens. See lecture 12.

    Parameters
    ----------
    k : int, default 3
        The length of the substrings.

    Examples
    --------
    >>> Spectrum(k=2)(["GATTACA", "ATTAT"])
    array([[6., 4.],
           [4., 6.]])
    >>> Spectrum(k=2).warp(str.split)(["to be or not to be"], ["let it be or not"])
    array([[2.]])
    """

    k: int = 3

    domain = "strings"
    reason = "it is an inner product, of the counts of each substring"

    def check(self) -> None:
        whole(self.k, "k")

    def points(self, X: Any, name: str = "X") -> Points:
        return as_strings(X, name)

    def substrings(self, x: Any) -> list[Any]:
        """Return each run of k letters in the string x."""
        k = int(self.k)
        return [x[i : i + k] for i in range(len(x) - k + 1)]

    def tokens(self, X: Points, number: Numbering) -> list[Indices]:
        quickly = isinstance(X[0], str) and number_substrings(X, int(self.k), number)
        return quickly or [number(self.substrings(x)) for x in X]

    def against(self, Z: Points) -> Rows:
        rows = super().against(Z)
        return lambda X: rows(_of_the_same_kind(X, Z))

    def feature_map(self, X: Points, degree: int | None) -> Array:
        return self._dense_counts(X, Vocabulary(self.feature_names(X)))

    def feature_names(self, X: Any) -> list[Any]:
        """Return the substring that each column of ``features(X)`` counts.

        >>> Spectrum(k=2).feature_names(["ATTAT"])
        ['AT', 'TA', 'TT']
        """
        return sorted({u for x in self.points(X) for u in self.substrings(x)}, key=str)

    def latex(self, x: str, z: str) -> str:
        return rf"\sum_{{|u| = {self.k}}} \#_u({x}) \, \#_u({z})"


class Subsequence(Kernel):
    """Like `Spectrum`, but the k letters may have gaps between them, at a price.

    Feature u sums ``decay ** span`` over the ways to pick the letters of u from the
    string in order, where the span runs from the first pick to the last, both included
    (Lodhi et al. 2002). Lecture 12 derives the recursion that sums over every u.

    Parameters
    ----------
    k : int, default 2
        The number of letters picked.
    decay : float, default 0.5
        Above 0 and at most 1. Near 0 only substrings count; at 1 gaps are free.

    Examples
    --------
    >>> Subsequence(k=2, decay=0.5)(["car"], ["cat", "car"])
    array([[0.0625  , 0.140625]])
    """

    k: int = 2
    decay: float = 0.5

    domain = "strings"
    reason = "it is an inner product, of the weighted counts of each subsequence"

    def check(self) -> None:
        k = whole(self.k, "k")
        if positive(self.decay, "decay") > 1:
            raise ValueError(
                f"decay must be at most 1, or gaps would be rewarded, got {self.decay}"
            )
        if self.decay ** (2 * k) < 1e-290:
            raise ValueError(
                f"with k={k} and decay={self.decay}, even a match without gaps weighs "
                "less than a float can hold. Raise decay, or use Spectrum(k)"
            )

    def points(self, X: Any, name: str = "X") -> Points:
        return as_strings(X, name)

    def against(self, Z: Points) -> Rows:
        from ..numerics.subsequences import common_subsequences_with

        alphabet = _alphabet(Z)
        rows = common_subsequences_with(*self._job(Z, alphabet))
        return lambda X: rows(list(map(alphabet.look_up, _of_the_same_kind(X, Z))))

    def diagonal(self, X: Points) -> Array:
        from ..numerics.subsequences import own_subsequences

        return own_subsequences(*self._job(X, _alphabet(X)))

    def feature_map(self, X: Points, degree: int | None) -> Array:
        from ..numerics.subsequences import subsequence_weights

        alphabet = _alphabet(X)
        require_features(len(X), len(alphabet) ** int(self.k))
        return subsequence_weights(*self._job(X, alphabet))

    def feature_names(self, X: Any) -> list[Any]:
        """Return the subsequence that each column of ``features(X)`` weighs.

        >>> Subsequence(k=2).feature_names(["aba"])
        ['aa', 'ab', 'ba', 'bb']
        """
        X = self.points(X)
        letters: list[Any] = list(_alphabet(X).numbers)
        require_features(8, len(letters) ** int(self.k))  # a name is about 8 floats
        words = product(letters, repeat=int(self.k))
        return list(map("".join, words) if isinstance(X[0], str) else words)

    def latex(self, x: str, z: str) -> str:
        picks = rf"\sum_{{|i| = |j| = {self.k},\ {x}[i] = {z}[j]}}"
        return rf"{picks} {self.decay:g}^{{\mathrm{{span}}(i) + \mathrm{{span}}(j)}}"

    def _job(
        self, X: Points, alphabet: Vocabulary
    ) -> tuple[list[Any], int, int, float]:
        """The strings as numbers, the size of their alphabet, k and decay."""
        strings = list(map(alphabet.look_up, X))
        return strings, len(alphabet), int(self.k), float(self.decay)


def as_strings(X: Any, name: str) -> Points:
    """Return `X` as an object array of strings, or else of tuples of tokens."""
    objects = as_objects(X, name)
    is_list = [isinstance(x, list | tuple | np.ndarray) for x in objects]
    if not all(is_list) or len(column_names(X)) > 1:
        return as_instances(objects, name, str, "strings, or else lists of tokens")
    lists = (x.tolist() if isinstance(x, np.ndarray) else x for x in objects)
    strings = np.fromiter(map(tuple, lists), object)
    for kind in set(map(type, chain.from_iterable(strings))):
        if not issubclass(kind, str | Integral | tuple):
            raise TypeError(
                "this kernel compares strings, or else lists of tokens that are words, "
                f"whole numbers or tuples, but a list in {name} holds a {kind.__name__}"
            )
    return strings


def _of_the_same_kind(X: Points, Z: Points) -> Points:
    if isinstance(X[0], str) != isinstance(Z[0], str):
        raise TypeError(
            "strings cannot be compared with lists of tokens: split both, or neither"
        )
    return X


def _alphabet(X: Points) -> Vocabulary:
    return Vocabulary(sorted(set().union(*X), key=str))
