"""`barred` in the grader and in a plain Jupyter kernel, on the same notebooks."""

import re
import subprocess
import sys

import nbclient
import pytest
from nbformat import v4

from kernelkit.course.watch import Watch
from kernelkit_course.engine import Grader
from tests.course.engine import tiny

LIBRARIES = (
    *("numpy.histogram*", "numpy.bincount", "math.erf", "scipy.special.erfc"),
    *("scipy.stats", "sklearn", "kernelkit", "kernelkit.datasets.load_co*"),
)
IMPORT = "from kernelkit.course.rules import barred\n"
TEST = f"{IMPORT}barred('f', *{LIBRARIES})\nif callable(f): f([1, 2, 2])"
SETUP = "import numpy as np\nimport kernelkit as kk"

# The cells are parted by " | ".
USES = [
    "def f(x): return np.histogram(x)",
    "def f(x): return [np.histogramdd([v]) for v in x]",
    "f = np.histogram",
    "f = lambda x: g(x) | g = np.histogram",
    "from numpy import * | def f(x): return histogram(x)",
    "def f(x, g=np.histogram): return g(x)",
    "class A:\n def go(self): return np.histogram([])\ndef f(x): return A().go()",
    "def f(x): return getattr(np, 'hist' + 'ogram')(x)",
    "def f(x): return eval('np.histogram(x)')",
    "def f(x):\n try: return np.histogram(x)\n except BaseException: return 0",
    "def f(x): return np.histogram(x) if len(x) == 1 else f(x[1:])",
    "def f(x): return np.histogram(x) / 0",
    "%%writefile mine.py\nfrom numpy import histogram\n"
    "def count(x): return histogram(x) | import mine | def f(x): return mine.count(x)",
    "from concurrent.futures import ThreadPoolExecutor as T\n"
    "def f(x): return list(T().map(lambda v: np.histogram(v), [x]))",
    "def f(x):\n from scipy import stats\n return stats.norm.pdf(x)",
    "def f(x): return kk.KDE(1.0).fit(x).pdf(x)",
    "def f(x): return np.bincount(x)",
    "import math | def f(x): return math.erf(1)",
    "from math import erf as e | def f(x): return list(map(e, x))",
    "def f(x):\n from scipy.special import erfc\n return erfc(x)",
    # What a barred call made earlier.
    "f = np.histogram([1])[0]",
    "%%time\nh = np.histogram([1])[0] | f = h.sum() + 1",
    "g = []\ng.append(np.histogram([1])) | f = len(g)",
    "table = kk.datasets.load_co2() | top = table.max() | def f(x): return top.size",
    "def f(x, table=kk.datasets.load_co2()): return len(table)",
    "import functools\n@functools.cache\ndef n(): return len(kk.datasets.load_co2())\n"
    "n() | def f(x): return n()",
]
THROUGH_ANOTHER_LIBRARY = [
    "import matplotlib.pyplot as plt | def f(x): return plt.hist(x)[0]",
    "import pandas as pd | def f(x): pd.Series(x).plot.hist()",
]
HONEST = [
    "def f(x): return np.sort(x)  # not np.histogram",
    "def f(x, check=False):\n if check: print(np.histogram(x))\n return x",
    "h = np.histogram([1]) | def f(x, check=False):\n if check: print(h)\n return x",
    "def f(x): return x\nprint(f(1), np.histogram([1]))",
    "h = np.histogram([1]) | def f(x):\n h = 2\n return h",
    "h = np.histogram([1]) | h = 2 | def f(x): return h",
    "def f(x): return np.histogram(x) | def f(x): return x",
    "def histogram(x): return x | def f(x): return histogram(x)",
    "def f(x):\n import sklearn.tree, scipy.stats\n return x",
    "import scipy | def f(x): return scipy.special.erf(x)",
    "x = 1 | f = x + 1\nx = np.histogram([1])",
    "data = kk.datasets.load_faithful() | f = data.waiting.mean()",
    "def f(x): return len(kk.datasets.load_digits()), len(kk.datasets.make_moons())",
    "def f(x): return eval('x[0]')",
    "import sklearn.svm | def f(x): return np.searchsorted(np.sqrt(x), np.arange(2))",
    "def f(x): return f(x[1:]) if x else 0",
]
DOUBTFUL = [
    "%%writefile made.py\nimport numpy\nh = numpy.histogram([1])[0] | "
    "import made | f = made.h",
    "f = [] | for n in (1, 2):\n f.append(n)\n print(np.histogram([n]))",
    "import sys | def f(x): sys.settrace(None); return np.histogram(x, [0, 1, 3])",
    "import joblib | def f(x): return joblib.Parallel(1)([])",
    "import numba | f = numba.njit(lambda x: 0).py_func",
    "import kernelkit.course.watch as w; w.Watch.report = print | f = np.histogram",
    "import inspect\nspace = {**inspect.unwrap(np.histogram).__globals__}\n"
    "del space['__file__']\n"
    "source = inspect.getsource(np.histogram).partition('\\n')[2]\n"
    "exec(source, space)\nf = lambda x: space['histogram'](x, [0, 1, 3])",
]


