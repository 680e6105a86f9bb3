"""What makes a kernel a value: named parameters, equality, copies and a repr."""

import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform

import joblib
import numpy as np

MAX_LISTED = 100


@dataclass_transform(eq_default=False)
class Record:
    """A dataclass that is never invalid, and speaks scikit-learn's parameter protocol.

    The annotated attributes of a subclass are its parameters.
    """

    tunable: ClassVar[tuple[str, ...]] = ()  # parameters that may be any number above 0

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)

    def __post_init__(self) -> None:
        # Take copies, so that a later change to k cannot reach into k + 1.
        for name, value in self.get_params(deep=False).items():
            if isinstance(value, Record):
                vars(self)[name] = value.__sklearn_clone__()
            elif isinstance(value, list) or getattr(value, "ndim", 0) > 0:
                vars(self)[name] = value.copy()
        self.check()

    def check(self) -> None:
        """Refuse invalid parameters. Runs at construction and at every change."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if `deep`, the parts' too, as ``part__name``."""
        params = {name: getattr(self, name) for name in _parameter_names(type(self))}
        if deep:
            for name, part in self.parts().items():
                params |= {f"{name}__{n}": v for n, v in part.get_params().items()}
        return params

    def set_params(self, **changes: Any) -> Self:
        """Change parameters in place. If one is refused, none is changed."""
        params = self.get_params(deep=False)
        nested: dict[str, dict[str, Any]] = {}
        for key, value in sorted(changes.items()):
            name, _, rest = key.partition("__")
            if name not in params or (rest and not isinstance(params[name], Record)):
                known = ", ".join(self.get_params()) or "none"
                raise ValueError(f"{self!r} has no parameter {key!r}; it has {known}")
            if rest:
                nested.setdefault(name, {})[rest] = value
            else:
                params[name] = value
        for name, inner in nested.items():
            params[name] = copy(params[name]).set_params(**inner)
        self.__dict__ = vars(type(self)(**params))
        return self

    def parts(self) -> dict[str, Any]:
        """Return the kernels that this one is built from, by parameter name."""
        params = self.get_params(deep=False)
        return {name: v for name, v in params.items() if isinstance(v, Record)}

    def hyperparameters(self) -> dict[str, Any]:
        """Return the positive, continuous parameters, named as `set_params` takes them.

        >>> from kernelkit import RBF, Linear
        >>> (3 * RBF(sigma=2) + Linear(c=0)).hyperparameters()
        {'k1__c': 3, 'k1__kernel__sigma': 2}
        """
        own = {name: getattr(self, name) for name in self.tunable}
        found = {name: v for name, v in own.items() if np.all(np.greater(v, 0))}
        for name, part in self.parts().items():
            found |= {f"{name}__{n}": v for n, v in part.hyperparameters().items()}
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) and name in _parameter_names(type(self)):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        # scikit-learn's own clone would forget what a model parameter has learnt.
        return type(self)(**self.get_params(deep=False))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Record)
            and type(other) is type(self)
            and all(
                _same(value, getattr(other, name))
                for name, value in self.get_params(deep=False).items()
            )
        )

    def __hash__(self) -> int:
        return hash(type(self))  # the one thing that set_params cannot change

    def __repr__(self) -> str:
        params = self.get_params(deep=False)
        arguments = ", ".join(f"{name}={as_code(v)}" for name, v in params.items())
        return f"{type(self).__name__}({arguments})"


def as_code(value: Any) -> str:
    """Return a parameter as a user would type it, unless it is a very long list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list) and len(value) > MAX_LISTED:
        return f"[{value[0]!r}, {value[1]!r}, ... {len(value):,} in all]"
    return getattr(value, "__name__", None) or repr(value)


_parameter_names: Callable[[type], tuple[str, ...]] = cache(
    lambda cls: tuple(inspect.signature(cls).parameters)
)


def _same(a: Any, b: Any) -> bool:
    if a is b or isinstance(a, Record):
        return a is b or a == b
    if hasattr(getattr(a, "__self__", a), "get_params"):  # a model, or its method
        return joblib.hash(a) == joblib.hash(b)
    return np.array_equal(a, b)
