"""The kernel on strings that allows gaps.

Over a small alphabet such as DNA's, the features are few enough to write down. If not,
a recursion compares two strings in k |x| |z| steps, and never lists a subsequence.
"""

import math
from itertools import groupby, product
from typing import Any

import numpy as np

from ..numerics.blocks import for_blocks, map_blocks
from ..validation import Array, positive, whole
from .base import Kernel
from .counting import Vocabulary, as_instances, require_features, starts_of
from .points import Points, Rows

FEW_WORDS = 8192  # up to this many features may be cheaper than the recursion
MAX_FLOATS = 2**27  # a gigabyte of them
BATCH = 64  # strings that go through the recursion side by side
PADDING = -2  # matches no letter, not even an unseen one


class Subsequence(Kernel):
    """Like `Spectrum`, but the k letters may have gaps between them, at a price.

    Feature u sums ``decay ** span`` over the ways to pick the letters of u from the
    string in order, where the span runs from the first pick to the last, both included
    (Lodhi et al. 2002).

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
        return as_instances(X, name, str, "strings")

    def against(self, Z: Points) -> Rows:
        alphabet = _alphabet(Z)
        if self._features_are_cheaper(Z, alphabet):
            Phi_Z = self._weigh(Z, alphabet)
            return lambda X: map_blocks(
                lambda some: self._weigh(some, alphabet) @ Phi_Z.T, X, Phi_Z.shape[1]
            )
        return self._by_recursion(Z, alphabet)

    def diagonal(self, X: Points) -> Array:
        from .loops import match_subsequences

        alphabet = _alphabet(X)
        if self._features_are_cheaper(X, alphabet):
            return np.square(self._weigh(X, alphabet)).sum(axis=1)
        k, decay = int(self.k), float(self.decay)
        return np.array(
            [
                match_subsequences(x, x.reshape(-1, 1), k, decay)[0]
                if k <= len(x)
                else 0.0
                for x in map(alphabet.look_up, X)
            ]
        )

    def feature_map(self, X: Points, degree: int | None) -> Array:
        return self._weigh(X, _alphabet(X))

    def feature_names(self, X: Any) -> list[str]:
        """Return the subsequence that each column of ``features(X)`` weighs.

        >>> Subsequence(k=2).feature_names(["aba"])
        ['aa', 'ab', 'ba', 'bb']
        """
        letters = list(map(str, _alphabet(self.points(X)).numbers))
        require_features(8, len(letters) ** int(self.k))  # a name is about 8 floats
        return list(map("".join, product(letters, repeat=int(self.k))))

    def latex(self, x: str, z: str) -> str:
        picks = rf"\sum_{{|i| = |j| = {self.k},\ {x}[i] = {z}[j]}}"
        return rf"{picks} {self.decay:g}^{{\mathrm{{span}}(i) + \mathrm{{span}}(j)}}"

    def _features_are_cheaper(self, Z: Points, alphabet: Vocabulary) -> bool:
        mean_length = sum(map(len, Z)) / len(Z)
        budget = min(FEW_WORDS, self.k * mean_length**2, MAX_FLOATS / len(Z))
        size = len(alphabet.numbers)
        return size > 1 and self.k * math.log2(size) <= math.log2(budget)

    def _weigh(self, X: Points, alphabet: Vocabulary) -> Array:
        from .loops import weigh_subsequences

        k, size = int(self.k), len(alphabet.numbers)
        require_features(len(X), size**k)
        F = np.zeros((len(X), size**k))
        letters, starts = alphabet.look_up("".join(X)), starts_of(map(len, X))
        n_prefixes = sum(size**level for level in range(k))
        weigh_subsequences(letters, starts, size, n_prefixes, float(self.decay), F)
        return F

    def _by_recursion(self, Z: Points, alphabet: Vocabulary) -> Rows:
        from .loops import match_subsequences

        k, decay = int(self.k), float(self.decay)
        batches = _batches(Z, alphabet, shortest=k)
        steps_a_letter = k * sum(letters.size for _, letters in batches)

        def rows(X: Points) -> Array:
            K = np.zeros((len(X), len(Z)))

            def fill(some: slice) -> None:
                for row, x in zip(K[some], map(alphabet.look_up, X[some]), strict=True):
                    for members, letters in batches:
                        row[members] = match_subsequences(x, letters, k, decay)

            for_blocks(fill, len(X), steps_a_letter * max(map(len, X)))
            return K

        return rows


def _alphabet(X: Points) -> Vocabulary:
    alphabet = Vocabulary()
    alphabet.add(sorted(set("".join(X))))
    return alphabet


def _batches(Z: Points, alphabet: Vocabulary, shortest: int) -> list[tuple[Any, Any]]:
    """Group strings of like length: their places in Z, and their letters as columns."""
    by_length = sorted((len(z), j) for j, z in enumerate(Z) if len(z) >= shortest)
    batches = []
    for _, group in groupby(by_length, key=lambda pair: pair[0].bit_length()):
        places = np.array([j for _, j in group])
        for members in np.split(places, range(BATCH, len(places), BATCH)):
            letters = np.full((len(Z[members[-1]]), len(members)), PADDING, np.intp)
            for column, z in zip(letters.T, Z[members], strict=True):
                column[: len(z)] = alphabet.look_up(z)
            batches.append((members, letters))
    return batches
