"""A figure with sliders: live in JupyterLab, and drawn in advance for the book."""

import html
import itertools
import json
import math
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
from IPython.display import display
from PIL.Image import Image

from .canvas import DPI, Canvas
from .live import show_live
from .pictures import PIXELS_PER_INCH, building_book, encode, image_source, image_tag
from .sliders import Slider, make_sliders
from .snapshot import snapshot
from .style import FIGSIZE

MAX_BOOK_FRAMES = 400


def explore(
    draw: Callable[..., object],
    *,
    alt: str = "A figure that changes with its sliders",
    panels: int = 1,
    figsize: tuple[float, float] = FIGSIZE,
    **sliders: Any,
) -> "Explorer":
    """Show a figure that is redrawn whenever one of its sliders moves.

    Parameters
    ----------
    draw : callable
        ``draw(ax, **values)`` draws on empty axes. Each slider starts at the value
        nearest to the default of its parameter. It keeps a copy of the notebook's
        variables that it reads, so later cells may reuse their names. Only the
        methods of a class that the notebook defines see later values.
    alt : str
        What the figure shows, for those who cannot see it.
    panels : int
        With more than one, `ax` is an array of axes, side by side.
    figsize : (float, float)
        Width and height in inches.
    **sliders
        For each parameter of `draw`, every value it can take: a list or array, or a
        dict from label to value.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.linspace(-3, 3, 200)
    >>> def bump(ax, sigma=1.0):
    ...     ax.plot(x, np.exp(-(x**2) / (2 * sigma**2)))
    >>> explore(bump, sigma=[0.25, 0.5, 1.0, 2.0]).values
    {'sigma': 1.0}
    """
    given = make_sliders(draw, sliders)
    draw, values = snapshot((draw, [slider.values for slider in given]))
    copied = [replace(s, values=v) for s, v in zip(given, values, strict=True)]
    return Explorer(Canvas(draw, panels, figsize), copied, alt)


class Explorer:
    """What `explore` returns. It shows when it ends a cell, or through ``display``."""

    def __init__(self, canvas: Canvas, sliders: list[Slider], alt: str) -> None:
        self.canvas, self.sliders, self.alt = canvas, sliders, alt
        # Drawn before any widget exists, so that a mistake stops the cell as usual.
        self.first_picture = self.picture_at([slider.start for slider in sliders])
        self.controls = {slider.name: _control(slider) for slider in sliders}
        self.error = widgets.HTML()
        self.image = widgets.Image(
            value=_jpeg(self.first_picture),
            format="jpeg",
            width=round(canvas.figsize[0] * PIXELS_PER_INCH),
            layout={"max_width": "100%", "height": "auto", "object_fit": "contain"},
        )
        # An Image widget has no alt text, so screen readers get a stand-in.
        alt_text = widgets.HTML(
            f'<div role="img" aria-label="{html.escape(alt)}"></div>'
        )
        rows = [*self.controls.values(), self.error, self.image, alt_text]
        self.widget = widgets.VBox(rows)
        for control in self.controls.values():
            control.observe(self._redraw, names="index")

    @property
    def values(self) -> dict[str, Any]:
        """The value that each slider is on now."""
        return self._values_at(self._positions())

    def picture_at(self, positions: Sequence[int]) -> Image:
        """The figure with each slider at the given position."""
        return self.canvas.render(self._values_at(positions))

    def _positions(self) -> list[int]:
        return [control.index for control in self.controls.values()]

    def _values_at(self, positions: Sequence[int]) -> dict[str, Any]:
        pairs = zip(self.sliders, positions, strict=True)
        return {slider.name: slider.values[position] for slider, position in pairs}

    def _redraw(self, change: object) -> None:
        try:
            self.image.value = _jpeg(self.picture_at(self._positions()))
        except Exception:  # ipywidgets would send it to a log that nobody opens
            report = html.escape(traceback.format_exc())
            self.error.value = (
                f'<pre role="alert" style="line-height:1.3">{report}</pre>'
            )
        else:
            self.error.value = ""
        # A picture of other values than the sliders show would mislead.
        self.image.layout.display = "none" if self.error.value else None

    def _ipython_display_(self) -> None:
        still = image_tag(self.first_picture, self.alt, DPI)
        if building_book():
            page = {"text/html": self._static_sliders(still), "text/plain": self.alt}
            display(page, raw=True)
        else:
            show_live(
                self.widget, still, self.alt, "bring this figure's sliders to life"
            )

    def _static_sliders(self, still: str) -> str:
        """Plain HTML sliders over every picture; explore.js in the book joins them."""
        sizes = [len(slider.values) for slider in self.sliders]
        if math.prod(sizes) > MAX_BOOK_FRAMES:
            raise ValueError(
                f"these sliders have {math.prod(sizes)} combinations, and the book "
                f"draws at most {MAX_BOOK_FRAMES}: give them fewer values"
            )
        every_setting = itertools.product(*map(range, sizes))
        frames = [image_source(self.picture_at(setting)) for setting in every_setting]
        inputs = "".join(map(_html_slider, self.sliders))
        return (
            f'<div class="kk-explorer" data-frames="{html.escape(json.dumps(frames))}">'
            f"{inputs}{still}</div>"
        )


def _control(slider: Slider) -> widgets.SelectionSlider:
    return widgets.SelectionSlider(
        options=[(label, position) for position, label in enumerate(slider.labels)],
        index=slider.start,
        description=slider.name,
        style={"description_width": "7em"},
        layout={"width": "34em", "max_width": "100%"},
    )


def _html_slider(slider: Slider) -> str:
    name, labels = html.escape(slider.name), html.escape(json.dumps(slider.labels))
    return (
        f'<label><span>{name}</span><input type="range" min="0" '
        f'max="{len(slider.labels) - 1}" value="{slider.start}" data-labels="{labels}">'
        f"<output>{html.escape(slider.labels[slider.start])}</output></label>"
    )


def _jpeg(picture: Image) -> bytes:
    return encode(picture, "jpeg", quality=90, subsampling=0)  # the fastest to encode
