"""Show a widget while its kernel runs, and a still in its place at all other times.

A notebook saves only the id of a widget, so on reopening JupyterLab writes "Error
displaying widget" there. We therefore show two outputs, a still and then the widget.
The still carries a style that hides a dead widget, and the widget one that hides the
still. An untrusted notebook runs no style, but it tries to show no widget either.
"""

import ipywidgets as widgets
from IPython.display import display

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A widget that is still on the page when its kernel restarts is marked "disconnected".
HIDE_DEAD_WIDGET = """<style>
.jp-OutputArea-child:has(.kk-still)
  + :not(:has(.kk-live:not(.jupyter-widgets-disconnected))) { display: none; }
.jp-OutputArea-child:has(+ * .kk-live.jupyter-widgets-disconnected)
  .kk-still { display: block; }
</style>"""


def show_live(widget: widgets.Widget, still: str, text: str, action: str) -> None:
    """`still` is the HTML that gets saved; `action` is what only the widget allows."""
    name = f"kk-{widget.model_id}"
    hint = f"<p><em>To {action}, choose Run ▸ Run All Cells.</em></p>"
    saved = f'<div class="kk-still {name}">{still}{hint}</div>{HIDE_DEAD_WIDGET}'
    display({"text/html": saved, "text/plain": text}, raw=True)

    hide_still = f"<style>.{name} {{ display: none; }}</style>"
    box = widgets.VBox([widget, widgets.HTML(hide_still, layout={"display": "none"})])
    box.add_class("kk-live")
    # Written out, because ipywidgets 7, which some hosts keep, has no method for it.
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    display({WIDGET_VIEW: view, "text/plain": ""}, raw=True)
