"""Five more right solutions of hw1, to measure false alarms in the search for copies.

They are model-written, each in a style of its own, by a model that had seen the key.
Each function is one answer cell, in the order of the questions.
"""

BEGINNER = """
def histogram_density(data, edges, queries):
    counts = [0] * (len(edges) - 1)
    for x in data:
        for i in range(len(edges) - 1):
            if x >= edges[i] and x < edges[i + 1]:
                counts[i] += 1
        if x == edges[-1]:
            counts[-1] += 1
    result = []
    for q in queries:
        value = 0.0
        for i in range(len(edges) - 1):
            if q >= edges[i] and q <= edges[i + 1]:
                width = edges[i + 1] - edges[i]
                value = counts[i] / (len(data) * width)
        result.append(value)
    return np.array(result)

def histogram_risk(counts, h):
    n = 0
    for c in counts:
        n += int(c)
    first = 0
    second = 0
    for c in counts:
        c = int(c)
        first += (c / (n * h)) ** 2 * h
        second += c * (c - 1) / ((n - 1) * h)
    return first - 2 / n * second

def shifted_average(data, origin, h, m, queries):
    result = []
    for q in queries:
        total = 0
        for j in range(m):
            a = origin + j * h / m
            left = a + np.floor((q - a) / h) * h
            count = np.sum((data >= left) & (data < left + h))
            total += count / (len(data) * h)
        result.append(total / m)
    return np.array(result)

def kde_log_density(X, h, queries):
    result = []
    for q in queries:
        logs = np.zeros(len(X))
        for j in range(len(h)):
            logs += -((q[j] - X[:, j]) ** 2) / (2 * h[j] ** 2)
            logs -= np.log(np.sqrt(2 * np.pi) * h[j])
        t = np.max(logs)
        result.append(t + np.log(np.sum(np.exp(logs - t))) - np.log(len(X)))
    return np.array(result)

def kde_probability(data, h, low, high):
    total = 0
    for x in data:
        total += special.ndtr((high - x) / h) - special.ndtr((low - x) / h)
    return total / len(data)

def circular_kde(data, h, period, queries):
    result = []
    for q in queries:
        total = 0
        for l in range(-10, 11):
            t = (q % period - data % period + l * period) / h
            total += np.sum(np.exp(-t * t / 2) / np.sqrt(2 * np.pi))
        result.append(total / (len(data) * h))
    return np.array(result)

def weighted_vote(X, y, k, queries):
    classes = list(np.unique(y))
    X = X.astype(float)
    result = np.zeros((len(queries), len(classes)))
    for i in range(len(queries)):
        distances = np.sqrt(np.sum((X - queries[i]) ** 2, axis=1))
        order = np.argsort(distances)
        for j in order[:k]:
            if distances[order[0]] > 0:
                result[i][classes.index(y[j])] += 1 / distances[j]
            elif distances[j] == 0:
                result[i][classes.index(y[j])] += 1
        result[i] = result[i] / np.sum(result[i])
    return result

def loo_mistakes(X, y, bandwidths):
    result = []
    for h in bandwidths:
        wrong = 0
        for i in range(len(X)):
            others = np.delete(X, i, axis=0)
            labels = np.delete(y, i)
            t = -np.sum((others - X[i]) ** 2, axis=1) / (2 * h * h)
            best = None
            best_score = -np.inf
            for c in np.unique(y):
                score = special.logsumexp(t[labels == c])
                if score > best_score:
                    best = c
                    best_score = score
            if best != y[i]:
                wrong += 1
        result.append(wrong)
    return result
"""

