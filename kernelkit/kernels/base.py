"""The Kernel type: what every kernel can do, given the one method that it writes."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..validation import (
    Array,
    as_finite,
    as_points,
    check_column_order,
    column_names,
    whole,
)
from .gram import cross_matrix, finite, gram_matrix, matrix_times
from .points import Points, Rows, as_any_points
from .proof import Proof
from .record import Record

DIAGONAL_BLOCK = 32


class Kernel(Record):
    """A function k(x, z) of two points, evaluated for many pairs at once.

    A subclass lists its parameters as annotated attributes and writes `against`.
    It may also write `check`, `points`, `diagonal`, `feature_map` and `latex`, and
    set the attributes below.

    Attributes
    ----------
    reason : str
        Why the kernel is valid, given that its parts are. Empty if there is no proof.
    doubt : str
        What `proof` says when there is no reason.
    domain : str
        "vectors", "strings", "sets", "graphs", or "anything".
    tunable : tuple of str
        The parameters that `hyperparameters` lists.
    symmetric : bool
        False if k(x, z) = k(z, x) cannot be taken on trust.
    by_tiles : bool
        Compute half of a Gram matrix, in small squares. Set it to False if preparing
        a point costs more than comparing it with a few hundred others.
    threaded : bool
        False if blocks should be computed one after another.

    Examples
    --------
    >>> class Brownian(Kernel):
    ...     rate: float = 1.0
    ...     def against(self, Z):
    ...         return lambda X: self.rate * np.minimum(X, Z.T)
    >>> (Brownian(rate=2) + 1)([1, 3])
    array([[3., 3.],
           [3., 7.]])
    """

    reason: ClassVar[str] = ""
    doubt: ClassVar[str] = "it carries no proof; check_mercer can try to refute it"
    domain: ClassVar[str] = "vectors"
    is_altered: ClassVar[bool] = False
    symmetric: ClassVar[bool] = True
    by_tiles: ClassVar[bool] = True
    threaded: ClassVar[bool] = True
    __array_ufunc__: ClassVar[None] = None  # so that np.float64(2) * k reaches __rmul__

    def against(self, Z: Points) -> Rows:
        """Return the function ``X -> k(X, Z)``, for points that `points` has checked.

        Work that depends only on `Z` is done here, once. The function may be called
        from several threads, and returns a new float64 array each time.
        """
        raise NotImplementedError(f"{type(self).__name__} must define against(Z)")

    def points(self, X: Any, name: str = "X") -> Points:
        """Check `X`. Return shape (n, d) for vectors, and (n,) objects otherwise."""
        return (as_points if self.domain == "vectors" else as_any_points)(X, name)

    def diagonal(self, X: Points) -> Array:
        """Return k(x, x) for checked points, as a new array."""
        blocks = np.split(X, range(DIAGONAL_BLOCK, len(X), DIAGONAL_BLOCK))
        return np.concatenate([self.against(B)(B).diagonal() for B in blocks])

    def feature_map(self, X: Points, degree: int | None) -> Array:
        """Return `features` for checked points."""
        raise ValueError(f"{self!r} has no finite feature map that we can write down")

    def latex(self, x: str, z: str) -> str:
        """Return the formula in LaTeX, for points whose symbols are `x` and `z`."""
        name = type(self).__name__.replace("_", r"\_")
        return rf"k_{{\mathrm{{{name}}}}}({x}, {z})"

    def __call__(self, X: Any, Z: Any = None) -> Array:
        """Return every k(X[i], Z[j]), shape (n, m); without `Z`, the Gram matrix."""
        with np.errstate(over="ignore", invalid="ignore"):
            if Z is None or Z is X:
                return gram_matrix(self, self.points(X))
            return cross_matrix(self, *self._pair(X, Z))

    def diag(self, X: Any) -> Array:
        """Return k(x, x) for each point, shape (n,), without the rest of the matrix."""
        with np.errstate(over="ignore", invalid="ignore"):
            return finite(self, self.diagonal(self.points(X)))

    def dot(self, X: Any, Z: Any, coef: ArrayLike) -> Array:
        """Return ``k(X, Z) @ coef`` in little memory. `coef` is (m,) or (m, t)."""
        X, Z = self._pair(X, Z)
        coef = as_finite(coef, "coef")
        if len(coef) != len(Z) or coef.ndim > 2:
            raise ValueError(f"Z has {len(Z)} points, but coef has shape {coef.shape}")
        with np.errstate(over="ignore", invalid="ignore"):
            return matrix_times(self, X, Z, coef)

    def features(self, X: Any, degree: int | None = None) -> Array:
        """Return an explicit feature map F, shape (n, m), with ``F @ F.T == k(X)``.

        Where the map is an infinite series, as for `RBF` and `exp`, it is cut after
        the terms of the given `degree`, and the equality is approximate.

        >>> from kernelkit import Polynomial
        >>> Polynomial(degree=2, c=1).features([3.0]) ** 2
        array([[ 1., 18., 81.]])
        """
        if degree is not None:
            degree = whole(degree, "degree", minimum=0)
        with np.errstate(over="ignore", invalid="ignore"):
            return finite(self, self.feature_map(self.points(X), degree))

    def n_features(self, X: Any) -> float:
        """Return the width of `features`, if it is finite and the same for all `X`."""
        if any(k.domain not in ("vectors", "anything") for k in self.walk()):
            return np.inf
        try:
            return self.features(self.points(X)[:1]).shape[1]
        except (ValueError, MemoryError):
            return np.inf

    def proof(self) -> Proof:
        """Return the derivation of this kernel's validity, rule by rule."""
        premises = tuple(part.proof() for part in self.parts().values())
        return Proof(repr(self), self.reason or self.doubt, premises, bool(self.reason))

    @property
    def is_proved(self) -> bool:
        """Whether the kernel is valid by construction."""
        return all(part.reason for part in self.walk())

    @property
    def allows_threads(self) -> bool:
        """Whether this kernel and every kernel inside it are `threaded`."""
        return all(part.threaded for part in self.walk())

    def walk(self) -> Iterator["Kernel"]:
        """Yield this kernel and every kernel inside it."""
        yield self
        for part in self.parts().values():
            yield from part.walk()

    def __add__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Real):
            other = _rules().Constant(other)
        return _rules().Sum.of(self, other)

    def __radd__(self, other: float) -> "Kernel":
        if not isinstance(other, Real):
            return _rules().Sum(other, self)
        if other == 0:  # sum(kernels) starts from 0
            return self.__sklearn_clone__()
        return _rules().Sum.of(_rules().Constant(other), self)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Real):
            return _rules().Scaled(self, other)
        return _rules().Product.of(self, other)

    def __rmul__(self, other: float) -> "Kernel":
        return _rules().Scaled(self, other)

    def __truediv__(self, other: float) -> "Kernel":
        if isinstance(other, Kernel):
            return self.__rtruediv__(other)
        return _rules().Scaled(self, 1 / other)

    def __pow__(self, n: int) -> "Kernel":
        return _rules().Raised(self, n)

    def __sub__(self, other: Any = None) -> "Kernel":
        raise ValueError(
            "a difference or a negative of kernels is not valid in general: it can "
            "make k(x, x), a squared length, negative. To experiment, write it as a "
            "function and pass that to check_mercer"
        )

    __rsub__ = __neg__ = __sub__

    def __rtruediv__(self, other: Any) -> "Kernel":
        raise ValueError(
            "dividing by a kernel is not valid in general: 1 / RBF() grows with "
            "distance. For k(x, z) / sqrt(k(x, x) k(z, z)), use k.normalized()"
        )

    def __matmul__(self, other: Any) -> "Kernel":
        raise TypeError("the product rule is pointwise, not a matrix product: use *")

    def exp(self) -> "Kernel":
        """Return the kernel exp(k(x, z))."""
        return _rules().Exponentiated(self)

    def normalized(self) -> "Kernel":
        """Return k(x, z) / sqrt(k(x, x) k(z, z)); 0 at a point where k(x, x) = 0."""
        return _rules().Normalized(self)

    def warp(self, phi: Callable[[Any], Any], vectorized: bool = False) -> "Kernel":
        """Return k(phi(x), phi(z)). `phi` takes one point or, if `vectorized`, all."""
        return _rules().Warped(self, phi, vectorized)

    def weighted(self, f: Callable[[Any], Any], vectorized: bool = False) -> "Kernel":
        """Return f(x) k(x, z) f(z). `f` takes one point or, if `vectorized`, all."""
        return _rules().Weighted(self, f, vectorized)

    def on(self, columns: ArrayLike | slice) -> "Kernel":
        """Return the kernel that sees only `columns`: positions, a slice or a mask."""
        return _rules().OnColumns(self, columns)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle k(x, z) = {self.latex('x', 'z')}$"

    def _pair(self, X: Any, Z: Any) -> tuple[Points, Points]:
        check_column_order(column_names(X), column_names(Z))
        X, Z = self.points(X), self.points(Z, "Z")
        if X.ndim == Z.ndim == 2 and X.shape[1] != Z.shape[1]:
            hint = ". For a single point, pass [x]" * (1 in (X.shape[1], Z.shape[1]))
            raise ValueError(
                f"X and Z must have the same number of features, got {X.shape[1]} "
                f"and {Z.shape[1]}{hint}"
            )
        return X, Z


def _rules() -> Any:
    """The kernels that operators build. They subclass Kernel, so they load later."""
    from .. import kernels

    return kernels
