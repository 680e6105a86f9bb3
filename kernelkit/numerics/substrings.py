"""Number the substrings of long texts in few letters, without cutting each one out."""

from collections.abc import Callable, Iterable
from itertools import pairwise, product

import numpy as np

from ..validation import Indices


def number_substrings(
    strings: Iterable[str], k: int, number: Callable[[Iterable[str]], Indices]
) -> list[Indices] | None:
    """Return `number` of each string's substrings of length k; None if no quicker.

    DNA repeats a few substrings many times. Read as numbers in base 4, they index a
    table of all the possible ones.
    """
    text = "".join(strings)
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    occurs = np.bincount(code_points, minlength=1) > 0
    alphabet = list(map(chr, np.flatnonzero(occurs)))
    if len(alphabet) < 2 or len(alphabet) ** min(k, 64) > len(text) / 4:
        return None
    digits, n = (np.cumsum(occurs) - 1).take(code_points), len(text) - k + 1
    codes = digits[:n].copy()
    for offset in range(1, k):
        codes *= len(alphabet)
        codes += digits[offset : offset + n]
    numbers = number(map("".join, product(alphabet, repeat=k)))[codes]
    starts = np.cumsum([0, *map(len, strings)]).tolist()
    return [numbers[a : max(a, b - k + 1)] for a, b in pairwise(starts)]
