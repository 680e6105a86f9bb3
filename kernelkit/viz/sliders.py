"""What a slider is: a name, a list of values, and the one it starts on."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Slider:
    name: str
    values: list[Any]
    labels: list[str]
    start: int


def make_sliders(draw: Callable[..., object], ranges: dict[str, Any]) -> list[Slider]:
    """One slider for each range, starting at the default that `draw` gives it."""
    if not ranges:
        raise ValueError("explore needs at least one slider, such as h=[0.1, 0.3, 1]")
    signature = inspect.signature(draw)
    try:
        signature.bind("ax", **ranges)
    except TypeError as error:
        raise TypeError(
            f"the drawing function must take the axes and then {', '.join(ranges)}, "
            f"but it {error}"
        ) from None
    defaults = {name: p.default for name, p in signature.parameters.items()}
    return [
        _slider(name, options, defaults.get(name, inspect.Parameter.empty))
        for name, options in ranges.items()
    ]


def _slider(name: str, options: Any, default: Any) -> Slider:
    if isinstance(options, str) or not isinstance(options, Iterable):
        raise TypeError(f"{name} must be a list of values, got {options!r}")
    if isinstance(options, Mapping):
        values, labels = list(options.values()), [str(key) for key in options]
    else:
        values = list(options)
        labels = [_label(value) for value in values]
        if len(set(labels)) < len(labels):  # three digits cannot tell them apart
            labels = [str(value) for value in values]
    if not values:
        raise ValueError(f"{name} has no values to slide over")
    return Slider(name, values, labels, _start(name, values, labels, default))


def _label(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return format(float(value), ".0f" if 100 <= abs(float(value)) < 1e6 else ".3g")
    return str(value)


def _start(name: str, values: list[Any], labels: list[str], default: Any) -> int:
    if default is inspect.Parameter.empty or default is None:
        return 0
    for position, (value, label) in enumerate(zip(values, labels, strict=True)):
        if isinstance(default, str) or isinstance(value, str):
            if str(default) in (label, str(value)):
                return position
        elif np.array_equal(value, default):
            return position
    if all(isinstance(value, Real) for value in (default, *values)):
        return int(np.argmin(np.abs(np.subtract(values, default))))
    raise ValueError(f"{name} starts at {default!r}, which is not among {labels}")
