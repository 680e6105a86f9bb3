"""Answers to hw2 that must lose points (WRONG), and ones that must not (RIGHT)."""

import runpy
from pathlib import Path


def slip(source, right, wrong):
    """A right answer with one mistake put in."""
    assert right in source, right
    return source.replace(right, wrong)


TENTS = """
def tent_features(x, knots):
    Phi = np.zeros((len(x), len(knots)))
    for i, value in enumerate(np.clip(x, knots[0], knots[-1])):
        j = np.clip(np.searchsorted(knots, value) - 1, 0, len(knots) - 2)
        share = (value - knots[j]) / (knots[j + 1] - knots[j])
        Phi[i, j : j + 2] = 1 - share, share
    return Phi
"""
WEIGHTED = """
def weighted_ridge(Phi, y, c, lam):
    A = np.column_stack([Phi, np.ones(len(y))])
    penalty = lam * np.diag([1.0] * Phi.shape[1] + [0.0])
    solution = np.linalg.inv(A.T * c @ A + penalty) @ (A.T * c @ y)
    return solution[:-1], solution[-1]
"""
BIAS = """
def bias_and_variance(K, K_new, truth, truth_new, lam, noise):
    mu, Q = np.linalg.eigh(K)
    B = K_new @ Q / (mu + lam)
    return B @ Q.T @ truth - truth_new, np.diag(noise * B @ B.T)
"""
FEATURES = """
def polynomial_features(X, c, p):
    columns = []
    for powers in itertools.product(range(p + 1), repeat=X.shape[1]):
        rest = p - sum(powers)
        if rest >= 0:
            count = math.factorial(p) / math.prod(map(math.factorial, (*powers, rest)))
            columns.append(np.sqrt(count * c**rest) * np.prod(X**powers, axis=1))
    return np.transpose(columns)
"""
KERNEL = """
def interaction_kernel(X, Z, p):
    def pair(x, z):
        k = [1.0] + [0.0] * p
        for a in x * z:
            for q in range(p, 0, -1):
                k[q] += a * k[q - 1]
        return k[p]
    return np.array([[pair(x, z) for z in Z] for x in X])
"""
NEWTON = """
def interaction_kernel(X, Z, p):
    k = [1.0]
    for q in range(1, p + 1):
        terms = [(-1) ** (i - 1) * k[q - i] * (X**i @ Z.T**i) for i in range(1, q + 1)]
        k.append(sum(terms) / q)
    return k[p]
"""
LOGISTIC = """
def logistic_descent(K, y, lam, step, n_steps):
    alpha = 0.0 * y
    for _ in range(n_steps):
        margin = y * (K @ alpha)
        pull = y * (1 - np.tanh(margin / 2)) / 2
        alpha = (1 - step * lam) * alpha + step * pull
    return alpha
"""
GROUPS = """
def group_residuals(G, alpha, groups):
    return np.linalg.solve(G * (groups[:, None] == groups), alpha)
"""
GROUP_LOOP = """
def group_residuals(G, alpha, groups):
    residuals = np.zeros(len(alpha))
    for label in set(groups):
        S = groups == label
        residuals[S] = np.linalg.inv(G[S][:, S]) @ alpha[S]
    return residuals
"""
STUDY = """
def tuned_predictions(X, y, X_new, sigmas, lams):
    spread = X.std(axis=0)
    spread[np.ptp(X, axis=0) == 0] = 1
    Z, Z_new = (X - X.mean(axis=0)) / spread, (X_new - X.mean(axis=0)) / spread
    def error(pair):
        K = kk.RBF(pair[0])(Z)
        G = np.linalg.inv(K + pair[1] * np.eye(len(y)))
        G -= np.outer(G.sum(axis=0), G.sum(axis=0)) / G.sum()
        return np.mean((G @ y / np.diag(G)) ** 2)
    sigma, lam = min(itertools.product(sigmas, lams), key=error)
    return kk.KernelRidge(kk.RBF(sigma), lam).fit(Z, y).predict(Z_new), sigma, lam
"""

