"""Regression with explicit features, with kernels and with windows."""

from .bases import GaussianBasis, PolynomialBasis, SigmoidBasis
from .descent import KernelGD
from .gaussian_process import GaussianProcess
from .kernel_ridge import KernelRidge
from .leave_one_out import KernelRidgeCV
from .nadaraya_watson import NadarayaWatson
from .ridge import Ridge

__all__ = [
    "GaussianBasis",
    "GaussianProcess",
    "KernelGD",
    "KernelRidge",
    "KernelRidgeCV",
    "NadarayaWatson",
    "PolynomialBasis",
    "Ridge",
    "SigmoidBasis",
]
