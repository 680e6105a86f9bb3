"""The midterm's numbers. A function returns None to have them drawn again."""

from fractions import Fraction
from math import comb
from random import Random

import numpy as np

from kernelkit_course.exams.exact import exact, gram, inverse, is_simple
from kernelkit_course.exams.source import Numbers

MINUTES_A_MARK = 1.5


def density(rng: Random) -> Numbers | None:
    X = sorted(rng.sample(range(12), 8))
    edge = rng.choice([2, 3, 4])
    counts = [sum(x < edge for x in X), sum(x >= edge for x in X)]
    heights = exact(counts) / exact([edge, 12 - edge]) / 8
    x, side, k = rng.randint(3, 8), rng.choice([3, 5]), rng.choice([3, 4, 5])
    distances = sorted(abs(point - x) for point in X)
    inside = sum(2 * r < side for r in distances)
    parzen = Fraction(inside, 8 * side)
    radius = distances[k - 1]
    nearest = Fraction(k, 8 * 2 * radius)
    if 0 in counts or heights[0] == heights[1] or distances[k] == radius:
        return None
    # At a sample point, a student could fairly ask whether it is its own neighbour.
    if x in X or not inside or parzen == nearest:
        return None
    root = rng.choice([2, 3])
    error_factor, data_factor = root**4, root**5
    q = rng.randint(3, 7)
    return locals()


def neighbours(rng: Random) -> Numbers | None:
    query = exact([rng.randint(4, 6), rng.randint(4, 6)])
    offsets = exact([[rng.randint(-3, 3), rng.randint(-4, 4)] for _ in range(5)])
    X, labels = query + offsets, rng.sample("AAABB", 5)
    squares, stretched = offsets**2 @ [1, 1], offsets**2 @ [100, 1]
    order, winner = np.argsort(squares), int(np.argmin(stretched))
    if len(set(squares)) < 5 or len(set(stretched)) < 5 or 0 in squares:
        return None
    first, after = labels[order[0]], labels[winner]
    share = Fraction(sum(labels[i] == "A" for i in order[:3]), 3)
    vote = "A" if 2 * share > 1 else "B"
    if first in (vote, after) or np.min(X) <= 0:
        return None
    percent = rng.choice([5, 10, 20])
    bayes = Fraction(percent, 100)
    bound = 2 * bayes * (1 - bayes)
    seen = 2 * percent + rng.randint(4, 7)
    return locals()


def descent(rng: Random) -> Numbers | None:
    c = rng.choice([2, 3, 4, 5])
    y = exact(rng.sample(range(-4, 6), 2))
    eta = Fraction(1, rng.choice([2, 4, 5, 10]))
    K = gram(lambda x, z: x * z + c * x**2 * z**2, [-1, 1])
    first = eta * y
    residual = y - K @ first
    second = first + eta * residual
    top, limit = 2 * c, Fraction(1, c)
    if eta >= limit or 0 in [*y, sum(y), *residual]:
        return None
    if not is_simple(second, denominator=25):
        return None
    d, n = rng.choice([4, 6, 8, 9, 10]), rng.choice([20, 50, 80])
    m = comb(d + 2, 2)
    return locals()


def ridge(rng: Random) -> Numbers | None:
    reach, lam, start = rng.choice([2, 3, 4]), rng.choice([1, 2]), rng.randint(0, 3)
    gap = rng.randint(1, reach - 1)
    X = [start, start + gap, start + gap + reach]
    y = exact([rng.randint(-9, 9) for _ in X])

    def k(x: int, z: int) -> int:
        return max(0, reach - abs(x - z))

    K = gram(k, X)
    diagonal = reach + lam
    G = inverse(K[:2, :2] + lam * exact([[1, 0], [0, 1]]))
    alpha = exact([*(G @ y[:2]), y[2] / diagonal])
    x, far = X[1] + 1, X[2] + reach + rng.randint(1, 5)
    k_x = gram(k, [x], X)[0]
    prediction = k_x @ alpha
    left_out = alpha[0] / G[0, 0]
    without = K[0, 1] * y[1] / diagonal
    if len(set(abs(y))) < 3 or left_out == without:
        return None
    if 0 in [*y, *alpha, prediction] or not is_simple(alpha, denominator=2):
        return None
    return locals()


def validity(rng: Random) -> Numbers | None:
    c, p = rng.randint(2, 5), rng.randint(3, 5)
    height, middle = rng.choice([4, 5, 6, 8]), rng.randint(1, 6)
    apart, close = [0, 3, rng.randint(6, 9)], [middle - 1, middle, middle + 1]
    K = gram(lambda x, z: max(0, height - (x - z) ** 2), close)
    linear, constant = 4 * K[0, 1], 2 * K[0, 0] + 2 * K[0, 2]
    t = linear / (2 * height)
    least = exact([1, -t, 1]) @ K @ exact([1, -t, 1])
    return locals()
