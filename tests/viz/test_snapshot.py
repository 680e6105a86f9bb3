"""An explorer draws the same, whatever later cells do."""

import pytest

SETUP = """
from functools import cache, partial
import numpy as np, pandas as pd
import kernelkit as kk
grid = np.linspace(0, 1, 9)
scale = 2
table = pd.DataFrame({"x": grid})
def helper(x):
    return scale * x
def call(f):
    return lambda x: f(x)
def recursive(n):
    return scale if n == 0 else recursive(n - 1)
@cache
def cached(a):
    return scale * a * grid
named = {"f": [lambda x: scale * x]}
named["itself"] = named
closed, bound = call(helper), partial(helper, grid)
kernel = kk.FeatureKernel(helper)
model = kk.KernelRidge(kk.RBF(1)).fit(grid, grid)
predict = model.predict
by_model = {model: grid}
"""


@pytest.mark.parametrize(
    ("curve", "later"),
    [
        ("grid", "grid = None"),
        ("grid", "del grid"),
        ("grid", "grid *= 3"),
        ("[scale * x for x in grid]", "scale = 5"),
        ("helper(grid)", "scale = 5"),
        ("helper(grid)", "def helper(): pass"),
        ("recursive(3) * grid", "scale = 5"),
        ("cached(a)", "scale = 5"),
        ("named['itself']['f'][0](grid)", "scale = 5"),
        ("named['f'][0](grid)", "named.clear()"),
        ("closed(grid)", "scale = 5"),
        ("bound()", "scale = 5"),
        ("f(grid)", "scale = 5"),
        ("kernel(grid)[-1]", "scale = 5"),
        ("model.predict(grid)", "model.fit(grid, -grid)"),
        ("predict(grid)", "model.fit(grid, -grid)"),
        ("by_model[model]", "by_model = {}"),
        ("table['x']", "table['x'] = 0"),
        ("table.query('x < @scale')['x']", "table = None"),
        ("max(grid) * grid", "max = 3"),
        ("np.sin(grid)", "np = None"),
    ],
)
def test_a_later_cell_does_not_change_the_picture(curve, later):
    cell = f"""
def draw(ax, a=1, f=None):
    ax.plot({curve})
explorer = kk.explore(draw, a=[1, 2], f={{"scaled": lambda x: scale * x}})
"""
    untouched, notebook = {"__name__": "__main__"}, {"__name__": "__main__"}
    exec(SETUP + cell, untouched)
    exec(SETUP + cell + later, notebook)
    expected = untouched["explorer"].picture_at([1, 0])
    assert notebook["explorer"].picture_at([1, 0]) == expected


def test_running_the_cell_again_takes_the_new_values():
    notebook = {"__name__": "__main__"}
    show = "\nexplorer = kk.explore(draw, a=[1])\n"
    exec(SETUP + "def draw(ax, a): ax.plot(helper(grid))" + show, notebook)
    before = notebook["explorer"].first_picture
    exec("scale = 5" + show, notebook)
    assert notebook["explorer"].first_picture != before
