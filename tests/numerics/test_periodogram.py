import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lombscargle

from kernelkit.numerics.periodogram import strongest_periods


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_finds_the_peaks_of_the_lomb_scargle_periodogram_under_a_trend(origin):
    x = np.random.default_rng(0).uniform(0, 200, 300)
    y = 2 * np.sin(2 * np.pi * x / 7) + np.cos(2 * np.pi * x / 3)
    periods = np.linspace(2, 20, 2000)
    best = periods[lombscargle(x, y, 2 * np.pi / periods).argmax()]
    assert_allclose(strongest_periods(origin + x, y + x, 2), [best, 3], rtol=0.005)


def test_three_times_show_no_period():
    assert strongest_periods(np.array([0.0, 1, 1, 2]), np.arange(4.0)) == []
