"""Kernels as values, and the algebra that builds new ones from old."""

from .algebra import (
    Constant,
    Exponentiated,
    Kernel,
    Normalized,
    OnColumns,
    Product,
    Raised,
    Scaled,
    Sum,
    Warped,
    Weighted,
)
from .dot_product import Linear, Polynomial, Sigmoid
from .functions import Delta, FeatureKernel, FunctionKernel, as_kernel
from .generative import FisherKernel, MixtureKernel
from .graphs import RandomWalk, WeisfeilerLehman
from .periodic import Periodic
from .proof import Proof
from .radial import (
    RBF,
    Exponential,
    Laplacian,
    Matern,
    Power,
    RationalQuadratic,
    Wendland,
)
from .sets import Jaccard, Subsets
from .strings import Spectrum, Subsequence

__all__ = [
    "RBF",
    "Constant",
    "Delta",
    "Exponential",
    "Exponentiated",
    "FeatureKernel",
    "FisherKernel",
    "FunctionKernel",
    "Jaccard",
    "Kernel",
    "Laplacian",
    "Linear",
    "Matern",
    "MixtureKernel",
    "Normalized",
    "OnColumns",
    "Periodic",
    "Polynomial",
    "Power",
    "Product",
    "Proof",
    "Raised",
    "RandomWalk",
    "RationalQuadratic",
    "Scaled",
    "Sigmoid",
    "Spectrum",
    "Subsequence",
    "Subsets",
    "Sum",
    "Warped",
    "Weighted",
    "WeisfeilerLehman",
    "Wendland",
    "as_kernel",
]