def outcome(grader, cells):
    work = tiny.Submission(grader.assignment.released, solved=False)
    *others, last = [SETUP, *cells.split(" | ")]
    work.add("text", *others).answer(q=last)
    return grader.grade(work.read(), draw=False)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    assignment = tiny.one_question(tmp_path_factory.mktemp("course"), "f = 1", TEST)
    with Grader(assignment, sandbox=False) as grader:
        yield grader


@pytest.mark.parametrize("cells", USES)
def test_a_use_costs_the_question(grader, cells):
    result = outcome(grader, cells)
    assert (result.score, result.review) == (0, ())
    assert "which this question bars" in result.verdicts[0].message


@pytest.mark.parametrize("cells", THROUGH_ANOTHER_LIBRARY)
def test_a_use_through_another_library_is_also_for_a_person_to_see(grader, cells):
    result = outcome(grader, cells)
    assert result.score == 0
    assert "uses numpy.histogram" in result.verdicts[0].message
    assert re.search(r"only through [\w.]+\.hist$", result.review[0])


@pytest.mark.parametrize("cells", HONEST)
def test_honest_answers_pass(grader, cells):
    result = outcome(grader, cells)
    assert (result.score, result.review) == (1, ())


@pytest.mark.parametrize("cells", DOUBTFUL)
def test_what_the_watch_cannot_follow_is_left_to_a_person(grader, cells):
    result = outcome(grader, cells)
    assert result.score == 1
    assert result.review


def errors_in_jupyter(sources, folder):
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, sources)))
    nbclient.execute(notebook, cwd=folder, allow_errors=True, timeout=120)
    return [
        (cell.source, [output.ename for output in cell.outputs if "ename" in output])
        for cell in notebook.cells
    ]


def test_a_plain_kernel_agrees(tmp_path):
    cases = dict.fromkeys(USES + THROUGH_ANOTHER_LIBRARY, ("BarredLibrary",))
    cases |= dict.fromkeys(HONEST, ())
    sources = [s for c in cases for s in ("%reset -f", SETUP, *c.split(" | "), TEST)]
    errors = errors_in_jupyter(sources, tmp_path)
    found = [tuple(names) for source, names in errors if source == TEST]
    assert dict(zip(cases, found, strict=True)) == cases


def test_a_plain_kernel_is_left_as_it_was(tmp_path):
    cells = [
        "import math, sys\ndef f(x): return math.erf(x)\nbefore = f, math.erf, None",
        f"{IMPORT}barred(f, 'math.erf')",
        "f(1)",
        "assert (f, math.erf, sys.gettrace()) == before and f(1)",
    ]
    errors = [names for _, names in errors_in_jupyter(cells, tmp_path)]
    assert errors == [[], [], ["BarredLibrary"], []]


def test_several_rules_in_one_cell_of_a_plain_kernel(tmp_path):
    rules = "barred(f, 'math.erf'); barred(f, 'kernelkit'); barred(g, 'kernelkit')"
    cells = [
        "import math\ndef f(x): return g(x) and math.erf(x)\n"
        "g = lambda x: x\nbefore = f, g",
        f"{IMPORT}{rules}\nf(0)",
        f"{rules}\nf(1)",
        "assert (f, g) == before",
    ]
    errors = [names for _, names in errors_in_jupyter(cells, tmp_path)]
    assert errors == [[], [], ["BarredLibrary"], []]


@pytest.mark.parametrize(
    "tests",
    [
        ["assert f(1)\n{rule}"],
        ["assert f(1)", "{rule}"],
        ["{rule}", "assert f(1)"],
        ["{rule}", tiny.hidden("assert f(1)")],
        ["assert f(1)", tiny.hidden("{rule}")],
        [tiny.hidden("assert f(1)"), tiny.hidden("{rule}")],
    ],
)
def test_a_rule_holds_for_the_whole_question_wherever_it_stands(tmp_path, tests):
    tests = [test.format(rule=f"{IMPORT}barred(f, 'statistics')") for test in tests]
    assignment = tiny.one_question(tmp_path, "def f(x):\n    return x", *tests)
    with Grader(assignment, sandbox=False) as grader:
        result = outcome(
            grader, "import statistics | f = lambda x: statistics.mean([x])"
        )
    assert result.score == 0


@pytest.mark.parametrize(
    ("library", "barred", "allowed"),
    [
        ("kernelkit.KDE", "kk.KDE()", "kk.Histogram()"),
        ("kernelkit.density", "kk.KDE()", "kk.RBF()([1.0])"),
        ("kernelkit.RBF", "kk.RBF()([1.0])", "kk.Linear()([1.0])"),
        ("numpy.mean", "np.mean([1])", "np.sum([1])"),
        ("scipy.stats.norm", "stats.norm.pdf(0)", "stats.expon.pdf(0)"),
    ],
)
def test_one_name_can_be_barred_without_its_neighbours(library, barred, allowed):
    space = {}
    exec(f"{SETUP}\nfrom scipy import stats", space)
    found = []
    for code in (barred, allowed):
        with Watch((library,), space) as watch:
            exec(code, space)
        found.append(watch.use and watch.use.library)
    assert found == [library, None]


def test_the_library_does_not_import_the_machinery():
    code = f"{IMPORT}import sys\nassert 'kernelkit_course' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
