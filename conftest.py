"""Make nbval hold each lecture to its text, and run its solutions and explorers."""

from collections import defaultdict

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from tests.lectures import after_the_lecture

# A warning would stop the book's build, so find it here first.
BE_STRICT = """
import warnings, kernelkit
kernelkit.viz.assertions.strict = True
warnings.simplefilter("error", kernelkit.NarrowKernelWarning)
warnings.simplefilter("error", RuntimeWarning)
del warnings, kernelkit
"""
CHECK_EXPLORERS = (
    f"import runpy; runpy.run_path({after_the_lecture.__file__!r})['check_explorers']()"
)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and collector.path.match("lectures/*"):
        solutions = after_the_lecture.solution_code(collector.nb)
        after = {f"Solution {i}": code for i, code in enumerate(solutions, start=1)}
        after["Explorers"] = CHECK_EXPLORERS
        report.result.insert(0, _cell(collector, "Strict assertions", BE_STRICT))
        report.result += [_cell(collector, name, code) for name, code in after.items()]
    return report


def _cell(collector, name, code):
    return IPyNbCell.from_parent(
        collector,
        name=name,
        cell_num=-1,  # it is not in the notebook
        cell=new_code_cell(code),
        options=defaultdict(bool),  # run it, and compare no output
    )