CAREFUL = """
def histogram_density(data, edges, queries):
    n_bins = edges.size - 1
    data_idx = np.searchsorted(edges, data, side="right") - 1
    data_idx[data_idx == n_bins] = n_bins - 1
    counts = np.bincount(data_idx, minlength=n_bins)
    widths = np.diff(edges)
    density = counts / (data.size * widths)
    query_idx = np.searchsorted(edges, queries, side="right") - 1
    query_idx[queries == edges[-1]] = n_bins - 1
    valid = (query_idx >= 0) & (query_idx < n_bins)
    out = np.zeros(queries.shape, dtype=float)
    out[valid] = density[query_idx[valid]]
    return out

def histogram_risk(counts, h):
    c = counts.astype(np.float64)
    n = np.sum(c)
    term1 = np.sum(c**2) / (n**2 * h)
    term2 = 2.0 * np.sum(c * (c - 1.0)) / (n * (n - 1.0) * h)
    return float(term1 - term2)

def shifted_average(data, origin, h, m, queries):
    n = data.size
    estimates = np.empty((m, queries.size))
    for j in range(m):
        shift = origin + j * h / m
        data_idx = np.floor((data - shift) / h).astype(int)
        query_idx = np.floor((queries - shift) / h).astype(int)
        same_bin = query_idx[:, None] == data_idx[None, :]
        estimates[j] = same_bin.sum(axis=1) / (n * h)
    return estimates.mean(axis=0)

def kde_log_density(X, h, queries):
    n, d = X.shape
    diff = (queries[:, None, :] - X[None, :, :]) / h
    exponent = -0.5 * np.sum(diff**2, axis=-1)
    log_norm = 0.5 * d * np.log(2.0 * np.pi) + np.sum(np.log(h))
    return special.logsumexp(exponent, axis=1) - np.log(n) - log_norm

def kde_probability(data, h, low, high):
    upper = special.ndtr((high - data) / h)
    lower = special.ndtr((low - data) / h)
    return float(np.mean(upper - lower))

def circular_kde(data, h, period, queries):
    diff = np.mod(queries[:, None] - data[None, :], period)
    total = np.zeros(diff.shape)
    for wrap in range(-6, 7):
        z = (diff + wrap * period) / h
        total += np.exp(-0.5 * z**2)
    return total.sum(axis=1) / (data.size * h * np.sqrt(2.0 * np.pi))

def weighted_vote(X, y, k, queries):
    X = np.asarray(X, dtype=float)
    queries = np.asarray(queries, dtype=float)
    classes, y_idx = np.unique(y, return_inverse=True)
    out = np.zeros((queries.shape[0], classes.size))
    for i, query in enumerate(queries):
        dist = np.linalg.norm(X - query, axis=1)
        idx = np.argsort(dist)[:k]
        d = dist[idx]
        if np.any(d == 0):
            weights = (d == 0).astype(float)
        else:
            weights = 1.0 / d
        np.add.at(out[i], y_idx[idx], weights)
    return out / out.sum(axis=1, keepdims=True)

def loo_mistakes(X, y, bandwidths):
    classes, y_idx = np.unique(y, return_inverse=True)
    sq_dist = np.sum((X[:, None, :] - X[None, :, :]) ** 2, axis=-1)
    counts = np.zeros(len(bandwidths), dtype=int)
    for b, h in enumerate(bandwidths):
        log_k = -sq_dist / (2.0 * h**2)
        np.fill_diagonal(log_k, -np.inf)
        scores = np.empty((X.shape[0], classes.size))
        for c in range(classes.size):
            scores[:, c] = special.logsumexp(log_k[:, y_idx == c], axis=1)
        counts[b] = np.count_nonzero(scores.argmax(axis=1) != y_idx)
    return counts
"""

