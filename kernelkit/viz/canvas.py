"""Redraw one figure many times, quickly.

Most of the cost of a matplotlib picture is making the axes and setting their labels
in type. So we keep the axes, remove only what was drawn on them, and blit: paint
the new drawing over a saved copy of the background, while that stays the same.
"""

from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .style import STYLE

DPI = 120
STYLE_PROPERTIES = (
    *("visible", "alpha", "color", "facecolor", "edgecolor", "linewidth", "linestyle"),
    *("fontsize", "fontweight", "fontstyle", "fontfamily", "rotation", "bounds"),
    *("frame_on", "axisbelow", "anchor", "adjustable", "box_aspect", "label_position"),
)


class Canvas:
    """Turns ``draw(ax, **values)`` into a picture."""

    def __init__(
        self, draw: Callable[..., object], panels: int, figsize: tuple[float, float]
    ) -> None:
        self.draw, self.panels, self.figsize = draw, panels, figsize
        self._reusable = False

    def render(self, values: dict[str, Any]) -> Image.Image:
        with mpl.rc_context(STYLE):
            if self._reusable:
                for ax in self._axes:
                    _clear(ax)
            else:
                self._new_figure()
            self._reusable = False  # until we know that `draw` ends well
            self.draw(self._axes if self.panels > 1 else self._axes[0], **values)
            if self._needs_new_figure():
                self._agg.draw()
            else:
                self._blit()
                self._reusable = True
        return Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")

    def _new_figure(self) -> None:
        self._figure = Figure(self.figsize, dpi=DPI, layout="constrained")
        self._figure.get_layout_engine().set(w_pad=0.1, h_pad=0.08)  # type: ignore
        self._agg = FigureCanvasAgg(self._figure)
        self._axes = self._figure.subplots(1, self.panels, squeeze=False)[0]
        self._background: Any = None
        self._background_key: object = None
        self._first_style = _describe_style(self._figure)

    def _needs_new_figure(self) -> bool:
        """Colour bars, twin axes, restyled axes and so on cannot be cleared away."""
        plain = len(self._figure.get_children()) == self.panels + 1  # + its background
        if not plain or _describe_style(self._figure) != self._first_style:
            return True
        return any(
            ax.child_axes or ax.xaxis.have_units() or ax.yaxis.have_units()
            for ax in self._axes
        )

    def _blit(self) -> None:
        if self._background_key is None:
            # Lay out once, so that the axes hold still while a slider moves.
            self._figure.draw_without_rendering()
            self._figure.set_layout_engine("none")
        foreground = [artist for ax in self._axes for artist in _foreground(ax)]
        key = [_describe_background(ax) for ax in self._axes]
        if key == self._background_key:
            self._agg.restore_region(self._background)
        else:
            for artist in foreground:
                artist.set_visible(False)
            self._agg.draw()
            self._background = self._agg.copy_from_bbox(self._figure.bbox)
            self._background_key = key
            for artist in foreground:
                artist.set_visible(True)
        for artist in foreground:
            self._figure.draw_artist(artist)


def _foreground(ax: Axes) -> list[Artist]:
    background = {ax.patch, ax.xaxis, ax.yaxis, *ax.spines.values()}
    artists = [a for a in ax.get_children() if a not in background and a.get_visible()]
    return sorted(artists, key=lambda artist: artist.get_zorder())


def _describe_background(ax: Axes) -> object:
    ax.apply_aspect()
    description: list[object] = [ax.get_position().bounds, ax.viewLim.bounds, ax.axison]
    for axis in (ax.xaxis, ax.yaxis):
        ticks = list(axis.get_majorticklocs())
        words = axis.get_major_formatter().format_ticks(ticks)
        description += [axis.get_label_text(), axis.get_scale(), ticks, words]
        description.append(list(axis.get_minorticklocs()))
    return description


def _describe_style(figure: Figure) -> str:
    parts: list[Artist] = [figure.patch]
    settings: list[object] = []
    for ax in figure.axes:
        parts += [ax, ax.patch, ax.title, *ax.spines.values()]
        settings += [
            ax.margins(),
            *(side.get_position() for side in ax.spines.values()),
        ]
        for axis in (ax.xaxis, ax.yaxis):
            parts += [axis, axis.label, axis.majorTicks[0].label1]
            settings += [axis.get_tick_params("major"), axis.get_tick_params("minor")]
    getters = (getattr(p, f"get_{n}", None) for p in parts for n in STYLE_PROPERTIES)
    return repr([*settings, *(get() for get in getters if get)])


def _clear(ax: Axes) -> None:
    """Return `ax` to its first state, without the cost of ``ax.clear()``."""
    for group in (ax.lines, ax.collections, ax.patches, ax.images, ax.texts):
        for artist in list(group):
            artist.remove()
    for other in (*ax.artists, *ax.tables, ax.get_legend()):
        if other is not None:
            other.remove()
    ax.containers.clear()
    for side in ("left", "center", "right"):
        ax.set_title("", loc=side)
    ax.set(xlabel="", ylabel="", xscale="linear", yscale="linear", aspect="auto")
    ax.set_axis_on()
    ax.set_prop_cycle(None)
    ax.relim()
    ax.set_xlim(0, 1, auto=True)
    ax.set_ylim(0, 1, auto=True)
