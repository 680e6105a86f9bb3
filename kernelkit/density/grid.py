"""The nodes at which `KDE.pdf_grid` gives the density."""

import math
from typing import Any

import numpy as np

from ..validation import Array, require_memory, whole

# By dimension: the nodes along each axis of a default grid.
LEAST_NODES, MOST_NODES = {1: 1024, 2: 128, 3: 32}, {1: 2**22, 2: 512, 3: 64}


def grid_axes(limits: Array, size: Any, usual_h: Any, least_h: Array) -> list[Array]:
    """Return even axes between the `limits`; by default, as fine as the windows."""
    d = len(limits)
    if (limits[:, 0] >= limits[:, 1]).any():
        raise ValueError(f"the grid's range is empty: {limits.tolist()}")
    if size is None:
        size = _default_sizes(limits[:, 1] - limits[:, 0], usual_h, least_h)
    sizes = [whole(s, "size", 2) for s in (size if np.ndim(size) else [size] * d)]
    if len(sizes) != d:
        raise ValueError(f"size has {len(sizes)} entries, but X had {d} features")
    require_memory(
        4 * math.prod(map(float, sizes)),
        f"a grid of shape {tuple(sizes)}",
        "Use a smaller size, or pdf at the points you need.",
    )
    return [np.linspace(a, b, s) for (a, b), s in zip(limits, sizes, strict=True)]


def _default_sizes(lengths: Array, usual_h: Any, least_h: Array) -> Array:
    """Enough nodes that no peak can hide between two of them."""
    d = len(lengths)
    least, most = LEAST_NODES.get(d, 16), MOST_NODES.get(d, 22)

    def nodes(h: Any) -> Array:
        return np.maximum(np.ceil(lengths / h * (2 if d == 1 else 0.5)) + 1, least)

    if np.log(nodes(usual_h) / most).sum() > 0:
        raise ValueError(
            f"the grid is {np.max(lengths / usual_h):.3g} bandwidths across, too many "
            "to show every peak. Give a range that leaves out the outliers, or a size"
        )
    return np.maximum(nodes(usual_h), np.minimum(nodes(least_h), most))
