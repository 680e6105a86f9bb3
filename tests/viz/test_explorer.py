import html
import json
import re

import numpy as np
import pytest

from kernelkit.viz import explore
from kernelkit.viz.canvas import Canvas
from kernelkit.viz.pictures import BOOK_PICTURES

x = np.linspace(0.1, 3, 50)


def wave(ax, frequency=2.1, height=1):
    ax.plot(x, height * np.sin(frequency * x))
    ax.set(ylim=(-3, 3))


def test_sliders_start_nearest_to_the_defaults():
    explorer = explore(wave, frequency=[1, 2, 3], height={"low": 1, "high": 2})
    assert explorer.values == {"frequency": 2, "height": 1}


def test_two_explorers_share_nothing():
    one, other = (explore(wave, frequency=[1, 2, 3]) for _ in range(2))
    before = other.image.value
    one.controls["frequency"].index = 0
    assert one.image.value != before
    assert (other.image.value, other.values) == (before, {"frequency": 2})


def test_an_error_replaces_the_picture_until_the_slider_moves_on():
    def draw(ax, n):
        if n == 1:
            raise ValueError("<b>no</b>")

    explorer = explore(draw, n=[0, 1, 2])
    explorer.controls["n"].index = 1
    assert "ValueError: &lt;b&gt;no" in explorer.error.value
    assert explorer.image.layout.display == "none"
    explorer.controls["n"].index = 2
    assert (explorer.error.value, explorer.image.layout.display) == ("", None)
    with pytest.raises(ValueError, match="no"):
        explore(draw, n=[1])


@pytest.mark.parametrize(
    ("sliders", "message"),
    [
        ({}, "at least one slider"),
        ({"phase": [1]}, "unexpected keyword argument 'phase'"),
        ({"frequency": 3}, "must be a list"),
        ({"frequency": []}, "no values"),
        ({"frequency": ["a"]}, "not among"),
    ],
)
def test_bad_sliders_are_refused(sliders, message):
    with pytest.raises((TypeError, ValueError), match=message):
        explore(wave, **sliders)


UNTIDY = {
    "limits": lambda ax: ax.set(xlim=(9, 5), title="old", xlabel="old"),
    "scale": lambda ax: ax.loglog(x, x),
    "ticks": lambda ax: ax.set_xticks([1, 2], ["a", "b"]),
    "legend": lambda ax: ax.legend(handles=ax.plot(x, 50 * x, label="old")),
    "image": lambda ax: ax.imshow(np.eye(3)),
    "colour bar": lambda ax: ax.figure.colorbar(ax.imshow(np.eye(3))),
    "twin": lambda ax: ax.twinx().plot(x),
    "categories": lambda ax: ax.bar(["a", "b"], [1, 2]),
    "no axis": lambda ax: ax.axis("off"),
    "text": lambda ax: ax.annotate("old", (0.5, 0.5)),
    "grid": lambda ax: ax.grid(True, color="red"),
    "background": lambda ax: ax.set_facecolor("yellow"),
    "paper": lambda ax: ax.figure.set_facecolor("yellow"),
    "spine": lambda ax: ax.spines["left"].set_visible(False),
    "moved spine": lambda ax: ax.spines["left"].set_position("center"),
    "tick style": lambda ax: ax.tick_params(labelsize=5, direction="in"),
    "turned ticks": lambda ax: ax.set_xticks([1, 2], ["a", "b"], rotation=45),
    "minor ticks": lambda ax: ax.minorticks_on(),
    "ticks on top": lambda ax: ax.xaxis.tick_top(),
    "label style": lambda ax: ax.set_xlabel("x", color="red"),
    "margins": lambda ax: ax.margins(0.4),
    "box": lambda ax: ax.set_box_aspect(1),
    "inverted": lambda ax: ax.invert_yaxis(),
}


@pytest.mark.parametrize("untidy", UNTIDY)
def test_a_picture_keeps_nothing_of_the_one_before(untidy):
    canvas = Canvas(lambda ax, act: act(ax), 1, (3, 2))
    plain = {"act": lambda ax: (ax.plot(x, x**2), ax.set_xlabel("x"))}
    first = canvas.render(plain)
    both = {"act": lambda ax: (plain["act"](ax), UNTIDY[untidy](ax))}
    assert canvas.render(both) != first
    assert canvas.render(plain) == first


def test_the_book_gets_one_file_for_each_setting(tmp_path, monkeypatch):
    monkeypatch.setenv(BOOK_PICTURES, str(tmp_path))
    explorer = explore(wave, alt='"a" <wave>', frequency=[1, 2, 3], height=[1, 2])
    shown = []
    monkeypatch.setattr(
        "kernelkit.viz.explorer.display", lambda b, raw: shown.append(b)
    )
    explorer._ipython_display_()
    page = shown[0]["text/html"]
    frames = json.loads(html.unescape(re.search('data-frames="(.*?)"', page)[1]))
    assert len(set(frames)) == len(list(tmp_path.iterdir())) == 6
    assert f'src="{frames[2]}" alt="&quot;a&quot; &lt;wave&gt;"' in page
    with pytest.raises(ValueError, match="1000 combinations"):
        explore(wave, frequency=range(1000))._ipython_display_()


def test_an_ordinary_drawing_reuses_its_axes():
    seen = []

    def draw(ax, top):
        seen.append(ax)
        ax.semilogy(x, x**top, label="curve")
        ax.set(title=f"{top}", xlabel="x", ylim=(0.1, top), xticks=[1, 2])
        ax.legend()

    canvas = Canvas(draw, 1, (3, 2))
    for top in (1, 2, 3):
        canvas.render({"top": top})
    assert len(set(seen)) == 1
