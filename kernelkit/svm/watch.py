"""Two ways to watch a solve: a progress line, and a record of every step."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..validation import Array, Indices

if TYPE_CHECKING:
    from .solver import Solver

SECONDS_BEFORE_PROGRESS = 5.0
SECONDS_BETWEEN_UPDATES = 0.2
MAX_RECORDED_POINTS = 1000
MAX_RECORDED_STEPS = 10_000


@dataclass(frozen=True)
class History:
    """The state of SMO at the start (row 0) and after each of its T steps.

    Attributes
    ----------
    beta : array of shape (T + 1, n)
        The signed coefficients: f(x) = sum_i beta_i k(x_i, x) + b.
    b, dual, primal, violation : arrays of shape (T + 1,)
        The offset, the two objectives, and by how much the KKT conditions fail.
    """

    beta: Array
    b: Array
    dual: Array
    primal: Array
    violation: Array

    @property
    def alpha(self) -> Array:
        """The multipliers ``abs(beta)``, shape (T + 1, n)."""
        return np.abs(self.beta)

    def moved(self, step: int) -> Indices:
        """The points whose coefficients changed in `step`; none for step 0."""
        return np.flatnonzero(self.beta[step] != self.beta[max(step - 1, 0)])


class Recorder:
    """Collects a `History`, given the solver after each step."""

    def __init__(self, n_points: int, n_problems: int) -> None:
        if n_problems > 1 or n_points > MAX_RECORDED_POINTS:
            raise ValueError(
                "record=True keeps every step, so it takes at most two classes and "
                f"{MAX_RECORDED_POINTS:,} points"
            )
        self._states: dict[int, tuple[Any, ...]] = {}

    def __call__(self, solver: "Solver") -> None:
        problem, beta, e = solver.problem, solver.beta, solver.e
        b = problem.offset(beta, e)
        dual, primal = problem.objectives(beta, e, b)
        self._states[solver.steps] = (beta.copy(), b, dual, primal, solver.violation)

    def history(self, rows: Indices, n: int, y_origin: float) -> History:
        """Return the record for `n` points, of which the solver saw `rows`."""
        seen, b, *curves = map(np.array, zip(*self._states.values(), strict=True))
        beta = np.zeros((len(seen), n))
        beta[:, rows] = seen
        return History(beta, b + y_origin, *curves)


class Progress:
    """One line on stderr, which appears only once a fit has proved to be long."""

    def __init__(self, name: str, n_problems: int, wanted: bool) -> None:
        self._name, self._n_problems, self._n_started = name, n_problems, 0
        self._wait = SECONDS_BEFORE_PROGRESS if wanted else np.inf
        self._due: float | None = None
        self._line: Any = None

    def next_problem(self) -> None:
        self._n_started += 1

    def __call__(self, solver: "Solver") -> None:
        if self._due is None and solver.steps:  # not before, or compiling would count
            self._due = time.monotonic() + self._wait
        if self._due is None or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + SECONDS_BETWEEN_UPDATES
        if self._line is None:
            from tqdm import tqdm

            self._line = tqdm(bar_format="{desc}", leave=False)
        which = f" {self._n_started}/{self._n_problems}" * (self._n_problems > 1)
        self._line.set_description_str(
            f"{self._name}{which}: {solver.steps:,} steps, KKT violation "
            f"{solver.violation:.2g}, stops at {solver.tol:.2g}"
        )

    def close(self) -> None:
        if self._line is not None:
            self._line.close()