TERSE = """
def histogram_density(data, edges, queries):
    member = lambda v: (edges[:-1] <= v[:, None]) & (
        v[:, None] < np.r_[edges[1:-1], np.nextafter(edges[-1], np.inf)]
    )
    return member(queries) @ (member(data).mean(0) / np.diff(edges))

def histogram_risk(counts, h):
    n = float(counts.sum())
    p = counts / n
    return (2 - (n + 1) * (p @ p)) / (h * (n - 1))

def shifted_average(data, origin, h, m, queries):
    a = origin + np.linspace(0, h, m, endpoint=False)[:, None, None]
    return ((data - a) // h == (queries[:, None] - a) // h).mean((0, 2)) / h

def kde_log_density(X, h, queries):
    t = -((((queries[:, None] - X) / h) ** 2 + np.log(2 * np.pi * h * h)).sum(2)) / 2
    return np.logaddexp.reduce(t, 1) - np.log(len(X))

def kde_probability(data, h, low, high):
    return np.diff(special.ndtr(np.subtract.outer([low, high], data) / h).mean(1))[0]

def circular_kde(data, h, period, queries):
    w = 2 * np.pi * np.arange(1, 2 + 2 * period // h) / period
    c = np.exp(-1j * np.outer(w, data)).mean(1) * np.exp(-((w * h) ** 2) / 2)
    return (1 + 2 * (np.exp(1j * np.outer(queries, w)) @ c).real) / period

def weighted_vote(X, y, k, queries):
    r = np.array([np.sqrt(((1.0 * X - q) ** 2).sum(1)) for q in queries])
    w = (r.argsort(1).argsort(1) < k) / (r + 1e-250)
    v = w @ (y[:, None] == np.unique(y))
    return v / v.sum(1)[:, None]

def loo_mistakes(X, y, bandwidths):
    D = ((X[:, None] - X) ** 2).sum(2) + np.diag([np.inf] * len(X))
    D, c = D - D.min(1)[:, None], np.unique(y)
    Y = y[:, None] == c
    return [(c[(np.exp(-D / 2 / h / h) @ Y).argmax(1)] != y).sum() for h in bandwidths]
"""

STANDARD_LIBRARY = """
def histogram_density(data, edges, queries):
    from bisect import bisect_right
    from collections import Counter
    def locate(x):
        return min(bisect_right(edges, x), len(edges) - 1)
    tally = Counter(map(locate, data))
    def height(x):
        if not edges[0] <= x <= edges[-1]:
            return 0.0
        j = locate(x)
        return tally[j] / len(data) / (edges[j] - edges[j - 1])
    return np.array([height(x) for x in queries])

def histogram_risk(counts, h):
    from fractions import Fraction
    whole = counts.tolist()
    n, squares = sum(whole), sum(c * c for c in whole)
    exact = Fraction(squares, n * n) - Fraction(2 * (squares - n), n * (n - 1))
    return float(exact) / h

def shifted_average(data, origin, h, m, queries):
    from collections import Counter
    def fine(x):
        return int((x - origin) // (h / m))
    tally = Counter(fine(x) for x in data)
    def estimate(x):
        return sum((m - abs(i)) * tally[fine(x) + i] for i in range(1 - m, m))
    return np.array([estimate(x) for x in queries]) / (m * len(data) * h)

def kde_log_density(X, h, queries):
    import math
    constant = math.fsum(math.log(w * math.sqrt(math.tau)) for w in h)
    def at(x):
        terms = [-math.dist(x / h, row) ** 2 / 2 for row in X / h]
        top = max(terms)
        return top + math.log(math.fsum(math.exp(t - top) for t in terms) / len(terms))
    return np.array([at(x) - constant for x in queries])

def kde_probability(data, h, low, high):
    from statistics import NormalDist, fmean
    bumps = [NormalDist(float(x), h) for x in data]
    return fmean(bump.cdf(high) - bump.cdf(low) for bump in bumps)

def circular_kde(data, h, period, queries):
    import math
    def wrapped(gap):
        gap = math.remainder(gap, period)
        return sum(math.exp(-(((gap + l * period) / h) ** 2) / 2) for l in range(-4, 5))
    sums = [sum(wrapped(q - x) for x in data) for q in queries]
    return np.array(sums) / len(data) / h / math.sqrt(math.tau)

def weighted_vote(X, y, k, queries):
    import heapq, math
    def shares(query):
        pairs = ((math.dist(query, row), c) for row, c in zip(X.tolist(), y))
        near = heapq.nsmallest(k, pairs)
        votes = [(1, c) for r, c in near if r == 0] or [(1 / r, c) for r, c in near]
        total = sum(v for v, _ in votes)
        return [sum(v for v, c in votes if c == one) / total for one in sorted(set(y))]
    return np.array([shares(query) for query in queries.tolist()])

def loo_mistakes(X, y, bandwidths):
    import math
    from collections import defaultdict
    rows = X.tolist()
    def guess(i, h):
        gaps = {j: math.dist(rows[i], row) ** 2 for j, row in enumerate(rows) if j != i}
        least, scores = min(gaps.values()), defaultdict(float)
        for j, gap in gaps.items():
            scores[y[j]] += math.exp((least - gap) / (2 * h * h))
        return max(scores, key=scores.get)
    return [sum(guess(i, h) != c for i, c in enumerate(y)) for h in bandwidths]
"""