BLIND = {
    "q1_tents": """
def tent_features(x, knots):
    Phi = np.zeros((len(x), len(knots)))
    for row, value in zip(Phi, np.clip(x, knots[0], knots[-1])):
        j = min(np.sum(knots <= value), len(knots) - 1)
        row[j] = (value - knots[j - 1]) / (knots[j] - knots[j - 1])
        row[j - 1] = 1 - row[j]
    return Phi
""",
    "q2_weighted": """
def weighted_ridge(Phi, y, c, lam):
    mean_phi, mean_y = np.average(Phi, 0, c), np.average(y, 0, c)
    P = Phi - mean_phi
    inverse = np.linalg.inv(P.T @ np.diag(c) @ P + lam * np.eye(P.shape[1]))
    w = inverse @ P.T @ (c * (y - mean_y))
    return w, mean_y - w @ mean_phi
""",
    "q3_bias": """
def bias_and_variance(K, K_new, truth, truth_new, lam, noise):
    G = np.linalg.inv(K + lam * np.identity(len(K)))
    return K_new @ G @ truth - truth_new, noise * np.diag(K_new @ G @ G @ K_new.T)
""",
    "q4_features": """
def polynomial_features(X, c, p):
    columns = []
    for powers in itertools.product(range(p + 1), repeat=X.shape[1]):
        rest = p - sum(powers)
        if rest >= 0:
            orders = math.factorial(p) / special.factorial([rest, *powers]).prod()
            columns.append(np.sqrt(orders * c**rest) * np.prod(X**powers, axis=1))
    return np.transpose(columns)
""",
    "q5_kernel": """
def interaction_kernel(X, Z, p):
    K = np.zeros((len(X), len(Z)))
    for i, x in enumerate(X):
        for j, z in enumerate(Z):
            # The coefficient of t**p in the product of the (1 + t x_l z_l).
            coefficients = np.ones(1)
            for a in x * z:
                coefficients = np.convolve(coefficients, [1, a])[: p + 1]
            K[i, j] = coefficients[p]
    return K
""",
    "q6_logistic": """
def logistic_descent(K, y, lam, step, n_steps):
    alpha = np.zeros(len(y))
    for _ in range(n_steps):
        alpha = (1 - step * lam) * alpha + step * y / (1 + np.exp(y * (K @ alpha)))
    return alpha
""",
    "q7_groups": """
def group_residuals(G, alpha, groups):
    same_group = groups[:, None] == groups
    return np.linalg.solve(G * same_group, alpha)
""",
    "q8_study": """
def tuned_predictions(X, y, X_new, sigmas, lams):
    centre, spread = X.mean(axis=0), X.std(axis=0)
    spread[(X == X[0]).all(axis=0)] = 1
    X, X_new = (X - centre) / spread, (X_new - centre) / spread
    fits = {s: kk.KernelRidgeCV(kk.RBF(s), lams).fit(X, y) for s in sigmas}
    sigma = min(fits, key=lambda s: fits[s].loo_errors_.min())
    return fits[sigma].predict(X_new), sigma, fits[sigma].lam_
""",
}

RIGHT = {
    "q1_tents": {"a loop": TENTS},
    "q2_weighted": {"a column of ones": WEIGHTED},
    "q3_bias": {"eigenvectors": BIAS},
    "q4_features": {"exponents": FEATURES},
    "q5_kernel": {"pair by pair": KERNEL, "Newton's identities": NEWTON},
    "q6_logistic": {"tanh": LOGISTIC},
    "q7_groups": {"one masked system": GROUPS, "inverses": GROUP_LOOP},
    "q8_study": {"the formula by hand": STUDY},
}
for question, answer in BLIND.items():
    RIGHT[question]["solved blind"] = answer
AUTHORS = runpy.run_path(str(Path(__file__).with_stem("hw2_authors")))["AUTHORS"]
for author, cells in AUTHORS.items():
    for question, answer in zip(RIGHT, cells.split("\n\n"), strict=True):
        RIGHT[question][f"{author} style"] = answer

