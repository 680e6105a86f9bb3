"""The mock exam's numbers. A function returns None to have them drawn again."""

from fractions import Fraction
from random import Random

from kernelkit_course.exams.exact import exact, gram, is_simple
from kernelkit_course.exams.source import Numbers

MINUTES_A_MARK = 1.5


def windows(rng: Random) -> Numbers | None:
    X, y = exact(sorted(rng.sample(range(10), 4))), exact(rng.sample(range(1, 10), 4))
    a, x = rng.choice([3, 4]), rng.randint(2, 7)
    weights = exact([max(0, 1 - abs(x - point) / a) for point in X])
    if sum(weights > 0) != 3:
        return None
    total, weighted = sum(weights), weights @ y
    density, average = total / (4 * a), weighted / total
    return locals() if is_simple(average, denominator=3) else None


def penalties(rng: Random) -> Numbers | None:
    X, y = exact(sorted(rng.sample(range(7), 3))), exact(rng.sample(range(10), 3))
    lam, s = rng.randint(1, 6), rng.choice([2, 3, 10])
    x_mean, y_mean = sum(X) / 3, sum(y) / 3
    xy, xx = (X - x_mean) @ (y - y_mean), (X - x_mean) @ (X - x_mean)
    w = xy / (xx + lam)
    b = y_mean - w * x_mean
    if xy <= 0 or not is_simple(x_mean, y_mean, denominator=1):
        return None
    return locals() if is_simple(w, denominator=5) else None


def algebra(rng: Random) -> Numbers | None:
    x, z = (sorted(rng.sample(range(1, 8), size)) for size in (4, 5))
    common = len(set(x) & set(z))
    subsets, jaccard = 2**common, Fraction(common, len({*x, *z}))
    c, u = rng.randint(2, 5), rng.choice([1, 2])
    K = gram(lambda x, z: (x * z - c) ** 2, [0, u])
    form = exact([1, -1]) @ K @ exact([1, -1])
    return locals() if form < 0 and common < 4 else None


def hinge(rng: Random) -> Numbers | None:
    X, y = exact(sorted(rng.sample(range(-3, 5), 4))), exact([-1, 1, -1, 1])
    w, b, C = Fraction(1, 2), Fraction(rng.choice([-2, -1, 1]), 2), rng.choice([1, 2])
    margins = y * (w * X + b)
    losses = exact([max(0, 1 - margin) for margin in margins])
    primal = w**2 / 2 + C * sum(losses)
    alpha = exact([0, C, C, 0])
    v = (alpha * y) @ X
    dual = sum(alpha) - v**2 / 2
    mistakes = sum(margins < 0)
    if 0 in margins or dual <= 0 or max(margins) <= 1:
        return None
    return locals()


def two_samples(rng: Random) -> Numbers | None:
    X, Z = (sorted(rng.choices("ABC", k=4)) for _ in range(2))
    within = [gram(lambda x, z: x == z, sample).sum() - 4 for sample in (X, Z)]
    between = gram(lambda x, z: x == z, X, Z).sum()
    T = sum(within) / 12 - 2 * between / 16
    splits, larger = rng.choice([99, 199]), rng.choice([11, 14, 19, 24])
    p = Fraction(1 + larger, 1 + splits)
    return locals() if T > 0 and between else None


def priors(rng: Random) -> Numbers | None:
    a, b = rng.sample(range(2, 6), 2)
    x, z = sorted(rng.sample(range(1, 6), 2))
    K = gram(lambda x, z: a * x * z + b, [x, z])
    spread = exact([1, -1]) @ K @ exact([1, -1])
    return locals()