SCIPY = """
def histogram_density(data, edges, queries):
    inner = edges[1:-1]
    counts = np.bincount(np.digitize(data, inner), minlength=len(edges) - 1)
    p = counts / counts.sum() / (edges[1:] - edges[:-1])
    answer = p[np.digitize(queries, inner)]
    answer[(queries < edges.min()) | (queries > edges.max())] = 0
    return answer

def histogram_risk(counts, h):
    counts = counts * 1.0
    n = counts.sum()
    p_hat = counts / (n * h)
    p_loo = (counts - 1) / ((n - 1) * h)
    return h * np.dot(p_hat, p_hat) - 2 / n * np.dot(counts, p_loo)

def shifted_average(data, origin, h, m, queries):
    ordered = np.sort(data)
    histograms = []
    for i in range(m):
        left = queries - (queries - origin - i * h / m) % h
        counts = ordered.searchsorted(left + h) - ordered.searchsorted(left)
        histograms.append(counts / len(data) / h)
    return np.mean(histograms, axis=0)

def kde_log_density(X, h, queries):
    from scipy.spatial.distance import cdist
    D2 = cdist(queries / h, X / h, "sqeuclidean")
    log_c = -np.log(h).sum() - X.shape[1] * np.log(2 * np.pi) / 2
    return log_c + special.logsumexp(-D2 / 2, axis=1, b=1 / X.shape[0])

def kde_probability(data, h, low, high):
    def cdf(t):
        return special.ndtr((t - data) / h).mean()
    return cdf(high) - cdf(low)

def circular_kde(data, h, period, queries):
    from scipy.spatial.distance import cdist
    copies = np.concatenate([data % period + l * period for l in range(-7, 8)])
    D = cdist((queries % period).reshape(-1, 1), copies.reshape(-1, 1))
    W = np.exp(-0.5 * (D / h) ** 2) / np.sqrt(2 * np.pi)
    return W.sum(axis=1) / (len(data) * h)

def weighted_vote(X, y, k, queries):
    from scipy.spatial import KDTree
    r, nearest = KDTree(X.astype(float)).query(queries.astype(float), range(1, k + 1))
    with np.errstate(divide="ignore"):
        w = 1 / r
    hits = r[:, 0] == 0
    w[hits] = r[hits] == 0
    votes = np.stack([(w * (y[nearest] == c)).sum(axis=1) for c in np.unique(y)], 1)
    return votes / votes.sum(axis=1, keepdims=True)

def loo_mistakes(X, y, bandwidths):
    from scipy.spatial.distance import pdist, squareform
    D2 = squareform(pdist(X, "sqeuclidean"))
    np.fill_diagonal(D2, np.inf)
    labels, truth = np.unique(y, return_inverse=True)
    one_hot = np.eye(len(labels))[truth]
    def errors(h):
        scores = special.softmax(-D2 / (2 * h**2), axis=1) @ one_hot
        return (scores.argmax(axis=1) != truth).sum()
    return np.array([errors(h) for h in bandwidths])
"""

AUTHORS = {
    "beginner": BEGINNER,
    "careful": CAREFUL,
    "terse": TERSE,
    "standard library": STANDARD_LIBRARY,
    "scipy": SCIPY,
}