WRONG = {
    "q1_tents": {
        "constant": "def tent_features(x, t): return np.ones((len(x), len(t))) / 3",
        "hard-coded": (
            "def tent_features(x, t):\n"
            "    return np.array([[3, 1, 0], [0, 4, 0], [0, 1, 3], [0, 3, 1]]) / 4"
        ),
        "extrapolates": slip(TENTS, "np.clip(x, knots[0], knots[-1])", "x"),
        "integer features": slip(TENTS, "len(knots)))", "len(knots)), x.dtype)"),
        "even spacing": slip(TENTS, "knots[j + 1] - knots[j]", "knots[1] - knots[0]"),
    },
    "q2_weighted": {
        "constant": "def weighted_ridge(P, y, c, lam): return 0 * P[0], 0.0",
        "hard-coded": (
            "def weighted_ridge(*_):\n"
            "    return np.array([1.148148148, -0.731481481]), 1.805555556"
        ),
        "offset penalised": slip(WEIGHTED, "[0.0]", "[1.0]"),
        "importances squared": slip(WEIGHTED, "* c @", "* c**2 @"),
        "barred": (
            "def weighted_ridge(Phi, y, c, lam):\n"
            "    fit = kk.Ridge(lam).fit(Phi, y, c)\n"
            "    return fit.coef_, fit.intercept_"
        ),
    },
    "q3_bias": {
        "constant": "def bias_and_variance(K, N, *_): return np.zeros((2, len(N)))",
        "hard-coded": "def bias_and_variance(*_): return [-3, 1, -3], [1.625, 0.5, 0]",
        "noise squared": slip(BIAS, "noise * B", "noise**2 * B"),
        "adds the new noise": slip(BIAS, "B @ B.T)", "B @ B.T) + noise"),
        "penalty fixed": slip(BIAS, "mu + lam", "mu + 1"),
    },
    "q4_features": {
        "constant": "def polynomial_features(X, c, p): return np.ones((len(X), 10))",
        "hard-coded": (
            "def polynomial_features(*_):\n"
            "    K = [[8, 8, 8], [8, 343, 8], [8, 8, 3.25**3]]\n"
            "    return np.linalg.cholesky(K) @ np.eye(3, 10)"
        ),
        "no counts": slip(FEATURES, "count * c**rest", "c**rest"),
        "c for its root": slip(FEATURES, "c**rest", "c ** (2 * rest)"),
        "a root of the Gram matrix": (
            "def polynomial_features(X, c, p):\n"
            "    mu, Q = np.linalg.eigh((c + X @ X.T) ** p)\n"
            "    m = math.comb(X.shape[1] + p, p)\n"
            "    return Q * np.abs(mu) ** 0.5 @ np.eye(len(X), m)"
        ),
    },
    "q5_kernel": {
        "constant": "def interaction_kernel(X, Z, p): return np.ones((len(X), len(Z)))",
        "hard-coded": "def interaction_kernel(*_): return [[11, 6, 0], [-1, 0, 0]]",
        "reuses an input": slip(KERNEL, "range(p, 0, -1)", "range(1, p + 1)"),
        "pairs only": (
            "def interaction_kernel(X, Z, p):\n"
            "    return ((X @ Z.T) ** p - X**p @ Z.T**p) / math.factorial(p)"
        ),
    },
    "q6_logistic": {
        "constant": "def logistic_descent(K, y, *_): return np.zeros(len(y))",
        "hard-coded": (
            "def logistic_descent(K, y, lam, step, t):\n"
            "    return [0.2, -0.2, 0.2] if t == 1 else [0.340066, -0.340066, 0.36]"
        ),
        "no penalty": slip(LOGISTIC, "(1 - step * lam) * ", ""),
        "gradient in alpha": slip(LOGISTIC, "step * pull", "step * K @ pull"),
        "overflows": slip(
            LOGISTIC,
            "(1 - np.tanh(margin / 2)) / 2",
            "np.exp(-margin) / (1 + np.exp(-margin))",
        ),
    },
    "q7_groups": {
        "constant": "def group_residuals(G, alpha, groups): return 0 * alpha",
        "hard-coded": "def group_residuals(*_): return np.array([0.5, -2, 3])",
        "one at a time": "def group_residuals(G, alpha, _): return alpha / np.diag(G)",
        "labels from 0": slip(GROUP_LOOP, "set(groups)", "range(groups.max() + 1)"),
    },
    "q8_study": {
        "constant": "def tuned_predictions(X, y, N, s, l): return 0 * N[:, 0], 1, 1",
        "hard-coded": (
            "def tuned_predictions(*_): return [36.905, 40.090, 26.093], 3.0, 0.03"
        ),
        "training error": slip(STUDY, "/ np.diag(G)", "* pair[1]"),
        "new points centred on themselves": slip(STUDY, "X_new - X.", "X_new - X_new."),
        "no offset": slip(STUDY, "(sigma), lam)", "(sigma), lam, False)"),
        "divides by zero": slip(STUDY, "spread[np.ptp(X, axis=0) == 0] = 1", "pass"),
        "solved blind": slip(
            BLIND["q8_study"], "(X == X[0]).all(axis=0)", "spread == 0"
        ),
    },
}
