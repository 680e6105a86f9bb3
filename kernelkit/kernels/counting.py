"""Kernels whose features count tokens: substrings, items, or patterns in a graph.

There may be more possible tokens than atoms in the world, but only those that occur
matter. We give each token of Z a number; any other token matches nothing in Z.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from ..numerics.blocks import for_each, row_blocks
from ..validation import Array, Indices, require_memory
from .base import Kernel
from .expansions import USE_THE_KERNEL
from .gram import allocate_matrix, finite
from .points import Points, Rows, as_objects

UNSEEN = -1
# A token found in this share of the points is cheaper in a dense matrix product.
COMMON_SHARE = 0.15
EXACT_IN_FLOAT32 = 2**24  # whole numbers up to this, which it multiplies twice as fast
GRAM_ROWS = 96  # at a time: each block reads all of the dense counts

Numbering = Callable[[Iterable[Hashable]], Indices]


class Bags(NamedTuple):
    """Point i holds the numbers ``tokens[starts[i]:starts[i + 1]]``."""

    tokens: Indices
    starts: Indices


class Vocabulary:
    """Numbers tokens 0, 1, 2, ... in order of first appearance."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = defaultdict(count().__next__)

    def add(self, tokens: Iterable[Hashable]) -> Indices:
        """Return the tokens' numbers, giving new tokens new ones."""
        return np.fromiter(map(self.numbers.__getitem__, tokens), np.intp)

    def look_up(self, tokens: Iterable[Hashable]) -> Indices:
        """Return the tokens' numbers, and UNSEEN for new tokens."""
        return np.fromiter(map(self.numbers.get, tokens, repeat(UNSEEN)), np.intp)


class Index:
    """The tokens of Z, arranged so that other points' matches are quick to count."""

    def __init__(self, bags: Bags, n_tokens: int) -> None:
        from .loops import count_common, invert

        self.bags, self.sizes = bags, np.diff(bags.starts)
        self._rare = first, _, _ = invert(*bags, n_tokens)
        is_common = np.diff(first) > COMMON_SHARE * len(self.sizes)
        self._column = np.where(is_common, np.cumsum(is_common) - 1, UNSEEN)
        everyone, n_common = np.arange(len(self.sizes)), np.count_nonzero(is_common)
        common = count_common(*bags, everyone, self._column, n_common)
        self._largest = common.max(initial=0)
        dtype = np.float32 if self._largest <= EXACT_IN_FLOAT32 else float
        self._common = np.ascontiguousarray(common.T, dtype)

    def count_matches(self, bags: Bags, which: Indices, K: Array) -> None:
        """Set K[i, j] to the pairs of equal tokens in bag ``which[i]`` and Z[j]."""
        from .loops import add_rare_matches, count_common

        n_common = len(self._common)
        for some in row_blocks(len(which), n_common, GRAM_ROWS):
            common = count_common(*bags, which[some], self._column, n_common)
            if common.sum(axis=1).max() * self._largest <= EXACT_IN_FLOAT32:
                common = common.astype(np.float32)
            K[some] = common @ self._common
        add_rare_matches(*bags, which, self._column, *self._rare, K)


class CountingKernel(Kernel):
    """The kernel sum_u count(u, x) count(u, z). A subclass writes `bags`."""

    by_tiles = False

    def bags(self, X: Points, number: Numbering) -> Bags:
        """Return the tokens of each point, as `number` numbers them."""
        raise NotImplementedError

    def adjust(self, K: Array, sizes_of_X: Indices, sizes_of_Z: Indices) -> None:
        """Turn the numbers of matches into the kernel's values, in place."""

    def __call__(self, X: Any, Z: Any = None) -> Array:
        if Z is not None:
            return super().__call__(X, Z)
        X = self.points(X)
        K, index, everyone = (
            allocate_matrix(len(X), len(X)),
            self._index(X)[0],
            np.arange(len(X)),
        )

        def fill(rows: slice) -> None:  # counts are exact, so K needs no mirroring
            index.count_matches(index.bags, everyone[rows], K[rows])
            self.adjust(K[rows], index.sizes[rows], index.sizes)

        with np.errstate(over="ignore"):
            for_each(fill, row_blocks(len(X), len(X), GRAM_ROWS), K.size)
        finite(self, K.diagonal())  # no entry is larger
        return K

    def against(self, Z: Points) -> Rows:
        index, vocabulary = self._index(Z)
        # Holding each z keeps it alive, so that no other object can be given its id.
        known = {id(z): (j, z) for j, z in enumerate(Z)}

        def rows(X: Points) -> Array:
            if all(id(x) in known for x in X):  # points of Z need no second reading
                bags, which = index.bags, np.array([known[id(x)][0] for x in X])
            else:
                bags, which = self.bags(X, vocabulary.look_up), np.arange(len(X))
            K = np.empty((len(X), len(Z)))
            index.count_matches(bags, which, K)
            self.adjust(K, bags.starts[which + 1] - bags.starts[which], index.sizes)
            return K

        return rows

    def diagonal(self, X: Points) -> Array:
        from .loops import invert

        vocabulary = Vocabulary()
        bags = self.bags(X, vocabulary.add)
        _, holder, times = invert(*bags, len(vocabulary.numbers))
        return np.bincount(holder, times**2, len(X)).astype(float)

    def feature_map(self, X: Points, degree: int | None) -> Array:
        from .loops import count_common

        vocabulary = Vocabulary()
        bags, m = self.bags(X, vocabulary.add), len(vocabulary.numbers)
        require_features(len(X), m)
        return count_common(*bags, np.arange(len(X)), np.arange(m), m)

    def _index(self, Z: Points) -> tuple[Index, Vocabulary]:
        vocabulary = Vocabulary()
        bags = self.bags(Z, vocabulary.add)
        return Index(bags, len(vocabulary.numbers)), vocabulary


def as_instances(X: Any, name: str, kind: type, what: str, advice: str = "") -> Points:
    """Return `X` as an object array, shape (n,), if each point is of this `kind`."""
    objects = as_objects(X, name)
    if not all(issubclass(found, kind) for found in set(map(type, objects))):
        i, x = next((i, x) for i, x in enumerate(objects) if not isinstance(x, kind))
        raise TypeError(
            f"this kernel compares {what}, but {name}[{i}] is {x!r:.40} "
            f"({type(x).__name__}){advice}"
        )
    return objects


def starts_of(sizes: Iterable[int]) -> Indices:
    """Return where each piece starts when they are laid end to end, then the end."""
    return np.cumsum([0, *sizes], dtype=np.intp)


def require_features(n: int, m: int) -> None:
    """Refuse an (n, m) matrix of features that cannot fit in memory."""
    m = min(m, 10**30)  # a count can be too large for a float
    require_memory(n * m, f"a map of {n:,} points to {m:.3g} features", USE_THE_KERNEL)
