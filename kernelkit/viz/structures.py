"""Drawings of DNA and of labelled graphs."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage

from .style import GREY, INK, ORANGE, SKY

BASES = "ACGT"


def base_shares(ax: Axes, sequences: Iterable[str]) -> AxesImage:
    """Show, for strings of one length, the share of each base at each position."""
    letters = np.array([list(sequence) for sequence in sequences])
    shares = [np.mean(letters == base, axis=0) for base in BASES]
    ax.set_yticks(range(len(BASES)), BASES)
    return ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")


def lay_out(graph: nx.Graph) -> dict[Hashable, Any]:
    """Place the nodes about one unit apart, with the long axis horizontal."""
    xy = np.array(list(nx.kamada_kawai_layout(graph).values()))
    xy -= xy.mean(axis=0)
    places = dict(zip(graph, xy @ np.linalg.svd(xy)[2].T, strict=True))
    lengths = [float(np.hypot(*places[u] - places[v])) for u, v in graph.edges]
    return {node: place / np.mean(lengths or [1]) for node, place in places.items()}


def draw_graph(
    ax: Axes,
    graph: nx.Graph,
    title: str = "",
    places: Mapping[Hashable, Any] | None = None,
    names: Mapping[Hashable, Any] | None = None,
    marked: Iterable[Hashable] | None = None,
    reach: tuple[float, float] = (2.8, 1.8),
) -> None:
    """Draw a graph, with the `marked` nodes as squares; by default, the oxygens.

    `names` replaces the labels. `reach` is half the width and height of the view,
    which grows if the graph would not fit.
    """
    places = places or lay_out(graph)
    names = names or dict(graph.nodes(data="label"))
    marked = {u for u in graph if names[u] == "O"} if marked is None else set(marked)
    edges = [(places[u], places[v]) for u, v in graph.edges]
    ax.add_collection(LineCollection(edges, colors=GREY, zorder=1))
    for nodes, marker, colour in [
        (marked, "s", ORANGE),
        (graph.nodes - marked, "o", SKY),
    ]:
        xy = np.reshape([places[node] for node in nodes], (-1, 2))
        ax.plot(*xy.T, marker, color=colour, ms=17)
    for node, (x, y) in places.items():
        ax.text(x, y, str(names[node]), color=INK, ha="center", va="center_baseline")
    right, top = np.maximum(reach, np.abs(list(places.values())).max(axis=0) + 0.4)
    ax.set(xlim=(-right, right), ylim=(-top, top), aspect="equal")
    ax.set_title(title)
    ax.set_axis_off()
