"""The periods of the strongest waves in readings at any times, even or not."""

import numpy as np

from ..validation import Array
from .blocks import map_blocks

STEPS_A_PEAK = 10  # a peak is about 1 / span wide
MAX_FREQUENCIES = 50_000


def strongest_periods(x: Array, y: Array, count: int = 3) -> list[float]:
    """Return up to `count` periods, from the span of `x` down to two typical gaps.

    >>> x = np.arange(100.0)
    >>> round(strongest_periods(x, np.sin(2 * np.pi * x / 7))[0], 1)
    7.0
    """
    gaps = np.diff(np.unique(x))
    if len(gaps) < 3:
        return []
    span = np.ptp(x)
    u = (x - x.min()) / span
    y = y - np.polyval(np.polyfit(u, y, 1), u)  # a trend would drown the waves
    most = min(span / (2 * np.median(gaps)), MAX_FREQUENCIES / STEPS_A_PEAK)
    cycles = np.arange(STEPS_A_PEAK, round(most * STEPS_A_PEAK) + 1) / STEPS_A_PEAK

    def strength(cycles: Array) -> Array:
        return np.abs(np.exp(2j * np.pi * np.outer(cycles, u)) @ y)

    power = np.pad(map_blocks(strength, cycles, 2 * len(x)), 1)
    peaks = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    return (span / cycles[peaks[np.argsort(-power[peaks + 1])[:count]]]).tolist()
